"""Opening a file or a paste in whichever format its content shows.

A format gives a `RawSheet`, whose header is then looked for, or `RawColumns` if it names its own columns.
"""

import io
import re
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from engine import topics
from engine.errors import UserError
from engine.io.archives import Archive, decompressed
from engine.io.arff import arff_columns, is_arff
from engine.io.c45 import column_entries, named
from engine.io.cells import quoted
from engine.io.delimited import delimited_sheet
from engine.io.layout import KnownStart, columns_of
from engine.io.limits import check_bytes
from engine.io.options import ReadOptions, Source
from engine.io.orange import orange_columns
from engine.io.records import json_columns
from engine.io.rows import RawColumns, RawSheet, texts_of
from engine.io.text import Text, encoding_notices, pasted_text, read_text
from engine.io.typed import Beside, typed_columns
from engine.io.web_page import web_sheet
from engine.io.workbook import Workbook
from engine.messages import Message
from engine.words import listed
from engine.work import NO_PROGRESS, Progress

_GLIMPSE_LINES = 30
_MOST_BYTES_BESIDE = 50_000_000  # of a file that only describes the table
_ZIP = b"PK\x03\x04"
_WORKBOOK_SIGNATURES = (_ZIP, b"\xd0\xcf\x11\xe0")
# By how they start: formats that are not read, and what to do instead.
_OTHER_FORMATS = {
    rb"%PDF-": "a PDF. Copy the table there and paste it here, or ask for it as CSV or Excel",
    rb"RD[XAB][23]\n|[XB]\n\0\0\0[\x02\x03]": "an R data file. In R, save the table with write.csv",
    rb"SQLite format 3\0": "an SQLite database. Export one of its tables as CSV",
    rb"\0\x01\0\0Standard (?:Jet|ACE) DB": "an Access database. Export one of its tables as CSV or Excel",
    rb"MATLAB \d.\d MAT-file": "a MATLAB file. In MATLAB, save the table with writetable",
    rb"\x89HDF\r|CDF[\x01\x02]": "an HDF5 or NetCDF file. Export the table from it as CSV or Parquet",
    rb"\x80[\x02-\x05][\x95c}(\]]|\x93NUMPY": "a pickle or NumPy file. Save the table with to_csv",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]|\x28\xb5\x2f\xfd": "a 7z, RAR, tar or zst file. Unpack it first",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "a picture. Ask for the table as CSV or Excel, or type it in",
}
_MARKUP = re.compile(r"\s*<(?:[!?]|html|head|body|meta|table|div|style)", re.IGNORECASE)
_NOT_TABLES = {
    "HTML or XML": _MARKUP,
    "rich text": re.compile(r"\{\\rtf"),
}


@dataclass(frozen=True)
class KnownTable:
    """How a model recognises a file to predict. It takes the place of guessing from the cells."""

    separator: Callable[[str], str | None]  # given the start of the text
    start: KnownStart


@dataclass(frozen=True)
class Glimpse:
    """What can still be shown of a source that does not read as a table."""

    lines: Sequence[str] = ()
    sheets: tuple[str, ...] = ()
    encoding: str | None = None


@dataclass(frozen=True)
class _Opened:
    name: str  # of the file that holds the table, which may have been packed
    content: Workbook | RawColumns | Text
    beside: Beside = lambda name: None
    members: tuple[str, ...] = ()  # the tables of the zip that it came from
    member: str | None = None


def read_columns(
    source: Source, options: ReadOptions, progress: Progress, known: KnownTable | None = None
) -> tuple[RawColumns, tuple[str, ...]]:
    """The source's columns of text, and the sheets of a workbook or the tables of a zip."""
    opened = _open(source, options, progress)
    source, content, sheets = replace(source, name=opened.name), opened.content, opened.members
    if isinstance(content, Workbook):
        sheets = sheets or content.sheets
        sheet = content.sheet(None if opened.members else options.sheet, progress)
        raw = _columns(source, sheet, options, progress, known)
    elif isinstance(content, Text):
        notices = encoding_notices(content)
        raw = _text_columns(source, content, opened.beside, options, progress, known)
        raw = replace(raw, notices=(*notices, *raw.notices))
    else:
        raw = content
    if opened.member:
        raw = replace(raw, decided=replace(raw.decided, sheet=opened.member))
        if options.sheet is None and (others := [quoted(name) for name in sheets if name != opened.member]):
            told = f"Read the zip's largest table, {quoted(opened.member)}, not {listed(others, most=4)}."
            raw = replace(raw, notices=(Message(told, code=topics.LAYOUT), *raw.notices))
    return raw, sheets


def _text_columns(
    source: Source,
    text: Text,
    beside: Beside,
    options: ReadOptions,
    progress: Progress,
    known: KnownTable | None,
) -> RawColumns:
    text.check_lines(source.name)
    if is_arff(text.start):
        return arff_columns(source.name, text, progress)
    if options.separator is None and text.is_json:
        return json_columns(source.name, text, progress)
    stem, _, suffix = source.name.rpartition(".")
    names = suffix in ("data", "test") and options.header is None and beside(f"{stem}.names")
    entries = column_entries(names.decode(text.encoding or "utf-8", "replace")) if names else None
    if known and options.separator is None and not source.html:
        options = replace(options, separator=known.separator(text.start))
    sheet = _text_sheet(source, text, options, progress)
    if entries and not any(entries[0][0] in texts_of(row) for row in sheet.head[:1]):
        raw = named(columns_of(sheet, replace(options, header=False), progress), entries, f"{stem}.names")
        return replace(raw, decided=replace(raw.decided, header=True)) if known and raw.declared else raw
    return _columns(source, sheet, options, progress, known)


