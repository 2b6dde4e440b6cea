"""Routing against the conditions that the user reads, and reshaping."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.learn.learners import fit
from engine.learn.settings import Settings
from engine.table.cases import cases_of
from engine.table.schema import BLANK, NEW, Field, Kind, Schema
from engine.tree import routing
from engine.tree.conditions import Paths, branch_condition
from engine.tree.routing import decision_path, node_stats, route, tree_proba
from engine.tree.shaping import Split, build_tree, cut, graft, split_at, subtree, surviving
from engine.tree.tree import BLOCK_NUMBERS
from tests.random_trees import probing_cases, trees
from tests.tables import make_table


def holds(condition, value):
    if condition.field.has_levels:
        return {BLANK: condition.blank, NEW: condition.new}.get(value, value in condition.levels)
    return condition.blank if np.isnan(value) else condition.low < value <= condition.high


def by_hand(tree, case, node=0, weight=1.0):
    if tree.is_leaf[node]:
        return weight * tree.outputs[node]
    children, value = tree.children(node), case[tree.column[node]]
    taken = [
        child for branch, child in enumerate(children) if holds(branch_condition(tree, node, branch), value)
    ]
    assert len(taken) <= 1
    shares = {taken[0]: 1} if taken else {child: tree.rows[child] / tree.rows[node] for child in children}
    return sum(by_hand(tree, case, child, weight * share) for child, share in shares.items())


@given(trees)
def test_following_the_edges_by_hand_gives_the_prediction(tree):
    cases, paths = probing_cases(tree, 25), Paths(tree)
    outputs, leaves = tree_proba(tree, cases), route(tree, cases)
    for row, case in enumerate(zip(*(values.tolist() for values in cases), strict=True)):
        assert outputs[row] == pytest.approx(by_hand(tree, case))
        reached = decision_path(tree, case)
        assert outputs[row] == pytest.approx(
            sum(w * tree.outputs[n] for n, w in reached.items() if tree.is_leaf[n])
        )
        if leaves[row] >= 0:
            assert all(holds(condition, case[condition.column]) for condition in paths.rule(leaves[row]))


def test_a_blank_far_down_a_file_is_routed_as_it_is_alone():
    random = np.random.default_rng(0)
    table = make_table(
        {"x": random.normal(size=900), "z": random.normal(size=900), "y": random.normal(size=900)}
    )
    tree = fit(table, table.labelled_rows, Settings(prune=False)).predictor
    cases = [values.copy() for values in cases_of(table, tree.schema)]
    cases[0][600] = cases[1][700] = np.nan
    assert tree.depth > 2 * routing.PLAIN_STEPS
    for outputs, case in zip(tree_proba(tree, cases)[590:710], np.array(cases).T[590:710], strict=True):
        assert outputs == pytest.approx(by_hand(tree, case))


@given(trees)
def test_blending_in_small_batches_changes_nothing(tree):
    cases = probing_cases(tree, 40)
    whole = tree_proba(tree, cases)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(routing, "MOST_PIECES", 4)
        assert tree_proba(tree, cases) == pytest.approx(whole)


@given(trees, st.integers(0, 1000))
def test_a_subtree_grafted_back_restores_the_tree(tree, pick):
    node = pick % len(tree)
    marked = np.arange(len(tree)) == node
    place = surviving(tree, marked).tolist().index(node)
    restored = graft(cut(tree, marked), place, subtree(tree, node))
    assert repr([split_at(restored, n) for n in range(len(restored))]) == repr(
        [split_at(tree, n) for n in range(len(tree))]
    )
    assert (restored.stats == tree.stats).all()


@given(trees)
def test_rules_are_numbered_in_reading_order(tree):
    assert [tree.rule_numbers[node] for node in tree.walk() if tree.is_leaf[node]] == list(
        range(1, tree.leaf_count + 1)
    )


def test_conditions_merge_and_read_plainly():
    age, odor = (
        Field("age", Kind.NUMERIC),
        Field("odor", Kind.CATEGORICAL, ("almond", "anise", "foul", "none")),
    )
    schema = Schema((age, odor), Field("y", Kind.CATEGORICAL, ("a", "b")))
    splits = [
        Split(0, 30.0),
        None,
        Split(0, 45.0),
        Split(1, branches={0: 0, 2: 1}, other_branch=0),
        None,
        None,
        None,
    ]
    paths = Paths(build_tree(schema, splits))
    assert [paths.edge(node).label() for node in (1, 4, 5, 6)] == [
        "≤ 30",
        "> 45",
        "almond, anise or none",
        "foul",
    ]
    assert paths.rule_text(6) == "30 < age ≤ 45 and odor is foul"
    assert paths.rule_text(5) == "30 < age ≤ 45 and (odor is almond, anise or none)"


def test_many_classes_are_counted_and_answered_as_few_are():
    random = np.random.default_rng(0)
    table = make_table({"x": random.random(900), "y": [f"c{code}" for code in random.integers(0, 200, 900)]})
    tree = fit(table, table.labelled_rows, Settings(prune=False)).predictor
    cases, outcomes = cases_of(table, tree.schema), table.outcome.values
    assert tree.stats.size > 2 * BLOCK_NUMBERS
    assert np.array_equal(node_stats(tree, cases, outcomes), tree.stats)
    assert np.array_equal(tree.answers, tree.stats.argmax(axis=1))
    assert np.array_equal(tree_proba(tree, cases).argmax(axis=1), outcomes)
