"""How many rows each rule covers, and how well it answers them."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.evaluate.model import Model, Trial
from engine.table.cases import cases_of
from engine.tree.routing import tally
from engine.tree.tree import COUNT, MEAN, SPREAD, Tree, likeliest
from engine.work import UNWATCHED, Watch


@dataclass(frozen=True, eq=False)
class Reach:
    """One entry for each rule. Rows with blanks may be shared between rules."""

    rows: Floats
    score: Floats  # accuracy, or RMSE; NaN for a rule without rows


@dataclass(frozen=True, eq=False)
class RuleTable:
    leaves: Ints  # in reading order
    training: Reach
    unseen: Reach | None
    cross_validated: bool = False  # `unseen` scores each rule's rows by the folds that left them out


def rule_table(model: Model, watch: Watch = UNWATCHED) -> RuleTable:
    tree, trial = model.tree, model.trial
    assert tree is not None
    leaves = tree.rule_leaves
    training = _reach(tree, leaves, tree.stats, tree.answers[leaves])
    if trial is None or not len(trial.test_rows):
        return RuleTable(leaves, training, None)
    watch.check()
    if trial.held_out:
        return RuleTable(leaves, training, _on_held_out(tree, leaves, trial))
    if model.by_hand or model.refitted:  # the folds' answers came from trees grown another way
        return RuleTable(leaves, training, None)
    return RuleTable(leaves, training, _out_of_fold(tree, leaves, trial), cross_validated=True)


def _reach(tree: Tree, leaves: Ints, stats: Floats, answers: Array, also_wrong: Floats | float = 0) -> Reach:
    stats = stats[leaves]
    if tree.schema.is_regression:
        error = np.hypot(stats[:, SPREAD], stats[:, MEAN] - answers)
        return Reach(stats[:, COUNT], np.where(stats[:, COUNT] > 0, error, np.nan))
    rows = stats.sum(axis=1) + also_wrong
    return Reach(rows, stats[np.arange(len(leaves)), answers] / np.where(rows > 0, rows, np.nan))


def _tally(tree: Tree, trial: Trial, chosen: Array | slice, outcomes: Array) -> Floats:
    return tally(tree, cases_of(trial.test_table, tree.schema, trial.test_rows[chosen]), outcomes[chosen])


def _count(tree: Tree, trial: Trial, chosen: Array) -> Floats:
    return _tally(tree, trial, chosen, np.zeros(len(chosen), np.int32))[:, 0]


def _on_held_out(tree: Tree, leaves: Ints, trial: Trial) -> Reach:
    if tree.schema.is_regression:
        return _reach(tree, leaves, _tally(tree, trial, slice(None), trial.actual), tree.answers[leaves])
    known = trial.actual >= 0
    stats = _tally(tree, trial, known, trial.actual)
    return _reach(tree, leaves, stats, tree.answers[leaves], _count(tree, trial, ~known)[leaves])


def _out_of_fold(tree: Tree, leaves: Ints, trial: Trial) -> Reach:
    if tree.schema.is_regression:
        residuals = _tally(tree, trial, slice(None), trial.actual - trial.outputs[:, 0])
        return _reach(tree, leaves, residuals, np.zeros(len(leaves)))
    right = likeliest(trial.outputs) == trial.actual
    hits, misses = _count(tree, trial, right)[leaves], _count(tree, trial, ~right)[leaves]
    rows = hits + misses
    return Reach(rows, hits / np.where(rows > 0, rows, np.nan))
