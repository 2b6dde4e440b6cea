"""What holds for every learner's description, and CART's choice of size."""

from dataclasses import fields, replace

import numpy as np
import pytest

from engine.errors import UserError
from engine.learn.description import Range
from engine.learn.folds import Grouping
from engine.learn.learners import LEARNERS, check_settings, fit, model_name
from engine.learn.settings import Learner, Settings
from engine.tree.goal import Goal
from engine.tree.tree import Criterion
from tests.tables import make_table

PARAMETERS = [
    pytest.param(each.key, parameter, id=f"{each.key}-{parameter.name}")
    for each in LEARNERS
    for parameter in each.parameters
]


def leaves(table, settings):
    return fit(table, table.labelled_rows, settings).predictor.leaf_count


def two_groups_and_exceptions(exceptions):
    """400 rows that one split gets 60 of wrong, and some more that only a second split gets right."""
    rows = [("a", "usual", "yes")] * 170 + [("a", "usual", "no")] * 30 + [("a", "odd", "no")] * exceptions
    rows += [("b", "usual", "no")] * 170 + [("b", "usual", "yes")] * 30
    return make_table(dict(zip(("group", "kind", "y"), zip(*rows, strict=True), strict=True)))


def test_every_key_and_every_setting_is_described():
    assert [each.key for each in LEARNERS] == list(Learner)
    described = {parameter.name for each in LEARNERS for parameter in each.parameters}
    common = {"tie_columns", "learner", "balance_classes", "class_weights", "goal"}
    assert described | common == {each.name for each in fields(Settings)}


def test_an_unknown_learner_is_refused():
    with pytest.raises(UserError, match="no learner “oak”"):
        leaves(two_groups_and_exceptions(0), Settings("oak"))


@pytest.mark.parametrize(("learner", "parameter"), [each for each in PARAMETERS if each.values[1].values])
def test_a_value_outside_a_parameters_range_or_choices_is_refused_by_its_label(learner, parameter):
    check_settings(Settings(learner))
    values = parameter.values
    for wrong in [values.low - 1, 2 * values.high, float("nan")] if isinstance(values, Range) else ["other"]:
        with pytest.raises(UserError, match=f"^{parameter.label} must be"):
            check_settings(replace(Settings(learner), **{parameter.name: wrong}))


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        (Settings(criterion=Criterion.ENTROPY, max_depth=3), "CART, pruned, entropy, depth 3"),
        (Settings(pruning_strength=0.01), "CART, pruned"),
        (Settings(prune=False, pruning_strength=0.01, min_leaf=5), "CART, 5+ rows a leaf, strength 0.01"),
        (Settings(Learner.C45, confidence=0.1, min_leaf=5), "C4.5, confidence 0.1"),
        (Settings(Learner.C45, confidence=0.1, prune=False), "C4.5, unpruned"),
        (Settings(Learner.SKLEARN, one_hot=False, pruning_strength=0.1), "scikit-learn, label-encoded"),
        (Settings(Learner.SVM, kernel="rbf", max_depth=2, balance_classes=True), "SVM, RBF, C 1, weighted"),
    ],
)
def test_a_name_gives_only_the_settings_that_count(settings, name):
    assert model_name(settings) == name


def test_each_pruning_strength_prunes_only_its_own_learner():
    table, unpruned = two_groups_and_exceptions(9), Settings(prune=False)
    for learner, own, other in [
        (Learner.CART, "pruning_strength", "ccp_alpha"),
        (Learner.SKLEARN, "ccp_alpha", "pruning_strength"),
    ]:
        assert leaves(table, replace(unpruned, learner=learner, **{own: 0.9})) == 1
        assert leaves(table, replace(unpruned, learner=learner, **{other: 0.9})) == 3


@pytest.mark.parametrize(("exceptions", "kept"), [(6, 2), (9, 3)])
def test_cart_keeps_a_split_only_if_it_saves_more_than_one_standard_error(exceptions, kept):
    """The 3-leaf tree always cross-validates best. Its 60 errors have a standard error of 7.2."""
    table = two_groups_and_exceptions(exceptions)
    assert leaves(table, Settings(prune=False)) == 3
    assert leaves(table, Settings()) == kept


def test_cart_prunes_by_the_goals_costs():
    """Where a miss costs 10, "yes" is the cheaper answer in both groups."""
    table = two_groups_and_exceptions(0)
    assert leaves(table, Settings(goal=Goal(miss_cost=10, outcome="yes"))) == 1


def test_cart_keeps_groups_together_in_its_own_folds():
    """Each patient's visits are alike, and the outcome is a coin toss."""
    random, patients = np.random.default_rng(0), np.repeat(np.arange(60), 6)
    table = make_table({"x": random.normal(size=60)[patients], "y": random.choice(["a", "b"], 60)[patients]})
    grouped = fit(table, table.labelled_rows, Settings(), grouping=Grouping(patients)).predictor
    assert grouped.leaf_count < 5 < 20 < leaves(table, Settings())


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_folds_that_keep_only_the_splits_that_they_test_choose_the_same_tree(seed, regression, monkeypatch):
    random = np.random.default_rng(seed)
    x = random.normal(size=(3, 400))
    score = x.sum(axis=0) + random.normal(size=400) / 2
    columns = {f"x{at}": np.where(random.random(400) < 0.02, np.nan, each) for at, each in enumerate(x)}
    table = make_table(columns | {"y": score if regression else np.digitize(score, [-1, 0, 1])})
    whole = leaves(table, Settings())
    monkeypatch.setattr("engine.learn.cart.LARGE_STATS", 0)
    assert leaves(table, Settings()) == whole > 3
