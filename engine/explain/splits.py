"""The splits that a column offers at a node: the learner's best, every threshold, or the user's own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.errors import UserError
from engine.explain.context import NodeRows
from engine.explain.working import MOST_BRANCHES, SplitTable
from engine.kernels.scan import SLACK
from engine.learn.candidates import best_split
from engine.learn.policy import Blanks
from engine.learn.thresholds import readable_between
from engine.table.one_hot import label_order
from engine.table.schema import Field, Kind
from engine.tree.conditions import LevelSet, branch_condition
from engine.tree.decision import TIE
from engine.tree.routing import branch_taken
from engine.tree.shaping import Split, build_tree, split_at
from engine.tree.tree import BLEND, Tree

MOST_PLOTTED = 400
MOST_IN_LABEL = 5  # levels in a branch's label


@dataclass(frozen=True, eq=False)
class ThresholdGains:
    """The gain of splitting a numeric column at each threshold, in rising order of threshold."""

    thresholds: Floats
    gains: Floats
    tried: int  # how many the learner tries; past MOST_PLOTTED, `thresholds` is an even sample of them


def stump_of(node_rows: NodeRows, split: Split) -> Tree:
    """A tree of this one split and its leaves, whose counts are all 0."""
    tree = node_rows.tree
    nodes = [split, *[None] * split.child_count]
    stump = build_tree(
        tree.schema, nodes, criterion=tree.criterion, class_weights=tree.class_weights, decision=tree.decision
    )
    return replace(stump, new_is_other=tree.new_is_other, float32_thresholds=tree.float32_thresholds)


def tabulate_split(node_rows: NodeRows, split: Split) -> SplitTable:
    """Send the node's rows down a split, and tally each branch."""
    stump, targets, count = stump_of(node_rows, split), node_rows.targets, split.child_count
    branches = branch_taken(stump, 0, node_rows.values(split.column))
    branches = np.where(branches == BLEND, count, branches)
    tallies = targets.tally(branches, count + 1)
    conditions = [branch_condition(stump, 0, branch) for branch in range(min(count, MOST_BRANCHES))]
    field = conditions[0].field
    if field.has_levels:  # a label names only the levels that get here
        here = LevelSet(levels_at(node_rows, split.column)[0].tolist())
        conditions = [replace(one, levels=one.levels.both(here) or one.levels) for one in conditions]
    charged = node_rows.policy.c45_corrections and np.isfinite(split.threshold)
    return SplitTable(
        field.name,
        [condition.label(MOST_IN_LABEL) for condition in conditions],
        tallies[:-1],
        tallies[-1],
        np.bincount(branches, node_rows.weights, count + 1).astype(float),
        node_rows.context.formula,
        targets.centre,
        len(_cuts(node_rows, split.column)[2]) if charged else 0,
        node_rows.context.encoded.unit,
    )


def levels_at(node_rows: NodeRows, column: int) -> tuple[Ints, Floats]:
    """The levels that the node's rows have, and how many rows have each."""
    rows = np.bincount(node_rows.values(column).astype(np.intp) + 1, node_rows.weights)[1:]
    return np.flatnonzero(rows), rows[rows > 0].astype(float)


def is_encoded(node_rows: NodeRows, column: int) -> bool:
    """Whether the column has categories that the learner saw only as one-hot columns or label numbers."""
    return node_rows.context.learner.encodes_categories and node_rows.field(column).has_levels


def offered_split(node_rows: NodeRows, column: int) -> Split | None:
    """The column's best split under the policy, else its best with no minimum sizes, else None."""
    if not len(node_rows.rows):
        return None
    if node_rows.tests and (test := node_rows.tests[column]):
        return test.split
    if is_encoded(node_rows, column) and (found := encoded_split(node_rows, column)):
        return found[0]
    policy = node_rows.policy
    uncharged = replace(
        policy, by_ratio=False, c45_corrections=False, min_leaf=min_side_rows(node_rows, column)
    )
    for each in dict.fromkeys((policy, uncharged, replace(uncharged, min_leaf=0))):
        if split := split_at(
            best_split(node_rows.context.encoded, each, column, node_rows.rows, node_rows.parts), 0
        ):
            return split
    return None


