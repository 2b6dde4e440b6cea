"""Finding the header of a file to predict. The model's columns decide it, not the other rows of the file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.errors import UserError
from engine.table import topics
from engine.table.cells import Cells, quoted, trimmed
from engine.table.dates import is_date
from engine.table.formats.header import Texts, filled
from engine.table.names import is_stand_in, name_key
from engine.table.numerals import Numerals, is_blank_number, is_number
from engine.table.options import NO_SEPARATOR
from engine.table.schema import Kind, Schema
from engine.table.table import Notice
from engine.words import counted, exact_number, listed

_MOST_TITLE_ROWS = 100
_LONGEST_HEADER = 1_000_000  # characters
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


def known_separator(schema: Schema, text: str) -> str | None:
    """The one under which the first line names the model's features, or is a single name or value."""
    line = text[:_LONGEST_HEADER].lstrip().partition("\n")[0]
    features = {_key(field.name) for field in schema.features}
    whole = trimmed(line).strip('"')
    if _key(whole) in features or (len(features) == 1 and whole in schema.features[0].code_of):
        return NO_SEPARATOR
    marks = (mark for mark in "\t;,|" if mark in line)
    return next(
        (mark for mark in marks if features <= {_key(name.strip(' "')) for name in line.split(mark)}), None
    )


def with_decimal_mark(
    schema: Schema, names: Sequence[str], columns: Sequence[Cells], decimal: str | None
) -> tuple[list[Cells], list[Notice]]:
    """The file's mark, if it has one, for each column of numbers. Other rows only ever raise a doubt."""
    fields = {_key(field.name): field for field in (*schema.features, schema.target)}
    marked, notices = list(columns), []
    for position, (name, cells) in enumerate(zip(names, columns, strict=True)):
        field = fields.get(_key(name))
        if field is None or field.kind is not Kind.NUMERIC:
            continue
        marked[position] = replace(cells, decimal=decimal)
        texts = [trimmed(text) for text in cells.texts[:_TEXTS_FOR_A_MARK]]
        numerals = Numerals.of(texts)
        values = numerals.values(decimal or field.decimal, field.point_groups and decimal != ".")
        suggested = numerals.with_comma if numerals.lean > 0 else numerals.with_point
        if numerals.lean and (doubtful := np.abs(values - suggested) > 0).any():
            at = int(doubtful.argmax())
            text = (
                f"In {quoted(name)}, {quoted(texts[at])} is read as {exact_number(values[at])}, "
                f"but the numbers around it suggest {exact_number(suggested[at])}."
            )
            notices.append(Notice(text, name, topics.AMBIGUOUS))
    return marked, notices
