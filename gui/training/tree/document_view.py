"""A typeset document on screen."""

from itertools import accumulate

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QGuiApplication, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from engine.explain.document import Document, markdown, plain_text
from gui import theme
from gui.training.tree.typeset import Typesetter
from gui.viewer.pages import TypesetLine


class DocumentView(QWidget):
    """As tall as its document is at its width. Copy gives Markdown."""

    def __init__(self, name: str, pixels: int = 0) -> None:
        """Its text is `pixels` high, or as high as the window's."""
        super().__init__()
        self._pixels = pixels
        self.document: Document = ()
        self._settings: dict[int, list[TypesetLine]] = {}  # by width
        self._typesetter: Typesetter | None = None
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Minimum)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        theme.changed.connect(self.update)

    def show_document(self, document: Document) -> None:
        self.document, self._settings, self._typesetter = document, {}, None
        self.setAccessibleDescription(plain_text(document))
        self.setVisible(bool(document))
        self.updateGeometry()
        self.update()

    def copy(self) -> None:
        QGuiApplication.clipboard().setText(markdown(self.document))

    def sizeHint(self) -> QSize:
        return QSize(200, 0)

    def heightForWidth(self, width: int) -> int:
        return round(sum(line.height for line in self._lines(width))) + 1

    def paintEvent(self, event: QPaintEvent) -> None:
        lines, exposed = self._lines(self.width()), event.rect()
        with QPainter(self) as painter:
            if self.hasFocus() and self.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange):
                painter.fillRect(self.rect(), QColor(theme.colours().raised))
            painter.setOpacity(1 if self.isEnabled() else 0.35)
            for line, bottom in zip(lines, accumulate(line.height for line in lines), strict=True):
                if bottom >= exposed.top() and bottom - line.height <= exposed.bottom():
                    line.paint(painter, round(bottom - line.height), theme.colours())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(theme.icon("copy"), "Copy as Markdown", self.copy)
        menu.popup(event.globalPos())

    def _lines(self, width: int) -> list[TypesetLine]:
        if width not in self._settings:
            # A layout asks about two or three widths in turn; a drag passes through hundreds.
            self._settings = dict(list(self._settings.items())[-3:])
            self._typesetter = self._typesetter or Typesetter(
                self.font(), self._pixels or self.fontInfo().pixelSize(), width
            )
            self._typesetter.width = width
            self._settings[width] = list(self._typesetter.lines(self.document))
        return self._settings[width]
