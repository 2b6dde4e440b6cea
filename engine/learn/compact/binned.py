"""Features as a few dozen bins each, and trees grown on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask, enlarged
from engine.io.times import plainest_time
from engine.kernels import compact as kernels
from engine.kernels.compact import BINS, BinnedData, BinnedScratch, BinnedTask, BinnedTree
from engine.table.schema import Field, Kind
from engine.words import SECONDS_A_DAY
from engine.work import Progress

QUANTILE_CUTS = 46  # which leaves 15 of a number's cuts for exact thresholds
ROUNDNESS = 0.02  # the part of its gain that the least round cut gives up
BUDGET = 30_000_000  # additions between two looks at Cancel
MOST_INDICATORS, CODE_LENGTH = 32, 16  # see `target_vectors`
NO_CUTS, NO_EXTRAS = np.empty(0), np.empty((0, 0))


def roundest(field: Field, low: Floats, high: Floats) -> Floats:
    """The plainest number with low <= it < high; among equals, the nearest to the middle."""
    if field.clock:
        return plainest_time(low, high)
    low, high = low[:, None], high[:, None]
    middle = low / 2 + high / 2
    if field.kind is Kind.DATE:
        tried = np.hstack([np.floor(middle / SECONDS_A_DAY) * SECONDS_A_DAY, np.floor(middle), low])
    else:
        with np.errstate(all="ignore"):
            # Steps of 1 and 5 times a power of ten, from a thousand times the gap down to a tenth of it.
            power = np.floor(np.log10(high / 2 - low / 2)) + np.array([3, 2, 2, 1, 1, 0, 0, -1])
            digit, scale = np.array([1, 5, 1, 5, 1, 5, 1, 1]), 10.0 ** np.abs(power)
            steps = np.ceil(np.where(power < 0, middle * scale, middle / scale) / digit - 0.5) * digit
            tried = np.hstack([np.where(power < 0, steps / scale, steps * scale), low])
    first = ((low <= tried) & (tried < high)).argmax(axis=1)
    return tried[np.arange(len(tried)), first] + 0.0


def _appeal(cuts: Floats) -> Floats:
    """(BINS,) the factor on the gain of a cut above each bin: 1 if it is round, less with more digits."""
    appeal = np.ones(BINS)
    if len(cuts) > 10:
        with np.errstate(all="ignore"):
            power = 10.0 ** math.floor(math.log10(cuts[-3] / 2 - cuts[2] / 2 or 1) + 0.2)
            multiples = cuts[:, None] / (power * np.array([1, 0.5, 0.1, 0.05]))
            is_uneven = np.abs(multiples - multiples.round()) > 1e-6
            appeal[1 : len(cuts) + 1] -= ROUNDNESS * is_uneven.mean(axis=1)
    return appeal


@dataclass(frozen=True, eq=False)
class Binning:
    """How one feature's values become bins. Bin 0 holds the blanks."""

    field: Field
    cuts: Floats | None  # of an ordered feature: bin n has the values up to cuts[n - 1]
    level_bins: Array | None  # of a category: the bin of each code, then those of NEW and BLANK
    count: int

    def __call__(self, values: Array) -> Array:
        """Each value's bin, as uint8."""
        if self.level_bins is not None:
            return self.level_bins[values]
        assert self.cuts is not None
        bins = np.where(self.field.is_blank(values), 0, np.searchsorted(self.cuts, values) + 1)
        return bins.astype(np.uint8)

    def among(self, values: Array, chosen: Mask) -> Mask:
        """Whether each value's bin is chosen. Of an ordered feature, the chosen bins must be the highest."""
        if self.cuts is None:
            return chosen[self(values)]
        edges = np.concatenate([[-np.inf], self.cuts, [np.inf]])
        above = values > edges[np.count_nonzero(~chosen[1 : self.count])]
        return np.where(self.field.is_blank(values), chosen[0], above)


def _cuts(field: Field, known: Floats, wanted: Floats, steps: Floats) -> Floats:
    """The rising cuts of a number, given its sorted `known` values. `binning_of` describes the rest."""
    distinct = np.unique(known)
    if len(distinct) < BINS:
        return roundest(field, distinct[:-1], distinct[1:])
    edges = np.unique(known[np.linspace(2, len(known) - 3, QUANTILE_CUTS + 1).astype(np.intp)])
    if len(edges) < QUANTILE_CUTS:  # one value is very common: it is often the lowest, such as 0
        edges = np.union1d(edges, distinct[:2])
    usual = roundest(field, edges[:-1], edges[1:])
    gaps = np.abs(np.searchsorted(known, usual)[:, None] - np.searchsorted(known, steps))
    usual = usual[(gaps > len(known) / QUANTILE_CUTS).all(axis=1)]
    wanted = wanted[: BINS - 2 - len(usual)]
    above = np.searchsorted(distinct, wanted, side="right").clip(1, len(distinct) - 1)
    return np.union1d(usual, roundest(field, distinct[above - 1], distinct[above]))


def binning_of(field: Field, sample: Array, wanted: Floats = NO_CUTS, steps: Floats = NO_CUTS) -> Binning:
    """Bins for these values, cut at round numbers near their quantiles.

    The first of the `wanted` thresholds are cuts too. `steps` are those of them that are so exact that no
    rounder cut may lie beside them.
    """
    if field.kind is not Kind.CATEGORICAL:
        cuts = _cuts(field, np.sort(sample[~field.is_blank(sample)]).astype(np.float64), wanted, steps)
        return Binning(field, cuts, None, len(cuts) + 2)
    counts = np.bincount(sample[sample >= 0], minlength=len(field.levels))
    level_bins = np.zeros(len(counts) + 2, np.uint8)
    # The rarest levels share the last bin.
    level_bins[np.argsort(-counts, kind="stable")] = np.arange(1, len(counts) + 1).clip(max=BINS - 1)
    return Binning(field, None, level_bins, int(level_bins.max()) + 1)


