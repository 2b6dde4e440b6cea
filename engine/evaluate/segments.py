"""A tree's leaves as segments: their size, accuracy and the outcome's rate, on training and unseen rows."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.cached import cached_property
from engine.evaluate.estimate import ScoredRows
from engine.evaluate.model import EvaluationData, Model
from engine.evaluate.scores import ratio, wilson_intervals
from engine.evaluate.validation import row_weights
from engine.table.cases import cases_of
from engine.table.schema import Field
from engine.tree.decision import TIE
from engine.tree.routing import node_stats, rows_at
from engine.tree.tree import COUNT, MEAN, SPREAD, Tree
from engine.work import NO_PROGRESS, Progress

FEWEST_TO_JUDGE = 10  # unseen rows
LEAST_DRIFT = 0.1  # of the rate or the overall rate, whichever is higher; for an amount, of its spread


def is_ranked(model: Model) -> bool:
    """Whether its leaves are best read as ranked segments, and not as plain rules."""
    return model.decision.outcome is not None or (model.schema.is_regression and not model.is_homework)


def ranking_class(model: Model) -> int | None:
    """The outcome that matters, else the last of two classes or the rarest of more. None for an amount."""
    if model.schema.is_regression or model.decision.outcome is not None:
        return model.decision.outcome
    assert model.tree is not None
    counts = model.tree.stats[0]
    present = np.flatnonzero(counts)[::-1]
    return int(present[0] if len(present) <= 2 else present[counts[present].argmin()])


def ranked_leaves(tree: Tree, outcome: int | None) -> Ints:
    """The leaves, highest rate (or mean) first. Among equals, the smallest are nearest the overall rate."""
    leaves, rates = tree.rule_leaves, tree.outputs[:, outcome or 0]
    evidence = np.where(rates[leaves] >= rates[0], 1, -1) * tree.rows[leaves]
    return leaves[np.lexsort((-evidence, -rates[leaves]))]


def is_by_rank(model: Model) -> bool:
    """Whether the tree learnt from its test rows too (folds, or a refit), so no leaf has unseen rows."""
    return model.estimate is not None and (model.estimate.method.cross_validates or model.refitted)


def unseen_stats(model: Model, outcome: int | None = None, progress: Progress = NO_PROGRESS) -> Floats | None:
    """Each leaf's unseen rows, or None where nothing honest can be said of them.

    The shape is (nodes, 3) as in `Tree.stats` for an amount. For classes it is (nodes, classes + 1), the last
    column being classes that the model lacks. Where `is_by_rank`, the figures hold only for this `outcome`,
    which by default is the `ranking_class`.
    """
    tree, evaluation = model.tree, model.evaluation
    if tree is None or model.estimate is None:
        return None
    outcome = ranking_class(model) if outcome is None else outcome
    if evaluation is None:
        is_other_ranking = is_by_rank(model) and outcome != ranking_class(model)
        return None if is_other_ranking else model.unseen_stats
    if not is_by_rank(model):
        return _routed_stats(tree, evaluation, evaluation.actual, len(tree.schema.classes), progress)
    # Splits made by hand were chosen on every row, so no fold's ranking is free of them.
    return None if model.by_hand else _stats_by_rank(tree, evaluation, outcome)


def _routed_stats(
    tree: Tree, evaluation: EvaluationData, outcomes: Array, classes: int, progress: Progress
) -> Floats:
    """`unseen_stats` for the test rows, sent down this tree, if they had these outcomes and classes."""
    table, rows = evaluation.test_table, evaluation.test_rows
    if not tree.schema.is_regression:
        outcomes = np.where(outcomes < 0, classes, outcomes.astype(np.int32))
    cases = cases_of(table, tree.schema, rows)
    return node_stats(tree, cases, outcomes, progress.quiet(), table.weights_of(rows), classes=classes + 1)


def _stats_by_rank(tree: Tree, evaluation: EvaluationData, outcome: int | None) -> Floats:
    """Rank the test rows by the trees that never saw them, and cut that list into the leaves' shares.

    A leaf's own rows would only repeat its training rate. Rows that tie across a cut are shared out evenly.
    """
    leaves, actual = ranked_leaves(tree, outcome), evaluation.actual
    weights = row_weights(evaluation.test_table, evaluation.test_rows)
    if outcome is None:
        ranks = np.unique(-evaluation.outputs[:, 0], return_inverse=True)[1]
    else:
        ranks = ScoredRows.of(evaluation).ranking(outcome).block_of
    reached = np.append(0, np.bincount(ranks, weights).cumsum())
    cuts = np.append(0, tree.rows[leaves].cumsum()) / tree.rows[leaves].sum() * reached[-1]

    def sums(amounts: Array) -> Floats:
        return np.diff(np.interp(cuts, reached, np.append(0, np.bincount(ranks, weights * amounts).cumsum())))

    if tree.schema.is_regression:
        centre, rows = np.average(actual, weights=weights), np.diff(cuts)
        means, squares = (np.nan_to_num(ratio(sums((actual - centre) ** power), rows)) for power in (1, 2))
        columns = [rows, centre + means, np.sqrt((squares - means**2).clip(min=0))]
    else:
        columns = [*(sums(actual == code) for code in range(tree.stats.shape[1])), sums(actual < 0)]
    stats = np.zeros((len(tree), len(columns)))
    stats[leaves] = np.column_stack(columns)
    return stats


@dataclass(frozen=True, eq=False)
class RuleScores:
    """(rules,) arrays for one set of rows. A row with blanks may be shared between rules."""

    rows: Floats
    score: Floats  # accuracy, or RMSE; NaN for a rule without rows


@dataclass(frozen=True, eq=False)
class RuleTable:
    """How many rows each rule covers, and how well it answers them."""

    leaves: Ints  # in reading order
    training: RuleScores
    unseen: RuleScores | None
    cross_validated: bool = False  # `unseen` scores each rule's rows by the folds that left them out


def rule_table(model: Model, progress: Progress = NO_PROGRESS) -> RuleTable:
    tree, evaluation = model.tree, model.evaluation
    assert tree is not None
    leaves, answers = tree.rule_leaves, tree.answers[tree.rule_leaves]

    def scores(stats: Floats, answers: Array) -> RuleScores:
        stats = stats[leaves]
        if tree.schema.is_regression:
            error = np.hypot(stats[:, SPREAD], stats[:, MEAN] - answers)
            return RuleScores(stats[:, COUNT], np.where(stats[:, COUNT] > 0, error, np.nan))
        rows = stats.sum(axis=1)
        return RuleScores(rows, ratio(stats[np.arange(len(leaves)), answers], rows))

    training = scores(tree.stats, answers)
    if not is_by_rank(model):
        unseen = unseen_stats(model, progress=progress)
        return RuleTable(leaves, training, None if unseen is None else scores(unseen, answers))
    if evaluation is None or model.by_hand or model.refitted:  # the answers came from trees grown another way
        return RuleTable(leaves, training, None)
    # Each row's error is scored against an answer of 0: a residual, or class 0 for a hit and -1 for a miss.
    errors = evaluation.actual - evaluation.answers
    errors = errors if tree.schema.is_regression else np.where(errors == 0, 0, -1)
    unseen = _routed_stats(tree, evaluation, errors, 1, progress)
    return RuleTable(leaves, training, scores(unseen, np.zeros_like(answers)), cross_validated=True)


@dataclass(frozen=True, eq=False)
class SegmentFigures:
    """(segments,) arrays for one set of rows, in ranked order. A figure without meaning is NaN."""

    stats: Floats  # (segments, ...) as in `unseen_stats`
    target: Field
    outcome: int | None  # None for an amount
    rows_per_weight: float = 1.0  # the independent rows that a weight of 1 is worth

    @cached_property
    def rows(self) -> Floats:
        return self.stats[:, COUNT] if self.outcome is None else self.stats.sum(axis=1)

    @cached_property
    def cases(self) -> Floats:
        """The rows that have the outcome, or the sum of the amount."""
        return self.rows * self.stats[:, MEAN] if self.outcome is None else self.stats[:, self.outcome]

    @cached_property
    def rate(self) -> Floats:
        """The outcome's share of the rows, or the mean amount."""
        return ratio(self.cases, self.rows)

    @cached_property
    def overall(self) -> float:
        return float(ratio(self.cases.sum(), self.rows.sum()))

    @cached_property
    def share(self) -> Floats:
        return ratio(self.rows, self.rows.sum())

    @cached_property
    def reached(self) -> Floats:
        """The share of all rows that is in this segment or above it."""
        return ratio(self.rows.cumsum(), self.rows.cumsum()[-1])

    @cached_property
    def adds_up(self) -> bool:
        """Whether a share of the total means anything: it does not where means are negative."""
        return bool(self.cases.min() >= 0 and self.cases.max() > 0)

    @cached_property
    def lift(self) -> Floats:
        return ratio(self.rate, self.overall * self.adds_up)

    @cached_property
    def captured(self) -> Floats:
        """The share of all cases (or of the total) that is in this segment or above it."""
        return ratio(self.cases.cumsum(), self.cases.cumsum()[-1] * self.adds_up)

    @cached_property
    def interval(self) -> tuple[Floats, Floats]:
        """The ends of the rate's 95% interval: Wilson's, or Student's for a mean."""
        rows = self.rows * self.rows_per_weight
        if self.outcome is None:
            from scipy.special import stdtrit

            freedom = np.where(rows >= 2, rows - 1, np.nan)
            distinct, places = np.unique(freedom, return_inverse=True)
            margin = stdtrit(distinct, 0.975)[places] * self.stats[:, SPREAD] / np.sqrt(freedom)
            return self.rate - margin, self.rate + margin
        return wilson_intervals(self.rate, rows)


