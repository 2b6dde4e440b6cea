"""Remarks on a trained model: leaks, wild values, no lead over guessing, overfitting, unpredicted classes."""

import math
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from engine import topics
from engine.arrays import Ints
from engine.evaluate.grouping import LATEST
from engine.evaluate.headline import class_name, figure_by, text_by
from engine.evaluate.model import Estimate, EvaluationData, Figures, Measure, Method, Model
from engine.evaluate.overlap import training_overlap
from engine.evaluate.ranking import rank_counts
from engine.evaluate.validation import method_for
from engine.messages import Message
from engine.table.cases import cases_of, outcomes_of
from engine.table.roles import target_notices
from engine.table.table import Table
from engine.tree.decision import TIE
from engine.tree.outliers import wild_amounts
from engine.tree.pruning import leaf_losses
from engine.words import counted, listed

# How far beyond the interval of the unseen score the training score must lie, so that luck raises no alarm.
OVERFIT_GAP = 0.05  # of accuracy or AUC
OVERFIT_RATIO = 1.15  # of RMSE or cost
MOST_NAMED = 5

# The codes of the messages
ONE_CLASS = "one-class"
WILD_AMOUNT = "wild-amount"
NO_BETTER = "no-better-than-guessing"
COULD_BE_LUCK = "could-be-luck"
OVERFITS = "overfits"
NEVER_PREDICTED = "never-predicted"
NEW_CLASSES = "new-classes"
SMALL_CLASSES = "small-classes"

_giveaways: WeakKeyDictionary[Table, list[Message]] = WeakKeyDictionary()  # looked for once in each table


def diagnose(model: Model) -> list[Message]:
    """The remarks that apply, the most serious first. It reads every training and test row.

    An exercise has too few rows for any score to be sure, so its scores get none.
    """
    evaluation, target = model.evaluation, model.schema.target
    if evaluation is None and model.warnings:
        return list(model.warnings)
    found, counts = [], None
    if evaluation is not None:
        if target.has_levels:
            outcomes = outcomes_of(evaluation.table, model.schema, evaluation.train_rows)
            counts = np.bincount(outcomes, minlength=len(target.levels))
            if np.count_nonzero(counts) == 1:
                only = target.words[counts.argmax()]
                text = f"Every training row is “{only}”, so that is its answer to everything."
                return [Message(text, "warning", ONE_CLASS, values={"class": only})]
        found += [*_leaks(model, evaluation), *_wild_amounts(evaluation.table)]
    if model.estimate and model.figures and not model.is_homework:
        found += _score_messages(model, model.estimate, model.figures)
    if evaluation is not None and counts is not None:
        found += _class_messages(model, evaluation, counts)
    return sorted(found, key=lambda message: message.severity == "info")


def _leaks(model: Model, evaluation: EvaluationData) -> Iterator[Message]:
    """Columns that the model reads and that give the target away, and training rows in a second file."""
    features, tree = model.schema.features, model.tree
    used = {features[place].name for place in (tree.used_columns if tree else range(len(features)))}
    if not model.is_homework:
        if (table := evaluation.table) not in _giveaways:
            _giveaways[table] = [each for each in target_notices(table) if each.code == topics.GIVEAWAY]
        yield from (each for each in _giveaways[table] if each.column in used)
    if evaluation.test_table is not evaluation.table:
        cases = cases_of(evaluation.test_table, model.schema, evaluation.test_rows)
        if overlap := training_overlap(model, cases, evaluation.actual):
            yield overlap


def _wild_amounts(table: Table) -> Iterator[Message]:
    if not table.is_regression:
        return
    target = table.outcome
    rows = np.flatnonzero(~target.is_blank)
    is_wild = wild_amounts(target.values[rows])
    if not is_wild.any():
        return
    rest, wild = target.values[rows[~is_wild]], rows[is_wild]
    wild = wild[np.argsort(-np.abs(target.values[wild] - rest.mean()), kind="stable")]
    named = listed([f"{target.field.show(target.values[row])} in row {row + 1:,}" for row in wild], "and", 3)
    span = f"{target.field.show(rest.min())} to {target.field.show(rest.max())}"
    text = f"“{target.name}” is {named}, far from the rest ({span}). Is it a slip?"
    yield Message(text, "warning", WILD_AMOUNT, target.name, {"row": int(wild[0])})


def _training_score(model: Model) -> float | None:
    """By the model's measure; None where it is no tree and that is neither accuracy nor RMSE."""
    tree, outcome = model.tree, model.decision.outcome
    if model.measure in (Measure.ACCURACY, Measure.RMSE):
        return model.train_score
    if tree is None:
        return None
    leaves = tree.is_leaf
    if model.measure is Measure.COST:
        return float(leaf_losses(tree, tree.stats)[leaves].sum() / tree.rows[0])
    cases = tree.stats[leaves, outcome]
    return rank_counts(tree.outputs[leaves, outcome], cases, tree.rows[leaves] - cases).auc


