from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from data.examples import load_example
from engine.errors import UserError
from engine.evaluate import diagnostics, rivals
from engine.evaluate.budget import with_budget
from engine.evaluate.by_column import scores_by
from engine.evaluate.diagnostics import diagnose
from engine.evaluate.headline import headline, subheading
from engine.evaluate.model import Measure, Method, Validation
from engine.evaluate.scores import class_scores, number_scores
from engine.evaluate.search import search
from engine.evaluate.segments import segments_of
from engine.evaluate.segments_budget import Targeting
from engine.evaluate.training import refit, rescore, resize, train_model, without_rows
from engine.learn.parameters import MAX_DEPTH
from engine.learn.settings import Learner, Settings
from engine.table.cases import cases_of
from engine.table.edits import keep_rows, mark_validation_rows
from engine.table.schema import Field, Kind
from engine.table.table import Column
from engine.tree.goal import Goal
from engine.tree.routing import route
from engine.tree.shaping import cut
from engine.work import NO_PROGRESS
from tests.engine.evaluate.samples import dated_walk, noisy_table, rare_table
from tests.tables import make_table

STUMP = Settings(Learner.CART, prune=False, max_depth=1)
SMALL = replace(STUMP, max_depth=3)


def weighted(table, weights):
    column = Column(Field("w", Kind.NUMERIC), np.asarray(weights, float))
    return replace(table, columns=(*table.columns, column), weight="w")


def test_a_ranking_is_judged_by_auc_and_not_scolded_for_its_accuracy():
    model = train_model(rare_table(), STUMP, Validation())
    evaluation, estimate = model.evaluation, model.estimate
    assert model.measure is Measure.AUC and estimate.score == estimate.baseline
    assert estimate.auc == pytest.approx(metrics.roc_auc_score(evaluation.actual, evaluation.outputs[:, 1]))
    smokes = evaluation.outputs[:, 1] > 0.2
    captured = evaluation.actual[smokes].sum() / evaluation.actual.sum() * 0.2 / smokes.mean()
    assert headline(model) == f"The top 20% of rows hold {captured:.0%} of the “yes” cases · 2 leaves"
    assert subheading(model).startswith(f"AUC {estimate.auc:.3f} · accuracy ")
    assert [(each.code, each.severity) for each in diagnose(model)] == [(diagnostics.NEVER_PREDICTED, "info")]


def test_the_auc_interval_is_as_wide_as_resampling_finds():
    model = train_model(rare_table(), SMALL, Validation())
    actual, chances, random = (
        model.evaluation.actual,
        model.evaluation.outputs[:, 1],
        np.random.default_rng(0),
    )
    draws = random.integers(len(actual), size=(200, len(actual)))
    spread = np.std([metrics.roc_auc_score(actual[rows], chances[rows]) for rows in draws])
    assert np.ptp(model.estimate.auc_interval) == pytest.approx(2 * 1.96 * spread, rel=0.15)


def test_three_classes_get_the_mean_auc():
    model = train_model(load_example("iris").table, STUMP, Validation())
    expected = metrics.roc_auc_score(model.evaluation.actual, model.evaluation.outputs, multi_class="ovr")
    assert (model.measure, model.estimate.auc) == (Measure.ACCURACY, pytest.approx(expected))


@pytest.mark.parametrize(
    "costs",
    [
        {"goal": Goal(miss_cost=10)},
        {"goal": Goal(matrix=(("yes", "no", 10),))},
        {"class_weights": (("yes", 10),)},
    ],
)
def test_costs_prune_answer_and_judge(costs):
    model = train_model(rare_table(), Settings(Learner.CART, **costs), Validation())
    actual, answers, estimate = model.evaluation.actual, model.evaluation.answers, model.estimate
    assert estimate.cost == pytest.approx(np.mean((actual != answers) * np.where(actual, 10, 1)))
    assert estimate.baseline_cost == pytest.approx(min(np.mean(actual == 0), 10 * actual.mean()))
    assert estimate.baseline == pytest.approx(np.mean(actual == 0)) and estimate.score < estimate.baseline
    saving = 1 - estimate.cost / estimate.baseline_cost
    assert headline(model) == f"Costs {saving:.0%} less than always answering “yes” · 2 leaves"
    assert diagnose(model) == []


