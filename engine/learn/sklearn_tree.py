"""scikit-learn's own DecisionTreeClassifier, turned into a Tree that routes exactly as it does."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine import child
from engine.arrays import Array, Floats
from engine.errors import UserError
from engine.learn.description import Fit, LearnerDescription, Parameter, PruningMethod, Range
from engine.learn.parameters import (
    CRITERION,
    LARGEST_AMOUNT,
    MAX_DEPTH,
    MAX_LEAVES,
    MIN_LEAF,
    MIN_SPLIT,
    PRUNING_STRENGTH,
    SEED,
    unless,
)
from engine.learn.policy import two_way_policy
from engine.learn.ranked import Encoded
from engine.learn.settings import Learner, Settings, SplitCriterion
from engine.table.cases import Cases
from engine.table.one_hot import Origin, label_encode, label_order, one_hot, one_hot_columns
from engine.table.schema import Field
from engine.tree.conditions import LARGEST_FLOAT32
from engine.tree.shaping import Split, build_tree, recount
from engine.tree.tree import Criterion, Tree
from engine.work import Progress

MOST_CELLS = 400_000_000
# A fit stays in this process up to this many rows and cells. A one-hot cell counts for less, since it is
# far quicker to sort than a number, and so many classes double the work.
QUICK_ROWS, QUICK_CELLS, FLAG_CELL, DOUBLING_CLASSES = 15_000, 1_500_000, 0.1, 50

ENCODING = Parameter(
    "one_hot",
    "Encoding",
    "One-hot gives each category a yes/no column. Label numbers the categories in alphabetical order.",
    {"One-hot": True, "Label": False},
    in_name=unless(True, "label-encoded"),
)
# By DecisionTreeClassifier's own names.
ARGUMENTS = {
    "criterion": replace(
        CRITERION,
        help="How the mix of classes in a node is measured. The two seldom disagree.",
        values={"Gini": SplitCriterion.GINI, "Entropy": SplitCriterion.ENTROPY},
        amount_values=None,
    ),
    "max_depth": MAX_DEPTH,
    "max_leaf_nodes": MAX_LEAVES,
    "min_samples_split": MIN_SPLIT,
    "min_samples_leaf": MIN_LEAF,
    "ccp_alpha": replace(PRUNING_STRENGTH, name="ccp_alpha"),
    "min_impurity_decrease": Parameter(
        "min_impurity_decrease",
        "Minimum impurity decrease",
        "A split's gain, times its node's share of all rows, must be at least this much.",
        Range(0, LARGEST_AMOUNT, 0.005),
        advanced=True,
    ),
    "min_weight_fraction_leaf": Parameter(
        "min_weight_fraction_leaf",
        "Minimum weight fraction per leaf",
        "Each leaf must hold at least this share of all rows, counted with their class weights. Up to 0.5.",
        Range(0, 0.5, 0.01),
        advanced=True,
    ),
    "splitter": Parameter(
        "splitter",
        "Splitter",
        "Try every threshold of each column, or just one at random.",
        {"Best": "best", "Random": "random"},
        advanced=True,
    ),
    "max_features": Parameter(
        "max_features",
        "Columns tried",
        "How many columns each split picks at random to try: a count, a share such as 0.5, sqrt or log2.",
        Range(0, lowest_step=1, empty="all", style="count or share"),
        advanced=True,
    ),
    "random_state": SEED,
}


def _fit(
    fields: Sequence[Field],
    cases: Cases,
    is_one_hot: bool,
    labels: Array,
    sizes: Floats | None,
    parameters: dict[str, Any],
) -> list[tuple[int, float, bool] | None]:
    """Each node in breadth-first order: its column, threshold and whether blanks go left; None for a leaf."""
    from sklearn.tree import DecisionTreeClassifier

    # Made here, so that a child process is sent only the columns, which are far smaller.
    matrix = one_hot(fields, cases, np.float32) if is_one_hot else label_encode(fields, cases)
    grown = DecisionTreeClassifier(**parameters).fit(matrix, labels, sample_weight=sizes).tree_
    lefts, rights = grown.children_left.tolist(), grown.children_right.tolist()
    tests = list(
        zip(grown.feature.tolist(), grown.threshold.tolist(), grown.missing_go_to_left.tolist(), strict=True)
    )
    order = [0]
    for node in order:
        order += [lefts[node], rights[node]] if lefts[node] >= 0 else []
    return [tests[node] if lefts[node] >= 0 else None for node in order]


def _parameters(encoded: Encoded, settings: Settings, width: int) -> dict[str, Any]:
    share = settings.max_features
    if isinstance(share, int) and not 1 <= share <= width:
        raise UserError(f"max_features must be between 1 and {width:,}, the number of encoded columns.")
    if isinstance(share, float) and not 0 < share <= 1:
        raise UserError("A share for max_features must be above 0 and at most 1.")
    if settings.max_depth == 0 or settings.max_leaves == 1:
        raise UserError("scikit-learn needs a depth of at least 1 and at least 2 leaves.")
    weights = {int(label): encoded.class_weights[label] for label in np.unique(encoded.outcomes)}
    arguments = {name: getattr(settings, parameter.name) for name, parameter in ARGUMENTS.items()}
    return arguments | {
        "criterion": str(settings.criterion),
        "class_weight": weights if (encoded.class_weights != 1).any() else None,
    }


def in_double_precision(threshold: float) -> float:
    """The largest number that is still at most `threshold` once scikit-learn rounds it to float32."""
    if math.isinf(threshold):
        return threshold
    below = np.float32(threshold)
    if float(below) > threshold:
        below = np.nextafter(below, np.float32(-np.inf))
    halfway = (float(below) + float(np.nextafter(below, np.float32(np.inf)))) / 2
    return halfway if np.float32(halfway) == below else math.nextafter(halfway, -math.inf)


def _split(origin: Origin, field: Field, threshold: float, blanks_go_left: bool) -> Split:
    (column, code), blank_branch = origin, 0 if blanks_go_left else 1
    if code is not None:
        return Split(column, branches={code: 1}, blank_branch=0, other_branch=0)
    if not field.has_levels:
        return Split(column, in_double_precision(threshold), blank_branch=blank_branch)
    branches = {code: int(label > threshold) for label, code in enumerate(label_order(field))}
    return Split(column, branches=branches, blank_branch=blank_branch, other_branch=blank_branch)


def fit_sklearn_tree(encoded: Encoded, settings: Settings, progress: Progress) -> Tree:
    fields = encoded.schema.features
    origins: list[Origin] = (
        one_hot_columns(fields) if settings.one_hot else [(at, None) for at in range(len(fields))]
    )
    if not 0 < len(origins) * len(encoded) <= MOST_CELLS:
        raise UserError(
            f"One-hot encoding gives {len(origins):,} columns for {len(encoded):,} rows, which scikit-learn "
            "cannot take. Use label encoding, or CART."
        )
    for field in fields:
        if field.span and max(map(abs, field.span)) >= LARGEST_FLOAT32:
            raise UserError(f"“{field.name}” has numbers too large for scikit-learn. Use CART.")
    parameters = _parameters(encoded, settings, len(origins))
    columns = sum(1 if code is None else FLAG_CELL for _, code in origins)
    cells = len(encoded) * columns * (1 + len(encoded.schema.classes) / DOUBLING_CLASSES)
    nodes = child.call(
        _fit,
        (fields, list(encoded.cases), settings.one_hot, encoded.outcomes, encoded.sizes(), parameters),
        progress,
        is_quick=len(encoded) <= QUICK_ROWS and cells <= QUICK_CELLS,
    )
    splits = [node and _split(origins[node[0]], fields[origins[node[0]][0]], *node[1:]) for node in nodes]
    tree = build_tree(
        encoded.schema,
        splits,
        None,
        Criterion(parameters["criterion"]),
        encoded.class_weights,
        decision=encoded.decision,
    )
    tree = replace(tree, new_is_other=True, float32_thresholds=True)
    return recount(tree, encoded.cases, encoded.outcomes, encoded.weights)


DESCRIPTION = LearnerDescription(
    key=Learner.SKLEARN,
    about="DecisionTreeClassifier itself, shown in your own words.",
    parameters=(
        ENCODING,
        *(replace(each, other_name=f"scikit-learn's {name}") for name, each in ARGUMENTS.items()),
    ),
    fit=lambda encoded, settings, progress: Fit(fit_sklearn_tree(encoded, settings, progress)),
    imports=("sklearn.tree",),
    uses_kernels=False,
    encodes_categories=True,
    ties_by_seed=True,
    policy=two_way_policy,
    pruning=lambda settings: PruningMethod.FIXED_STRENGTH if settings.ccp_alpha else PruningMethod.NONE,
    strength_parameter=ARGUMENTS["ccp_alpha"],
    stand_in=lambda settings: replace(settings, prune=False, pruning_strength=0.0),
)
