"""What must hold between the parts of a loaded value. Compiled kernels index by these numbers unchecked."""

import numpy as np

from engine.arrays import Array
from engine.evaluate.model import Model
from engine.learn.settings import COMPACT_LEAVES, Learner
from engine.learn.svm import THE_REST, Svm
from engine.storage.shapes import require
from engine.table.schema import Field, Kind, Schema
from engine.tree.tree import BLEND, COUNT, LEAF, SPREAD, Criterion, Tree

LARGEST_COUNT = 1e15
LARGEST_WEIGHT = 1e50  # of an SVM, whose products must stay numbers
LATEST_DATE = 1e15  # seconds either side of 1970 that can still be shown as a date


def between(values: Array, low: object, high: object) -> bool:
    """Whether all lie in low..high, ends included; NaN does not."""
    return bool(((values >= low) & (values <= high)).all())


def in_range(field: Field, values: Array) -> bool:
    """Whether each number or date is blank, or one that can be shown."""
    largest = LATEST_DATE if field.kind is Kind.DATE else np.finfo(np.float64).max
    return not (np.abs(values) > largest).any()


def all_differ(texts: tuple[str, ...] | list[str]) -> bool:
    seen: set[str] = set()
    for start in range(0, len(texts), 20_000):  # in stretches, so that other threads get their turn
        seen.update(texts[start : start + 20_000])
    return len(seen) == len(texts)


def check_field(field: Field) -> None:
    require(field.name, "has no name")
    require(all_differ(field.levels), "lists a level twice")
    if field.span:
        low, high = field.span
        require(low <= high and in_range(field, np.array(field.span)), "has an impossible span")


def check_schema(schema: Schema) -> None:
    require(all_differ([field.name for field in (*schema.features, schema.target)]), "names a column twice")
    require(schema.features, "has no columns to read")
    require(schema.target.kind is not Kind.DATE, "has a date as its target")
    require(schema.is_regression or schema.classes, "has no classes")


def check_tree(tree: Tree) -> None:
    _check_branching(tree)
    _check_splits(tree)
    _check_levels(tree)
    _check_stats(tree)


def _check_branching(tree: Tree) -> None:
    nodes = len(tree)
    lists = (
        tree.child_count,
        tree.threshold,
        tree.blank_branch,
        tree.other_branch,
        tree.level_count,
        tree.stats,
    )
    require(nodes, "has no nodes")
    require(all(len(items) == nodes for items in lists), "has lists of different lengths")
    require(between(tree.child_count, 0, nodes), "has an impossible child_count")
    require(tree.child_count.sum(dtype=np.int64) == nodes - 1, "has more or fewer children than nodes")
    require((tree.first_child > np.arange(nodes)).all(), "has a node that the root does not lead to")
    require(between(tree.column, LEAF, len(tree.schema.features) - 1), "splits on a column that it lacks")
    require((tree.is_leaf == (tree.child_count == 0)).all(), "has a leaf with children, or a split with none")


def _check_splits(tree: Tree) -> None:
    for branch in (tree.blank_branch, tree.other_branch):
        require(between(branch, BLEND, (tree.child_count - 1).clip(min=0)), "names a branch that it lacks")
    inner = ~tree.is_leaf
    columns, thresholds = tree.column[inner], tree.threshold[inner]
    has_threshold = ~np.isnan(thresholds)
    has_levels = np.array([field.has_levels for field in tree.schema.features], bool)[columns]
    is_date = np.array([field.kind is Kind.DATE for field in tree.schema.features], bool)[columns]
    require((has_threshold | has_levels).all(), "splits a number without a threshold")
    require(between(tree.child_count[inner][has_threshold], 2, 3), "has a threshold without two sides")
    require(not np.isneginf(thresholds).any(), "has a threshold of minus infinity")
    dates = thresholds[is_date & np.isfinite(thresholds)]
    require(between(dates, -LATEST_DATE, LATEST_DATE), "has a threshold that is no date")


