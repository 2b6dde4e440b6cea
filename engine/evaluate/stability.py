"""How far a tree hangs on the rows that it happened to see: which of its splits recur in resamples."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.errors import UserError
from engine.evaluate.grouping import dependence_of
from engine.evaluate.model import Model
from engine.evaluate.validation import fit_part, is_worth_threads, row_weights
from engine.learn.folds import Grouping, hold_out
from engine.table.cases import cases_of
from engine.table.table import Table
from engine.tree.routing import arrivals, rows_at
from engine.tree.tree import Tree
from engine.words import counted, listed
from engine.work import NO_PROGRESS, Progress, in_parallel

RESAMPLES = 30
ANNOUNCED_EVERY = 4  # resamples
LEFT_OUT = 1 / 3  # of the table, in each resample
STRETCHES = 30  # of time
MOST_SPLITS = 40  # those with the most rows are followed
MOST_PROBES = 5_000  # rows that are sent down the trees, to see which splits meet the same rows
FEWEST_ROWS = 6
STEADY, SHAKY = 0.8, 0.5  # shares of the resamples
RANGE = (0.1, 0.9)  # of the resamples' thresholds


@dataclass(frozen=True, eq=False)
class Stability:
    """How a tree's largest splits fared in the trees of some resamples."""

    tree: Tree
    learner: str  # that grew the resamples' trees
    nodes: Ints  # (splits,) in reading order
    recurs: Mask  # (resamples, splits) whether that tree asks most of these rows about this column
    thresholds: Floats  # (resamples, splits) the `only_threshold` of that tree's split
    leaf_counts: Ints  # (resamples,)
    roots: tuple[str | None, ...]  # the column of each resample's first split

    @property
    def recurrence(self) -> Floats:
        """(splits,) the share of the resamples in which each recurs."""
        return self.recurs.mean(axis=0)

    def threshold_range(self, place: int) -> tuple[float, float] | None:
        """The thresholds that bound the middle 80% of those found for one split."""
        found = self.thresholds[:, place]
        if not len(found := found[np.isfinite(found)]):
            return None
        low, high = np.quantile(found, RANGE, method="nearest")
        return float(low), float(high)

    def verdict(self) -> str:
        shares, runs = self.recurrence, len(self.roots)
        if not len(shares):
            return f"The tree has no split, and nor have {self.roots.count(None)} of {runs} resamples."
        steady, shaky = int((shares >= STEADY).sum()), int((shares < SHAKY).sum())
        splits = counted(
            len(shares), "largest split" if len(shares) < len(self.tree) - self.tree.leaf_count else "split"
        )
        if steady == len(shares):
            few = {1: "Its one split is steady.", 2: "Both splits are steady."}
            return few.get(steady, f"All {splits} are steady.")
        parts = [f"{steady or 'None'} of {splits} {'is' if steady < 2 else 'are'} steady"]
        if shaky:
            parts.append(f"{shaky} {'is' if shaky == 1 else 'are'} shaky")
        return listed(parts, "and") + "."

    def summary(self) -> str:
        fewest, most = int(self.leaf_counts.min()), int(self.leaf_counts.max())
        sizes = f"{fewest:,} to " * (fewest < most) + counted(most, "leaf", "leaves")
        roots = [f"{name} in {count}" for name, count in Counter(filter(None, self.roots)).most_common(3)]
        return (
            f"{self.learner} was trained {len(self.roots)} times, each on a random two thirds of the table. "
            f"Those trees had {sizes} (this one has {self.tree.leaf_count:,})."
        ) + (f" Their first question was {listed(roots, 'and')}." if roots else "")


def only_threshold(tree: Tree, node: int) -> float:
    """Where a split cuts; NaN for no split (-1), or for one that does not cut at exactly one value."""
    cuts = tree.thresholds(node) if node >= 0 else []
    return cuts[0] if len(cuts) == 1 and np.isfinite(cuts[0]) else np.nan


def resample(model: Model, number: int) -> Ints:
    """Rows to train on. Groups and copies stay whole, and rows in time order go in stretches."""
    assert model.evaluation is not None
    table = model.evaluation.table
    rows = table.labelled_rows
    grouping = dependence_of(table, model.validation).grouping.take(rows)
    groups = grouping.groups
    if groups is None and grouping.time is not None:
        groups = np.quantile(grouping.time, np.arange(1, STRETCHES) / STRETCHES).searchsorted(grouping.time)
    seed = int(np.random.SeedSequence([model.validation.seed, number]).generate_state(1)[0])
    return rows[hold_out(table.outcome.values[rows], LEFT_OUT, seed, grouping=Grouping(groups))[0]]


