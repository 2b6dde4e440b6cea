"""The colours of one tree's picture, in colour or in greys for print."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Ints
from engine.cached import cached_property
from engine.diagram.palette import LIGHT, Colours, class_colour, contrast, mix, scale_colour, tint
from engine.diagram.tree_text import TreeText

SCALE_STEPS = 32  # means and rates are sorted into this many shades
FADE = 0.62  # how far towards the background a node off the lit path goes
_PALEST = 0.06  # of the outcome's colour, at a rate of 0
_READABLE_CONTRAST = 4.5
PRINT = replace(
    LIGHT,
    raised="#f4f4f4",
    border="#c4c4c4",
    text="#000000",
    muted="#404040",
    accent="#000000",
    selection="#e4e4e4",
)


@dataclass(frozen=True)
class TreeColours:
    tree_text: TreeText
    theme: Colours
    greyscale: bool = False

    @cached_property
    def shades(self) -> list[str]:
        """A colour for each class, or for each step of the scale of means or rates."""
        schema = self.tree_text.tree.schema
        count = SCALE_STEPS if self.tree_text.has_scale else len(schema.classes)
        places = np.linspace(0, 1, count).tolist()
        if self.tree_text.outcome is not None:
            tints = (tint(self.outcome, self.theme, share / 20) for share in range(20, 0, -1))
            deepest = next(one for one in tints if contrast(one, self.theme.text) >= _READABLE_CONTRAST)
            return [mix(tint(self.outcome, self.theme, _PALEST), deepest, place) for place in places]
        if self.greyscale:
            return [mix("#bebebe", "#282828", place) for place in places]
        return list(map(scale_colour, places) if schema.is_regression else map(class_colour, range(count)))

    def shade_codes(self, nodes: Ints) -> Ints:
        if self.tree_text.has_scale:
            return (self.tree_text.scale_places(nodes) * (SCALE_STEPS - 1)).round().astype(np.int64)
        return self.tree_text.tree.answers[nodes].astype(np.int64)

    @cached_property
    def outcome(self) -> str:
        """The colour of the class that matters."""
        return "#282828" if self.greyscale else class_colour(self.tree_text.outcome or 0)

    def leaf(self, node: int) -> tuple[str, str]:
        """The fill and the outline of a node that is drawn as a leaf."""
        shade = self.shades[self.shade_codes(np.array([node])).item()]
        if self.tree_text.outcome is None:
            return self.wash(shade), shade
        is_tagged = self.tree_text.answers_outcome[node]
        return shade, self.theme.text if is_tagged else mix(shade, self.outcome, 0.5)

    @cached_property
    def edge(self) -> str:
        return mix(self.theme.border, self.theme.muted, 0.28)

    @cached_property
    def card(self) -> str:
        return mix(self.theme.surface, self.theme.raised, 1.0 if self.theme.dark else 0.55)

    @cached_property
    def track(self) -> str:
        return mix(self.theme.border, self.card, 0.35)

    def wash(self, shade: str) -> str:
        """A leaf's fill. It is stronger where hue alone would not tell the shades apart."""
        is_strong = self.theme.dark or self.greyscale or self.tree_text.tree.schema.is_regression
        return tint(shade, self.theme, 0.3 if is_strong else 0.2)

    def faded(self, colour: str) -> str:
        return mix(colour, self.theme.surface, FADE)
