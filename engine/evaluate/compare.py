"""Every learner on the same folds, beside always guessing and a random forest."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.errors import UserError
from engine.evaluate.model import Measure, Validation
from engine.evaluate.scorer import Scorer
from engine.evaluate.validation import (
    Folds,
    RowPredictions,
    fit_part,
    folds_of,
    is_worth_threads,
    predict_rows,
    split_rows,
)
from engine.learn.forest import TREES, fit_forest
from engine.learn.learners import check_target, description_of, learners_for
from engine.learn.settings import GENERAL_LEARNER, Learner, Settings, default_settings
from engine.table.table import Table
from engine.tree.tree import Tree
from engine.work import NO_PROGRESS, Progress, import_modules, in_parallel

# From this many training rows, this many folds tell learners apart as well as the usual ten do.
FEWER_FOLDS = ((5_000, 3), (2_000, 5))
BASELINE, FOREST = "Always guessing", "Random forest"


@dataclass(frozen=True)
class Contender:
    """One row of the comparison."""

    name: str
    settings: Settings | None = None  # None for the baseline and the forest

    @property
    def effort(self) -> tuple[bool, ...]:
        """Sorts the quick ones first."""
        if self.settings is None:
            return False, False, self.name == FOREST
        description = description_of(self.settings.learner)
        return description.is_slow, not description.uses_kernels, description.size_parameter is not None


@dataclass(frozen=True)
class Standing:
    """How a contender did."""

    score: float  # by the scorer's measure, over all folds
    spread: float  # the standard deviation of the folds' scores
    leaves: float | None  # in a fold's model, on average
    seconds: float  # to train a typical fold's model
    detail: str = ""  # what the forest or the baseline was


class _FoldResult(NamedTuple):
    loss: float
    leaves: int | None
    seconds: float
    detail: str = ""


def usual_settings(table: Table, learner: Learner, like: Settings) -> Settings:
    """A learner's defaults for this table, with the seed and the costs of other settings."""
    kept = ("seed", "balance_classes", "class_weights", "goal")
    return replace(default_settings(table, learner), **{name: getattr(like, name) for name in kept})


def contenders(table: Table, settings: Settings) -> list[Contender]:
    """The chosen learner runs as it is set, and the others on their defaults."""
    learners = [
        Contender(
            each.label,
            settings if each.key is settings.learner else usual_settings(table, each.key, settings),
        )
        for each in learners_for(table.is_regression)
    ]
    return [Contender(FOREST), *learners, Contender(BASELINE)]


def comparison_folds(table: Table, validation: Validation) -> Folds:
    """Of the training rows alone, so that picking a winner leaves the held-out rows unseen."""
    check_target(table, GENERAL_LEARNER)
    if not table.features:
        raise UserError("There is nothing to compare until a column is ticked to learn from.")
    rows, count = split_rows(table, validation).train_rows, validation.folds
    if count == Validation().folds:
        count = next((fewer for least, fewer in FEWER_FOLDS if len(rows) >= least), count)
    return folds_of(table, rows, validation, count)


def compare(
    entries: Sequence[Contender],
    scorer: Scorer,
    folds: Folds,
    announce: Callable[[Contender, Standing | str], object],
    progress: Progress = NO_PROGRESS,
) -> None:
    """Score each entry on every fold, the quick ones first, with all their fits sharing the cores.

    As soon as an entry is done, `announce` gets its standing, or why it cannot take this table. That call
    may come from any thread.
    """
    results: dict[Contender, dict[int, _FoldResult]] = {entry: {} for entry in entries}
    lock, quiet = threading.Lock(), progress.quiet()

    def run(entry: Contender, fold: int) -> None:
        if entry not in results:  # another of its folds was refused
            return
        result: _FoldResult | str
        try:
            result = _score_fold(entry, scorer, folds, fold, quiet)
        except UserError as refusal:
            result = str(refusal)
        except MemoryError:
            result = "There is not enough memory for it."
        with lock:
            if (done := results.get(entry)) is None:
                return
            if isinstance(result, str):
                del results[entry]
                announce(entry, result)
                return
            done[fold] = result
            if len(done) == folds.count:
                announce(entry, _standing(scorer, folds, [done[each] for each in sorted(done)]))

    # Libraries are imported beside the first fits. Later, every core would wait for the same import.
    modules = [
        name for each in entries if each.settings for name in description_of(each.settings.learner).imports
    ]
    is_large = is_worth_threads(scorer.table)
    tasks = [partial(import_modules, modules, quiet)] if is_large else []
    for entry in sorted(entries, key=lambda each: each.effort):
        tasks += [partial(run, entry, fold) for fold in range(folds.count)]
    in_parallel(lambda task: task(), tasks, progress, pays=is_large)


def _standing(scorer: Scorer, folds: Folds, results: list[_FoldResult]) -> Standing:
    losses, leaves, seconds, details = zip(*results, strict=True)
    scores = [scorer.score(loss) for loss in losses if not np.isnan(loss)]
    return Standing(
        score=scorer.score(scorer.pooled(folds, np.array(losses))[0]),
        spread=float(np.std(scores, ddof=1)) if len(scores) > 1 else 0.0,
        leaves=None if None in leaves else float(np.mean(leaves)),
        seconds=float(np.median(seconds)),
        detail=details[-1],
    )


def _score_fold(entry: Contender, scorer: Scorer, folds: Folds, fold: int, progress: Progress) -> _FoldResult:
    """Train on the other folds' rows, and score on this fold's."""
    table, decision = scorer.table, scorer.decision
    seen, unseen = folds.seen(fold), folds.rows[folds.unseen(fold)]
    loss = partial(scorer.loss, table, unseen)
    if entry.settings is not None:
        fitted = fit_part(table, seen, entry.settings, progress, folds.grouping)
        leaves = fitted.predictor.leaf_count if isinstance(fitted.predictor, Tree) else None
        return _FoldResult(
            loss(predict_rows(fitted.predictor, table, unseen, progress)), leaves, fitted.seconds
        )
    if entry.name == FOREST:
        start = time.perf_counter()
        forest = fit_forest(table, seen, progress)
        seconds, outputs = time.perf_counter() - start, forest.outputs(unseen, progress)
        detail = f"{TREES} trees" + f", on {forest.rows:,} of the rows" * (forest.rows < len(seen))
        return _FoldResult(
            loss(RowPredictions(outputs, decision.predict(outputs))), forest.leaves, seconds, detail
        )
    guess = decision.best_constant(table.outcome.values[seen], table.weights_of(seen))
    outputs = np.broadcast_to(0.0, (len(unseen), len(table.outcome.field.levels) or 1))
    details = {Measure.RMSE: "the mean", Measure.COST: "the cheapest answer", Measure.AUC: "no ranking"}
    detail = details.get(scorer.measure, "the commonest class")
    return _FoldResult(loss(RowPredictions(outputs, np.full(len(unseen), guess))), 1, 0.0, detail)