def bin_cases(binnings: Sequence[Binning], cases: Sequence[Array], progress: Progress) -> BinnedData:
    """These columns of values in their bins, as the kernels take them."""
    bins = np.empty((len(binnings), len(cases[0])), np.uint8)
    for column, (binning, values) in enumerate(zip(binnings, cases, strict=True)):
        progress.check()
        bins[column] = binning(values)
    return BinnedData(
        bins,
        np.array([binning.count for binning in binnings], np.int64),
        np.array([binning.cuts is not None for binning in binnings]),
        np.array([np.ones(BINS) if binning.cuts is None else _appeal(binning.cuts) for binning in binnings]),
    )


def target_vectors(outcomes: Array, classes: int, random: np.random.Generator) -> Floats:
    """(rows, targets): amounts as they are, one indicator for two classes, and one a class for more.

    Past MOST_INDICATORS a class gets a short random code, whose variance is about the Gini impurity.
    """
    if not classes:
        return outcomes[:, None].astype(np.float64)
    if classes > MOST_INDICATORS:
        return random.choice([-1.0, 1.0], (classes, CODE_LENGTH))[outcomes] / math.sqrt(CODE_LENGTH)
    return np.eye(classes)[:, int(classes == 2) :].take(outcomes, axis=0)


def class_columns(outputs: Floats) -> Floats:
    """Probabilities with a column for each class, where two classes had one."""
    return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs


def greedy_task(
    targets: Floats, weights: Floats, depth: int, columns: int, min_weight: float, ridge: float = 0.0
) -> BinnedTask:
    """The task of an ordinary tree, with no rivals, that tries so many columns at each node."""
    return BinnedTask(
        targets, weights, NO_EXTRAS, np.ones(depth, np.int64), columns, float(min_weight), 0.0, ridge
    )


class BinnedGrower:
    """Grows one tree after another on some columns, reusing its memory. For one thread."""

    def __init__(
        self,
        data: BinnedData,
        columns: Ints,
        targets: int,
        random: np.random.Generator,
        progress: Progress,
        extras: int = 0,
    ) -> None:
        self._data, self._random, self._progress, width = data, random, progress, targets + 1
        nodes = 256
        self._tree = BinnedTree(
            np.empty((nodes, 4), np.int64), np.zeros((nodes, width)), np.zeros((nodes, extras))
        )
        self._scratch = BinnedScratch(
            state=np.array([0, 0, random.integers(1, 2**31 - 1)], np.int64),
            stack=np.empty((1024, 4), np.int64),
            rows=np.empty(data.bins.shape[1], np.uint32),
            columns=np.array(columns, np.int64),
            amounts=np.empty((data.bins.shape[1], width)),
            table=np.zeros((BINS + 1, width)),
            order=np.zeros(BINS + 1, np.int64),
            keys=np.empty(BINS),
            gains=np.empty(len(columns)),
            sides=np.empty(len(columns), np.int64),
            lefts=np.empty(len(columns)),
        )

    def grow(self, task: BinnedTask, rows: Array) -> BinnedTree:
        """A tree on these rows. `task.rivals`, with 1 added to each, must sum to less than 1,024."""
        scratch, state = self._scratch, self._scratch.state
        scratch.rows[: len(rows)], scratch.stack[0] = rows, (0, 0, len(rows), 0)
        state[kernels.PENDING] = state[kernels.NODES] = 1
        self._tree.links[0] = kernels.UNDECIDED, 0, 0, 0
        while state[kernels.PENDING]:
            self._progress.check()
            if state[kernels.NODES] + kernels.SPARE_NODES > len(self._tree.links):
                self._tree = BinnedTree(*(enlarged(array, 4 * len(array)) for array in self._tree))
            kernels.grow_binned.compiled(self._data, task, self._tree, scratch, BUDGET)
        return BinnedTree(*(array[: state[kernels.NODES]].copy() for array in self._tree))

    def draw(self, rows: Array) -> Array:
        """A fresh draw of as many of these rows as a bootstrap sample holds."""
        drawn = rows.compress(self._random.random(len(rows), np.float32) < 1 - 1 / math.e)
        return drawn if len(drawn) else rows


def leaves_of(links: Array, bins: Array, rows: Array | None = None) -> Array:
    """The leaf of each row of `bins`, or of the listed rows (uint32)."""
    rows = np.arange(bins.shape[1], dtype=np.uint32) if rows is None else rows
    leaves = np.empty(len(rows), np.uint32)
    kernels.find_leaves.compiled(links, bins, rows, leaves)
    return leaves


def explained(sums: Floats) -> Floats:
    """The squared error that each node's mean removes, as against answering 0."""
    return (sums[:, 1:] ** 2).sum(axis=1) / sums[:, 0]


def gains_by_column(tree: BinnedTree, columns: int) -> Array:
    """The squared error that each column's splits remove."""
    nodes = np.flatnonzero(tree.links[:, kernels.COLUMN] >= 0)
    left, earned = tree.links[nodes, kernels.LEFT], explained(tree.sums)
    gains = earned[left] + earned[left + 1] - earned[nodes]
    return np.bincount(tree.links[nodes, kernels.COLUMN], gains, columns)
