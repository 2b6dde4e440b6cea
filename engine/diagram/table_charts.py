"""Charts of a table: the gain of each column, and one column by class."""

from collections.abc import Callable, Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator

from engine.arrays import Floats, Ints
from engine.diagram.chart import add_legend, new_chart, shorten
from engine.diagram.palette import Colours, class_colour, mix
from engine.explain.breakdown import Breakdown
from engine.table.schema import Field, Kind
from engine.words import SECONDS_A_DAY, date_text, short_number

MOST_GROUPED_BARS = 48  # past this, each value's classes are stacked
MOST_COUNTED_BARS = 20  # past this, a count would not fit on each bar
MOST_WIDE_BARS = 10
_COUNT_OVERHANG = 1.3  # how much wider than its bar a count may be
_BAR_SHARE = 0.7  # of its part of the axis that a grouped bar covers
_SWATCH_LETTERS = 7  # the room that a legend's colour takes


def gain_chart(
    bars: Sequence[tuple[str, float]],
    measure: str,
    highest: float,
    chosen: str | None,
    colours: Colours,
    text: Callable[[float, float], str],
) -> Figure:
    """Bars from the top down, the first at y = 0. `highest` fixes the scale, whichever bars are shown.

    `text` words a score, given the highest.
    """
    figure, axes = new_chart(colours, (6.4, 1.0 + 0.27 * max(len(bars), 6)))
    names, scores = [name for name, _ in bars], [score for _, score in bars]
    pale = mix(colours.accent, colours.surface, 0.5) if chosen in names else colours.accent
    drawn = axes.barh(
        range(len(bars)), scores, 0.68, color=[colours.accent if name == chosen else pale for name in names]
    )
    axes.bar_label(drawn, [text(score, highest) for score in scores], padding=4, color=colours.text)
    axes.set_yticks(range(len(bars)), [_with_ending(name) for name in names])
    axes.set(xlim=(0, 1.18 * highest or 1), ylim=(max(len(bars), 4) - 0.5, -0.6), xticks=[])
    if measure:
        _caption(figure, measure, colours)
    axes.tick_params(axis="y", length=0, labelcolor=colours.text)
    axes.spines["bottom"].set_visible(False)
    axes.grid(False)
    return figure


