"""What one column holds, in a few figures."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Ints
from engine.table.table import Column


class Spread(NamedTuple):
    minimum: float
    lower_quartile: float
    median: float
    mean: float
    upper_quartile: float
    maximum: float


@dataclass(frozen=True)
class Summary:
    count: int  # cells that are not blank
    blanks: int
    distinct: int
    commonest: str
    frequency: int
    spread: Spread | None  # for numbers and dates


def level_counts(column: Column) -> Ints:
    """The rows at each level of a category, unused levels included."""
    return np.bincount(column.values[column.values >= 0], minlength=len(column.field.levels))


def value_counts(column: Column) -> tuple[Array, Ints]:
    """The values that occur, rising, and the rows of each. Blanks are left out."""
    if column.field.has_levels:
        counts = level_counts(column)
        return np.flatnonzero(counts), counts[counts > 0]
    return np.unique(column.values[~column.is_blank], return_counts=True)


def summarise(column: Column) -> Summary:
    values, counts = value_counts(column)
    count = int(counts.sum())
    blanks = len(column.values) - count
    if not count:
        return Summary(0, blanks, 0, "", 0, None)
    top = counts.argmax()
    spread = None if column.field.has_levels else _spread(values, counts)
    return Summary(count, blanks, len(values), column.field.show(values[top]), int(counts[top]), spread)


def _spread(values: Array, counts: Ints) -> Spread:
    """Quartiles interpolate between neighbouring rows, as spreadsheets and pandas do."""
    ends = np.cumsum(counts)
    places = np.linspace(0, ends[-1] - 1, 5)
    below = values[np.searchsorted(ends, np.floor(places), side="right")]
    above = values[np.searchsorted(ends, np.ceil(places), side="right")]
    low, lower, median, upper, high = (below + (above - below) * (places % 1)).tolist()
    return Spread(low, lower, median, float((values * (counts / ends[-1])).sum()), upper, high)
