"""The cumulative gains chart: the share of cases that the top share of rows holds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from engine.arrays import Floats
from engine.diagram.chart import add_legend, new_chart, shorten
from engine.diagram.palette import Colours
from engine.evaluate.headline import class_name
from engine.evaluate.segments import SegmentFigures, Segments
from engine.evaluate.segments_budget import Targeting
from engine.evaluate.segments_text import row_sets
from engine.words import percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_POINTS, MOST_MARKED = 1_000, 40
TOP = 1.04  # of the vertical axis, so that a line at 100% is drawn whole


def _curve(figures: SegmentFigures) -> tuple[Floats, Floats]:
    """From the origin to each segment's end; of very many, to those nearest to even steps."""
    x, y = np.append(0, figures.reached), np.append(0, figures.captured)
    if len(x) <= MOST_POINTS:
        return x, y
    after = np.searchsorted(x, np.linspace(0, 1, MOST_POINTS))
    kept = np.unique(np.concatenate([after - 1, after]).clip(0, len(x) - 1))
    return x[kept], y[kept]


def gains_chart(segments: Segments, targeting: Targeting | None, colours: Colours) -> Figure:
    """Both axes start at 0, and end at 1 and at TOP. A `targeting` is marked on the curve."""
    figure, axes = new_chart(colours, (6.4, 3.4))
    lines = {}
    style: dict[str, Any]
    for name, figures in row_sets(segments).items():
        if figures is segments.judged:
            style = {"color": colours.accent, "marker": "o" * (len(segments) <= MOST_MARKED), "markersize": 4}
        else:
            style = {"color": colours.muted, "linewidth": 1.3, "linestyle": (0, (4, 1.5))}
        (lines[name],) = axes.plot(*_curve(figures), clip_on=False, **style)
    (lines["At random"],) = axes.plot([0, 1], [0, 1], color=colours.border, linewidth=1.2, zorder=1)
    if targeting and targeting.rows and segments.judged.adds_up:
        point = targeting.share, targeting.captured
        axes.axvspan(0, point[0], color=colours.accent, alpha=0.1, linewidth=0)
        axes.plot(*point, "o", markersize=8, color=colours.text, clip_on=False)
        words = f"{percent(point[1])} in {percent(point[0])} of rows"
        offset, side = ((9, -14), "left") if point[0] < 0.72 else ((0, -20), "right")
        backing = {"boxstyle": "round,pad=0.2", "fc": colours.surface, "ec": "none", "alpha": 0.85}
        axes.annotate(words, point, offset, textcoords="offset points", ha=side, bbox=backing)
    add_legend(axes, list(lines.values()), list(lines), loc="lower right", handlelength=1.8, labelspacing=0.3)
    schema, outcome = segments.tree.schema, segments.outcome
    what = (
        shorten(schema.target.name, 16)
        if outcome is None
        else f"“{shorten(class_name(schema.target, outcome), 14)}”"
    )
    axes.set(xlim=(0, 1), ylim=(0, TOP), yticks=np.linspace(0, 1, 5), ylabel=f"Share of {what}")
    axes.set_xlabel("Share of rows, top segments first", labelpad=2)
    axes.grid(axis="y")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:.0%}")
    return figure
