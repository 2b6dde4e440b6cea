"""The real rows and columns that Compact learns from, in bins, with their inner folds."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.kernels.compact import BinnedData
from engine.learn.builder import grow
from engine.learn.candidates import rank_columns
from engine.learn.compact.binned import (
    MOST_INDICATORS,
    BinnedGrower,
    Binning,
    bin_cases,
    binning_of,
    gains_by_column,
    greedy_task,
    target_vectors,
)
from engine.learn.folds import Fold, Grouping, make_folds
from engine.learn.policy import Policy
from engine.learn.ranked import Encoded
from engine.tree.impurity import impurity_removed
from engine.tree.outliers import wild_amounts
from engine.tree.tree import Criterion
from engine.work import Progress

MOST_ROWS, MOST_TARGETS = 30_000, 300_000  # the second is rows times classes
MOST_COLUMNS = 64
SCOUTED_CELLS = 4_000_000  # the most that are read to choose among more columns than that
# One inner fold is enough past these many rows. It takes more if few lie outside the commonest class.
ONE_FOLD_ROWS, ONE_FOLD_RARE_ROWS, FEW_OUTCOMES = 4000, 10_000, 800
EXTREMES = 2  # the amounts at each end that may be slips of the pen
GREEDY_DEPTH, GREEDY_LEAF = 6, 5  # of the greedy trees that find columns and thresholds
BEYOND_CHANCE = 25  # about a chi-squared: no cut of a column of noise removes this many rows' variance
STEP = 0.76  # of a node's squared error; halving an even slope removes 0.75


class ClearCut(NamedTuple):
    """An exact threshold that chance cannot explain, and that bins at quantiles would miss."""

    gain: float
    column: int
    threshold: float
    is_step: bool  # so sharp that a rounder cut would not do


def _exact_cut(column: int, values: Array, targets: Floats, weights: Floats) -> ClearCut:
    """The best cut of known values, which must vary."""
    order = np.argsort(values, kind="stable")
    values, weights = values[order], weights[order]
    offsets = targets[order] - weights @ targets[order] / weights.sum()
    below, above = weights.cumsum()[:-1], weights[::-1].cumsum()[-2::-1]
    gains = ((weights[:, None] * offsets).cumsum(axis=0)[:-1] ** 2).sum(axis=1) * (1 / below + 1 / above)
    at = np.where(values[:-1] < values[1:], gains, -1).argmax()
    return ClearCut(gains[at], column, values[at], gains[at] > STEP * (weights @ offsets**2).sum())


def _clear_cuts(
    data: BinnedData,
    cases: list[Array],
    targets: Floats,
    weights: Floats,
    random: np.random.Generator,
    progress: Progress,
) -> list[ClearCut]:
    """The thresholds of a greedy tree, the best first. The bins pick a node's column, and `cases` its cut."""
    columns = len(data.bins)
    grower = BinnedGrower(data, np.arange(columns), targets.shape[1], random, progress)
    task = greedy_task(targets, weights, 1, columns, GREEDY_LEAF)
    cuts, waiting = [], [(np.arange(len(weights)), 1)]
    for rows, depth in waiting:
        stump = grower.grow(task, rows)
        (column, _, sides, _), sums = stump.links[0].tolist(), stump.sums[0]
        variance = (weights[rows] @ (targets[rows] - sums[1:] / sums[0]) ** 2).sum() / sums[0]
        if column < 0 or gains_by_column(stump, columns)[column] <= BEYOND_CHANCE * variance:
            continue
        bins = data.bins[column, rows].astype(np.int64)
        right: Mask = sides >> bins & 1 == 1
        known = rows[bins > 0]
        if data.is_ordered[column] and np.ptp(right[bins > 0].astype(np.int8)):
            cuts.append(_exact_cut(column, cases[column][known], targets[known], weights[known]))
            right[bins > 0] = cases[column][known] > cuts[-1].threshold
        if depth < GREEDY_DEPTH:
            waiting += [(rows[side], depth + 1) for side in (~right, right)]
    return sorted(cuts, reverse=True)


