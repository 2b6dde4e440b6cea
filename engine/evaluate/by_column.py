"""A model's scores on the test rows of each value of one column: each sex, region or month."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.evaluate.estimate import ScoredRows, estimate_from_rows, groups_of
from engine.evaluate.model import Estimate, Model
from engine.table.schema import Kind
from engine.table.table import Column

MOST_LEVELS = 60  # the commonest; the rest are scored together
MOST_VALUES = 12  # of a number, each scored apart; more are put in bands
BANDS = 5
MOST_PERIODS = 36  # days, else months, else years


@dataclass(frozen=True)
class Slice:
    """The test rows with one value, or one band of values."""

    label: str
    rows: Ints  # positions among the test rows
    estimate: Estimate  # on those rows. Its baselines are still those of all the test rows.
    actual: float  # the mean amount, or the rate of the outcome that matters; NaN if there is neither
    predicted: float


def scores_by(model: Model, name: str) -> list[Slice]:
    """By any column of the test rows' table, whether or not the model reads it."""
    evaluation, estimate, decision = model.evaluation, model.estimate, model.decision
    assert evaluation is not None and estimate is not None
    whole, groups = ScoredRows.of(evaluation), groups_of(evaluation, model.validation)
    slices = []
    for label, is_in in _parts(evaluation.test_table.column(name), evaluation.test_rows):
        if len(rows := np.flatnonzero(is_in)):
            part = ScoredRows(
                whole.actual[rows], whole.outputs[rows], whole.answers[rows], whole.weights[rows]
            )
            found = estimate_from_rows(estimate, part, decision, None if groups is None else groups[rows])
            slices.append(Slice(label, rows, found, *_means(part, model)))
    return slices


def _means(rows: ScoredRows, model: Model) -> tuple[float, float]:
    outcome = model.decision.outcome
    if model.schema.is_regression:
        pair = rows.actual, rows.answers
    elif outcome is not None:
        pair = rows.actual == outcome, rows.outputs[:, outcome]
    else:
        return math.nan, math.nan
    actual, predicted = np.average(pair, axis=1, weights=rows.weights)
    return float(actual), float(predicted)


def _parts(column: Column, rows: Ints) -> list[tuple[str, Mask]]:
    field, values = column.field, column.values[rows]
    is_blank = field.is_blank(values)
    if field.has_levels:
        counts = np.bincount(values[~is_blank], minlength=len(field.levels))
        codes = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
        parts = [(field.words[code], values == code) for code in codes]
        parts.append(("(all others)", ~is_blank & ~np.isin(values, codes)))
    elif field.kind is Kind.DATE:
        parts = _periods(values, is_blank)
    elif len(distinct := np.unique(values[~is_blank])) <= MOST_VALUES:
        parts = [(field.show(value), values == value) for value in distinct]
    else:
        tops = np.unique(np.quantile(values[~is_blank], np.linspace(0, 1, BANDS + 1)[1:], method="lower"))
        bottoms = [distinct[0], *distinct[distinct.searchsorted(tops[:-1], "right")]]
        parts = [
            (
                field.show(low) + f" to {field.show(high)}" * bool(high > low),
                (low <= values) & (values <= high),
            )
            for low, high in zip(bottoms, tops, strict=True)
        ]
    return [*parts, ("(blank)", is_blank)]


def _periods(seconds: Floats, is_blank: Mask) -> list[tuple[str, Mask]]:
    moments = np.floor(np.nan_to_num(seconds)).astype(np.int64).astype("datetime64[s]")
    for unit in "DMY":
        periods = moments.astype(f"datetime64[{unit}]")
        if len(distinct := np.unique(periods[~is_blank])) <= MOST_PERIODS:
            break
    return [(str(period), (periods == period) & ~is_blank) for period in distinct]
