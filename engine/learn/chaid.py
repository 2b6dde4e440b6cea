"""CHAID: merge the categories that do not differ, and split on the column whose groups differ most surely."""

import math
from collections import deque
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.cached import cached_property
from engine.kernels.layout import RANK_SHIFT, ROW_MASK
from engine.kernels.merge import LOG_TIE, merge_categories
from engine.kernels.scan import SLACK
from engine.learn.description import LearnerDescription, Parameter, Range, Sweep
from engine.learn.parameters import MAX_DEPTH, MIN_LEAF, MIN_SPLIT, unless
from engine.learn.policy import Blanks, Policy, tie_order
from engine.learn.ranked import Encoded
from engine.learn.settings import Learner, Settings
from engine.learn.thresholds import readable_between
from engine.table.schema import Field, Kind
from engine.tree.outliers import tamed
from engine.tree.shaping import Split, build_tree, recount
from engine.tree.tree import BLEND, Criterion, Tree
from engine.work import PARALLEL_ROWS, Progress, in_parallel

BANDS = 10  # that a number starts in
MOST_CATEGORIES = 500  # at a node. Every pair of them is tested.
ALPHAS = (0.0001, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2)


@dataclass(frozen=True, eq=False)
class Categories:
    """A feature as CHAID starts on it: its levels or its deciles from 0, and then the blank."""

    field: Field
    codes: Array  # for each encoded row
    blank: int  # the blank's code, and so the number of the others
    edges: Floats  # of a number or a date: band `i` goes up to `edges[i]`, and the last has no end


class Merge(NamedTuple):
    """Two groups, as positions in `ColumnTest.codes`, and the p-value of their difference."""

    first: tuple[int, ...]
    second: tuple[int, ...]
    p: float


@dataclass(frozen=True, eq=False)
class ColumnTest:
    """One column's merging and test at a node."""

    column: int
    categories: Categories
    codes: Ints  # the categories that the node holds
    tallies: Floats  # of each: its rows by class, or their count, sum and sum of squares about `centre`
    centre: float
    steps: Floats  # (merges, 3) the first position of each of two groups, and their log p
    statistic: float  # chi-squared, or F
    df: float
    df_within: float  # F's second degrees of freedom; 0 for chi-squared
    log_p: float
    bonferroni: int  # the ways to merge these categories into so many groups

    @property
    def p(self) -> float:
        return math.exp(self.log_p)

    @property
    def log_adjusted_p(self) -> float:
        """log(p x `bonferroni`). It may be above 0, so that weak columns are still ranked."""
        return self.log_p + math.log(self.bonferroni)

    @property
    def adjusted_p(self) -> float:
        return math.exp(min(self.log_adjusted_p, 0))

    @cached_property
    def _history(self) -> tuple[list[Merge], list[tuple[int, ...]]]:
        merges = []
        groups: dict[int, tuple[int, ...]] = {position: (position,) for position in range(len(self.codes))}
        for first, second, log_p in self.steps.tolist():
            merges.append(Merge(groups[int(first)], groups.pop(int(second)), math.exp(log_p)))
            groups[int(first)] = tuple(sorted(merges[-1].first + merges[-1].second))
        return merges, list(groups.values())

    @property
    def merges(self) -> list[Merge]:
        return self._history[0]

    @property
    def groups(self) -> list[tuple[int, ...]]:
        """The final groups, as positions in `codes`, in the order of the split's branches."""
        return self._history[1]

    @cached_property
    def branches(self) -> Ints:
        """The branch of each category's code, or BLEND where the node has none of it."""
        branches = np.full(self.categories.blank + 1, BLEND)
        for branch, group in enumerate(self.groups):
            branches[self.codes[list(group)]] = branch
        return branches

    @property
    def split(self) -> Split:
        field, known, blank_branch = self.categories.field, self.branches[:-1], int(self.branches[-1])
        if field.kind is Kind.CATEGORICAL:
            seen = np.flatnonzero(known >= 0)
            rows = self.tallies[: len(seen), : 1 if self.df_within else None].sum(axis=1)
            return Split(
                self.column,
                branches=dict(zip(seen.tolist(), known[seen].tolist(), strict=True)),
                blank_branch=blank_branch,
                other_branch=int(np.bincount(known[seen], rows).argmax()),
            )
        known = np.maximum.accumulate(known.clip(min=0))  # an absent category joins the one below it
        if field.has_levels:
            return Split(self.column, branches=dict(enumerate(known.tolist())), blank_branch=blank_branch)
        first, *higher = self.categories.edges[np.diff(known) > 0].tolist() or [math.inf]
        return Split(self.column, first, blank_branch=blank_branch, higher_thresholds=tuple(higher))


