"""What must hold in the values loaded from a file. Compiled kernels index by these numbers unchecked."""

import dataclasses
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from engine.arrays import Array, Ints
from engine.errors import UserError
from engine.evaluate.model import Estimate, EvaluationData, Model, Validation
from engine.io.cells import Cells
from engine.io.limits import check_size
from engine.learn.description import Range
from engine.learn.learners import description_of
from engine.learn.settings import Settings
from engine.learn.svm import THE_REST, Svm
from engine.storage.project import Project
from engine.table.cases import cases_of, outcomes_of
from engine.table.computed import expression_of, input_fields
from engine.table.schema import BLANK, NEW, Field, Kind, Schema
from engine.table.spelling import RespeltColumn
from engine.table.table import Column, Table, code_type
from engine.table.weights import check_weights
from engine.tree.decision import Decision
from engine.tree.tree import BLEND, COUNT, LEAF, SPREAD, Tree

LARGEST_COUNT = 1e15
LARGEST_NUMBER = 1e300  # of a setting or a score
LARGEST_WEIGHT = 1e50  # of an SVM, whose products must stay numbers
LATEST_DATE = 1e15  # seconds either side of 1970 that can still be shown as a date


class Damage(Exception):
    """What is wrong with a saved file, and the keys that lead to it."""

    def __init__(self, fault: str) -> None:
        super().__init__(fault)
        self.place: list[str] = []

    def __str__(self) -> str:
        return f"{'.'.join(self.place)} {self.args[0]}".lstrip()


def require(holds: object, fault: str) -> None:
    if not holds:
        raise Damage(fault)


class within:
    """Adds a key to the place of any Damage that its block raises. A generator would take thrice as long."""

    def __init__(self, key: object) -> None:
        self._key = key

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, Damage):
            error.place.insert(0, str(self._key))


@contextmanager
def _refusals_as_damage() -> Iterator[None]:
    """What the engine would refuse from the user, it cannot have saved."""
    try:
        yield
    except UserError as error:
        raise Damage(f"cannot be used: {str(error).rstrip('.')}") from None


def _require_dimensions(count: int, *arrays: Array) -> None:
    require(all(array.ndim == count for array in arrays), "has a list with the wrong number of dimensions")


def _require_numbers(*numbers: float) -> None:
    require(all(abs(number) <= LARGEST_NUMBER for number in numbers), "has a number that is out of range")


def _between(values: Array, low: object, high: object) -> bool:
    """Whether all lie in low..high, ends included; NaN does not."""
    return bool(((values >= low) & (values <= high)).all())


def _largest(field: Field) -> float:
    """The size of the largest number or date that can be shown."""
    return LATEST_DATE if field.kind is Kind.DATE else sys.float_info.max


def _all_differ(texts: Sequence[str]) -> bool:
    seen: set[str] = set()
    for start in range(0, len(texts), 20_000):  # in stretches, so that other threads get their turn
        seen.update(texts[start : start + 20_000])
    return len(seen) == len(texts)


def check_field(field: Field) -> None:
    require(field.name, "has no name")
    require(_all_differ(field.levels), "lists a level twice")
    require(field.decimal in (".", ","), "has an unknown decimal mark")
    if field.span:
        low, high = field.span
        require(-_largest(field) <= low <= high <= _largest(field), "has an impossible span")
    _require_numbers(*field.meanings.values(), *field.no_answer)
    require(field.formula or not field.sources, "has sources but no formula")
    if field.formula:
        with _refusals_as_damage():
            gives = expression_of(field).type
        require(gives != "text" or field.has_levels, "is not of the kind that its formula gives")
        behind = input_fields(field.sources)
        require(behind and all(each.name != field.name for each in behind), "is computed from itself")


def check_schema(schema: Schema) -> None:
    require(_all_differ([field.name for field in (*schema.features, schema.target)]), "names a column twice")
    require(schema.features, "has no columns to read")
    require(schema.target.kind is not Kind.DATE, "has a date as its target")
    require(schema.is_regression or schema.classes, "has no classes")


