"""Setting how many rows a model may act on, without training it again."""

from dataclasses import replace

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.errors import UserError
from engine.evaluate.estimate import ScoredRows, estimate_from_counts, groups_of, scored
from engine.evaluate.model import EvaluationData, Model
from engine.evaluate.segments import is_by_rank, ranking_class, unseen_stats
from engine.evaluate.validation import predict_rows, row_weights, score_by_counts, score_rows
from engine.tree.decision import TIE, Decision, budget_cutoff


def with_budget(model: Model, budget: float | None, outcome: int | None = None) -> Model:
    """The model, rescored, that answers the outcome for at most this share of rows; None lifts the limit.

    `outcome` is the class to act on, for a model that has none that matters.
    """
    decision, goal = replace(model.decision, cutoff=None), replace(model.settings.goal, budget=budget)
    if outcome is not None and (decision.outcome is None or goal.outcome is not None):
        if is_by_rank(model) and outcome != ranking_class(model):
            model = replace(model, unseen_stats=None)
        decision, goal = (
            replace(decision, outcome=outcome),
            replace(goal, outcome=model.schema.target.levels[outcome]),
        )
    goal.check()
    if budget is not None:
        decision = replace(decision, cutoff=_cutoff(model, decision, budget))
    model = replace(
        model,
        predictor=replace(model.predictor, decision=decision),
        sizes=tuple(replace(tree, decision=replace(decision, cutoff=None)) for tree in model.sizes),
        settings=replace(model.settings, goal=goal),
    )
    tree, evaluation, estimate = model.tree, model.evaluation, model.estimate
    if evaluation is not None:
        evaluation = replace(evaluation, answers=_test_answers(model, evaluation))
        estimate = estimate and scored(
            estimate, evaluation, decision, groups_of(evaluation, model.validation)
        )
        train_score = score_rows([model.predictor], evaluation.table, evaluation.train_rows)[0]
        model = replace(model, evaluation=evaluation, estimate=estimate, train_score=train_score)
        return _by_own_leaves(model) if budget is not None and is_by_rank(model) else model
    if tree is None:
        return model
    if estimate is not None and model.unseen_stats is not None:
        estimate = estimate_from_counts(estimate, tree, model.unseen_stats)
    else:
        estimate = None  # it was for other answers
    return replace(model, estimate=estimate, train_score=score_by_counts(tree), warnings=())


def _by_own_leaves(model: Model) -> Model:
    """The model with the rows acted on and the cases caught that the Segments page shows for it."""
    tree, estimate, stats = model.tree, model.estimate, unseen_stats(model)
    if tree is None or estimate is None or stats is None:
        return model
    own = estimate_from_counts(estimate, tree, stats)
    return replace(model, estimate=replace(estimate, top_rows=own.top_rows, top_cases=own.top_cases))


def _cutoff(model: Model, decision: Decision, budget: float) -> float:
    """The least probability of the outcome at which the training rows that are acted on fit the budget."""
    tree, outcome = model.tree, decision.outcome
    if outcome is None:
        raise UserError("A budget needs an outcome that matters. Choose the class to act on.")
    if tree is not None:
        return budget_cutoff(tree.outputs[tree.is_leaf, outcome], tree.rows[tree.is_leaf], budget)
    evaluation = model.require_evaluation()
    rows = evaluation.train_rows
    chances = predict_rows(model.predictor, evaluation.table, rows).outputs[:, outcome]
    return budget_cutoff(chances, row_weights(evaluation.table, rows), budget)


def _test_answers(model: Model, evaluation: EvaluationData) -> Array:
    """(test rows,) the answers under the model's budget.

    The cut-off does not suit outputs from other fits: a fold's, or that before a refit. Of those, as large
    a share is acted on as this model acts on, the likeliest first.
    """
    decision, tree, outputs = model.decision, model.tree, evaluation.outputs
    outcome, share = decision.outcome, model.settings.goal.budget
    if share is None or outcome is None or evaluation.held_out or not len(outputs):
        return decision.predict(outputs)
    if tree is not None:
        share = float(tree.rows[tree.is_leaf & (tree.answers == outcome)].sum() / tree.rows[0])
    rows = ScoredRows.of(evaluation)
    order = _mixed_evenly(rows.ranking(outcome).block_of, rows.actual == outcome, rows.weights)
    answers = replace(decision, cutoff=np.inf).predict(outputs)
    answers[order[rows.weights[order].cumsum() <= share * rows.weights.sum() + TIE]] = outcome
    return answers


def _mixed_evenly(blocks: Ints, is_case: Mask, weights: Floats) -> Ints:
    """The rows block by block, so that the first part of any block has that block's rate of cases."""
    kinds = 2 * blocks + is_case
    order, totals = kinds.argsort(kind="stable"), np.bincount(kinds, weights)
    kinds, weights = kinds[order], weights[order]
    places = (weights.cumsum() - weights / 2 - (totals.cumsum() - totals)[kinds]) / totals[kinds]
    return order[np.lexsort((places, blocks[order]))]
