"""The teacher: boosted trees, a forest and a linear model, blended by how they do on rows they never saw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from engine.arrays import Array, Floats
from engine.kernels.compact import BinnedData, BinnedTree
from engine.learn.compact.binned import BinnedGrower, gains_by_column, greedy_task, leaves_of
from engine.learn.compact.sample import Sample
from engine.work import Progress, in_parallel

FOREST_TREES, FOLD_TREES, FOREST_DEPTH, FOREST_COLUMNS = 30, 8, 16, 0.3
MOST_ROUNDS, PATIENCE, LEARNING_RATE, BOOSTED_DEPTH, BOOSTED_COLUMNS = 80, 8, 0.2, 4, 0.4
BOOSTED_LEAF, BOOSTED_RIDGE, LINEAR_RIDGE = 4, 10, 12  # in rows
NEWTON_STEPS, MOST_INPUTS = 5, 400
LINEAR_WORK = 3e8  # the most rows times inputs squared; past that, rows are left out
EVEN_PULL = 4.0  # how strongly the members' shares are drawn toward equal ones, in rows


@dataclass(frozen=True, eq=False)
class Member:
    """One of the teacher's models, fitted to all of a sample and to each of its inner folds."""

    outputs: Callable[[Array], Floats]  # from (columns, rows) bins to (rows, targets)
    unseen: Floats  # (rows, targets): each row's outputs from the fold that tested it, if one did
    importance: Floats  # (columns,)


@dataclass(frozen=True, eq=False)
class Teacher(Member):
    """The best blend of the members."""

    # As `unseen`, for an even blend, which was not chosen to suit the tested rows and can be judged on them.
    consensus: Floats


def _across_targets(combine: np.ufunc, values: Floats) -> Floats:
    """`combine.reduce` along the last axis, which NumPy does ten times as slowly where that is short."""
    return reduce(combine, (values[..., place] for place in range(values.shape[-1])))


def _outputs(sample: Sample, scores: Floats) -> Floats:
    """Probabilities from log-odds, or amounts as they are. The last axis is the targets."""
    if not sample.are_rates:
        return scores
    if scores.shape[-1] == 1:
        return 0.5 + 0.5 * np.tanh(scores / 2)
    odds = np.exp(scores - _across_targets(np.maximum, scores)[..., None])
    return odds / _across_targets(np.add, odds)[..., None]


def _curvature(sample: Sample, outputs: Floats) -> Floats:
    """One second derivative of the loss for each row, to stand for those of all its targets."""
    if not sample.are_rates:
        return np.ones(outputs.shape[:-1])
    return _across_targets(np.maximum, outputs * (1 - outputs)) + 0.005


def _first_scores(sample: Sample, rows: Array) -> Floats:
    """(targets,) the log-odds or the mean of these rows, from which a model starts."""
    mean = sample.mean(rows)
    if not sample.are_rates:
        return mean
    mean = mean.clip(1e-6, 1 - 1e-6)
    return np.log(mean / (1 - mean) if len(mean) == 1 else mean)


def _summed(trees: Sequence[tuple[Array, Floats]], bins: Array, progress: Progress) -> Floats:
    """The total of some trees, each given as its links and its nodes' values."""
    total = np.zeros((bins.shape[1], trees[0][1].shape[1]))
    for links, values in trees:
        progress.check()
        total += values.take(leaves_of(links, bins), axis=0)
    return total


def _fit_forest(sample: Sample, random: np.random.Generator, progress: Progress) -> Member:
    data, targets, unseen = sample.data, sample.targets, np.zeros(sample.targets.shape)
    tried = max(round(FOREST_COLUMNS * len(sample.folds[0].columns)), 2)
    task = greedy_task(targets, sample.weights, FOREST_DEPTH, tried, max(2, len(targets) / 1000))
    for fold in sample.folds:
        grower = BinnedGrower(data, fold.columns, targets.shape[1], random, progress)
        trees = [
            grower.grow(task, grower.draw(fold.train))
            for _ in range(FOLD_TREES if len(fold.test) else FOREST_TREES)
        ]
        grown = [(tree.links, tree.sums[:, 1:] / (len(trees) * tree.sums[:, :1])) for tree in trees]
        unseen[fold.test] = _summed(grown, data.bins.take(fold.test, axis=1), progress)
    gains = np.sum([gains_by_column(tree, len(data.bins)) for tree in trees], axis=0)
    return Member(lambda bins: _summed(grown, bins, progress), unseen, gains)


def _fit_boosting(sample: Sample, random: np.random.Generator, progress: Progress) -> Member:
    """The folds are boosted in step, and stop together when their test rows gain no more."""
    data, targets, weights, folds = sample.data, sample.targets, sample.weights, sample.folds
    growers = [BinnedGrower(data, fold.columns, targets.shape[1], random, progress) for fold in folds]
    first = np.array([_first_scores(sample, fold.train) for fold in folds])
    scores = np.repeat(first[:, None], len(weights), axis=1)  # (folds, rows, targets)
    tested = sample.tested
    tester = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
    row = float(_curvature(sample, _outputs(sample, first))[-1])  # what an average row weighs
    tried = math.ceil(BOOSTED_COLUMNS * len(folds[0].columns))

    outputs, unseen = _outputs(sample, scores), np.zeros(targets.shape)
    trees: list[BinnedTree] = []
    grown, least, rounds = [], math.inf, 0
    while len(trees) < min(MOST_ROUNDS, rounds + PATIENCE):
        curvature = _curvature(sample, outputs)
        steps, masses = (targets - outputs) / curvature[..., None], curvature * weights
        for at, (fold, grower) in enumerate(zip(folds, growers, strict=True)):
            task = greedy_task(
                steps[at], masses[at], BOOSTED_DEPTH, tried, BOOSTED_LEAF * row, BOOSTED_RIDGE * row
            )
            tree = grower.grow(task, grower.draw(fold.train))
            values = LEARNING_RATE * tree.sums[:, 1:] / (tree.sums[:, :1] + task.ridge)
            scores[at] += values.take(leaves_of(tree.links, data.bins), axis=0)
        trees.append(tree)
        grown.append((tree.links, values))
        outputs = _outputs(sample, scores)
        given = outputs[tester, tested]
        if (loss := (weights[tested] @ (given - targets[tested]) ** 2).sum()) < least:
            least, rounds, unseen[tested] = loss, len(trees), given
    gains = np.sum([gains_by_column(tree, len(data.bins)) for tree in trees[:rounds]], axis=0)
    return Member(
        lambda bins: _outputs(sample, first[-1] + _summed(grown[:rounds], bins, progress)), unseen, gains
    )