def _with_ending(name: str, most: int = 24) -> str:
    """A long name without its middle, since a survey's columns differ at the end: `Which pets…: Dog`."""
    ending = name[-(most // 3) :].lstrip()
    return name if len(name) <= most else shorten(name, most - len(ending)) + ending


def breakdown_chart(breakdown: Breakdown, colours: Colours, letters: int = 72) -> Figure:
    """Names are slanted if they need more than the `letters` that fit across the chart."""
    figure, axes = new_chart(colours)
    room = max(16, letters // max(len(breakdown.series), 1) - _SWATCH_LETTERS)
    classes = [shorten(name, room) for name, _ in breakdown.series] if _is_by_class(breakdown) else []
    entry = max(map(len, classes), default=0) + _SWATCH_LETTERS
    across = max(1, letters // entry)
    beside = entry if len(classes) > 2 * across else 0  # the room that a tall legend takes from the bars
    if breakdown.edges is None:
        _name_groups(axes, breakdown, letters - beside)
        centres, widths = np.arange(len(breakdown.names), dtype=float), np.full(len(breakdown.names), 0.8)
    else:
        widths = np.diff(breakdown.edges)
        centres = breakdown.edges[:-1] + widths / 2
        _number_axis(axes, breakdown.edges, breakdown.field)
    if breakdown.means is not None:
        axes.bar(centres, np.nan_to_num(breakdown.means), widths * 0.94, color=colours.accent)
        axes.set_ylabel("Mean")
    else:
        _count_bars(axes, breakdown, centres, widths, colours, letters)
    caption = _with_ending(breakdown.field.name, letters // 2)
    if breakdown.target and classes:
        caption += f", by {breakdown.target.name}"
        _add_classes(axes, classes, 0 if beside else across)
    elif breakdown.target and breakdown.means is not None:
        caption = f"{shorten(breakdown.target.name, letters // 2)}, by {caption}"
    if breakdown.left_out:
        caption += f" (without {breakdown.left_out})"
    _caption(figure, shorten(caption, letters), colours)
    show = short_number if breakdown.means is None or not breakdown.target else breakdown.target.show_rounded
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: show(value)))
    axes.grid(False, axis="x")
    return figure


def _count_bars(
    axes: Axes, breakdown: Breakdown, centres: Floats, widths: Floats, colours: Colours, letters: int
) -> None:
    counts, series = breakdown.counts, len(breakdown.series)
    is_pure = np.count_nonzero(counts, axis=1).max(initial=0) <= 1  # each bar has one class
    grouped = breakdown.edges is None and counts.size <= MOST_GROUPED_BARS and not is_pure
    below = np.cumsum(counts, axis=1) - counts
    bar_letters = letters / max(counts.size if grouped else len(counts), 1)
    counts_fit = len(f"{counts.max(initial=0):,.0f}") <= _COUNT_OVERHANG * bar_letters
    for place, (_, code) in enumerate(breakdown.series):
        fill = class_colour(code) if code is not None else colours.muted if place else colours.accent
        heights = counts[:, place]
        if grouped:
            shift = widths * ((place + 0.5) / series - 0.5)
            bars = axes.bar(centres + shift, heights, 0.92 * widths / series, color=fill)
        else:
            bars = axes.bar(centres, heights, 0.94 * widths, below[:, place], color=fill)
        alone = grouped or (is_pure and breakdown.edges is None)
        if alone and counts_fit and np.count_nonzero(counts) <= MOST_COUNTED_BARS:
            texts = [f"{count:,.0f}" if count else "" for count in heights]
            labels = axes.bar_label(bars, texts, padding=2, color=colours.muted, fontsize="small")
            if grouped and counts.size > MOST_WIDE_BARS:
                _clear_of_neighbours(labels, counts, place, _BAR_SHARE * bar_letters)
    tallest = counts.max(initial=1) if grouped else counts.sum(axis=1).max(initial=1)
    axes.set(ylim=(0, 1.2 * tallest), ylabel="Rows")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, steps=(1, 2, 5, 10)))


def _clear_of_neighbours(labels: Sequence[Text], counts: Ints, place: int, letters: float) -> None:
    """A count of more `letters` than its bar is wide leans away from a taller bar beside it."""
    before, own, after = np.pad(counts, ((0, 0), (1, 1)))[:, place : place + 3].T
    for label, lean in zip(labels, np.sign((before > own) * 1 - (after > own)), strict=True):
        if lean and len(label.get_text()) > letters:
            label.set_horizontalalignment("left" if lean > 0 else "right")


def _add_classes(axes: Axes, names: list[str], across: int) -> None:
    """A legend above the bars with so many names across, or for none, in a column beside them."""
    if across:
        add_legend(axes, axes.containers, names, loc="lower left", bbox_to_anchor=(-0.1, 1), ncols=across)
    else:
        add_legend(
            axes, axes.containers, names, loc="center left", bbox_to_anchor=(1, 0.45), labelspacing=0.2
        )


def _caption(figure: Figure, text: str, colours: Colours) -> None:
    """Centred on the whole figure: an axis label would be clipped beside long names."""
    figure.supxlabel(text, color=colours.muted, fontsize="medium")


def _is_by_class(breakdown: Breakdown) -> bool:
    target = breakdown.target
    return target is not None and target.has_levels and target.name != breakdown.field.name


def _name_groups(axes: Axes, breakdown: Breakdown, letters: int) -> None:
    """Names that do not fit side by side are slanted. Of numbers, only every so many is shown instead."""
    names = [shorten(name, max(12, letters // 5)) for name in breakdown.names]
    needed = len(names) * (max(map(len, names), default=0) + 1)
    if needed <= letters or breakdown.field.kind is Kind.NUMERIC:
        step = 1 if needed <= letters else ceil((needed + len(names)) / max(letters, 1))
        first = (len(names) - 1) % step  # so that the last, which may be the blanks, is named
        axes.set_xticks(range(first, len(names), step), names[first::step])
    else:
        slant = 35 if letters >= 5 * len(names) else 60
        axes.set_xticks(range(len(names)), names, rotation=slant, ha="right", rotation_mode="anchor")
    axes.tick_params(axis="x", length=0)


def _number_axis(axes: Axes, edges: Floats, field: Field) -> None:
    if field.clock:
        unit = next(unit for unit in (3600, 60, 1) if edges[-1] - edges[0] >= 2 * unit or unit == 1)
        ticks = unit * np.array(
            MaxNLocator(5, integer=True).tick_values(edges[0] / unit, edges[-1] / unit)[1:-1]
        )
        axes.set_xticks(ticks, [field.show(tick) for tick in ticks])
    elif field.kind is Kind.DATE:
        ticks = edges[0] + (edges[-1] - edges[0]) * np.array([0.1, 0.5, 0.9])
        is_brief = edges[-1] - edges[0] < 3 * SECONDS_A_DAY
        axes.set_xticks(
            ticks,
            [date_text(tick).replace(" ", "\n") if is_brief else date_text(tick)[:10] for tick in ticks],
        )
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=(1, 2, 5, 10)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: short_number(value, 7)))