def encoded_split(node_rows: NodeRows, column: int) -> tuple[Split, float] | None:
    """An encoded column's best split, with its gain: one level apart, or a cut in label order."""
    settings, field = node_rows.context.settings, node_rows.field(column)
    codes = node_rows.values(column).astype(np.intp) + 1  # blanks first
    tallies = node_rows.targets.tally(codes, len(field.levels) + 1)
    rows = np.bincount(codes, node_rows.sizes, len(field.levels) + 1)
    order = np.flatnonzero(rows[1:])
    if settings.one_hot:
        left, left_rows = tallies[order + 1], rows[order + 1]
    else:
        order = np.array([code for code in label_order(field) if rows[code + 1]], np.intp)
        left, left_rows = tallies[order + 1].cumsum(axis=0), rows[order + 1].cumsum()
        left, left_rows = np.concatenate([left, left + tallies[0]]), np.append(left_rows, left_rows + rows[0])
    gains = node_rows.context.formula.gain(np.stack([left, (node_rows.tally - left).clip(min=0)], axis=1))
    gains[np.minimum(left_rows, rows.sum() - left_rows) < min_side_rows(node_rows, column)] = -np.inf
    if not np.isfinite(gains).any():
        return None
    best = int(np.argmax(gains >= gains.max() - TIE))
    takes_blanks, place = divmod(best, len(order))
    first = order[place : place + 1] if settings.one_hot else order[: place + 1]
    branches = dict.fromkeys(order.tolist(), 1) | dict.fromkeys(first.tolist(), 0)
    blank = 1 - takes_blanks if rows[0] else BLEND
    return Split(column, branches=branches, blank_branch=blank, other_branch=1), float(gains[best])


def min_side_rows(node_rows: NodeRows, column: int) -> float:
    """The fewest rows that the learner allows on either side of a threshold."""
    policy = node_rows.policy
    if not policy.c45_corrections:
        return policy.min_leaf if policy.min_leaf > 1 else 2 * SLACK  # 1 is no limit, whatever a row weighs
    known = float(node_rows.sizes[~node_rows.is_blank(column)].sum())
    return max(policy.min_leaf, min(0.1 * known / node_rows.targets.class_count, 25))


def _cuts(node_rows: NodeRows, column: int) -> tuple[Floats, Ints, Ints]:
    """The thresholds that the policy allows on a numeric column.

    Returns the sorted distinct values, each row's index among them (one past the last for a blank), and
    the indexes of the values that a threshold may follow.
    """
    blank, values = node_rows.is_blank(column), node_rows.values(column)
    distinct, known_places = np.unique(values[~blank], return_inverse=True)
    places = np.full(len(values), len(distinct))
    places[~blank] = known_places
    rows = np.bincount(places, node_rows.sizes, len(distinct) + 1)
    left = rows[:-2].cumsum()
    right = rows[:-1].sum() - left
    help_from_blanks = rows[-1] * (node_rows.policy.blanks is Blanks.BETTER_SIDE)
    least = min_side_rows(node_rows, column) - SLACK
    smaller, larger = np.minimum(left, right), np.maximum(left, right)
    return distinct, places, np.flatnonzero((smaller + help_from_blanks >= least) & (larger >= least))


