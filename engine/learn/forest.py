"""A random forest, as a yardstick of what a model that nobody can read would reach."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.kernels import compact as kernels
from engine.learn.compact.binned import (
    BinnedGrower,
    Binning,
    bin_cases,
    binning_of,
    class_columns,
    greedy_task,
    leaves_of,
    target_vectors,
)
from engine.table.table import Table
from engine.work import NO_PROGRESS, Progress, in_parallel

TREES, BATCH = 100, 10
MOST_ROWS, MOST_CELLS = 20_000, 4_000_000  # a larger table is sampled
DEPTH, LEAST_AMOUNTS = 40, 3  # the second is the rows in a leaf of a regression tree
VOTING_CLASSES = 9  # from here on a leaf names one class, since a row of rates for each would fill the memory
BLOCK_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Forest:
    """It reads rows of the table that it was fitted to."""

    table: Table
    binnings: Sequence[Binning]
    trees: Sequence[tuple[Array, Array]]  # each one's links, and its nodes' mean targets or class codes
    rows: int  # that it learnt from

    @property
    def leaves(self) -> int:
        return sum(int((links[:, kernels.COLUMN] < 0).sum()) for links, _ in self.trees)

    def outputs(self, rows: Ints, progress: Progress = NO_PROGRESS) -> Floats:
        """(rows, classes) probabilities, or (rows, 1) amounts."""
        classes = len(self.table.outcome.field.levels)
        votes = classes >= VOTING_CLASSES
        totals = np.zeros((len(rows), classes if votes else self.trees[0][1].shape[1]))
        for start in range(0, len(rows), BLOCK_ROWS):
            block, total = rows[start : start + BLOCK_ROWS], totals[start : start + BLOCK_ROWS]
            bins = bin_cases(
                self.binnings, [each.values[block] for each in self.table.features], progress
            ).bins
            for links, answers in self.trees:
                progress.check()
                given = answers.take(leaves_of(links, bins), axis=0)
                if votes:
                    total[np.arange(len(block)), given] += 1
                else:
                    total += given
        totals /= len(self.trees)
        return class_columns(totals.clip(0, 1)) if classes == 2 else totals


def fit_forest(
    table: Table, rows: Ints, progress: Progress = NO_PROGRESS, trees: int = TREES, seed: int = 1
) -> Forest:
    """Each tree is grown in full on 63% of these rows, trying a few columns at each node."""
    random, features = np.random.default_rng(seed), table.features
    most = min(MOST_ROWS, MOST_CELLS // len(features))
    rows = rows if len(rows) <= most else np.sort(random.choice(rows, most, replace=False))
    cases, binnings = [column.values[rows] for column in features], []
    for column, values in zip(features, cases, strict=True):
        progress.check()
        binnings.append(binning_of(column.field, values))
    data, everyone = bin_cases(binnings, cases, progress), np.arange(len(rows), dtype=np.uint32)

    outcomes, classes = table.outcome.values[rows], len(table.outcome.field.levels)
    weights = table.weights_of(rows)
    weights = np.ones(len(rows)) if weights is None else weights / weights.mean()
    targets = target_vectors(outcomes, classes, random)
    centre = 0.0 if classes else float(np.median(targets))  # or a large mean would drown the gains
    tried = max(round(math.sqrt(len(features)) if classes else len(features) / 3), 1)
    task = greedy_task(targets - centre, weights, DEPTH, tried, 0 if classes else LEAST_AMOUNTS)

    def batch(job: tuple[int, np.random.Generator]) -> list[tuple[Array, Array]]:
        first, own = job
        grower = BinnedGrower(data, np.arange(len(features)), targets.shape[1], own, progress.quiet())
        grown = []
        for _ in range(min(BATCH, trees - first)):
            drawn = grower.draw(everyone)
            links, sums, _ = grower.grow(task, drawn)
            if classes >= VOTING_CLASSES:  # the class of one of the leaf's rows, drawn by weight
                drawn = drawn[np.argsort(weights[drawn] / own.exponential(size=len(drawn)))]
                answers = np.zeros(len(links), outcomes.dtype)
                answers[leaves_of(links, data.bins, drawn)] = outcomes[drawn]
            else:
                answers = centre + sums[:, 1:] / sums[:, :1]
            grown.append((links, answers))
        return grown

    firsts = range(0, trees, BATCH)
    batches = in_parallel(batch, list(zip(firsts, random.spawn(len(firsts)), strict=True)), progress)
    return Forest(table, binnings, [tree for grown in batches for tree in grown], len(rows))
