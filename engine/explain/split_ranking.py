"""Every column's best split at a node, in the learner's order of preference."""

import math
from dataclasses import dataclass, replace

import numpy as np

from engine.cached import cached_property
from engine.explain.context import NodeRows, TrainingContext
from engine.explain.criteria import figure
from engine.explain.significance import adjusted_text
from engine.explain.splits import encoded_split, is_encoded, stump_of, tabulate_split
from engine.explain.working import WorkingWriter
from engine.kernels.merge import LOG_TIE
from engine.kernels.scan import SLACK
from engine.learn.candidates import rank_columns
from engine.learn.chaid import ColumnTest
from engine.tree.decision import TIE
from engine.tree.routing import branch_taken
from engine.tree.shaping import Split, split_at
from engine.words import percent, short_number
from engine.work import NO_PROGRESS, Progress

COMPARED = 8  # leading candidates, whose scores are printed with enough decimals to tell them apart
NOISE = 1e-9  # between the kernels' sums and the same sums from counts


@dataclass(frozen=True)
class SplitCandidate:
    """A column's split at a node, with its scores."""

    column: int
    name: str
    gain: float  # minus infinity where the learner would not split on the column
    ratio: float
    merit: float  # what the learner maximises; minus infinity where the gain is too low to compete
    made: Split | None = None  # the tree's own split, if this is it
    test: ColumnTest | None = None  # where the learner chooses by tests; the merit is then minus log p

    @property
    def is_valid(self) -> bool:
        return math.isfinite(self.gain)

    @property
    def competes(self) -> bool:
        return math.isfinite(self.merit)


@dataclass(frozen=True, eq=False)
class SplitRanking:
    """The candidates at one node, best first, beside the split that the tree has there."""

    node_rows: NodeRows
    ranked: tuple[SplitCandidate, ...]  # one for each column; none where the node is pure or empty
    winner: SplitCandidate | None = None  # the one that the policy picks on these rows
    made: SplitCandidate | None = None  # the tree's split; among `ranked` if it is its column's best
    average_gain: float = 0.0  # the least that competes, where the choice is by gain ratio
    unaveraged: tuple[str, ...] = ()  # the columns that are left out of that average

    @property
    def context(self) -> TrainingContext:
        return self.node_rows.context

    @property
    def own_split(self) -> Split | None:
        """The one that the tree has at the node."""
        return self.made.made if self.made else None

    @property
    def unit(self) -> float:
        return _unit(self.node_rows)

    def score(self, candidate: SplitCandidate) -> float:
        """The gain, or what the learner goes by in its place: the gain's ratio, or minus log p."""
        if self.context.chaid:
            return candidate.merit
        return candidate.ratio if self.context.policy.by_ratio and candidate.is_valid else candidate.gain

    @cached_property
    def candidates(self) -> tuple[SplitCandidate, ...]:
        """`ranked`, after the tree's own split if that is not among them."""
        return (self.made, *self.ranked) if self.made and not self.made_is_ranked else self.ranked

    @cached_property
    def made_is_ranked(self) -> bool:
        return any(candidate is self.made for candidate in self.ranked)

    @cached_property
    def leaders(self) -> tuple[SplitCandidate, ...]:
        """The winner, and the columns that tie with it."""
        if self.winner is None:
            return ()
        tie = SLACK if self.context.policy.c45_corrections else TIE * self.unit
        tie = LOG_TIE if self.context.chaid else tie
        return tuple(one for one in self.ranked if one.merit >= self.winner.merit - tie)

    @cached_property
    def working(self) -> WorkingWriter:
        """The writer of this node's equations, with enough decimals to tell the leading scores apart."""
        context, unit = self.context, self.unit
        fewest = max(3 - math.floor(math.log10(unit)), 0)
        leading = [one for one in self.ranked[:COMPARED] if one.is_valid]
        scores = [0.0, *map(self.score, leading)]
        gaps = np.diff(np.sort(scores))
        closest = gaps[gaps > NOISE * unit].min(initial=unit)
        decimals = min(max(fewest, math.ceil(-math.log10(closest))), fewest + 2)
        return WorkingWriter(
            context.formula,
            context.tree.schema.classes,
            decimals,
            context.policy.by_ratio,
            context.learner.label,
        )

    def figure(self, value: float) -> str:
        return figure(value, self.working.decimals) if math.isfinite(value) else "–"

    @property
    def whole(self) -> float | None:
        """The impurity that gains here are read as shares of, if they are."""
        return self.unit if self.context.formula.reads_as_share else None

    def gain_text(self, gain: float) -> str:
        return percent(gain / self.whole) if self.whole and math.isfinite(gain) else self.figure(gain)

    @property
    def score_headers(self) -> list[str]:
        """Those of `score_texts`. The last is what the learner goes by."""
        if self.context.chaid:
            return ["F" if self.context.tree.schema.is_regression else "χ²", "Adjusted p"]
        gain = "Explained" if self.whole else self.context.formula.gain_header
        return [gain, "Ratio"] if self.context.policy.by_ratio else [gain]

    def score_texts(self, candidate: SplitCandidate) -> list[str]:
        if self.context.chaid:
            test = candidate.test
            return [short_number(test.statistic, 3), adjusted_text(test)] if test else ["–", "–"]
        gain = self.gain_text(candidate.gain)
        return [gain, self.figure(self.score(candidate))] if self.context.policy.by_ratio else [gain]

    def label(self, candidate: SplitCandidate) -> str:
        apart = candidate is self.made and not self.made_is_ranked
        return f"{candidate.name}, as split here" if apart else candidate.name


