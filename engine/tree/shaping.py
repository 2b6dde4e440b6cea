"""Making trees, and making new trees out of old ones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask, spans
from engine.table.cases import Cases
from engine.table.schema import Schema
from engine.tree.decision import Decision
from engine.tree.routing import node_stats
from engine.tree.tree import BLEND, LEAF, Criterion, Tree

_NODE_ARRAYS = ("column", "child_count", "threshold", "blank_branch", "other_branch", "level_count", "stats")
_LEVEL_ARRAYS = ("level_codes", "level_branches")


@dataclass(frozen=True)
class Split:
    """One node's test, as `Tree` describes it. Give a threshold, or a branch for each listed level."""

    column: int
    threshold: float = math.nan
    branches: Mapping[int, int] = field(default_factory=dict)
    blank_branch: int = BLEND
    other_branch: int = BLEND
    higher_thresholds: tuple[float, ...] = ()

    @property
    def child_count(self) -> int:
        return 1 + max(
            1 + len(self.higher_thresholds), self.blank_branch, self.other_branch, *self.branches.values()
        )


def split_at(tree: Tree, node: int) -> Split | None:
    """A node's test, or None at a leaf."""
    if tree.is_leaf[node]:
        return None
    codes, branches = tree.listed_levels(node)
    return Split(
        int(tree.column[node]),
        float(tree.threshold[node]),
        dict(zip(codes.tolist(), branches.tolist(), strict=True)),
        int(tree.blank_branch[node]),
        int(tree.other_branch[node]),
        tuple(tree.thresholds(node)[1:]),
    )


def _padded(lists: Sequence[Sequence[float]]) -> Floats | None:
    """Each node's higher thresholds as `Tree` holds them."""
    width = max(map(len, lists))
    return np.array([[*own, *[math.nan] * (width - len(own))] for own in lists]) if width else None


def build_tree(
    schema: Schema,
    splits: Sequence[Split | None],
    stats: Floats | None = None,
    criterion: Criterion = Criterion.GINI,
    class_weights: Floats | None = None,
    decision: Decision | None = None,
) -> Tree:
    """A tree from its nodes in breadth-first order, None being a leaf.

    Without `stats` its counts are zero until `recount` fills them. Without a `decision` it answers by its
    class weights.
    """
    leaf = Split(LEAF)
    tests = [split or leaf for split in splits]
    pairs = [pair for split in splits if split for pair in sorted(split.branches.items())]
    levels = np.array(pairs, np.int32).reshape(-1, 2)
    classes = len(schema.classes)
    return Tree(
        schema,
        column=np.array([test.column for test in tests], np.int32),
        child_count=np.array([split.child_count if split else 0 for split in splits], np.int32),
        threshold=np.array([test.threshold for test in tests], np.float64),
        blank_branch=np.array([test.blank_branch for test in tests], np.int32),
        other_branch=np.array([test.other_branch for test in tests], np.int32),
        level_count=np.array([len(test.branches) for test in tests], np.int32),
        level_codes=levels[:, 0],
        level_branches=levels[:, 1],
        stats=np.zeros((len(tests), classes or 3)) if stats is None else np.asarray(stats, np.float64),
        class_weights=np.ones(classes) if class_weights is None else class_weights,
        criterion=criterion if criterion.is_for_amounts == schema.is_regression else Criterion.VARIANCE,
        higher_thresholds=_padded([test.higher_thresholds for test in tests]),
        decision=decision or Decision.for_schema(schema, class_weights),
    )


def breadth_first(first_child: Ints, child_count: Ints, top: int = 0) -> Ints:
    """The nodes from `top` down, in a Tree's order, where each node's children are neighbours."""
    layers = [np.array([top])]
    while len(layer := spans(first_child[layers[-1]], child_count[layers[-1]])):
        layers.append(layer)
    return np.concatenate(layers)


