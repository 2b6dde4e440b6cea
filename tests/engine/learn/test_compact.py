import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import Cancelled
from engine.learn.compact.binned import roundest
from engine.learn.folds import INDEPENDENT, Grouping
from engine.learn.learners import fit, predict_proba
from engine.learn.settings import COMPACT_LEAVES, Learner, Settings
from engine.table.cases import cases_of
from engine.table.schema import Field, Kind
from engine.table.table import Column, Table
from engine.table.weights import with_weight
from engine.tree.routing import node_stats, route
from engine.work import Progress, in_parallel
from tests.random_trees import random_table, seeds
from tests.tables import make_table


def compact(table, rows=None, grouping=INDEPENDENT, **chosen):
    rows = table.labelled_rows if rows is None else rows
    return fit(table, rows, Settings(Learner.COMPACT, **chosen), grouping=grouping)


def same_trees(ones, others):
    return all(
        np.array_equal(one.threshold, other.threshold, equal_nan=True) and np.allclose(one.stats, other.stats)
        for one, other in zip(ones, others, strict=True)
    )


def noise(random, rows, columns):
    return {f"x{at}": random.random(rows).round(3) for at in range(columns)} | {
        "y": random.choice(["a", "b"], rows)
    }


def accuracy(tree, table):
    return (predict_proba(tree, cases_of(table, tree.schema)).argmax(axis=1) == table.outcome.values).mean()


@settings(max_examples=12)
@given(seeds, st.booleans(), st.booleans())
def test_every_size_is_an_ordinary_tree_of_real_rows(seed, regression, balanced):
    table = random_table(seed, regression, most_rows=60)
    for most, tree in zip(COMPACT_LEAVES, compact(table, balance_classes=balanced).sizes, strict=True):
        cases = cases_of(table, tree.schema)
        assert tree.leaf_count <= most
        assert tree.rows.min() >= min(3, table.row_count)
        assert set(route(tree, cases)) == set(np.flatnonzero(tree.is_leaf))
        assert tree.rows[0] == table.row_count
        assert tree.stats == pytest.approx(node_stats(tree, cases, table.outcome.values))


def test_lookahead_finds_what_a_greedy_tree_misses():
    """Two columns decide the class together, and a third merely leans towards it."""
    random = np.random.default_rng(0)
    a, b = random.integers(0, 2, (2, 5000))
    lure = np.where(random.random(5000) < 0.7, a ^ b, 1 - (a ^ b))
    table = make_table({"lure": lure, "a": a, "b": b, "noise": random.random(5000), "y": a ^ b})
    greedy = fit(table, table.labelled_rows, Settings(max_leaves=4, prune=False)).predictor
    assert accuracy(greedy, table) < 0.9
    assert accuracy(compact(table, leaves=4).predictor, table) == 1


def test_three_leaves_are_the_best_three_there_are():
    random = np.random.default_rng(1)
    x = random.integers(0, 4, (3, 4000))
    y = 1 * (random.random(4000) < random.random((4, 4, 4))[x[0], x[1], x[2]])
    cuts = [column <= value for column in x for value in range(3)]
    best = max(
        sum(np.bincount(y[part], minlength=2).max() for part in (~side, side & second, side & ~second))
        for first, second in itertools.product(cuts, cuts)
        for side in (first, ~first)
    )
    table = make_table({"a": x[0], "b": x[1], "c": x[2], "y": y})
    assert accuracy(compact(table, leaves=3).predictor, table) == pytest.approx(best / 4000)


