"""The one score by which settings and learners are set against each other, as a loss on some rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.evaluate.model import Measure
from engine.evaluate.ranking import rank_rows
from engine.evaluate.validation import Folds, RowPredictions, row_weights
from engine.learn.ranked import class_weights_of
from engine.learn.settings import Settings
from engine.table.cases import conform
from engine.table.table import Table
from engine.tree.decision import Decision


@dataclass(frozen=True, eq=False)
class Scorer:
    """Turns predictions into a loss: the share of wrong answers, 1 - AUC, the mean cost or squared error."""

    measure: Measure
    decision: Decision
    table: Table  # whose target gives the class codes

    @classmethod
    def of(cls, table: Table, settings: Settings, folds: Folds) -> "Scorer":
        """By the goal's measure, or by accuracy where the folds are too small to have an AUC."""
        target, outcomes = table.outcome.field, table.outcome.values[folds.rows]
        decision = settings.goal.decision(
            target,
            class_weights_of(target, outcomes, settings, table.weights_of(folds.rows)),
            table.outcome_code,
        )
        measure = Measure.of(decision, settings.goal)
        if measure is Measure.AUC:
            is_case = outcomes == decision.outcome
            with_both = np.intersect1d(
                *(folds.fold_of[folds.is_tested & kind] for kind in (is_case, ~is_case))
            )
            measure = measure if len(with_both) > 1 else Measure.ACCURACY
        return cls(measure, decision, table)

    @property
    def plain(self) -> "Scorer":
        """By accuracy or RMSE."""
        return replace(self, measure=Measure.RMSE if self.decision.is_regression else Measure.ACCURACY)

    def loss(self, table: Table, rows: Ints, predictions: RowPredictions) -> float:
        """Of the predictions for these rows. NaN for an AUC where all of them, or none, are the outcome."""
        target = self.table.outcome.field
        actual, weights = conform(table.column(target.name), target, rows), row_weights(table, rows)
        if self.measure is Measure.AUC:
            outcome = self.decision.outcome
            ranking = rank_rows(predictions.outputs[:, outcome], actual == outcome, weights)
            return 1 - ranking.auc if ranking.has_both else math.nan
        decision = self.decision if self.measure is Measure.COST else Decision(self.decision.is_regression)
        return float(np.average(decision.losses(actual, predictions.answers), weights=weights))

    def pooled(self, folds: Folds, losses: Floats) -> tuple[float, float]:
        """From (folds,) losses: their mean over all the folds' rows, and its standard error."""
        tested = folds.is_tested
        sizes = np.bincount(folds.fold_of[tested], row_weights(self.table, folds.rows[tested]))
        losses, sizes = losses[~np.isnan(losses)], sizes[~np.isnan(losses)]
        error = losses.std(ddof=1) / math.sqrt(len(losses)) if len(losses) > 1 else 0.0
        return float(np.average(losses, weights=sizes)), float(error)

    def score(self, loss: float) -> float:
        """The accuracy, AUC, cost or RMSE."""
        if self.measure is Measure.RMSE:
            return math.sqrt(loss)
        return float(loss if self.measure is Measure.COST else 1 - loss)
