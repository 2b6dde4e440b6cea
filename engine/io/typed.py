"""Formats that store values and not text: Parquet, Feather, SPSS, Stata and SAS."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine import topics
from engine.errors import UserError
from engine.io.arrow import strings, to_numpy
from engine.io.cells import LITERAL, Cells, quoted, trimmed, value_cell
from engine.io.limits import MOST_UNPACKED_BYTES, check_bytes, check_size
from engine.io.names import unique_names
from engine.io.numerals import is_blank_number
from engine.io.options import ReadOptions
from engine.io.rows import Declaration, RawColumns
from engine.messages import Message
from engine.words import exact_number, listed
from engine.work import Progress, in_parallel

# Given a name, the content of the file that has it in the same folder, if there is one.
Beside = Callable[[str], bytes | None]

# How each starts, and pyreadstat's name for it.
_STATISTICS = {
    "sav": re.compile(rb"\$FL[23]"),
    "por": re.compile(rb".{0,260}SPSS PORT FILE", re.DOTALL),
    "dta": re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01[\0-\x08]"),
    "sas7bdat": re.compile(rb"\0{12}\xc2\xea\x81\x60"),
    "xport": re.compile(rb"HEADER RECORD\*{7}LIB"),
}


def typed_columns(
    name: str, file: io.BufferedIOBase, start: bytes, beside: Beside, progress: Progress
) -> RawColumns | None:
    """None unless the file, whose first bytes are `start`, is in one of these formats."""
    if start.startswith((b"PAR1\x15", b"ARROW1\0")):
        return _arrow_columns(name, file, start.startswith(b"PAR1"), progress)
    form = next((form for form, signature in _STATISTICS.items() if signature.match(start)), None)
    return _statistics_columns(name, file.read(), form, beside, progress) if form else None


@contextmanager
def _reported(name: str, *damage: type[Exception]) -> Iterator[None]:
    try:
        yield
    except (*damage, pa.ArrowException, ValueError, OSError, OverflowError) as error:
        raise UserError(f"{name} cannot be read ({' '.join(str(error).split())[:100]}).") from error


def _cells(values: pa.Array) -> Cells:
    """Each distinct value is spelt once."""
    if isinstance(values, pa.ExtensionArray):  # such as pandas' periods, which are counts
        values = values.storage
    if pa.types.is_null(values.type):
        return Cells.coded([""], np.zeros(len(values), np.int8))
    if pa.types.is_float16(values.type):
        values = values.cast(pa.float32())
    coded = values if pa.types.is_dictionary(values.type) else values.dictionary_encode()
    distinct = coded.dictionary
    if _is_number(distinct.type):
        texts = pc.replace_substring_regex(distinct.cast(pa.string()), r"^nan$|(.*\..*)", rf"\1{LITERAL}")
    elif pa.types.is_timestamp(distinct.type):  # in UTC
        texts = pc.floor_temporal(distinct.cast(pa.timestamp(distinct.type.unit)), unit="second")
        texts = texts.cast(pa.timestamp("s")).cast(pa.string())
    elif pa.types.is_duration(distinct.type) or pa.types.is_time(distinct.type):
        texts = strings([*map(value_cell, distinct.to_pylist())])
    else:
        texts = distinct.cast(pa.string())
    codes = to_numpy(coded.indices.cast(pa.int32()).fill_null(len(texts)))
    return Cells(pa.concat_arrays([texts.fill_null(""), strings([""])]), codes).take(slice(None))


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _arrow_columns(name: str, file: io.BufferedIOBase, is_parquet: bool, progress: Progress) -> RawColumns:
    from pyarrow import feather, parquet

    with _reported(name):
        if is_parquet:
            about = parquet.read_metadata(file)
            check_size(name, about.num_rows, about.num_columns)
            size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
            check_bytes(name, size, MOST_UNPACKED_BYTES, "unpacks to")
            # As dictionaries, so that a long text which repeats is held once.
            texts = [
                part.name for part in about.schema.to_arrow_schema() if str(part.type).endswith("string")
            ]
            table = parquet.ParquetFile(file, read_dictionary=texts).read()
        else:
            table = feather.read_table(file)
        table = table.flatten()
        check_size(name, table.num_rows, table.num_columns)
        is_left_out = [pa.types.is_nested(kind) or "binary" in str(kind) for kind in table.schema.types]
        left_out = [
            quoted(title) for title, is_so in zip(table.column_names, is_left_out, strict=True) if is_so
        ]
        table = table.select([at for at, is_so in enumerate(is_left_out) if not is_so]).unify_dictionaries()
        values = [column.combine_chunks() for column in table.columns]
        columns = in_parallel(_cells, values, progress)
    names, notices = unique_names(table.column_names)
    if left_out:
        notices.append(
            Message(f"Left out for holding lists or bytes: {listed(left_out, 'and', 4)}.", code=topics.LAYOUT)
        )
    declared = [
        Declaration(
            "ordered", tuple(dict.fromkeys(trimmed(str(level)) for level in column.dictionary.to_pylist()))
        )
        if pa.types.is_dictionary(column.type)
        and column.type.ordered
        and not _is_number(column.type.value_type)
        else None
        for column in values
    ]
    return RawColumns(names, columns, ReadOptions(), tuple(notices), declared)


class _WatchedBytes(io.BytesIO):
    """pyreadstat holds the interpreter lock except while it calls Python, so each read is Python's."""

    def __init__(self, content: bytes, progress: Progress) -> None:
        super().__init__(content)
        self._progress = progress

    def read(self, size: int | None = -1, /) -> bytes:
        return b"" if self._progress.cancelled() else super().read(size)


