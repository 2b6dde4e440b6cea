"""Row weights, costs and wild rows, through every learner and its pruning."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from engine.learn.folds import Grouping
from engine.learn.learners import description_of, fit, predict_proba
from engine.learn.settings import Learner, Settings, default_settings
from engine.table.cases import cases_of
from engine.tree.goal import Goal
from tests.tables import make_table

CLASSIC = [learner for learner in Learner if learner is not Learner.COMPACT]


def columns_of(count=150, seed=0):
    random = np.random.default_rng(seed)
    x, kind = random.normal(size=count), random.choice(list("pqr"), count)
    y = np.where(x + (kind == "p") + random.normal(size=count) / 2 > 0.5, "yes", "no")
    return {"x": np.where(random.random(count) < 0.1, np.nan, x), "kind": kind, "y": y}


def predictor_of(table, settings):
    return fit(table, table.labelled_rows, settings).predictor


def outputs(predictor, table):
    return predict_proba(predictor, cases_of(table, predictor.schema, np.arange(table.row_count)))


@pytest.mark.parametrize("learner", CLASSIC)
def test_counts_give_what_the_repeated_rows_would(learner):
    columns, counts = columns_of(), np.random.default_rng(1).integers(0, 4, 150)
    counted = make_table({"n": counts, **columns}, weight="n")
    spread = make_table({name: np.repeat(cells, counts) for name, cells in columns.items()})
    one, other = (
        predictor_of(table, replace(default_settings(table, learner), balance_classes=True))
        for table in (counted, spread)
    )
    assert outputs(one, spread) == pytest.approx(outputs(other, spread))


@pytest.mark.parametrize("learner", CLASSIC)
def test_sampling_weights_count_and_their_scale_does_not(learner):
    columns = columns_of()
    weights = np.random.default_rng(1).uniform(0.5, 1.5, 150) * np.where(columns["y"] == "yes", 3, 1)
    plain = make_table(columns)
    small, large = (
        predictor_of(make_table({"w": weights * scale, **columns}, weight="w"), Settings(learner))
        for scale in (2.0**-12, 2.0**12)
    )
    assert outputs(small, plain) == pytest.approx(outputs(large, plain), abs=1e-6)
    assert not np.allclose(outputs(small, plain), outputs(predictor_of(plain, Settings(learner)), plain))
    if description_of(learner).makes_tree:
        wanted = [weights[columns["y"] == level].sum() * 2**12 for level in ("no", "yes")]
        assert large.stats[0] == pytest.approx(wanted)
        assert len(large) > 1


def test_weighted_cart_is_scikit_learns():
    random = np.random.default_rng(0)
    x, weights = random.normal(size=(300, 3)).astype(np.float32), random.exponential(size=300)
    y = x[:, 0] * x[:, 1] + random.normal(size=300) > 0
    table = make_table({"w": weights, **{f"x{at}": x[:, at] for at in range(3)}, "y": y}, weight="w")
    theirs = DecisionTreeClassifier(max_depth=3, random_state=0).fit(x, y, sample_weight=weights)
    assert outputs(predictor_of(table, Settings(prune=False, max_depth=3)), table) == pytest.approx(
        theirs.predict_proba(x)
    )


@pytest.mark.parametrize("learner", [Learner.CART, Learner.C45])
def test_pruning_keeps_a_split_that_pays_only_at_the_users_costs(learner):
    ill = ["yes" if row % 100 < (35 if row < 300 else 3) else "no" for row in range(1000)]
    table = make_table({"smokes": ["y"] * 300 + ["n"] * 700, "ill": ill})
    goals = Goal(), Goal(miss_cost=5), Goal(matrix=(("yes", "no", 5),))
    assert [predictor_of(table, Settings(learner, goal=goal)).leaf_count for goal in goals] == [1, 2, 2]


@pytest.mark.parametrize("learner", [Learner.CART, Learner.CHAID])
def test_one_extra_zero_does_not_choose_the_size(learner):
    random = np.random.default_rng(0)
    area = random.uniform(30, 120, 300).round(1)
    price = 2 * area + random.normal(0, 3, 300)
    clean = predictor_of(make_table({"area": area, "price": price}), Settings(learner)).leaf_count
    for row in range(0, 300, 30):
        table = make_table({"area": area, "price": np.where(np.arange(300) == row, 10 * price, price)})
        assert predictor_of(table, Settings(learner)).leaf_count >= clean / 2 > 3


def test_nor_does_it_on_a_large_noisy_table():
    random = np.random.default_rng(0)
    x = random.normal(size=8000)
    amount = 10 + x + random.normal(size=8000)
    clean, mistyped = (
        predictor_of(make_table({"x": x, "y": y}), Settings()).leaf_count
        for y in (amount, np.append(amount[:-1], 10 * amount[-1]))
    )
    assert mistyped >= clean - 2 > 3


def test_carts_inner_folds_keep_groups_together_unless_there_is_only_one():
    random, patient = np.random.default_rng(0), np.repeat(np.arange(100), 8)
    x = random.normal(size=100)[patient] + random.normal(size=800) / 1000
    table = make_table({"x": x, "y": random.choice(list("ab"), 100)[patient]})
    alone, grouped, one_group = (
        fit(table, table.labelled_rows, Settings(), grouping=Grouping(groups)).predictor.leaf_count
        for groups in (None, patient, 0 * patient)
    )
    assert grouped < 5 < 20 < alone == one_group < predictor_of(table, Settings(prune=False)).leaf_count
