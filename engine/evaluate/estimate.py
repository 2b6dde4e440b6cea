"""A model's figures on its test rows, with their intervals, beside the best constant answer."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.evaluate.grouping import dependence_of
from engine.evaluate.model import Estimate, EvaluationData, Interval, Validation
from engine.evaluate.ranking import Ranking, rank_rows
from engine.evaluate.scores import Z_95, effective_rows, score_from, wilson_interval
from engine.evaluate.validation import RowSplit, constant_answers, row_weights
from engine.table.schema import NEW
from engine.tree.decision import Decision
from engine.tree.tree import Tree

FEWEST_FOR_DELONG = 10  # rows of each kind; with fewer, AUC is taken for a share of that many
MOST_AVERAGED = 30  # classes; with more there is no AUC unless one of them matters


def groups_of(evaluation: EvaluationData, validation: Validation) -> Ints | None:
    """For each test row, its group; None where they are independent."""
    if evaluation.test_table is not evaluation.table:
        return None
    return dependence_of(evaluation.table, validation).grouping.take(evaluation.test_rows).groups


def baseline_estimate(split: RowSplit, evaluation: EvaluationData, decision: Decision) -> Estimate | None:
    """The estimate of always guessing, learnt and scored on the same rows as a model, if any are scored."""
    table, actual = evaluation.table, evaluation.actual
    if not len(actual):
        return None
    weights = row_weights(split.test_table, split.test_rows)

    def mean_loss(rule: Decision) -> float:
        return float(np.average(rule.losses(actual, constant_answers(table, split, rule)), weights=weights))

    plain = Decision(decision.is_regression, tie_order=decision.tie_order)
    plain_loss = mean_loss(plain)
    baseline = score_from(plain_loss, decision.is_regression)
    estimate = Estimate(
        baseline, baseline, len(actual), split.source, method=split.method, split_notes=split.notes
    )
    if decision.is_regression:
        return estimate
    cheapest = decision.best_constant(
        table.outcome.values[split.train_rows], table.weights_of(split.train_rows)
    )
    cost = mean_loss(decision) if decision.has_costs else plain_loss
    return replace(estimate, baseline_cost=cost, cheapest=int(cheapest))


class ScoredRows(NamedTuple):
    """Test rows and what was predicted for them. Each array has an entry for each row."""

    actual: Array
    outputs: Floats
    answers: Array
    weights: Floats
    fold_of: Ints | None = None

    @classmethod
    def of(cls, evaluation: EvaluationData) -> "ScoredRows":
        weights = row_weights(evaluation.test_table, evaluation.test_rows)
        return cls(evaluation.actual, evaluation.outputs, evaluation.answers, weights, evaluation.fold_of)

    def ranking(self, code: int) -> Ranking:
        """The rows, by their probability of this class."""
        return rank_rows(self.outputs[:, code], self.actual == code, self.weights, self.fold_of)


def scored(
    estimate: Estimate, evaluation: EvaluationData, decision: Decision, groups: Ints | None
) -> Estimate:
    """The estimate with the figures of these predictions. `groups` has an entry for each test row."""
    return estimate_from_rows(estimate, ScoredRows.of(evaluation), decision, groups)


def estimate_from_counts(estimate: Estimate, tree: Tree, stats: Floats) -> Estimate:
    """The estimate of a tree of classes, from `Model.unseen_stats` alone."""
    leaves, actual = np.nonzero(stats * tree.is_leaf[:, None])
    codes = np.where(actual < len(tree.schema.classes), actual, NEW)
    cells = ScoredRows(codes, tree.outputs[leaves], tree.answers[leaves], stats[leaves, actual])
    found = estimate_from_rows(estimate, cells, tree.decision, None)
    interval = wilson_interval(found.score, estimate.rows)
    return replace(found, interval=interval, cost_interval=None, auc_interval=None)


def estimate_from_rows(
    estimate: Estimate, rows: ScoredRows, decision: Decision, groups: Ints | None
) -> Estimate:
    """The estimate with the figures of these rows. Its baselines, source and messages stay."""
    actual, answers, weights = rows.actual, rows.answers, rows.weights
    losses = Decision(decision.is_regression).losses(actual, answers)
    mean = float(np.average(losses, weights=weights))
    error = standard_error(losses, weights, groups)
    estimate = replace(estimate, score=score_from(mean, decision.is_regression))
    if decision.is_regression:
        ends = _interval(mean, error)
        variance = np.average((actual - np.average(actual, weights=weights)) ** 2, weights=weights)
        return replace(
            estimate,
            interval=ends and (math.sqrt(ends[0]), math.sqrt(ends[1])),
            explained=1 - mean / float(variance) if np.ptp(actual) > 0 else None,
        )
    count = effective_rows(weights)
    if groups is not None:  # rows that go wrong together count as fewer
        count = min(count, mean * (1 - mean) / error**2 if error else len(np.unique(groups)))
    costs = decision.losses(actual, answers)
    cost = float(np.average(costs, weights=weights))
    estimate = replace(
        estimate,
        interval=wilson_interval(estimate.score, count),
        cost=cost,
        cost_interval=_interval(cost, standard_error(costs, weights, groups)),
    )
    return _with_ranking(estimate, rows, decision, groups)


def standard_error(values: Floats, weights: Floats, groups: Ints | None = None) -> float | None:
    """Of the weighted mean of (rows,) values, where only the groups are independent. None for just one."""
    deviations: Array = weights * (values - np.average(values, weights=weights))
    if groups is not None:
        deviations = np.bincount(groups, deviations)[np.bincount(groups) > 0]
    count = len(deviations)
    return math.sqrt((deviations**2).sum() * count / (count - 1)) / weights.sum() if count > 1 else None


def _interval(figure: float, error: float | None, most: float = math.inf) -> Interval | None:
    if error is None:
        return None
    return max(figure - Z_95 * float(error), 0.0), min(figure + Z_95 * float(error), most)


def _with_ranking(estimate: Estimate, rows: ScoredRows, decision: Decision, groups: Ints | None) -> Estimate:
    """The estimate with the AUC of these rows, and the share of the cases in their top rows."""
    estimate = replace(estimate, auc=None, auc_interval=None, top_rows=None, top_cases=None)
    classes, outcome, weights = rows.outputs.shape[1], decision.outcome, rows.weights
    if outcome is None and classes != 2:
        rankings = [rows.ranking(code) for code in range(classes if classes <= MOST_AVERAGED else 0)]
        areas = [ranking.auc for ranking in rankings if ranking.has_both]
        return replace(estimate, auc=float(np.mean(areas)) if areas else None)
    code = 1 if outcome is None else outcome
    ranking, is_case = rows.ranking(code), rows.actual == code
    if not ranking.has_both:
        return estimate
    error = standard_error(ranking.auc_terms(is_case), weights, groups)
    fewest = min(effective_rows(weights[is_case]), effective_rows(weights[~is_case]))
    is_normal = fewest >= FEWEST_FOR_DELONG and ranking.auc < 1
    interval = _interval(ranking.auc, error, 1.0) if is_normal else wilson_interval(ranking.auc, fewest)
    estimate = replace(estimate, auc=ranking.auc, auc_interval=interval)
    if outcome is None:
        return estimate
    if decision.cutoff is not None:
        is_taken = rows.answers == outcome
        top = float(np.average(is_taken, weights=weights))
        captured = float(np.average(is_taken[is_case], weights=weights[is_case]))
    else:
        top = _top_share(float(np.average(is_case, weights=weights)))
        captured = ranking.captured(top)
    return replace(estimate, top_rows=top, top_cases=captured)


def _top_share(rate: float) -> float:
    """A round share of rows that has room for all the cases, up to a half."""
    return 0.1 if rate < 0.03 else min(max(math.ceil(round(rate * 10, 1)), 2), 5) / 10
