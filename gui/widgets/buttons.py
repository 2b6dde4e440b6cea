"""The product's buttons. Their text is literal, and their callbacks take no arguments."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QAbstractButton, QMenu, QPushButton, QToolButton

from gui import theme
from gui.widgets.labels import plain_caption, plain_tip

OnClick = Callable[[], object] | None
_ICON_TONES = {"primary": "on_accent", "link": "accent"}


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


def show_caption(tool: QToolButton, is_shown: bool) -> None:
    styles = Qt.ToolButtonStyle
    tool.setToolButtonStyle(styles.ToolButtonTextBesideIcon if is_shown else styles.ToolButtonIconOnly)


def _finish(made: QAbstractButton, tip: str, on_click: OnClick) -> None:
    made.setToolTip(plain_tip(tip))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that the focus ring is for those who use the keyboard
    if on_click:
        made.clicked.connect(lambda: on_click())