class RateCheck(StrEnum):
    """Whether a segment's training rate holds on unseen rows."""

    HOLDS = "yes"
    LOWER = "no, lower"
    HIGHER = "no, higher"
    UNKNOWN = "too few rows"


@dataclass(frozen=True, eq=False)
class Segments:
    """The leaves that any row reaches, ranked by the training rate of `outcome` or by the mean amount."""

    tree: Tree
    outcome: int | None
    leaves: Ints
    training: SegmentFigures
    unseen: SegmentFigures | None
    by_rank: bool = False  # `unseen` is of the rows that other trees ranked in each segment's place

    def __len__(self) -> int:
        return len(self.leaves)

    @property
    def judged(self) -> SegmentFigures:
        """The figures to quote: those of unseen rows, where there are any."""
        return self.unseen or self.training

    @cached_property
    def rates(self) -> Floats:
        """(segments,) what the tree predicts. Unlike the training rate, an empty leaf has one too."""
        return self.tree.outputs[self.leaves, self.outcome or 0]

    @cached_property
    def drift(self) -> Ints:
        """(segments,) -1 or 1 where the unseen rate is lower or higher, beyond chance and enough to matter.

        Chance is Newcombe's 95% interval for a difference, which is made from the two rates' own intervals.
        """
        seen, unseen = self.training, self.unseen
        if unseen is None:
            return np.zeros(len(self), np.int64)
        (seen_low, seen_high), (low, high) = seen.interval, unseen.interval
        scale = self.tree.stats[0, SPREAD] if self.outcome is None else np.maximum(seen.rate, seen.overall)
        least = LEAST_DRIFT * scale + TIE
        fall = np.maximum(np.hypot(np.nan_to_num(seen.rate - seen_low), high - unseen.rate), least)
        rise = np.maximum(np.hypot(np.nan_to_num(seen_high - seen.rate), unseen.rate - low), least)
        change = unseen.rate - seen.rate
        return (change > rise).astype(np.int64) - (change < -fall)

    def with_intervals(self) -> "Segments":
        """The same segments with their intervals in hand, which for an amount takes importing SciPy."""
        _ = self.training.interval, self.drift
        return self

    def holding(self, place: int) -> RateCheck:
        assert self.unseen is not None
        if self.drift[place]:
            return RateCheck.LOWER if self.drift[place] < 0 else RateCheck.HIGHER
        is_enough = self.unseen.rows[place] * self.unseen.rows_per_weight >= FEWEST_TO_JUDGE
        return RateCheck.HOLDS if is_enough and self.training.rows[place] else RateCheck.UNKNOWN