def _inputs(data: BinnedData, column: int) -> Floats:
    """(bins, inputs): a flag for each common level, or the standardised bin and a flag for a blank."""
    count = data.bin_counts[column]
    shares = np.bincount(data.bins[column], minlength=count) / data.bins.shape[1]
    if not data.is_ordered[column]:
        commonest = np.argsort(-shares, kind="stable")[: max(MOST_INPUTS // len(data.bins), 4)]
        return 1.5 * (np.eye(count) - shares)[:, commonest[shares[commonest] > 0.005]]
    known = np.append(0, shares[1:]) / (shares[1:].sum() or 1)
    places = np.arange(count) - known @ np.arange(count)
    places[0] = 0
    places /= math.sqrt(known @ places**2) or 1
    return np.column_stack([places, np.arange(count) == 0])[:, : 2 if shares[0] else 1]


def _fit_linear(sample: Sample, random: np.random.Generator, progress: Progress) -> Member:
    """Ridge or logistic regression, by Newton's method."""
    data, unseen = sample.data, np.zeros(sample.targets.shape)
    inputs = [_inputs(data, column) for column in range(len(data.bins))]

    def outputs(bins: Array) -> Floats:
        return _outputs(
            sample, slopes[0] + sum(effect.take(bins[column], axis=0) for column, effect in effects.items())
        )

    for fold in sample.folds:
        widths = [inputs[column].shape[1] for column in fold.columns]
        rows = random.permutation(fold.train)[: int(LINEAR_WORK / (1 + sum(widths)) ** 2)]
        targets, weights = sample.targets[rows], sample.weights[rows]
        x = np.hstack(
            [np.ones((len(rows), 1)), *(inputs[column][data.bins[column, rows]] for column in fold.columns)]
        )
        slopes = np.zeros((x.shape[1], targets.shape[1]))
        ridge = np.append(1e-6, np.full(sum(widths), LINEAR_RIDGE))
        slopes[0] = _first_scores(sample, rows)
        for step in range(NEWTON_STEPS if sample.are_rates else 1):
            progress.check()
            given = _outputs(sample, x @ slopes)
            # Shorter steps where they would overshoot: at first, and where classes pull on each other.
            curvature = _curvature(sample, given).clip(min=0 if step else 0.15)
            curvature *= 1.5 if given.shape[1] > 1 else 1
            scaled = x * np.sqrt(weights * curvature)[:, None]
            pull = x.T @ (weights[:, None] * (targets - given)) - ridge[:, None] * slopes
            slopes += np.linalg.solve(scaled.T @ scaled + np.diag(ridge), pull)
        parts = np.split(slopes[1:], np.cumsum(widths)[:-1])
        effects = {
            column: inputs[column] @ part for column, part in zip(fold.columns.tolist(), parts, strict=True)
        }
        unseen[fold.test] = outputs(data.bins.take(fold.test, axis=1))
    spreads = np.zeros(len(inputs))
    spreads[fold.columns] = [
        effect[data.bins[column]].var(axis=0).sum() for column, effect in effects.items()
    ]
    return Member(outputs, unseen, spreads)


def _blend_shares(errors: Floats, weights: Floats) -> Floats:
    """(3,) the members' shares, in tenths, that leave the least of these (3, rows, targets) `errors`."""
    products = np.einsum("art,brt,r->ab", errors, errors, weights)
    blends = np.array([(a, b, 10 - a - b) for a in range(11) for b in range(11 - a)]) / 10
    losses = ((blends @ products) * blends).sum(axis=1)
    return blends[np.argmin(losses * (1 + EVEN_PULL * (blends**2).sum(axis=1) / len(weights)))]


def fit_teacher(sample: Sample, random: np.random.Generator, progress: Progress) -> Teacher:
    """Fit the three members side by side, and blend them by their out-of-fold errors."""
    jobs = list(zip((_fit_boosting, _fit_forest, _fit_linear), random.spawn(3), strict=True))
    members = in_parallel(lambda job: job[0](sample, job[1], progress.quiet()), jobs, progress)
    unseen, tested = np.array([member.unseen for member in members]), sample.tested
    shares = _blend_shares(unseen[:, tested] - sample.targets[tested], sample.weights[tested])

    def outputs(bins: Array) -> Floats:
        blend = np.sum(
            [share * member.outputs(bins) for share, member in zip(shares, members, strict=True) if share],
            axis=0,
        )
        return blend.round(9)  # the last digits of the linear model's may depend on the threads

    importance = shares @ [member.importance / (member.importance.sum() or 1) for member in members]
    return Teacher(outputs, np.tensordot(shares, unseen, 1), importance, unseen.mean(axis=0))
