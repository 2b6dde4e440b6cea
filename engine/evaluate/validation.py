"""Validation: dividing a table into training and test rows or folds, and predicting those rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.errors import UserError
from engine.evaluate.grouping import dependence_of
from engine.evaluate.model import Method, Validation
from engine.evaluate.scores import score_from
from engine.learn.folds import INDEPENDENT, NEVER_TESTED, Grouping, fold_at, fold_numbers, hold_out
from engine.learn.learners import Fit, Predictor, description_of, fit, predict_proba
from engine.learn.settings import GENERAL_LEARNER, SMALL_TABLE, Settings
from engine.messages import Message
from engine.table.cases import cases_of, conform, outcomes_of
from engine.table.schema import Schema
from engine.table.table import Table
from engine.tree.decision import Decision
from engine.tree.pruning import leaf_losses
from engine.tree.tree import Tree
from engine.words import counted, percent
from engine.work import NO_PROGRESS, Progress, in_parallel

Result = TypeVar("Result")

ROWS_WORTH_THREADS, CELLS_WORTH_THREADS = 1_000, 20_000
CELLS_A_BATCH = 4_000_000  # predicted at a time, which bounds memory and lets Cancel be heard
MOST_LEFT_OUT = 10_000  # rows; leave-one-out trains a model for each
RARE = 0.4  # of an even share of the rows
STRATIFIED = "stratified"  # a message's code
NO_ROWS: Ints = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Folds:
    """Some rows of a table, dealt into folds."""

    rows: Ints
    fold_of: Ints  # for each of `rows`; NEVER_TESTED for the earliest, in time order
    count: int
    grouping: Grouping = INDEPENDENT  # for every row of the table

    @property
    def is_tested(self) -> Mask:
        return self.fold_of != NEVER_TESTED

    @property
    def method(self) -> Method:
        return Method.LEAVE_ONE_OUT if self.count == len(self.rows) else Method.FOLDS

    @property
    def source(self) -> str:
        kind = "leave-one-out" if self.method is Method.LEAVE_ONE_OUT else f"{self.count}-fold"
        return f"{kind} cross-validation"

    @property
    def description(self) -> str:
        return f"{self.source} on {counted(len(self.rows), 'training row')}"

    def unseen(self, fold: int) -> Ints:
        """The positions in `rows` that this fold scores."""
        return np.flatnonzero(self.fold_of == fold)

    def seen(self, fold: int) -> Ints:
        """The rows of the table that this fold trains on."""
        return self.rows[fold_at(self.fold_of, fold, self.grouping)[0]]


@dataclass(frozen=True, eq=False)
class RowSplit:
    """The rows that train a model, and the rows that score it."""

    train_rows: Ints
    test_table: Table
    test_rows: Ints  # under folds these are training rows, each scored by a model that never saw it
    method: Method = Method.NONE  # as `Estimate` has these two
    source: str = ""
    folds: Folds | None = None
    grouping: Grouping = INDEPENDENT  # for every row of the training table
    notes: tuple[Message, ...] = ()  # as `Estimate.split_notes`

    @property
    def fold_of(self) -> Ints:
        """For each test row; empty without folds."""
        return self.folds.fold_of[self.folds.is_tested] if self.folds else NO_ROWS

    @property
    def holds_out(self) -> bool:
        return self.folds is None and len(self.test_rows) > 0


def method_for(table: Table, validation: Validation) -> Method:
    """The validation's method, as it comes out for this table."""
    rows, method = len(table.labelled_rows), validation.method
    if method is Method.AUTOMATIC and len(table.validation_rows):
        return Method.MARKED
    if method is Method.AUTOMATIC:
        method = Method.FOLDS if rows < SMALL_TABLE else Method.HOLD_OUT
    return Method.LEAVE_ONE_OUT if method is Method.FOLDS and rows <= validation.folds else method


def training_rows(table: Table, validation: Validation) -> Ints:
    if method_for(table, validation) in (Method.HOLD_OUT, Method.MARKED):
        return split_rows(table, validation).train_rows
    return table.labelled_rows


def row_weights(table: Table, rows: Ints) -> Floats:
    """(rows,) what each of these rows weighs: 1 where the table has no weights."""
    weights = table.weights_of(rows)
    return np.ones(len(rows)) if weights is None else weights


