"""Segments in words and rounded figures, as the window and the report both show them."""

import math

import numpy as np

from engine.evaluate.headline import NO_FIGURE, class_name, score_figure
from engine.evaluate.model import Model
from engine.evaluate.segments import RateCheck, SegmentFigures, Segments
from engine.words import counted, listed, short_number

# The columns for each set of rows, as SegmentFigures names them.
FIGURES = ("rows", "rate", "lift", "captured")


def subject(segments: Segments) -> str:
    """What the segments are ranked by: `the rate of “yes”`, or `the mean of price`."""
    schema = segments.tree.schema
    if segments.outcome is None:
        return f"the mean of {schema.target.name}"
    return f"the rate of “{class_name(schema.target, segments.outcome)}”"


def row_sets(segments: Segments) -> dict[str, SegmentFigures]:
    """The training figures and any unseen ones, by their headings."""
    sets = {"Training": segments.training}
    if segments.unseen:
        sets["Unseen, by rank" if segments.by_rank else "Unseen"] = segments.unseen
    return sets


def figure_heading(segments: Segments, figure: str) -> str:
    return "Mean" if figure == "rate" and segments.outcome is None else figure.title()


def figure_help(segments: Segments, figure: str) -> str:
    is_amount = segments.outcome is None
    what = subject(segments)
    return {
        "rows": "The segment's rows, and their share of all rows.",
        "rate": f"{what[0].upper()}{what[1:]} in the segment, and its 95% interval.",
        "lift": "The segment's {0} over the {0} of all rows.".format("mean" if is_amount else "rate"),
        "captured": f"The share of {'the total' if is_amount else 'all cases'} in this segment and those "
        "ranked above it, and the share of rows that it takes.",
    }[figure]


def judged_rows_text(segments: Segments) -> str:
    """`1,507 unseen rows`."""
    judged = segments.judged
    kind = "training" if segments.unseen is None else "unseen"
    by_weight = "" if math.isclose(judged.rows_per_weight, 1) else ", by weight"
    return counted(round(judged.rows.sum()), f"{kind} row") + by_weight


def rate_text(figures: SegmentFigures, rate: float) -> str:
    if math.isnan(rate):
        return NO_FIGURE
    if figures.outcome is None and figures.target.clock:
        return figures.target.show_rounded(rate)
    return ("-" if rate < 0 else "") + score_figure(abs(rate), figures.outcome is None)


def figure_texts(figures: SegmentFigures, figure: str, place: int) -> tuple[str, str]:
    """One figure of the segment at this place in the ranking, and the lesser one that goes below it."""
    value = float(getattr(figures, figure)[place])
    if math.isnan(value):
        return NO_FIGURE, ""
    if figure == "rows":
        return f"{value:,.0f}" if value >= 1 else short_number(value, 2), score_figure(figures.share[place])
    if figure == "lift":
        return f"{value:.2f}×" if 0 < value < 1 else f"{value:,.1f}×", ""
    if figure == "captured":
        return score_figure(value), f"in {score_figure(figures.reached[place])}"
    low, high = (float(ends[place]) for ends in figures.interval)
    if math.isnan(low):
        return rate_text(figures, value), ""
    if figures.outcome is None:
        return rate_text(figures, value), f"± {figures.target.show_rounded(high - value, 2)}"
    decimals = 0 if high - low >= 0.05 else 1 if high - low >= 0.005 else 2
    return score_figure(value), f"{100 * low:.{decimals}f}–{100 * high:.{decimals}f}%"


def holding_text(segments: Segments, place: int) -> str:
    """Whether one segment's rate holds on unseen rows, as a sentence."""
    word, holding = figure_heading(segments, "rate").lower(), segments.holding(place)
    if holding is RateCheck.UNKNOWN:
        return f"Too few rows to tell whether the {word} holds."
    if holding is RateCheck.HOLDS:
        return f"The {word} holds on unseen rows."
    side = "lower" if holding is RateCheck.LOWER else "higher"
    return f"The {word} does not hold: on unseen rows it is {side} than chance explains."


def drift_text(segments: Segments) -> str:
    """Which segments are flagged, or nothing if none is."""
    numbers = np.sort(segments.tree.rule_numbers[segments.leaves[segments.drift != 0]])
    if not len(numbers):
        return ""
    word, count = figure_heading(segments, "rate").lower(), len(numbers)
    if count == 1:
        return f"The {word} of rule {numbers[0]:,} does not hold on unseen rows."
    which = f"rules {listed([f'{each:,}' for each in numbers], 'and')}" if count <= 4 else f"{count:,} rules"
    return f"The {word}s of {which} do not hold on unseen rows."


def why_no_unseen(model: Model) -> str:
    if model.evaluation is None:
        return "The model was opened without its table, so there are no unseen rows to try them on."
    return "This tree has seen every row; hold some out to try its rules on unseen rows."


def unseen_text(model: Model, segments: Segments) -> str:
    """Where the unseen figures come from, or why there are none."""
    if segments.unseen is None or model.estimate is None:
        return why_no_unseen(model)
    if not segments.by_rank:
        return f"Unseen: {model.estimate.source}."
    others = "the tree from before the refit" if model.refitted else "the folds' trees"
    return f"Unseen, by rank: the rows that {others} ranked in each segment's place."