def threshold_curve(node_rows: NodeRows, column: int, marked: float) -> ThresholdGains:
    """The gain at every threshold that the learner tries. A sample always has the one next to `marked`."""
    context = node_rows.context
    distinct, places, cuts = _cuts(node_rows, column)
    tried = len(cuts)
    if tried > MOST_PLOTTED:
        nearest = max(np.searchsorted(distinct[cuts], marked, side="right") - 1, 0)
        cuts = cuts[np.union1d(np.linspace(0, tried - 1, MOST_PLOTTED).astype(np.intp), [nearest])]
    groups = np.searchsorted(np.append(cuts, len(distinct) - 1), places)
    tallies = node_rows.targets.tally(groups, len(cuts) + 2)
    left, right = tallies[:-2].cumsum(axis=0), tallies[-2:0:-1].cumsum(axis=0)[::-1]
    blanks = np.broadcast_to(tallies[-1], left.shape)

    def gain(*branches: Floats) -> Floats:
        return context.formula.gain(np.stack(branches, axis=1))

    if context.policy.blanks is Blanks.OWN_BRANCH:
        gains = gain(left, right, blanks)
    elif context.policy.blanks is Blanks.BETTER_SIDE:
        rows = np.bincount(groups, node_rows.sizes, len(cuts) + 2)
        on_left, least = rows[:-2].cumsum(), min_side_rows(node_rows, column) - SLACK
        gains = np.maximum(
            gain(left + blanks, right) * (rows[:-1].sum() - on_left >= least),
            gain(left, right + blanks) * (on_left >= least),
        )
    else:
        formula = context.formula
        gains = gain(left, right) * (1 - formula.weight(tallies[-1]) / formula.weight(tallies).sum())
    if context.policy.c45_corrections:
        gains = gains - np.log2(max(tried, 1)) / node_rows.sizes.sum()
    return ThresholdGains(
        _midpoints(node_rows.field(column), distinct[cuts], distinct[cuts + 1]), gains, tried
    )


def _midpoints(field: Field, low: Floats, high: Floats) -> Floats:
    """Halfway between neighbouring values, as by hand: 0.15 and not 0.15000000000000002."""
    if field.kind is not Kind.NUMERIC or field.clock:
        return readable_between(field, low, high)
    middle = np.array([float(f"{value:.15g}") for value in (low / 2 + high / 2).tolist()])
    return np.where((low <= middle) & (middle < high), middle, low)


def split_by_threshold(node_rows: NodeRows, column: int, threshold: float) -> Split:
    """The user's own threshold. It is refused unless some rows go each way."""
    field = node_rows.field(column)
    known = node_rows.values(column)[~node_rows.is_blank(column)]
    if not len(known) or known.min() == known.max():
        raise UserError(f"These rows do not have two different values of {field.name}.")
    if not known.min() <= threshold < known.max():
        low, high = field.show(known.min()), field.show(known.max())
        raise UserError(f"Every row would go the same way. Choose at least {low} and less than {high}.")
    return _with_blank_branch(node_rows, Split(column, threshold))


def split_by_groups(node_rows: NodeRows, column: int, groups: Sequence[Sequence[int]]) -> Split:
    """A branch for each group of levels. Levels that no row here has go with the largest."""
    if len(groups) < 2 or not all(groups):
        raise UserError("Tick at least one value, and leave at least one for the other branch.")
    rows_of = dict(zip(*(part.tolist() for part in levels_at(node_rows, column)), strict=True))
    largest = int(np.argmax([sum(rows_of.get(code, 0) for code in group) for group in groups]))
    branches = {code: branch for branch, group in enumerate(groups) for code in group}
    return _with_blank_branch(node_rows, Split(column, branches=branches, other_branch=largest))


def split_by_each_level(node_rows: NodeRows, column: int) -> Split:
    """A branch for each level at the node. A multiway policy also gives one to each absent level."""
    if node_rows.policy.is_binary:
        return split_by_groups(
            node_rows, column, [[code] for code in levels_at(node_rows, column)[0].tolist()]
        )
    codes = range(len(node_rows.field(column).levels))
    return _with_blank_branch(node_rows, Split(column, branches={code: code for code in codes}))


def _with_blank_branch(node_rows: NodeRows, split: Split) -> Split:
    """The split, with blanks sent where the policy would send them."""
    policy = node_rows.policy
    if policy.blanks is Blanks.SHARED_OUT or not node_rows.is_blank(split.column).any():
        return split
    if policy.blanks is Blanks.OWN_BRANCH:
        return replace(split, blank_branch=split.child_count)
    split_table, formula = tabulate_split(node_rows, split), node_rows.context.formula
    without, with_blanks = (
        formula.weight(tallies) * formula.impurity(tallies)
        for tallies in (split_table.tallies, split_table.tallies + split_table.unknown)
    )
    return replace(split, blank_branch=int(np.argmin(with_blanks - without)))