@pytest.mark.parametrize(
    ("goal", "problem"),
    [
        (Goal(miss_cost=0), "cost of a miss"),
        (Goal(miss_cost=3), "Choose the outcome"),
        (Goal(budget=0.2), "needs an outcome"),
        (Goal(budget=2), "budget must be"),
        (Goal(matrix=(("setosa", "virginica", -1),)), "“virginica” for “setosa”"),
    ],
)
def test_a_goal_that_cannot_be_met_is_refused(goal, problem):
    with pytest.raises(UserError, match=problem):
        train_model(load_example("iris").table, replace(STUMP, goal=goal), Validation())


def test_the_user_settles_a_tie_between_classes():
    table = make_table({"x": [1] * 4, "y": list("abab")})
    goals = Goal(), Goal(tie_order=("b",))
    assert [
        train_model(table, replace(STUMP, goal=goal), Validation()).tree.answer_text(0) for goal in goals
    ] == ["a", "b"]


@pytest.mark.parametrize("method", [Method.HOLD_OUT, Method.FOLDS])
def test_a_budget_changes_the_answers_as_training_with_it_would(method):
    table, validation = rare_table(), Validation(method)
    model = train_model(table, SMALL, validation)
    decided = with_budget(model, 0.25)
    afresh = train_model(table, replace(SMALL, goal=Goal(budget=0.25)), validation)
    tree, evaluation = decided.tree, decided.evaluation
    assert tree.stats is model.tree.stats and (decided.estimate, decided.settings) == (
        afresh.estimate,
        afresh.settings,
    )
    assert 0 < tree.rows[tree.is_leaf & (tree.answers == 1)].sum() <= 0.25 * tree.rows[0]
    targeting = Targeting(segments_of(decided), 0.25)
    assert decided.estimate.top_cases == pytest.approx(targeting.captured)
    assert headline(decided).startswith(f"Acting on the top {targeting.share:.0%} of rows catches")
    assert targeting.captured == pytest.approx(
        metrics.recall_score(evaluation.actual, evaluation.answers),
        abs=0.05 * (method is Method.FOLDS) + 1e-9,
    )
    assert with_budget(decided, None).estimate == model.estimate


def test_a_saved_model_takes_a_budget_from_its_leaves_counts():
    model = train_model(rare_table(), SMALL, Validation())
    saved, whole = with_budget(without_rows(model), 0.25), with_budget(model, 0.25)
    assert (headline(saved), subheading(saved)) == (headline(whole), subheading(whole))
    assert saved.train_score == pytest.approx(whole.train_score)