@dataclass(frozen=True, eq=False)
class InnerFold:
    train: Array  # uint32 rows of the sample
    test: Array
    columns: Ints  # chosen on `train` alone


@dataclass(frozen=True, eq=False)
class Sample:
    """Some of the training rows and columns. Every array has an entry for each of those rows or columns."""

    positions: Ints  # of the columns, among the schema's features
    binnings: list[Binning]
    data: BinnedData
    targets: Floats  # (rows, targets): class indicators, or standardised amounts
    are_rates: bool  # the targets are indicators
    weights: Floats  # with a mean of 1
    groups: Ints  # from 0; the rows of a group are not independent
    folds: list[InnerFold]  # the last trains on every row and tests none
    is_independent: bool  # the rows have neither groups nor an order in time
    features: int  # how many the columns were chosen from

    @property
    def tested(self) -> Array:
        """The rows that some fold tests."""
        return np.concatenate([fold.test for fold in self.folds])

    def mean(self, rows: Array) -> Floats:
        """(targets,) the weighted mean of these rows' targets."""
        return self.weights[rows] @ self.targets[rows] / self.weights[rows].sum()


def _without_copies(encoded: Encoded, progress: Progress) -> tuple[Ints, Array]:
    """Rows and their weights. Rows of one group that are alike in everything become one heavier row."""
    rows, groups = np.arange(len(encoded)), encoded.grouping.groups
    weights = np.ones(len(rows)) if encoded.weights is None else encoded.weights
    if groups is None:
        return rows, weights
    hashes = groups.astype(np.uint64)
    for values in (encoded.outcomes, *encoded.cases):
        progress.check()
        hashes = (hashes ^ hashes >> 29) * np.uint64(0x9E3779B97F4A7C15)
        hashes += values.astype(np.float64).view(np.uint64)
    _, firsts, copy_of = np.unique(hashes, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return firsts[order], np.bincount(copy_of, weights)[order]


def _chances(labels: Ints, most: int) -> Floats:
    """Each row's chance to be among about `most` rows, which take as many of each label as they can."""
    counts = np.bincount(labels)
    rising = np.sort(counts)
    cap = ((most - rising.cumsum() + rising) / np.arange(len(rising), 0, -1)).max()
    return (cap / counts.clip(min=cap))[labels]


def _are_usual(amounts: Floats) -> Mask:
    """False for the wild amounts, and for the very highest and lowest if they lie far from the rest."""
    ends = min(EXTREMES, len(amounts) // 10)
    low, high = np.sort(amounts)[[ends, -1 - ends]]
    return ~wild_amounts(amounts) & (np.abs(amounts - (low + high) / 2) <= high - low)


def _drawn_rows(encoded: Encoded, random: np.random.Generator, progress: Progress) -> tuple[Ints, Floats]:
    """Rows and their weights. Wild amounts are left out, and a large table's common classes are thinned."""
    rows, weights = _without_copies(encoded, progress)
    outcomes, classes = encoded.outcomes[rows], len(encoded.schema.classes)
    most = min(MOST_ROWS, MOST_TARGETS // min(classes or 1, MOST_INDICATORS))
    kept = np.ones(len(rows), np.bool_) if classes else _are_usual(outcomes)
    if len(rows) > most:
        chances = _chances(outcomes if classes else np.zeros(len(rows), np.intp), most)
        kept &= random.random(len(rows)) < chances
        weights = weights / chances
    return rows[kept], weights[kept]


def _folds(outcomes: Array, grouping: Grouping, random: np.random.Generator) -> list[Fold]:
    """The inner folds. Where the grouping allows none, it is set aside."""
    rows, seed = len(outcomes), int(random.integers(2**31))
    folds_of = partial(make_folds, outcomes, 5 if rows < 1000 else 3, seed=seed)
    folds = folds_of(grouping=grouping) or folds_of()
    is_rare = outcomes.dtype.kind == "i" and rows - np.bincount(outcomes).max() < FEW_OUTCOMES
    return (
        folds[-1:]
        if grouping.is_independent and rows > (ONE_FOLD_RARE_ROWS if is_rare else ONE_FOLD_ROWS)
        else folds
    )


def _useful_columns(encoded: Encoded, rows: Ints, progress: Progress) -> Ints:
    """The positions of the features. Of many, those that a greedy tree and their own gains favour."""
    count = len(encoded.ranked)
    if count <= MOST_COLUMNS:
        return np.arange(count)
    rows = rows[:: 1 + len(rows) * count // SCOUTED_CELLS]
    criterion = Criterion.VARIANCE if encoded.schema.is_regression else Criterion.GINI
    policy = Policy(criterion, max_depth=GREEDY_DEPTH, min_leaf=GREEDY_LEAF)
    scout = grow(encoded, policy, rows, progress=progress)
    in_scout = np.bincount(scout.column + 1, impurity_removed(scout), count + 1)[1:] / scout.weight[0]
    worth = in_scout + rank_columns(encoded, policy, rows, progress=progress).gain.clip(min=0)
    return np.sort(np.argsort(-worth, kind="stable")[:MOST_COLUMNS])


def _binned(
    encoded: Encoded,
    positions: Ints,
    rows: Ints,
    targets: Floats,
    weights: Floats,
    random: np.random.Generator,
    progress: Progress,
) -> tuple[list[Binning], BinnedData]:
    """These features of these rows in bins: near their quantiles at first, and then at the clear cuts too."""
    cases, binnings = [encoded.cases[position][rows] for position in positions], []
    for position, values in zip(positions.tolist(), cases, strict=True):
        progress.check()
        binnings.append(binning_of(encoded.schema.features[position], values))
    data = bin_cases(binnings, cases, progress)
    cuts = _clear_cuts(data, cases, targets, weights, random, progress)
    for column in {cut.column for cut in cuts}:
        wanted = np.array([cut.threshold for cut in cuts if cut.column == column])
        steps = np.array([cut.threshold for cut in cuts if cut.column == column and cut.is_step])
        binnings[column] = binning_of(binnings[column].field, cases[column], wanted, steps)
        for whole, part in zip(data, bin_cases([binnings[column]], [cases[column]], progress), strict=True):
            whole[column] = part[0]
    return binnings, data


def sample_of(encoded: Encoded, random: np.random.Generator, progress: Progress) -> Sample | None:
    """What Compact learns from, or None where every drawn row has the same outcome."""
    rows, weights = _drawn_rows(encoded, random, progress)
    classes, grouping = len(encoded.schema.classes), encoded.grouping.take(rows)
    outcomes = encoded.outcomes[rows]
    if outcomes.min() == outcomes.max():
        return None
    if not classes:
        outcomes = (outcomes - outcomes.mean()) / np.ptp(outcomes)  # first, so that no square underflows
        outcomes /= outcomes.std()
    groups = np.unique(rows if grouping.groups is None else grouping.groups, return_inverse=True)[1]
    if groups.max() in (0, len(rows) - 1):
        groups, grouping = np.arange(len(rows)), Grouping(time=grouping.time)

    parts = [*_folds(outcomes, grouping, random), (np.arange(len(rows)), np.arange(0))]
    chosen = [_useful_columns(encoded, rows[train], progress.quiet()) for train, _ in parts]
    positions = np.unique(chosen)
    targets, weights = target_vectors(outcomes, classes, random), weights / weights.mean()
    binnings, data = _binned(encoded, positions, rows, targets, weights, random, progress)
    return Sample(
        positions,
        binnings,
        data,
        targets,
        0 < classes <= MOST_INDICATORS,
        weights,
        groups,
        [
            InnerFold(train.astype(np.uint32), test.astype(np.uint32), np.searchsorted(positions, columns))
            for (train, test), columns in zip(parts, chosen, strict=True)
        ],
        grouping.is_independent,
        len(encoded.ranked),
    )