def _categories_of(encoded: Encoded, column: int) -> Categories:
    feature = encoded.ranked[column]
    ranks, count = feature.bins, len(feature.distinct)
    if ranks is None:
        assert feature.keys is not None
        ranks = np.empty(len(encoded), np.int32)
        ranks[feature.keys & ROW_MASK] = feature.keys >> RANK_SHIFT
    ends, edges = np.arange(count - 1), np.empty(0)  # the last value of each category but the last
    if not feature.field.has_levels:
        if count > BANDS:
            reached = np.bincount(ranks, encoded.weights, count + 1)[1:].cumsum()
            ends = reached.searchsorted(reached[-1] * (np.arange(1, BANDS) / BANDS - 1e-12))
            ends = np.unique(ends.clip(max=count - 2))
        low, high = feature.distinct[ends], feature.distinct[ends + 1]
        edges = readable_between(feature.field, low, high, exact=encoded.table.is_homework)
    blank = len(ends) + 1
    code_of_rank = np.append(blank, ends.searchsorted(np.arange(count))).astype(np.min_scalar_type(blank))
    return Categories(feature.field, code_of_rank.take(ranks), blank, edges)


@lru_cache(maxsize=4096)
def bonferroni(categories: int, groups: int, ordered: int) -> int:
    """The ways to make so many groups, where `ordered` of the categories (all, or all but one) keep order."""
    if ordered == categories:
        return math.comb(categories - 1, groups - 1)
    if ordered:
        return math.comb(categories - 2, groups - 2) + groups * math.comb(categories - 2, groups - 1)
    onto = sum(
        (-1) ** left * math.comb(groups, left) * (groups - left) ** categories for left in range(groups)
    )
    return int(onto) // math.factorial(groups)


class ChaidTests:
    """The tests at any node of a tree on these training rows."""

    def __init__(self, encoded: Encoded, settings: Settings) -> None:
        self._encoded, self._settings = encoded, settings
        self._categories: dict[int, Categories] = {}
        self._is_amount = encoded.schema.is_regression
        # One mistyped amount would swamp every F test.
        self._outcomes = tamed(encoded.outcomes) if self._is_amount else encoded.outcomes.astype(np.intp)
        # Unequal sampling weights hold less evidence than so many rows: Kish's effective sample size.
        sizes = encoded.sizes()
        self._evidence = (
            len(sizes) / float(sizes @ sizes) if sizes is not None and encoded.is_sampled else 1.0
        )
        self._log_alpha = math.log(settings.alpha_merge)
        self._least = settings.min_leaf * self._evidence if settings.min_leaf > 1 else 0.0
        self._steps = 4 * len(encoded) * len(encoded.ranked)  # about the kernel's, over a whole tree

    def categories(self, column: int) -> Categories:
        if column not in self._categories:
            self._categories[column] = _categories_of(self._encoded, column)
        return self._categories[column]

    def at(self, rows: Ints, parts: Floats | None, progress: Progress) -> list[ColumnTest | None]:
        """Each feature's test on these parts of these rows, or None where it cannot split them."""
        outcomes, sizes = self._outcomes[rows], self._encoded.sizes(rows, parts)
        sizes = None if sizes is None else sizes * self._evidence
        centre = float(np.average(outcomes, weights=sizes)) if self._is_amount else 0.0
        classes = len(self._encoded.schema.classes)
        terms: list[Array | None] = [sizes]
        if self._is_amount:
            distances = outcomes - centre
            terms.append(weighed := distances if sizes is None else distances * sizes)
            terms.append(weighed * distances)

        def test(column: int) -> ColumnTest | None:
            categories = self.categories(column)
            codes, known = categories.codes.take(rows).astype(np.intp), np.arange(categories.blank + 1)
            if len(known) > MOST_CATEGORIES:
                known, codes = np.unique(codes, return_inverse=True)
                if len(known) > MOST_CATEGORIES:
                    return None
            tallies: Array
            if self._is_amount:
                tallies = np.column_stack([np.bincount(codes, term, len(known)) for term in terms])
            else:
                tallies = np.bincount(codes * classes + outcomes, sizes, len(known) * classes)
            tallies = tallies.reshape(len(known), -1).astype(np.float64)
            if not tallies.all():
                held = tallies.any(axis=1)
                known, tallies = known[held], tallies[held]
            return self._merge(column, known, tallies, centre) if len(known) > 1 else None

        return in_parallel(test, range(len(self._encoded.ranked)), progress, pays=len(rows) >= PARALLEL_ROWS)

    def _merge(self, column: int, codes: Ints, tallies: Floats, centre: float) -> ColumnTest | None:
        categories, count = self.categories(column), len(codes)
        is_nominal = categories.field.kind is Kind.CATEGORICAL
        ordered = 0 if is_nominal else count - (codes.item(-1) == categories.blank)
        merges, scratch = np.empty((count, 3)), (np.empty((count + 1, count)), np.empty(count, np.int64))
        kernel = merge_categories.for_steps(self._steps + 50 * count**2)
        groups, (statistic, df, df_within, log_p) = kernel(
            tallies.copy(), self._is_amount, ordered, self._log_alpha, self._least, *scratch, merges
        )
        if groups < 2:
            return None
        made, ways = merges[: count - groups], bonferroni(count, groups, ordered)
        return ColumnTest(
            column, categories, codes, tallies, centre, made, statistic, df, df_within, log_p, ways
        )

    def best(self, tests: list[ColumnTest | None]) -> ColumnTest | None:
        """The test with the least adjusted p-value, significant or not."""
        best = None
        for column in tie_order(self._encoded, self._settings.tie_columns):
            test = tests[column]
            if test and (best is None or test.log_adjusted_p < best.log_adjusted_p - LOG_TIE):
                best = test
        return best


