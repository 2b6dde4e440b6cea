"""The look of the window: light or dark colours, the style sheet and the icons."""

from dataclasses import asdict
from functools import cache
from string import Template

from PySide6.QtCore import QObject, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QWidget

from engine.diagram.palette import DARK, LIGHT, Colours, mix, tint
from gui.preferences import preferences
from resources import RESOURCES

GAP = 8
_SMALLEST_POINT_SIZE = 10
_SCHEMES = {"system": Qt.ColorScheme.Unknown, "light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}


class _Theme(QObject):
    changed = Signal()
    colours = LIGHT


_theme = _Theme()
changed = _theme.changed


def colours() -> Colours:
    return _theme.colours


def choice() -> str:
    """One of "system", "light" and "dark"."""
    remembered = str(preferences().value("appearance"))
    return remembered if remembered in _SCHEMES else "system"


def choose(appearance: str) -> None:
    preferences().setValue("appearance", appearance)
    QApplication.styleHints().setColorScheme(_SCHEMES[appearance])  # the title bar and native dialogs
    _follow_choice()


def install(application: QApplication) -> None:
    application.setStyle("Fusion")
    font = application.font()
    font.setPointSizeF(max(font.pointSizeF(), _SMALLEST_POINT_SIZE))
    application.setFont(font)
    application.styleHints().setColorScheme(_SCHEMES[choice()])
    application.styleHints().colorSchemeChanged.connect(_follow_choice)
    application.setPalette(_palette(colours()))
    _follow_choice()


def apply_style(window: QWidget) -> None:
    """Style a window, with its dialogs and menus.

    A sheet on the whole application would restyle a panel each time it is put inside another, which makes
    building a tab four times slower.
    """
    window.setProperty("styled", True)
    window.setStyleSheet(_style_sheet(colours(), QApplication.font().pointSizeF()))


def set_role(widget: QWidget, role: str) -> None:
    """Give a widget one of the looks that the style sheet names."""
    if (widget.property("role") or "") == role:
        return
    widget.setProperty("role", role)
    if role in ("card", "side", "bar"):
        widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
    if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


@cache
def icon(name: str, tone: str = "text") -> QIcon:
    """A line icon in one of the theme's colours, which it keeps up with."""
    return QIcon(_LineIcon((RESOURCES / "icons" / f"{name}.svg").read_text(encoding="utf-8"), tone))


@cache
def swatch(colour: str) -> QIcon:
    dot = f'<svg viewBox="0 0 24 24"><circle cx="12" cy="12" r="8" fill="{colour}"/></svg>'
    return QIcon(_LineIcon(dot, "text"))


class _LineIcon(QIconEngine):
    def __init__(self, drawing: str, tone: str) -> None:
        super().__init__()
        self._drawing, self._tone = drawing, tone

    def clone(self) -> QIconEngine:
        return _LineIcon(self._drawing, self._tone)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        ink = _faint(colours()) if mode == QIcon.Mode.Disabled else getattr(colours(), self._tone)
        return _drawn(self._drawing.replace("currentColor", ink), size.width(), size.height())

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        side = min(rect.width(), rect.height())
        square = QRect(0, 0, side, side)
        square.moveCenter(rect.center())
        painter.drawPixmap(
            square, self.pixmap(square.size() * painter.device().devicePixelRatioF(), mode, state)
        )


@cache
def _drawn(drawing: str, width: int, height: int) -> QPixmap:
    """The drawing is square; spare width is a gap on its right, and spare height one above."""
    side = min(width, height)
    pixmap = QPixmap(max(width, 1), max(height, 1))
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(drawing.encode()).render(painter, QRectF(0, height - side, side, side))
    return pixmap


def _follow_choice() -> None:
    scheme = QApplication.styleHints().colorScheme() if choice() == "system" else _SCHEMES[choice()]
    wanted = DARK if scheme == Qt.ColorScheme.Dark else LIGHT
    if wanted is colours():
        return
    _theme.colours = wanted
    windows = [window for window in QApplication.topLevelWidgets() if window.property("styled")]
    for window in windows:
        window.setStyleSheet("")  # replacing one sheet with another restyles each widget many times over
    QApplication.setPalette(_palette(wanted))
    for window in windows:
        apply_style(window)
    changed.emit()


def _faint(shades: Colours) -> str:
    return mix(shades.muted, shades.surface, 0.35)


def _palette(shades: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(shades.surface), QColor(shades.background))
    inks = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for colour, roles in (
        (shades.text, inks),
        (shades.surface, (role.Base, role.ToolTipBase)),
        (shades.raised, (role.AlternateBase,)),
        (shades.border, (role.Mid, role.Dark)),
        (shades.muted, (role.PlaceholderText,)),
        (shades.accent, (role.Highlight, role.Accent, role.Link, role.LinkVisited)),
        (shades.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in inks:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(_faint(shades)))
    return palette


def _style_sheet(shades: Colours, point_size: float) -> str:
    return Template((RESOURCES / "style.qss").read_text(encoding="utf-8")).substitute(
        asdict(shades),
        scheme="dark" if shades.dark else "light",
        controls=(RESOURCES / "controls").as_posix(),
        title_size=f"{point_size * 1.8:.1f}pt",
        headline_size=f"{point_size * 1.3:.1f}pt",
        faint=_faint(shades),
        outline=mix(shades.border, shades.muted, 0.18),
        hover=f"#24{shades.muted[1:]}",
        stripe=mix(shades.surface, shades.raised, 0.45),
        track=shades.background if shades.dark else mix(shades.raised, shades.border, 0.35),
        thumb=shades.border if shades.dark else shades.surface,
        focus_edge=mix(shades.border, shades.accent, 0.55),
        accent_hover=mix(shades.accent, shades.text, 0.18),
        info_wash=tint(shades.accent, shades, 0.11),
        warning_wash=tint(DARK.warning, shades, 0.2),
        danger_wash=tint(shades.danger, shades, 0.14),
        drop_wash=f"#e6{shades.selection[1:]}",
    )
