"""Finding the header of a file to predict. The model's columns decide it, not the other rows of the file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.errors import UserError
from engine.table.cells import Cells, quoted, trimmed
from engine.table.dates import is_date
from engine.table.formats.header import Texts, filled
from engine.table.names import is_stand_in, name_key
from engine.table.numerals import Numerals, is_blank_number, is_number
from engine.table.schema import Kind, Schema
from engine.words import counted, listed

_MOST_TITLE_ROWS = 100
_TEXTS_FOR_A_MARK = 300


class UnmatchedColumns(UserError):
    """A file to predict has neither the model's column names nor its table's shape."""


def _key(text: str) -> str:
    return name_key(text).replace(" ", "")


def known_start(schema: Schema, rows: Sequence[Texts]) -> tuple[int, bool]:
    """Which of the first rows the table starts on, and whether that is a header."""
    fields = (*schema.features, schema.target)
    names = {_key(name) for name in (*schema.header, *(field.name for field in fields))}
    features = {_key(field.name) for field in schema.features}
    levels = {level.casefold() for field in fields for level in field.code_of}

    def is_value(text: str) -> bool:
        return bool(text) and (
            text.casefold() in levels or is_blank_number(text) or is_number(text) or is_date(text)
        )

    def header_strength(row: Texts) -> int:
        """Names count for it and values against it; a row with every feature's name is a header."""
        named = {text for text in row if text and _key(text) in names}
        has_values = any(is_value(text) for text in row if text not in named)
        if features <= set(map(_key, named)) and (len(features) > 1 or not has_values):
            return len(named)
        values = sum(map(is_value, row))
        return sum(not is_value(text) for text in named) - values // 2

    used = [at for at, row in enumerate(rows) if any(row)]
    if not used:
        return len(rows), False
    first_values = next(
        (at for at in used if header_strength(rows[at]) <= 0 and any(map(is_value, rows[at]))), None
    )
    best = max(used[:_MOST_TITLE_ROWS], key=lambda at: header_strength(rows[at]))
    if header_strength(rows[best]) > (first_values is not None and best > first_values):
        return best, True
    if first_values is None:
        return used[0], False
    above = [at for at in used if at < first_values]
    if all(len(rows[at]) == 1 for at in used):
        return used[0], False
    # A full row with no value that the model knows names the columns in other words.
    return (above[-1], True) if above and filled(rows[above[-1]]) > 1 else (first_values, False)


def column_names(name: str, schema: Schema, header: Sequence[str] | None, width: int) -> Sequence[str]:
    """The file's own names; or the model's, by position, where either of them has no header."""
    features = [field.name for field in schema.features]
    if header and not (all(map(is_stand_in, features)) and set(header).isdisjoint(features)):
        return header
    trained_on = schema.header or (*features, schema.target.name)
    without_target = [title for title in trained_on if title != schema.target.name]
    for names in (trained_on, without_target):
        if len(names) == width:
            return names
    if header:
        return header
    wanted = listed([quoted(title) for title in features], "and", most=4)
    raise UnmatchedColumns(
        f"{name} has no header that names {wanted}, and its {counted(width, 'column')} cannot be "
        f"matched by position with the training table's {len(trained_on):,}."
    )


def with_decimal_mark(
    schema: Schema, names: Sequence[str], columns: Sequence[Cells], separator: str | None
) -> list[Cells]:
    """A file from another country than the training table: 2,5 between semicolons settles what 1,234 is."""
    numeric = {_key(field.name) for field in (*schema.features, schema.target) if field.kind is Kind.NUMERIC}
    leans = {
        position: np.sign(Numerals.of([trimmed(text) for text in cells.texts[:_TEXTS_FOR_A_MARK]]).lean)
        for position, (name, cells) in enumerate(zip(names, columns, strict=True))
        if _key(name) in numeric
    }
    usual, marked = sum(leans.values()), list(columns)
    for position, own in leans.items():
        lean = own or usual
        if lean < 0 or (lean > 0 and separator != ","):
            marked[position] = replace(columns[position], decimal="," if lean > 0 else ".")
    return marked