def _learn(
    encoded: Encoded, settings: Settings, rows: Ints | None, weights: Floats | None, progress: Progress
) -> Tree:
    rows = np.arange(len(encoded)) if rows is None else rows
    tests, chosen, settled = ChaidTests(encoded, settings), list[ColumnTest | None](), 0
    waiting = deque([(rows, weights, 0)])
    while waiting:
        progress.step(settled / len(rows))
        held, parts, depth = waiting.popleft()
        sizes, test = encoded.sizes(held, parts), None
        is_large = (len(held) if sizes is None else sizes.sum()) >= settings.min_split - SLACK
        if depth != settings.max_depth and is_large and np.ptp(encoded.outcomes[held]):
            test = tests.best(tests.at(held, parts, progress.quiet()))
        if test is None or test.adjusted_p > settings.alpha_split:
            chosen.append(None)
            settled += len(held)
            continue
        chosen.append(test)
        branches = test.branches.take(test.categories.codes.take(held))
        for branch in range(len(test.groups)):
            goes = branches == branch
            waiting.append((held[goes], None if parts is None else parts[goes], depth + 1))

    splits = [test.split if test else None for test in chosen]
    tree = build_tree(encoded.schema, splits, criterion=Criterion.ENTROPY, decision=encoded.decision)
    tree = replace(tree, p_values=np.array([test.adjusted_p if test else math.nan for test in chosen]))
    sizes = encoded.sizes(rows, weights)
    cases = [values[rows] for values in encoded.cases]
    return recount(tree, cases, encoded.outcomes[rows], None if sizes is None else sizes * encoded.unit)


def _policy(settings: Settings, is_regression: bool) -> Policy:
    """The grower's nearest way, for figures about a split that is made by hand."""
    criterion = Criterion.VARIANCE if is_regression else Criterion.ENTROPY
    return Policy.from_settings(settings, criterion, Blanks.OWN_BRANCH, is_binary=False)


ALPHA_SPLIT = Parameter(
    "alpha_split",
    "Significance to split",
    "A node is split only if the best column's p-value, after Bonferroni's correction, is at most this.",
    Range(1e-12, 1, 0.01, lowest_step=0.01),
    flag="--alpha",
    sweep=Sweep(lambda _: ALPHAS, "Significance", "significance level"),
    in_name=unless(Settings.alpha_split, "p ≤ {:g}"),
)
ALPHA_MERGE = Parameter(
    "alpha_merge",
    "Significance to stay apart",
    "Two categories are merged while the p-value of their difference is above this.",
    Range(1e-12, 1, 0.01, lowest_step=0.01),
    advanced=True,
    flag="--alpha-merge",
)

DESCRIPTION = LearnerDescription(
    key=Learner.CHAID,
    about="Groups alike categories, and splits where a test finds a real difference.",
    parameters=(
        MAX_DEPTH,
        ALPHA_SPLIT,
        MIN_SPLIT,
        replace(MIN_LEAF, help="A group with fewer rows than this is merged with the one most like it."),
        ALPHA_MERGE,
    ),
    regresses=True,
    chooses_by_test=True,
    policy=_policy,
    learn_subtree=_learn,
    nested=lambda settings: ["max_depth"],
)