def test_a_seed_repeats_and_other_rows_are_never_seen():
    table = random_table(5, most_rows=120)
    rows = np.arange(table.row_count // 2)
    spoilt = [
        Column(c.field, np.concatenate([c.values[rows], c.values[: len(rows) - 1 : -1]]))
        for c in table.columns[:-1]
    ]
    others = Table("spoilt", (*spoilt, table.columns[-1]), "y")
    assert same_trees(compact(table, rows).sizes, compact(others, rows).sizes)


def test_class_weights_change_the_answers_and_not_the_tree():
    x = np.arange(400) % 100 + 0.5
    table = make_table({"x": x, "y": 1 * ((x > 80) & (np.arange(400) < 100))})
    plain, balanced = (compact(table, balance_classes=on).predictor for on in (False, True))
    assert np.array_equal(plain.stats, balanced.stats)
    assert (set(plain.answers), set(balanced.answers)) == ({0}, {0, 1})


def test_regression_finds_the_steps():
    x = np.arange(300) + 0.25
    tree = compact(make_table({"x": x, "y": 1.5 * np.digitize(x, [100, 200])}), leaves=3).predictor
    assert sorted(tree.answers[tree.is_leaf]) == pytest.approx([0, 1.5, 3], abs=0.05)


@pytest.mark.parametrize(
    "columns", [{"x": [1.5], "y": ["a"]}, {"x": [1, 2, 3], "empty": [None] * 3, "y": list("aaa")}]
)
def test_nothing_to_learn(columns):
    assert len(compact(make_table(columns)).predictor) == 1


def test_cancel_in_the_search():
    table, reached = random_table(3), []
    progress = Progress(reached.append, lambda: max(reached, default=0) > 0.4)
    with pytest.raises(Cancelled):
        fit(table, table.labelled_rows, Settings(Learner.COMPACT), progress)


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_outcome_gets_its_one_split_though_no_answer_changes(seed):
    random = np.random.default_rng(seed)
    smoker = random.random(2000) < 0.3
    ill = random.random(2000) < np.where(smoker, 0.35, 0.03)
    tree = compact(
        make_table({"age": random.integers(20, 80, 2000), "smoker": 1 * smoker, "ill": 1 * ill})
    ).predictor
    assert tree.column.tolist() == [1, -1, -1]
    assert tree.outputs[1:, 1] == pytest.approx([ill[~smoker].mean(), ill[smoker].mean()])
    assert set(tree.answers) == {0}


def test_the_few_cases_of_a_large_table_survive_its_sampling():
    random = np.random.default_rng(0)
    amount = random.exponential(100, 120_000).round(2)
    fraud = random.random(len(amount)) < np.where(amount > 600, 0.2, 0.0002)
    tree = compact(
        make_table({"amount": amount, "hour": random.integers(0, 24, len(amount)), "y": 1 * fraud})
    ).predictor
    assert tree.threshold[0] == pytest.approx(600, abs=10)
    assert tree.stats[0].tolist() == [(~fraud).sum(), fraud.sum()]


@pytest.mark.parametrize(("rows", "columns"), [(300, 6), (150, 300)])
def test_noise_gets_one_leaf_and_still_has_every_size(rows, columns):
    fits = [compact(make_table(noise(np.random.default_rng(seed), rows, columns))) for seed in range(20)]
    assert sum(each.predictor.leaf_count == 1 for each in fits) >= 18
    assert all(each.sizes[0].leaf_count == 2 and each.sizes[-1].leaf_count > 4 for each in fits)


@pytest.mark.parametrize("shape", ["levels", "rare", "skewed"])
def test_noise_of_other_shapes_gets_one_leaf(shape):
    def leaves(random):
        others = {
            "levels": {"x0": [f"c{code}" for code in random.integers(0, 30, 200)]},
            "rare": {"y": 1 * (random.permutation(200) < 10)},
            "skewed": {"y": random.lognormal(0, 1.5, 200)},
        }
        return compact(make_table(noise(random, 200, 3) | others[shape])).predictor.leaf_count

    assert sum(leaves(np.random.default_rng(seed)) > 1 for seed in range(10)) <= 1


@pytest.mark.parametrize("seed", range(5))
def test_one_plain_split_among_few_rows_is_found(seed):
    """30% against 70% in 120 rows, beside 8 columns of noise."""
    columns = noise(np.random.default_rng(seed), 120, 8)
    columns |= {"smoker": np.repeat([0, 1], 60), "y": np.repeat([1, 0, 1, 0], [18, 42, 42, 18])}
    assert compact(make_table(columns)).predictor.column[0] == 8


def test_its_own_choice_is_one_of_the_sizes():
    random = np.random.default_rng(0)
    x = random.normal(size=(3, 1500))
    table = make_table({"a": x[0], "b": x[1], "y": 1 * (x.sum(axis=0) > 0)})
    own = compact(table).predictor
    assert 4 < own.leaf_count < 32
    assert same_trees([own], [compact(table, leaves=own.leaf_count).predictor])


def test_one_patients_visits_do_not_flatter_the_teacher():
    random = np.random.default_rng(0)
    patients = np.repeat(np.arange(100), 8)
    columns = {name: cells[patients] for name, cells in noise(random, 100, 3).items()}
    table = make_table({"pressure": random.normal(size=800)} | columns)
    assert compact(table).predictor.leaf_count > 8
    assert compact(table, grouping=Grouping(patients)).predictor.leaf_count == 1


def test_a_drift_that_cannot_be_forecast_gets_no_leaves():
    days = np.arange(600.0)
    table = make_table({"day": days, "y": 1 * (days // 25 % 2)})
    assert compact(table).predictor.leaf_count > 8
    assert compact(table, grouping=Grouping(time=days)).predictor.leaf_count == 1


def test_copies_give_the_tree_of_the_rows_that_they_copy():
    table = random_table(5, most_rows=120)
    rows = np.tile(table.labelled_rows, 3)
    once, thrice = (
        compact(table).sizes[6],
        compact(table, rows, Grouping(np.arange(table.row_count))).sizes[6],
    )
    assert np.array_equal(once.column, thrice.column)
    assert thrice.stats == pytest.approx(3 * once.stats)


def test_counts_are_repeated_rows():
    columns, counts = {"x": list("ppqq"), "z": [1, 2, 1, 2], "y": list("abab")}, [90, 10, 30, 70]
    counted = with_weight(make_table({"n": counts} | columns), "n")
    repeated = make_table({name: np.repeat(cells, counts) for name, cells in columns.items()})
    assert same_trees(compact(counted).sizes, compact(repeated).sizes)


def test_sampling_weights_choose_the_split_and_the_rates():
    random = np.random.default_rng(0)
    a, b, is_heavy = random.random((3, 1500)) < [[0.5], [0.5], [0.25]]
    y, weights = np.where(is_heavy, a, b), np.where(is_heavy, 20.5, 0.5)
    table = make_table({"a": 1 * a, "b": 1 * b, "w": weights, "y": 1 * y})
    tree = compact(with_weight(table, "w"), leaves=2).predictor
    assert tree.column[0] == 0
    assert tree.outputs[2, 1] == pytest.approx(np.average(y[a], weights=weights[a]))


@pytest.mark.parametrize("row", range(4))
def test_an_extra_zero_moves_neither_the_size_nor_the_splits(row):
    random = np.random.default_rng(0)
    area = random.uniform(30, 120, 300).round(1)
    price = (50 + 60 * np.digitize(area, [50, 75, 100]) + random.normal(0, 5, 300)).round(1)
    price[row] *= 10
    tree = compact(make_table({"area": area, "price": price})).predictor
    assert np.sort(tree.threshold[~tree.is_leaf]) == pytest.approx([50, 75, 100], abs=1)


def test_thresholds_on_a_smooth_slope_are_round():
    random = np.random.default_rng(0)
    income = random.uniform(10_000, 90_000, 3000)
    tree = compact(
        make_table({"income": income, "y": income + random.normal(0, 9000, 3000)}), leaves=6
    ).predictor
    assert (tree.threshold[~tree.is_leaf] % 1000 == 0).all()


@pytest.mark.parametrize(
    ("low", "high", "plain"),
    [
        (0, 1, 0),
        (39, 40, 39),
        (38, 47, 40),
        (0.2991, 0.3172, 0.3),
        (-7.5, -2.1, -5),
        (1234, 1987, 1500),
        (-1e300, 1e308, 0),
    ],
)
def test_the_roundest_number_in_a_gap(low, high, plain):
    assert roundest(Field("x", Kind.NUMERIC), np.array([low], float), np.array([high], float)) == plain


def test_many_classes_and_many_categories():
    codes = np.arange(3000) % 200
    table = make_table(
        {"x": codes, "id": [f"p{at % 900}" for at in range(3000)], "y": [f"c{code // 4}" for code in codes]}
    )
    assert accuracy(compact(table, leaves=32).predictor, table) > 0.5


def test_one_thread_finds_the_same_trees_as_several():
    table = random_table(7)
    assert same_trees(compact(table).sizes, in_parallel(compact, [table, table])[0].sizes)


def test_scikit_learn_is_not_loaded():
    program = (
        "from engine.learn.warm_up import warm_up; import sys; warm_up(); sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_narrow_table_needs_no_exact_grower(monkeypatch):
    """Compiling that is most of the wait on a first run. The threshold is exact all the same."""
    monkeypatch.setattr("engine.learn.compact.sample.grow", None)
    x = np.arange(2000) + 0.5
    assert compact(make_table({"x": x, "y": 1 * (x > 1237)})).predictor.threshold[0] == 1237


def test_sibling_leaves_differ_on_the_real_rows():
    random = np.random.default_rng(0)
    x = random.normal(size=(5, 2000))
    ill = x.sum(axis=0) + random.normal(0, 4, 2000) > 6
    tree = compact(
        make_table({f"x{at}": each for at, each in enumerate(x)} | {"y": 1 * ill}), leaves=32
    ).predictor
    parents = np.flatnonzero(tree.leaves_below == 2)
    left, rates = tree.first_child[parents], tree.outputs[:, 1]
    errors = np.sqrt(rates[parents] * (1 - rates[parents]) * (1 / tree.rows[left] + 1 / tree.rows[left + 1]))
    assert len(parents) > 4
    assert (np.abs(rates[left] - rates[left + 1]) >= errors).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_small_but_plain_effect_is_kept_beside_a_large_one(seed):
    random = np.random.default_rng(seed)
    age, region, plan = (random.integers(0, levels, 3000) for levels in (2, 4, 3))
    churn = random.random(3000) < 0.04 + 0.3 * ((age == 0) & (plan == 0)) + 0.1 * (region == 0)
    columns = {"age": age, "region": region, "plan": plan, "churn": 1 * churn}
    table = make_table({name: [f"c{code}" for code in codes] for name, codes in columns.items()})
    assert set(compact(table).predictor.used_columns) == {0, 1, 2}


@pytest.mark.parametrize("leaves", [None, 3, 20])
def test_a_fit_without_the_other_sizes_gives_the_same_tree(leaves):
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, 1500))
    table = make_table({"x": x, "z": z, "y": np.where(x + z + random.normal(size=1500) > 1, "yes", "no")})
    alone = fit(table, table.labelled_rows, Settings(Learner.COMPACT, leaves=leaves), with_sizes=False)
    assert not alone.sizes
    assert same_trees([alone.predictor], [compact(table, leaves=leaves).predictor])


def test_a_weak_pattern_gets_a_small_tree():
    """The best model there is has an AUC of 0.57, so most of what many leaves would find is chance."""
    leaves = []
    for seed in range(4):
        random = np.random.default_rng(seed)
        x = random.normal(size=(8, 4500))
        y = np.where(random.logistic(size=4500) < 0.12 * x[:4].sum(axis=0), "yes", "no")
        table = make_table({**{f"x{at}": values for at, values in enumerate(x)}, "y": y})
        leaves.append(compact(table).predictor.leaf_count)
    assert 2 <= np.mean(leaves) <= 16
