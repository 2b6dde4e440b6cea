"""How many leaves are worth having."""

import math

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.kernels.compact import COLUMN
from engine.learn.compact.binned import BinnedGrower, gains_by_column, greedy_task, leaves_of
from engine.learn.compact.sample import Sample
from engine.learn.compact.teacher import Teacher
from engine.work import Progress

# A leaf must gain this many times its noise, and this part of all that the best tree gains. A real row's
# class has a say in the search and its amount has none, so more of what rates gain is chance.
RATE_PRICES, AMOUNT_PRICES = (3.0, 0.006), (1.5, 0.0007)
# A tree that gains more on its own rows than this many times what the teacher gains out of fold has fitted
# chance, as it does where a pattern is weak. Its gains are scaled down to that, but by no lower a factor.
BEYOND_TEACHER, LEAST_CREDIBLE = 1.2, 0.4
# A tree has caught all there is unless the teacher leads it by LEAD times the noise of a leaf, once it is
# charged OPTIMISM times its splits' noise, or tells rows within its leaves apart by CLEAR standard errors.
LEAD, OPTIMISM, CLEAR = 30.0, 12.0, 2.7
# That bar is for a split tree with this part of the teacher's variance, and moves with the part.
CAUGHT = 0.75
PLAIN = 20.0  # a chi-squared that the best split of noise hardly ever reaches
SHUFFLES, FALSE_ALARMS = 100, 0.01  # the second is how often some column of noise may beat its shuffles
LEAST_SIDE = 0.05  # of the rows; or a few extreme ones would set the bar


def _within_leaves(values: Floats, leaves: Array, weights: Floats) -> Floats:
    """Each row's values less the mean of its leaf."""
    sums = np.column_stack([np.bincount(leaves, weights * column) for column in values.T])
    return values - sums[leaves] / np.bincount(leaves, weights)[leaves, None]


def _noise(errors: Floats, leaves: Array, weights: Floats, groups: Ints) -> float:
    """The squared error that chance adds to the means of these leaves. A group's rows err together."""
    scaled = errors * (weights / np.sqrt(np.bincount(leaves, weights)[leaves]))[:, None]
    apart = float((scaled**2).sum())
    if np.bincount(groups).max() == 1:
        return apart
    _, cells = np.unique(groups * (int(leaves.max()) + 1) + leaves, return_inverse=True)
    return max(apart, sum(float((np.bincount(cells, column) ** 2).sum()) for column in scaled.T))


def _beats_shuffles(sample: Sample, column: int, random: np.random.Generator, progress: Progress) -> bool:
    """A permutation test of the column's best split, which allows for its being the pick of all the features.

    A teacher spreads itself over all the columns, and so can miss one plain split among few rows.
    """
    if column < 0 or not sample.is_independent:
        return False
    grower = BinnedGrower(sample.data, np.array([column]), sample.targets.shape[1], random, progress)
    rows = np.arange(len(sample.weights))

    def gain(order: Ints) -> float:
        task = greedy_task(sample.targets[order], sample.weights[order], 1, 1, LEAST_SIDE * len(rows))
        return float(gains_by_column(grower.grow(task, rows), column + 1)[column])

    by_chance = np.array([gain(random.permutation(rows)) for _ in range(SHUFFLES)])
    # The bar lies beyond so few shuffles, so their tail is taken to be exponential.
    return bool(
        gain(rows) > by_chance.mean() + by_chance.std() * (math.log(sample.features / FALSE_ALARMS) - 1)
    )


def choose_size(
    sample: Sample,
    teacher: Teacher,
    trees: list[Array],
    gains: Floats,
    random: np.random.Generator,
    progress: Progress,
) -> int:
    """The position of the tree to use, among the `trees` and `gains` that `RivalTrees.best` gives."""
    rows = sample.tested
    targets, unseen, groups = sample.targets[rows], teacher.consensus[rows], sample.groups[rows]
    weights = sample.weights[rows] / sample.weights[rows].sum()

    def mean_square(values: Floats) -> float:
        return float((weights @ values**2).sum())

    errors = targets - teacher.unseen[rows]
    leaves = [leaves_of(links, sample.data.bins, rows) for links in trees]
    noise = np.array([_noise(errors - weights @ errors, each, weights, groups) for each in leaves])
    noise_price, size_price = RATE_PRICES if sample.are_rates else AMOUNT_PRICES
    prices = noise_price * noise * len(rows) / len(sample.weights)
    prices += size_price * gains.max() * np.arange(len(trees))
    most = int(np.argmax(gains - prices))
    whole = mean_square(targets - weights @ targets)
    own_gain = whole - mean_square(_within_leaves(targets, leaves[most], weights))
    if most and own_gain > 0:
        credible = np.clip(BEYOND_TEACHER * (whole - mean_square(errors)) / own_gain, LEAST_CREDIBLE, 1)
        most = 1 + int(np.argmax((credible * gains - prices)[1:]))

    def is_plainly_bettered(size: int) -> bool:
        """Whether the real rows alone show that the next size is better."""
        if not size:
            return _beats_shuffles(sample, int(trees[1][0, COLUMN]), random, progress)
        loss, next_loss = (
            mean_square(_within_leaves(targets, each, weights)) for each in leaves[size : size + 2]
        )
        return loss - next_loss > PLAIN * max(noise[size + 1] - noise[size], noise[size] / (2 * size + 2))

    def leaves_nothing_to_learn(size: int) -> bool:
        """Whether the teacher knows nothing clearly that this size does not."""
        left_over, foreseen = (_within_leaves(values, leaves[size], weights) for values in (targets, unseen))
        lead = mean_square(left_over) + OPTIMISM * (noise[size] - noise[0]) - mean_square(errors)
        if lead >= LEAD * noise[size] / (size + 1):
            return False
        evidence = (left_over * foreseen).sum(axis=1)
        by_group = np.bincount(groups, weights * (evidence - weights @ evidence))
        caught = 1 - mean_square(foreseen) / (mean_square(unseen - weights @ unseen) or 1)
        return bool(weights @ evidence <= CLEAR * (caught / CAUGHT if size else 1) * np.linalg.norm(by_group))

    # The teacher always finds something more, even in noise, so see whether a smaller tree will do.
    return next(
        (size for size in range(most) if leaves_nothing_to_learn(size) and not is_plainly_bettered(size)),
        most,
    )