def _columns(
    source: Source, sheet: RawSheet, options: ReadOptions, progress: Progress, known: KnownTable | None
) -> RawColumns:
    if options.header is None and options.skip_rows is None:
        is_tab_file = source.name.lower().endswith(".tab")
        if raw := orange_columns(sheet, is_tab_file, progress):
            return raw
    return columns_of(sheet, options, progress, known.start if known else None)


def _open(source: Source, options: ReadOptions, progress: Progress) -> _Opened:
    if source.path:
        try:
            return _open_file(source.path, options, progress)
        except OSError as error:
            raise UserError(f"Cannot open {source.name}: {error.strerror or error}.") from error
    check_bytes(source.name, max(len(source.text), len(source.html)))
    text = pasted_text(source.text or source.html, progress)
    if text.is_blank:
        raise UserError("There is no text to paste.")
    return _Opened(source.name, text)


def _open_file(path: Path, options: ReadOptions, progress: Progress) -> _Opened:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise UserError(f"{path.name or path} is {'a folder, ' * stat.S_ISDIR(status.st_mode)}not a file.")
    check_bytes(path.name, status.st_size)

    def beside(name: str) -> bytes | None:
        other = path.with_name(name)
        return other.read_bytes() if other.is_file() and other.stat().st_size < _MOST_BYTES_BESIDE else None

    with path.open("rb") as file:
        if unpacked := decompressed(path.name, file, file.peek(), progress):
            name = re.sub(r"\.(?:gz|bz2|xz)$", "", path.name)
            return _Opened(name, _content(name, unpacked, beside, options.encoding, progress), beside)
        if file.peek().startswith(_ZIP) and (archive := Archive.of(path.name, file)):
            return _open_member(archive, options, progress)
        return _Opened(path.name, _content(path.name, file, beside, options.encoding, progress), beside)


def _open_member(archive: Archive, options: ReadOptions, progress: Progress) -> _Opened:
    member = archive.member(options.sheet)
    name = member.rpartition("/")[2]
    stem = name.rpartition(".")[0]
    # Read now, while the zip is open.
    others = {
        other: content.getvalue()
        for other in (f"{stem}.names", f"{stem}.sas7bcat", "formats.sas7bcat")
        if (content := archive.content(member.removesuffix(name) + other, progress))
    }
    file = archive.content(member, progress) or io.BytesIO()
    return _Opened(
        name, _content(name, file, others.get, options.encoding, progress), others.get, archive.tables, member
    )


def _content(
    name: str, file: io.BufferedReader | io.BytesIO, beside: Beside, encoding: str | None, progress: Progress
) -> Workbook | RawColumns | Text:
    file.seek(0)
    start = file.read(512)
    file.seek(0)
    if start.startswith(_WORKBOOK_SIGNATURES):
        return Workbook(name, file.read())
    if raw := typed_columns(name, file, start, beside, progress):
        return raw
    for signature, what in _OTHER_FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            raise UserError(f"{name} is {what}.")
    if not start or (text := read_text(name, file, encoding, progress)).is_blank:
        raise UserError(f"{name} is empty.")
    return text


def _text_sheet(source: Source, text: Text, options: ReadOptions, progress: Progress) -> RawSheet:
    if options.separator is None:
        # A web page's plain text loses empty and merged cells, so its HTML comes first.
        markup = text.blocks() if _MARKUP.match(text.start) else [source.html]
        sheet = web_sheet(source.name, markup, text.encoding, progress)
        if sheet and any(len(cells) > 1 for _, cells in sheet.head):
            return sheet
        for form, start in _NOT_TABLES.items():
            if start.match(text.start):
                raise UserError(f"{source.name} holds {form}, with no table to read.")
    return delimited_sheet(source.name, text, options, progress)


def glimpse(source: Source, options: ReadOptions, line: int, progress: Progress = NO_PROGRESS) -> Glimpse:
    """Some numbered lines from around `line`, and the sheets that there are to choose from."""
    sheets: tuple[str, ...] = ()
    try:
        with suppress(OSError):  # first, since the chosen table of a zip may be what fails
            if source.path and source.path.is_file():
                with source.path.open("rb") as file:
                    sheets = archive.tables if (archive := Archive.of(source.name, file)) else ()
        content = _open(source, options, progress).content
        if isinstance(content, Workbook):
            chosen, sheets = (None, sheets) if sheets else (options.sheet, content.sheets)
            rows = content.sheet(chosen, progress).head[:_GLIMPSE_LINES]
            return Glimpse([f"{row[0]:>4}  {'  '.join(texts_of(row))[:300]}" for row in rows], sheets)
    except UserError:
        return Glimpse(sheets=sheets)
    if not isinstance(content, Text):
        return Glimpse(sheets=sheets)
    first = max(line - 4, 1) if line > _GLIMPSE_LINES / 2 else 1
    shown = islice(enumerate(content.lines(), 1), first - 1, first - 1 + _GLIMPSE_LINES)
    return Glimpse([f"{number:>4}  {text[:300]}" for number, text in shown], sheets, content.encoding)
