"""Changing a tree by hand, and settling its ties. A change gives a model like any other, scored afresh."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.errors import UserError
from engine.evaluate.model import Model, Validation
from engine.evaluate.training import rescore, train_model
from engine.explain.context import NodeRows
from engine.explain.reasons import why_stopped
from engine.explain.split_ranking import SplitRanking
from engine.explain.splits import stump_of, tabulate_split
from engine.learn.description import PruningMethod
from engine.learn.learners import check_settings, fit, learn_tree, subtree_settings
from engine.learn.settings import SMALL_TABLE, Settings
from engine.table.table import Table
from engine.tree.shaping import Split, cut, graft, recount
from engine.tree.tree import Tree
from engine.work import NO_PROGRESS, Progress

_BY_MARKED_ROWS = (PruningMethod.PRE_PRUNING, PruningMethod.REDUCED_ERROR)


def finish_caption(settings: Settings) -> str:
    """The words for `finished`, naming the learner that will do it."""
    return f"Let {subtree_settings(settings).learner.label} finish"


def bare_root(
    table: Table, settings: Settings, validation: Validation, progress: Progress = NO_PROGRESS
) -> Model:
    """A model of one leaf, to build on, with the settings of the learner that can finish it."""
    check_settings(settings)
    settings = subtree_settings(settings)
    root = train_model(table, replace(settings, max_depth=0), validation, progress.part(0, 0.7))
    assert root.tree is not None
    return rescore(replace(root, settings=settings), root.tree, progress.part(0.7, 1))


def _scored(model: Model, tree: Tree, progress: Progress) -> Model:
    """The model with a changed tree. One that is just what the learner makes has the learner's score.

    Cross-validation can only relearn the leaves of any other tree, which flatters it.
    """
    changed = rescore(model, tree, progress)
    estimate, evaluation = changed.estimate, changed.evaluation
    if (
        estimate
        and evaluation
        and estimate.method.cross_validates
        and len(evaluation.train_rows) < SMALL_TABLE
    ):
        own = fit(evaluation.table, evaluation.train_rows, model.settings, progress.quiet()).predictor
        if isinstance(own, Tree) and _has_same_splits(own, tree):
            trained = train_model(evaluation.table, model.settings, model.validation, progress.quiet())
            return replace(changed, estimate=trained.estimate, evaluation=trained.evaluation)
    return changed


def _has_same_splits(one: Tree, other: Tree) -> bool:
    """Whether both trees part their training rows alike, whatever the thresholds' last digits."""
    return np.array_equal(one.column, other.column) and np.allclose(one.stats, other.stats)


def pruned(model: Model, node: int, progress: Progress = NO_PROGRESS) -> Model:
    """The model with everything below the node removed."""
    assert model.tree is not None
    return _scored(model, cut(model.tree, np.arange(len(model.tree)) == node), progress)


def with_tie_order(model: Model, settings: Settings, progress: Progress = NO_PROGRESS) -> Model:
    """The model with tied classes settled as these settings say."""
    tree = model.tree
    assert tree is not None
    order = settings.goal.decision(tree.schema.target, tree.class_weights, tree.decision.outcome).tie_order
    tree = replace(tree, decision=replace(tree.decision, tie_order=order))
    return _scored(replace(model, settings=settings, predictor=tree), tree, progress)


def split_by_hand(node_rows: NodeRows, split: Split, progress: Progress = NO_PROGRESS) -> Model:
    """The model with this split, and new leaves, in place of whatever was at the node."""
    tree = graft(node_rows.tree, node_rows.node, _counted_stump(node_rows, split))
    return _scored(node_rows.context.model, tree, progress)


def _counted_stump(node_rows: NodeRows, split: Split) -> Tree:
    """A tree of this one split, with the counts of the node's rows."""
    stump = stump_of(node_rows, split)
    if stump.schema.is_regression:
        cases = [node_rows.values(split.column)] * len(stump.schema.features)
        return recount(stump, cases, node_rows.targets.values, node_rows.weights)
    split_table = tabulate_split(node_rows, split)
    shares = split_table.sizes[:-1] / split_table.sizes[:-1].sum()
    below = (split_table.tallies + np.outer(shares, split_table.unknown)) / stump.class_weights
    return replace(stump, stats=np.vstack([node_rows.tree.stats[node_rows.node], below]))


