from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import UserError
from engine.explain.by_hand import bare_root, finished, pruned, split_by_hand
from engine.explain.context import training_context
from engine.explain.inspection import describe_node
from engine.explain.practice import exercise_settings, next_question, pick_mark, practice_root
from engine.explain.questions import worked
from engine.explain.split_ranking import rank_splits
from engine.explain.splits import offered_split, split_by_each_level, split_by_groups, split_by_threshold
from engine.explain.steps import growth_order
from engine.learn.builder import grow
from engine.learn.settings import Learner, Settings
from engine.tree.decision import Decision
from engine.tree.goal import Goal
from engine.tree.routing import node_stats
from tests.engine.explain.explaining import WHOLE, trained, why
from tests.random_trees import random_table, seeds
from tests.tables import make_table

ID3, C45, CART = Learner.ID3, Learner.C45, Learner.CART
RECIPES = st.sampled_from([(ID3, False), (C45, False), (CART, False), (CART, True)])


def rules(model):
    return [model.paths.rule_text(node) for node in model.tree.walk()]


def root_of(columns, learner):
    return training_context(bare_root(make_table(columns), Settings(learner), WHOLE)).node_rows(0)


@settings(max_examples=30)
@given(seeds, RECIPES, st.sampled_from([None, 3]))
def test_finishing_a_pruned_node_brings_the_learners_subtree_back(seed, recipe, depth):
    context = trained(random_table(seed, recipe[1], 50), recipe[0], prune=False, max_depth=depth)
    for node in np.flatnonzero(~context.tree.is_leaf)[:3].tolist():
        regrown = finished(training_context(pruned(context.model, node), earlier=context).node_rows(node))
        assert rules(regrown) == rules(context.model)


@settings(max_examples=30)
@given(seeds, RECIPES, st.booleans())
def test_a_split_by_hand_has_the_counts_that_routing_gives(seed, recipe, balanced):
    context = trained(random_table(seed, recipe[1], 50), recipe[0], prune=False, balance_classes=balanced)
    node_rows = context.node_rows(min(1, len(context.tree) - 1))
    for column in range(len(context.tree.schema.features)):
        if split := offered_split(node_rows, column):
            tree = split_by_hand(node_rows, split).tree
            routed = node_stats(tree, context.encoded.cases, context.encoded.outcomes)
            np.testing.assert_allclose(tree.stats, routed, atol=1e-5)


@pytest.mark.parametrize(
    ("learner", "expected"),
    [
        (ID3, {"x ≤ 2": 1, "x > 2": 2, "x is blank": 1}),
        (CART, {"x ≤ 2 or blank": 2, "x > 2": 2}),
        (C45, {"x ≤ 2": 4 / 3, "x > 2": 8 / 3}),
    ],
)
def test_blanks_go_where_the_learner_would_put_them(learner, expected):
    node_rows = root_of({"x": [1.5, 2.5, 3.5, None], "y": list("pqqp")}, learner)
    model = split_by_hand(node_rows, split_by_threshold(node_rows, 0, 2))
    assert dict(zip(rules(model)[1:], model.tree.rows[1:], strict=True)) == pytest.approx(expected)


def test_own_groupings():
    node_rows = root_of({"x": list("abccd"), "y": list("pqppq")}, CART)
    model = split_by_hand(node_rows, split_by_groups(node_rows, 0, [[0, 1], [2, 3]]))
    assert rules(model)[1:] == ["x is a or b", "x is c or d"]
    assert model.by_hand
    assert "CART would split x another way, with a Gini gain of 0.480" in why(training_context(model))
    assert split_by_hand(node_rows, split_by_each_level(node_rows, 0)).tree.rows.tolist() == [5, 1, 1, 2, 1]


def test_a_split_that_parts_nothing_is_refused():
    node_rows = root_of({"x": [1.5, 2.5], "c": list("ab"), "y": list("pq")}, CART)
    with pytest.raises(UserError, match=r"at least 1\.5 and less than 2\.5"):
        split_by_threshold(node_rows, 0, 2.5)
    with pytest.raises(UserError, match="leave at least one"):
        split_by_groups(node_rows, 1, [[0, 1], []])


def test_finishing_keeps_to_the_limits_of_the_whole_tree():
    context = trained("lenses", ID3, max_leaves=3)
    mixed = next(
        node
        for node in range(len(context.tree))
        if context.tree.is_leaf[node] and not context.node_rows(node).is_pure
    )
    with pytest.raises(UserError, match="limit of 3 leaves"):
        finished(context.node_rows(mixed))
    with pytest.raises(UserError, match="maximum depth, 1"):
        finished(trained("lenses", ID3, max_depth=1).node_rows(1))


def test_practice_ends_where_no_column_is_left():
    table = make_table({"a": list("xxyy"), "b": list("uuvv"), "c": list("mmmm"), "y": list("pqqq")})
    node_rows = training_context(practice_root(table, Settings(ID3), WHOLE, 1)).node_rows(0)
    assert next_question(node_rows.context, ()) == 0
    assert next_question(training_context(split_by_hand(node_rows, offered_split(node_rows, 1))), ()) is None


def test_growth_is_played_branch_by_branch_or_best_first():
    context = trained("lenses", ID3)
    tree = context.tree
    assert growth_order(tree, Settings(ID3)).tolist() == [
        node for node in tree.walk() if not tree.is_leaf[node]
    ]
    for limit in (3, 5, 7):
        limited = trained("lenses", ID3, max_leaves=limit)
        played = growth_order(tree, limited.model.settings)[: len(limited.tree) - limited.tree.leaf_count]
        splits = np.flatnonzero(~limited.tree.is_leaf)
        assert {context.model.paths.rule_text(node) for node in played} == {
            limited.model.paths.rule_text(node) for node in splits
        }


def test_every_change_by_hand_keeps_the_decision_rule_and_leaves_answer_by_it():
    context = trained({"x": list("aaaabbbb"), "y": list("pppqpppp")}, ID3, goal=Goal(4, outcome="q"))
    rule = Decision(outcome=1, weights=(1, 4))
    root = context.node_rows(0)
    assert pruned(context.model, 0).decision == rule
    bare = training_context(pruned(context.model, 0)).node_rows(0)
    for changed in (finished(bare), split_by_hand(root, offered_split(root, 0))):
        assert changed.decision == rule
        assert describe_node(changed, 1)[0].text == "Where x is a, the answer is q"


@settings(max_examples=30)
@given(
    seeds,
    RECIPES,
    st.sampled_from([{}, {"max_depth": 2}, {"min_split": 9}, {"min_leaf": 4}, {"min_gain": 0.1}]),
)
def test_practice_stops_just_where_the_learner_does(seed, recipe, limits):
    context = worked(random_table(seed, recipe[1], 40), exercise_settings(Settings(recipe[0], **limits)))
    grown = grow(context.encoded, context.policy)  # C4.5 would go on to collapse it
    context = replace(context, tree=grown, model=replace(context.model, predictor=grown))
    for node in np.flatnonzero(grown.rows).tolist():
        assert pick_mark(rank_splits(context.node_rows(node))).is_right