def checked_tree(tree: Tree) -> Tree:
    """The tree with its whole numbers as int32, which the kernels are compiled for."""
    arrays = {name: value for name, value in vars(tree).items() if isinstance(value, np.ndarray)}
    wholes = {name: array for name, array in arrays.items() if array.dtype.kind == "i"}
    require(all(_between(array, -(2**31), 2**31 - 1) for array in wholes.values()), "has too large a number")
    tree = replace(tree, **{name: array.astype(np.int32) for name, array in wholes.items()})  # type: ignore[arg-type]
    _check_branching(tree)
    _check_splits(tree)
    _check_levels(tree)
    _check_stats(tree)
    with within("decision"):
        _check_decision(tree.decision, tree.schema)
    return tree


def _check_branching(tree: Tree) -> None:
    nodes = len(tree)
    lists = (
        tree.child_count,
        tree.threshold,
        tree.blank_branch,
        tree.other_branch,
        tree.level_count,
    )
    require(nodes, "has no nodes")
    _require_dimensions(1, *lists, tree.column, tree.level_codes, tree.level_branches, tree.class_weights)
    _require_dimensions(2, tree.stats)
    require(all(len(items) == nodes for items in (*lists, tree.stats)), "has lists of different lengths")
    require(_between(tree.child_count, 0, nodes), "has an impossible child_count")
    require(tree.child_count.sum(dtype=np.int64) == nodes - 1, "has more or fewer children than nodes")
    require((tree.first_child > np.arange(nodes)).all(), "has a node that the root does not lead to")
    require(_between(tree.column, LEAF, len(tree.schema.features) - 1), "splits on a column that it lacks")
    require((tree.is_leaf == (tree.child_count == 0)).all(), "has a leaf with children, or a split with none")


def _check_splits(tree: Tree) -> None:
    for branch in (tree.blank_branch, tree.other_branch):
        require(_between(branch, BLEND, (tree.child_count - 1).clip(min=0)), "names a branch that it lacks")
    inner = ~tree.is_leaf
    columns, thresholds = tree.column[inner], tree.threshold[inner]
    has_threshold = ~np.isnan(thresholds)
    has_levels = np.array([field.has_levels for field in tree.schema.features], bool)[columns]
    is_date = np.array([field.kind is Kind.DATE for field in tree.schema.features], bool)[columns]
    require((has_threshold | has_levels).all(), "splits a number without a threshold")
    higher = np.empty((len(tree), 0)) if tree.higher_thresholds is None else tree.higher_thresholds
    require(higher.ndim == 2 and len(higher) == len(tree), "has thresholds for other nodes")
    cuts = np.column_stack([tree.threshold, higher])
    is_cut = ~np.isnan(cuts)
    require((is_cut[:, 1:] <= (cuts[:, 1:] > cuts[:, :-1])).all(), "has thresholds out of order")
    require(not is_cut[inner, 1:][has_levels].any(), "cuts categories at several thresholds")
    sides = (tree.child_count - is_cut.sum(axis=1))[inner][has_threshold]
    require(_between(sides, 1, 2), "has a threshold without two sides")
    require(not np.isneginf(thresholds).any(), "has a threshold of minus infinity")
    dates = cuts[inner][is_date[:, None] & np.isfinite(cuts[inner])]
    require(_between(dates, -LATEST_DATE, LATEST_DATE), "has a threshold that is no date")


def _check_levels(tree: Tree) -> None:
    codes = tree.level_codes
    require(_between(tree.level_count, 0, len(codes)), "has an impossible level_count")
    require(
        tree.level_start[-1] == len(codes) == len(tree.level_branches), "has level lists of the wrong length"
    )
    owners = np.repeat(np.arange(len(tree)), tree.level_count)
    # The extra last entry serves LEAF (-1), which has no levels to list.
    known = np.array([*(len(field.levels) for field in tree.schema.features), 0])[tree.column[owners]]
    require(_between(codes, 0, known - 1), "lists a level that its column lacks")
    require(((np.diff(codes) > 0) | (np.diff(owners) > 0)).all(), "lists levels out of order")
    require(_between(tree.level_branches, 0, tree.child_count[owners] - 1), "sends a level down no branch")


