"""How a file to predict writes 1,234 and 01/02/2024.

Other rows never change a row's answer. They settle a cell that would be refused if it came alone, and
they stop the reading where they contradict the training table.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Mask
from engine.errors import UserError
from engine.io.cells import Cells, quoted
from engine.io.options import ReadOptions
from engine.table.measures import day_first_lead, shown_decimal
from engine.table.quantities import plain_for
from engine.table.schema import Field, Kind
from engine.words import date_text, exact_number


class NotationChoice(NamedTuple):
    meaning: str
    options: dict[str, Any]  # the reading options that give it


class UnclearNotation(UserError):
    def __init__(self, field: Field, text: str, why: str, choices: Sequence[NotationChoice]) -> None:
        meanings = " or ".join(choice.meaning for choice in choices)
        super().__init__(f"In {quoted(field.name)}, {quoted(text)} could mean {meanings}: {why}.")
        self.choices = choices


def as_written(field: Field, cells: Cells, options: ReadOptions, *, trust_rows: bool = False) -> Field:
    """The field by which to read these cells. `options` has the user's choices and the file's separator.

    With `trust_rows`, what the cells show outweighs the training table.
    """
    if field.has_levels or field.clock:
        return field
    if field.kind is Kind.DATE:
        return _with_order(field, cells, options.day_first, trust_rows)
    if options.decimal:
        return _with_mark(field, options.decimal)
    return _with_likely_mark(field, plain_for(field, cells), options.separator == ";", trust_rows)


def _with_order(field: Field, cells: Cells, chosen: bool | None, trust_rows: bool) -> Field:
    if chosen is not None:
        return replace(field, day_first=chosen)
    dates = cells.dates(first_year=field.first_year)
    lean = day_first_lead(cells, dates)
    shown = lean > 0 if lean else None
    if shown is None:
        is_clear, why = field.day_first is not None, "nothing shows whether the day comes first"
    else:
        is_clear = trust_rows or field.day_first in (None, shown)
        why = f"this file puts the {'day' if shown else 'month'} first, unlike the training table"
    if is_clear or not dates.unsure.any():
        return field if shown is None else replace(field, day_first=shown)
    at = int(dates.unsure.argmax())
    orders = (False, True) if shown is False else (True, False)
    choices = [NotationChoice(date_text(dates.values(order)[at]), {"day_first": order}) for order in orders]
    raise UnclearNotation(field, cells.clean_text(at), why, choices)


def _with_mark(field: Field, decimal: str) -> Field:
    return replace(field, decimal=decimal, point_groups=decimal == ",")


def _with_likely_mark(field: Field, cells: Cells, has_semicolons: bool, trust_rows: bool) -> Field:
    usual = replace(field, decimal=",") if has_semicolons else field
    numerals = cells.numerals()
    read = numerals.values(usual.decimal, usual.point_groups)
    other = np.where(read == numerals.with_point, numerals.with_comma, numerals.with_point)
    unsure = numerals.unsure_comma | numerals.unsure_point
    scale = np.where(numerals.is_percent & field.percent_is_fraction, 0.01, 1)
    is_likely, could_be_other = _in_span(field, scale * read), _in_span(field, scale * other)
    # Where commas separate the cells, a point is taken to be decimal without a word.
    doubtful = (numerals.unsure_comma | (numerals.unsure_point & has_semicolons)) & could_be_other
    doubtful &= ~is_likely | (numerals.unsure_comma & (usual.decimal != field.decimal))
    if mark := shown_decimal(cells):
        shown = _with_mark(field, mark)
        unclear = unsure & ~doubtful & (numerals.values(shown.decimal, shown.point_groups) != read)
        if trust_rows or not unclear.any():
            return shown
        why = f"this file has a decimal {'comma' if mark == ',' else 'point'}, which was not expected"
    else:
        if not doubtful.any() or (unsure & is_likely & ~could_be_other).any():
            return usual
        unclear, why = doubtful, "nothing shows which decimal mark this file has"
    at = int(unclear.argmax())
    choices = [
        NotationChoice(exact_number(value), {"decimal": "." if value == numerals.with_point[at] else ","})
        for value in (other[at], read[at])
    ]
    raise UnclearNotation(field, cells.clean_text(at), why, choices)


def _in_span(field: Field, values: Floats) -> Mask:
    low, high = field.span or (np.inf, -np.inf)
    return (low <= values) & (values <= high)
