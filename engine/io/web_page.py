"""The largest table in HTML: a paste from a web page, or a page saved with a spreadsheet's extension."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from html.parser import HTMLParser

from engine.io.limits import MOST_COLUMNS, check_size
from engine.io.options import ReadOptions
from engine.io.rows import LineError, RawSheet, sheet_of_rows
from engine.work import Progress

_UNSEEN = ("style", "script", "caption")
_HIDDEN = re.compile(r"display: *none")  # such as a key to sort by
_CITATION = re.compile(r"\[(?:\d+|[a-z]|note \d+)\]")
_FEED = 100_000  # characters between looks at Cancel


def web_sheet(name: str, blocks: Iterable[str], encoding: str | None, progress: Progress) -> RawSheet | None:
    """None if there is no table."""
    parser = _TableParser(name)
    try:
        for block in blocks:
            for start in range(0, len(block), _FEED):
                progress.check()
                parser.feed(block[start : start + _FEED])
        parser.close()
    except AssertionError as error:  # how html.parser reports a broken <![ section
        raise LineError(name, parser.getpos()[0], "is not valid HTML.") from error
    rows = max(
        (table.finished() for table in parser.tables), key=lambda rows: sum(map(len, rows)), default=[]
    )
    if not any(map(any, rows)):
        return None
    return sheet_of_rows(name, lambda: enumerate(rows, 1), ReadOptions(encoding))


@dataclass
class _HtmlCell:
    parts: list[str]
    rows_left: int = 1


@dataclass
class _HtmlTable:
    rows: list[list[_HtmlCell]] = field(default_factory=list)
    spanning: dict[int, _HtmlCell] = field(
        default_factory=dict
    )  # by column: cells that reach into later rows
    cell: _HtmlCell | None = None

    def start_row(self) -> None:
        self.rows.append([])
        self.cell = None
        self._carry_down()

    def start_cell(self, across: int, down: int) -> None:
        if not self.rows:
            self.start_row()
        row, self.cell = self.rows[-1], _HtmlCell([], down - 1)
        for cell in (self.cell, *(_HtmlCell([], down - 1) for _ in range(across - 1))):
            if down > 1:
                self.spanning[len(row)] = cell
            row.append(cell)
        self._carry_down()

    def _carry_down(self) -> None:
        row = self.rows[-1]
        while (cell := self.spanning.get(len(row))) and cell.rows_left:
            cell.rows_left -= 1
            row.append(cell)

    def finished(self) -> list[list[str]]:
        rows = [[" ".join("".join(cell.parts).split()) for cell in row] for row in self.rows]
        width = max(map(len, rows), default=0)
        return [row + [""] * (width - len(row)) for row in rows]


class _TableParser(HTMLParser):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.tables: list[_HtmlTable] = []
        self._name = name
        self._open: list[_HtmlTable] = []
        self._unseen = ""
        self._raised = 0  # where in the cell a superscript began
        self._widest = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # A selection copied from a page may begin inside its table.
        if tag == "table" or (tag in ("tr", "td", "th") and not self._open):
            self.tables.append(_HtmlTable())
            self._open.append(self.tables[-1])
        if tag in _UNSEEN or (tag in ("span", "div") and _HIDDEN.search(dict(attrs).get("style") or "")):
            self._unseen = tag
        elif tag == "tr":
            self._unseen = ""
            self._open[-1].start_row()
        elif tag in ("td", "th"):
            table, spans, self._unseen = self._open[-1], dict(attrs), ""
            table.start_cell(_span(spans.get("colspan")), _span(spans.get("rowspan")))
            self._widest = max(self._widest, len(table.rows[-1]))
            check_size(self._name, len(table.rows), self._widest)
        elif tag in ("br", "p", "div", "li"):
            self.handle_data(" ")
        elif tag == "sup" and (cell := self._cell()):
            self._raised = len(cell.parts)

    def handle_endtag(self, tag: str) -> None:
        if tag == self._unseen:
            self._unseen = ""
        elif tag == "table" and self._open:
            self._open.pop()
        elif tag in ("td", "th") and self._open:
            self._open[-1].cell = None
        elif (
            tag == "sup"
            and (cell := self._cell())
            and _CITATION.fullmatch("".join(cell.parts[self._raised :]))
        ):
            del cell.parts[self._raised :]

    def handle_data(self, data: str) -> None:
        if not self._unseen and (cell := self._cell()):
            cell.parts.append(data)

    def _cell(self) -> _HtmlCell | None:
        return self._open[-1].cell if self._open else None


def _span(text: str | None) -> int:
    return min(max(int(text), 1), MOST_COLUMNS) if text and text.isdecimal() and len(text) < 9 else 1
