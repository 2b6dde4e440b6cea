"""Rows of a typed table, put in a model's terms."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Array, Ints
from engine.errors import UserError
from engine.table.schema import BLANK, NEW, Field, Schema
from engine.table.table import Column, Table, code_type
from engine.words import exact_number

# One array for each feature of a schema: float64 with NaN, or category codes with BLANK and NEW.
Cases = Sequence[Array]


def conform(column: Column, field: Field, rows: Ints | None = None) -> Array:
    """A column's values as `field` codes them. Categories are matched by their text."""
    values = column.values if rows is None else column.values[rows]
    if not field.has_levels:
        if column.field.kind is not field.kind:
            raise UserError(f"“{field.name}” is {column.field.kind} here, but {field.kind} in the model.")
        return values
    if column.field.levels is field.levels:
        return values
    if not len(values):
        return values.astype(code_type(len(field.levels)))
    if column.field.has_levels:
        texts: Sequence[str] = column.field.levels
    else:
        distinct, values = np.unique(values, return_inverse=True)
        texts = [exact_number(value) for value in distinct if not np.isnan(value)]
    blanks = set(field.blanks)
    # The extra last entry serves both BLANK (-1) and NaN, which np.unique sorts last.
    codes = [*(field.code_of.get(text, BLANK if text in blanks else NEW) for text in texts), BLANK]
    return np.array(codes, code_type(len(field.levels)))[values]


def cases_of(table: Table, schema: Schema, rows: Ints | None = None) -> Cases:
    return [conform(table.column(field.name), field, rows) for field in schema.features]


def outcomes_of(table: Table, schema: Schema, rows: Ints | None = None) -> Array:
    """The true answers: class codes, or numbers."""
    return conform(table.column(schema.target.name), schema.target, rows)
