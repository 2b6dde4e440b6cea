"""CART: two-way splits, and cost-complexity pruning."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.learn.builder import grow_limited
from engine.learn.description import LearnerDescription, PruningMethod
from engine.learn.folds import make_folds
from engine.learn.parameters import (
    BLANKS,
    CRITERION,
    MAX_DEPTH,
    MAX_LEAVES,
    MIN_GAIN,
    MIN_LEAF,
    MIN_SPLIT,
    PRUNE,
    PRUNING_STRENGTH,
    SEED,
)
from engine.learn.policy import Blanks, Policy, two_way_policy
from engine.learn.ranked import Encoded
from engine.learn.settings import Learner, Settings
from engine.learn.validation_pruning import METHODS, VALIDATION_PRUNING, prune_by_marked_rows
from engine.table.cases import Cases
from engine.tree.outliers import dominating, tamed
from engine.tree.pruning import losses_along, penalty_order, row_losses, truncate
from engine.tree.routing import arrivals
from engine.tree.shaping import cut, surviving
from engine.tree.tree import Tree
from engine.work import Progress, in_parallel

PARALLEL_CELLS = 20_000
LARGE_STATS = (
    2_000_000  # nodes times classes. Past it, a fold keeps only the splits that its test rows reach.
)


def inner_folds(row_count: int) -> int:
    """How many folds choose the pruning. Large tables estimate their errors well enough from fewer folds."""
    return 10 if row_count <= 20_000 else 5 if row_count <= 200_000 else 3


def _unreached(tree: Tree, cases: Cases, progress: Progress) -> Mask:
    """(nodes,) those that no part of any of these rows reaches."""
    is_reached = np.zeros(len(tree))
    for _, leaves, _ in arrivals(tree, cases, progress):
        is_reached[leaves] = 1
    return tree.totals(is_reached) == 0


def prune_by_cross_validation(
    tree: Tree,
    encoded: Encoded,
    rows: Ints,
    grow_on: Callable[[Ints], Tree],
    seed: int,
    progress: Progress,
    weights: Floats | None = None,
) -> Tree:
    """The smallest tree of the weakest-link sequence that is within one standard error of the best.

    `tree` was grown on these parts of `rows`, and `grow_on` grows one the same way on some of those rows.
    """
    if len(tree) == 1 or len(rows) < 2:
        return tree
    folds_of = partial(make_folds, encoded.outcomes[rows], inner_folds(len(rows)), seed=seed)
    # Rows that are all of one group, or of one time, can only be folded as independent ones.
    folds = folds_of(grouping=encoded.grouping.take(rows)) or folds_of()
    order = penalty_order(tree)
    # Each tree of the sequence stands for the geometric mean of the strengths between which it is best.
    ends = np.unique(np.append(-order[~tree.is_leaf], 0).clip(min=0))
    levels = -np.append(np.sqrt(ends[:-1]) * np.sqrt(ends[1:]), np.inf)
    cases, sizes = encoded.cases, encoded.sizes(rows, weights)
    sizes = np.ones(len(rows)) if sizes is None else sizes.copy()
    pays = len(rows) * len(cases) >= PARALLEL_CELLS

    def test_rows(fold: int) -> tuple[Cases, Array]:
        tested = rows[folds[fold][1]]
        return [values[tested] for values in cases], encoded.outcomes[tested]

    def grow_fold(fold: int) -> tuple[Tree, Floats]:
        grown = grow_on(rows[folds[fold][0]])
        progress.check()
        if grown.stats.size < LARGE_STATS:
            return grown, penalty_order(grown)
        unreached = _unreached(grown, test_rows(fold)[0], progress.quiet())
        return cut(grown, unreached), penalty_order(grown)[surviving(grown, unreached)]

    grown = in_parallel(grow_fold, range(len(folds)), progress.part(0, 0.9), pays=pays)
    tested = np.concatenate([unseen for _, unseen in folds])

    def losses_at(level: float) -> Floats:
        """Beside `tested`, each row's loss under the tree that did not see it."""
        trees = (truncate(its_tree, its_order, level) for its_tree, its_order in grown)
        return np.concatenate([row_losses(each, *test_rows(fold)) for fold, each in enumerate(trees)])

    def fold_losses(fold: int) -> Floats:
        its_sizes = sizes[folds[fold][1]]
        return losses_along(
            *grown[fold], levels, *test_rows(fold), exact=False, weights=its_sizes, progress=progress.quiet()
        )

    if tree.schema.is_regression:  # a mistyped amount within the others' range would choose the size too
        sizes[tested[dominating(losses_at(np.inf))]] = 0
    losses = np.sum(in_parallel(fold_losses, range(len(folds)), progress.part(0.9, 1), pays=pays), axis=0)
    error = _standard_error(losses_at(levels[losses.argmin()]), sizes[tested], encoded.is_sampled)
    return truncate(tree, order, levels[np.flatnonzero(losses <= (losses.min() + error) * (1 + 1e-12))[-1]])


