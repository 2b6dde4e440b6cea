"""Whether a full-sized tree or a forest clearly beats a tree that was kept small to be read."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Floats, Ints
from engine.evaluate.compare import usual_settings
from engine.evaluate.estimate import ScoredRows, groups_of, scored, standard_error
from engine.evaluate.headline import figure_by, text_by
from engine.evaluate.model import EvaluationData, Measure, Model, Validation
from engine.evaluate.validation import RowPredictions, RowSplit, join_folds, predict_rows, split_rows
from engine.learn.forest import fit_forest
from engine.learn.learners import description_of, fit
from engine.learn.settings import GENERAL_LEARNER, Settings
from engine.messages import Message
from engine.table.table import Table
from engine.tree.tree import Tree
from engine.words import counted
from engine.work import Progress

FOREST_TREES = 40
MOST_FOLDS = 10
MOST_TREE_CELLS = 4_000_000  # past this, pruning a full tree is no small job
ERRORS = 2  # standard errors of the lead, row by row
# The share of the small tree's loss that a rival must save. Ranking loss is 1 - AUC; an amount's is squared.
SAVED = 0.1
LEAST_GAIN = 0.01  # of accuracy or AUC

# The codes of the messages
FULL_TREE = "full-tree-is-better"
FOREST = "forest-is-better"


class _Rival(NamedTuple):
    predictions: RowPredictions  # for the model's test rows
    leaves: int  # of one fit, on average


# For each table, how its latest rivals were trained, and each by its message's code. A new size or budget
# of the small tree has the same rivals.
_trained: WeakKeyDictionary[Table, tuple[tuple[Settings, Validation], dict[str, _Rival]]] = (
    WeakKeyDictionary()
)


def _rival_settings(model: Model) -> Settings:
    like = replace(model.settings, goal=replace(model.settings.goal, budget=None))
    return usual_settings(model.require_evaluation().table, GENERAL_LEARNER, like)


def trained_rivals(model: Model) -> dict[str, _Rival]:
    """Those of this model's rivals that need no more training. The caller may add to them."""
    table, recipe = model.require_evaluation().table, (_rival_settings(model), model.validation)
    latest = _trained.get(table)
    if latest is None or latest[0] != recipe:
        latest = _trained[table] = recipe, {}
    return latest[1]


def has_rivals(model: Model) -> bool:
    """Whether the model was kept small, and its test rows can still judge it fairly."""
    is_kept_small = description_of(model.settings.learner).size_parameter is not None
    is_as_scored = not (model.by_hand or model.refitted or model.is_homework)
    return is_kept_small and is_as_scored and model.evaluation is not None and model.figures is not None


def stronger_rival(model: Model, progress: Progress) -> Message | None:
    """Train each rival on the model's own rows, and name the first that clearly leads on its test rows."""
    evaluation, trained = model.require_evaluation(), trained_rivals(model)
    table, split = evaluation.table, split_rows(evaluation.table, model.validation)
    if (split.folds and split.folds.count > MOST_FOLDS) or not np.array_equal(
        split.test_rows, evaluation.test_rows
    ):
        return None

    def full_tree(seen: Ints, unseen: Ints) -> _Rival:
        tree = fit(table, seen, _rival_settings(model), progress, split.grouping).predictor
        assert isinstance(tree, Tree)
        return _Rival(predict_rows(tree, split.test_table, unseen, progress), tree.leaf_count)

    def forest(seen: Ints, unseen: Ints) -> _Rival:
        fitted = fit_forest(table, seen, progress, FOREST_TREES)
        outputs = fitted.outputs(unseen, progress)
        return _Rival(
            RowPredictions(outputs, replace(model.decision, cutoff=None).predict(outputs)), fitted.leaves
        )

    def lead_of(code: str, train: Callable[[Ints, Ints], _Rival]) -> str | None:
        if code not in trained:
            trained[code] = _on_split(train, split)
        outputs, answers = trained[code].predictions
        return _clear_lead(model, evaluation, replace(evaluation, outputs=outputs, answers=answers))

    if len(split.train_rows) * len(table.features) <= MOST_TREE_CELLS and (
        lead := lead_of(FULL_TREE, full_tree)
    ):
        size = trained[FULL_TREE].leaves
        kind = "full-sized" if model.tree and size > model.tree.leaf_count else GENERAL_LEARNER.label
        text = f"A {kind} tree of {counted(size, 'leaf', 'leaves')} does better: {lead}."
        return Message(text, code=FULL_TREE)
    if split.test_table is table and (lead := lead_of(FOREST, forest)):
        return Message(f"A forest, which nobody can read, does better: {lead}.", code=FOREST)
    return None


def _on_split(train: Callable[[Ints, Ints], _Rival], split: RowSplit) -> _Rival:
    """`train` takes the rows to learn from and those to predict. Under folds it is called for each."""
    if split.folds is None:
        return train(split.train_rows, split.test_rows)
    parts = [np.flatnonzero(split.fold_of == fold) for fold in range(split.folds.count)]
    fits = [train(split.folds.seen(fold), split.test_rows[part]) for fold, part in enumerate(parts)]
    predictions = join_folds([(part, each.predictions) for part, each in zip(parts, fits, strict=True)])
    return _Rival(predictions, round(np.mean([each.leaves for each in fits])))


def _clear_lead(model: Model, own: EvaluationData, rival: EvaluationData) -> str | None:
    """`AUC 0.812 against 0.761`, if that is beyond luck and enough to matter."""
    assert model.estimate is not None and model.figures is not None
    measure, groups = model.measure, groups_of(own, model.validation)
    mine, theirs = (_row_losses(model, ScoredRows.of(each)) for each in (own, rival))
    weights = ScoredRows.of(own).weights
    lead, error = np.average(mine - theirs, weights=weights), standard_error(mine - theirs, weights, groups)
    least = max(SAVED * np.average(mine, weights=weights), 0 if measure.is_loss else LEAST_GAIN)
    figures = scored(model.estimate, rival, model.decision, groups).by(measure)
    if error is None or figures is None or lead <= max(ERRORS * error, least):
        return None
    return f"{text_by(measure, figures.score)} against {figure_by(measure, model.figures.score)}"


def _row_losses(model: Model, rows: ScoredRows) -> Floats:
    """(rows,) terms whose mean is the loss by the model's measure."""
    outcome = model.decision.outcome
    if model.measure is not Measure.AUC or outcome is None:
        return model.decision.losses(rows.actual, rows.answers)
    ranking = rows.ranking(outcome)
    return 1 - ranking.auc - ranking.auc_terms(rows.actual == outcome)
