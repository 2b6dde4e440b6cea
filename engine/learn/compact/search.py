"""The binned tree of each size that best imitates the teacher, on real rows and on synthetic ones."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.kernels import compact as kernels
from engine.kernels.compact import BinnedData, BinnedTask
from engine.learn.compact.binned import BinnedGrower, class_columns, explained
from engine.learn.compact.sample import Sample
from engine.learn.compact.teacher import Teacher
from engine.learn.settings import COMPACT_LEAVES
from engine.work import Progress

FILLED_ROWS, MOST_CROSSES = 3000, 40  # a smaller table is filled up, with at most so many for each real row
MOST_COLUMNS = 16
# The splits that are grown out in full at each depth: in a table of up to FEW_ROWS, and in a larger one.
RIVALS, FEWER_RIVALS, FEW_ROWS = (4, 3, 3, 2, 2, 2, 1, 1), (4, 3, 2, 1, 1, 1, 1, 1, 1, 1), 4000
LABEL_SHARE = 0.5  # of a real row's own class in its target. Its own amount would only add noise.
MIN_ROWS = 3  # real rows in a leaf
MIN_WEIGHT = 4  # of a leaf's real and synthetic rows, in real rows
MIN_GAIN = 3e-4  # of the whole squared error
# Beside closeness to the teacher's outputs, how much the order of its probabilities counts, and how much it
# counts that a leaf's observed rate agrees with them.
ORDER, AGREEMENT = 1.5, 2.5
KNOTS = 65  # the quantiles that `_with_order` interpolates between
DISTINCT = 1.0  # the standard errors between two sibling leaves
FINE = 100.0  # for being closer; far more than any tree earns
# Rows of `BinnedTask.extras`: the real rows' number, weight and weighted squares. Their weighted targets
# follow, and then all the rows' weighted outputs from the teacher.
ROWS, WEIGHT, SQUARES, TARGETS = range(4)
POOL = 512  # the rows among which neighbours are sought
REACH, LEAST_REACH = 0.35, 40  # how far down the pool a neighbour may be: as a share, and in rows
STRAYING = 0.25  # the spread of a synthetic number, as a part of the gap between its two parents


def _neighbours(data: BinnedData, columns: Ints, rows: Ints, random: np.random.Generator) -> Ints:
    """A row near each of these rows in these columns, most often a very near one."""
    # Whole numbers, so that the distances are exact and every machine finds the same order.
    parts = []
    for column in columns:
        cells, count, is_ordered = data.bins[column], data.bin_counts[column], data.is_ordered[column]
        shares = np.bincount(cells, minlength=count) / len(cells)
        places = (
            20 * (shares.cumsum() - shares / 2)[:, None]
            if is_ordered
            else 7 * np.eye(count)[:, shares > 0.02]
        )
        parts.append(places.round().astype(np.float32)[cells])
    points = np.hstack(parts)
    pool, (asked, asker) = random.permutation(len(points))[:POOL], np.unique(rows, return_inverse=True)
    distances = (points[pool] ** 2).sum(axis=1) - 2 * points[asked] @ points[pool].T  # less a constant a row
    keys = distances.astype(np.int32) * POOL + np.arange(len(pool), dtype=np.int32)
    keys.sort(axis=1)
    reach = min(max(REACH * len(pool), LEAST_REACH), len(pool) - 1)
    return pool[keys[asker, (1 + reach * random.random(len(rows)) ** 3).astype(np.intp)] % POOL]


def synthesise(
    data: BinnedData, columns: Ints, weights: Floats, count: int, random: np.random.Generator
) -> Array:
    """(columns, count) bins. Each row is a cross of a real row, drawn by its weight, and a neighbour.

    Nearness is judged by `columns`.
    """
    own = np.searchsorted(weights.cumsum(), (np.arange(count) + 0.5) * weights.sum() / count)
    other = _neighbours(data, columns, own, random)
    # One place between the parents for all of a row's columns, so that those which go together still do.
    toward = random.random(count, np.float32)
    made = np.empty((len(data.bins), count), np.uint8)
    for column, cells in enumerate(data.bins):
        first, second = cells[own], cells[other]
        made[column] = np.where(random.random(count, np.float32) < toward, second, first)
        known = np.sort(cells[cells > 0])
        if data.is_ordered[column] and len(known):
            counts = np.bincount(known)
            ranks = (counts.cumsum() - counts / 2).astype(np.float32)
            gap = ranks[second] - ranks[first]
            between = ranks[first] + gap * (toward + STRAYING * random.standard_normal(count, np.float32))
            drawn = known.take(np.abs(between).astype(np.intp), mode="clip")
            made[column] = np.where((first > 0) & (second > 0), drawn, made[column])
    return made


@dataclass(frozen=True, eq=False)
class RivalTrees:
    """A tree with several splits grown out at each upper node, which so holds a great many trees."""

    links: Array
    fines: Floats  # as `best_prunings` takes them
    leaves: Ints  # the nodes that have enough real rows to be leaves
    merit: Floats  # what each earns as a leaf, for each row of the whole
    right: Floats  # the part of all rows that it answers rightly, by the teacher's probabilities

    def best(self, accuracy: float) -> tuple[list[Array], Floats]:
        """The links of the best tree of 1, 2, ... 32 leaves, and each one's gain over one leaf.

        Where there is no tree of a size, the next smaller stands in.
        `accuracy` is how much right answers count beside the squared error.
        """
        earned = np.full((len(self.links), COMPACT_LEAVES[-1] + 1), -np.inf)
        earned[self.leaves, 1] = self.merit + accuracy * self.right
        choices = np.zeros((*earned.shape, 2), np.int32)
        kernels.best_prunings.compiled(self.links, self.fines, earned, choices)
        gains = earned[0, 1:] - earned[0, 1]
        # Whoever asks for a size gets it, even at a loss. A fined tree is only better than no split at all.
        sizes = [1]
        for size in COMPACT_LEAVES:
            sizes.append(size if gains[size - 1] > (-np.inf if size == 2 else -FINE / 2) else sizes[-1])
        trees = {size: self._pruned(choices, size) for size in set(sizes)}
        return [trees[size] for size in sizes], gains[np.array(sizes) - 1]

    def _pruned(self, choices: Array, leaves: int) -> Array:
        """The links, in breadth-first order, of the best tree with this many leaves."""
        nodes, sizes, kept = [0], [leaves], []
        for node, size in zip(nodes, sizes, strict=True):
            if size == 1:
                kept.append((kernels.LEAF, 0, 0, 0))
                continue
            splitter, lefts = choices[node, size].tolist()
            column, left, sides, _ = self.links[splitter].tolist()
            kept.append((column, len(nodes), sides, 0))
            nodes += [left, left + 1]
            sizes += [lefts, size - lefts]
        return np.array(kept, np.int64)


def _with_order(rates: Floats) -> Floats:
    """Each rate plus a scale whose squared error is what AUC loses: its step is √(rank step x rate step).

    So 1% and 5% lie well apart where most rows are there, and a rare outcome gets its segments.
    """
    scaled = rates.copy()
    for column in scaled.T:
        knots, counts = np.unique(np.quantile(column, np.linspace(0, 1, KNOTS)), return_counts=True)
        steps = np.sqrt(np.diff(knots) * (counts[1:] + counts[:-1]) / (2 * KNOTS))
        column += ORDER * np.interp(column, knots, np.append(0, steps.cumsum()))
    return scaled


def _fines(links: Array, extras: Floats, width: int) -> Floats:
    """The fine on each split whose sides the real rows cannot tell apart."""
    nodes, fines = np.flatnonzero(links[:, kernels.COLUMN] >= 0), np.zeros(len(links))
    left, right = (extras[links[nodes, kernels.LEFT] + side, :-width] for side in (0, 1))
    with np.errstate(invalid="ignore", divide="ignore"):  # a side with no real row is no leaf anyway
        gaps = ((_observed(left) - _observed(right)) ** 2).sum(axis=1)
        chance = _variance(left + right) * (1 / left[:, ROWS] + 1 / right[:, ROWS])
    fines[nodes[gaps < DISTINCT**2 * chance]] = FINE
    return fines


def _observed(real: Floats) -> Floats:
    """(nodes, targets) means, from the extras of the real rows."""
    return real[:, TARGETS:] / real[:, [WEIGHT]]


def _variance(real: Floats) -> Floats:
    """(nodes,) the variance of the real rows' targets, summed over the targets."""
    return real[:, SQUARES] / real[:, WEIGHT] - (_observed(real) ** 2).sum(axis=1)


