"""CHAID against a plain implementation on SciPy."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from engine.kernels.merge import log_chi_squared_tail, log_f_tail
from engine.learn.chaid import ChaidTests, bonferroni
from engine.learn.learners import encode, fit
from engine.learn.settings import Learner, Settings, default_settings
from engine.table.cases import cases_of
from engine.table.schema import Kind
from engine.table.table import Column
from engine.tree.conditions import Paths
from engine.tree.routing import rows_at
from engine.work import NO_PROGRESS
from tests.tables import make_column, make_table

BLANK = math.inf


def chaid(table, **changes):
    return fit(
        table, table.labelled_rows, replace(default_settings(table, Learner.CHAID), **changes)
    ).predictor


def survey(seed, amounts):
    random, count = np.random.default_rng(seed), 900
    region, grade = random.integers(0, 6, count), random.integers(0, 5, count)
    age, blank = random.integers(18, 80, count).astype(float), random.random((3, count)) < 0.08
    lean = random.normal(size=6)[region] + 0.4 * grade + np.sin(age / 9) + random.normal() * blank[2]
    lean += random.normal(size=count)

    def levels(codes, is_blank):
        return [None if empty else "abcdef"[code] for code, empty in zip(codes, is_blank, strict=True)]

    ordered = make_column("grade", levels(grade, blank[1]))
    return make_table(
        {
            "region": levels(region, blank[0]),
            "grade": Column(replace(ordered.field, kind=Kind.ORDERED), ordered.values),
            "age": np.where(blank[2], np.nan, age),
            "noise": random.normal(size=count),
            "y": lean if amounts else ["xyz"[code] for code in np.digitize(lean, [0, 1.5])],
        }
    )


def plain_categories(column):
    if column.field.has_levels:
        return np.where(column.is_blank, BLANK, column.values)
    tenths = np.quantile(column.values[~column.is_blank], np.arange(1, 10) / 10, method="inverted_cdf")
    return np.where(column.is_blank, BLANK, (column.values[:, None] > tenths).sum(axis=1))


def plain_p(x, y, groups):
    samples = [y[np.isin(x, group)] for group in groups]
    if y.dtype.kind == "f":
        return stats.f_oneway(*samples).pvalue if sum(map(len, samples)) > len(samples) else 1.0
    labels = np.unique(np.concatenate(samples))
    table = [[(sample == label).sum() for label in labels] for sample in samples]
    return stats.chi2_contingency(table, correction=False).pvalue


def plain_test(x, y, is_ordered, least):
    """The adjusted p-value and the groups, by Kass's paper."""
    groups = [[value] for value in np.unique(x)]
    count = len(groups)

    def most_alike(only=None):
        pairs = [
            (low, high)
            for low, high in itertools.combinations(range(len(groups)), 2)
            if (not is_ordered or high == low + 1 or groups[high] == [BLANK]) and only in (None, low, high)
        ]
        values = [plain_p(x, y, [groups[low], groups[high]]) for low, high in pairs]
        return max(values), *pairs[np.argmax(np.round(values, 11) if max(values) > 1e-3 else values)]

    while len(groups) > 2 and (pair := most_alike())[0] > 0.05:
        groups[pair[1]] += groups.pop(pair[2])
    while len(groups) > 1 and min(sizes := [np.isin(x, group).sum() for group in groups]) < least:
        _, low, high = most_alike(np.argmin(sizes))
        groups[low] += groups.pop(high)
    if (kept := len(groups)) < 2:
        return math.inf, []
    if not is_ordered:
        ways = special.stirling2(count, kept, exact=True)
    elif BLANK in x:
        ways = special.comb(count - 2, kept - 2) + kept * special.comb(count - 2, kept - 1)
    else:
        ways = special.comb(count - 1, kept - 1)
    return ways * plain_p(x, y, groups), groups


