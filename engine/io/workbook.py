"""Excel and OpenDocument workbooks."""

import html
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from engine import topics
from engine.errors import UserError
from engine.io.cells import Cells, quoted, value_cell
from engine.io.limits import MOST_SHEET_CELLS, MOST_UNPACKED_BYTES, check_bytes
from engine.io.options import ReadOptions
from engine.io.rows import RawRows, RawSheet, Row, RowLayout, sheet_of_rows
from engine.messages import Message
from engine.words import counted, listed
from engine.work import Progress

_SAMPLE_ROWS = 2_000  # tell how densely a sheet is filled
_LAST_COLUMN = 16_384
_HIDDEN = re.compile(rb' hidden="(?:1|true)"')
_TEXT_PARTS = ("xl/sharedStrings.xml", "content.xml")
_LONG_TEXT = re.compile(rb">([^<]{256,})")
_STAND_IN = re.compile("\ufdd1(\\d+);")  # Unicode keeps this character for internal use


class _TooWide(UserError):
    """A sheet spans too many cells, as one stray cell far from the rest makes it."""


class Workbook:
    def __init__(self, name: str, content: bytes) -> None:
        self._name = name
        self._archive: zipfile.ZipFile | None = None
        self._long_texts: list[str] = []
        self._has_merges = b"opendocument" not in content[:100]  # calamine cannot list those of an ods file
        with _reported(f"{name} is damaged, or is not an xlsx, xls or ods workbook"):
            if zipfile.is_zipfile(io.BytesIO(content)):
                self._archive = zipfile.ZipFile(io.BytesIO(content))
                unpacked = sum(part.file_size for part in self._archive.infolist())
                check_bytes(name, unpacked, MOST_UNPACKED_BYTES, "unpacks to")
                content = self._without_long_texts(self._archive) or content
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        self.sheets = tuple(self._book.sheet_names)

    def _without_long_texts(self, archive: zipfile.ZipFile) -> bytes | None:
        """The workbook with a stand-in for each long text, which calamine would copy for each cell."""

        def stand_in(found: re.Match[bytes]) -> bytes:
            self._long_texts.append(html.unescape(found[1].decode(errors="replace")).replace("_x000D_", "\r"))
            return f">\ufdd1{len(self._long_texts) - 1};".encode()

        parts = archive.namelist()
        changed = {
            part: _LONG_TEXT.sub(stand_in, archive.read(part)) for part in _TEXT_PARTS if part in parts
        }
        if not self._long_texts:
            return None
        with zipfile.ZipFile(content := io.BytesIO(), "w") as copy:
            for part in dict.fromkeys(parts):
                copy.writestr(part, changed.get(part) or archive.read(part))
        return content.getvalue()

    def _with_long_texts(self, sheet: RawSheet) -> RawSheet:
        texts = dict(enumerate(self._long_texts))

        def whole(text: str) -> str:
            return _STAND_IN.sub(lambda found: texts.get(int(found[1]), ""), text)

        def read_body(layout: RowLayout, progress: Progress) -> RawRows:
            body = sheet.read_body(layout, progress)
            return replace(body, columns=[Cells.coded([*map(whole, c.texts)], c.codes) for c in body.columns])

        head: list[Row] = [(line, [*map(whole, cells)]) for line, cells in sheet.head]
        return replace(sheet, head=head, read_body=read_body) if texts else sheet

    def sheet(self, chosen: str | None, progress: Progress) -> RawSheet:
        """The chosen sheet, or else the visible one with the largest table."""
        if chosen is not None and chosen not in self.sheets:
            raise UserError(f"{self._name} has no sheet named {quoted(chosen)}.")
        visible = [
            sheet.name for sheet in self._book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
        ]
        best, most, filled, too_wide = None, 0.0, [], []
        for name in (visible or self.sheets) if chosen is None else [chosen]:
            progress.check()
            try:
                sheet = self._load(name)
            except _TooWide as error:
                too_wide.append(error)
                continue
            if size := _table_size(sheet):
                filled.append(name)
            if size > most:
                best, most = sheet, size
        if too_wide and most < 2:  # no other sheet has a table
            raise too_wide[0]
        if best is None:
            raise UserError(f"{self._name if chosen is None else self._title(chosen)} is empty.")
        page = sheet_of_rows(
            self._title(best.name), lambda: _rows(best, self._has_merges), ReadOptions(sheet=best.name)
        )
        notices = [Message(f"{error} It is passed over.", "warning", topics.LAYOUT) for error in too_wide]
        if others := [quoted(name) for name in filled if name != best.name]:
            text = (
                f"Read the sheet with the largest table, {quoted(best.name)}, not {listed(others, most=4)}."
            )
            notices.append(Message(text, code=topics.LAYOUT))
        if self._archive:
            notices += _hidden_notices(self._archive, best.name)
        return replace(self._with_long_texts(page), notices=tuple(notices))

    def _title(self, sheet: str) -> str:
        return f"Sheet {quoted(sheet)} of {self._name}"

    def _load(self, name: str) -> CalamineSheet:
        sheet = None
        with _reported(f"{self._title(name)} cannot be read"):
            try:
                sheet = self._book.get_sheet_by_name(name, load_merged_cells=self._has_merges)
            except CalamineError as error:
                if "limit" not in str(error):
                    raise
        if sheet is None or sheet.height * sheet.width > MOST_SHEET_CELLS:
            raise _TooWide(
                f"{self._title(name)} spans more than the limit of {MOST_SHEET_CELLS:,} cells; "
                "look for a stray cell far from its table."
            )
        return sheet


