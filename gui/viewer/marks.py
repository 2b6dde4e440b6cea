"""What a tree's picture is made of besides its edges: rectangles and lines of text.

The fonts measure the same at every zoom and on every device.
"""

import sys
import threading
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontInfo, QFontMetricsF, QGuiApplication, QPainter, QPen

from engine.diagram.text import Ruler, TextStyle

_BASELINE = 0.36  # of the font size, below the middle of a line
_NO_PEN, _NO_BRUSH = QPen(Qt.PenStyle.NoPen), QBrush()


class _FontCache(threading.local):
    """A QFont keeps state for one thread at a time, so each thread has its own."""

    def __init__(self) -> None:
        self.made: dict[TextStyle, tuple[QFont, QFontMetricsF]] = {}


_fonts = _FontCache()


def ensure_application() -> None:
    """Qt has no fonts without an application; on Linux the usual one needs a display."""
    if QGuiApplication.instance() is None:
        QGuiApplication(["treewright", *(["-platform", "offscreen"] if sys.platform == "linux" else [])])


def font_and_metrics(style: TextStyle) -> tuple[QFont, QFontMetricsF]:
    if style not in _fonts.made:
        family = QFontInfo(QGuiApplication.font()).family()  # SVG needs a real name, not "Sans Serif"
        font = QFont(family)
        font.setPixelSize(style.size)
        font.setBold(style.bold)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)  # its fringes suit only one screen
        _fonts.made[style] = font, QFontMetricsF(font)
    return _fonts.made[style]


def text_width(text: str, style: TextStyle) -> float:
    return font_and_metrics(style)[1].horizontalAdvance(text)


def new_ruler() -> Ruler:
    ensure_application()
    return Ruler(text_width)


class Rectangle(NamedTuple):
    box: QRectF
    radius: float
    fill: str = ""
    outline: str = ""
    weight: float = 1.0
    dashed: bool = False


class TextLine(NamedTuple):
    start: QPointF
    text: str
    style: TextStyle
    colour: str


Shape = Rectangle | TextLine


def left_aligned_lines(
    x: float, top: float, lines: Sequence[str], style: TextStyle, colour: str
) -> list[TextLine]:
    return [
        TextLine(QPointF(x, _baseline(top, n, style)), line, style, colour) for n, line in enumerate(lines)
    ]


def centred_lines(
    middle: float, top: float, lines: Sequence[str], style: TextStyle, colour: str
) -> list[TextLine]:
    return [
        TextLine(QPointF(middle - text_width(line, style) / 2, _baseline(top, n, style)), line, style, colour)
        for n, line in enumerate(lines)
    ]


def _baseline(top: float, line: int, style: TextStyle) -> float:
    return top + (line + 0.5) * style.line + _BASELINE * style.size


@lru_cache(maxsize=2048)
def pen(colour: str, weight: float = 1.0, dashed: bool = False) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return QPen(QColor(colour), weight, style, Qt.PenCapStyle.FlatCap) if colour else _NO_PEN


@lru_cache(maxsize=2048)
def brush(colour: str) -> QBrush:
    return QBrush(QColor(colour)) if colour else _NO_BRUSH


def draw(painter: QPainter, marks: Iterable[Shape]) -> None:
    for mark in marks:
        if isinstance(mark, TextLine):
            painter.setFont(font_and_metrics(mark.style)[0])
            painter.setPen(pen(mark.colour))
            painter.drawText(mark.start, mark.text)
        elif mark.radius or mark.outline:
            painter.setPen(pen(mark.outline, mark.weight, mark.dashed))
            painter.setBrush(brush(mark.fill))
            painter.drawRoundedRect(mark.box, mark.radius, mark.radius)
        else:
            painter.fillRect(mark.box, brush(mark.fill))