def _check_stats(tree: Tree) -> None:
    regresses, classes = tree.schema.is_regression, len(tree.schema.classes)
    require(tree.stats.shape[1] == (3 if regresses else classes), "has stats of the wrong width")
    require(len(tree.class_weights) == (0 if regresses else classes), "has the wrong number of class weights")
    require(_between(tree.class_weights, 0, LARGEST_COUNT), "has an impossible class weight")
    require(regresses == tree.criterion.is_for_amounts, "has a criterion that does not suit its target")
    if tree.p_values is not None:
        require(tree.p_values.shape == (len(tree),), "has p-values for other nodes")
        require(_between(np.nan_to_num(tree.p_values, posinf=2), 0, 1), "has an impossible p-value")
    counts = tree.stats[:, COUNT] if regresses else tree.stats
    require(_between(counts, 0, LARGEST_COUNT), "has an impossible count of rows")
    require(tree.weight[0] > 0, "has no rows at its root")
    if regresses:
        require(
            np.isfinite(tree.stats).all() and (tree.stats[:, SPREAD] >= 0).all(), "has an impossible mean"
        )
    below = np.bincount(tree.parent[1:], tree.rows[1:], len(tree))
    agree = np.isclose(below, tree.rows, rtol=1e-4, atol=1e-4)
    require((agree | tree.is_leaf).all(), "has a split whose branches do not add up to its rows")


def checked_svm(svm: Svm) -> Svm:
    """The SVM with two dimensions to its support vectors, which an empty JSON list does not show."""
    features, classes, scaling = svm.schema.features, len(svm.schema.classes), svm.scaling
    require(classes and len(svm.known) == classes and svm.known.any(), "does not know its classes")
    lists = (scaling.centres, scaling.scales, scaling.flagged)
    _require_dimensions(1, *lists, svm.known, svm.intercepts)
    require(all(len(items) == len(features) for items in lists), "does not scale each column")
    machines = len(svm.intercepts)
    inputs = sum(len(field.levels) if field.has_levels else 1 for field in features) + scaling.flagged.sum()
    require(machines and svm.pairs.shape == (machines, 2), "does not have a pair of classes for each machine")
    require(_between(svm.pairs, THE_REST, classes - 1), "names a class that it lacks")
    require(svm.weights.shape == (machines, len(svm.support) or inputs), "has weights of the wrong shape")
    require(svm.is_linear or svm.support.shape[1:] == (inputs,), "has support vectors of the wrong width")
    require(np.isfinite(scaling.centres).all() and (scaling.scales > 0).all(), "has an impossible scale")
    numbers = (svm.weights, svm.intercepts, svm.support, np.array([svm.gamma, svm.sharpness]))
    require(
        all(_between(array, -LARGEST_WEIGHT, LARGEST_WEIGHT) for array in numbers), "has an impossible weight"
    )
    require(svm.gamma >= 0 and svm.sharpness >= 0, "has a negative gamma or sharpness")
    weights = svm.class_weights
    require(weights.shape == (classes,), "has the wrong number of class weights")
    require(_between(weights, 1 / LARGEST_COUNT, LARGEST_COUNT), "has an impossible class weight")
    with within("decision"):
        _check_decision(svm.decision, svm.schema)
    return replace(svm, support=np.empty((0, inputs))) if svm.is_linear else svm


