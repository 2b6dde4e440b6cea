"""From a table and settings to a scored model, and that model resized, changed by hand or refitted."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date

import numpy as np

from engine.arrays import Floats, Ints
from engine.errors import UserError
from engine.evaluate.budget import with_budget
from engine.evaluate.diagnostics import WILD_AMOUNT, diagnose
from engine.evaluate.estimate import baseline_estimate, groups_of, scored
from engine.evaluate.grouping import dependence_of
from engine.evaluate.model import Estimate, EvaluationData, Model, SizeRound, SizeScore, Validation
from engine.evaluate.overlap import table_checksum
from engine.evaluate.scores import effective_rows
from engine.evaluate.segments import unseen_stats
from engine.evaluate.validation import (
    Folds,
    RowPredictions,
    RowSplit,
    fit_part,
    fold_split,
    folds_of,
    join_folds,
    map_folds,
    predict_rows,
    row_weights,
    score_by_counts,
    score_rows,
    split_rows,
)
from engine.learn.learners import Fit, Predictor, check_settings, check_target, fit, model_name, uses_setting
from engine.learn.settings import COMPACT_LEAVES, Settings
from engine.messages import Message
from engine.table.cases import Cases, cases_of, outcomes_of
from engine.table.table import Table, check_probabilities
from engine.tree.routing import route, tree_proba
from engine.tree.shaping import recount
from engine.tree.tree import Tree
from engine.work import NO_PROGRESS, Progress

RANGE = (0.1, 0.9)  # the percentiles that a leaf's range runs between
MOST_SIZE_ROWS = 20_000  # test rows that score every size, for the chart beside the slider
REFITTED = "refitted"  # a message's code
CHANGED_BY_HAND = Message(
    "The tree was changed by hand with this score in view, so the score may be optimistic.",
    code="changed-by-hand",
)
PRUNED_BY_TEST_ROWS = Message(
    "The validation rows also decided the pruning, so their score is optimistic.", code="pruned-by-test-rows"
)
SPLIT_BY_HAND = Message(
    "This score is optimistic: the splits were chosen by hand on all rows, "
    "and only the leaves' answers were relearnt in each fold.",
    code="split-by-hand",
)
SIZE_PICKED = Message(
    "The size was chosen with these scores in view, so the score may be a little optimistic.",
    code="size-picked",
)


def train_model(
    table: Table, settings: Settings, validation: Validation, progress: Progress = NO_PROGRESS
) -> Model:
    """Fit a predictor to the validation's training rows, and score it on rows that it never saw."""
    check_settings(settings)
    check_target(table, settings.learner)
    split = split_rows(table, validation)
    check_probabilities(len(split.test_rows), len(table.outcome.field.levels), "Hold out a smaller share.")
    fitted_by = 1 / (split.folds.count + 1) if split.folds else 0.9
    fitted = fit(table, split.train_rows, settings, progress.part(0, fitted_by), split.grouping)
    predictor = fitted.predictor
    predictions, rounds = _predict_test_rows(fitted, table, split, settings, progress.part(fitted_by, 1))
    evaluation = replace(_evaluation(table, split, predictor, predictions), size_rounds=rounds)
    guessing = baseline_estimate(split, evaluation, predictor.decision)
    prunes_by_marks = uses_setting(settings, "validation_pruning") and settings.validation_pruning != "none"
    if guessing and prunes_by_marks and split.test_table is table:
        guessing = guessing.with_message(PRUNED_BY_TEST_ROWS)
    groups, weights = groups_of(evaluation, validation), row_weights(table, split.train_rows)
    model = Model(
        name=_name_of(settings, validation),
        predictor=predictor,
        settings=settings,
        validation=validation,
        train_score=score_rows([predictor], table, split.train_rows, progress.quiet())[0],
        estimate=guessing and scored(guessing, evaluation, predictor.decision, groups),
        evaluation=evaluation,
        fit_seconds=fitted.seconds,
        sizes=fitted.sizes,
        size_scores=_size_scores(fitted.sizes, guessing, evaluation, validation, progress),
        is_homework=table.is_homework,
        table_name=table.name,
        weight_column=table.weight or "",
        trained=date.today().isoformat(),
        rows_per_weight=effective_rows(weights) / float(weights.sum()),
    )
    return _with_ranges_and_budget(model)


