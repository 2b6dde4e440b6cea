"""C4.5's pruning: replace a subtree by a leaf, or by its heaviest branch, where that should err no more."""

import math
from typing import NamedTuple

from engine.arrays import Array
from engine.kernels.compiler import Kernel, helper
from engine.kernels.divide import LEAST_SHARE
from engine.kernels.route import CHILDREN, Splits, branch_of
from engine.kernels.scan import SLACK

MARGIN = 0.1  # the simpler tree wins unless it is expected to make this many more errors
NODE, START, END, FREE, PHASE = range(5)  # columns of the stack; the arena is unused from FREE on
# A node's rows are first dealt to its children, then tried on its heaviest branch, then it is judged.
# A node in the TRIAL phase only passes rows on, to add up the errors of that branch.
DEAL, TRY, JUDGE, TRIAL = range(4)


class PruneState(NamedTuple):
    """The training rows, and the tree as pruned so far. It lasts between calls of the kernel."""

    values: Array  # float64 (slots, rows)
    classes: Array  # int32 (rows,)
    class_weights: Array
    source: Array  # int64 (nodes,): whose split each node has now; -1 for a leaf
    stats: Array  # float64 (nodes + 1, classes); the last row is scratch
    errors: Array  # float64 (nodes + 1,): estimated; the last is the sum for the branch on trial
    stack: Array  # int64 (capacity, 5)
    rows: Array  # int32: the arena in which each node's rows are a slice
    weights: Array  # float64, beside `rows`
    branches: Array  # int32 (rows,)
    shares: Array  # float64 (children,)
    cursors: Array  # int64 (children,)
    confidence: float
    z: float


@helper
def estimated_errors(counts: Array, class_weights: Array, confidence: float, z: float) -> float:
    """The upper confidence limit on the errors of a leaf with these class counts."""
    total, most = 0.0, 0.0
    for label in range(len(counts)):
        total += counts[label] * class_weights[label]
        most = max(most, counts[label] * class_weights[label])
    if total < SLACK:
        return 0.0
    wrong = total - most
    whole = max(wrong, 1.0)
    if whole + 0.5 >= total:
        limit = max(total, whole)
    else:
        rate = (whole + 0.5) / total
        spread = math.sqrt(rate / total - rate * rate / total + z * z / (4 * total * total))
        limit = total * (rate + z * z / (2 * total) + z * spread) / (1 + z * z / total)
    if wrong >= 1:
        return limit
    faultless = total * (1 - confidence ** (1 / total))
    return faultless + wrong * (limit - faultless)


@helper
def partition_rows(
    splits: Splits, split: int, start: int, end: int, free: int, phase: int, top: int, state: PruneState
) -> int:
    """Copy a slice of rows to a split's branches and stack them from `top`. Returns the arena needed."""
    children, values = int(splits.rare[split, CHILDREN]), state.values[splits.slot[split]]
    for branch in range(children):
        state.shares[branch], state.cursors[branch] = 0.0, 0
    known, shared = 0.0, 0
    for at in range(start, end):
        branch = branch_of(splits, split, values[state.rows[at]])
        state.branches[at - start] = branch
        if branch < 0:
            shared += 1
        else:
            state.shares[branch] += state.weights[at]
            state.cursors[branch] += 1
            known += state.weights[at]
    for branch in range(children):
        state.shares[branch] = state.shares[branch] / known if known > SLACK else 1 / children
        frame = state.stack[top + branch]
        frame[NODE], frame[START], frame[PHASE] = splits.first_child[split] + branch, free, phase
        free += state.cursors[branch] + (shared if state.shares[branch] > LEAST_SHARE else 0)
        frame[END] = frame[FREE] = free  # higher branches are finished before this one starts
        state.cursors[branch] = frame[START]
    if free <= len(state.rows):
        for at in range(start, end):
            own = int(state.branches[at - start])
            for branch in range(max(own, 0), own + 1 if own >= 0 else children):
                share = 1.0 if own >= 0 else state.shares[branch]
                if share > LEAST_SHARE:
                    place = state.cursors[branch]
                    state.rows[place], state.weights[place] = state.rows[at], share * state.weights[at]
                    state.cursors[branch] += 1
    return free


@Kernel
def prune_nodes(splits: Splits, state: PruneState, pending: int, budget: int) -> tuple[int, int]:
    """Work off the stack for `budget` rows. Returns what is pending, and the arena needed if it ran out."""
    while pending and budget > 0:
        frame = state.stack[pending - 1]
        node, start, end, phase = frame[NODE], frame[START], frame[END], frame[PHASE]
        split = state.source[node]
        budget -= end - start + 1
        if phase == DEAL or (phase == TRIAL and split < 0):
            counts = state.stats[node if phase == DEAL else -1]
            for label in range(len(counts)):
                counts[label] = 0.0
            for at in range(start, end):
                counts[state.classes[state.rows[at]]] += state.weights[at]
            errors = estimated_errors(counts, state.class_weights, state.confidence, state.z)
            if phase == DEAL:
                state.errors[node] = errors
            else:
                state.errors[-1] += errors
        if split < 0 or (phase == TRIAL and start == end):
            pending -= 1
            continue

        first, children = int(splits.first_child[split]), int(splits.rare[split, CHILDREN])
        if phase in (DEAL, TRIAL):
            needed = partition_rows(splits, split, start, end, frame[FREE], phase, pending, state)
            if needed > len(state.rows):
                return pending, needed
            frame[PHASE] = TRY
            if phase == TRIAL:  # nothing more to do here once its branches are tried
                frame[END], frame[PHASE] = start, TRIAL
            pending += children
            continue

        heaviest, most, as_tree = first, 0.0, 0.0
        for child in range(first, first + children):
            as_tree += state.errors[child]
            rows = 0.0
            for label in range(state.stats.shape[1]):
                rows += state.stats[child, label]
            if rows >= most - SLACK:
                heaviest, most = child, rows
        if phase == TRY:
            frame[PHASE], state.errors[-1] = JUDGE, 0.0
            trial = state.stack[pending]
            trial[NODE], trial[START], trial[END] = heaviest, start, end
            trial[FREE], trial[PHASE] = frame[FREE], TRIAL
            pending += 1
        elif state.errors[node] <= min(as_tree, state.errors[-1]) + MARGIN + SLACK:
            state.source[node] = -1
            pending -= 1
        elif state.errors[-1] <= as_tree + MARGIN + SLACK:
            state.source[node], frame[PHASE] = state.source[heaviest], DEAL
        else:
            state.errors[node] = as_tree
            pending -= 1
    return pending, 0