@contextmanager
def _reported(what: str) -> Iterator[None]:
    try:
        yield
    except PasswordError as error:
        raise UserError(f"{what}: it may be protected by a password.") from error
    except BaseException as error:
        # A panic in calamine arrives as a class that cannot be imported, and is not an Exception.
        damage = (
            CalamineError,
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            OSError,
            ValueError,
            NotImplementedError,
        )
        if not isinstance(error, damage) and type(error).__name__ != "PanicException":
            raise
        raise UserError(f"{what} ({' '.join(str(error).split())[:100]}).") from error


def _table_size(sheet: CalamineSheet) -> float:
    """Filled cells, reckoned from the first rows. A list of notes counts for little beside a table."""
    if not sheet.height:
        return 0
    counts = [
        len(row) - row.count("")
        for row in sheet.to_python(nrows=min(_SAMPLE_ROWS, 1 + 200_000 // sheet.width))
    ]
    return sum(count if count > 1 else count / 100 for count in counts) * sheet.height / len(counts)


def _rows(sheet: CalamineSheet, has_merges: bool) -> Iterator[Row]:
    """A cell that is merged downwards stands for each row that it covers."""
    left = sheet.start[1] if sheet.start else 0
    last_row_of = {
        (top, column - left): bottom
        for (top, column), (bottom, right) in (sheet.merged_cell_ranges if has_merges else ())
        if bottom > top and right == column
    }
    held: dict[int, tuple[int, str]] = {}
    for number, row in enumerate(sheet.iter_rows()):
        cells = [cell if isinstance(cell, str) else value_cell(cell) for cell in row]
        for position in range(len(cells)) if last_row_of else ():
            if (number, position) in last_row_of:
                held[position] = last_row_of[number, position], cells[position]
            elif position in held and number <= held[position][0]:
                cells[position] = held[position][1]
        yield number + 1, cells


def _hidden_notices(archive: zipfile.ZipFile, sheet: str) -> list[Message]:
    """For an xlsx file. calamine does not tell what is hidden."""
    try:
        book, links = (
            ElementTree.fromstring(archive.read(part))
            for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        )
        entry = next(entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(entry.get("Target", "") for entry in links if entry.get("Id") == link)
        content = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    except (KeyError, StopIteration, ElementTree.ParseError):
        return []
    rows = columns = 0
    for found in _HIDDEN.finditer(content):
        tag = content[content.rfind(b"<", 0, found.start()) : content.find(b">", found.end())]
        ends = [int(end) for end in re.findall(rb' m(?:in|ax)="(\d+)"', tag)]
        rows += bool(re.match(rb"<(?:\w+:)?row ", tag))
        if ends and max(ends) < _LAST_COLUMN:  # hiding all the rest only tidies the view
            columns += max(ends) - min(ends) + 1
    hidden = [
        counted(count, noun) for count, noun in ((rows, "hidden row"), (columns, "hidden column")) if count
    ]
    text = f"The sheet has {listed(hidden, 'and')}. What is hidden is read like the rest."
    return [Message(text, "warning", topics.LAYOUT)] if hidden else []