def _evaluation(
    table: Table, split: RowSplit, predictor: Predictor, predictions: RowPredictions
) -> EvaluationData:
    actual = outcomes_of(split.test_table, predictor.schema, split.test_rows)
    return EvaluationData(
        table, split.train_rows, split.test_table, split.test_rows, actual, *predictions, split.fold_of
    )


def _name_of(settings: Settings, validation: Validation) -> str:
    """The learner's name for its model, with the costs and any seed that is not the usual one."""
    goal = settings.goal
    costs = "with costs" if goal.matrix else f"miss costs {goal.miss_cost:g}" * (goal.miss_cost != 1)
    seed = f"seed {validation.seed}" * (validation.seed != Validation().seed)
    own_seed = f"learner's seed {settings.seed}" * (settings.seed not in (Settings().seed, validation.seed))
    return ", ".join(filter(None, [model_name(settings), costs, seed, own_seed]))


def _with_ranges_and_budget(model: Model) -> Model:
    """Work out again what depends on a new predictor: its leaves' ranges, and a budget's cut-off."""
    tree, evaluation, budget = model.tree, model.evaluation, model.settings.goal.budget
    ranges = _leaf_ranges(tree, evaluation) if tree and evaluation and tree.schema.is_regression else None
    model = replace(model, leaf_ranges=ranges, unseen_stats=None, warnings=(), checksum=None)
    return model if budget is None else with_budget(model, budget)


def _leaf_ranges(tree: Tree, evaluation: EvaluationData) -> Floats:
    """As `Model.leaf_ranges`, from the training rows that reach just one leaf."""
    table, rows = evaluation.table, evaluation.train_rows
    rows = rows[table.outcome.values[rows].argsort()]
    leaves = route(tree, cases_of(table, tree.schema, rows))
    order = leaves.argsort(kind="stable")[np.count_nonzero(leaves < 0) :]
    rows, leaves = rows[order], leaves[order]
    weights = row_weights(table, rows)
    totals = np.bincount(leaves, weights, len(tree))
    reached, ranges = totals > 0, np.full((len(tree), 2), np.nan)
    wanted = (totals.cumsum() - totals)[:, None] + totals[:, None] * RANGE
    places = weights.cumsum().searchsorted(wanted[reached] * (1 - 1e-12))
    ranges[reached] = table.outcome.values[rows[places]]
    return ranges


def _predict_test_rows(
    fitted: Fit, table: Table, split: RowSplit, settings: Settings, progress: Progress
) -> tuple[RowPredictions, tuple[SizeRound, ...]]:
    """The predictions for the test rows, and each fit's trees of every size with the rows they never saw."""
    folds, fold_of = split.folds, split.fold_of
    if folds is None:
        predictions = predict_rows(fitted.predictor, split.test_table, split.test_rows, progress)
        only_round = SizeRound(fitted.sizes, np.arange(len(split.test_rows)))
        return predictions, (only_round,) if fitted.sizes else ()

    def run(fold: int) -> tuple[SizeRound, RowPredictions]:
        inner = fit_part(table, folds.seen(fold), settings, progress.quiet(), split.grouping, with_sizes=True)
        unseen = np.flatnonzero(fold_of == fold)
        predictions = predict_rows(inner.predictor, table, split.test_rows[unseen], progress.quiet())
        return SizeRound(inner.sizes, unseen), predictions

    runs = map_folds(run, table, folds, progress)
    rounds = tuple(size_round for size_round, _ in runs if size_round.sizes)
    return join_folds([(size_round.unseen, part) for size_round, part in runs]), rounds


def _size_scores(
    sizes: tuple[Tree, ...],
    guessing: Estimate | None,
    evaluation: EvaluationData,
    validation: Validation,
    progress: Progress,
) -> tuple[SizeScore, ...]:
    if guessing is None or not sizes:
        return tuple(SizeScore(score_by_counts(tree), None) for tree in sizes)
    sample, scores = _sampled(evaluation), []
    groups = groups_of(sample, validation)
    for tree, (outputs, answers) in zip(
        sizes, size_predictions(sample, range(len(sizes)), progress), strict=True
    ):
        estimate = scored(guessing, replace(sample, outputs=outputs, answers=answers), tree.decision, groups)
        scores.append(SizeScore(score_by_counts(tree), estimate))
    return tuple(scores)