@pytest.mark.parametrize("amounts", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_every_node_is_as_the_plain_way_makes_it(seed, amounts):
    table = survey(seed, amounts)
    tree = chaid(table, max_depth=2, min_split=120, min_leaf=25)
    cases, categories = (
        cases_of(table, tree.schema, table.labelled_rows),
        map(plain_categories, table.features),
    )
    columns = list(zip(categories, (False, True, True, True), strict=True))
    assert tree.depth == 2
    for node in np.flatnonzero((tree.node_depth < 2) & (tree.rows >= 120)):
        rows, _ = rows_at(tree, node, cases)
        tests = [plain_test(x[rows], table.outcome.values[rows], is_ordered, 25) for x, is_ordered in columns]
        p, groups = min(tests)
        assert tree.is_leaf[node] == (p > 0.05)
        if p <= 0.05:
            assert tree.column[node] == tests.index((p, groups))
            assert tree.p_values[node] == pytest.approx(p, rel=1e-6, abs=0)
            x = columns[tree.column[node]][0][rows]
            branches = [rows_at(tree, child, cases)[0].tolist() for child in tree.children(node)]
            assert branches == [rows[np.isin(x, group)].tolist() for group in groups]


@pytest.mark.parametrize("freedom", [1, 2, 9, 400])
def test_the_tails_are_scipys(freedom):
    for ratio in (1e-6, 0.3, 1, 1.2, 2.5):
        wanted = stats.chi2.logsf(ratio * freedom, freedom)
        assert log_chi_squared_tail(ratio * freedom, freedom) == pytest.approx(wanted, rel=1e-9, abs=1e-12)
        for within in (1, 7.5, 300, 1e6):
            wanted = stats.f.logsf(ratio, freedom, within)
            assert log_f_tail(ratio, freedom, within) == pytest.approx(wanted, rel=1e-6, abs=1e-8)


def test_p_values_too_small_for_a_float_are_still_told_apart():
    assert log_chi_squared_tail(10_000, 2) == pytest.approx(-5000)
    y = np.arange(20_000) % 2
    weak, strong = (np.where(np.arange(20_000) < wrong, 1 - y, y) for wrong in (2000, 1000))
    tree = chaid(make_table({"weak": weak, "strong": strong, "y": y}), max_depth=1)
    assert (tree.column[0], tree.p_values[0]) == (1, 0)


def test_the_multipliers_are_those_of_kasss_paper():
    assert [bonferroni(5, 3, ordered) for ordered in (5, 4, 0)] == [6, 12, 25]


def test_a_number_splits_into_ranges_and_its_blanks_float():
    x = [*range(100), *[None] * 10]
    tree = chaid(make_table({"x": x, "y": list("a" * 30 + "b" * 40 + "a" * 30 + "b" * 10)}))
    rules = [Paths(tree).rule_text(leaf) for leaf in tree.rule_leaves]
    assert rules == ["x ≤ 29.5", "29.5 < x ≤ 69.5 or blank", "x > 69.5"]


def test_sampling_weights_are_tested_at_kishs_effective_size():
    table, weights = survey(0, False), np.random.default_rng(0).exponential(size=900)
    table = make_table({"w": weights, "grade": table.column("grade"), "y": table.outcome}, weight="w")
    tree = chaid(table, max_depth=1)
    observed = tree.stats[1:] * weights.sum() / (weights @ weights)
    ways = special.comb(4, len(observed) - 2) + len(observed) * special.comb(4, len(observed) - 1)
    assert tree.stats[0] == pytest.approx(np.bincount(table.outcome.values, weights))
    plain = stats.chi2_contingency(observed, correction=False).pvalue
    assert tree.p_values[0] == pytest.approx(ways * plain, rel=1e-6, abs=0)


def test_the_working_lists_each_merge():
    table = make_table({"x": list("pqr" * 40), "y": list("aab" * 40)})
    settings = Settings(Learner.CHAID)
    (test,) = ChaidTests(encode(table, table.labelled_rows, settings), settings).at(
        table.labelled_rows, None, NO_PROGRESS
    )
    assert test.tallies.tolist() == [[40, 0], [40, 0], [0, 40]]
    assert (test.merges, test.groups) == ([((0,), (1,), 1.0)], [(0, 1), (2,)])
    assert (test.statistic, test.df, test.bonferroni) == (pytest.approx(120), 1, 3)


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [None] * 4, "y": list("abab")},
        {"x": [1.5], "y": ["a"]},
        {"x": list("pq"), "y": [0.5, 1.5]},
        {"x": [f"v{row}" for row in range(600)], "y": list("ab" * 300)},
    ],
)
def test_nothing_to_test_gives_one_leaf(columns):
    assert len(chaid(make_table(columns))) == 1
