import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from data.examples import load_example
from engine.evaluate.budget import with_budget
from engine.evaluate.model import Method, Validation
from engine.evaluate.segments import RateCheck, rule_table, segment_facts, segments_of
from engine.evaluate.segments_budget import Targeting
from engine.evaluate.training import refit, train_model
from engine.learn.settings import Learner, Settings
from engine.table.roles import with_target
from engine.table.weights import with_weight
from engine.tree.goal import Goal
from tests.tables import make_table

UNPRUNED = Settings(prune=False)


def churn_columns(rows=1500, seed=0):
    """Customers on monthly contracts leave most, and above all in their first year."""
    random = np.random.default_rng(seed)
    contract, tenure = random.choice(["monthly", "yearly"], rows, p=[0.4, 0.6]), random.integers(1, 49, rows)
    chance = np.where(contract == "yearly", 0.04, np.where(tenure <= 12, 0.7, 0.25))
    return {
        "customer": [f"C{seed}-{number:05}" for number in range(rows)],
        "contract": contract,
        "tenure": tenure,
        "bill": random.uniform(20, 90, rows).round(2),
        "churn": np.where(random.random(rows) < chance, "yes", "no"),
    }


def churn_table():
    return replace(make_table(churn_columns(), ignored=(("customer", ""),)), name="churn.csv")


def on_second_file(training, unseen):
    validation = Validation(Method.SECOND_FILE, test_table=make_table(unseen))
    return train_model(make_table(training), Settings(prune=False, max_depth=1), validation)


def test_unseen_rows_with_a_new_class_or_a_blank_are_counted():
    model = on_second_file(
        {"x": list("aaab"), "y": list("ppqq")}, {"x": ["a", "a", "b", None], "y": ["p", "new", "q", "p"]}
    )
    table = rule_table(model)
    assert table.training.rows.tolist() == [3, 1]
    assert table.training.score == pytest.approx([2 / 3, 1])
    assert table.unseen.rows.tolist() == [2.75, 1.25]
    assert table.unseen.score == pytest.approx([1.75 / 2.75, 1 / 1.25])
    assert rule_table(replace(model, evaluation=None)).unseen is None


def test_a_numeric_target_is_scored_by_rmse_about_the_rules_answer():
    model = on_second_file({"x": list("aabb"), "y": [0.5, 2.5, 9.5, 9.5]}, {"x": list("aa"), "y": [4.5, 5.5]})
    table = rule_table(model)
    assert table.training.score == pytest.approx([1, 0])
    assert table.unseen.score == pytest.approx([np.sqrt((9 + 16) / 2), np.nan], nan_ok=True)


def test_under_folds_the_rules_scores_add_up_to_the_headline():
    model = train_model(load_example("lenses").table, Settings(Learner.ID3), Validation())
    table = rule_table(model)
    assert table.cross_validated
    assert (table.unseen.rows * table.unseen.score).sum() / 24 == pytest.approx(model.estimate.score)


def scored_on(training, unseen, settings=UNPRUNED):
    """Segments of groups given as {name: (cases, rows)}, ranked by "yes"."""

    def table(groups):
        names = [name for name, (_, rows) in groups.items() for _ in range(rows)]
        outcomes = ["yes" if row < cases else "no" for cases, rows in groups.values() for row in range(rows)]
        return make_table({"group": names, "y": outcomes})

    model = train_model(table(training), settings, Validation(Method.SECOND_FILE, test_table=table(unseen)))
    return segments_of(model, model.schema.classes.index("yes"))


GROUPS = {"a": (10, 100), "b": (30, 50), "c": (20, 50)}


def test_figures_are_those_worked_by_hand_and_by_scipy():
    segments = scored_on(GROUPS, {"a": (6, 40), "b": (10, 20), "c": (4, 40)})
    seen, unseen = segments.training, segments.unseen
    assert seen.rate == pytest.approx([0.6, 0.4, 0.1])
    assert seen.lift == pytest.approx([2, 4 / 3, 1 / 3])
    assert seen.captured == pytest.approx([1 / 2, 5 / 6, 1])
    assert unseen.rate == pytest.approx([0.5, 0.1, 0.15])  # in the training order
    assert unseen.captured == pytest.approx([0.5, 0.7, 1])
    assert unseen.reached == pytest.approx([0.2, 0.6, 1])
    wilson = stats.binomtest(30, 50).proportion_ci(method="wilson")
    assert [ends[0] for ends in seen.interval] == pytest.approx(list(wilson))
    assert [segments.holding(place) for place in range(3)] == [
        RateCheck.HOLDS,
        RateCheck.LOWER,
        RateCheck.HOLDS,
    ]


def test_a_flag_takes_enough_rows_and_a_change_that_matters():
    few = scored_on(GROUPS, {"a": (30, 40), "b": (1, 3)})
    assert [few.holding(place) for place in range(3)] == [
        RateCheck.UNKNOWN,
        RateCheck.UNKNOWN,
        RateCheck.HIGHER,
    ]
    many = scored_on({"a": (4000, 10_000), "b": (9, 99)}, {"a": (3800, 10_000), "b": (9, 99)})
    assert many.holding(0) is RateCheck.HOLDS


def test_rates_that_are_true_are_seldom_flagged():
    random = np.random.default_rng(0)
    chances = dict(enumerate(random.uniform(0.05, 0.6, 300)))
    drawn = [{f"g{key}": (random.binomial(rows, p), rows) for key, p in chances.items()} for rows in (60, 30)]
    assert 0 < np.count_nonzero(scored_on(*drawn, Settings(Learner.ID3)).drift) < 0.08 * 300


