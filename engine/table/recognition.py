"""Finding a model's columns in a file to predict. The model decides the header, not the file's other rows."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

from engine.errors import UserError
from engine.io.amounts import Amount
from engine.io.cells import Cells, quoted, trimmed
from engine.io.dates import is_date
from engine.io.header import Texts, filled
from engine.io.names import is_stand_in, name_key, tight_key
from engine.io.numerals import is_blank_number, is_number
from engine.io.options import NO_SEPARATOR
from engine.io.rows import Declaration, RawColumns
from engine.io.times import is_time
from engine.table.computed import input_fields
from engine.table.schema import Field, Kind, Schema
from engine.table.table import question_code
from engine.words import counted, listed

_MOST_TITLE_ROWS = 100
_LONGEST_HEADER = 1_000_000  # characters
_ROWS_TO_JUDGE_BY = 20


class UnmatchedColumns(UserError):
    """A file to predict has neither the model's column names nor its table's shape."""


def _is_amount(text: str) -> bool:
    return is_number(text) or is_time(text) or Amount.of(text) is not None


def known_start(schema: Schema, rows: Sequence[Texts]) -> tuple[int, bool]:
    """Which of the first rows the table starts on, and whether that is a header."""
    fields = (*schema.features, schema.target)
    names = {tight_key(name) for name in (*schema.header, *(field.name for field in fields))}
    features = {tight_key(field.name) for field in schema.features}
    levels = {level.casefold() for field in fields for level in field.code_of}

    def is_value(text: str) -> bool:
        return bool(text) and (
            text.casefold() in levels or is_blank_number(text) or _is_amount(text) or is_date(text)
        )

    def header_strength(row: Texts) -> int:
        """Names count for it and values against it; a row with every feature's name is a header."""
        named = {text for text in row if text and tight_key(text) in names}
        has_values = any(is_value(text) for text in row if text not in named)
        if features <= set(map(tight_key, named)) and (len(features) > 1 or not has_values):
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


def column_names(
    name: str, schema: Schema, header: Sequence[str] | None, columns: Sequence[Cells]
) -> Sequence[str]:
    """The file's own names; or the model's, by position, where either of them has no header."""
    features = [field.name for field in schema.features]
    if header and not (all(map(is_stand_in, features)) and set(header).isdisjoint(features)):
        return header
    trained_on = schema.header or (*features, schema.target.name)
    without_target = [title for title in trained_on if title != schema.target.name]
    if len(columns) == len(trained_on):
        return trained_on
    # One column short could as well mean that another one, such as the row number, is missing.
    if len(columns) == len(without_target) and _kinds_agree(schema, without_target, columns):
        return without_target
    if header:
        return header
    wanted = listed([quoted(title) for title in features], "and", most=4)
    raise UnmatchedColumns(
        f"{name} has no header that names {wanted}, and its {counted(len(columns), 'column')} cannot be "
        f"matched by position with the training table's {len(trained_on):,}."
    )


def in_words(schema: Schema, raw: RawColumns) -> list[Cells]:
    """The columns, with a statistics file's codes as its labels: another file may number them otherwise."""
    fields = {tight_key(field.name): field for field in (*schema.features, schema.target)}
    columns = list(raw.columns)
    for position, declared in enumerate(raw.declared):
        if declared and (declared.labels or declared.missing):
            cells, field = columns[position], fields.get(tight_key(raw.names[position]))
            texts = [_worded(text, declared, field) for text in cells.texts]
            columns[position] = Cells.coded(texts, cells.codes)
    return columns


def _worded(text: str, declared: Declaration, field: Field | None) -> str:
    code = trimmed(text)
    word = declared.labels.get(code, text)
    if field is None:
        return word
    if not field.has_levels:
        low, high = field.span or (math.inf, -math.inf)  # within it, training kept such codes
        return (
            "" if code in declared.missing and not (is_number(code) and low <= float(code) <= high) else text
        )
    if word in field.code_of or word in field.blanks:
        return word
    if code in field.code_of and not field.labels:  # the model learnt from bare codes
        return text
    return "" if code in declared.missing else word


def _kinds_agree(schema: Schema, names: Sequence[str], columns: Sequence[Cells]) -> bool:
    """Whether each column of numbers or dates holds any, or else only blanks."""
    cells_of = dict(zip(names, columns, strict=True))
    for field in schema.features:
        if not field.has_levels:
            texts = map(trimmed, cells_of[field.name].take(slice(_ROWS_TO_JUDGE_BY)).tolist())
            stated = [text for text in texts if not is_blank_number(text)]
            if stated and not any(
                is_date(text) if field.kind is Kind.DATE else _is_amount(text) for text in stated
            ):
                return False
    return True


def known_separator(schema: Schema, text: str) -> str | None:
    """The one under which the first line names the model's features, or is a single name or value."""
    line = text[:_LONGEST_HEADER].lstrip().partition("\n")[0]
    features = {tight_key(field.name) for field in schema.features}
    whole = trimmed(line).strip('"')
    if tight_key(whole) in features or (len(features) == 1 and whole in schema.features[0].code_of):
        return NO_SEPARATOR
    marks = (mark for mark in "\t;,|" if mark in line)
    return next(
        (mark for mark in marks if features <= {tight_key(name.strip(' "')) for name in line.split(mark)}),
        None,
    )


def match_columns(schema: Schema, names: Sequence[str]) -> dict[str, int]:
    """The position in `names` of each original column behind the schema that is there beyond doubt.

    An exact name wins. Case and spacing are then overlooked, unless that leaves more than one way. Last, a
    survey's question is matched with its bare code.
    """
    wanted = [field.name for field in input_fields([*schema.features, schema.target])]
    # A column that the model ignored keeps its own name, and cannot stand in for a feature.
    claimants = list(dict.fromkeys([*wanted, *schema.header]))
    matches: dict[str, int] = {}
    keys: list[Callable[[str], str]] = [str, name_key, tight_key, question_code]
    for key in keys:
        taken = set(matches.values())
        ours, theirs = defaultdict(list), defaultdict(list)
        for name in claimants:
            if name not in matches:
                ours[key(name)].append(name)
        for position, name in enumerate(names):
            if position not in taken:
                theirs[key(name)].append(position)
        for shared in ours.keys() & theirs.keys():
            if len(ours[shared]) == len(theirs[shared]) == 1:
                name, position = ours[shared][0], theirs[shared][0]
                # Two surveys may each have a Q1, in different words.
                if key is not question_code or shared in (name, names[position]):
                    matches[name] = position
    return {name: matches[name] for name in wanted if name in matches}
