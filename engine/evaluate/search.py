"""Cross-validated search over one setting."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.cached import cached_property
from engine.errors import UserError
from engine.evaluate.diagnostics import small_class_messages
from engine.evaluate.model import Measure, Model, Validation
from engine.evaluate.ranking import rank_counts
from engine.evaluate.scorer import Scorer
from engine.evaluate.training import train_model
from engine.evaluate.validation import (
    Folds,
    fit_part,
    folds_of,
    map_folds,
    predict_rows,
    row_weights,
    split_rows,
)
from engine.learn.description import Parameter, PruningMethod, Sweep, SweepData
from engine.learn.folds import Grouping
from engine.learn.learners import Predictor, check_settings, description_of, fit, with_value
from engine.learn.parameters import MAX_DEPTH, USUAL_DEPTHS
from engine.learn.settings import Settings
from engine.messages import Message
from engine.table.cases import cases_of, outcomes_of
from engine.table.table import Table
from engine.tree.decision import TIE
from engine.tree.pruning import losses_along
from engine.tree.routing import node_stats
from engine.tree.tree import Tree
from engine.work import NO_PROGRESS, Progress

TUNED_ON_SAME_ROWS = Message(
    "The setting was chosen on these same rows, so the score may be a little optimistic.",
    code="tuned-on-same-rows",
)
PICKED_BY_TEST_SCORE = Message(
    "The setting was picked with the held-out scores in view, so the score may be a little optimistic.",
    code="picked-by-test-score",
)

Rows = tuple[Table, Ints]


@dataclass(frozen=True)
class Point:
    """One value of the setting. A loss is the share of wrong answers, 1 - AUC, the cost or the RMSE."""

    value: float
    settings: Settings
    train_loss: float
    cv_loss: float
    cv_error: float  # the standard error of `cv_loss`, from the folds
    test_loss: float | None  # where rows are held out; it plays no part in any choice
    cv_plain_score: float  # accuracy or RMSE, whatever the measure


@dataclass(frozen=True, eq=False)
class Search:
    """The result of `search`: a point for each value of the parameter."""

    table: Table
    validation: Validation
    parameter: Parameter
    folds: Folds
    measure: Measure
    points: tuple[Point, ...]  # the simplest model first
    messages: tuple[Message, ...]

    def score(self, loss: float) -> float:
        """A point's loss as the measure itself."""
        return loss if self.measure.is_loss else 1 - loss

    @cached_property
    def ranked(self) -> list[Point]:
        """Best first, and the simpler of two that tie."""
        scale = max(point.cv_loss for point in self.points) or 1
        return sorted(self.points, key=lambda point: round(point.cv_loss / scale, 12))

    @property
    def best(self) -> Point:
        return self.ranked[0]

    @property
    def simplest(self) -> Point:
        """The simplest model within one standard error of the best."""
        allowed = (self.best.cv_loss + self.best.cv_error) * (1 + TIE)
        return next(point for point in self.points if point.cv_loss <= allowed)


def sweep_of(parameter: Parameter) -> Sweep:
    assert parameter.sweep is not None
    return parameter.sweep


def at_default(settings: Settings, parameter: Parameter) -> Settings:
    """The settings that a search starts from. The searched parameter's own value plays no part in it."""
    return with_value(settings, parameter, parameter.default)


def _is_nested(settings: Settings, parameter: Parameter) -> bool:
    """Whether each value's tree is exactly a truncation of one full tree."""
    return parameter.name in description_of(settings.learner).nested(at_default(settings, parameter))


def fits_needed(settings: Settings, validation: Validation, parameter: Parameter) -> int:
    """Roughly what a search costs, in fits with these settings."""
    description = description_of(settings.learner)
    is_shared = _is_nested(settings, parameter) or parameter is description.size_parameter
    fits = (validation.folds + 1) * (1 if is_shared else USUAL_DEPTHS)
    # Cross-validated pruning grows a tree for each of its own folds, which the search does without.
    return math.ceil(fits / 10) if description.pruning(settings) is PruningMethod.CROSS_VALIDATED else fits


