"""The chart of decision regions: the training rows, on a plane that is tinted as the tree's leaves are."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from engine.diagram.chart import add_legend, new_chart, shorten
from engine.diagram.palette import Colours, class_colour, mix
from engine.diagram.tree_colours import TreeColours
from engine.diagram.tree_text import TreeText
from engine.evaluate.regions import TARGET, Axis, Block, Regions
from engine.table.schema import Kind
from engine.words import date_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import PolyCollection
    from matplotlib.figure import Figure

MARKERS = "o^sDvPX"
MOST_IN_LEGEND = 8
_LETTERS_AN_INCH, _MARGINS = 12, 1.0  # the inches beside the plot
_LINES_UP = 14  # that a small plot has room for, in naming its regions
_MOST_LINES = 40  # of markers, one for each class; more classes are one scatter of dots
_FADED = 0.18  # the opacity of the rows outside the selected node


def regions_chart(regions: Regions, colours: Colours, width: float = 6.4) -> Figure:
    """`width`, in inches, decides how many words there is room for."""
    figure, axes = new_chart(colours, (width, 4.8))
    letters = max(width - _MARGINS, 1) * _LETTERS_AN_INCH
    tree_colours = TreeColours(TreeText(regions.tree), colours)
    across, up = regions.axes
    _draw_regions(axes, regions, tree_colours)
    keys = _draw_points(axes, regions, tree_colours)
    if up.column == TARGET and regions.tree.schema.is_regression:
        keys["The tree's answer"] = _draw_steps(axes, regions, colours)
    _name_regions(axes, regions, tree_colours.tree_text, colours, letters)
    _add_blocks(
        axes, regions.selected, facecolors="none", edgecolors=colours.accent, linewidths=2.4, zorder=4
    )
    if regions.case:
        (keys["The form's case"],) = axes.plot(
            *regions.case, "*", markersize=15, color=colours.text, markeredgecolor=colours.surface, zorder=6
        )
    axes.set(xlim=across.limits, ylim=up.limits)
    _mark_axis(axes.xaxis, across)
    _mark_axis(axes.yaxis, up)
    words = across.field.words
    if words and len(words) * max(len(shorten(word, 14)) + 1 for word in words) > letters:
        for label in axes.get_xticklabels():
            label.set(rotation=40, ha="right", rotation_mode="anchor")
    if keys:
        ncols = max(1, min(len(keys), int(letters) // (4 + max(map(len, keys)))))
        add_legend(axes, list(keys.values()), list(keys), ncols=ncols, handletextpad=0.3)
    return figure


def _add_blocks(axes: Axes, blocks: list[Block], **style: Any) -> PolyCollection:
    from matplotlib.collections import PolyCollection

    corners = [
        [(left, low), (right, low), (right, high), (left, high)] for (left, right), (low, high) in blocks
    ]
    shapes = PolyCollection(corners, **style)
    axes.add_collection(shapes, autolim=False)
    return shapes


def _draw_regions(axes: Axes, regions: Regions, tree_colours: TreeColours) -> None:
    colours, is_rate = tree_colours.theme, tree_colours.tree_text.outcome is not None
    blocks, fills = [], []
    for region in regions.regions:
        fill = tree_colours.leaf(region.node)[0]
        blocks += region.blocks
        # Paler than a leaf's card, or the outcome's own points would vanish in it.
        fills += [mix(fill, colours.surface, 0.45 * is_rate)] * len(region.blocks)
    line = mix(colours.muted, colours.surface, 0.2)
    _add_blocks(axes, blocks, facecolors=fills, edgecolors=line, linewidths=1.0 if len(blocks) < 100 else 0.4)
    undecided = [block for region in regions.regions if region.is_undecided for block in region.blocks]
    hatching = mix(colours.muted, colours.surface, 0.65)
    _add_blocks(axes, undecided, facecolors="none", edgecolors=hatching, linewidths=0, hatch="//")


def _draw_points(axes: Axes, regions: Regions, tree_colours: TreeColours) -> dict[str, Any]:
    """Returns the legend's entries. A few lines of markers draw many times faster than a scatter does."""
    from matplotlib.colors import to_rgba_array
    from matplotlib.lines import Line2D

    schema, codes = regions.tree.schema, regions.outcomes
    if not schema.is_regression:
        present = np.unique(codes).tolist()
        looks = {code: (class_colour(code), MARKERS[code % len(MARKERS)]) for code in present}
        names = {code: shorten(schema.classes[code], 18) for code in present}
    elif regions.axes[1].column == TARGET:
        codes, looks, names = np.zeros(len(codes), np.int64), {0: (tree_colours.theme.muted, "o")}, {}
    else:
        (low, high), last = tree_colours.tree_text.scale_span, len(tree_colours.shades) - 1
        codes = (((codes - low) / (high - low or 1)).clip(0, 1) * last).round().astype(np.int64)
        looks = {code: (shade, "o") for code, shade in enumerate(tree_colours.shades)}
        names = {
            0: f"{schema.target.show_rounded(low)} or less",
            last: f"{schema.target.show_rounded(high)} or more",
        }

    size, opacity = np.clip(26 / (len(codes) + 1) ** 0.25, 3, 8), 1.0 if len(codes) < 500 else 0.75
    present, counts = np.unique(codes, return_counts=True)
    for is_selected in (False, True):
        chosen, alpha = regions.in_selected == is_selected, opacity if is_selected else _FADED
        if len(present) > _MOST_LINES:
            shades = to_rgba_array([looks[code][0] for code in present.tolist()], alpha)
            fills = shades[np.searchsorted(present, codes[chosen])]
            x, y = regions.points[chosen].T
            axes.scatter(x, y, s=size**2, c=fills, linewidths=0, zorder=3)
            continue
        for code in present[np.argsort(-counts)].tolist():  # the rarest on top, where they can be seen
            if len(points := regions.points[chosen & (codes == code)]):
                colour, marker = looks[code]
                axes.plot(*points.T, marker, color=colour, alpha=alpha, ms=size, mew=0, zorder=3)
    if len(names) > MOST_IN_LEGEND:  # the tree's own legend has them all
        return {}
    return {
        name: Line2D([], [], color=looks[code][0], marker=looks[code][1], linestyle="", markersize=6)
        for code, name in names.items()
    }


