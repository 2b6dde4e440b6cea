"""C4.5: multiway splits by gain ratio, collapsed and then pruned by estimated errors."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from engine.arrays import Floats, Ints
from engine.kernels.raise_subtrees import DEAL, PruneState, estimated_errors, prune_nodes
from engine.learn.builder import grow, limit_leaves
from engine.learn.description import LearnerDescription, Parameter, PruningMethod, Range, Sweep
from engine.learn.parameters import MAX_DEPTH, MAX_LEAVES, MIN_GAIN, MIN_LEAF, MIN_SPLIT, PRUNE, unless
from engine.learn.policy import Blanks, Policy
from engine.learn.ranked import Encoded
from engine.learn.settings import Learner, Settings
from engine.tree.pruning import leaf_losses
from engine.tree.routing import splits_of, value_matrix
from engine.tree.shaping import breadth_first, cut, rearrange
from engine.tree.tree import Criterion, Tree
from engine.work import Progress

ROUND_ROWS = 2_000_000  # moved between two looks at Cancel
CONFIDENCES = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)


def collapse(tree: Tree, unit: float = 1.0) -> Tree:
    """Drop the subtrees that make no fewer training errors than a leaf would."""
    as_leaf = leaf_losses(tree, tree.stats)
    return cut(tree, tree.totals(as_leaf * tree.is_leaf) >= as_leaf - 1e-3 * unit)


def _z_score(confidence: float) -> float:
    return NormalDist().inv_cdf(1 - confidence)


def _miss_costs(tree: Tree) -> Floats:
    """(classes,) how many errors it is to miss a row of each class. From a matrix, the mean of its row."""
    decision, classes = tree.decision, len(tree.class_weights)
    if decision.matrix:
        return np.array(decision.matrix, np.float64).sum(axis=1) / max(classes - 1, 1)
    return np.array(decision.weights or np.ones(classes), np.float64)


def leaf_errors(tree: Tree, node: int, confidence: float, unit: float = 1.0) -> float:
    """The errors that C4.5 expects from a node as a leaf, in rows that weigh `unit`."""
    return estimated_errors(tree.stats[node] / unit, _miss_costs(tree), confidence, _z_score(confidence))


def prune(
    tree: Tree, encoded: Encoded, rows: Ints, weights: Floats | None, confidence: float, progress: Progress
) -> Tree:
    """From the leaves up, swap a subtree for a leaf or its largest branch that should err no more."""
    if len(tree) == 1:
        return tree
    weights = encoded.sizes(rows, weights)
    room, children = 3 * len(rows), int(tree.child_count.max())
    progress.check()
    cases = encoded.cases
    progress.check()
    state = PruneState(
        values=value_matrix(tree, cases),
        classes=encoded.outcomes.astype(np.int32),
        class_weights=_miss_costs(tree),
        source=np.where(tree.is_leaf, -1, np.arange(len(tree), dtype=np.int64)),
        stats=np.zeros((len(tree) + 1, tree.stats.shape[1])),
        errors=np.zeros(len(tree) + 1),
        stack=np.zeros((2 * len(tree), 5), np.int64),
        rows=np.pad(rows.astype(np.int32), (0, room)),
        weights=np.pad(np.ones(len(rows)) if weights is None else weights, (0, room)),
        branches=np.zeros(len(rows), np.int32),
        shares=np.zeros(children),
        cursors=np.zeros(children, np.int64),
        confidence=float(confidence),
        z=_z_score(confidence),
    )
    state.stack[0] = (0, 0, len(rows), len(rows), DEAL)
    kernel, pending = prune_nodes.for_steps(len(rows) * tree.depth**2), 1
    while pending:
        progress.check()
        pending, needed = kernel(splits_of(tree), state, pending, ROUND_ROWS)
        if needed:
            state = state._replace(
                rows=np.pad(state.rows, (0, needed)), weights=np.pad(state.weights, (0, needed))
            )

    is_leaf = state.source < 0
    nodes = breadth_first(
        tree.first_child[state.source], np.where(is_leaf, 0, tree.child_count[state.source])
    )
    return rearrange(tree, state.source[nodes], is_leaf[nodes], state.stats[nodes] * encoded.unit)


def _policy(settings: Settings, is_regression: bool) -> Policy:
    return Policy.from_settings(
        settings,
        Criterion.ENTROPY,
        Blanks.SHARED_OUT,
        is_binary=False,
        ignores_order=True,
        by_ratio=True,
        c45_corrections=True,
        min_split=max(settings.min_split, 2 * settings.min_branch),
        min_leaf=settings.min_branch,
    )


def _learn(
    encoded: Encoded, settings: Settings, rows: Ints | None, weights: Floats | None, progress: Progress
) -> Tree:
    tree = collapse(
        grow(encoded, _policy(settings, False), rows, weights, progress.part(0, 0.8)), encoded.unit
    )
    if settings.prune:
        positions = np.arange(len(encoded)) if rows is None else rows
        tree = prune(tree, encoded, positions, weights, settings.confidence, progress)
    return limit_leaves(tree, settings.max_leaves)


CONFIDENCE = Parameter(
    "confidence",
    "Confidence",
    "How much C4.5 trusts its training rows when it prunes, up to 0.5. Lower prunes more.",
    Range(0.0001, 0.5, 0.05, lowest_step=0.05),
    needs={"prune": True},
    flag="--confidence",
    sweep=Sweep(lambda _: CONFIDENCES, "Confidence", "pruning confidence"),
    in_name=unless(Settings.confidence, "confidence {:g}"),
)
MIN_BRANCH = replace(
    MIN_LEAF,
    name="min_branch",
    label="Minimum rows per branch",
    help="The minimum leaf size: at least two branches of a split must hold this many rows.",
    advanced=False,
    in_name=unless(Settings.min_branch, "{}+ rows a leaf"),
)

DESCRIPTION = LearnerDescription(
    key=Learner.C45,
    about="Splits by gain ratio, then prunes. The trees of Weka's J48.",
    parameters=(
        replace(MAX_DEPTH, advanced=True),
        MAX_LEAVES,
        MIN_BRANCH,
        CONFIDENCE,
        replace(PRUNE, in_name=unless(True, "unpruned")),
        MIN_SPLIT,
        MIN_GAIN,
    ),
    policy=_policy,
    pruning=lambda settings: PruningMethod.ESTIMATED_ERRORS if settings.prune else PruningMethod.COLLAPSE,
    learn_subtree=_learn,
    nested=lambda settings: ["max_leaves"],
)
