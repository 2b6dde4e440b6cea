"""ROC and precision-recall curves, for one class against the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats

MOST_POINTS = 2_000


@dataclass(frozen=True, eq=False)
class Curve:
    code: int  # the class
    x: Floats
    y: Floats
    area: float  # AUC, or average precision


def curved_classes(actual: Array, classes: int) -> list[int]:
    """The classes that have a curve, commonest first: those that some rows have, but not all."""
    counts = np.bincount(actual[actual >= 0], minlength=classes)
    return [int(code) for code in np.argsort(-counts, kind="stable") if 0 < counts[code] < len(actual)]


def _thinned(code: int, x: Floats, y: Floats, area: float) -> Curve:
    kept = np.linspace(0, len(x) - 1, min(len(x), MOST_POINTS)).round().astype(np.int64)
    return Curve(code, x[kept], y[kept], float(area))


def roc_curves(actual: Array, outputs: Floats, codes: Sequence[int]) -> list[Curve]:
    from sklearn.metrics import auc, roc_curve

    curves = []
    for code in codes:
        false_alarms, recall, _ = roc_curve(actual == code, outputs[:, code])
        curves.append(_thinned(code, false_alarms, recall, auc(false_alarms, recall)))
    return curves


def precision_recall_curves(actual: Array, outputs: Floats, codes: Sequence[int]) -> list[Curve]:
    from sklearn.metrics import precision_recall_curve

    curves = []
    for code in codes:
        precision, recall, _ = precision_recall_curve(actual == code, outputs[:, code])
        curves.append(_thinned(code, recall, precision, -np.diff(recall) @ precision[:-1]))
    return curves
