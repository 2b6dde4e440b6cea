"""Seeded tables of any size."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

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


def write_mixed_table(path: Path, rows: int, **csv_options: Any) -> None:
    """Twenty columns: measurements, counts, categories, a date and a class, some with blanks."""
    random = np.random.default_rng(1)
    columns: dict[str, np.ndarray] = {"id": np.arange(1, rows + 1)}
    for number in range(7):
        measured = random.normal(50, 20, rows).round(3)
        columns[f"measure {number}"] = np.where(random.random(rows) < 0.02 * (number % 2), np.nan, measured)
    for number, most in enumerate((5, 100, 100_000)):
        columns[f"count {number}"] = random.integers(0, most, rows)
    for number, levels in enumerate((2, 3, 5, 8, 20, 50, 1000)):
        words = np.array([f"group {level}" for level in range(levels)], object)
        columns[f"kind {number}"] = words[random.integers(0, levels, rows)]
    columns["day"] = np.datetime64("2020-01-01") + random.integers(0, 1500, rows)
    columns["class"] = np.where(columns["measure 0"] + random.normal(0, 20, rows) > 50, "yes", "no")
    pd.DataFrame(columns).to_csv(path, index=False, **csv_options)


def write_numbers(path: Path, rows: int, columns: int, classes: int = 2) -> None:
    x, score = noisy_numbers(rows, columns - 1)
    frame = pd.DataFrame(x.round(3)).add_prefix("x")
    frame.assign(label=[f"class {code}" for code in classes_of(score, classes)]).to_csv(path, index=False)


def write_survey(path: Path, rows: int, columns: int) -> None:
    """Answers on a scale, choices and amounts in turn, a twentieth of them NA."""
    random = np.random.default_rng(2)
    kinds = (["Agree", "Neutral", "Disagree"], ["north", "south", "east", "west"], range(100))
    frame = pd.DataFrame({f"q{at}": random.choice(kinds[at % 3], rows) for at in range(columns)}).astype(str)
    frame.mask(random.random(frame.shape) < 0.05).to_csv(path, index=False, na_rep="NA")


def write_many_values(path: Path, rows: int, values: int) -> None:
    """A column of very many categories, on which the class depends."""
    random = np.random.default_rng(1)
    codes, size = random.integers(0, values, rows), random.normal(size=rows).round(1)
    label = np.where(random.normal(size=values)[codes] + size > 0, "yes", "no")
    places = [f"place {code}" for code in codes]
    pd.DataFrame({"size": size, "place": places, "label": label}).to_csv(path, index=False)
