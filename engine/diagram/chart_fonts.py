"""Fonts for charts. matplotlib falls back only along the families that it is given."""

import logging
from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_DESKTOP_FAMILIES = ("Segoe UI", "Noto Sans", "Arial")
_BUNDLED_FAMILY = "DejaVu Sans"
# Many fallback fonts have no bold, which is no cause for a warning.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


@cache
def house_families() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return [*[name for name in _DESKTOP_FAMILIES if name in installed][:1], _BUNDLED_FAMILY]


def cover_every_script(figure: Figure) -> None:
    """Give the figure's text the installed fonts that its characters need."""
    for axes in figure.axes:  # tick labels get their text when first asked for
        axes.get_xticklabels()
        axes.get_yticklabels()
    texts = figure.findobj(Text)
    characters = {character for text in texts for character in text.get_text() if not character.isascii()}
    missing = {ord(character) for character in characters}
    families = list(house_families())
    for family, path in _upright_fonts():
        if not missing:
            break
        if found := missing & _characters_of(path):
            missing -= found
            families += [family] * (family not in families)
    if families != house_families():
        for text in texts:
            text.set_fontfamily(families)


@cache
def _upright_fonts() -> list[tuple[str, str]]:
    """Each family and a file of it: the house families, then the other sans-serif ones, then the rest."""
    files = {
        font.name: font.fname
        for font in sorted(fontManager.ttflist, key=lambda font: font.weight == 400)
        if font.style == "normal" and not font.name.replace(" ", "").lstrip(".").startswith("LastResort")
    }
    order = sorted(files, key=lambda name: (name not in house_families(), "Sans" not in name, name))
    return [(name, files[name]) for name in order]


@cache
def _characters_of(path: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(path).get_charmap())
    except OSError:  # removed since matplotlib listed it
        return frozenset()