def _task(sample: Sample, soft_targets: Floats, columns: int) -> BinnedTask:
    """The search's task. `soft_targets` has the teacher's outputs for the real rows, then the synthetic."""
    (real, width), count = sample.targets.shape, len(soft_targets)
    weights = np.append(sample.weights, np.ones(count - real)) / count
    targets = _with_order(soft_targets) if sample.are_rates else soft_targets
    targets = targets - weights @ targets
    extras = np.zeros((TARGETS + 2 * width, count))
    extras[ROWS, :real], extras[WEIGHT, :real] = 1, sample.weights
    extras[SQUARES, :real] = sample.weights * (sample.targets**2).sum(axis=1)
    extras[TARGETS:-width, :real], extras[-width:] = (
        sample.weights * sample.targets.T,
        weights * soft_targets.T,
    )
    min_weight, min_gain = min(MIN_WEIGHT / real, 1 / 8), MIN_GAIN * float((weights @ targets**2).sum())
    rivals = np.array(RIVALS if real <= FEW_ROWS else FEWER_RIVALS, np.int64)
    return BinnedTask(targets, weights, extras, rivals, columns, min_weight, min_gain, 0.0)


def grow_rivals(
    sample: Sample, teacher: Teacher, random: np.random.Generator, progress: Progress
) -> RivalTrees:
    """Grow on the teacher's outputs for real and synthetic rows, and rate each node as a leaf."""
    data, (real, width) = sample.data, sample.targets.shape
    columns = np.sort(np.argsort(-teacher.importance, kind="stable")[:MOST_COLUMNS])
    if (count := min(FILLED_ROWS - real, MOST_CROSSES * real)) > 0:
        synthetic = synthesise(data, columns, sample.weights, count, random)
        data = data._replace(bins=np.hstack([data.bins, synthetic]))
    soft_targets = teacher.outputs(data.bins)
    if sample.are_rates:
        soft_targets[:real] += LABEL_SHARE * (sample.targets - soft_targets[:real])
    task = _task(sample, soft_targets, len(columns))
    grower = BinnedGrower(data, columns, width, random, progress, len(task.extras))
    links, sums, extras = grower.grow(task, np.arange(len(task.weights)))

    leaves = np.flatnonzero(extras[:, ROWS] >= min(MIN_ROWS, real))
    fines, sums, extras = _fines(links, extras, width), sums[leaves], extras[leaves]
    observed, expected = _observed(extras[:, :-width]), extras[:, -width:] / sums[:, :1]
    is_pure = _variance(extras[:, :-width]) < 1e-10
    links[leaves[is_pure], kernels.COLUMN] = kernels.LEAF
    merit = explained(sums) - AGREEMENT * sums[:, 0] * ((observed - expected) ** 2).sum(axis=1)
    right = np.zeros(len(leaves))
    if sample.are_rates:
        right = class_columns(expected)[np.arange(len(leaves)), class_columns(observed).argmax(axis=1)]
    # One indicator has half the squared error of two.
    return RivalTrees(links, fines, leaves, merit, sums[:, 0] * right * min(width, 2))