def folds_of(table: Table, rows: Ints, validation: Validation, count: int | None = None) -> Folds:
    """These rows in `count` folds, or the validation's. There are no more folds than rows, or than groups."""
    if len(rows) < 2:
        raise UserError("Cross-validation needs at least 2 training rows.")
    count, grouping = count or validation.folds, dependence_of(table, validation).grouping
    if grouping.is_independent and len(rows) <= count:
        fold_of = np.arange(len(rows))
    else:
        outcomes = table.outcome.values[rows]
        fold_of = fold_numbers(outcomes, count, validation.shuffled, validation.seed, grouping.take(rows))
    if fold_of.min() == fold_of.max():
        raise UserError("These rows cannot be parted into folds: they are all of one group, or of one time.")
    if (count := int(fold_of.max()) + 1) > MOST_LEFT_OUT:
        raise UserError(
            f"Leave-one-out trains a model for every row, so it takes at most {MOST_LEFT_OUT:,} rows, "
            f"not {len(rows):,}. Use folds."
        )
    return Folds(rows, fold_of, count, grouping)


def split_rows(table: Table, validation: Validation) -> RowSplit:
    validation.check()
    rows = table.labelled_rows
    if not len(rows):
        raise UserError(f"No row has a value for “{table.target}”, so there is nothing to learn from.")
    method, (grouping, notes) = method_for(table, validation), dependence_of(table, validation)
    if method is Method.SECOND_FILE:
        return replace(_second_file(table, validation.test_table), grouping=grouping)
    if method is Method.NONE or len(rows) < 2:
        return RowSplit(rows, table, NO_ROWS, grouping=grouping)
    if method is Method.MARKED:
        return replace(_marked(table), grouping=grouping)
    if method is Method.HOLD_OUT:
        if grouping.is_independent and validation.stratified is None:
            notes = _rare_class(table, validation.share)
        stratified = bool(validation.stratified or notes)
        outcomes = table.outcome.values[rows]
        seen, unseen = hold_out(outcomes, validation.share, validation.seed, stratified, grouping.take(rows))
        source = counted(len(unseen), "held-out row")
        return RowSplit(rows[seen], table, rows[unseen], method, source, None, grouping, notes)
    folds = folds_of(table, rows, validation, len(rows) if method is Method.LEAVE_ONE_OUT else None)
    return fold_split(table, folds, notes)


def fold_split(table: Table, folds: Folds, notes: tuple[Message, ...] = ()) -> RowSplit:
    tested = folds.rows[folds.is_tested]
    return RowSplit(folds.rows, table, tested, folds.method, folds.source, folds, folds.grouping, notes)


def _rare_class(table: Table, share: float) -> tuple[Message, ...]:
    """A note that the hold-out is stratified, where a class is rare and both sides have room for all."""
    target, rows = table.outcome, table.labelled_rows
    if not target.field.has_levels:
        return ()
    counts = np.bincount(target.values[rows])
    present = np.flatnonzero(counts > 1)
    held = share * len(rows)
    if len(present) < 2 or min(held, counts[present].sum() - held - 1) < len(present):
        return ()
    rarest = present[counts[present].argmin()]
    if counts[rarest] >= RARE * len(rows) / len(present):
        return ()
    word = target.field.words[rarest]
    text = (
        f"“{word}” is rare ({percent(counts[rarest] / len(rows))}), so each class is held out in proportion."
    )
    return (Message(text, code=STRATIFIED, values={"class": word}),)


def _marked(table: Table) -> RowSplit:
    rows = table.labelled_rows
    is_marked = np.isin(rows, table.validation_rows)
    if is_marked.all() or not is_marked.any():
        raise UserError("Mark some rows for validation on the Dataset tab, and leave the others to train on.")
    source = counted(int(is_marked.sum()), "validation row")
    return RowSplit(rows[~is_marked], table, rows[is_marked], Method.MARKED, source)


def _second_file(table: Table, test_table: Table | None) -> RowSplit:
    if test_table is None:
        raise UserError("Choose the second file to score on.")
    target = table.outcome.field
    rows = np.flatnonzero(~target.is_blank(conform(test_table.column(target.name), target)))
    if test_table.weight:
        rows = test_table.labelled_rows[np.isin(test_table.labelled_rows, rows)]
    if not len(rows):
        raise UserError(f"No row of {test_table.name} has a value for “{table.target}” to score against.")
    return RowSplit(
        table.labelled_rows,
        test_table,
        rows,
        Method.SECOND_FILE,
        f"{counted(len(rows), 'row')} of {test_table.name}",
    )


