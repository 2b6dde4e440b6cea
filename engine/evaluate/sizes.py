"""Moving between the sizes of a Compact tree without training again."""

from dataclasses import replace

import numpy as np

from engine.evaluate.headline import model_name
from engine.evaluate.model import Model, SizeRound
from engine.evaluate.training import refit, size_outputs, train_model, with_caveat
from engine.learn.settings import COMPACT_LEAVES
from engine.work import UNWATCHED, Watch

SIZE_CAVEAT = "The size was chosen with these scores in view, so the score may be a little optimistic."


def resize(model: Model, leaves: int, watch: Watch = UNWATCHED) -> Model:
    """The Compact model of at most this many leaves, scored on the same unseen rows."""
    settings = replace(model.settings, leaves=leaves)
    settings.check()
    model = _with_rounds(model, watch)
    size = COMPACT_LEAVES.index(leaves)
    scores, trial = model.size_scores[size], model.trial
    return replace(
        model,
        name=model_name(settings) + ", all rows" * model.refitted,
        predictor=model.sizes[size],
        settings=settings,
        train_score=scores.train_score,
        estimate=with_caveat(scores.estimate, SIZE_CAVEAT),
        trial=trial and replace(trial, outputs=size_outputs(trial, size, watch)),
    )


def _with_rounds(model: Model, watch: Watch) -> Model:
    """A project file keeps the model's own sizes, but not those of its folds or from before a refit."""
    trial = model.trial
    if trial is None or trial.size_rounds:
        return model
    if trial.held_out or not len(trial.test_rows):
        rounds = (SizeRound(model.sizes, np.arange(len(trial.test_rows))),)
        return replace(model, trial=replace(trial, size_rounds=rounds))
    again = train_model(trial.table, model.settings, model.validation, watch)
    return refit(again, watch) if model.refitted else again
