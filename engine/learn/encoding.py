"""A table's training rows in the form that the grower reads, and the schema of a model made from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.errors import UserError
from engine.kernels.layout import CLASS_SHIFT, MOST_BINS, MOST_ROWS, RANK_SHIFT
from engine.learn.settings import FEW_WHOLE_NUMBERS, Learner, Settings
from engine.table.cases import Cases, cases_of, conform
from engine.table.limits import check_classes
from engine.table.schema import Field, Kind, Schema
from engine.table.table import Column, Table
from engine.work import UNWATCHED, Watch, in_parallel

LARGEST_TARGET = 1e100  # its square, summed, must stay a number
PARALLEL_ROWS = 20_000  # from here on a column is worth a thread


@dataclass(frozen=True, eq=False)
class Ranked:
    """One feature, as kernels/layout.py describes: a byte for each row, or sorted keys."""

    field: Field
    bins: Array | None
    keys: Ints | None
    distinct: Floats  # the value at rank 1, 2, ...
    has_blanks: bool


@dataclass(frozen=True, eq=False)
class Encoded:
    """Training rows, ready to grow from. Elsewhere a row is named by its position in `rows`."""

    table: Table
    rows: Ints
    schema: Schema
    outcomes: Array  # class codes, or numbers
    class_weights: Floats
    row_keys: Ints  # each row's position and class
    ranked: tuple[Ranked, ...]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def cases(self) -> Cases:
        return cases_of(self.table, self.schema, self.rows)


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


def _rank(column: Column, rows: Ints, positions: Ints | None, row_keys: Ints) -> Ranked:
    """`positions` maps table rows to training rows (or -1); it is None where they are the same."""
    field = column.field
    if field.has_levels:
        codes = column.values if positions is None else column.values.take(rows)
        field = _seen_in_training(field, codes)
        codes = conform(Column(column.field, codes), field)
        distinct = np.arange(len(field.levels), dtype=np.float64)
        if len(distinct) <= MOST_BINS:
            return Ranked(field, (codes + 1).astype(np.uint8), None, distinct, bool(codes.min() < 0))

    in_table = order = column.order
    if positions is not None:
        in_table = in_table[positions.take(in_table) >= 0]
        order = positions.take(in_table)
    if field.has_levels:
        ranks = codes.take(order).astype(np.int64) + 1
    else:
        values = column.values.take(in_table)
        is_first = np.ones(len(values), np.bool_)
        np.not_equal(values[1:], values[:-1], out=is_first[1:])
        distinct, ranks = values[is_first], np.cumsum(is_first, dtype=np.int64)
        field = replace(field, span=(float(values[0]), float(values[-1])) if len(values) else None)

    has_blanks = len(order) < len(rows)
    if len(distinct) <= MOST_BINS:
        bins = np.zeros(len(rows), np.uint8)
        bins[order] = ranks
        return Ranked(field, bins, None, distinct, has_blanks)
    ranks <<= RANK_SHIFT
    ranks |= row_keys.take(order)
    keys = np.concatenate([row_keys[column.is_blank[rows]], ranks]) if has_blanks else ranks
    return Ranked(field, None, keys, distinct, has_blanks)


def check_target(table: Table, learner: Learner) -> None:
    """Refuse a target that this learner cannot predict."""
    target = table.outcome.field
    if target.kind is Kind.DATE:
        raise UserError(f"“{target.name}” holds dates, which cannot be predicted. Choose another target.")
    if not target.has_levels and not learner.regresses:
        raise UserError(
            f"“{target.name}” is a number, and {learner.label} predicts classes. Use CART or Compact."
        )
    check_classes(table.outcome)
    if not len(table.labelled_rows):
        raise UserError(f"No row has a value for “{target.name}”.")


def class_weights_of(target: Field, outcomes: Array, settings: Settings) -> Floats:
    given = dict(settings.class_weights)
    weights = np.array([given.get(level, 1.0) for level in target.levels], np.float64)
    if settings.balance_classes and target.has_levels:
        counts = np.bincount(outcomes, minlength=len(weights))
        weights *= np.where(counts, len(outcomes) / (np.count_nonzero(counts) * counts.clip(min=1)), 1)
    return weights


def encode(
    table: Table,
    rows: Ints,
    settings: Settings,
    watch: Watch = UNWATCHED,
    features: tuple[Column, ...] | None = None,
) -> Encoded:
    """Encode these rows, which are distinct and have a target, on the table's features or on others."""
    check_target(table, settings.learner)
    features = table.features if features is None else features
    if not features:
        raise UserError("Tick at least one column to learn from.")
    if not 0 < len(rows) <= MOST_ROWS:
        raise UserError(f"Training needs between 1 and {MOST_ROWS:,} rows, not {len(rows):,}.")

    target, outcomes = table.outcome.field, table.outcome.values[rows]
    row_keys = np.arange(len(rows), dtype=np.int64)
    positions = None
    if len(rows) < table.row_count or (rows != row_keys).any():
        positions = np.full(table.row_count, -1, np.int32)
        positions[rows] = row_keys
    if target.has_levels:
        row_keys |= outcomes.astype(np.int64) << CLASS_SHIFT
    elif np.abs(outcomes).max() > LARGEST_TARGET:
        raise UserError(
            f"“{target.name}” has values beyond {LARGEST_TARGET:g}, which are too large to predict."
        )
    else:
        target = replace(target, span=(float(outcomes.min()), float(outcomes.max())))

    def rank(column: Column) -> Ranked:
        if settings.learner is Learner.ID3:
            distinct = column.few_whole_numbers(FEW_WHOLE_NUMBERS, rows)
            column = column if distinct is None else column.as_categories(distinct)
        feature = _rank(column, rows, positions, row_keys)
        return replace(feature, field=replace(feature.field, had_blanks=feature.has_blanks))

    ranked = tuple(in_parallel(rank, features, watch, pays=table.row_count >= PARALLEL_ROWS))
    schema = Schema(tuple(feature.field for feature in ranked), target, tuple(table.positions))
    return Encoded(
        table, rows, schema, outcomes, class_weights_of(target, outcomes, settings), row_keys, ranked
    )
