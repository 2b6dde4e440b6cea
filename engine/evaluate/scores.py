"""Scores and curves from actual outcomes and a model's predictions."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.evaluate.ranking import Ranking

Z_95 = 1.959963984540054
MOST_CURVE_POINTS = 2_000


@dataclass(frozen=True, eq=False)
class ClassScores:
    """The arrays have one entry a class. A figure that has no meaning, such as 0 of 0, is NaN."""

    confusion: Array  # (classes + 1, classes): actual by predicted; the last row is classes new to the model
    accuracy: float
    interval: tuple[float, float]
    balanced_accuracy: float
    kappa: float
    precision: Floats
    recall: Floats
    f1: Floats
    support: Array


@dataclass(frozen=True)
class NumberScores:
    rmse: float
    mae: float
    r2: float  # NaN where the actual values never vary
    median_error: float  # absolute
    percentage_error: float  # the mean of each error's share of its amount; NaN where an amount is 0


def score_from(mean_loss: float, is_regression: bool) -> float:
    """RMSE from the mean squared error, or accuracy from the share of wrong answers."""
    return math.sqrt(mean_loss) if is_regression else 1 - float(mean_loss)


def ratio(above: Array | float, below: Array | float) -> Floats:
    """NaN where there is nothing to divide by."""
    return above / np.where(np.asarray(below) > 0, below, np.nan)


def wilson_intervals(shares: Array | float, rows: Array | float) -> tuple[Floats, Floats]:
    """The low and high ends of the 95% intervals of shares that were measured on so many rows each."""
    pull = ratio(Z_95**2, rows)
    centre = (shares + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * (shares * (1 - shares) + pull / 4)) / (1 + pull)
    return (centre - margin).clip(min=0), (centre + margin).clip(max=1)


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    low, high = wilson_intervals(share, rows)
    return float(low), float(high)


def effective_rows(weights: Floats) -> float:
    """Kish's effective size: the number of equal rows that would tell as much as rows of these weights."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def confusion_rows(actual: Array, classes: int) -> Ints:
    """(rows,) the row of the confusion matrix that each actual class code falls in."""
    return np.where(actual < 0, classes, actual.astype(np.int64))


def class_scores(actual: Array, answers: Array, classes: int, weights: Floats | None = None) -> ClassScores:
    """From (rows,) actual and predicted class codes. With weights, the counts are sums of those."""
    cells = confusion_rows(actual, classes) * classes + answers
    confusion = np.bincount(cells, weights, (classes + 1) * classes).reshape(classes + 1, classes)
    rows = confusion.sum()
    right, predicted, support = confusion.diagonal(), confusion.sum(axis=0), confusion[:-1].sum(axis=1)
    accuracy = min(float(right.sum() / rows), 1.0)
    by_chance = float((predicted / rows) @ (support / rows))
    recall = ratio(right, support)
    classes_present = np.count_nonzero(confusion.sum(axis=1))
    return ClassScores(
        confusion=confusion,
        accuracy=accuracy,
        interval=wilson_interval(accuracy, len(actual) if weights is None else effective_rows(weights)),
        balanced_accuracy=float(np.nansum(recall) / classes_present),
        kappa=(accuracy - by_chance) / (1 - by_chance) if by_chance < 1 else math.nan,
        precision=ratio(right, predicted),
        recall=recall,
        f1=ratio(2 * right, predicted + support),
        support=support,
    )


def number_scores(actual: Array, outputs: Floats, weights: Floats | None = None) -> NumberScores:
    """From (rows,) actual amounts and (rows, 1) predicted ones."""

    def mean(values: Floats) -> float:
        return float(np.average(values, weights=weights))

    errors = np.abs(actual - outputs[:, 0])
    mean_square = mean(errors**2)
    return NumberScores(
        rmse=math.sqrt(mean_square),
        mae=mean(errors),
        r2=1 - mean_square / mean((actual - mean(actual)) ** 2) if np.ptp(actual) > 0 else math.nan,
        median_error=float(np.median(errors) if weights is None else quantiles(errors, weights, [0.5])[0]),
        percentage_error=mean(errors / np.abs(actual)) if actual.all() else math.nan,
    )


def quantiles(values: Floats, weights: Floats, shares: list[float]) -> Floats:
    """For each share, the lowest of the values with at least that share of the weight at or below it."""
    order = values.argsort()
    below = weights[order].cumsum()
    return values[order[below.searchsorted(np.multiply(shares, below[-1]) * (1 - 1e-12))]]


@dataclass(frozen=True, eq=False)
class Curve:
    """The ROC or precision-recall curve of one class against the rest, thinned for drawing."""

    code: int  # the class
    x: Floats
    y: Floats
    area: float  # AUC, or average precision


def classes_with_curves(actual: Array, classes: int) -> list[int]:
    """The classes that have a curve, commonest first: those that some rows have, but not all."""
    counts = np.bincount(actual[actual >= 0], minlength=classes)
    return [int(code) for code in np.argsort(-counts, kind="stable") if 0 < counts[code] < len(actual)]


def _thinned(code: int, x: Floats, y: Floats, area: float) -> Curve:
    kept = np.linspace(0, len(x) - 1, min(len(x), MOST_CURVE_POINTS)).round().astype(np.int64)
    return Curve(code, x[kept], y[kept], float(area))


def roc_curve(ranking: Ranking, code: int) -> Curve:
    false_alarms, found = (np.append(0, part.cumsum()) for part in (ranking.others, ranking.cases))
    return _thinned(code, false_alarms / false_alarms[-1], found / found[-1], ranking.auc)


def precision_recall_curve(ranking: Ranking, code: int) -> Curve:
    """From full recall down to none."""
    found = ranking.cases.cumsum()
    precision, recall = found / (found + ranking.others.cumsum()), found / found[-1]
    area = ranking.cases @ precision / found[-1]
    return _thinned(code, np.append(recall[::-1], 0), np.append(precision[::-1], 1), area)
