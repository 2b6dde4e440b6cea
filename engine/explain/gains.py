"""How much each column tells about the target, before any tree is grown."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from engine.arrays import Array, Floats, Ints, run_starts
from engine.errors import UserError
from engine.explain.criteria import FORMULAS
from engine.learn.candidates import rank_columns
from engine.learn.id3 import id3_policy
from engine.learn.ranked import PARALLEL_ROWS, encode_features
from engine.learn.settings import Settings
from engine.table.schema import BLANK
from engine.table.table import Column, Table
from engine.tree.impurity import class_impurity
from engine.tree.tree import Criterion
from engine.words import counted, percent, short_number
from engine.work import NO_PROGRESS, Progress, in_parallel

BATCH_CELLS = 1_000_000  # ranked at a time, to keep the memory small
TALLIED_ROWS = 25_000  # for each class; from here on it pays to score each distinct row once, with its count


class GainMeasure(StrEnum):
    GAIN = "Information gain"
    RATIO = "Gain ratio"
    GINI = "Gini decrease"


@dataclass(frozen=True, eq=False)
class Gains:
    """Each feature's gain, if these rows of the table were split on it with a branch for each value."""

    table: Table
    rows: Ints
    criterion: Criterion
    impurity: float  # of the target: its entropy, Gini impurity or variance
    by_column: Mapping[Column, tuple[float, float]]  # gain and gain ratio, of the features at least

    def ranking(self, measure: GainMeasure) -> list[tuple[str, float]]:
        """The features, best first, a tie going to the earlier. For an amount, as shares of its variance."""
        part = measure is GainMeasure.RATIO and self.criterion is Criterion.ENTROPY
        scale = (self.impurity or 1) if self.table.is_regression else 1
        scores = [(column.name, self.by_column[column][part] / scale) for column in self.table.features]
        return sorted(scores, key=lambda score: -round(score[1], 12))

    def text(self, score: float, highest: float) -> str:
        """A score from `ranking`, in the form that suits the `highest` beside it."""
        if self.table.is_regression:
            return percent(score)
        return f"{score:.4f}" if highest >= 0.001 or not highest else short_number(score)

    def title(self, measure: GainMeasure) -> str:
        if self.criterion is Criterion.VARIANCE:
            return "Share of the variance explained"
        return f"{measure} (bits)" if measure is GainMeasure.GAIN else measure

    @property
    def about_target(self) -> str:
        formula, target, rows = FORMULAS[self.criterion], self.table.target, counted(len(self.rows), "row")
        if self.table.is_regression:
            return f"Standard deviation of {target}: {short_number(self.impurity**0.5)} on {rows}"
        return f"{formula.name.capitalize()} of {target}: {self.impurity:.4f}{formula.unit} on {rows}"


def find_gains(
    table: Table,
    rows: Ints | None = None,
    measure: GainMeasure = GainMeasure.GAIN,
    earlier: Gains | None = None,
    progress: Progress = NO_PROGRESS,
) -> Gains:
    """Score the features on these rows, or on all that have a target. An edit reuses the `earlier` scores."""
    rows = table.labelled_rows if rows is None else rows
    if not len(rows):
        raise UserError(f"No row has a value for “{table.target}” yet.")
    if not table.features:
        raise UserError("No column is used. Tick some in the list.")
    outcomes, weights = table.outcome.values[rows], table.weights_of(rows)
    if table.outcome.field.has_levels:
        criterion = Criterion.GINI if measure is GainMeasure.GINI else Criterion.ENTROPY
        sizes = np.bincount(outcomes, weights).astype(float)
        impurity = float(class_impurity(sizes, criterion))
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            squares = (outcomes - np.average(outcomes, weights=weights)) ** 2
            criterion, impurity = Criterion.VARIANCE, float(np.average(squares, weights=weights))
        if not np.isfinite(impurity):
            raise UserError(f"The numbers in “{table.target}” are too large to work with.")
    known = earlier.by_column if earlier and _can_reuse(earlier, table, rows, criterion) else {}
    fresh = tuple(column for column in table.features if column not in known)
    scores = column_gains(table, rows, criterion, progress, fresh)
    by_column = {column: known[column] for column in table.columns if column in known}
    return Gains(
        table, rows, criterion, impurity, by_column | {column: scores[column.name] for column in fresh}
    )