def _standard_error(losses: Floats, sizes: Floats, is_sampled: bool) -> float:
    """The standard error of the sum of these losses. A size is a sampling weight, or else so many rows."""
    squares = (losses - np.average(losses, weights=sizes)) ** 2
    return float(np.sqrt(squares @ (sizes**2 if is_sampled else sizes)))


def _policy(settings: Settings, is_regression: bool) -> Policy:
    policy = two_way_policy(settings, is_regression)
    return replace(policy, blanks=Blanks.SHARED_OUT) if settings.share_blanks else policy


def _fixed_strength(settings: Settings) -> float:
    return settings.pruning_strength if STRENGTH.applies(settings) else 0.0


def _learn(
    encoded: Encoded, settings: Settings, rows: Ints | None, weights: Floats | None, progress: Progress
) -> Tree:
    policy, most_leaves = _policy(settings, encoded.schema.is_regression), settings.max_leaves
    if _pruning(settings) is not PruningMethod.CROSS_VALIDATED:
        tree = grow_limited(encoded, policy, most_leaves, rows, weights, progress)
        tree, strength = prune_by_marked_rows(tree, encoded, settings), _fixed_strength(settings)
        return truncate(tree, penalty_order(tree), -strength) if strength else tree

    positions = np.arange(len(encoded)) if rows is None else rows
    first_part = 1 / inner_folds(len(positions))
    tree = grow_limited(encoded, policy, most_leaves, rows, weights, progress.part(0, first_part))
    if encoded.schema.is_regression:  # a wild amount would swamp the standard error
        encoded = replace(encoded, outcomes=tamed(encoded.outcomes))
    weight_of = np.ones(len(encoded))
    weight_of[positions] = 1 if weights is None else weights

    def grow_on(some: Ints) -> Tree:
        return grow_limited(encoded, policy, most_leaves, some, weight_of[some], progress.quiet())

    return prune_by_cross_validation(
        tree, encoded, positions, grow_on, settings.seed, progress.part(first_part, 1), weights
    )


def _pruning(settings: Settings) -> PruningMethod:
    if settings.validation_pruning in METHODS:
        return METHODS[settings.validation_pruning]
    if settings.prune:
        return PruningMethod.CROSS_VALIDATED
    return PruningMethod.FIXED_STRENGTH if settings.pruning_strength else PruningMethod.NONE


def _nested(settings: Settings) -> list[str]:
    """The parameters whose every value gives a truncation of one full tree."""
    if _pruning(settings) is not PruningMethod.NONE:
        return ["pruning_strength"]
    return ["pruning_strength", "max_leaves", *["max_depth"] * (settings.max_leaves is None)]


UNMARKED = {"validation_pruning": "none"}
STRENGTH = replace(PRUNING_STRENGTH, needs={"prune": False, **UNMARKED})

DESCRIPTION = LearnerDescription(
    key=Learner.CART,
    about="Two-way splits, which can be pruned to what holds on unseen rows.",
    parameters=(
        CRITERION,
        MAX_DEPTH,
        replace(PRUNE, needs=UNMARKED, in_name=lambda prunes: "pruned" * prunes),
        BLANKS,
        VALIDATION_PRUNING,
        MAX_LEAVES,
        MIN_SPLIT,
        MIN_LEAF,
        MIN_GAIN,
        STRENGTH,
        replace(SEED, needs={"prune": True, **UNMARKED}),
    ),
    regresses=True,
    policy=_policy,
    pruning=_pruning,
    strength_parameter=STRENGTH,
    learn_subtree=_learn,
    nested=_nested,
    for_search=lambda settings: replace(settings, prune=False, pruning_strength=_fixed_strength(settings)),
)
