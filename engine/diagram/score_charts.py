"""Charts of how well a model does. matplotlib is loaded by the first one drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.diagram.chart import add_legend, new_chart, shorten
from engine.diagram.palette import Colours, class_colour
from engine.evaluate.compare import Contender, Standing
from engine.evaluate.estimate import ScoredRows
from engine.evaluate.headline import score_figure
from engine.evaluate.importance import Importance
from engine.evaluate.model import EvaluationData, Measure, Model
from engine.evaluate.scores import Curve, precision_recall_curve, roc_curve
from engine.evaluate.search import Point, Search
from engine.words import short_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

MOST_BARS = 14
MOST_DOTS, WORST_DOTS = 3_000, 20
LIGHTEST_WEIGHT = 0.005  # of the heaviest; a lighter one is only the solver's rounding
TICKS = 6
DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1)), (0, (4, 1, 1, 1)))  # so that colour is not the only cue


def _as_percent(axis: Axis) -> None:
    axis.set_major_formatter(lambda value, _: f"{round(value * 100, 3):g}%")


def roc_chart(
    evaluation: EvaluationData, classes: Sequence[str], codes: Sequence[int], colours: Colours
) -> Figure:
    figure, axes = new_chart(colours)
    axes.plot([0, 1], [0, 1], color=colours.border, linewidth=1)
    curves = [roc_curve(ScoredRows.of(evaluation).ranking(code), code) for code in codes]
    _draw_curves(axes, curves, classes, "AUC", "lower right")
    axes.set(xlabel="False positive rate", ylabel="True positive rate")
    return figure


def precision_recall_chart(
    evaluation: EvaluationData, classes: Sequence[str], codes: Sequence[int], colours: Colours
) -> Figure:
    figure, axes = new_chart(colours)
    curves = [precision_recall_curve(ScoredRows.of(evaluation).ranking(code), code) for code in codes]
    if len(curves) == 1:  # the precision of guessing, which is that at full recall
        axes.axhline(curves[0].y[0], color=colours.border, linewidth=1)
    # The customary last point, 100% at no recall, would draw a spike that no cut-off reaches.
    curves = [replace(curve, y=np.append(curve.y[:-1], curve.y[-2])) for curve in curves]
    _draw_curves(axes, curves, classes, "average", "best", steps=True)
    axes.set(xlabel="Recall", ylabel="Precision")
    return figure


def _draw_curves(
    axes: Axes, curves: list[Curve], classes: Sequence[str], area: str, corner: str, steps: bool = False
) -> None:
    lines = [
        axes.plot(
            curve.x,
            curve.y,
            color=class_colour(curve.code),
            linestyle=DASHES[place % len(DASHES)],
            drawstyle="steps-post" if steps else "default",
        )[0]
        for place, curve in enumerate(curves)
    ]
    labels = [f"{shorten(classes[curve.code], 16)} ({area} {curve.area:.3f})" for curve in curves]
    backing = {
        "frameon": True,
        "facecolor": axes.get_facecolor(),
        "edgecolor": "none",
    }  # curves may run under it
    add_legend(axes, lines, labels, loc=corner, handlelength=2, **backing)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    _as_percent(axes.xaxis)
    _as_percent(axes.yaxis)


def _dotted(evaluation: EvaluationData) -> Ints:
    """The test rows that get a dot: a fixed sample where there are many, and always the largest errors."""
    rows = len(evaluation.actual)
    worst = np.abs(evaluation.actual - evaluation.answers).argsort()[-WORST_DOTS:]
    return np.union1d(np.random.default_rng(0).choice(rows, min(rows, MOST_DOTS), replace=False), worst)


def dot_at(evaluation: EvaluationData, actual: float, predicted: float) -> int:
    """The position among the test rows of `predicted_chart`'s dot that is nearest this point."""
    shown = _dotted(evaluation)
    return int(
        shown[np.hypot(evaluation.actual[shown] - actual, evaluation.answers[shown] - predicted).argmin()]
    )


def predicted_chart(evaluation: EvaluationData, target: str, chosen: int | None, colours: Colours) -> Figure:
    """Predicted against actual, with a ring round the test row at position `chosen`. Area shows weight."""
    figure, axes = new_chart(colours)
    rows, shown = len(evaluation.actual), _dotted(evaluation)
    actual, predicted = evaluation.actual[shown], evaluation.answers[shown]
    weights = ScoredRows.of(evaluation).weights[shown]
    if chosen is not None:
        spot = evaluation.actual[chosen], evaluation.answers[chosen]
        axes.plot(*spot, "o", markersize=11, fillstyle="none", color=colours.text, zorder=3)
    ends = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    (exact,) = axes.plot(ends, ends, color=colours.muted, linewidth=1)
    dots = axes.scatter(
        actual,
        predicted,
        (16 * weights / weights.mean()).clip(3, 200),
        colours.accent,
        alpha=0.6 if rows < 500 else 0.25,
        linewidths=0,
    )
    sample = "unseen rows" if rows <= MOST_DOTS else f"{len(shown):,} of {rows:,} unseen rows"
    add_legend(axes, [dots, exact], [sample, "exactly right"], loc="upper left")
    axes.set(xlabel=f"Actual {shorten(target)}", ylabel=f"Predicted {shorten(target)}")
    return figure


