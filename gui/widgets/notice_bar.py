"""Problems and remarks, shown next to their cause."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QBoxLayout, QSizePolicy, QWidget

from engine.messages import Message, Severity
from gui.theme import GAP
from gui.widgets.buttons import OnClick, button, tool_button
from gui.widgets.labels import IconLabel, wrapping
from gui.widgets.layouts import Scrolling, clear, column, panel, row

_TONES = {"info": "accent", "warning": "warning", "error": "danger"}
_SHOWN_FOLDED = 2
_AT_A_TIME = 24  # unfolded by one click; more would be slow to build
_LINES_IN_VIEW = 6  # the rest are scrolled to
_SQUEEZE = 1.4  # two notices that each wrap once are still lower than one above the other
_LONGEST_TEXT = 600


@dataclass(frozen=True)
class Offer:
    """A message with a button or a control that acts on it."""

    message: Message
    action: str = ""
    on_click: OnClick = None
    control: Callable[[], QWidget] | None = None  # makes a widget to stand beside the text, at each rebuild


class NoticeBar(QWidget):
    """Takes no room while it has nothing to say."""

    def __init__(self) -> None:
        super().__init__()
        self._notices: list[Offer] = []
        self._most = _SHOWN_FOLDED
        self._widths: list[int] = []  # that each notice on show needs for one line
        self._lines = column(gap=GAP // 2)
        self._long_list = column(gap=GAP // 2)
        self._scroll = Scrolling(panel(self._long_list))
        self._scroll.hide()
        self.setLayout(column(self._lines, self._scroll, gap=0))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.setAccessibleName("Notices")
        self._tab_place = QWidget(self)  # or the buttons, which are made later, would come last in the window
        self._tab_place.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._tab_place.hide()
        self.hide()

    @property
    def texts(self) -> list[str]:
        return [notice.message.text for notice in self._notices]

    def show_notices(self, notices: Iterable[Message | Offer]) -> None:
        self._notices = [notice if isinstance(notice, Offer) else Offer(notice) for notice in notices]
        self._most = self._most if self._notices else _SHOWN_FOLDED
        clear(self._lines)
        clear(self._long_list)
        shown = self._notices[: self._most]
        scrolls, self._widths = len(shown) > _LINES_IN_VIEW, []
        for place, notice in enumerate(shown, 1):
            self._add_line(self._long_list if scrolls else self._lines, notice, place, len(shown))
        self._scroll.setVisible(scrolls)
        if scrolls:  # half of a line shows that there are more
            line_height = self._long_list.sizeHint().height() / len(shown)
            self._scroll.setFixedHeight(round((_LINES_IN_VIEW - 0.5) * min(line_height, 5 * GAP)))
        for first, second in pairwise([self._tab_place, *self.findChildren(QAbstractButton)]):
            QWidget.setTabOrder(first, second)
        self._arrange()
        self.setVisible(bool(shown))

    def say(self, text: str, severity: Severity = "info", action: str = "", on_click: OnClick = None) -> None:
        self.show_notices([Offer(Message(text, severity), action, on_click)])

    def clear(self) -> None:
        self.show_notices([])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """Side by side where they fit, since height is scarcer than width."""
        fit = (
            len(self._widths) <= _SHOWN_FOLDED and sum(self._widths) <= _SQUEEZE * self.contentsRect().width()
        )
        self._lines.setDirection(
            QBoxLayout.Direction.LeftToRight if fit else QBoxLayout.Direction.TopToBottom
        )
        for place, width in enumerate(self._widths):
            self._lines.setStretch(place, width if fit else 0)

    def _add_line(self, lines: QBoxLayout, notice: Offer, place: int, shown: int) -> None:
        text, severity = notice.message.text, notice.message.severity
        text = text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
        label = wrapping(text=text, selectable=True)
        line = row(IconLabel(severity, _TONES[severity], 16), (label, 1), margin=(GAP, 3, 4, 3))
        if notice.control:
            line.addWidget(notice.control())
        if notice.action:
            line.addWidget(button(notice.action, notice.on_click, role="link"))
        if place == 1 and shown > _SHOWN_FOLDED:
            line.addWidget(button("Fewer", lambda: self._show_most(_SHOWN_FOLDED), role="link"))
        if place == shown and (rest := len(self._notices) - shown):
            more = f"{rest} more" if rest <= _AT_A_TIME else f"{_AT_A_TIME} more of {rest:,}"
            line.addWidget(button(more, lambda: self._show_most(shown + _AT_A_TIME), role="link"))
        dismiss = tool_button("close", "Dismiss", lambda: self._dismiss(notice))
        dismiss.setIconSize(QSize(12, 12))
        line.addWidget(dismiss)
        box = panel(line, f"notice-{severity}")
        lines.addWidget(box)
        box.ensurePolished()
        beside_text = line.sizeHint().width() - label.sizeHint().width()
        self._widths.append(beside_text + label.fontMetrics().horizontalAdvance(text) + GAP)

    def _show_most(self, most: int) -> None:
        self._most = most
        self.show_notices(self._notices)

    def _dismiss(self, notice: Offer) -> None:
        self.show_notices(other for other in self._notices if other is not notice)
