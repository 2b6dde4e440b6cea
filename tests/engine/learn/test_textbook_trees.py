"""The published gains and trees of the bundled examples."""

from dataclasses import replace

import numpy as np
import pytest

from data.examples import load_example
from engine.explain.gains import column_gains
from engine.learn.candidates import rank_columns
from engine.learn.folds import hold_out
from engine.learn.learners import fit, policy_of, predict_proba
from engine.learn.ranked import encode_features
from engine.learn.settings import Learner, Settings
from engine.tree.conditions import Paths
from engine.tree.impurity import class_impurity
from engine.tree.tree import Criterion
from engine.words import count_text
from tests.tables import make_table

LOAN = "00000 00010 01011 01101 00000 10000 10010 11111 10121 10121 20121 20111 21011 21021 20000"


def learnt(table, learner, **settings):
    return fit(table, table.labelled_rows, Settings(learner, **settings)).predictor


def rules(tree):
    """Each leaf's rule -> its class (rows/errors)."""
    paths, found = Paths(tree), {}
    for leaf in np.flatnonzero(tree.is_leaf):
        answer, rows = tree.answers[leaf], tree.rows[leaf]
        errors = count_text(rows - tree.stats[leaf, answer])
        found[paths.rule_text(leaf)] = f"{tree.schema.classes[answer]} ({count_text(rows)}/{errors})"
    return found


def gains(table, rows=None):
    return {name: gain for name, (gain, _) in column_gains(table, rows).items()}


def loan_in_digits():
    names = ("age", "has job", "owns house", "credit", "loan")
    return make_table({name: [int(row[at]) for row in LOAN.split()] for at, name in enumerate(names)})


@pytest.mark.parametrize("digits", [False, True])
def test_loan(digits):
    table, (no, yes) = (loan_in_digits(), "01") if digits else (load_example("loan").table, ("no", "yes"))
    assert list(gains(table).values()) == pytest.approx([0.083, 0.324, 0.420, 0.363], abs=5e-4)
    no_house = np.flatnonzero(loan_in_digits().column("owns house").values == 0)
    assert list(gains(table, no_house).values()) == pytest.approx([0.252, 0.918, 0, 0.474], abs=5e-4)
    assert rules(learnt(table, Learner.ID3)) == {
        f"owns house is {yes}": f"{yes} (6/0)",
        f"owns house is {no} and has job is {yes}": f"{yes} (3/0)",
        f"owns house is {no} and has job is {no}": f"{no} (6/0)",
    }


def test_lenses():
    table = load_example("lenses").table
    assert (len(learnt(table, Learner.ID3)), learnt(table, Learner.ID3).leaf_count) == (15, 9)
    for learner in (Learner.ID3, Learner.SKLEARN):
        tree = learnt(table, learner)
        words = zip(tree.schema.features, ("presbyopic", "myope", "yes", "normal"), strict=True)
        case = [np.array([field.code_of[word]]) for field, word in words]
        assert tree.schema.classes[predict_proba(tree, case).argmax()] == "hard"
    assert rules(learnt(table, Learner.C45)) == {
        "tearRate is reduced": "no lenses (12/0)",
        "tearRate is normal and astigmatic is no": "soft (6/1)",
        "tearRate is normal and astigmatic is yes and prescript is myope": "hard (3/0)",
        "tearRate is normal and astigmatic is yes and prescript is hyper": "no lenses (3/1)",
    }


def test_c45_on_iris_is_j48s_tree():
    tree = learnt(load_example("iris").table, Learner.C45)
    assert tree.threshold[~tree.is_leaf].tolist() == [0.6, 1.7, 4.9, 1.5]
    assert [tree.rows[node] for node in tree.walk() if tree.is_leaf[node]] == [50, 48, 3, 3, 46]


def test_mushrooms():
    table = load_example("mushrooms").table
    train, test = hold_out(table.outcome.values, 1 / 3, 1)
    assert (len(train), len(test), train[:3].tolist()) == (5416, 2708, [297, 2569, 2156])
    entropy = class_impurity(np.bincount(table.outcome.values[train]), Criterion.ENTROPY)
    assert entropy == pytest.approx(0.9986759752746347, abs=1e-14)

    encoded = encode_features(table, [table.column("stalk-root")], train, Settings())
    assert rank_columns(encoded, policy_of(Settings(Learner.C45), encoded)).gain[0] == pytest.approx(
        0.0629, abs=5e-5
    )
    stump = rules(learnt(table, Learner.ID3, max_depth=1))
    assert stump.pop("odor is none") == "edible (3,528/120)"
    assert len(stump) == 8 and all(leaf.endswith("/0)") for leaf in stump.values())


def test_the_gain_chart_of_a_number_gives_the_variance_removed():
    table = replace(make_table({"x": list("aabb"), "y": [1, 3, 5, 7]}), target_as_number=True)
    assert gains(table) == pytest.approx({"x": 4})