def _sampled(evaluation: EvaluationData) -> EvaluationData:
    """With at most MOST_SIZE_ROWS of its test rows."""
    count = len(evaluation.test_rows)
    if count <= MOST_SIZE_ROWS:
        return evaluation
    kept = np.sort(np.random.default_rng(0).choice(count, MOST_SIZE_ROWS, replace=False))
    return replace(
        evaluation,
        test_rows=evaluation.test_rows[kept],
        actual=evaluation.actual[kept],
        outputs=evaluation.outputs[kept],
        answers=evaluation.answers[kept],
        fold_of=evaluation.fold_of[kept] if len(evaluation.fold_of) else evaluation.fold_of,
        size_rounds=tuple(
            SizeRound(each.sizes, np.flatnonzero(np.isin(kept, each.unseen)))
            for each in evaluation.size_rounds
        ),
    )


def size_predictions(
    evaluation: EvaluationData, sizes: Iterable[int], progress: Progress
) -> Iterator[RowPredictions]:
    """The predictions for the test rows by the trees at each of these positions in `Model.sizes`."""
    table, rows, rounds = evaluation.test_table, evaluation.test_rows, evaluation.size_rounds
    cases = [cases_of(table, each.sizes[0].schema, rows[each.unseen]) for each in rounds]

    def predicted(tree: Tree, cases: Cases) -> RowPredictions:
        outputs = tree_proba(tree, cases, progress.quiet())
        return RowPredictions(outputs, tree.decision.predict(outputs))

    for size in sizes:
        progress.check()
        yield join_folds(
            [(each.unseen, predicted(each.sizes[size], its)) for each, its in zip(rounds, cases, strict=True)]
        )


def rescore(model: Model, tree: Tree, progress: Progress = NO_PROGRESS) -> Model:
    """The model with a tree that was changed by hand, scored afresh."""
    split, table, validation = _split_for_changes(model), model.require_evaluation().table, model.validation
    tree = replace(tree, decision=replace(model.decision, cutoff=None))
    if split.folds:
        predictions = _predict_recounted(tree, table, split.folds, progress)
    else:
        predictions = predict_rows(tree, split.test_table, split.test_rows, progress)
    evaluation = _evaluation(table, split, tree, predictions)
    if estimate := baseline_estimate(split, evaluation, tree.decision):
        estimate = scored(estimate, evaluation, tree.decision, groups_of(evaluation, validation))
        if len(tree) > 1:
            estimate = estimate.with_message(SPLIT_BY_HAND if split.folds else CHANGED_BY_HAND)
    changed = replace(
        model,
        name=model.name if model.by_hand else f"{model.settings.learner.label}, by hand",
        predictor=tree,
        train_score=score_rows([tree], table, split.train_rows, progress.quiet())[0],
        estimate=estimate,
        evaluation=evaluation,
        by_hand=True,
        refitted=False,
        sizes=(),
        size_scores=(),
    )
    return _with_ranges_and_budget(changed)


def _split_for_changes(model: Model) -> RowSplit:
    """The model's own held-out rows. Where it has learnt from its test rows, folds."""
    evaluation, estimate = model.require_evaluation(), model.estimate
    table, rows = evaluation.table, (evaluation.train_rows, evaluation.test_table, evaluation.test_rows)
    if estimate is None:
        return RowSplit(*rows)
    if evaluation.held_out:
        return RowSplit(*rows, estimate.method, estimate.source, notes=estimate.split_notes)
    if estimate.method.cross_validates and (split := split_rows(table, model.validation)).folds:
        return split
    folds = folds_of(table, evaluation.train_rows, model.validation)
    return fold_split(table, folds, dependence_of(table, model.validation).notes)


def _recounted(tree: Tree, table: Table, rows: Ints) -> Tree:
    schema = tree.schema
    return recount(
        tree, cases_of(table, schema, rows), outcomes_of(table, schema, rows), table.weights_of(rows)
    )


