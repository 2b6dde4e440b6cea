from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from engine.errors import UserError
from engine.evaluate.compare import Contender, compare, comparison_folds, contenders
from engine.evaluate.model import Measure, Method, Validation
from engine.evaluate.scorer import Scorer
from engine.evaluate.search import search, train_at
from engine.evaluate.training import train_model
from engine.evaluate.validation import training_rows
from engine.learn import svm_fitting
from engine.learn.learners import description_of
from engine.learn.parameters import MAX_DEPTH
from engine.learn.settings import Learner, Settings
from engine.learn.svm_fitting import C
from engine.tree.goal import Goal
from tests.engine.evaluate.samples import noisy_table, scrambled
from tests.tables import make_table

FOLDS = Validation(Method.FOLDS, folds=3)
HOLD_OUT = Validation(Method.HOLD_OUT, folds=3)
TREES = [Settings(Learner.ID3), Settings(Learner.C45), Settings(balance_classes=True)]
TREES.append(Settings(class_weights=(("yes", 4.0),)))
LIMITED = [Settings(max_leaves=6, max_depth=4), Settings(prune=False, pruning_strength=0.01)]


def check_against_training(table, settings, parameter):
    found = search(table, settings, FOLDS, parameter)
    for point in {*found.points[1:5:3], found.points[-1]}:
        model = train_model(table, point.settings, FOLDS)
        assert found.measure is model.measure
        assert point.cv_plain_score == pytest.approx(model.estimate.score, abs=1e-7)
        # Each fold balances its own rows, and so has slightly different costs.
        slack = 0.005 if settings.balance_classes else 1e-7
        assert found.score(point.cv_loss) == pytest.approx(model.figures.score, abs=slack)
        if found.measure is not Measure.COST:
            assert found.score(point.train_loss) == pytest.approx(model.train_score, abs=1e-7)


@pytest.mark.parametrize(
    ("settings", "parameter"),
    [(each, parameter) for each in TREES + LIMITED for parameter in description_of(each.learner).searchable],
)
def test_a_point_scores_as_training_with_its_settings_does(settings, parameter):
    check_against_training(noisy_table(blanks=0.1), settings, parameter)


@pytest.mark.parametrize("parameter", description_of(Learner.CART).searchable)
def test_regression_points_score_as_training_does(parameter):
    check_against_training(noisy_table(regression=True, blanks=0.1), Settings(), parameter)


def test_costs_score_as_training_does():
    check_against_training(noisy_table(20), Settings(Learner.SVM), C)


def test_scikit_learns_depth_search_equals_its_grid_search():
    table = replace(noisy_table(), ignored=(("colour", ""),))
    found = search(table, Settings(Learner.SKLEARN), FOLDS, MAX_DEPTH)
    folds = StratifiedKFold(3, shuffle=True, random_state=1)
    grid = GridSearchCV(DecisionTreeClassifier(random_state=1), {"max_depth": range(1, 22)}, cv=folds)
    grid.fit(np.column_stack([column.values for column in table.features]), table.outcome.values)
    assert [1 - point.cv_loss for point in found.points] == pytest.approx(grid.cv_results_["mean_test_score"])
    assert found.best.value == grid.best_params_["max_depth"]


def test_the_choice_never_looks_at_the_held_out_rows():
    table = noisy_table()
    held_out = np.setdiff1d(table.labelled_rows, training_rows(table, HOLD_OUT))
    first, second = (
        search(each, Settings(), HOLD_OUT, MAX_DEPTH) for each in (table, scrambled(table, held_out))
    )
    assert [point.cv_loss for point in first.points] == [point.cv_loss for point in second.points]
    assert first.best.test_loss != second.best.test_loss
    assert first.best.test_loss == pytest.approx(1 - train_at(first, first.best).estimate.score)


def test_the_simplest_is_the_first_within_one_standard_error():
    found = search(noisy_table(), Settings(), FOLDS, MAX_DEPTH)
    losses = zip(found.points, (0.3, 0.121, 0.12, 0.1, 0.1, 0.15), strict=False)
    found = replace(
        found, points=tuple(replace(point, cv_loss=loss, cv_error=0.02) for point, loss in losses)
    )
    assert [point.value for point in found.ranked] == [4, 5, 3, 2, 6, 1]
    assert (found.best.value, found.simplest.value) == (4, 3)


def test_a_score_that_guided_the_choice_is_called_optimistic():
    held, folded = (search(noisy_table(), Settings(), each, MAX_DEPTH) for each in (HOLD_OUT, FOLDS))
    assert train_at(held, held.best).estimate.messages == ()
    assert "optimistic" in train_at(held, held.points[-1]).estimate.messages[0].text
    assert "optimistic" in train_at(folded, folded.best).estimate.messages[0].text