def constant_answers(table: Table, split: RowSplit, decision: Decision) -> Floats:
    """For each test row, the best constant answer on the rows that its model learnt from."""

    def best(rows: Ints) -> float:
        return decision.best_constant(table.outcome.values[rows], table.weights_of(rows))

    if split.folds is None:
        return np.full(len(split.test_rows), best(split.train_rows))
    return np.array([best(split.folds.seen(fold)) for fold in range(split.folds.count)])[split.fold_of]


class RowPredictions(NamedTuple):
    outputs: Floats  # (rows, classes) probabilities, or (rows, 1) amounts
    answers: Array  # (rows,) class codes, or amounts


def _batches(schema: Schema, rows: Ints, progress: Progress) -> Iterator[slice]:
    size = max(CELLS_A_BATCH // (len(schema.features) + len(schema.classes)), 1)
    for start in range(0, len(rows), size):
        progress.step(start / len(rows))
        yield slice(start, start + size)


def predict_rows(
    predictor: Predictor, table: Table, rows: Ints, progress: Progress = NO_PROGRESS
) -> RowPredictions:
    schema = predictor.schema
    outputs = np.empty((len(rows), len(schema.classes) or 1))
    answers = np.empty(len(rows), np.float64 if schema.is_regression else np.int64)
    for batch in _batches(schema, rows, progress):
        outputs[batch] = predict_proba(predictor, cases_of(table, schema, rows[batch]), progress.quiet())
        answers[batch] = predictor.decision.predict(outputs[batch])
    return RowPredictions(outputs, answers)


def score_rows(
    predictors: Sequence[Predictor], table: Table, rows: Ints, progress: Progress = NO_PROGRESS
) -> list[float]:
    """The accuracy or RMSE of each predictor on these rows. They must share a schema."""
    schema, losses = predictors[0].schema, np.zeros(len(predictors))
    weights = row_weights(table, rows)
    for batch in _batches(schema, rows, progress):
        cases, actual = cases_of(table, schema, rows[batch]), outcomes_of(table, schema, rows[batch])
        for place, predictor in enumerate(predictors):
            answers = predictor.decision.predict(predict_proba(predictor, cases, progress.quiet()))
            losses[place] += (Decision(schema.is_regression).losses(actual, answers) * weights[batch]).sum()
    return [score_from(loss / weights.sum(), schema.is_regression) for loss in losses]


def score_by_counts(tree: Tree) -> float:
    """The accuracy or RMSE on its training rows, from its leaves alone. A blended row counts in pieces."""
    losses = leaf_losses(tree, tree.stats, by_cost=False)[tree.is_leaf]
    return score_from(losses.sum() / tree.rows[0], tree.schema.is_regression)


def fit_part(
    table: Table,
    rows: Ints,
    settings: Settings,
    progress: Progress,
    grouping: Grouping,
    with_sizes: bool = False,
) -> Fit:
    """Fit a fold's training rows. If they have one class and the learner needs two, a leaf answers."""
    if description_of(settings.learner).needs_two_classes and np.ptp(table.outcome.values[rows]) == 0:
        settings = Settings(GENERAL_LEARNER, goal=settings.goal)
    return fit(table, rows, settings, progress, grouping, with_sizes=with_sizes)


def is_worth_threads(table: Table) -> bool:
    """Whether fits to parts of this table are long enough to gain by running side by side."""
    rows = len(table.labelled_rows)
    return rows >= ROWS_WORTH_THREADS or rows * len(table.features) >= CELLS_WORTH_THREADS


def map_folds(work: Callable[[int], Result], table: Table, folds: Folds, progress: Progress) -> list[Result]:
    """The result of `work` for each fold number, on several threads where that pays."""
    return in_parallel(work, range(folds.count), progress, pays=is_worth_threads(table))


def join_folds(parts: list[tuple[Ints, RowPredictions]]) -> RowPredictions:
    """The predictions in the order of their rows, from each fold's positions and its predictions for them."""
    if len(parts) == 1:
        return parts[0][1]
    order = np.concatenate([positions for positions, _ in parts]).argsort(kind="stable")
    outputs, answers = zip(*(part for _, part in parts), strict=True)
    return RowPredictions(np.concatenate(outputs)[order], np.concatenate(answers)[order])