def finished(node_rows: NodeRows, progress: Progress = NO_PROGRESS) -> Model:
    """The model with the learner's own subtree at every leaf from the node down. The splits there stay."""
    context, tree = node_rows.context, node_rows.tree
    settings = subtree_settings(context.settings)
    # The last first, since a graft renumbers only the nodes after it.
    leaves = sorted((node for node in tree.walk(node_rows.node) if tree.is_leaf[node]), reverse=True)
    refusal = ""
    for done, node in enumerate(leaves):
        part, leaf = (
            progress.part(0.8 * done / len(leaves), 0.8 * (done + 1) / len(leaves)),
            context.node_rows(node),
        )
        part.check()
        if leaf.is_pure:
            continue
        try:
            tree = graft(tree, node, _subtree(leaf, settings, tree.leaf_count, part))
        except UserError as error:
            refusal = str(error)
    if tree is node_rows.tree:
        raise UserError(refusal or "There is nothing left to split here.")
    return _scored(context.model, tree, progress.part(0.8, 1))


def _subtree(leaf: NodeRows, settings: Settings, leaf_count: int, progress: Progress) -> Tree:
    """What the learner grows at a leaf, within what a tree of `leaf_count` leaves has left of its limits."""
    label = settings.learner.label
    if settings.max_depth is not None:
        if leaf.depth >= settings.max_depth:
            raise UserError(f"The tree is already at {label}'s maximum depth, {settings.max_depth:,}, here.")
        settings = replace(settings, max_depth=settings.max_depth - leaf.depth)
    if settings.max_leaves is not None:
        if leaf_count >= settings.max_leaves:
            raise UserError(f"The limit of {settings.max_leaves:,} leaves has no room for a split here.")
        settings = replace(settings, max_leaves=settings.max_leaves - leaf_count + 1)
    subtree = learn_tree(leaf.context.encoded, settings, leaf.rows, leaf.parts, progress)
    if len(subtree) == 1:
        raise UserError(f"{label} adds nothing here: no split passes its limits and pruning.")
    return subtree


@dataclass(frozen=True)
class Tie:
    between: str  # "columns" or "classes"
    names: Sequence[str]  # the present winner's is first
    settings_for: Callable[[int], Settings]  # under which the one at this place in `names` wins


def ties_at(ranking: SplitRanking) -> list[Tie]:
    return [tie for tie in (_column_tie(ranking), _class_tie(ranking)) if tie]


def _column_tie(ranking: SplitRanking) -> Tie | None:
    context = ranking.context
    learner = context.learner
    if len(ranking.leaders) < 2 or context.model.by_hand or learner.ties_by_seed or not learner.is_greedy:
        return None
    # Marked rows may prune one tied column's split and keep another's.
    was_pruned = ranking.made is None and context.pruning in _BY_MARKED_ROWS and not why_stopped(ranking)
    if ranking.made is not ranking.winner and not was_pruned:
        return None
    names = [one.name for one in ranking.leaders]
    return Tie("columns", names, lambda place: with_tie_to(ranking, names[place]))


def with_tie_to(ranking: SplitRanking, name: str) -> Settings:
    """The settings with a tied column moved just ahead of the winner, so that other ties stay as they are."""
    settings, features = ranking.context.settings, ranking.context.tree.schema.features
    if ranking.winner is None or ranking.winner.name == name:
        return settings
    order = list(dict.fromkeys([*settings.tie_columns, *(field.name for field in features)]))
    order.remove(name)
    order.insert(order.index(ranking.winner.name), name)
    return replace(settings, tie_columns=tuple(order))


def _class_tie(ranking: SplitRanking) -> Tie | None:
    tree, node, settings = ranking.context.tree, ranking.node_rows.node, ranking.context.settings
    has_empty_branch = (tree.rows[tree.children(node)] == 0).any()
    may_be_pruned = len(ranking.context.encoded.table.validation_rows) > 0
    if tree.schema.is_regression or not (tree.is_leaf[node] or has_empty_branch or may_be_pruned):
        return None  # the node's own answer decides nothing
    tied = np.flatnonzero(tree.decision.tied(tree.outputs_at(np.array([node])))[0]).tolist()
    if len(tied) < 2:
        return None
    tied.sort(key=lambda code: code != tree.answers[node])

    def settings_for(place: int) -> Settings:
        order = tuple(dict.fromkeys([tree.schema.target.levels[tied[place]], *settings.goal.tie_order]))
        return replace(settings, goal=replace(settings.goal, tie_order=order))

    return Tie("classes", [tree.schema.classes[code] for code in tied], settings_for)
