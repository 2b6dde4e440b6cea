"""Which of a tree's nodes are on show."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Ints, spans
from engine.tree.shaping import breadth_first
from engine.tree.tree import Tree

MOST_LIT_OPEN = 40  # nodes; a wider blend unfolds only its heaviest path


@dataclass(frozen=True)
class Folding:
    top: int = 0
    depth: int | None = None  # levels shown below `top`, or None for all
    opened: frozenset[int] = frozenset()  # shown with their children, however deep
    closed: frozenset[int] = frozenset()  # folded, however shallow

    def shown(self, tree: Tree) -> Ints:
        """The nodes on show, breadth first."""
        is_open = ~tree.is_leaf
        if self.depth is not None:
            is_open &= tree.node_depth < tree.node_depth[self.top] + self.depth
        is_open[list(self.opened)] = True
        is_open[list(self.closed)] = False
        return breadth_first(tree.first_child, tree.child_count * is_open, self.top)

    def opening(self, nodes: Iterable[int]) -> "Folding":
        chosen = frozenset(nodes)
        return replace(self, opened=self.opened | chosen, closed=self.closed - chosen)

    def closing(self, node: int) -> "Folding":
        return replace(self, opened=self.opened - {node}, closed=self.closed | {node})

    def showing(self, tree: Tree, node: int) -> "Folding":
        """Unfolded as far as a node, and widened to the whole tree if it lies outside the subtree."""
        path = tree.path_to(node)
        return replace(self, top=self.top if self.top in path else 0).opening(path[:-1])


def levels_below(tree: Tree, top: int) -> int:
    """The depth of a subtree. At each depth its nodes are neighbours, so only their two ends are followed."""
    if not top:
        return tree.depth
    levels, nodes = 0, tree.children(top)
    while nodes:
        levels, nodes = levels + 1, range(tree.children(nodes[0]).start, tree.children(nodes[-1]).stop)
    return levels


def heaviest_path(tree: Tree, weights: Mapping[int, float]) -> list[int]:
    """From the root, always along the branch with the most weight."""
    path = [0]
    while lit := [child for child in tree.children(path[-1]) if weights.get(child, 0) > 0]:
        path.append(max(lit, key=weights.__getitem__))
    return path


def opened_by_light(tree: Tree, weights: Mapping[int, float]) -> frozenset[int]:
    return frozenset(weights if len(weights) <= MOST_LIT_OPEN else heaviest_path(tree, weights))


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


def nearest_counterpart(old: Tree, node: int, place_of: Ints) -> int:
    """A node's counterpart or, where it has been pruned away, that of the nearest node above it."""
    return int(place_of[old.path_to(node)].max())
