"""A table's training rows in the form that the grower reads, and the schema of a model made from them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask, run_starts
from engine.cached import cached_property
from engine.errors import UserError
from engine.kernels.layout import CLASS_SHIFT, MOST_BINS, MOST_ROWS, RANK_SHIFT, ROW_MASK
from engine.learn.folds import INDEPENDENT, Grouping
from engine.learn.settings import Settings
from engine.table.cases import Cases, cases_of, conform
from engine.table.schema import Field, Kind, Schema
from engine.table.table import Column, Table, check_classes
from engine.tree.decision import Decision
from engine.work import NO_PROGRESS, PARALLEL_ROWS, Progress, holding, in_parallel

LARGEST_TARGET = 1e100  # its square, summed, must stay a number
# Ranking short columns is mostly Python's work, and folds that do it side by side only slow each other.
_RANKING_SHORT_COLUMNS = threading.Lock()


@dataclass(frozen=True, eq=False)
class RankedColumn:
    """One feature, as kernels/layout.py describes: a byte for each row, or sorted keys."""

    field: Field
    bins: Array | None
    keys: Ints | None
    distinct: Floats  # the value at rank 1, 2, ...

    @property
    def has_blanks(self) -> bool:
        return self.field.had_blanks


@dataclass(frozen=True, eq=False)
class Encoded:
    """Training rows with every feature ranked, as the learners take them.

    A learner numbers the rows from 0, by their position in `rows`, which lists a counted row that many times.
    """

    table: Table
    rows: Ints  # in `table`
    schema: Schema
    outcomes: Array  # class codes, or numbers
    weights: Floats | None  # of each of `rows`; None where each weighs 1
    class_weights: Floats
    decision: Decision  # for every predictor that is learnt from them
    grouping: Grouping  # of `rows`, for a learner's inner folds
    row_keys: Ints  # each row's position and class
    ranked: tuple[RankedColumn, ...]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def cases(self) -> Cases:
        return cases_of(self.table, self.schema, self.rows)

    @property
    def is_sampled(self) -> bool:
        """Whether the weights are sampling weights, whose scale says nothing of how many rows there are."""
        return self.weights is not None and not self.table.has_counts

    @cached_property
    def unit(self) -> float:
        """The weight that counts as one row in a limit, a test or a confidence bound."""
        return float(self.weights.mean()) if self.weights is not None and self.is_sampled else 1.0

    def sizes(self, rows: Ints | None = None, parts: Floats | None = None) -> Floats | None:
        """What these parts of these rows weigh, in `unit`s. None where each is 1."""
        if self.weights is None:
            return parts
        sizes = (self.weights if rows is None else self.weights[rows]) / self.unit
        return sizes if parts is None else sizes * parts


def _seen_in_training(field: Field, codes: Array) -> Field:
    """The field without the levels that only other rows have: to a model those are new."""
    if field.declared or field.kind is Kind.ORDERED:
        return field
    for part in (codes[:2000], codes):  # the first rows mostly show every level
        seen = np.bincount(part.astype(np.intp) + 1, minlength=len(field.levels) + 1)[1:] > 0
        if seen.all():
            return field
    levels = tuple(field.levels[code] for code in np.flatnonzero(seen))
    kept = set(levels)
    labels = {level: label for level, label in field.labels.items() if level in kept}
    aliases = {spelling: level for spelling, level in field.aliases.items() if level in kept}
    return replace(field, levels=levels, labels=labels, aliases=aliases)


def _rank_levels(column: Column, rows: Ints | slice, row_keys: Ints) -> RankedColumn:
    codes = column.values[rows]
    field = _seen_in_training(column.field, codes)
    codes = conform(Column(column.field, codes), field)
    distinct, has_blanks = np.arange(len(field.levels), dtype=np.float64), bool(codes.min() < 0)
    field = replace(field, had_blanks=has_blanks)
    if len(distinct) <= MOST_BINS:
        return RankedColumn(field, (codes + 1).astype(np.uint8), None, distinct)
    keys = codes.astype(np.int64) + 1 << RANK_SHIFT | row_keys
    keys.sort()
    return RankedColumn(field, None, keys, distinct)


def _running_count(marks: Mask) -> Ints:
    counts = marks.astype(np.int64)
    return np.cumsum(counts, out=counts)


def _rank_numbers(
    column: Column, rows: Ints | slice, row_keys: Ints, table_keys: Ints | None
) -> RankedColumn:
    """`table_keys` has each training row's key at its place in the table, and -1 elsewhere.

    It is None where rows repeat, and the table's own sort order is then of no use.
    """
    if table_keys is None:
        return _rank_numbers(Column(column.field, column.values[rows]), slice(None), row_keys, row_keys)
    order, is_first = column.rising
    keys, ranks = table_keys.take(order), _running_count(is_first)
    if len(row_keys) < len(table_keys):
        kept = np.flatnonzero(keys >= 0)
        order, keys, is_first = order.take(kept), keys.take(kept), run_starts(ranks.take(kept))
        ranks = _running_count(is_first)
    distinct = column.values.take(order if is_first.all() else order.compress(is_first))
    distinct += 0.0  # which turns -0.0 into 0.0
    span = (distinct.item(0), distinct.item(-1)) if len(distinct) else None
    field = replace(column.field, span=span, had_blanks=len(keys) < len(row_keys))
    if len(distinct) <= MOST_BINS:
        bins = np.zeros(len(row_keys), np.uint8)
        bins[keys & ROW_MASK] = ranks
        return RankedColumn(field, bins, None, distinct)
    ranks <<= RANK_SHIFT
    keys |= ranks
    if field.had_blanks:
        keys = np.concatenate([row_keys[column.is_blank[rows]], keys])
    return RankedColumn(field, None, keys, distinct)


def check_predictable(table: Table) -> None:
    """Refuse a target that no learner can predict."""
    target = table.outcome.field
    if target.kind is Kind.DATE:
        raise UserError(f"“{target.name}” holds dates, which cannot be predicted. Choose another target.")
    check_classes(table.outcome)
    if not len(table.labelled_rows):
        weighed = f" and a weight above 0 in “{table.weight}”" if table.weight else ""
        raise UserError(f"No row has a value for “{target.name}”{weighed}.")


def class_weights_of(
    target: Field, outcomes: Array, settings: Settings, row_weights: Floats | None = None
) -> Floats:
    """(classes,) the weights that the user gave, times those that balance the classes if that is on."""
    given = dict(settings.class_weights)
    weights = np.array([given.get(level, 1.0) for level in target.levels], np.float64)
    if settings.balance_classes and target.has_levels:
        counts = np.bincount(outcomes, row_weights, len(weights))
        seen = counts > 0
        weights[seen] *= counts.sum() / (seen.sum() * counts[seen])
    return weights


def encode_features(
    table: Table,
    features: Sequence[Column],
    rows: Ints,
    settings: Settings,
    progress: Progress = NO_PROGRESS,
    grouping: Grouping = INDEPENDENT,
    *,
    codes_as_categories: bool = False,
) -> Encoded:
    """Rank these columns on these rows, which have a target and may repeat.

    `settings` gives the class weights and the goal. `grouping` is of the whole table.
    """
    check_predictable(table)
    if not features:
        raise UserError("Tick at least one column to learn from.")
    if not 0 < len(rows) <= MOST_ROWS:
        raise UserError(f"Training needs between 1 and {MOST_ROWS:,} rows, not {len(rows):,}.")

    row_keys = np.arange(len(rows), dtype=np.int64)
    is_whole = len(rows) == table.row_count and np.array_equal(rows, row_keys)
    chosen = slice(None) if is_whole else rows
    target, outcomes = table.outcome.field, table.outcome.values[chosen]
    if target.has_levels:
        row_keys |= outcomes.astype(np.int64) << CLASS_SHIFT
    elif np.abs(outcomes).max() > LARGEST_TARGET:
        raise UserError(
            f"“{target.name}” has values beyond {LARGEST_TARGET:g}, which are too large to predict."
        )
    else:
        target = replace(target, span=(float(outcomes.min()), float(outcomes.max())))

    table_keys: Ints | None = row_keys
    if not is_whole:
        placed = np.full(table.row_count, -1, np.int64)
        placed[rows] = row_keys
        table_keys = placed if np.count_nonzero(placed >= 0) == len(rows) else None

    def rank(column: Column) -> RankedColumn:
        if codes_as_categories:
            column = column.with_codes_as_categories()
        if column.field.has_levels:
            return _rank_levels(column, chosen, row_keys)
        return _rank_numbers(column, chosen, row_keys, table_keys)

    if table.row_count >= PARALLEL_ROWS:
        ranked = tuple(in_parallel(rank, features, progress))
    else:
        with holding(_RANKING_SHORT_COLUMNS, progress):
            ranked = tuple(in_parallel(rank, features, progress, pays=False))
    schema = Schema(tuple(feature.field for feature in ranked), target, table.original_names)
    weights = table.weights_of(rows)
    class_weights = class_weights_of(target, outcomes, settings, weights)
    decision = settings.goal.decision(target, class_weights, table.outcome_code)
    return Encoded(
        table, rows, schema, outcomes, weights, class_weights, decision, grouping.take(rows), row_keys, ranked
    )