def _statistics_columns(
    name: str, content: bytes, form: str, beside: Beside, progress: Progress
) -> RawColumns:
    import pyreadstat

    read = getattr(pyreadstat, f"read_{form}")
    # SPSS's missing values are codes, which the user may want back. The others' have no value.
    choices: dict[str, Any] = {"output_format": "dict"} | ({"user_missing": True} if form == "sav" else {})
    with _reported(name, pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        about = read(io.BytesIO(content), metadataonly=True, output_format="dict")[1]
        check_size(name, about.number_rows or 0, about.number_columns)
        try:
            data, about = read(_WatchedBytes(content, progress), **choices)
        except UnicodeError:  # an old file does not say its code page
            data, about = read(_WatchedBytes(content, progress), encoding="WINDOWS-1252", **choices)
        finally:
            progress.check()  # Cancel ends the file early
        labels = about.variable_value_labels
        catalog = form == "sas7bdat" and (
            beside(f"{name.rpartition('.')[0]}.sas7bcat") or beside("formats.sas7bcat")
        )
        if catalog:
            sets = pyreadstat.read_sas7bcat(io.BytesIO(catalog), output_format="dict")[1].value_labels
            labels = {title: sets.get(chosen, {}) for title, chosen in about.variable_to_label.items()}
        titles = about.column_names

        def cells_of(title: str) -> Cells:
            is_single = about.readstat_variable_types[title] == "float"  # whose 0.1 is not float64's
            return _cells(pa.array(data.pop(title), pa.float32() if is_single else None, from_pandas=True))

        columns = in_parallel(cells_of, titles, progress)
    declared = [
        _declaration(
            cells,
            labels.get(title, {}),
            about.missing_ranges.get(title, []),
            about.variable_measure.get(title) == "ordinal",
        )
        for title, cells in zip(titles, columns, strict=True)
    ]
    names, notices = unique_names(titles)
    descriptions = [" ".join((label or "").split()) for label in about.column_labels]
    return RawColumns(names, columns, ReadOptions(), tuple(notices), declared, descriptions=descriptions)


def _declaration(
    cells: Cells, labels: Mapping[Any, str], ranges: list[dict[str, Any]], is_ordinal: bool
) -> Declaration | None:
    """Codes are categories if every one in use has a label. Ages where only 99 has one are numbers."""
    if not labels and not ranges:
        return None

    def level(code: float | str) -> str:
        return trimmed(code) if isinstance(code, str) else exact_number(code)

    used = dict(zip(cells.clean.to_pylist(), cells.numerals().with_point.tolist(), strict=True))
    words = {level(code): trimmed(word) for code, word in labels.items() if code == code and level(code)}
    known = {level(code): code for code in labels if code == code} | used
    missing = [
        text
        for text, value in known.items()
        for ends in ranges
        if (text == level(ends["lo"]) if isinstance(ends["lo"], str) else ends["lo"] <= value <= ends["hi"])
    ]
    unlabelled = used.keys() - words.keys() - {"", *missing}
    if unlabelled and len(unlabelled) >= len(used.keys() & words.keys() - {*missing}):
        missing += [
            text for text, word in words.items() if word.lower() != "none" and word and is_blank_number(word)
        ]
        return Declaration(None, missing=tuple(dict.fromkeys(missing)))
    # A word stands for one code, and is no other's code.
    uses = Counter(words.values())
    words = {
        text: f"{word} ({text})" if uses[word] > 1 or (word != text and word in known) else word or text
        for text, word in words.items()
    }
    words |= {text: text for text in unlabelled}
    # Stata's and SAS's lettered blanks have labels too, but no cell here holds one.
    is_numeric = any(not isinstance(code, str) for code in labels)
    levels = [text for text in words if not (is_numeric and isinstance(known[text], str))]
    levels = sorted(levels, key=known.__getitem__) if is_numeric else levels
    kind = "ordered" if is_ordinal and len(levels) > 2 else "categorical"
    return Declaration(kind, tuple(levels), {text: words[text] for text in levels}, tuple(missing))  # type: ignore[arg-type]
