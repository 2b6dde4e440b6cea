"""Moving between the sizes of a Compact tree without training again."""

from dataclasses import replace

import numpy as np

from engine.evaluate.estimate import groups_of, scored
from engine.evaluate.model import Model, SizeRound
from engine.evaluate.training import finished, name_of, refit, size_predictions, train_model
from engine.learn.learners import check_settings
from engine.learn.settings import COMPACT_LEAVES
from engine.messages import Message
from engine.work import NO_PROGRESS, Progress

SIZE_PICKED = Message(
    "The size was chosen with these scores in view, so the score may be a little optimistic.",
    code="size-picked",
)


def resize(model: Model, leaves: int, progress: Progress = NO_PROGRESS) -> Model:
    """The Compact model of at most this many leaves, scored on the same unseen rows."""
    settings = replace(model.settings, leaves=leaves)
    check_settings(settings)
    model = _with_rounds(model, progress)
    size = COMPACT_LEAVES.index(leaves)
    scores, evaluation = model.size_scores[size], model.evaluation
    estimate = scores.estimate
    if evaluation is not None and estimate is not None:
        (predictions,) = size_predictions(evaluation, [size], progress)
        evaluation = replace(evaluation, outputs=predictions.outputs, answers=predictions.answers)
        groups = groups_of(evaluation, model.validation)
        estimate = scored(estimate, evaluation, model.sizes[size].decision, groups)
    resized = replace(
        model,
        name=name_of(settings, model.validation) + ", all rows" * model.refitted,
        predictor=model.sizes[size],
        settings=settings,
        train_score=scores.train_score,
        estimate=estimate and estimate.with_message(SIZE_PICKED),
        evaluation=evaluation,
    )
    return finished(resized)


def _with_rounds(model: Model, progress: Progress) -> Model:
    """A project file keeps the model's own sizes, but not those of its folds or from before a refit."""
    evaluation = model.evaluation
    if evaluation is None or evaluation.size_rounds:
        return model
    if evaluation.held_out or not len(evaluation.test_rows):
        rounds = (SizeRound(model.sizes, np.arange(len(evaluation.test_rows))),)
        return replace(model, evaluation=replace(evaluation, size_rounds=rounds))
    again = train_model(evaluation.table, model.settings, model.validation, progress)
    return refit(again, progress) if model.refitted else again
