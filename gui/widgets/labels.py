"""Labels, icons and read-only text. Text stays text: Qt would read `<b>` as markup and `&` as a shortcut."""

import html

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QFontDatabase, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QPlainTextEdit, QToolTip, QWidget

from gui import theme

_LONGEST_TIP = 2_000
_LONGEST_UNWRAPPED_TIP = 60


def plain_tip(text: str) -> str:
    if len(text) > _LONGEST_TIP:
        text = text[:_LONGEST_TIP] + "…"
    wrapping = "pre-wrap" if len(text) > _LONGEST_UNWRAPPED_TIP else "pre"
    return f'<p style="white-space: {wrapping}">{html.escape(text)}</p>' if text else ""


def plain_caption(text: str) -> str:
    return text.replace("&", "&&")


class Label(QLabel):
    def __init__(self, text: str = "", role: str = "", wrap: bool = False, selectable: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        theme.set_role(self, role)
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def say(self, text: str) -> None:
        """For a label that takes no room while it has no text."""
        self.setText(text)
        self.setVisible(bool(text))


def wrapping(role: str = "", text: str = "", selectable: bool = False) -> Label:
    label = Label(text, role, wrap=True, selectable=selectable)
    label.setMinimumWidth(1)  # one long word must not widen the panel
    return label


class ElidedLabel(Label):
    """One line that ends in "…" where it does not fit, and then shows the whole text as its tooltip."""

    def sizeHint(self) -> QSize:
        margins = self.contentsMargins()
        width = self.fontMetrics().horizontalAdvance(self._line()) + margins.left() + margins.right() + 2
        return QSize(width, self.minimumSizeHint().height())

    def minimumSizeHint(self) -> QSize:
        margins = self.contentsMargins()
        return QSize(0, self.fontMetrics().height() + margins.top() + margins.bottom())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and not self.toolTip() and self._shown() != self.text():
            assert isinstance(event, QHelpEvent)
            QToolTip.showText(event.globalPos(), plain_tip(self.text()), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment(), self._shown())

    def _line(self) -> str:
        return self.text()[:_LONGEST_TIP].replace("\n", " ")

    def _shown(self) -> str:
        room = self.contentsRect().width()
        return self.fontMetrics().elidedText(self._line(), Qt.TextElideMode.ElideRight, room)


class IconLabel(QWidget):
    """An icon on its own. `tone` names one of the theme's colours."""

    def __init__(self, name: str, tone: str = "muted", side: int = 18) -> None:
        super().__init__()
        self._icon = theme.icon(name, tone)
        self.setFixedSize(side, side)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


def code_view(name: str, text: str = "") -> QPlainTextEdit:
    """Read-only text in a fixed-width font."""
    view = QPlainTextEdit(text, readOnly=True, tabChangesFocus=True)
    view.setAccessibleName(name)
    view.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    view.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    return view