def _check_decision(decision: Decision, schema: Schema) -> None:
    classes = len(schema.classes)
    require(decision.is_regression == schema.is_regression, "does not suit its target")
    require(decision.outcome in (None, *range(classes)), "names a class that it lacks")
    require(sorted(decision.tie_order) in ([], list(range(classes))), "does not order each class once")
    require(len(decision.weights) in (0, classes), "has the wrong number of weights")
    require([*map(len, decision.matrix)] in ([], [classes] * classes), "has a matrix of the wrong shape")
    require(_between(np.array(decision.weights), 0, LARGEST_COUNT), "has an impossible weight")
    require(_between(np.array(decision.matrix), -LARGEST_COUNT, LARGEST_COUNT), "has an impossible cost")
    if decision.cutoff is not None:
        require(decision.outcome is not None and np.isfinite(decision.cutoff), "has an impossible cut-off")


def check_options(options: Settings | Validation) -> None:
    values = [getattr(options, field.name) for field in dataclasses.fields(options)]
    _require_numbers(*(value for value in values if isinstance(value, float)))
    require(all(abs(value) < 2**31 for value in values if isinstance(value, int)), "has too large a number")


def check_settings(settings: Settings) -> None:
    check_options(settings)
    _require_numbers(*(weight for _, weight in settings.class_weights))
    with _refusals_as_damage():
        settings.goal.check()


def check_estimate(estimate: Estimate) -> None:
    values = [getattr(estimate, field.name) for field in dataclasses.fields(estimate)]
    ends = [*(estimate.interval or ()), *(estimate.cost_interval or ()), *(estimate.auc_interval or ())]
    _require_numbers(*ends, *(value for value in values if isinstance(value, int | float)))


def check_model(model: Model) -> None:
    _require_numbers(model.train_score, model.fit_seconds, *(size.train_score for size in model.size_scores))
    if model.evaluation:
        with within("trial"):
            _check_evaluation(model.evaluation, model.schema)
    require(
        (model.tree is not None) == description_of(model.settings.learner).makes_tree,
        "does not hold what its learner makes",
    )
    require(len(model.size_scores) == len(model.sizes), "does not have a score for each size")
    if model.sizes:
        _check_sizes(model)
    for estimate in filter(None, (model.estimate, *(size.estimate for size in model.size_scores))):
        require(estimate.cheapest in (None, *range(len(model.schema.classes))), "names a class that it lacks")
    require(0 < model.rows_per_weight <= LARGEST_NUMBER, "has an impossible rows_per_weight")
    nodes, classes = len(model.tree or ()), len(model.schema.classes)
    if (ranges := model.leaf_ranges) is not None:
        require(ranges.shape == (nodes, 2) and not np.isinf(ranges).any(), "has ranges for other nodes")
    if (stats := model.unseen_stats) is not None:
        require(stats.shape == (nodes, classes + 1 if classes else 3), "has unseen counts for other nodes")
        counts = stats if classes else stats[:, COUNT]
        require(np.isfinite(stats).all() and _between(counts, 0, LARGEST_COUNT), "has an impossible count")


def _check_sizes(model: Model) -> None:
    parameter = description_of(model.settings.learner).size_parameter
    if parameter is None or not isinstance(sizes := parameter.values, Range):
        raise Damage("has sizes, which its learner does not make")
    require(len(model.sizes) == sizes.high - sizes.low + 1, "has the wrong number of sizes")
    size = getattr(model.settings, parameter.name)  # None where the learner chose it
    require(size is None or sizes.low <= size <= sizes.high, "is set to a size that it lacks")
    require(all(tree.schema == model.schema for tree in model.sizes), "has a size that reads other columns")


def _are_codes(values: Array, lowest: int, count: int) -> bool:
    return values.dtype.kind == "i" and _between(values, lowest, count - 1)


@dataclasses.dataclass(frozen=True, eq=False)
class Spellings:
    """A column's cells as their file spelt them, in the form that a project holds."""

    texts: Sequence[str]
    codes: Ints  # for each row, a position in `texts`