@dataclass(frozen=True, eq=False)
class _Sweeper:
    """Trains and scores every value of one parameter."""

    settings: Settings
    parameter: Parameter
    values: Sequence[float]
    grouping: Grouping
    scorers: tuple[Scorer, ...]  # the one that decides, and last the one by accuracy or RMSE

    def losses(
        self, seen: Rows, tested: Sequence[Rows], full_tree: Callable[[], Tree], progress: Progress
    ) -> Floats:
        """(tested, scorers, values): the loss on each set of rows of each value's model, fit to `seen`."""
        settings, parameter, quiet = self.settings, self.parameter, progress.quiet()
        description = description_of(settings.learner)
        if _is_nested(settings, parameter):
            tree = full_tree()
            return np.array([self._along(tree, *rows, quiet) for rows in tested])
        if parameter is description.size_parameter:
            sizes = fit(*seen, settings, progress, self.grouping).sizes
            return np.stack([self._of(tree, tested, quiet) for tree in sizes], axis=-1)
        losses = np.zeros((len(tested), len(self.scorers), len(self.values)))
        only_depth_limits = (
            parameter.name == MAX_DEPTH.name
            and description.pruning(at_default(settings, parameter)) is PruningMethod.NONE
            and settings.max_leaves is None
        )
        for place, value in enumerate(self.values):
            progress.step(place / len(self.values))
            predictor = fit_part(
                *seen, with_value(settings, parameter, value), quiet, self.grouping
            ).predictor
            losses[..., place:] = self._of(predictor, tested, quiet)[..., None]
            if only_depth_limits and isinstance(predictor, Tree) and predictor.depth < value:
                break  # the limit was never met, so every deeper one gives this same tree
        return losses

    def _of(self, predictor: Predictor, tested: Sequence[Rows], progress: Progress) -> Floats:
        """(tested, scorers)"""
        predicted = [(*rows, predict_rows(predictor, *rows, progress)) for rows in tested]
        return np.array([[scorer.loss(*each) for scorer in self.scorers] for each in predicted])

    def _along(self, tree: Tree, table: Table, rows: Ints, progress: Progress) -> list[Floats]:
        """(scorers, values) for the truncations of one tree, without making them."""
        truncation = sweep_of(self.parameter).truncation
        assert truncation is not None
        order, levels = truncation(tree, self.values)
        cases, actual = cases_of(table, tree.schema, rows), outcomes_of(table, tree.schema, rows)
        weights = row_weights(table, rows)

        def losses(scorer: Scorer) -> Floats:
            if scorer.measure is Measure.AUC:
                stats = node_stats(tree, cases, actual, progress, weights)
                return np.array([_auc_loss(tree, stats, order > level) for level in levels])
            by_cost = scorer.measure is Measure.COST
            summed = losses_along(
                tree, order, levels, cases, actual, by_cost=by_cost, weights=weights, progress=progress
            )
            return summed / weights.sum()

        return [losses(scorer) for scorer in self.scorers]


def _auc_loss(tree: Tree, stats: Floats, is_cut: Mask) -> float:
    """1 - AUC on rows with these `stats`, with the marked splits and all below them pruned."""
    is_leaf = (is_cut | tree.is_leaf) & ~np.append(False, is_cut[tree.parent[1:]])
    outcome, leaves = tree.decision.outcome, np.flatnonzero(is_leaf)
    cases = stats[leaves, outcome]
    ranking = rank_counts(tree.outputs_at(leaves)[:, outcome], cases, stats[leaves].sum(axis=1) - cases)
    return 1 - ranking.auc if ranking.has_both else math.nan


def _full_tree(
    seen: Rows, settings: Settings, parameter: Parameter, grouping: Grouping, progress: Progress
) -> Tree:
    tree = fit(*seen, at_default(settings, parameter), progress, grouping).predictor
    assert isinstance(tree, Tree)
    return tree


def search(
    table: Table,
    settings: Settings,
    validation: Validation,
    parameter: Parameter,
    progress: Progress = NO_PROGRESS,
) -> Search:
    """Score each value by cross-validation on the training rows alone."""
    check_settings(settings)
    own = {each.name: each for each in description_of(settings.learner).searchable}
    if parameter.name not in own:
        raise UserError(f"{settings.learner.label} has no {parameter.label.lower()} to search.")
    parameter = own[parameter.name]
    split = split_rows(table, validation)
    folds, grouping, quiet = folds_of(table, split.train_rows, validation), split.grouping, progress.quiet()
    scorer, first_part = Scorer.of(table, settings, folds), 1 / (folds.count + 1)
    training: Rows = (table, split.train_rows)
    tested = [training, *[(split.test_table, split.test_rows)] * split.holds_out]
    full_tree = cache(partial(_full_tree, training, settings, parameter, grouping, quiet))
    values = sweep_of(parameter).values(
        SweepData(settings, table.outcome.values[split.train_rows], full_tree)
    )
    scorers = (scorer,) if scorer.measure is scorer.plain.measure else (scorer, scorer.plain)
    sweeper = _Sweeper(settings, parameter, values, grouping, scorers)
    whole = sweeper.losses(training, tested, full_tree, progress.part(0, first_part))[:, 0]

    def run(fold: int) -> Floats:
        seen, unseen = (table, folds.seen(fold)), (table, folds.rows[folds.unseen(fold)])
        its_full_tree = partial(_full_tree, seen, settings, parameter, grouping, quiet)
        return sweeper.losses(seen, [unseen], its_full_tree, quiet)[0]

    by_fold = np.array(map_folds(run, table, folds, progress.part(first_part, 1)))
    loss = math.sqrt if table.is_regression else float

    def point(place: int, value: float) -> Point:
        mean, error = scorer.pooled(folds, by_fold[:, 0, place])
        return Point(
            value,
            with_value(settings, parameter, value),
            train_loss=loss(whole[0, place]),
            cv_loss=loss(mean),
            cv_error=loss(mean + error) - loss(mean),
            test_loss=loss(whole[1, place]) if split.holds_out else None,
            cv_plain_score=scorer.plain.score(scorer.pooled(folds, by_fold[:, -1, place])[0]),
        )

    points = tuple(point(place, value) for place, value in enumerate(values))
    messages = () if table.is_homework else tuple(small_class_messages(table, folds.rows, folds.count))
    return Search(table, validation, parameter, folds, scorer.measure, points, messages)


def train_at(found: Search, point: Point, progress: Progress = NO_PROGRESS) -> Model:
    """The model at a point, which says so if the search has made its score optimistic."""
    model = train_model(found.table, point.settings, found.validation, progress)
    if point.test_loss is None:
        return replace(model, estimate=model.estimate and model.estimate.with_message(TUNED_ON_SAME_ROWS))
    if point not in (found.best, found.simplest):
        return replace(model, estimate=model.estimate and model.estimate.with_message(PICKED_BY_TEST_SCORE))
    return model
