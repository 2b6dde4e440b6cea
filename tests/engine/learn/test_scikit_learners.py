"""The converted scikit-learn tree and the stored SVM answer as scikit-learn's own estimators do."""

import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from engine.errors import Cancelled, UserError
from engine.learn import svm_fitting
from engine.learn.learners import fit, predict_proba
from engine.learn.settings import Learner, Settings
from engine.table.cases import cases_of
from engine.table.one_hot import label_encode, one_hot
from engine.table.schema import Field, Kind
from engine.tree.conditions import Condition, Paths
from engine.tree.routing import route
from engine.work import Progress
from tests.random_trees import probing_cases, random_table, seeds
from tests.tables import make_table


@given(
    seeds, st.booleans(), st.sampled_from(["best", "random"]), st.sampled_from([None, "sqrt"]), st.booleans()
)
def test_the_converted_tree_predicts_as_scikit_learn(seed, uses_one_hot, splitter, max_features, balanced):
    table = random_table(seed)
    chosen = Settings(
        Learner.SKLEARN, seed, balanced, one_hot=uses_one_hot, splitter=splitter, max_features=max_features
    )
    tree = fit(table, table.labelled_rows, chosen).predictor

    def matrix(cases):
        return (
            one_hot(tree.schema.features, cases)
            if uses_one_hot
            else label_encode(tree.schema.features, cases)
        )

    weights = "balanced" if balanced else None
    peer = DecisionTreeClassifier(
        splitter=splitter, max_features=max_features, random_state=seed, class_weight=weights
    )
    peer.fit(matrix(cases_of(table, tree.schema)), table.outcome.values)
    probes = probing_cases(tree)
    weighted = predict_proba(tree, probes) * tree.class_weights  # ours are true rates
    weighted /= weighted.sum(axis=1, keepdims=True)
    assert weighted[:, peer.classes_] == pytest.approx(peer.predict_proba(matrix(probes)))


@given(seeds)
def test_a_case_on_a_printed_float32_threshold_goes_the_way_the_edge_says(seed):
    low, high = sorted(np.random.default_rng(seed).choice(999, 2, replace=False) / 10)
    table = make_table({"x": [low, high], "y": ["a", "b"]})
    tree = fit(table, table.labelled_rows, Settings(Learner.SKLEARN)).predictor
    sign, number = Paths(tree).edge(1).label().split()
    assert route(tree, [np.array([float(number)])])[0] == {"≤": 1, "<": 2}[sign]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("threshold", "label"), [(1e300, "≤ 1e+300"), (-1e39, "≤ -1e+39")])
def test_a_threshold_past_float32_is_worded_as_it_is(threshold, label):
    assert Condition(0, Field("x", Kind.NUMERIC), high=threshold, float32=True).label() == label


def test_one_hot_splits_read_in_the_users_words():
    table = make_table({"odor": ["none", "foul", "fishy", "none"], "y": list("eppe")})
    paths = Paths(fit(table, table.labelled_rows, Settings(Learner.SKLEARN)).predictor)
    assert [paths.rule_text(leaf) for leaf in (1, 2)] == ["odor is anything but none", "odor is none"]


def svm_table(seed, classes, rows=120):
    random = np.random.default_rng(seed)
    x, group = random.normal(size=rows), random.integers(0, 3, rows)
    y = np.digitize(x + group + random.normal(size=rows), np.linspace(-1, 3, classes + 1)[1:-1])
    return make_table({"x": np.where(x > 1.5, np.nan, 1000 * x), "group": [f"g{g}" for g in group], "y": y})


@settings(max_examples=20)
@given(seeds, st.integers(2, 4), st.sampled_from(["linear", "rbf"]))
def test_the_svm_answers_as_svc(seed, classes, kernel):
    table = svm_table(seed, classes)
    svm = fit(table, np.arange(80), Settings(Learner.SVM, kernel=kernel, svm_c=2.0)).predictor
    x, group = cases_of(table, svm.schema)
    scaled = np.nan_to_num((x - np.nanmean(x[:80])) / np.nanstd(x[:80]))
    inputs = np.column_stack([scaled, np.eye(3)[group], *[np.isnan(x)] * int(np.isnan(x[:80]).any())])
    peer = SVC(kernel=kernel, C=2.0, break_ties=True).fit(inputs[:80], table.outcome.values[:80])
    assert predict_proba(svm, [x, group]).argmax(axis=1).tolist() == peer.predict(inputs).tolist()
    assert svm.is_linear == (kernel == "linear")


@pytest.mark.parametrize("classes", [2, 4])
def test_a_large_table_gets_a_method_that_finishes_and_says_so(classes, monkeypatch):
    monkeypatch.setattr(svm_fitting, "MOST_EXACT_ROWS", 50)
    table = svm_table(0, classes)
    svm = fit(table, table.labelled_rows, Settings(Learner.SVM)).predictor
    inputs = svm.scaling.inputs(svm.schema, cases_of(table, svm.schema))
    expected = LinearSVC(dual=False).fit(inputs, table.outcome.values).predict(inputs)
    assert predict_proba(svm, cases_of(table, svm.schema)).argmax(axis=1).tolist() == expected.tolist()
    assert svm.method.startswith("LinearSVC")
    assert (
        "of the 120 training rows"
        in fit(table, table.labelled_rows, Settings(Learner.SVM, kernel="rbf")).predictor.method
    )


@pytest.mark.parametrize(("rows", "method"), [(40, "SVC"), (41, "LinearSVC")])
def test_a_table_with_few_rows_for_its_columns_is_solved_exactly(rows, method, monkeypatch):
    monkeypatch.setattr(svm_fitting, "MOST_EXACT_NUMBERS", 100)
    numbers = np.random.default_rng(0).normal(size=(20, rows))
    columns = {f"x{at}": values.tolist() for at, values in enumerate(numbers)}
    table = make_table(columns | {"y": np.where(numbers[0] > 0, "a", "b").tolist()})
    assert fit(table, table.labelled_rows, Settings(Learner.SVM)).predictor.method.split()[0] == method


def test_a_long_svm_is_cancelled_and_the_next_one_trains():
    table, stop = svm_table(0, 3, rows=2500), threading.Event()
    threading.Timer(0.2, stop.set).start()
    with pytest.raises(Cancelled):
        fit(table, table.labelled_rows, Settings(Learner.SVM, svm_c=1e8), Progress(cancelled=stop.is_set))
    assert (
        fit(table, table.labelled_rows, Settings(Learner.SVM)).predictor.method == "SVC with a linear kernel"
    )


def test_an_svm_needs_two_classes():
    table = make_table({"x": [1.5, 2.5], "y": ["a", "a"]})
    with pytest.raises(UserError, match="two classes"):
        fit(table, table.labelled_rows, Settings(Learner.SVM))