def _predict_recounted(tree: Tree, table: Table, folds: Folds, progress: Progress) -> RowPredictions:
    """Out-of-fold predictions for fixed splits, whose leaves learn their answers again in each fold."""

    def run(fold: int) -> tuple[Ints, RowPredictions]:
        unseen = folds.unseen(fold)
        return unseen, predict_rows(_recounted(tree, table, folds.seen(fold)), table, folds.rows[unseen])

    return join_folds(map_folds(run, table, folds, progress))


def without_rows(model: Model) -> Model:
    """The model as a model file keeps it: with what a report needs of its rows, and none of their values."""
    if model.evaluation is None:
        return model
    return replace(
        model,
        evaluation=None,
        unseen_stats=unseen_stats(model) if model.tree else None,
        warnings=tuple(message for message in diagnose(model) if message.code != WILD_AMOUNT),
        checksum=table_checksum(model),
    )


def can_refit(model: Model) -> bool:
    """Whether the model's table has rows that it did not learn from."""
    evaluation = model.evaluation
    return evaluation is not None and len(evaluation.train_rows) < len(evaluation.table.labelled_rows)


def refit(model: Model, progress: Progress = NO_PROGRESS) -> Model:
    """The model's settings trained on every row, or the splits made by hand with their leaves relearnt.

    The score from before stays, as its estimate.
    """
    evaluation = model.require_evaluation()
    if not can_refit(model):
        raise UserError("This model has already learnt from every row.")
    table, rows = evaluation.table, evaluation.table.labelled_rows
    if model.by_hand and model.tree:
        fitted = Fit(_recounted(model.tree, table, rows))
    else:
        fitted = fit(table, rows, model.settings, progress, dependence_of(table, model.validation).grouping)
    kept = "splits" if model.by_hand else "settings"
    message = Message(
        f"Refitted on all {len(rows):,} rows. "
        f"The score is an estimate, from the same {kept} trained on {len(evaluation.train_rows):,}.",
        code=REFITTED,
        values={"rows": len(rows), "scored_with": len(evaluation.train_rows)},
    )
    whole = replace(
        model,
        name=f"{model.name}, all rows",
        predictor=fitted.predictor,
        train_score=score_rows([fitted.predictor], table, rows, progress.quiet())[0],
        estimate=model.estimate and model.estimate.with_message(message),
        evaluation=replace(evaluation, train_rows=rows),
        fit_seconds=fitted.seconds,
        refitted=True,
        sizes=fitted.sizes,
        size_scores=tuple(
            SizeScore(score_by_counts(tree), before.estimate and before.estimate.with_message(message))
            for tree, before in zip(fitted.sizes, model.size_scores, strict=True)
        ),
    )
    return _with_ranges_and_budget(whole)


def resize(model: Model, leaves: int, progress: Progress = NO_PROGRESS) -> Model:
    """The Compact model of at most this many leaves, scored on the same unseen rows."""
    settings = replace(model.settings, leaves=leaves)
    check_settings(settings)
    model = _with_rounds(model, progress)
    size = COMPACT_LEAVES.index(leaves)
    scores, evaluation = model.size_scores[size], model.evaluation
    estimate = scores.estimate
    if evaluation is not None and estimate is not None:
        (predictions,) = size_predictions(evaluation, [size], progress)
        evaluation = replace(evaluation, outputs=predictions.outputs, answers=predictions.answers)
        groups = groups_of(evaluation, model.validation)
        estimate = scored(estimate, evaluation, model.sizes[size].decision, groups)
    resized = replace(
        model,
        name=_name_of(settings, model.validation) + ", all rows" * model.refitted,
        predictor=model.sizes[size],
        settings=settings,
        train_score=scores.train_score,
        estimate=estimate and estimate.with_message(SIZE_PICKED),
        evaluation=evaluation,
    )
    return _with_ranges_and_budget(resized)


def _with_rounds(model: Model, progress: Progress) -> Model:
    """A project file keeps the model's own sizes, but not those of its folds or from before a refit."""
    evaluation = model.evaluation
    if evaluation is None or evaluation.size_rounds:
        return model
    if evaluation.held_out or not len(evaluation.test_rows):
        rounds = (SizeRound(model.sizes, np.arange(len(evaluation.test_rows))),)
        return replace(model, evaluation=replace(evaluation, size_rounds=rounds))
    again = train_model(evaluation.table, model.settings, model.validation, progress)
    return refit(again, progress) if model.refitted else again
