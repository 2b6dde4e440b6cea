"""Lines of positioned text, and pages of them as a PDF. The report and the worked solution are set in these.

Lengths are in pixels, 96 to the inch.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPageSize, QPainter, QTextLayout, QTextOption

from engine.diagram.figure import Paper
from engine.diagram.palette import LIGHT, Colours
from engine.words import clipped
from engine.work import Progress
from gui.viewer.image_files import pdf_writer
from gui.viewer.painter import PaperPainter

LONGEST_TEXT = 2000  # characters of one paragraph or cell
MOST_KEPT_TOGETHER = 0.5  # of a column's height, in text


@dataclass(frozen=True)
class TypesetMark:
    """Text whose baseline starts at (x, y), or without a font a filled rectangle."""

    x: float
    y: float
    tone: str  # a field of Colours, or a colour
    text: str = ""
    font: QFont | None = None
    size: tuple[float, float] = (0, 0)


@dataclass
class TypesetLine:
    """What a page never breaks: marks placed about a baseline at y = 0."""

    marks: list[TypesetMark] = field(default_factory=list)
    width: float = 0
    ascent: float = 0
    descent: float = 0
    space_above: float = 0  # except at the top of a page
    keeps_next: bool = False  # a page may not end here
    header: Sequence["TypesetLine"] = ()  # repeated above it at the top of a page
    parts: list[tuple[float, "TypesetLine"]] = field(default_factory=list)  # at an offset; shared, not copied
    picture: Paper | QImage | None = None  # stands on the baseline, and fills `width` and `ascent`

    @property
    def height(self) -> float:
        return self.space_above + self.ascent + self.descent

    def append(self, other: "TypesetLine") -> None:
        self.parts.append((self.width, other))
        self.width += other.width
        self.ascent, self.descent = max(self.ascent, other.ascent), max(self.descent, other.descent)

    def placed(self, left: float = 0) -> Iterator[tuple[float, TypesetMark]]:
        """Every mark, with its x."""
        yield from ((left + mark.x, mark) for mark in self.marks)
        for offset, part in self.parts:
            yield from part.placed(left + offset)

    def paint(self, painter: QPainter, top: float, colours: Colours) -> None:
        top += self.space_above
        painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)  # also where a line starts in Hebrew
        for x, mark in self.placed():
            colour, y = QColor(getattr(colours, mark.tone, mark.tone)), top + self.ascent + mark.y
            if mark.font is None:
                painter.fillRect(QRectF(x, round(y), *mark.size), colour)
            else:
                painter.setFont(mark.font)
                painter.setPen(colour)
                painter.drawText(QPointF(x, y), mark.text)
        if isinstance(self.picture, QImage):
            painter.drawImage(QRectF(0, top, self.width, self.ascent), self.picture)
        elif self.picture:
            painter.save()
            painter.translate(0, top)
            PaperPainter(self.picture).paint(painter, 1.0)
            painter.restore()


def sized(font: QFont, pixels: float, bold: bool = False, italic: bool = False) -> QFont:
    font = QFont(font)
    font.setPixelSize(round(pixels))
    font.setBold(bold)
    font.setItalic(italic)
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)  # widths hold at any scale
    return font


def wrapped(text: str, font: QFont, tone: str, width: float, align: float = 0) -> list[TypesetLine]:
    """A paragraph's lines. `align` is 0 for the left of `width`, 0.5 for its middle and 1 for its right."""
    text = clipped(" ".join(text.split()), LONGEST_TEXT)
    layout, option, metrics = QTextLayout(text, font), QTextOption(), QFontMetricsF(font)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    units, lines = text.encode("utf-16-le"), []  # Qt counts in these
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        start, end = 2 * line.textStart(), 2 * (line.textStart() + line.textLength())
        words, length = units[start:end].decode("utf-16-le").rstrip(), line.naturalTextWidth()
        mark = TypesetMark(align * (width - length), 0, tone, words, font)
        lines.append(TypesetLine([mark], length, metrics.ascent() + 1, metrics.descent() + 1))
    layout.endLayout()
    return lines


class TypesetCell(NamedTuple):
    left: float
    lines: Sequence[TypesetLine]  # from `wrapped`


def table_row(cells: Iterable[TypesetCell], padding: float) -> TypesetLine:
    """Cells side by side as one line, with `padding` above and below. Its baseline is its top."""
    row = TypesetLine()
    for left, lines in cells:
        top = padding
        for line in lines:
            row.marks += [replace(mark, x=left + mark.x, y=top + line.ascent) for mark in line.marks]
            top += line.height
        row.descent = max(row.descent, math.ceil(top + padding))  # or shaded rows would have gaps
    return row


def in_columns(lines: Iterable[TypesetLine], height: float) -> list[list[TypesetLine]]:
    """Fill columns of this height in turn, keeping together the lines that ask for it."""
    columns: list[list[TypesetLine]] = [[]]
    for first, *rest in _kept_together(lines, height):
        if columns[-1] and _height([*columns[-1], first, *rest]) > height:
            columns.append([*first.header])
            first = replace(first, space_above=0)
        columns[-1] += [first, *rest]
    return columns


def _kept_together(lines: Iterable[TypesetLine], height: float) -> Iterator[list[TypesetLine]]:
    group: list[TypesetLine] = []
    for line in lines:
        if group and _height([*group, line]) > height:
            yield group
            group = []
        group.append(line)
        text_height = _height(each for each in group if each.picture is None)
        if not line.keeps_next or text_height > MOST_KEPT_TOGETHER * height:
            yield group
            group = []
    if group:
        yield group


def _height(lines: Iterable[TypesetLine]) -> float:
    return sum(line.height for line in lines)


class PageColumn(NamedTuple):
    left: float
    top: float
    lines: Sequence[TypesetLine]


def paint_page(painter: QPainter, page: Iterable[PageColumn]) -> None:
    for left, top, lines in page:
        painter.save()
        painter.translate(left, 0)
        for line in lines:
            line.paint(painter, top, LIGHT)
            top += line.height
        painter.restore()


def pages_pdf(
    pages: Sequence[Iterable[PageColumn]], size: QPageSize, title: str, progress: Progress
) -> bytes:
    buffer = QBuffer()
    writer = pdf_writer(buffer, size, title)
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for number, page in enumerate(pages):
            progress.step(number / len(pages))
            if number:
                writer.newPage()
            paint_page(painter, page)
    return bytes(buffer.data().data())
