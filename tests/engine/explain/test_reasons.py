import re

import numpy as np
import pytest

from engine.explain.criteria import FORMULAS
from engine.explain.reasons import PRUNING_REASONS
from engine.explain.split_ranking import rank_splits
from engine.learn.description import PruningMethod
from engine.learn.settings import Learner
from engine.tree.tree import Criterion
from tests.engine.explain.explaining import leaf_reasons, trained, why, working
from tests.random_trees import random_table

ID3, C45, CART, SKLEARN = Learner.ID3, Learner.C45, Learner.CART, Learner.SKLEARN
XOR = {"a": list("0011"), "b": list("0101"), "y": list("pqqp")}


def noisy(rows=200):
    random = np.random.default_rng(0)
    x = random.normal(size=rows)
    y = np.where((x > 0) ^ (random.random(rows) < 0.15), "p", "q")
    return {"x": list(x), "z": list(random.normal(size=rows)), "y": y.tolist()}


def test_a_tie_is_stated_with_how_it_was_settled():
    text = why(trained(XOR, ID3))
    assert "ties for best with b; the earliest column wins" in text
    assert "gains nothing is still made" in text
    assert "by its seed" in why(trained(XOR, SKLEARN))


@pytest.mark.parametrize(
    ("table", "learner", "settings", "expected"),
    [
        ({"x": list("ab"), "y": list("pp")}, ID3, {}, "pure"),
        ({"x": list("aa"), "y": list("pq")}, ID3, {}, "No column is left"),
        ("loan", ID3, {"max_depth": 0}, "maximum depth, 0. The best split would be on owns house"),
        ("loan", ID3, {"min_split": 16}, "15, where the minimum is 16"),
        ("loan", ID3, {"min_leaf": 8}, "minimum of 8 rows per leaf"),
        ("loan", ID3, {"min_gain": 0.5}, "gains 0.420, which is below the minimum gain of 0.5"),
        ("tennis", ID3, {"max_leaves": 2}, "limit of 2 leaves"),
        ("loan", CART, {"prune": False, "pruning_strength": 0.9}, "pruning strength of 0.9"),
        ("loan", SKLEARN, {"min_impurity_decrease": 0.4}, "minimum impurity decrease of 0.4"),
        ("loan", SKLEARN, {"ccp_alpha": 0.9}, "pruning strength of 0.9"),
        ("loan", C45, {"min_branch": 7}, "two branches of at least 7 rows"),
        ({key: cells * 2 for key, cells in XOR.items()}, C45, {}, "gain ratio above zero"),
        ({"x": list("aaaabbbb"), "y": list("pppppppq")}, C45, {}, "Collapsed"),
    ],
)
def test_a_lone_leaf_gives_the_reason_that_stopped_it(table, learner, settings, expected):
    context = trained(table, learner, **settings)
    assert len(context.tree) == 1
    assert expected in why(context)


def test_an_empty_leaf_answers_as_its_parent():
    table = {"a": list("xxxyyy"), "b": list("uuvuvw"), "y": list("ppqrrr")}
    assert "No training row comes this way, so this leaf answers as its parent." in leaf_reasons(
        trained(table, ID3)
    )


def test_pruning_and_the_leaf_limit_are_told_apart():
    assert all("cross-validation" in text for text in leaf_reasons(trained(noisy(), CART)))
    assert all("limit of 2 leaves" in text for text in leaf_reasons(trained(noisy(), CART, max_leaves=2)))
    assert all("limit of 2 leaves" in text for text in leaf_reasons(trained(noisy(), SKLEARN, max_leaves=2)))
    assert any("Pruned" in text for text in leaf_reasons(trained(noisy(), CART, max_leaves=12)))


def test_c45_gives_the_estimated_errors_behind_a_pruned_leaf():
    text = why(trained({"x": list("aaaaabbbbb"), "y": list("pppqqppqqq")}, C45))
    assert "expects 6.52 errors from this leaf and 6.44 from a subtree" in text


def test_c45s_average_gain_rule_is_named_where_it_decides():
    table = {
        "rare": list("rr" + "c" * 14),
        "broad": list("aaaabbbbccccdddd"),
        "y": list("ppppppqqpqqqqqpq"),
    }
    context = trained(table, C45, prune=False)
    assert "rules out rare despite a higher ratio" in why(context)
    assert "below the average" in working(context, column="rare")


def test_a_raised_subtree_is_said_to_be_raised_and_only_pruning_raises():
    def raised(seed, prune):
        context = trained(random_table(seed), C45, prune=prune)
        return any("raised" in why(context, node) for node in np.flatnonzero(~context.tree.is_leaf))

    seed = next(seed for seed in range(200) if raised(seed, True))
    assert not raised(seed, False)


def test_scikit_learn_is_ranked_on_the_splits_that_its_encoding_allows():
    table = {"x": list("aabbccdd"), "y": list("ppqqppqq")}
    assert rank_splits(trained(table, CART, prune=False).node_rows(0)).winner.gain == pytest.approx(0.5)
    one_hot = trained(table, SKLEARN)
    assert rank_splits(one_hot.node_rows(0)).winner.gain == pytest.approx(1 / 6)
    assert "one value apart" in working(one_hot)


def test_a_random_splitter_is_blamed_for_a_weaker_split():
    context = trained(noisy(), SKLEARN, splitter="random")
    assert "thresholds at random" in why(context)
    ranking = rank_splits(context.node_rows(0))
    assert re.fullmatch(r"[xz], as split here", ranking.label(ranking.candidates[0]))


def test_compact_does_not_claim_the_greatest_gain():
    context = trained(noisy(60), Learner.COMPACT, leaves=2)
    assert "close to a stronger model's probabilities" in why(context)
    assert why(context).endswith("At this node alone, no column gains more.")
    assert any("Compact may use 2 leaves" in text for text in leaf_reasons(context))


def test_numbers_too_close_for_scikit_learn_are_blamed_for_a_weaker_split():
    table = {"close": [1e-8, 2e-8, 3e-8, 4e-8], "other": list("aaab"), "y": list("ppqq")}
    text = why(trained(table, SKLEARN))
    assert "not scikit-learn's best split: it cannot tell apart numbers as close as these" in text


def test_another_learners_settings_are_never_given_as_the_reason():
    context = trained(noisy(), ID3, max_leaves=2, splitter="random", ccp_alpha=0.9, min_impurity_decrease=0.9)
    assert all("limit of 2 leaves" in text for text in leaf_reasons(context))


def test_every_criterion_and_pruning_method_can_be_explained():
    assert set(FORMULAS) == set(Criterion)
    assert set(PRUNING_REASONS) == set(PruningMethod)
