"""Small typed tables for tests, made without the readers."""

import numpy as np

from engine.table.schema import BLANK, Field, Kind
from engine.table.table import Column, Table, code_type


def make_column(name, cells):
    """Text makes categories, in alphabetical order; anything else makes numbers. None is a blank."""
    if isinstance(cells, Column):
        return cells
    if any(isinstance(cell, str) for cell in cells):
        levels = tuple(sorted({str(cell) for cell in cells if cell is not None}))
        code_of = {level: code for code, level in enumerate(levels)}
        codes = np.array([code_of.get(cell, BLANK) for cell in cells], code_type(len(levels)))
        return Column(Field(name, Kind.CATEGORICAL, levels), codes)
    return Column(Field(name, Kind.NUMERIC), np.array(cells, np.float64))


def make_table(columns, **options):
    """A table from {name: cells}, whose last column is the target."""
    options.setdefault("target", list(columns)[-1])
    return Table("test", tuple(make_column(name, cells) for name, cells in columns.items()), **options)