def _bars(
    axes: Axes, names: Sequence[str], amounts: Floats, texts: Sequence[str], fills: Sequence[str]
) -> None:
    bars = axes.barh(range(len(names)), amounts, 0.66, color=fills)
    axes.bar_label(bars, texts, padding=3)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 6) - 0.4, -0.6)
    axes.margins(x=0.22)
    axes.set_xticks([])
    axes.tick_params(axis="y", length=0)
    axes.spines["bottom"].set_visible(False)


def importance_chart(importance: Importance, colours: Colours) -> Figure:
    figure, axes = new_chart(colours)
    shown = min(np.count_nonzero(importance.amounts > 0) or MOST_BARS, MOST_BARS)
    amounts = importance.amounts[:shown].clip(min=0)
    names = [shorten(name) for name in importance.names[:shown]]
    _bars(axes, names, amounts, [score_figure(amount) for amount in amounts], [colours.accent] * len(names))
    axes.set_xlim(0, 1.25 * amounts.max(initial=0) or 1)
    return figure


def linear_weights_chart(
    names: Sequence[str], weights: Floats, classes: Sequence[str], known: Mask, chosen: int, colours: Colours
) -> Figure:
    """The heaviest of a linear model's (inputs,) weights. A positive one speaks for the class `chosen`.

    `known` marks the classes that had training rows.
    """
    from matplotlib.patches import Patch

    figure, axes = new_chart(colours)
    others = [int(code) for code in np.flatnonzero(known) if code != chosen]
    towards = chosen, others[0] if len(others) == 1 else -1  # -1 for all the others
    heaviest = np.argsort(-np.abs(weights), kind="stable")[:MOST_BARS]
    most = np.abs(weights).max(initial=0)
    heaviest = heaviest[np.abs(weights[heaviest]) >= most * LIGHTEST_WEIGHT]
    fills = [class_colour(code) if code >= 0 else colours.muted for code in towards]
    _bars(
        axes,
        [shorten(names[place], 36) for place in heaviest],
        weights[heaviest],
        [("−" if weights[place] < 0 else "+") + short_number(abs(weights[place]), 3) for place in heaviest],
        [fills[int(weights[place] < 0)] for place in heaviest],
    )
    axes.use_sticky_edges = False
    axes.margins(x=0.12)
    axes.axvline(0, color=colours.border, linewidth=1)
    axes.spines["left"].set_visible(False)
    labels = [f"for {shorten(classes[code])}" if code >= 0 else "for the others" for code in towards]
    add_legend(
        axes,
        [Patch(color=fill) for fill in fills[::-1]],
        labels[::-1],
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2,
    )
    return figure