def test_an_amount_has_means_with_students_interval():
    amounts = [1.5, 2.5, 4.5, 20.5, 30.5]
    model = on_second_file({"x": list("aaabb"), "y": amounts}, {"x": list("ab"), "y": [3.5, 1.5]})
    figures = segments_of(model).training
    assert figures.rate == pytest.approx([25.5, 8.5 / 3])
    assert figures.captured == pytest.approx([51 / 59.5, 1])
    expected = stats.ttest_1samp(amounts[:3], 0).confidence_interval()
    assert [ends[1] for ends in figures.interval] == pytest.approx(list(expected))


def test_negative_means_have_no_lift_or_capture():
    model = on_second_file({"x": list("aabb"), "y": [-1.5, -2.5, 4.5, 9.5]}, {"x": ["a"], "y": [3.5]})
    first, last = json.loads(json.dumps(segment_facts(model), allow_nan=False))
    assert (first["rate"], last["rate"], first["lift"], last["captured"]) == (7, -2, None, None)


@pytest.mark.parametrize("is_amount", [False, True])
def test_folds_show_that_a_tree_of_noise_ranks_nothing(is_amount):
    random = np.random.default_rng(1)
    target = random.uniform(0, 1, 900)
    columns = {
        "x": random.normal(size=900),
        "y": target if is_amount else np.where(target < 0.3, "yes", "no"),
    }
    model = train_model(make_table(columns), UNPRUNED, Validation(Method.FOLDS))
    segments = segments_of(model)
    top = np.searchsorted(segments.training.reached, 0.3)
    assert segments.by_rank and segments.unseen.rows == pytest.approx(segments.training.rows)
    assert segments.unseen.cases.sum() == pytest.approx(segments.training.cases.sum())
    assert segments.training.captured[top] > 0.5
    assert segments.unseen.captured[top] == pytest.approx(0.3, abs=0.07)


def test_folds_confirm_real_segments():
    model = train_model(churn_table(), Settings(prune=False, max_leaves=3), Validation(Method.FOLDS))
    segments = segments_of(model)
    assert segments.unseen.rate == pytest.approx(segments.training.rate, abs=0.04)


def test_counts_give_the_figures_of_the_repeated_rows():
    columns = {"x": list("aabbcc"), "y": ["yes", "no"] * 3, "n": [30, 20, 10, 90, 25, 75]}
    repeated = {name: np.repeat(columns[name], columns["n"]) for name in "xy"}
    tables = with_weight(with_target(make_table(columns), "y"), "n"), make_table(repeated)
    first, second = (segment_facts(train_model(table, UNPRUNED, Validation())) for table in tables)
    assert len(first) == 3 and first == second


def test_scaling_sampling_weights_changes_no_rate_or_interval():
    random = np.random.default_rng(2)
    weights = random.uniform(0.5, 2, 300)
    columns = {"x": random.choice(list("ab"), 300), "y": random.choice(["yes", "no"], 300, p=[0.3, 0.7])}
    found = []
    for scale in (1, 1000):
        table = with_weight(with_target(make_table(columns | {"w": scale * weights}), "y"), "w")
        model = train_model(table, UNPRUNED, Validation())
        found.append(segments_of(model))
    for figures in ("training", "unseen"):
        small, large = (np.array(getattr(each, figures).interval) for each in found)
        assert small == pytest.approx(large)
    rows = model.evaluation.test_rows
    expected = np.average(columns["y"][rows] == "yes", weights=weights[rows])
    assert found[1].unseen.overall == pytest.approx(expected)


@pytest.mark.parametrize(
    ("budget", "chosen", "remark"),
    [
        (0.25, 1, "The top segment is 25% of the training rows."),
        (0.3, 1, "stops at 25% of the training rows. Any 20% of the rows there would fill the budget, "
         "and catch about 57% in all."),
        (0.1, 1, "the model acts on 25% of the training rows. Any 40% of them would keep to the budget, "
         "and catch about 20% in all."),
        (0.5, 2, "The top 2 segments are 50% of the training rows."),
        (1.0, 3, "The top 3 segments are 100% of the training rows."),
        (None, 1, "With no budget, the model answers “yes” for 1 segment."),
    ],
)  # fmt: skip
def test_a_budget_takes_whole_segments_and_says_what_is_left(budget, chosen, remark):
    targeting = Targeting(scored_on(GROUPS, GROUPS), budget)
    assert targeting.chosen.tolist() == [place < chosen for place in range(3)]
    assert targeting.remark().endswith(remark)


def test_the_cost_is_set_against_the_cheapest_constant_answer():
    segments = scored_on(GROUPS, GROUPS, replace(UNPRUNED, goal=Goal(miss_cost=5)))
    targeting = Targeting(segments, 0.25)
    assert (targeting.rows, targeting.cases) == (50, 30)
    assert targeting.costs == (20 + 5 * 30, 140)


@pytest.mark.parametrize("is_refitted", [False, True])
def test_the_segments_and_the_confusion_matrix_agree_on_a_budget_without_held_out_rows(is_refitted):
    validation = Validation(Method.HOLD_OUT if is_refitted else Method.FOLDS)
    model = train_model(churn_table(), Settings(Learner.CART, prune=False, max_leaves=6), validation)
    model = with_budget(refit(model) if is_refitted else model, 0.3)
    targeting, rows = Targeting(segments_of(model), 0.3), model.evaluation
    is_acted_on = rows.answers == model.decision.outcome
    assert is_acted_on.sum() == pytest.approx(targeting.rows, abs=1)
    assert (is_acted_on & (rows.actual == rows.answers)).sum() == pytest.approx(targeting.cases, abs=1.5)