def _unit(node_rows: NodeRows) -> float:
    """The scale of gains: 1 for classes, and the node's impurity for a target that has units."""
    return (node_rows.impurity or 1.0) if node_rows.tree.schema.is_regression else 1.0


def rank_splits(node_rows: NodeRows, progress: Progress = NO_PROGRESS) -> SplitRanking:
    """Score every column on the node's rows, with the grower's own code."""
    context = node_rows.context
    features, split = context.tree.schema.features, split_at(context.tree, node_rows.node)
    made = None
    if split and len(node_rows.rows):
        split_table = tabulate_split(node_rows, split)
        score = split_table.ratio if context.policy.by_ratio else split_table.gain
        made = SplitCandidate(
            split.column, features[split.column].name, split_table.gain, split_table.ratio, score, split
        )
    if node_rows.is_pure:
        return SplitRanking(node_rows, (), made=made)
    if context.chaid:
        return _rank_by_tests(node_rows, made)

    scores = rank_columns(context.encoded, context.policy, node_rows.rows, node_rows.parts, progress)
    gain, merit, ratio, chosen = scores.gain.copy(), scores.merit.copy(), scores.ratio, scores.chosen
    if encoded_columns := [column for column in range(len(features)) if is_encoded(node_rows, column)]:
        for column in encoded_columns:
            progress.check()
            gain[column] = merit[column] = (encoded_split(node_rows, column) or (None, -np.inf))[1]
        chosen = int(np.argmax(gain >= gain.max() - TIE)) if np.isfinite(gain).any() else None
    candidates = [
        SplitCandidate(column, field.name, float(gain[column]), float(ratio[column]), float(merit[column]))
        for column, field in enumerate(features)
    ]
    if made and abs(made.gain - gain[made.column]) <= NOISE * _unit(node_rows):
        made = candidates[made.column] = replace(candidates[made.column], made=made.made)

    def sort_key(one: SplitCandidate) -> tuple[bool, bool, float, float]:
        merit, second = one.merit / _unit(node_rows), one.ratio if context.policy.by_ratio else 0.0
        return one.column != chosen, not one.is_valid, -round(merit, 11), -round(second, 11)

    left_out = np.flatnonzero(scores.valid & ~scores.in_average).tolist()
    return SplitRanking(
        node_rows,
        tuple(sorted(candidates, key=sort_key)),
        None if chosen is None else candidates[chosen],
        made,
        scores.average_gain,
        tuple(features[column].name for column in left_out),
    )


def _rank_by_tests(node_rows: NodeRows, made: SplitCandidate | None) -> SplitRanking:
    context, tests = node_rows.context, node_rows.tests
    assert context.chaid is not None
    candidates = [
        SplitCandidate(column, field.name, -np.inf, 0.0, -np.inf)
        if test is None
        else SplitCandidate(
            column,
            field.name,
            tabulate_split(node_rows, test.split).gain,
            0.0,
            -test.log_adjusted_p,
            test=test,
        )
        for column, (field, test) in enumerate(zip(context.tree.schema.features, tests, strict=True))
    ]
    if made:
        test, values = tests[made.column], node_rows.values(made.column)
        taken = branch_taken(node_rows.tree, node_rows.node, values)
        if test and np.array_equal(taken, branch_taken(stump_of(node_rows, test.split), 0, values)):
            made = candidates[made.column] = replace(candidates[made.column], made=made.made)
        else:
            made = replace(made, merit=-np.inf)  # made by hand, and so never tested
    best = context.chaid.best(list(tests))
    winner = candidates[best.column] if best else None
    return SplitRanking(
        node_rows, tuple(sorted(candidates, key=lambda one: (one is not winner, -one.merit))), winner, made
    )
