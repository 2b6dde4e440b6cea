"""The column that says how much each row counts."""

import re
from dataclasses import replace

import numpy as np

from engine import topics
from engine.errors import UserError
from engine.io.cells import quoted
from engine.io.names import name_words
from engine.messages import Message
from engine.table.schema import Kind
from engine.table.table import Column, Table
from engine.words import count_text, counted, exact_number

LARGEST_WEIGHT = 1e15
_FREQUENCY_NAMES = {"freq", "frequency", "frecuencia", "häufigkeit", "频数"}
# Beside a time these are a measurement, such as a day's rentals or a year's cases.
_COUNT_NAMES = {"count", "counts", "cnt", "n", "cases", "anzahl", "effectif", "计数"}
_TIMES = {"year", "yr", "quarter", "month", "mnth", "week", "weekday", "day", "hour", "hr", "time"}
_SURVEY_WEIGHT = re.compile(
    r"(?:(?:sampling|survey|design|final|person|household|case|p|per) ?(?:weight|wt|wgt)|fnlwgt|wgt"
    r"|weight factor|weighting)"
)
_FEWEST_FILLED = 0.25  # of all combinations, for a small table to be a whole cross-tabulation
_FEWEST_TWINS = 10  # pairs of like rows that chance would make, for their absence to be no chance


def check_weights(column: Column) -> None:
    """Refuse a column that cannot weigh the rows."""
    name = quoted(column.name)
    if column.field.kind is not Kind.NUMERIC:
        raise UserError(f"{name} must hold numbers to weigh the rows.")
    wrong = np.flatnonzero((column.values < 0) | (column.values > LARGEST_WEIGHT))
    if len(wrong):
        value = column.values[wrong[0]]
        rule = "negative" if value < 0 else "so large"
        raise UserError(
            f"A weight cannot be {rule}, and {name} is {exact_number(value)} in row {wrong[0] + 1:,}."
        )


def with_weight(table: Table, name: str | None) -> Table:
    """The table with its rows weighed by this column. With None, the old one becomes a feature."""
    if name is not None:
        name = table.full_name(name)
        if name == table.target:
            raise UserError(f"{quoted(name)} is the column to predict, so it cannot also weigh the rows.")
        check_weights(table.column(name))
    return replace(table, weight=name, ignored=tuple(entry for entry in table.ignored if entry[0] != name))


def count_column(table: Table) -> str | None:
    """The column of a frequency table that is named like a count, beside rows that are all different."""
    words = [name_words(column.name) for column in table.columns]
    names = _FREQUENCY_NAMES | (_COUNT_NAMES if all(map(_TIMES.isdisjoint, words)) else set())
    named = [
        column
        for column, key in zip(table.columns, map(" ".join, words), strict=True)
        if key in names and column.name != table.target
    ]
    if len(named) != 1 or named[0].field.kind is not Kind.NUMERIC:
        return None
    counts = named[0].values
    if not ((counts >= 0) & (counts <= LARGEST_WEIGHT) & (counts == np.floor(counts))).all():
        return None
    others = [c for c in table.columns if c is not named[0] and c.name not in table.why_ignored]
    if len(others) < 2 or np.ptp(counts) == 0:
        return None
    # A designed experiment has no twins either, and its `n` is a number of trials.
    rows, may_be_sparse = table.row_count, name_words(named[0].name) != ["n"]
    keys, combinations, twins = np.zeros(rows, np.int64), 1, rows * (rows - 1) / 2
    for column in others:
        _, codes, sizes = np.unique(column.values, return_inverse=True, return_counts=True)
        combinations *= len(sizes)
        twins *= ((sizes / rows) ** 2).sum()
        # A date, or a measurement that never repeats, makes every row different without any counting.
        is_factor = column.field.kind is not Kind.DATE and 2 * len(sizes) <= rows
        is_full = rows >= _FEWEST_FILLED * combinations
        if not is_factor or not (is_full or (may_be_sparse and twins >= _FEWEST_TWINS)):
            return None
        keys = np.unique(keys * len(sizes) + codes, return_inverse=True)[1]
    return named[0].name if keys.max() + 1 == rows else None


def _likely_weight(table: Table) -> str | None:
    """A feature that is named like a survey's weight, or is a plain `weight` that averages 1."""
    for column in table.features:
        key, values = " ".join(name_words(column.name)), column.values
        is_plain = key in ("weight", "wt")
        if column.field.kind is Kind.NUMERIC and (is_plain or _SURVEY_WEIGHT.fullmatch(key)):
            known = values[~column.is_blank]
            if len(known) and known.min() >= 0 and not (is_plain and abs(known.mean() - 1) > 0.05):
                return column.name
    return None


def weight_notices(table: Table) -> list[Message]:
    """What the weight column does to the rows, or that a feature may be meant as one."""
    weights = table.row_weights
    if table.weight is None or weights is None:
        likely = _likely_weight(table)
        text = f"{quoted(likely or '')} looks like a sampling weight, but is used as an ordinary column."
        return [Message(text, code=topics.WEIGHT, column=likely)] if likely else []
    name, rows, total = quoted(table.weight), counted(table.row_count, "row"), count_text(weights.sum())
    if table.has_counts:
        text = f"{name} is taken as each row's count, so these {rows} stand for {total}."
    else:
        text = f"{name} is taken as each row's weight. The weights add up to {total}."
    if unused := int((weights == 0).sum()):
        text += (
            f" {counted(unused, 'row')} with a blank or 0 there {'is' if unused == 1 else 'are'} left out."
        )
    return [Message(text, code=topics.WEIGHT, column=table.weight)]
