"""Which columns a model leans on."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.evaluate.model import EvaluationData, Model
from engine.learn.learners import Predictor, predict_proba
from engine.table.cases import Cases, cases_of, outcomes_of
from engine.tree.impurity import impurity_removed
from engine.tree.tree import Tree
from engine.words import counted
from engine.work import NO_PROGRESS, Progress

MOST_SHUFFLED_ROWS = 1_000
SHUFFLES = 3


@dataclass(frozen=True, eq=False)
class Importance:
    """Columns and how much each matters, the most important first."""

    names: tuple[str, ...]
    amounts: Floats
    measure: str  # what the amounts are, in the user's words


def _ranked(predictor: Predictor, amounts: Floats, measure: str) -> Importance:
    order = np.argsort(-amounts, kind="stable")
    return Importance(tuple(predictor.schema.features[i].name for i in order), amounts[order], measure)


def tree_importance(tree: Tree) -> Importance:
    splits = ~tree.is_leaf
    removed = np.bincount(tree.column[splits], impurity_removed(tree)[splits], len(tree.schema.features))
    return _ranked(
        tree, removed / (removed.sum() or 1), "Each column's share of the impurity that the splits remove."
    )


def permutation_importance(
    predictor: Predictor, evaluation: EvaluationData, seed: int, progress: Progress = NO_PROGRESS
) -> Importance:
    """The accuracy lost when one column's values are shuffled, on held-out rows where there are any."""
    table, rows = (
        (evaluation.test_table, evaluation.test_rows)
        if evaluation.held_out
        else (evaluation.table, evaluation.train_rows)
    )
    random = np.random.default_rng(seed)
    rows = random.permutation(rows)[:MOST_SHUFFLED_ROWS]
    cases, actual = list(cases_of(table, predictor.schema, rows)), outcomes_of(table, predictor.schema, rows)
    weights = table.weights_of(rows)

    def accuracy(cases: Cases) -> float:
        answers = predictor.decision.predict(predict_proba(predictor, cases, progress.quiet()))
        return float(np.average(answers == actual, weights=weights))

    intact = accuracy(cases)
    lost = np.zeros(len(cases))
    for position, values in enumerate(cases):
        for _ in range(SHUFFLES):
            progress.step(position / len(cases))
            shuffled = [*cases[:position], random.permutation(values), *cases[position + 1 :]]
            lost[position] += intact - accuracy(shuffled)
    where = counted(len(rows), "unseen row" if evaluation.held_out else "training row")
    return _ranked(predictor, lost / SHUFFLES, f"Accuracy lost when a column is shuffled, on {where}.")


def importance(model: Model, progress: Progress = NO_PROGRESS) -> Importance | None:
    """None for a model that is no tree and was opened without its rows."""
    if model.tree is not None:
        return tree_importance(model.tree)
    if model.evaluation is None:
        return None
    return permutation_importance(model.predictor, model.evaluation, model.settings.seed, progress)