def _can_reuse(earlier: Gains, table: Table, rows: Ints, criterion: Criterion) -> bool:
    """Whether the earlier gains were for the same target, weights, rows and criterion."""
    before, after = (
        [each.column(name) for name in (each.target, each.weight) if name] for each in (earlier.table, table)
    )
    return before == after and earlier.criterion is criterion and np.array_equal(earlier.rows, rows)


def column_gains(
    table: Table,
    rows: Ints | None = None,
    criterion: Criterion = Criterion.ENTROPY,
    progress: Progress = NO_PROGRESS,
    columns: tuple[Column, ...] | None = None,
) -> dict[str, tuple[float, float]]:
    """Each column's (gain, gain ratio) as ID3 would split on it, the features' unless others are given.

    For a numeric target the gain is the variance that the split removes, unless the criterion is SD.
    """
    columns = table.features if columns is None else columns
    rows = table.labelled_rows if rows is None else rows
    outcome, regresses, settings = table.outcome, table.is_regression, Settings()
    if regresses and not criterion.is_for_amounts:
        criterion = Criterion.VARIANCE
    policy = replace(id3_policy(settings, regresses), criterion=criterion)
    class_rows = _rows_by_class(table, rows)

    def score(batch: tuple[Column, ...]) -> dict[str, tuple[float, float]]:
        if not regresses:
            batch = tuple(column.with_codes_as_categories() for column in batch)
        scored, scored_rows, counts = table, rows, None
        if class_rows:
            values, classes, counts = _tally(batch[0], class_rows)
            batch, scored_rows = (Column(batch[0].field, values),), np.arange(len(values))
            scored = Table(table.name, (*batch, Column(outcome.field, classes)), outcome.name)
        encoded = encode_features(scored, batch, scored_rows, settings, progress.quiet())
        scores = rank_columns(encoded, policy, weights=counts, progress=progress.quiet())
        pairs = zip(scores.gain.clip(min=0).tolist(), scores.ratio.tolist(), strict=True)
        return dict(zip((column.name for column in batch), pairs, strict=True))

    size = 1 if class_rows else max(BATCH_CELLS // max(table.row_count, 1), 1)
    batches = [columns[start : start + size] for start in range(0, len(columns), size)]
    found = in_parallel(score, batches, progress, pays=len(rows) >= PARALLEL_ROWS)
    return {name: pair for scores in found for name, pair in scores.items()}


def _rows_by_class(table: Table, rows: Ints) -> list[Ints]:
    """These rows, parted by their class's code. Empty where they are weighed, or too few to be tallied."""
    classes = len(table.outcome.field.levels)
    if table.weight or not classes or len(rows) < TALLIED_ROWS * classes:
        return []
    outcomes = table.outcome.values[rows]
    return [rows.compress(outcomes == code) for code in range(classes)]


def _tally(column: Column, class_rows: list[Ints]) -> tuple[Array, Array, Floats]:
    """The value, the class and the number of rows of each pair of a value and a class that occurs."""
    values, counts = [], []
    for rows in class_rows:
        cells = column.values.take(rows)
        if column.field.has_levels:
            sizes = np.bincount(np.subtract(cells, BLANK, dtype=np.intp))
            seen = np.flatnonzero(sizes)
            values.append((seen + BLANK).astype(cells.dtype))
            counts.append(sizes[seen])
        else:
            cells.sort()
            first_blank = np.searchsorted(cells, np.nan)
            starts = np.flatnonzero(run_starts(cells[: first_blank + 1]))
            values.append(cells.take(starts))
            counts.append(np.diff(starts, append=len(cells)))
    classes = np.repeat(np.arange(len(values), dtype=np.int16), [len(each) for each in values])
    return np.concatenate(values), classes, np.concatenate(counts, dtype=np.float64)