def segments_of(model: Model, outcome: int | None = None, progress: Progress = NO_PROGRESS) -> Segments:
    """A tree model's segments, ranked by the rate of a class: by default the `ranking_class`."""
    tree = model.tree
    assert tree is not None
    outcome = ranking_class(model) if outcome is None else outcome
    leaves, unseen = ranked_leaves(tree, outcome), unseen_stats(model, outcome, progress)
    is_reached = tree.rows[leaves] > 0
    if unseen is not None:
        is_reached |= SegmentFigures(unseen[leaves], tree.schema.target, outcome).rows > 0
    leaves = leaves[is_reached]

    def figures(stats: Floats) -> SegmentFigures:
        return SegmentFigures(stats[leaves], tree.schema.target, outcome, model.rows_per_weight)

    judged = None if unseen is None else figures(unseen)
    return Segments(tree, outcome, leaves, figures(tree.stats), judged, is_by_rank(model))


def segment_rows(model: Model, leaf: int) -> tuple[Ints, Floats]:
    """The rows of the model's table that reach a leaf, with or without a target, and the part of each."""
    assert model.tree is not None and model.evaluation is not None
    return rows_at(model.tree, leaf, cases_of(model.evaluation.table, model.schema))


def segment_facts(model: Model) -> list[dict[str, Any]] | None:
    """The segments as plain data for JSON, or None for a model without a tree."""
    if model.tree is None or model.paths is None:
        return None
    segments = segments_of(model)
    columns: dict[str, list[Any]] = {"rule": [model.paths.rule_text(leaf) for leaf in segments.leaves]}
    for prefix, figures in (("", segments.training), ("unseen_", segments.unseen)):
        for name in ("rows", "share", "rate", "lift", "captured") if figures else ():
            values = getattr(figures, name)
            columns[prefix + name] = [None if math.isnan(value) else value for value in values.tolist()]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