def _score_messages(model: Model, estimate: Estimate, figures: Figures) -> Iterator[Message]:
    measure, seen, (unseen, baseline, interval) = model.measure, _training_score(model), figures
    low, high = interval or (unseen, unseen)
    guessing = "the cheapest constant answer" if measure is Measure.COST else "always guessing"
    if model.tree is not None and model.tree.leaf_count == 1:
        text = f"It has no split, so it does no better than {guessing}."
        yield Message(text, "warning", NO_BETTER)
        return
    if math.isclose(unseen, baseline) or (unseen > baseline) == measure.is_loss:
        yield Message(f"It does no better than {guessing}.", "warning", NO_BETTER)
    elif low <= baseline <= high:
        text = f"With {counted(estimate.rows, 'row')} to judge by, its lead over {guessing} could be luck."
        yield Message(text, "warning", COULD_BE_LUCK, values={"rows": estimate.rows})
    if seen is not None and (low > OVERFIT_RATIO * seen if measure.is_loss else seen - high > OVERFIT_GAP):
        gap = f"{text_by(measure, seen)} on training rows, but {figure_by(measure, unseen)} on unseen ones"
        if any(note.code == LATEST for note in estimate.split_notes):
            text = (
                f"Later rows go worse than those it learnt from: {gap}. It overfits, or things have changed."
            )
        else:
            beyond_luck = low if measure.is_loss else high
            text = f"It overfits: {gap}." + " Try a simpler model." * _simpler_may_help(model, beyond_luck)
        yield Message(text, "warning", OVERFITS, values={"training": seen, "unseen": unseen})


def _simpler_may_help(model: Model, score: float) -> bool:
    """Where the smaller sizes have been scored, whether one of them beats this score on the unseen rows."""
    if model.tree is None:
        return True
    if not model.size_scores:
        return model.tree.leaf_count > 2
    smaller = [
        size.estimate.by(model.measure)
        for tree, size in zip(model.sizes, model.size_scores, strict=True)
        if size.estimate and tree.leaf_count < model.tree.leaf_count
    ]
    sign = -1 if model.measure.is_loss else 1
    return any(each and sign * (each.score - score) > TIE for each in smaller)


def _class_messages(model: Model, evaluation: EvaluationData, counts: Ints) -> Iterator[Message]:
    if not model.is_homework:
        yield from _never_predicted(model, evaluation, counts)
    # The appended entries serve the negative codes of classes that only a second file has.
    if evaluation.held_out and (new := int((np.append(counts, [0, 0])[evaluation.actual] == 0).sum())):
        text = f"Training never saw the class of {counted(new, 'unseen row')}, counted here as wrong."
        yield Message(text, "warning", NEW_CLASSES, values={"rows": new})
    if method_for(evaluation.table, model.validation) is Method.FOLDS and not model.is_homework:
        yield from small_class_messages(evaluation.table, evaluation.train_rows, model.validation.folds)


def _never_predicted(model: Model, evaluation: EvaluationData, counts: Ints) -> Iterator[Message]:
    """Not where costs or a budget are set, since the answers are then what the user asked for."""
    words, tree, decision = model.schema.classes, model.tree, model.decision
    if decision.has_costs or decision.cutoff is not None or (tree is not None and tree.leaf_count == 1):
        return
    if tree is not None:
        said, expected = tree.answers[tree.is_leaf], np.flatnonzero(counts)
    else:
        said, expected = evaluation.answers, np.unique(evaluation.actual[evaluation.actual >= 0])
    never = np.setdiff1d(expected, said)
    values = {"classes": tuple(words[code] for code in never)}
    named = listed([f"“{word}”" for word in values["classes"]], "or", MOST_NAMED)
    if model.measure is Measure.AUC and decision.outcome is not None and decision.outcome in never:
        outcome = f"“{class_name(model.schema.target, decision.outcome)}”"
        text = f"It ranks the rows, but predicts {outcome} for none until you set a cost or a budget."
        yield Message(text, "info", NEVER_PREDICTED, values=values)
    elif len(never):
        text = f"It never predicts {named}. Costs give rare classes more say."
        yield Message(text, "info", NEVER_PREDICTED, values=values)


def small_class_messages(table: Table, rows: Ints, folds: int) -> list[Message]:
    """A note on the classes that cannot be in every fold, if there are any."""
    outcome = table.outcome
    if not outcome.field.has_levels or len(rows) <= folds:
        return []
    words = outcome.field.words
    counts = np.bincount(outcome.values[rows], minlength=len(words))
    small = {word: count for word, count in zip(words, counts, strict=True) if 0 < count < folds}
    if not small:
        return []
    named = listed([f"“{word}” ({count})" for word, count in small.items()], "and", MOST_NAMED)
    has, its = ("has", "its") if len(small) == 1 else ("have", "their")
    text = f"{named} {has} fewer rows than the {folds} folds, so {its} scores are rough."
    return [Message(text, "warning", SMALL_CLASSES, values={"classes": tuple(small), "folds": folds})]