def stability_of(
    model: Model,
    progress: Progress = NO_PROGRESS,
    announce: Callable[[Stability], object] | None = None,
) -> Stability:
    """Train the model's settings on resamples of its table, and look in each tree for the model's splits.

    `announce` gets the result so far after every few resamples, from any thread.
    """
    tree, evaluation = model.tree, model.evaluation
    if tree is None or evaluation is None:
        raise UserError("This takes a tree and its table. Open the table and train on it.")
    table = evaluation.table
    if len(table.labelled_rows) < FEWEST_ROWS:
        raise UserError(f"Resampling takes at least {FEWEST_ROWS} rows.")
    splits = np.flatnonzero(~tree.is_leaf)
    largest = splits[np.argsort(-tree.rows[splits], kind="stable")[:MOST_SPLITS]]
    nodes = largest[np.lexsort((largest, tree.rule_numbers[largest]))]
    probes = np.random.default_rng(0).permutation(evaluation.train_rows)[:MOST_PROBES]
    cases, members = cases_of(table, tree.schema, probes), np.zeros((len(nodes), len(probes)))
    for member, node in zip(members, nodes, strict=True):
        positions, parts = rows_at(tree, node, cases)
        member[positions] = parts * row_weights(table, probes[positions])
    grouping = dependence_of(table, model.validation).grouping

    runs: dict[int, tuple[Mask, Floats, int, str | None]] = {}  # by number: a row of each array in Stability
    lock, learner = threading.Lock(), model.settings.learner.label

    def so_far() -> Stability:
        recurs, thresholds, leaf_counts, roots = zip(*(runs[number] for number in sorted(runs)), strict=True)
        return Stability(
            tree, learner, nodes, np.array(recurs), np.array(thresholds), np.array(leaf_counts), roots
        )

    def run(number: int) -> None:
        other = fit_part(table, resample(model, number), model.settings, progress.quiet(), grouping).predictor
        assert isinstance(other, Tree)
        found = matching_splits(tree, nodes, members, other, table, probes)
        root = other.schema.features[other.column[0]].name if other.depth else None
        thresholds = np.array([only_threshold(other, node) for node in found])
        with lock:
            runs[number] = found >= 0, thresholds, other.leaf_count, root
            if announce and len(runs) % ANNOUNCED_EVERY == 0:
                announce(so_far())

    in_parallel(run, range(RESAMPLES), progress, pays=is_worth_threads(table))
    return so_far()


def matching_splits(
    tree: Tree, nodes: Ints, members: Floats, other: Tree, table: Table, probes: Ints
) -> Ints:
    """For each of a tree's splits, the split of another tree that does its work, or -1.

    A split recurs if the other tree asks at least half of its rows about the same column, in whatever order.
    `nodes` has parents before children, and `members` (nodes, probes) is the weight of each probe at each.
    """
    rows, leaves, parts = map(
        np.concatenate, zip(*arrivals(other, cases_of(table, other.schema, probes)), strict=True)
    )
    # The leaves below a node are neighbours in reading order, so its rows are a difference of running sums.
    starts, ends = other.rule_numbers - 1, other.rule_numbers - 1 + other.leaves_below
    columns = {field.name: place for place, field in enumerate(other.schema.features)}
    found: dict[int, int] = {}
    for node, member in zip(nodes.tolist(), members, strict=True):
        is_candidate = other.column == columns.get(tree.schema.features[tree.column[node]].name, -2)
        # One split cannot answer for two cuts of a column on the same path.
        is_candidate[[found[above] for above in tree.path_to(node)[:-1] if found[above] >= 0]] = False
        candidates = np.flatnonzero(is_candidate)
        at_leaves = np.bincount(starts[leaves], member[rows] * parts, other.leaf_count)
        edges = np.bincount(starts[candidates], minlength=other.leaf_count + 1)
        is_asked = (edges - np.bincount(ends[candidates], minlength=len(edges))).cumsum()[:-1] > 0
        found[node] = -1
        if len(candidates) and at_leaves[is_asked].sum() >= at_leaves.sum() / 2:
            running = np.append(0, at_leaves.cumsum())
            shared = running[ends[candidates]] - running[starts[candidates]]
            candidates = candidates[shared >= shared.max() / 2]
            with np.errstate(invalid="ignore"):  # both thresholds may be infinite
                distance = np.abs(other.threshold[candidates] - tree.threshold[node])
            found[node] = int(candidates[np.nan_to_num(distance, nan=np.inf).argmin()])
    return np.array(list(found.values()), np.int64)
