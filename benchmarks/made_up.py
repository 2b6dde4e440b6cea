"""Seeded tables of any size."""

import numpy as np

from engine.arrays import Array, Floats
from engine.table.schema import Field, Kind
from engine.table.table import Column, Table, code_type


def noisy_numbers(rows: int, columns: int = 20, seed: int = 0) -> tuple[Floats, Floats]:
    """Normal columns, exact in float32, and a noisy score that depends on five of them."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(columns, rows)).astype(np.float32).astype(np.float64).T
    return x, x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) - np.abs(x[:, 4]) + random.normal(size=rows)


def noisy_categories(rows: int, columns: int = 22, seed: int = 0) -> tuple[Array, Floats]:
    """Codes of 2 to 12 levels, and a noisy score that depends on six columns."""
    random = np.random.default_rng(seed)
    codes = np.array([random.integers(0, 2 + column % 11, rows) for column in range(columns)], np.int8).T
    effects = sum(random.normal(size=12)[codes[:, column]] for column in range(3, 9))
    return codes, effects + random.normal(size=rows)


def classes_of(score: Floats, count: int = 2) -> Array:
    return np.searchsorted(np.quantile(score, np.arange(1, count) / count), score).astype(code_type(count))


def _column(name: str, values: Array) -> Column:
    if values.dtype.kind == "f":
        return Column(Field(name, Kind.NUMERIC), np.ascontiguousarray(values))
    levels = tuple(f"level {code:03}" for code in range(int(values.max()) + 1))
    return Column(Field(name, Kind.CATEGORICAL, levels), np.ascontiguousarray(values))


def table_of(x: Array, y: Array) -> Table:
    """Integers become categories. The columns are new, so nothing in them is sorted yet."""
    features = [_column(f"x{position}", values) for position, values in enumerate(x.T)]
    return Table("made up", (*features, _column("y", y)), "y")
