"""The grower against a brute-force search, and against scikit-learn."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.errors import Cancelled, UserError
from engine.kernels.compiler import Kernel
from engine.learn import builder
from engine.learn.builder import grow
from engine.learn.candidates import rank_columns
from engine.learn.learners import encode, fit, learn_tree
from engine.learn.policy import Blanks, Policy
from engine.learn.settings import Learner, Settings
from engine.table.cases import cases_of
from engine.table.schema import Kind
from engine.tree.conditions import Paths
from engine.tree.impurity import node_gain
from engine.tree.routing import node_stats, route, rows_at, tree_proba
from engine.tree.tree import Criterion
from engine.work import Progress
from tests.random_trees import random_table, seeds
from tests.tables import make_table

CRITERIA = st.sampled_from(list(Criterion))


def grown(table, learner=Learner.CART, **settings):
    return fit(table, table.labelled_rows, Settings(learner, prune=False, **settings)).predictor


def same_tree(one, other):
    names = ("column", "child_count", "threshold", "blank_branch", "level_codes", "level_branches", "stats")
    return all(np.array_equal(getattr(one, name), getattr(other, name), equal_nan=True) for name in names)


def weighed_impurity(outcomes, weights, criterion):
    total = sum(weights)
    if not total:
        return 0
    if criterion.is_for_amounts:
        mean = sum(y * w for y, w in zip(outcomes, weights, strict=True)) / total
        squares = sum(w * (y - mean) ** 2 for y, w in zip(outcomes, weights, strict=True))
        return squares if criterion is Criterion.VARIANCE else math.sqrt(squares * total)
    counts = Counter()
    for outcome, weight in zip(outcomes, weights, strict=True):
        counts[outcome] += weight / total
    if criterion is Criterion.GINI:
        return total * (1 - sum(share**2 for share in counts.values()))
    if criterion is Criterion.ERROR:
        return total * (1 - max(counts.values()))
    return -total * sum(share * math.log2(share) for share in counts.values())


def every_split(field, values, is_binary):
    blank = values < 0 if field.has_levels else np.isnan(values)
    known = np.unique(values[~blank])
    if field.has_levels and not is_binary:
        yield [values == level for level in np.unique(values)]
    elif field.kind is Kind.CATEGORICAL:
        for size in range(1, len(known) + 1):
            for subset in itertools.combinations(np.unique(values), size):
                yield [np.isin(values, subset), ~np.isin(values, subset)]
    else:
        yield [blank, ~blank]
        for value in known[:-1]:
            low, high = (values <= value) & ~blank, (values > value) & ~blank
            yield from ([low | blank, high], [low, high | blank]) if is_binary else [[low, high, blank]]


def best_gain(encoded, rows, weights, criterion, is_binary):
    outcomes, best = encoded.outcomes[rows], None
    for field, values in zip(encoded.schema.features, encoded.cases, strict=True):
        for parts in every_split(field, values[rows], is_binary):
            if sum(part.any() for part in parts) > 1:
                after = sum(
                    weighed_impurity(outcomes[p].tolist(), weights[p].tolist(), criterion) for p in parts
                )
                best = after if best is None else min(best, after)
    return best if best is None else (weighed_impurity(outcomes, weights, criterion) - best) / weights.sum()


@given(seeds, CRITERIA, st.booleans(), st.booleans(), st.booleans())
def test_every_split_is_the_best_there_is(seed, criterion, as_id3, balanced, weigh_rows):
    regression = criterion.is_for_amounts
    table = random_table(seed, regression, most_rows=160)
    learner = Learner.ID3 if as_id3 else Learner.CART
    settings = Settings(
        learner,
        criterion=criterion,
        id3_criterion=criterion,
        prune=False,
        balance_classes=balanced,
        max_depth=3,
    )
    encoded = encode(table, table.labelled_rows, settings)
    row_weights = (
        np.random.default_rng(seed).uniform(1, 3, len(encoded)) if weigh_rows else np.ones(len(encoded))
    )
    tree = learn_tree(encoded, settings, weights=row_weights)
    weights = row_weights * (1 if regression else encoded.class_weights[encoded.outcomes])
    for node in np.flatnonzero(tree.node_depth < 3):
        rows, _ = rows_at(tree, node, encoded.cases)
        assert tree.rows[node] == pytest.approx(row_weights[rows].sum())
        best = best_gain(encoded, rows, weights[rows], tree.criterion, learner is Learner.CART)
        if tree.is_leaf[node]:
            assert best is None or len(set(encoded.outcomes[rows])) == 1
        else:
            assert node_gain(tree)[node] == pytest.approx(best, rel=1e-7, abs=1e-9 * np.var(encoded.outcomes))


def gain_and_ratio(outcomes, parts, blank, blanks):
    """Of a split into these parts, by entropy. Blanks in no part have a branch, or are shared out."""

    def mass(part):
        return weighed_impurity(outcomes[part].tolist(), [1] * part.sum(), Criterion.ENTROPY)

    branches = parts if blanks is Blanks.BETTER_SIDE else [*parts, blank]
    scored = parts if blanks is Blanks.SHARED_OUT else branches
    gain = (mass(np.any(scored, axis=0)) - sum(map(mass, scored))) / len(outcomes)
    shares = [part.mean() for part in branches if part.any()]
    return gain, gain / -sum(share * math.log2(share) for share in shares)


@given(seeds, st.sampled_from(list(Blanks)), st.booleans(), st.booleans(), st.integers(2, 3))
def test_a_policys_choices_combine_freely(seed, blanks, is_binary, by_ratio, classes):
    is_binary = is_binary or blanks is Blanks.BETTER_SIDE
    random = np.random.default_rng(seed)
    levels = {"one": ["a"], "three": list("abc"), "five": list("abcde")}
    columns = {name: random.choice([*each, None], 60).tolist() for name, each in levels.items()}
    columns["number"] = np.where(random.random(60) < 0.2, np.nan, random.integers(0, 9, 60) + 0.5)
    table = make_table({**columns, "y": random.choice(list("xyz")[:classes], 60).tolist()})
    encoded = encode(table, table.labelled_rows, Settings())
    policy = Policy(Criterion.ENTROPY, blanks, is_binary, by_ratio=by_ratio, max_depth=1)
    ranking, merits = rank_columns(encoded, policy), {}
    for column, (field, values) in enumerate(zip(encoded.schema.features, encoded.cases, strict=True)):
        blank = values < 0 if field.has_levels else np.isnan(values)
        splits = list(every_split(field, values, is_binary or not field.has_levels))
        if blanks is not Blanks.BETTER_SIDE:
            splits = [[part & ~blank for part in parts if (part & ~blank).any()] for parts in splits]
            fewest = 1 if blanks is Blanks.OWN_BRANCH and field.name == "one" else 2
            splits = [parts for parts in splits if len(parts) >= fewest]
        splits = [parts for parts in splits if not parts[0].all()]
        scores = [gain_and_ratio(encoded.outcomes, parts, blank, blanks) for parts in splits]
        assert ranking.valid[column] == bool(scores)
        if scores:
            assert ranking.gain[column] == pytest.approx(max(scores)[0], abs=1e-9)
            assert (ranking.gain[column], ranking.ratio[column]) in [pytest.approx(one) for one in scores]
            merits[column] = (ranking.ratio if by_ratio else ranking.gain)[column]
    tree = grow(encoded, policy)
    assert merits[tree.column[0]] == pytest.approx(max(merits.values()))
    assert tree.stats == pytest.approx(node_stats(tree, encoded.cases, encoded.outcomes))
    if blanks is not Blanks.SHARED_OUT:
        assert node_gain(tree)[0] == pytest.approx(ranking.gain[tree.column[0]])


@given(
    seeds,
    st.sampled_from([Criterion.GINI, Criterion.ENTROPY, Criterion.VARIANCE]),
    st.sampled_from([{"max_depth": 4}, {"max_leaves": 9}, {"min_leaf": 25}, {"min_split": 90}]),
)
def test_tie_free_data_gives_scikit_learns_tree(seed, criterion, limit):
    random = np.random.default_rng(seed)
    x = random.normal(size=(400, 4)).astype(np.float32).astype(np.float64)
    score = x[:, 0] * x[:, 1] + x[:, 2] + random.normal(size=400)
    regression = criterion.is_for_amounts
    y = score if regression else np.digitize(score, [-0.7, 0.7])
    # These break ties and cross no limit. Their sums are exact, or scikit-learn would split pure nodes.
    weights = 1 + random.integers(0, 2**14, 400) / 2**24
    table = make_table({**{f"x{at}": column for at, column in enumerate(x.T)}, "y": y})
    settings = Settings(criterion=criterion, prune=False, **limit)
    tree = learn_tree(encode(table, table.labelled_rows, settings), settings, weights=weights)

    names = {"max_leaves": "max_leaf_nodes", "min_leaf": "min_samples_leaf", "min_split": "min_samples_split"}
    theirs = {names.get(name, name): value for name, value in limit.items()}
    peer = (
        DecisionTreeRegressor(**theirs)
        if regression
        else DecisionTreeClassifier(criterion=criterion.value, **theirs)
    )
    peer.fit(x, y, sample_weight=weights)
    assert len(tree) == peer.tree_.node_count
    assert len(set(zip(route(tree, list(x.T)), peer.apply(x), strict=True))) == tree.leaf_count
    expected = peer.predict(x)[:, None] if regression else peer.predict_proba(x)
    assert tree_proba(tree, list(x.T)) == pytest.approx(expected)


@given(seeds, st.sampled_from([Learner.ID3, Learner.C45, Learner.CART]), st.booleans())
def test_routing_the_training_rows_gives_the_trees_own_counts(seed, learner, prune):
    table = random_table(seed, most_rows=200)
    tree = fit(table, table.labelled_rows, Settings(learner, prune=prune)).predictor
    assert node_stats(tree, cases_of(table, tree.schema), table.outcome.values) == pytest.approx(
        tree.stats, abs=1e-4
    )


@pytest.mark.parametrize("learner", [Learner.ID3, Learner.C45, Learner.CART])
def test_kernels_give_the_same_tree_interpreted(learner, monkeypatch):
    tables = [random_table(seed, most_rows=90) for seed in range(8)]
    compiled = [fit(table, table.labelled_rows, Settings(learner)).predictor for table in tables]
    monkeypatch.setattr(Kernel, "for_steps", lambda kernel, steps: kernel.interpreted)
    for table, tree in zip(tables, compiled, strict=True):
        assert same_tree(fit(table, table.labelled_rows, Settings(learner)).predictor, tree)


@pytest.mark.parametrize("learner", [Learner.ID3, Learner.C45, Learner.CART])
@pytest.mark.parametrize(("classes", "blanks"), [(2, 0), (2, 0.1), (3, 0), (3, 0.1)])
def test_skipping_blocks_and_subtracting_counts_change_no_tree(learner, classes, blanks, monkeypatch):
    random = np.random.default_rng(classes)
    numbers, codes = random.normal(size=(3, 2000)).round(2), random.integers(0, 6, (2, 2000))
    score = numbers[0] + numbers[1] / 3 + codes[0] % 3 + random.normal(size=2000)
    columns = {f"x{at}": np.where(random.random(2000) < blanks, np.nan, x) for at, x in enumerate(numbers)}
    columns |= {f"word{at}": [f"w{code}" for code in each] for at, each in enumerate(codes)}
    table = make_table(columns | {"y": np.digitize(score, [0, 1.5][: classes - 1])})
    chosen = {"criterion": Criterion.ENTROPY, "max_depth": 3, "balance_classes": classes > 2}
    quick = grown(table, learner, **chosen)
    monkeypatch.setattr(Kernel, "for_steps", lambda kernel, steps: kernel.interpreted)
    monkeypatch.setattr("engine.kernels.scan.BLOCK_ROWS", math.inf)
    monkeypatch.setattr("engine.kernels.grow.COUNTED_ROWS", math.inf)
    assert same_tree(quick, grown(table, learner, **chosen))


@pytest.mark.parametrize("learner", [Learner.ID3, Learner.C45, Learner.CART])
def test_threads_grow_the_tree_that_one_thread_grows(learner, monkeypatch):
    random = np.random.default_rng(0)
    words = [f"w{code}" for code in random.integers(0, 90, 20_000)]
    numbers = {f"x{at}": random.normal(size=20_000).round(at) for at in range(4)}
    y = np.digitize(sum(numbers.values()) + random.normal(size=20_000), [-1, 1])
    numbers = {name: np.where(random.random(20_000) < 0.1, np.nan, x) for name, x in numbers.items()}
    table = make_table({**numbers, "word": words, "y": y})
    monkeypatch.setattr(builder, "ROUND_CELLS", 10_000)
    monkeypatch.setattr(builder, "free_cores", lambda: 4)
    shared = grown(table, learner)
    monkeypatch.setattr(builder, "free_cores", lambda: 1)
    assert same_tree(shared, grown(table, learner))
    assert node_stats(shared, cases_of(table, shared.schema), table.outcome.values) == pytest.approx(
        shared.stats, abs=1e-3
    )


@pytest.mark.parametrize("learner", [Learner.ID3, Learner.CART])
def test_xor_is_learnt(learner):
    tree = grown(make_table({"a": list("ffTT"), "b": list("fTfT"), "y": list("nyyn")}), learner)
    assert (tree.leaf_count, tree.column[0]) == (4, 0)


@pytest.mark.parametrize("learner", [Learner.ID3, Learner.CART])
def test_blanks_alone_can_be_the_rule(learner):
    tree = grown(make_table({"x": [1.5, 2.5, None, None], "y": list("AABB")}), learner)
    leaf = route(tree, [np.array([np.nan])])[0]
    assert (Paths(tree).rule_text(leaf), tree.answers[leaf]) == ("x is blank", 1)


@pytest.mark.parametrize("learner", [Learner.ID3, Learner.C45, Learner.CART, Learner.SKLEARN])
@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1.5, 2.5, 3.5], "y": list("aaa")},
        {"x": [1.5], "y": ["a"]},
        {"x": [7, 7, 7, 7], "empty": [None] * 4, "y": list("abab")},
    ],
)
def test_nothing_to_learn_gives_one_leaf(learner, columns):
    table = make_table(columns)
    tree = fit(table, table.labelled_rows, Settings(learner)).predictor
    assert len(tree) == 1
    assert tree_proba(tree, cases_of(table, tree.schema)).sum(axis=1) == pytest.approx(1)


def test_a_very_deep_tree():
    table = make_table({"x": np.arange(3000) + 0.5, "y": list("ab") * 1500})
    tree = grown(table)
    assert tree.depth == 2999
    assert tree_proba(tree, cases_of(table, tree.schema)).argmax(axis=1).tolist() == [0, 1] * 1500


def test_many_levels_and_many_classes():
    codes = np.arange(41 * 6) % 41
    table = make_table(
        {"x": [f"level {code}" for code in codes], "y": [chr(65 + code % 26) for code in codes]}
    )
    assert (grown(table).leaf_count, grown(table, Learner.ID3).leaf_count) == (26, 41)


def test_id3_branches_on_codes_and_cuts_other_whole_numbers():
    codes = grown(make_table({"x": [0, 1, 2] * 3, "y": list("aba") * 3}), Learner.ID3)
    measured = grown(make_table({"x": range(6), "y": list("aaabbb")}), Learner.ID3)
    assert (codes.child_count[0], measured.threshold[0]) == (3, 2.5)


def test_minimum_gain_stops_a_weak_split():
    table = make_table({"x": list("ppppqqqq"), "y": list("aaabbbba")})  # the gain is 0.189 bits
    assert [len(grown(table, Learner.ID3, min_gain=gain)) for gain in (0.18, 0.19)] == [3, 1]


def test_class_weights_change_the_answer_but_not_the_counts():
    tree = grown(make_table({"x": [1] * 4, "y": list("aaab")}), class_weights=(("b", 5.0),))
    assert (tree.answers[0], tree.stats.tolist()) == (1, [[3, 1]])


def test_a_level_seen_only_in_other_rows_is_new_to_the_model():
    table = make_table({"colour": ["red", "green", "red", "blue"], "y": list("abab")})
    tree = fit(table, np.arange(3), Settings(Learner.ID3)).predictor
    assert tree.schema.features[0].levels == ("green", "red")
    assert tree_proba(tree, cases_of(table, tree.schema))[3] == pytest.approx([2 / 3, 1 / 3])


def test_cancel_and_refusals(monkeypatch):
    table = make_table({"x": np.arange(500) + 0.5, "y": list("ab") * 250})
    encoded = encode(table, table.labelled_rows, Settings())
    with pytest.raises(Cancelled):
        grow(encoded, Policy(), progress=Progress(cancelled=lambda: True))
    with pytest.raises(UserError, match=r"C4\.5 predicts classes"):
        grown(replace(table, target="x"), Learner.C45)
    with pytest.raises(UserError, match="Minimum rows per leaf must be at least 1"):
        grown(table, min_leaf=0)
    monkeypatch.setattr(builder, "MOST_NUMBERS", 1000)
    with pytest.raises(UserError, match="Set a maximum depth"):
        grow(encoded, Policy())
