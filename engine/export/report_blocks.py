"""What a report is made of. The PDF and the Word file each set out the same blocks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from engine.diagram.chart import Chart, Inches
from engine.diagram.figure import Paper
from engine.diagram.palette import LIGHT, tint

MARGIN = 0.8  # inches, all round the page
PAGE_HEADROOM = 1.2  # inches that a picture leaves for its heading and caption
CELL_SIDES, LETTER, WIDEST, NARROWEST_WORDS = 0.14, 0.076, 1.8, 1.4  # inches, in a table
LONGEST_NAME = 120  # characters of a column or a class
FIRST_ROWS = 3
WASH = tint(LIGHT.accent, LIGHT, 0.07)
_UNWRITABLE = re.compile("[\x00-\x20\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")

Look = Literal[
    "title", "source", "lead", "heading", "subheading", "body", "note", "caution", "cell", "lesser", "figure"
]


class Typeface(NamedTuple):
    points: float
    colour: str = LIGHT.text
    bold: bool = False
    before: float = 0  # points above and below a paragraph
    after: float = 0


LOOKS: dict[Look, Typeface] = {
    "title": Typeface(22, bold=True, after=3),
    "source": Typeface(9, LIGHT.muted, after=14),
    "lead": Typeface(12, after=9),
    "heading": Typeface(13, LIGHT.accent, bold=True, before=15, after=6),
    "subheading": Typeface(9.5, bold=True, before=12, after=5),
    "body": Typeface(9.5, after=6),
    "note": Typeface(8, LIGHT.muted, before=5, after=5),
    "caution": Typeface(9.5, after=4),
    "cell": Typeface(8),
    "lesser": Typeface(7, LIGHT.muted),
    "figure": Typeface(19, LIGHT.accent, bold=True),
}


def one_line(text: str) -> str:
    """Without line breaks, or the control characters that XML cannot hold."""
    return _UNWRITABLE.sub(" ", text).strip()


@dataclass(frozen=True)
class Passage:
    text: str
    look: Look = "body"


@dataclass(frozen=True)
class KeyFigures:
    """A row of large figures."""

    figures: Sequence[tuple[str, str, str]]  # a label, the figure and its context


class ReportCell(NamedTuple):
    text: str
    lesser: str = ""  # a second line, set smaller
    is_flagged: bool = False


@dataclass(frozen=True)
class ReportTable:
    rows: Sequence[Sequence[ReportCell]]
    headers: Sequence[str] = ()  # without them, the first column names each row's fact
    word_columns: int = 2  # the columns after these hold numbers
    # A line above the headers: each text, and the columns that it covers.
    spans: Sequence[tuple[str, int]] = ()
    marked: frozenset[int] = frozenset()  # rows to shade
    wide_column: int = 1  # takes the room that the others leave

    def keeps_next(self, row: int) -> bool:
        """A page may not end among the first few rows, just before the last, or within a list of facts."""
        together = min(FIRST_ROWS, len(self.rows)) if self.headers else len(self.rows)
        return row < together - 1 or row == len(self.rows) - 2

    def widths(self, whole: float) -> list[float]:
        """Inches for each column, by its longest text."""
        lines = [[ReportCell(name) for name in self.headers]] * bool(self.headers) + [*self.rows]
        widths = [
            min(
                CELL_SIDES + LETTER * max(max(len(cell.text), 0.85 * len(cell.lesser)) for cell in cells),
                WIDEST,
            )
            for cells in zip(*lines, strict=True)
        ]
        others = sum(widths) - widths[self.wide_column]
        squeeze = min(1, (whole - NARROWEST_WORDS) / others)
        widths = [width * squeeze for width in widths]
        widths[self.wide_column] = whole - others * squeeze
        return widths


@dataclass(frozen=True)
class ChartBlock:
    chart: Chart
    height: float  # inches; it is as wide as the text
    description: str


@dataclass(frozen=True)
class TreeBlock:
    paper: Paper  # as wide as the text
    description: str


ReportBlock = Passage | KeyFigures | ReportTable | ChartBlock | TreeBlock


@dataclass(frozen=True)
class DecisionReport:
    title: str
    footer: str
    page: Inches
    blocks: Sequence[ReportBlock]


def text_area(page: Inches) -> Inches:
    return page[0] - 2 * MARGIN, page[1] - 2 * MARGIN


def keeps_with_next(blocks: Sequence[ReportBlock], place: int) -> bool:
    """A page may not end after a heading, nor between a picture and its note."""
    block, after = blocks[place], blocks[place + 1] if place + 1 < len(blocks) else None
    if isinstance(block, Passage):
        return block.look in ("heading", "subheading")
    return isinstance(after, Passage) and after.look == "note"
