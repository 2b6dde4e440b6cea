"""ID3: a branch for each value, chosen by information gain or by another book's criterion."""

from dataclasses import replace

from engine.arrays import Floats, Ints
from engine.learn.builder import grow_limited
from engine.learn.description import LearnerDescription, PruningMethod
from engine.learn.parameters import (
    BLANKS,
    CRITERION,
    MAX_DEPTH,
    MAX_LEAVES,
    MIN_GAIN,
    MIN_LEAF,
    MIN_SPLIT,
    criterion_in_name,
)
from engine.learn.policy import Blanks, Policy, chosen_policy
from engine.learn.ranked import Encoded
from engine.learn.settings import FOR_AMOUNTS, Learner, Settings, SplitCriterion
from engine.learn.validation_pruning import METHODS, VALIDATION_PRUNING, prune_by_marked_rows
from engine.tree.tree import Tree
from engine.work import Progress


def id3_policy(settings: Settings, is_regression: bool) -> Policy:
    usual = SplitCriterion.SD if is_regression else SplitCriterion.ENTROPY
    chosen = settings.id3_criterion if (settings.id3_criterion in FOR_AMOUNTS) == is_regression else usual
    blanks = Blanks.SHARED_OUT if settings.share_blanks else Blanks.OWN_BRANCH
    return chosen_policy(settings, chosen, blanks, is_binary=False, ignores_order=True)


def _learn(
    encoded: Encoded, settings: Settings, rows: Ints | None, weights: Floats | None, progress: Progress
) -> Tree:
    policy = id3_policy(settings, encoded.schema.is_regression)
    tree = grow_limited(encoded, policy, settings.max_leaves, rows, weights, progress)
    return prune_by_marked_rows(tree, encoded, settings)


def _nested(settings: Settings) -> list[str]:
    if settings.validation_pruning != "none":
        return []
    return ["max_leaves", *["max_depth"] * (settings.max_leaves is None)]


ID3_CRITERION = replace(
    CRITERION,
    name="id3_criterion",
    amount_values={"SD": SplitCriterion.SD, "Variance": SplitCriterion.VARIANCE},
    advanced=True,
    in_name=criterion_in_name(SplitCriterion.ENTROPY),
)


DESCRIPTION = LearnerDescription(
    key=Learner.ID3,
    about="The textbook tree: a branch for each value of the column that gains most.",
    parameters=(
        MAX_DEPTH,
        ID3_CRITERION,
        BLANKS,
        VALIDATION_PRUNING,
        MAX_LEAVES,
        MIN_SPLIT,
        MIN_LEAF,
        MIN_GAIN,
    ),
    regresses=True,
    codes_as_categories=True,
    policy=id3_policy,
    learn_subtree=_learn,
    pruning=lambda settings: METHODS.get(settings.validation_pruning, PruningMethod.NONE),
    nested=_nested,
)
