"""JSON: a list of records, alone or inside an object, a record on each line, or an object of columns."""

import json
import re
from collections.abc import Iterator
from typing import Any

from engine.errors import UserError
from engine.io.cells import LITERAL
from engine.io.limits import MOST_JSON_BYTES, check_bytes, check_size
from engine.io.names import unique_names
from engine.io.options import ReadOptions
from engine.io.rows import RawColumns, RowLayout, gather
from engine.io.text import Text
from engine.work import Progress

_SPACE = re.compile(r"[\s,]*")
# Numbers stay as they are written.
_DECODER = json.JSONDecoder(
    parse_float=lambda text: text + LITERAL, parse_int=str, parse_constant=lambda _: ""
)


def json_columns(name: str, text: Text, progress: Progress) -> RawColumns:
    check_bytes(name, len(text.content), MOST_JSON_BYTES)
    try:
        records = [dict(_flattened(record)) for record in _records(name, "".join(text.blocks()), progress)]
    except json.JSONDecodeError as error:
        raise UserError(
            f"{name} is damaged JSON: see line {error.lineno:,}, column {error.colno:,}."
        ) from error
    except RecursionError as error:
        raise UserError(f"{name} is JSON that is nested too deeply.") from error
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_size(name, len(records), len(keys))
    if not keys:
        raise UserError(f"{name} is JSON with no list of records. Save the table as CSV, or as such a list.")
    rows = ((line, [record.get(key, "") for key in keys]) for line, record in enumerate(records, 1))
    body = gather(name, rows, RowLayout(0, len(keys), len(keys)), progress)
    # A nested object that is null in some records leaves an empty column beside its parts.
    parents = {key.rpartition(".")[0] for key in keys}
    kept = [at for at, key in enumerate(keys) if key not in parents or body.columns[at].texts != [""]]
    names, notices = unique_names([keys[at] for at in kept])
    return RawColumns(names, [body.columns[at] for at in kept], ReadOptions(text.encoding), tuple(notices))


def _records(name: str, text: str, progress: Progress) -> list[dict[str, Any]]:
    """One value at a time, so that Cancel is heard."""
    text = text.strip()
    values: list[Any] = []
    is_list = text.startswith("[") and text.endswith("]")
    at = int(is_list)
    while (at := _SPACE.match(text, at).end()) < len(text) - is_list:  # type: ignore[union-attr]
        if not len(values) % 1000:
            progress.check()
        value, at = _DECODER.raw_decode(text, at)
        values.append(value)
    if len(values) == 1 and not is_list:
        (whole,) = values
        data = whole.get("data") if isinstance(whole, dict) else None  # a schema beside it may be longer
        values = max([*_lists_in(data)] or _lists_in(whole), key=len, default=[]) or _rows_of_columns(whole)
    return values if all(isinstance(value, dict) for value in values) else []


def _lists_in(value: Any) -> Iterator[list[Any]]:
    """The lists of records in an object, at any depth."""
    if isinstance(value, dict):
        for part in value.values():
            yield from _lists_in(part)
    elif isinstance(value, list) and all(isinstance(part, dict) for part in value):
        yield value


def _rows_of_columns(value: Any) -> list[dict[str, Any]]:
    """As pandas writes a table: for each column, a list of its cells or an object of them by row."""
    if not isinstance(value, dict) or not all(isinstance(cells, dict | list) for cells in value.values()):
        return []
    is_split = value.keys() - {"index"} == {"columns", "data"}
    if is_split and all(isinstance(row, list) for row in value["data"]):
        return [dict(zip(map(_cell, value["columns"]), row, strict=False)) for row in value["data"]]
    shapes = {tuple(cells) if isinstance(cells, dict) else len(cells) for cells in value.values()}
    # With names in place of row numbers, the outer keys could as well be the rows.
    if len(shapes) != 1 or (isinstance(shape := shapes.pop(), tuple) and not all(map(str.isdecimal, shape))):
        return []
    columns = [cells.values() if isinstance(cells, dict) else cells for cells in value.values()]
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, _cell(value)


def _cell(value: Any) -> str:
    """A list is written as tick-all-that-apply answers are."""
    if isinstance(value, list | dict):
        parts = value.values() if isinstance(value, dict) else value
        return ";".join(_cell(part).removesuffix(LITERAL) for part in parts)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else value