def test_a_deep_tree_is_searched_to_its_full_depth():
    table = make_table({"x": np.arange(60) + 0.5, "y": list("ab" * 30)})
    values = [point.value for point in search(table, Settings(), FOLDS, MAX_DEPTH).points]
    assert values == [*range(1, 22), 30, 50, 59]


@pytest.mark.parametrize("parameter", description_of(Learner.CART).searchable)
def test_a_single_class_searches_to_no_loss(parameter):
    found = search(make_table({"x": range(5), "y": ["a"] * 5}), Settings(), Validation(), parameter)
    assert (found.best.cv_loss, found.best.cv_error) == (0, 0)


def test_what_cannot_be_searched_is_refused():
    with pytest.raises(UserError, match="SVM has no maximum depth"):
        search(noisy_table(), Settings(Learner.SVM), FOLDS, MAX_DEPTH)
    with pytest.raises(UserError, match="at least 2 training rows"):
        search(make_table({"x": [1], "y": ["a"]}), Settings(), FOLDS, MAX_DEPTH)


def compared(entries, scorer, folds):
    announced = []
    compare(entries, scorer, folds, lambda entry, result: announced.append((entry.name, result)))
    assert len(announced) == len(entries)
    return dict(announced)


@pytest.mark.parametrize("rows", [200, 1200])
def test_a_learner_that_refuses_the_table_leaves_the_others_in_the_comparison(rows, monkeypatch):
    monkeypatch.setattr(svm_fitting, "MOST_INPUTS", 1)
    table, settings = noisy_table(rows), Settings(max_depth=2)
    folds, (*_, svm, guessing) = comparison_folds(table, FOLDS), contenders(table, settings)
    standings = compared(
        [svm, guessing, Contender("CART", settings)], Scorer.of(table, settings, folds), folds
    )
    assert "an SVM takes" in standings["SVM"]
    assert standings["CART"].score == pytest.approx(train_model(table, settings, FOLDS).estimate.score)


@pytest.mark.parametrize("regression", [False, True])
def test_a_comparison_scores_each_learner_as_training_does(regression):
    table, settings = noisy_table(regression=regression, blanks=0.05), Settings(max_depth=2)
    folds = comparison_folds(table, FOLDS)
    entries = contenders(table, settings)
    some = [each for each in entries if each.settings in (None, settings)]
    standings = compared(some, Scorer.of(table, settings, folds), folds)
    estimate = train_model(table, settings, FOLDS).estimate
    assert len(entries) == 2 + sum(description_of(each).regresses or not regression for each in Learner)
    assert standings["CART"].score == pytest.approx(estimate.score) and standings["CART"].leaves <= 4
    assert standings["Always guessing"].score == pytest.approx(estimate.baseline)
    assert (standings["Random forest"].score < estimate.baseline) == regression


def test_a_comparison_needs_a_column_to_learn_from():
    with pytest.raises(UserError, match="nothing to compare"):
        comparison_folds(make_table({"y": ["a", "b"]}), FOLDS)


def test_a_comparison_leaves_the_held_out_rows_unseen():
    table = noisy_table()
    assert (comparison_folds(table, HOLD_OUT).rows == training_rows(table, HOLD_OUT)).all()


@pytest.mark.parametrize("learner", [Learner.CART, Learner.SKLEARN])
def test_where_an_outcome_matters_the_search_is_by_auc(learner):
    table = replace(noisy_table(300), ignored=(("colour", ""),), chosen_outcome="yes")
    found = search(table, Settings(learner), FOLDS, MAX_DEPTH)
    folds = StratifiedKFold(3, shuffle=True, random_state=1)
    grid = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 2]}, scoring="roc_auc", cv=folds)
    grid.fit(np.column_stack([column.values for column in table.features]), table.outcome.values)
    assert found.measure is Measure.AUC
    assert [1 - point.cv_loss for point in found.points[:2]] == pytest.approx(
        grid.cv_results_["mean_test_score"]
    )
    assert search(table, Settings(goal=Goal(by_accuracy=True)), FOLDS, MAX_DEPTH).measure is Measure.ACCURACY


def test_with_costs_the_comparison_is_against_the_cheapest_answer():
    table, settings = replace(noisy_table(300), chosen_outcome="yes"), Settings(goal=Goal(miss_cost=9))
    folds = comparison_folds(table, FOLDS)
    scorer, (forest, *_, guessing) = Scorer.of(table, settings, folds), contenders(table, settings)
    share_of_no = np.mean(table.outcome.values == table.outcome.field.code_of["no"])
    standings = compared([forest, guessing], scorer, folds)
    assert standings[guessing.name].score == pytest.approx(share_of_no)
    assert standings[forest.name].score < share_of_no