def rearrange(tree: Tree, nodes: Ints, leaves: Mask, stats: Floats | None = None) -> Tree:
    """The tree made of these nodes, in this order. Those marked in `leaves` lose their split."""

    def kept(array: Array, at_leaf: float) -> Array:
        return np.where(leaves, at_leaf, array[nodes]).astype(array.dtype)

    level_count, higher = kept(tree.level_count, 0), tree.higher_thresholds
    entries = spans(tree.level_start[nodes], level_count)
    return replace(
        tree,
        column=kept(tree.column, LEAF),
        child_count=kept(tree.child_count, 0),
        threshold=kept(tree.threshold, math.nan),
        blank_branch=kept(tree.blank_branch, BLEND),
        other_branch=kept(tree.other_branch, BLEND),
        level_count=level_count,
        level_codes=tree.level_codes[entries],
        level_branches=tree.level_branches[entries],
        stats=tree.stats[nodes] if stats is None else stats,
        p_values=None if tree.p_values is None else kept(tree.p_values, math.nan),
        higher_thresholds=None if higher is None else np.where(leaves[:, None], math.nan, higher[nodes]),
    )


def surviving(tree: Tree, leaves: Mask) -> Ints:
    """The nodes that `cut` keeps, in their new order."""
    kept = np.ones(len(tree), np.bool_)
    for layer in tree.layers[1:]:
        parents = tree.parent[layer]
        kept[layer] = kept[parents] & ~leaves[parents]
    return np.flatnonzero(kept)


def cut(tree: Tree, leaves: Mask) -> Tree:
    """The tree with the marked nodes pruned to leaves."""
    if not (leaves & ~tree.is_leaf).any():
        return tree
    nodes = surviving(tree, leaves)
    return rearrange(tree, nodes, leaves[nodes])


def subtree(tree: Tree, node: int) -> Tree:
    """A node and all below it, as a tree of its own."""
    nodes = breadth_first(tree.first_child, tree.child_count, node)
    return rearrange(tree, nodes, tree.is_leaf[nodes])


def graft(tree: Tree, node: int, branch: Tree) -> Tree:
    """The tree with `branch`, which has the same schema, in place of a node and all below it."""
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(tree, name), getattr(branch, name)])
        for name in _NODE_ARRAYS + _LEVEL_ARRAYS
    }
    if tree.p_values is not None or branch.p_values is not None:
        arrays["p_values"] = np.concatenate(
            [
                np.full(len(part), math.nan) if part.p_values is None else part.p_values
                for part in (tree, branch)
            ]
        )
    both = replace(tree, **arrays)
    if tree.higher_thresholds is not None or branch.higher_thresholds is not None:
        higher = [part.thresholds(each)[1:] for part in (tree, branch) for each in range(len(part))]
        both = replace(both, higher_thresholds=_padded(higher))
    first_child = np.concatenate([tree.first_child, branch.first_child + len(tree)])
    child_count = both.child_count.copy()
    first_child[node], child_count[node] = first_child[len(tree)], child_count[len(tree)]
    nodes = breadth_first(first_child, child_count)
    nodes[nodes == node] = len(tree)
    return rearrange(both, nodes, both.is_leaf[nodes])


def recount(tree: Tree, cases: Cases, outcomes: Array, weights: Floats | None = None) -> Tree:
    """The same splits, with the counts of these rows."""
    counted = replace(tree, stats=node_stats(tree, cases, outcomes, weights=weights))
    # Blended rows follow the shares that they themselves help to make, so settle those.
    for _ in range(50):
        if np.allclose(counted.share, tree.share, rtol=0, atol=1e-9):
            break
        tree, counted = counted, replace(tree, stats=node_stats(counted, cases, outcomes, weights=weights))
    return counted


def counterparts(old: Tree, new: Tree) -> Ints:
    """For each node of one tree, the node of another that the same columns and branches lead to, or -1."""
    place_of = np.full(len(old), -1)
    before = after = np.array([0])
    while len(before):
        place_of[before] = after
        counts = old.child_count[before]
        counts = counts * ((counts == new.child_count[after]) & (old.column[before] == new.column[after]))
        before, after = spans(old.first_child[before], counts), spans(new.first_child[after], counts)
    return place_of
