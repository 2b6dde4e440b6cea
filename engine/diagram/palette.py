"""The colours of the window, the charts and the tree, as "#rrggbb" text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Colours:
    dark: bool
    background: str  # the window
    surface: str  # cards, tables, charts and the canvas
    raised: str  # headers, inner nodes and what the pointer is over
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selection: str
    good: str
    warning: str
    danger: str


LIGHT = Colours(
    dark=False,
    background="#f4f6f9",
    surface="#ffffff",
    raised="#eef1f5",
    border="#d6dce4",
    text="#1b2330",
    muted="#5b6677",
    accent="#2560d8",
    on_accent="#ffffff",
    selection="#dfeafd",
    good="#17753f",
    warning="#955c00",
    danger="#c2302b",
)
DARK = Colours(
    dark=True,
    background="#171b22",
    surface="#20252e",
    raised="#2b323d",
    border="#3c4553",
    text="#e7ebf1",
    muted="#9ea9b9",
    accent="#78a9ff",
    on_accent="#0d1a30",
    selection="#2a3e60",
    good="#62cc8f",
    warning="#edb652",
    danger="#ff8b85",
)

# Okabe and Ito's colours come first. Each later one is the farthest in CIELAB from all
# before it, in the worst of normal, protan, deutan and tritan vision, among those that show on both surfaces.
_CLASSES = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#72481e", "#aae280",
    "#9c80fe", "#3a5648", "#644872", "#9c9c56", "#feb8b8", "#c6c6e2", "#3a48aa", "#fe728e", "#568048",
    "#aa561e", "#c6c656", "#803a8e", "#aa2c56", "#728ee2", "#b88e3a", "#806472", "#8e80b8",
)  # fmt: skip
_SCALE = ("#3b5bb5", "#2a8fb0", "#3fb58a", "#a5c94a", "#f2c230")


def mix(first: str, second: str, share_of_second: float) -> str:
    pairs = zip(_channels(first), _channels(second), strict=True)
    return "#" + bytes(round(one + (other - one) * share_of_second) for one, other in pairs).hex()


def class_colour(index: int) -> str:
    """Past the end of the palette its colours come round again, lighter and darker in turn."""
    lap, place = divmod(index, len(_CLASSES))
    return mix(_CLASSES[place], "#ffffff" if lap % 2 else "#000000", 0.45 * lap / (lap + 1))


def scale_colour(fraction: float) -> str:
    """From blue at 0 to yellow at 1, growing lighter all the way."""
    position = min(1.0, max(0.0, fraction)) * (len(_SCALE) - 1)
    stop = min(int(position), len(_SCALE) - 2)
    return mix(_SCALE[stop], _SCALE[stop + 1], position - stop)


def tint(colour: str, colours: Colours, strength: float = 0.22) -> str:
    """A wash of the colour on which ordinary text stays readable."""
    return mix(colours.surface, colour, strength)


def contrast(first: str, second: str) -> float:
    """The WCAG contrast ratio, from 1 to 21."""
    darker, lighter = sorted((_luminance(first), _luminance(second)))
    return (lighter + 0.05) / (darker + 0.05)


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


def _luminance(colour: str) -> float:
    shares = (channel / 255 for channel in _channels(colour))
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