def _draw_steps(axes: Axes, regions: Regions, colours: Colours) -> Any:
    """The step function: each region's mean, joined to its neighbours'."""
    answers = regions.tree.answers
    steps = sorted(
        (span, answers.item(region.node)) for region in regions.regions for span, _ in region.blocks
    )
    x, y = [end for span, _ in steps for end in span], np.repeat([answer for _, answer in steps], 2)
    return axes.plot(x, y, color=colours.accent, zorder=5)[0]


def _name_regions(
    axes: Axes, regions: Regions, tree_text: TreeText, colours: Colours, letters: float
) -> None:
    width, height = (axis.limits[1] - axis.limits[0] for axis in regions.axes)
    for region in regions.regions:
        (left, right), (low, high) = max(region.blocks, key=lambda block: np.diff(block).prod())
        if region.is_undecided:
            words = tree_text.title(region.node, False) + "?"
        else:
            words = tree_text.title(region.node, True)
        if len(words) < (right - left) / width * letters and (high - low) / height * _LINES_UP > 1:
            axes.annotate(
                " ".join(words.split()),
                (left, high),
                (4, -4),
                textcoords="offset points",
                va="top",
                fontsize=8.5,
                color=colours.text,
                zorder=5,
                bbox={"facecolor": colours.surface, "alpha": 0.65, "linewidth": 0, "pad": 1},
                in_layout=False,
            )


def _mark_axis(line: Any, axis: Axis) -> None:
    from matplotlib.ticker import MaxNLocator

    line.set_label_text(shorten(axis.field.name, 48))
    if axis.field.has_levels:
        line.set_ticks(range(len(axis.field.words)), [shorten(word, 14) for word in axis.field.words])
    elif axis.field.kind is Kind.DATE:
        ticks = np.linspace(*axis.limits, 7)[1::2]
        dates = [date_text(tick) for tick in ticks]
        days = [date[:10] for date in dates]
        line.set_ticks(ticks, days if len(set(days)) == len(days) else [date[:16] for date in dates])
    elif axis.field.clock:
        ticks = np.linspace(*axis.limits, 9)[1::2]
        step = 60 if ticks[1] - ticks[0] > 120 else 1  # seconds
        ticks = (ticks / step).round() * step
        line.set_ticks(ticks, [axis.field.show(tick) for tick in ticks])
    else:
        line.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
