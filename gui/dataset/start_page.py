"""What the Dataset tab shows while no table is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QStyle, QStyleOption, QWidget

from data.examples import EXAMPLES, Example
from gui import recent, theme
from gui.theme import GAP
from gui.widgets.buttons import button, primary_button
from gui.widgets.items import ENTER_KEYS
from gui.widgets.labels import ElidedLabel, IconLabel, Label, plain_tip, wrapping
from gui.widgets.layouts import STRETCH, Scrolling, clear, column, panel, row

_CARDS_ACROSS = 3
_MOST_RECENT = 6
_WIDEST = 1040


class _StartCard(QAbstractButton):
    """A button that opens an example or a recent file, with labels laid out on its face."""

    def __init__(self, name: str, tip: str, on_click: Callable[[], object]) -> None:
        super().__init__()
        theme.set_role(self, "card")
        self.setAccessibleName(name)
        self.setToolTip(plain_tip(tip))
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.clicked.connect(lambda: on_click())

    def sizeHint(self) -> QSize:
        return QWidget.sizeHint(self)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOption()
        option.initFrom(self)
        with QPainter(self) as painter:
            self.style().drawPrimitive(QStyle.PrimitiveElement.PE_Widget, option, painter, self)


class _DropArea(QWidget):
    """The outline that invites a drop. The window itself accepts a file that is dropped anywhere."""

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            edge = QColor(colours.accent)
            edge.setAlphaF(0.55)
            painter.setPen(QPen(edge, 1.5, Qt.PenStyle.DashLine))
            painter.setBrush(QColor(colours.surface))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 12, 12)


class StartPage(QWidget):
    open_requested = Signal(object)  # a Path, or None to ask for one
    paste_requested = Signal()
    new_table_requested = Signal()
    example_requested = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.cards = {example.key: self._example_card(example) for example in EXAMPLES}
        self._recent = _grid([])
        self._recent_part = panel(column(Label("Recent", "heading"), self._recent))
        exercises, real = (
            [self.cards[e.key] for e in EXAMPLES if e.is_exercise == kind] for kind in (True, False)
        )
        examples = (
            column(Label("Or start with a textbook exercise", "heading"), _grid(exercises)),
            column(Label("Or with real data", "heading"), _grid(real, len(real))),
        )
        content = panel(column(self._drop_area(), self._recent_part, *examples, gap=2 * GAP))
        content.setMaximumWidth(_WIDEST)
        centred = column(
            STRETCH, row(STRETCH, (content, 1000), STRETCH, gap=0), STRETCH, margin=2 * GAP, gap=0
        )
        self.setLayout(column(Scrolling(panel(centred))))
        recent.changed.connect(self._show_recent)
        self._show_recent()

    def _drop_area(self) -> QWidget:
        self.open_button = primary_button("Open…", partial(self.open_requested.emit, None), "open")
        self.paste_button = button(
            "Paste", self.paste_requested.emit, "paste", "A table copied from a spreadsheet or a web page"
        )
        self.new_button = button("New table", self.new_table_requested.emit, "new-table", "Type one in")
        lines = (
            [IconLabel("table", "accent", 36)],
            [Label("Drop a table here", "title")],
            [
                Label(
                    "CSV, Excel, SPSS, Stata, SAS, ARFF and more. Your file is never changed.",
                    "muted",
                )
            ],
        )
        buttons = row(
            STRETCH, self.open_button, self.paste_button, self.new_button, STRETCH, margin=(0, GAP, 0, 0)
        )
        area = _DropArea()
        area.setLayout(
            column(*(row(STRETCH, *line, STRETCH) for line in lines), buttons, gap=4, margin=3 * GAP)
        )
        return area

    def _example_card(self, example: Example) -> _StartCard:
        about = "\n".join(filter(None, (example.story, example.credit)))
        card = _StartCard(
            f"Example: {example.title}", about, partial(self.example_requested.emit, example.key)
        )
        card.setAccessibleDescription(about)
        title = row(Label(example.title, "heading"), STRETCH, Label(example.shape, "muted"))
        story = Label(example.story, wrap=True)
        card.setLayout(
            column(title, story, STRETCH, wrapping("muted", example.credit), gap=2, margin=(12, GAP, 12, GAP))
        )
        return card

    def _recent_card(self, path: Path) -> _StartCard:
        card = _StartCard(f"Open {path.name}", str(path), partial(self.open_requested.emit, path))
        folder = ElidedLabel(path.parent.name, "muted")
        card.setLayout(
            row(IconLabel("file"), ElidedLabel(path.name), STRETCH, folder, margin=(12, GAP, 12, GAP))
        )
        return card

    def _show_recent(self) -> None:
        paths = recent.recent_files()[:_MOST_RECENT]
        clear(self._recent)
        for place, path in enumerate(paths):
            self._recent.addWidget(self._recent_card(path), *divmod(place, _CARDS_ACROSS))
        self._recent_part.setVisible(bool(paths))


def _grid(cards: list[_StartCard], across: int = _CARDS_ACROSS) -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(GAP)
    for place in range(across):
        grid.setColumnStretch(place, 1)
    for place, card in enumerate(cards):
        grid.addWidget(card, *divmod(place, across))
    return grid
