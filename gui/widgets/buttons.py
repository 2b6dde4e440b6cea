"""Buttons, and the switches made of them. Their text is literal, and their callbacks take no arguments."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QFrame,
    QLabel,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from gui import theme
from gui.theme import GAP
from gui.widgets.labels import ElidedLabel, IconLabel, plain_caption, plain_tip, wrapping
from gui.widgets.layouts import column, row

OnClick = Callable[[], object] | None
_ICON_TONES = {"primary": "on_accent", "link": "accent"}
_ICON_SIDE, _WIDEST_BESIDE = 14, 100  # pixels


def button(text: str, on_click: OnClick = None, icon: str = "", tip: str = "", role: str = "") -> QPushButton:
    made = QPushButton(plain_caption(text))
    if icon:
        made.setIcon(theme.icon(icon, _ICON_TONES.get(role, "text")))
        made.setIconSize(QSize(19 if text else 16, 16))
    if role == "link":
        made.setCursor(Qt.CursorShape.PointingHandCursor)
    theme.set_role(made, role)
    _finish(made, tip, on_click)
    return made


def primary_button(text: str, on_click: OnClick = None, icon: str = "", tip: str = "") -> QPushButton:
    return button(text, on_click, icon, tip, "primary")


def menu_button(text: str, menu: QMenu) -> QPushButton:
    made = button(text, role="menu")
    if menu.parent() is None:
        menu.setParent(made, menu.windowFlags())
    made.setMenu(menu)
    return made


def tool_button(
    icon: str, name: str, on_click: OnClick = None, show_text: bool = False, checkable: bool = False
) -> QToolButton:
    made = QToolButton()
    made.setIcon(theme.icon(icon))
    made.setIconSize(QSize(18, 18))
    made.setText(plain_caption(name))
    made.setAccessibleName(name)
    made.setCheckable(checkable)
    show_caption(made, show_text)
    _finish(made, "" if show_text else name, on_click)
    return made


def menu_tool_button(icon: str, name: str, menu: QMenu, show_text: bool = False) -> QToolButton:
    made = tool_button(icon, name, show_text=show_text)
    made.setMenu(menu)
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return made


def list_box(name: str, letters: int = 8) -> QComboBox:
    """A drop-down list that asks for the width of so many letters, however long its entries are."""
    box = QComboBox(maxVisibleItems=20, minimumContentsLength=letters)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setAccessibleName(name)
    return box


def show_caption(tool: QToolButton, is_shown: bool) -> None:
    styles = Qt.ToolButtonStyle
    tool.setToolButtonStyle(styles.ToolButtonTextBesideIcon if is_shown else styles.ToolButtonIconOnly)


def _finish(made: QAbstractButton, tip: str, on_click: OnClick) -> None:
    made.setToolTip(plain_tip(tip))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that the focus ring is for those who use the keyboard
    if on_click:
        made.clicked.connect(lambda: on_click())


class Segmented(QFrame):
    """A switch between a few views of one thing."""

    chosen = Signal(int)

    def __init__(self, labels: Sequence[str], name: str) -> None:
        super().__init__()
        theme.set_role(self, "segments")
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.buttons = [button(label, role="segment") for label in labels]
        self._group = QButtonGroup(self)
        for index, segment in enumerate(self.buttons):
            segment.setCheckable(True)
            self._group.addButton(segment, index)
        self._group.idToggled.connect(self._announce)
        self.choose(0)
        self.setLayout(row(*self.buttons, gap=0, margin=2))

    @property
    def index(self) -> int:
        return self._group.checkedId()

    def choose(self, index: int) -> None:
        self.buttons[index].setChecked(True)

    def _announce(self, index: int, checked: bool) -> None:
        if checked:
            if any(segment.hasFocus() for segment in self.buttons):  # or two would look chosen
                self.buttons[index].setFocus()
            for segment in self.buttons:  # Tab stops at the chosen one, and the arrow keys reach the rest
                segment.setFocusPolicy(
                    Qt.FocusPolicy.TabFocus if segment.isChecked() else Qt.FocusPolicy.NoFocus
                )
            self.chosen.emit(index)


class Fold(QWidget):
    """A heading that opens to show what is rarely needed."""

    toggled = Signal(bool)

    def __init__(self, title: str, content: QWidget, opened: bool = False) -> None:
        super().__init__()
        self._content = content
        self.button = button(title, role="fold")
        self.button.setCheckable(True)
        self.button.setChecked(opened)
        self.button.toggled.connect(self._show_state)
        self.button.toggled.connect(self.toggled)
        self.setLayout(column(self.button, content, gap=theme.GAP // 2))
        self._show_state()

    @property
    def is_open(self) -> bool:
        return self.button.isChecked()

    def set_open(self, opened: bool) -> None:
        self.button.setChecked(opened)

    def set_title(self, title: str) -> None:
        self.button.setText(plain_caption(title))

    def _show_state(self) -> None:
        self.button.setIcon(theme.icon("chevron-down" if self.is_open else "chevron-right", "muted"))
        self._content.setVisible(self.is_open)


class TextButton(QPushButton):
    """A button whose text wraps, with an arrow to what it leads to: beside the text if short, else below."""

    def __init__(self, text: str = "", margin: int = GAP) -> None:
        super().__init__()
        self._label, self._dot, self._result = wrapping(), QLabel(), ElidedLabel(role="heading")
        arrow = IconLabel("arrow-right", "accent", _ICON_SIDE)
        ending = row(arrow, self._dot, (self._result, 1), gap=GAP // 2)
        self._line = row((self._label, 1), ending, gap=GAP // 2, margin=(GAP + 2, margin, GAP + 2, margin))
        self.setLayout(self._line)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAutoDefault(True)  # so that Enter presses it
        theme.set_role(self, "choice")
        self.set_text(text)

    def set_text(self, text: str, result: str = "", colour: str = "") -> None:
        self._label.setText(text)
        self._result.say(result)
        is_long = self._result.sizeHint().width() > _WIDEST_BESIDE
        self._line.setDirection(
            QBoxLayout.Direction.TopToBottom if is_long else QBoxLayout.Direction.LeftToRight
        )
        self._dot.setVisible(bool(colour))
        if colour:
            self._dot.setPixmap(
                theme.swatch(colour).pixmap(QSize(_ICON_SIDE, _ICON_SIDE), self.devicePixelRatioF())
            )
        self.setAccessibleName(f"{text}: {result}" if result else text)

    def sizeHint(self) -> QSize:
        return self._line.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._line.minimumSize()
