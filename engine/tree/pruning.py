"""Nested truncations of one tree: by depth, by number of leaves, and by cost-complexity.

An `order` is a (nodes,) array that gives each split the smallest size limit at which it is kept, so it
never falls from a parent to its child. A `level` is one such limit: a depth, a number of leaves, or
minus a pruning strength.
"""

import heapq
from collections.abc import Sequence

import numpy as np

from engine.arrays import Array, Floats
from engine.kernels.weakest_link import find_penalties
from engine.table.cases import Cases
from engine.tree.decision import Decision
from engine.tree.impurity import impurity_removed
from engine.tree.routing import node_stats, route, tree_proba
from engine.tree.shaping import cut
from engine.tree.tree import BLEND, COUNT, MEAN, SPREAD, Tree
from engine.work import NO_PROGRESS, Progress


def truncate(tree: Tree, order: Floats, level: float) -> Tree:
    """The tree with only the splits whose entry in `order` is at most `level`."""
    return cut(tree, order > level)


def depth_order(tree: Tree) -> Floats:
    """(nodes,) the smallest depth limit that keeps each split: 1 for the root's."""
    return tree.node_depth.astype(np.float64) + 1


def leaves_order(tree: Tree, most: float = np.inf) -> Floats:
    """(nodes,) the number of leaves just after each split is made, when the tree is grown best first.

    The split that removes the most impurity goes first. Those not made by `most` leaves get infinity.
    """
    order = np.full(len(tree), np.inf)
    removed = impurity_removed(tree)
    # Rounded, so that a tie goes to the earlier node and not to floating-point noise.
    priority = (-np.round(removed / (removed.max() or 1), 12)).tolist()
    counts = tree.child_count.tolist()
    waiting, leaves = [(0.0, 0)] * (counts[0] > 0), 1
    while waiting and leaves < most:
        node = heapq.heappop(waiting)[1]
        order[node] = leaves = leaves + counts[node] - 1
        for child in tree.children(node):
            if counts[child]:
                heapq.heappush(waiting, (priority[child], child))
    return order


def _judge(tree: Tree, by_cost: bool) -> Decision:
    """The rule that prices mistakes: the tree's own, or one under which each costs 1."""
    return tree.decision if by_cost else Decision(tree.schema.is_regression)


def leaf_losses(tree: Tree, stats: Floats, *, by_cost: bool = True) -> Floats:
    """(nodes,) the loss of each node's answer on rows with these `stats`.

    A loss is a squared error, or what the tree's decision rule charges. Without `by_cost` a mistake costs 1.
    """
    if tree.schema.is_regression:
        return stats[:, COUNT] * (stats[:, SPREAD] ** 2 + (stats[:, MEAN] - tree.answers) ** 2)

    def losses(nodes: slice) -> Floats:
        costs = _judge(tree, by_cost).total_costs(stats[nodes])
        return costs[np.arange(len(costs)), tree.answers[nodes].astype(np.int64)]

    return tree.each_node(losses)


def _saved_by_splits(tree: Tree, losses: Floats) -> Floats:
    return np.where(tree.is_leaf, 0, losses - np.bincount(tree.parent[1:], losses[1:], len(tree)))


def penalties(tree: Tree) -> Floats:
    """(nodes,) the cost-complexity alpha, in training loss per row, at which each split is pruned.

    A row counts as much as missing it costs, so a class weight and a miss cost put alpha on the same scale.
    """
    losses = leaf_losses(tree, tree.stats)
    saved = _saved_by_splits(tree, losses)
    saved[saved < 1e-12 * losses] = 0
    added, worth = (tree.child_count - 1).clip(min=0).astype(np.float64), np.zeros(len(tree))
    scratch = np.full(len(tree), -1, np.int64), np.full((len(tree), 2), -1, np.int64)
    find_penalties.for_steps(4 * len(tree))(tree.parent.astype(np.int64), saved, added, worth, *scratch)
    costs = tree.decision.weights
    return worth / (tree.stats[0] @ costs if costs else tree.weight[0])


def penalty_order(tree: Tree) -> Floats:
    """(nodes,) minus `penalties`, so that `truncate(tree, order, -alpha)` prunes at strength alpha.

    A split that only breaks even at that strength is pruned.
    """
    return np.nextafter(-penalties(tree) * (1 - 1e-9), np.inf)


def row_losses(tree: Tree, cases: Cases, outcomes: Array, *, by_cost: bool = True) -> Floats:
    """(rows,) the loss of the tree's answer for each row, as in `leaf_losses`."""
    return _judge(tree, by_cost).losses(outcomes, tree.decision.predict(tree_proba(tree, cases)))


def losses_along(
    tree: Tree,
    order: Floats,
    levels: Sequence[float] | Floats,
    cases: Cases,
    outcomes: Array,
    *,
    by_cost: bool = True,
    exact: bool = True,
    weights: Floats | None = None,
    progress: Progress = NO_PROGRESS,
) -> Floats:
    """The `row_losses` of the truncation at each level, summed by the rows' weights, from one routing pass.

    Blended rows are predicted again for each truncation, unless `exact` is off: then each piece of such a
    row is scored at its own leaf. Any other row of a class that the tree lacks costs 1.
    """
    splits = np.flatnonzero(~tree.is_leaf)
    splits = splits[np.argsort(order[splits], kind="stable")]
    made = np.searchsorted(order[splits], levels, side="right")
    totals, weights = np.zeros(len(made)), np.ones(len(outcomes)) if weights is None else weights
    if exact and (blended := route(tree, cases) == BLEND).any():
        their_cases = [values[blended] for values in cases]
        for count, first in zip(*np.unique(made, return_index=True), strict=True):
            progress.check()
            smaller = truncate(tree, order, levels[first])
            losses = row_losses(smaller, their_cases, outcomes[blended], by_cost=by_cost)
            totals[made == count] = losses @ weights[blended]
        cases = [values[~blended] for values in cases]
        outcomes, weights = outcomes[~blended], weights[~blended]
    losses = leaf_losses(tree, node_stats(tree, cases, outcomes, progress, weights), by_cost=by_cost)
    saved = np.concatenate(([0], np.cumsum(_saved_by_splits(tree, losses)[splits])))
    unknown_classes = 0 if tree.schema.is_regression else weights[outcomes < 0].sum()
    return totals + (losses[0] - saved[made]).clip(min=0) + unknown_classes
