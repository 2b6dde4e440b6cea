"""The order in which a tree's splits are played."""

import numpy as np

from engine.arrays import Ints
from engine.learn.settings import Learner, Settings
from engine.tree.pruning import leaves_order
from engine.tree.tree import Tree


def growth_order(tree: Tree, settings: Settings) -> Ints:
    """Branch by branch, as the textbook's recursion goes; under a limit on leaves, the best first."""
    splits = np.flatnonzero(~tree.is_leaf)
    if settings.max_leaves is not None or settings.learner is Learner.COMPACT:
        return splits[np.argsort(leaves_order(tree)[splits], kind="stable")]
    return splits[np.argsort(tree.rule_numbers[splits], kind="stable")]