def search_chart(search: Search, chosen: Point | None, colours: Colours) -> Figure:
    """The score against the setting, simplest model first. A point's x is its place in the search, from 1."""
    figure, axes = new_chart(colours)
    points, places, measure = search.points, np.arange(1, len(search.points) + 1), search.measure
    scores, errors = np.array([(search.score(point.cv_loss), point.cv_error) for point in points]).T
    band = np.clip([scores - errors, scores + errors], 0, np.inf if measure.is_loss else 1)
    axes.fill_between(places, *band, color=colours.accent, alpha=0.15, linewidth=0)
    training = [search.score(point.train_loss) for point in points]
    lines = {"training": axes.plot(places, training, color=colours.muted, linewidth=1.4, linestyle=DASHES[1])}
    if held_out := [search.score(point.test_loss) for point in points if point.test_loss is not None]:
        lines["held-out"] = axes.plot(places, held_out, color=colours.warning, linewidth=1.4)
    lines["cross-validation"] = axes.plot(places, scores, color=colours.accent, marker="o", markersize=4)
    legend = add_legend(
        axes,
        [line for (line,) in lines.values()],
        list(lines),
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=3,
        columnspacing=0.8,
        handletextpad=0.4,
    )
    legend.set_in_layout(False)  # it may reach over the axis labels, and must not squeeze the plot
    axes.set_title(" ")

    step = -(-len(points) // TICKS)
    ticks = [*range(1, len(points) - step // 2, step), len(points)]  # the last too, as values may leap
    axes.set_xticks(ticks, [short_number(points[place - 1].value) for place in ticks])
    axes.set(xlabel=search.parameter.label, xlim=(0.4, len(points) + 0.6))
    axes.set_ylabel(_axis_title(measure))
    axes.margins(y=0.1)
    axes.grid(axis="y")
    if not measure.is_loss:
        low, high = axes.get_ylim()
        low = min(low, 0.99)
        axes.set_ylim(low, min(high, 1 + 0.05 * (1 - low)))
        axes.set_yticks([tick for tick in axes.get_yticks() if low <= tick <= min(high, 1 + 1e-9)])
    if measure is Measure.ACCURACY:
        _as_percent(axes.yaxis)
    _mark_choices(axes, search, chosen, colours)
    return figure


def _axis_title(measure: Measure) -> str:
    return measure.heading + " (lower is better)" * measure.is_loss


def _mark_choices(axes: Axes, search: Search, chosen: Point | None, colours: Colours) -> None:
    low, high = axes.get_ylim()
    inwards = -1 if search.score(search.best.cv_loss) > (low + high) / 2 else 1
    for place, point in enumerate(search.points, 1):
        if point is chosen:
            axes.axvspan(place - 0.5, place + 0.5, color=colours.selection, zorder=0)
        if point is search.best or point is search.simplest:
            word, rise = ("best", 20) if point is search.best else ("simplest", 36)
            spot = place, search.score(point.cv_loss)
            axes.plot(*spot, "o", markersize=10, fillstyle="none", color=colours.text)
            side = "left" if place < 3 else "right" if place == len(search.points) else "center"
            backing = {"boxstyle": "round,pad=0.15", "fc": colours.surface, "ec": "none", "alpha": 0.85}
            axes.annotate(
                word,
                spot,
                (0, inwards * rise),
                textcoords="offset points",
                ha=side,
                va="center",
                bbox=backing,
                arrowprops={"arrowstyle": "-", "color": colours.muted, "linewidth": 0.8, "shrinkB": 5},
            )


def leaves_chart(model: Model, limits: range, colours: Colours) -> Figure:
    """The score on unseen rows at each limit on the leaves, with the model's own size marked.

    `limits` has one entry for each of `model.size_scores`.
    """
    figure, axes = new_chart(colours)
    measure = model.measure
    sizes = [size.estimate.by(measure) for size in model.size_scores if size.estimate]
    scores = [each.score if each else np.nan for each in sizes]
    lows, highs = np.array([(each and each.interval) or (np.nan, np.nan) for each in sizes]).T
    axes.fill_between(limits, lows, highs, color=colours.accent, alpha=0.15, linewidth=0)
    axes.plot(limits, scores, color=colours.accent)
    leaves = model.settings.leaves or (model.tree.leaf_count if model.tree else 0)
    if leaves in limits:
        axes.plot(leaves, scores[limits.index(leaves)], "o", markersize=7, color=colours.text)
    axes.set_xticks([limits[0], *(limit for limit in limits if limit % 8 == 0)])
    axes.locator_params(axis="y", nbins=4)
    axes.grid(axis="y")
    axes.set_xlabel("Leaves", labelpad=1)
    figure.suptitle(
        f"{measure.heading} on unseen rows", x=0.04, ha="left", color=colours.muted, size="medium"
    )
    if measure is Measure.ACCURACY:
        _as_percent(axes.yaxis)
    return figure


def standings_chart(
    standings: Sequence[tuple[Contender, Standing]], measure: Measure, colours: Colours
) -> Figure:
    """Each learner's score, give or take the spread of its folds."""
    figure, axes = new_chart(colours)
    for place, (contender, standing) in enumerate(standings):
        colour = colours.accent if contender.settings else colours.muted
        low, high = max(standing.score - standing.spread, 0), standing.score + standing.spread
        axes.plot(
            [low, high if measure.is_loss else min(high, 1)],
            [place, place],
            color=colour,
            alpha=0.35,
            linewidth=4,
        )
        axes.plot(standing.score, place, "o", color=colour, markersize=7)
        if contender.settings is None:
            axes.axvline(standing.score, color=colours.muted, linewidth=1, linestyle=DASHES[2], zorder=1)
    axes.set_yticks(range(len(standings)), [contender.name for contender, _ in standings])
    axes.set_ylim(len(standings) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y")
    axes.set_xlabel(_axis_title(measure))
    if measure is Measure.ACCURACY:
        _as_percent(axes.xaxis)
    return figure
