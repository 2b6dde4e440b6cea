"""An answer's outputs as a picture: a bar for each likely class, or a value's place in its range."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.arrays import Floats
from engine.diagram.palette import class_colour
from engine.table.schema import Schema
from engine.tree.tree import likeliest
from engine.words import counted, percent, short_number
from gui import theme
from gui.theme import GAP
from gui.widgets.items import LEFT, RIGHT
from gui.widgets.labels import plain_tip

_MOST_BARS = 4
_MOST_IN_TIP = 30
_THICKNESS = 10


def answer_colour(schema: Schema, outputs: Floats) -> str:
    """Empty for a number, which has no class."""
    return "" if schema.is_regression else class_colour(int(likeliest(outputs)))


class Bars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Probabilities")
        self.shares: list[tuple[str, float, str]] = []  # each bar's name, length and colour
        self._gauge: tuple[float, float, float] | None = None  # the lowest, the value and the highest
        self._is_faded = False
        theme.changed.connect(self.update)

    def show_outputs(self, schema: Schema, outputs: Floats | None, is_faded: bool = False) -> None:
        self.shares, self._gauge, self._is_faded, told = [], None, is_faded, ""
        if outputs is not None and not schema.is_regression:
            order = np.argsort(-outputs, kind="stable").tolist()
            shares = [(schema.classes[code], float(outputs[code]), class_colour(code)) for code in order]
            told = "\n".join(f"{name}: {percent(share)}" for name, share, _ in shares[:_MOST_IN_TIP])
            if len(shares) <= _MOST_BARS:  # few enough to keep their places as the user types
                self.shares = [shares[order.index(code)] for code in range(len(shares))]
            else:
                self.shares = shares[: np.count_nonzero(outputs)]
            if len(self.shares) > _MOST_BARS:
                rest = self.shares[_MOST_BARS - 1 :]
                others = (counted(len(rest), "other"), sum(share for _, share, _ in rest), "")
                self.shares[_MOST_BARS - 1 :] = [others]
        elif outputs is not None and schema.target.span:
            self._gauge = (schema.target.span[0], float(outputs[0]), schema.target.span[1])
        self.setToolTip(plain_tip(told))
        self.setAccessibleDescription(told)
        self.setFixedHeight(self._line_height() * max(len(self.shares), 2))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(0.55 if self._is_faded else 1)
            if self._gauge:
                self._paint_gauge(painter, *self._gauge)
            elif self.shares:
                self._paint_shares(painter)

    def _line_height(self) -> int:
        return self.fontMetrics().height() + 6

    def _paint_shares(self, painter: QPainter) -> None:
        metrics, height, colours = self.fontMetrics(), self._line_height(), theme.colours()
        widest = max(metrics.horizontalAdvance(name[:200]) for name, _, _ in self.shares)
        names, figures = min(widest + 2, self.width() * 2 // 5), metrics.horizontalAdvance("<00.0%")
        for place, (name, share, colour) in enumerate(self.shares):
            line = QRectF(0, place * height, self.width(), height)
            painter.setPen(QColor(colours.text if share > 0 else colours.muted))
            one_line = name[:200].replace("\n", " ")
            painter.drawText(line, LEFT, metrics.elidedText(one_line, Qt.TextElideMode.ElideRight, names))
            painter.drawText(line, RIGHT, percent(share))
            _paint_bar(painter, line.adjusted(names + GAP, 0, -figures, 0), share, colour or colours.muted)

    def _paint_gauge(self, painter: QPainter, low: float, value: float, high: float) -> None:
        colours, height = theme.colours(), self._line_height()
        share = min(max((value - low) / (high - low), 0), 1) if high > low else 0.5
        track = QRectF(0, 0, self.width(), height)
        _paint_bar(painter, track, 0, "")
        painter.setBrush(QColor(colours.accent))
        painter.drawEllipse(QPointF(GAP + share * (self.width() - 2 * GAP), height / 2), GAP, GAP)
        painter.setPen(QColor(colours.muted))
        captions = track.translated(0, height)
        painter.drawText(captions, LEFT, short_number(low))
        painter.drawText(captions, Qt.AlignmentFlag.AlignCenter, "training range")
        painter.drawText(captions, RIGHT, short_number(high))


def _paint_bar(painter: QPainter, room: QRectF, share: float, colour: str) -> None:
    bar = QRectF(room.left(), room.center().y() - _THICKNESS / 2, room.width(), _THICKNESS)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.colours().raised))
    painter.drawRoundedRect(bar, 3, 3)
    if share > 0:
        bar.setWidth(max(2, share * room.width()))
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(bar, 3, 3)