def checked_column(column: Column, spellings: Spellings | None) -> Column:
    """The column with its values in their usual type, and with its file's spellings if those were saved."""
    field, values = column.field, column.values
    _require_dimensions(1, values)
    if not field.has_levels:
        values = values.astype(np.float64, copy=False)
        require(not (np.abs(values) > _largest(field)).any(), "holds a value that is out of range")
        return replace(column, values=values)
    require(_are_codes(values, BLANK, len(field.levels)), "holds a code that is none of its levels")
    values = values.astype(code_type(len(field.levels)), copy=False)
    if spellings is None:
        return replace(column, values=values)
    texts, codes = spellings.texts, spellings.codes
    fits = codes.shape == values.shape and _are_codes(codes, 0, len(texts))
    require(fits, "has spellings that do not match its cells")
    cells = Cells.coded(texts, codes)
    return RespeltColumn(**vars(replace(column, values=values)), spellings=cells, values_as_read=values)


def check_table(table: Table) -> None:
    require(table.columns, "has no columns")
    require(
        all(len(column.values) == table.row_count for column in table.columns),
        "has columns of unequal length",
    )
    require(_all_differ([column.name for column in table.columns]), "names a column twice")
    require(table.target is None or table.target in table.positions, "lacks its target column")
    require(all(name in table.positions for name, _ in table.ignored), "ignores a column that it lacks")
    sources = (source.name for column in table.columns for source in column.field.sources)
    require(all(name in table.positions for name in sources), "computes a column from one that it lacks")
    if table.weight is not None:
        with _refusals_as_damage():
            check_weights(table.column(table.weight))
    marked = table.validation_rows
    _require_dimensions(1, marked)
    require(
        _between(marked, 0, table.row_count - 1) and (np.diff(marked) > 0).all(), "marks a row that it lacks"
    )
    check_size(table.name, table.row_count, len(table.columns))


def _check_evaluation(evaluation: EvaluationData, schema: Schema) -> None:
    _require_dimensions(1, evaluation.train_rows, evaluation.test_rows, evaluation.actual, evaluation.answers)
    require(len(evaluation.train_rows), "has no training rows")
    require(evaluation.table.target == schema.target.name, "has a table with another target")
    _check_rows(evaluation.table, evaluation.train_rows, schema, 0)
    _check_rows(evaluation.test_table, evaluation.test_rows, schema, NEW)
    tests, classes = len(evaluation.test_rows), len(schema.classes)
    require(
        len(evaluation.actual) == len(evaluation.answers) == tests
        and evaluation.outputs.shape == (tests, classes or 1),
        "has the wrong number of answers",
    )
    folds = evaluation.fold_of
    require(folds.shape in ((0,), (tests,)) and _between(folds, 0, tests), "does not give each row a fold")
    require(
        all(
            np.isfinite(array).all() for array in (evaluation.outputs, evaluation.actual, evaluation.answers)
        ),
        "has an answer that is no number",
    )
    require(
        not classes
        or (_are_codes(evaluation.actual, NEW, classes) and _are_codes(evaluation.answers, 0, classes)),
        "has an answer that is none of the classes",
    )


def _check_rows(table: Table, rows: Ints, schema: Schema, lowest_class: int) -> None:
    require(_between(rows, 0, table.row_count - 1), "refers to a row that its table lacks")
    require(table.has_counts or np.bincount(rows).max(initial=0) <= 1, "lists a row twice")
    try:
        cases_of(table, schema, rows[:0])
        outcomes = outcomes_of(table, schema, rows)
    except UserError:
        raise Damage("has a table whose columns are not its model's") from None
    known = (
        np.isfinite(outcomes) if schema.is_regression else (outcomes >= lowest_class) & (outcomes != BLANK)
    )
    require(known.all(), "refers to a row without a target")


def check_project(project: Project) -> None:
    require(project.model is None or project.model in project.models, "shows a model that it does not list")
    require(len(set(project.models)) == len(project.models), "lists a model twice")


# Each raises Damage. One that returns a value gives that in place of the one that was loaded.
CHECKS: dict[type, Callable[[Any], Any]] = {
    Field: check_field,
    Schema: check_schema,
    Tree: checked_tree,
    Svm: checked_svm,
    Settings: check_settings,
    Validation: check_options,
    Estimate: check_estimate,
    Model: check_model,
    Table: check_table,
    Project: check_project,
}