def test_an_exercise_says_how_many_rows_it_fits_and_gets_no_warning():
    model = train_model(load_example("tennis").table, Settings(Learner.ID3), Validation())
    assert headline(model) == "Fits 14 of 14 rows · 5 leaves" and diagnose(model) == []
    assert "by 10-fold cross-validation" in subheading(model)


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("method", [Method.HOLD_OUT, Method.FOLDS])
def test_counts_give_what_the_repeated_rows_would(regression, method):
    random = np.random.default_rng(0)
    y = random.random(40).round(1) if regression else random.choice(["no", "yes"], 40).tolist()
    table = make_table({"a": list("pqrs") * 10, "b": (np.arange(40) // 4) + 0.5, "y": y})
    counts = random.integers(0, 30, 40)
    tables = weighted(table, counts), keep_rows(table, np.repeat(np.arange(40), counts))
    counted, repeated = (train_model(each, Settings(Learner.CART), Validation(method)) for each in tables)
    assert counted.estimate == repeated.estimate and counted.tree.stats == pytest.approx(repeated.tree.stats)
    first, second = (search(each, STUMP, Validation(method, folds=3), MAX_DEPTH).points for each in tables)
    assert [point.cv_loss for point in first] == pytest.approx([point.cv_loss for point in second])


def test_sampling_weights_weigh_every_score_and_widen_the_interval():
    weights = np.random.default_rng(0).lognormal(5, 1, 1500)
    model = train_model(weighted(rare_table(), weights), SMALL, Validation())
    evaluation, estimate = model.evaluation, model.estimate
    actual, weights = evaluation.actual, weights[evaluation.test_rows]
    assert estimate.score == pytest.approx(
        metrics.accuracy_score(actual, evaluation.answers, sample_weight=weights)
    )
    assert estimate.auc == pytest.approx(
        metrics.roc_auc_score(actual, evaluation.outputs[:, 1], sample_weight=weights)
    )
    size = weights.sum() ** 2 / (weights**2).sum()
    assert np.ptp(estimate.interval) == pytest.approx(
        3.92 * np.sqrt(estimate.score * (1 - estimate.score) / size), rel=0.05
    )
    assert class_scores(actual, evaluation.answers, 2, weights).interval == pytest.approx(estimate.interval)


def test_the_errors_of_an_amount_agree_with_scikit_learn():
    actual, said, weights = np.random.default_rng(0).random((3, 51))
    scores = number_scores(actual, said[:, None], weights)
    theirs = [metrics.median_absolute_error, metrics.mean_absolute_percentage_error, metrics.r2_score]
    expected = [figure(actual, said, sample_weight=weights) for figure in theirs]
    assert [scores.median_error, scores.percentage_error, scores.r2] == pytest.approx(expected)


def test_a_leafs_range_is_the_middle_of_its_training_amounts():
    table = noisy_table(300, regression=True)
    model = train_model(table, SMALL, Validation())
    rows = model.evaluation.train_rows
    leaves = route(model.tree, cases_of(table, model.schema, rows))
    for leaf in np.unique(leaves):
        expected = np.quantile(table.outcome.values[rows[leaves == leaf]], [0.1, 0.9], method="inverted_cdf")
        assert model.leaf_ranges[leaf] == pytest.approx(expected)
    assert np.isnan(model.leaf_ranges[0]).all()


def test_scores_by_a_column_part_the_test_rows():
    table = replace(noisy_table(600, blanks=0.1), ignored=(("colour", ""),))
    model = train_model(table, SMALL, Validation())
    evaluation = model.evaluation
    for name in ("colour", "x"):
        slices = scores_by(model, name)
        assert sorted(np.concatenate([part.rows for part in slices])) == list(range(200))
        assert slices[-1].label == "(blank)"
        for part in slices:
            assert part.estimate.score == pytest.approx(
                np.mean((evaluation.actual == evaluation.answers)[part.rows])
            )
    months = scores_by(train_model(dated_walk(), SMALL, Validation()), "day")
    assert [part.label for part in months] == ["2021-04", "2021-05", "2021-06", "2021-07"]


def test_a_tree_changed_by_hand_keeps_its_splits_when_refitted():
    model = train_model(noisy_table(), SMALL, Validation())
    edited = rescore(model, cut(model.tree, model.tree.node_depth == 1))
    whole = refit(edited)
    assert (whole.tree.rows[0], whole.tree.threshold[0]) == (150, edited.tree.threshold[0])
    assert whole.estimate.score == edited.estimate.score and whole.by_hand


def test_models_from_different_seeds_have_different_names():
    names = [train_model(noisy_table(), STUMP, Validation(seed=seed)).name for seed in (1, 2)]
    assert names == ["CART, depth 1", "CART, depth 1, seed 2"]


def test_a_rival_is_named_only_where_it_clearly_leads():
    x, z, *others = np.random.default_rng(0).random((10, 1500))

    def rival(features, is_yes, leaves=None):
        table = make_table(
            {f"x{n}": values for n, values in enumerate(features)}
            | {"y": np.where(is_yes, "a", "b").tolist()}
        )
        found = rivals.stronger_rival(
            train_model(table, Settings(Learner.COMPACT, leaves=leaves), Validation()), NO_PROGRESS
        )
        return found and found.code

    assert rival([x, z], x > 0.5) is None
    assert rival([x, z], (x * 6).astype(int) % 2, leaves=2) == rivals.FULL_TREE
    assert rival(others, sum(others) > 4) == rivals.FOREST


def test_another_size_meets_the_same_rivals_and_another_split_does_not(monkeypatch):
    x = np.random.default_rng(0).random(900)
    table = make_table({"x": x, "y": np.where((x * 6).astype(int) % 2, "a", "b").tolist()})
    model = train_model(table, Settings(Learner.COMPACT, leaves=2), Validation())
    first = rivals.stronger_rival(model, NO_PROGRESS)
    monkeypatch.delattr(rivals, "fit")
    second = rivals.stronger_rival(resize(model, 3), NO_PROGRESS)
    assert first != second and first.text.split("against")[0] == second.text.split("against")[0]
    assert not rivals.trained_rivals(replace(model, validation=Validation(seed=2)))


@pytest.mark.filterwarnings("error")
def test_a_budget_passes_over_a_segment_that_only_unseen_rows_reach():
    shop = [*"nnnnnnnnssssssss", "n"]
    size = [*"aaaabbbbaaaabbcc", "c"]  # no training row of shop n has size c
    bought = [*"11111000000000", "1", "0", "0"]
    table = make_table({"shop": shop, "size": size, "y": [{"1": "yes", "0": "no"}[each] for each in bought]})
    table = replace(mark_validation_rows(table, np.array([16]), True), chosen_outcome="yes")
    segments = segments_of(train_model(table, Settings(Learner.ID3, tie_columns=("shop",)), Validation()))
    assert segments.training.rows.tolist()[:3] == [4, 0, 2]
    assert Targeting(segments, 0.3).next_step()[1] == 0.375
    assert "Any 40% of the rows there" in Targeting(segments, 0.3).remark()


def test_a_class_that_is_only_a_number_is_named_with_its_column():
    table = rare_table()
    table = make_table({"smoker": table.column("smoker").values, "ill": table.outcome.values})
    model = train_model(replace(table, chosen_outcome="1"), Settings(Learner.CART, prune=False), Validation())
    assert "of the “ill = 1” cases" in headline(model)


def test_a_simpler_model_is_advised_only_where_a_smaller_size_does_better():
    model = train_model(noisy_table(300), Settings(Learner.COMPACT, leaves=16), Validation())

    def advice(smaller_score):
        smaller = [
            replace(each, estimate=replace(each.estimate, score=smaller_score)) for each in model.size_scores
        ]
        estimate = replace(model.estimate, score=0.7, interval=(0.65, 0.75))
        overfit = replace(model, train_score=1.0, estimate=estimate, size_scores=tuple(smaller))
        return next(each.text for each in diagnose(overfit) if each.code == diagnostics.OVERFITS)

    assert "simpler" in advice(0.8) and "simpler" not in advice(0.6)


def test_a_budget_is_set_against_acting_on_as_many_rows_at_random():
    table = replace(rare_table(), chosen_outcome="yes")
    model = with_budget(
        train_model(table, Settings(Learner.CART, prune=False, max_depth=1), Validation()), 0.35
    )
    is_case, is_taken = model.evaluation.actual == 1, model.evaluation.answers == 1
    lift = is_case[is_taken].mean() / is_case.mean()
    assert subheading(model).startswith(f"{lift:.1f} times as many as a random choice · AUC")
