"""The textbooks' variants of the one grower, and pruning by marked rows."""

from dataclasses import replace

import numpy as np
import pytest

from engine.errors import UserError
from engine.learn.candidates import rank_columns
from engine.learn.learners import encode, fit, model_name, policy_of, unpruned, with_learner
from engine.learn.settings import Learner, Settings, SplitCriterion, default_settings
from engine.table.cases import cases_of
from engine.tree.routing import tree_proba
from tests.tables import make_table

ID3 = Settings(Learner.ID3)
# Tan, Steinbach and Kumar.
BORROWERS = make_table(
    {
        "owner": list("ynnynnynnn"),
        "status": list("smsmdmdsms"),
        "income": [125, 100, 70, 120, 95, 60, 220, 85, 75, 90],
        "defaulted": list("nnnnynnyny"),
    }
)
HOURS = make_table(
    {
        "outlook": list("ssorrrossrsoor"),
        "temperature": list("hhhmcccmcmmmhm"),
        "humidity": list("hhhhnnnhnnnhnh"),
        "wind": list("ftfffttfffttft"),
        "hours": [25, 30, 46, 45, 52, 23, 43, 35, 38, 46, 48, 52, 44, 30],
    }
)
# Zhou's watermelon 2.0, each value by its place in the book's order.
MELONS = make_table(
    {
        "colour": list("12213122213313231"),
        "root": list("11111222233122211"),
        "sound": list("12121111233112112"),
        "texture": list("11111121213322132"),
        "navel": list("11111222233311232"),
        "touch": list("11111221121211211"),
        "ripe": list("yyyyyyyynnnnnnnnn"),
    },
    validation_rows=np.array([4, 5, 8, 9, 11, 12, 13]) - 1,
)


def tree_of(table, settings, rows=None):
    return fit(table, table.labelled_rows if rows is None else rows, settings).predictor


def scores_of(table, settings):
    encoded = encode(table, table.labelled_rows, settings)
    return rank_columns(encoded, policy_of(settings, encoded))


def test_the_borrowers_by_gini_and_a_tie_that_the_user_settles():
    settings = replace(ID3, id3_criterion=SplitCriterion.GINI)
    scores = scores_of(BORROWERS, settings)
    assert (0.42 - scores.gain, scores.chosen) == (pytest.approx([0.343, 0.3, 0.3], abs=5e-4), 1)
    settled = replace(settings, tie_columns=("income", "gone", "owner"))
    assert (scores_of(BORROWERS, settled).gain, scores_of(BORROWERS, settled).chosen) == (
        pytest.approx(scores.gain),
        2,
    )
    tree = tree_of(BORROWERS, settled)
    assert (tree.column[0], tree.threshold[0]) == (2, 97.5)


def test_id3_reduces_an_amounts_standard_deviation():
    assert scores_of(HOURS, ID3).gain == pytest.approx([1.662, 0.480, 0.272, 0.282], abs=5e-4)
    assert tree_of(HOURS, ID3).child_count[0] == 3


def test_the_gain_ratio_prefers_fewer_branches():
    table = make_table({"many": list("rrssttuu"), "two": list("ppppqqqq"), "y": list("yyyynnnn")})
    ratio = replace(ID3, id3_criterion=SplitCriterion.GAIN_RATIO)
    assert (tree_of(table, ID3).column[0], tree_of(table, ratio).column[0]) == (0, 1)
    assert model_name(ratio) == "ID3, gain ratio"


def test_blanks_are_a_value_or_are_shared_out():
    root = [None if row in (8, 16) else cell for row, cell in enumerate("11111222233122211")]
    table = make_table({"root": root, "ripe": list("y" * 8 + "n" * 9)})
    gains = [scores_of(table, replace(ID3, share_blanks=shared)).gain[0] for shared in (False, True)]
    assert gains == pytest.approx([0.289, 0.171], abs=5e-4)


def test_a_threshold_on_homework_is_the_exact_midpoint():
    assert tree_of(make_table({"x": [150, 195], "y": list("ab")}), ID3).threshold[0] == 172.5
    assert tree_of(make_table({"x": [0.1, 0.2], "y": list("ab")}), ID3).threshold[0] == 0.15


@pytest.mark.parametrize(("method", "leaves", "right"), [("none", 11, 3), ("pre", 3, 5), ("post", 3, 5)])
def test_pruning_the_watermelons_by_their_marked_rows(method, leaves, right):
    settings = replace(
        ID3, validation_pruning=method, tie_columns=("navel",), goal=replace(ID3.goal, tie_order=("y",))
    )
    marked = MELONS.validation_rows
    tree = tree_of(MELONS, settings, np.setdiff1d(MELONS.labelled_rows, marked))
    answers = tree.decision.predict(tree_proba(tree, cases_of(MELONS, tree.schema, marked)))
    assert (tree.leaf_count, (answers == MELONS.outcome.values[marked]).sum()) == (leaves, right)


@pytest.mark.parametrize("learner", [Learner.ID3, Learner.CART])
def test_post_pruning_sees_past_a_split_that_does_not_help_alone(learner):
    columns = {"a": list("ppqq" * 2), "b": list("pqpq" * 2), "y": list("nyyn" * 2)}
    table, rows = make_table(columns, validation_rows=np.arange(4, 8)), np.arange(4)
    pre, post = (Settings(learner, validation_pruning=method) for method in ("pre", "post"))
    assert [tree_of(table, each, rows).leaf_count for each in (pre, post, unpruned(pre))] == [1, 4, 4]
    contrary = make_table(columns | {"y": list("nyyn" + "nnyn")}, validation_rows=np.arange(4, 8))
    assert tree_of(contrary, post, rows).leaf_count == 3


def test_pruning_needs_marked_rows_that_are_held_out():
    with pytest.raises(UserError, match="No rows are marked"):
        tree_of(BORROWERS, replace(ID3, validation_pruning="post"))
    with pytest.raises(UserError, match="cannot learn from the marked rows"):
        tree_of(MELONS, replace(ID3, validation_pruning="post"))


def test_homework_is_not_pruned_unless_asked():
    settings = default_settings(BORROWERS)
    assert settings.learner is Learner.CART
    assert [tree_of(BORROWERS, each).leaf_count for each in (settings, replace(settings, prune=True))] == [
        4,
        1,
    ]


def test_another_learner_takes_its_own_defaults_and_keeps_the_users_changes():
    cart = replace(default_settings(BORROWERS), min_leaf=4, criterion=SplitCriterion.ERROR)
    chaid = with_learner(cart, Learner.CHAID, BORROWERS)
    assert (chaid.max_depth, chaid.min_leaf) == (3, 4)
    assert with_learner(chaid, Learner.CART, BORROWERS) == cart
    assert with_learner(cart, Learner.C45, BORROWERS).prune
    assert with_learner(cart, Learner.SKLEARN, BORROWERS).criterion is SplitCriterion.GINI


def test_splits_that_mend_no_error_do_not_peel_off_a_row_at_a_time():
    table = make_table({"x": range(2000), "y": list("aaaaabaaaa" * 200)})
    tree = tree_of(table, Settings(criterion=SplitCriterion.ERROR, prune=False))
    assert tree.depth < 30 and tree.stats[tree.is_leaf].min(axis=1).sum() == 0