def _check_levels(tree: Tree) -> None:
    codes = tree.level_codes
    require(between(tree.level_count, 0, len(codes)), "has an impossible level_count")
    require(
        tree.level_start[-1] == len(codes) == len(tree.level_branches), "has level lists of the wrong length"
    )
    owners = np.repeat(np.arange(len(tree)), tree.level_count)
    # The extra last entry serves LEAF (-1), which has no levels to list.
    known = np.array([*(len(field.levels) for field in tree.schema.features), 0])[tree.column[owners]]
    require(between(codes, 0, known - 1), "lists a level that its column lacks")
    require(((np.diff(codes) > 0) | (np.diff(owners) > 0)).all(), "lists levels out of order")
    require(between(tree.level_branches, 0, tree.child_count[owners] - 1), "sends a level down no branch")


def _check_stats(tree: Tree) -> None:
    regresses, classes = tree.schema.is_regression, len(tree.schema.classes)
    require(tree.stats.shape[1] == (3 if regresses else classes), "has stats of the wrong width")
    require(len(tree.class_weights) == (0 if regresses else classes), "has the wrong number of class weights")
    require(between(tree.class_weights, 0, LARGEST_COUNT), "has an impossible class weight")
    require(
        regresses == (tree.criterion is Criterion.VARIANCE), "has a criterion that does not suit its target"
    )
    counts = tree.stats[:, COUNT] if regresses else tree.stats
    require(between(counts, 0, LARGEST_COUNT), "has an impossible count of rows")
    require(tree.weight[0] > 0, "has no rows at its root")
    if regresses:
        require(
            np.isfinite(tree.stats).all() and (tree.stats[:, SPREAD] >= 0).all(), "has an impossible mean"
        )
    below = np.bincount(tree.parent[1:], tree.rows[1:], len(tree))
    agree = np.isclose(below, tree.rows, rtol=1e-4, atol=1e-4)
    require((agree | tree.is_leaf).all(), "has a split whose branches do not add up to its rows")


def check_svm(svm: Svm) -> None:
    features, classes, scaling = svm.schema.features, len(svm.schema.classes), svm.scaling
    require(classes and len(svm.known) == classes and svm.known.any(), "does not know its classes")
    lists = (scaling.centres, scaling.scales, scaling.flagged)
    require(all(len(items) == len(features) for items in lists), "does not scale each column")
    machines = len(svm.intercepts)
    inputs = sum(len(field.levels) if field.has_levels else 1 for field in features) + scaling.flagged.sum()
    require(machines and svm.pairs.shape == (machines, 2), "does not have a pair of classes for each machine")
    require(between(svm.pairs, THE_REST, classes - 1), "names a class that it lacks")
    require(svm.weights.shape == (machines, len(svm.support) or inputs), "has weights of the wrong shape")
    require(svm.is_linear or svm.support.shape[1] == inputs, "has support vectors of the wrong width")
    require(np.isfinite(scaling.centres).all() and (scaling.scales > 0).all(), "has an impossible scale")
    numbers = (svm.weights, svm.intercepts, svm.support, np.array([svm.gamma, svm.sharpness]))
    require(
        all(between(array, -LARGEST_WEIGHT, LARGEST_WEIGHT) for array in numbers), "has an impossible weight"
    )
    require(svm.gamma >= 0 and svm.sharpness >= 0, "has a negative gamma or sharpness")


def check_model(model: Model) -> None:
    require(
        (model.tree is None) == (model.settings.learner is Learner.SVM),
        "does not hold what its learner makes",
    )
    require(len(model.sizes) in (0, len(COMPACT_LEAVES)), "has the wrong number of sizes")
    require(len(model.size_scores) == len(model.sizes), "does not have a score for each size")
    require(all(tree.schema == model.schema for tree in model.sizes), "has a size that reads other columns")
    require(
        not model.sizes or model.settings.leaves in COMPACT_LEAVES, "has a number of leaves that is no size"
    )
