"""What a column holds in a few figures, for the Summary page and `treewright describe`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints, run_starts
from engine.table.schema import Kind
from engine.table.table import Column, Table

MOST_LISTED_VALUES = 50


class Spread(NamedTuple):
    minimum: float
    lower_quartile: float
    median: float
    mean: float
    upper_quartile: float
    maximum: float


@dataclass(frozen=True)
class Summary:
    """Cells are counted by their rows' weights, where there are any."""

    count: float  # cells that are not blank
    blanks: float
    distinct: int
    commonest: str
    frequency: float
    spread: Spread | None  # for numbers and dates


def level_counts(column: Column) -> Ints:
    """The rows at each level of a category, unused levels included."""
    return np.bincount(column.values[column.values >= 0], minlength=len(column.field.levels))


def value_counts(column: Column) -> tuple[Array, Ints]:
    """The values that occur, rising, and the rows of each. Blanks are left out."""
    if column.field.has_levels:
        counts = level_counts(column)
        return np.flatnonzero(counts), counts[counts > 0]
    rising = np.sort(column.values)  # with the blanks last
    filled = rising[: np.searchsorted(rising, np.nan)]
    starts = np.flatnonzero(run_starts(filled))
    return filled.take(starts), np.diff(starts, append=len(filled))


def summarise(column: Column, weights: Floats | None = None) -> Summary:
    """`weights` is (rows,)."""
    counts: Array
    if weights is None:
        values, counts = value_counts(column)
        blanks = float(len(column.values) - counts.sum())
    else:
        known = ~column.is_blank & (weights > 0)
        values, which = np.unique(column.values[known], return_inverse=True)
        counts, blanks = np.bincount(which, weights[known]), float(weights[~known].sum())
    if not len(values):
        return Summary(0, blanks, 0, "", 0, None)
    top = counts.argmax()
    spread = None if column.field.has_levels else _spread(values, counts)
    commonest = column.field.show(values[top])
    return Summary(float(counts.sum()), blanks, len(values), commonest, float(counts[top]), spread)


def _spread(values: Array, counts: Array) -> Spread:
    """Quartiles interpolate between neighbouring rows, as spreadsheets and pandas do.

    With fractional weights, each is the first value at which that share of the weight is reached.
    """
    ends = np.cumsum(counts)
    if (counts % 1).any():
        quartiles = values[np.searchsorted(ends, np.linspace(0, ends[-1], 5))]
    else:
        places = np.linspace(0, ends[-1] - 1, 5)
        below = values[np.searchsorted(ends, np.floor(places), side="right")]
        above = values[np.searchsorted(ends, np.ceil(places), side="right")]
        quartiles = below + (above - below) * (places % 1)
    low, lower, median, upper, high = quartiles.tolist()
    return Spread(low, lower, median, float((values * (counts / ends[-1])).sum()), upper, high)


def describe(table: Table, gains: Mapping[str, float]) -> dict[str, Any]:
    return {
        "rows": table.row_count,
        "target": table.target,
        "target_is_guess": table.target_is_guess,
        "notices": [notice.text for notice in table.notices],
        "columns": [_described(table, column, gains.get(column.name)) for column in table.columns],
    }


def _described(table: Table, column: Column, gain: float | None) -> dict[str, Any]:
    distinct, counts = value_counts(column)
    described: dict[str, Any] = {
        "name": column.name,
        "kind": column.field.kind.value,
        "role": table.role(column.name).value,
        "missing": table.row_count - int(counts.sum()),
        "distinct": len(distinct),
        "gain": gain,
    }
    described |= {key: text for key in ("description", "formula") if (text := getattr(column.field, key))}
    if column.field.kind is Kind.NUMERIC and len(distinct):
        described |= {"lowest": float(distinct[0]), "highest": float(distinct[-1])}
    if len(distinct) <= MOST_LISTED_VALUES:
        described["values"] = dict(
            zip(map(column.field.show, distinct.tolist()), counts.tolist(), strict=True)
        )
    return described
