"""Moving between the sizes of a Compact tree without training again."""

from dataclasses import replace

from engine.evaluate.headline import model_name
from engine.evaluate.model import Model
from engine.evaluate.training import refit, size_outputs, train_model, with_caveat
from engine.learn.settings import COMPACT_LEAVES
from engine.work import UNWATCHED, Watch

SIZE_CAVEAT = "The size was chosen with these scores in view, so the score may be a little optimistic."


def resize(model: Model, leaves: int, watch: Watch = UNWATCHED) -> Model:
    """The Compact model of at most this many leaves, scored on the same unseen rows."""
    settings = replace(model.settings, leaves=leaves)
    settings.check()
    if model.trial is not None and not model.trial.size_rounds:  # a project file does not keep them
        again = train_model(model.trial.table, settings, model.validation, watch)
        model = refit(again, watch) if model.refitted else again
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
