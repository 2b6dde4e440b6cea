from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import r2_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from data.examples import load_example
from engine.errors import Cancelled, UserError
from engine.evaluate import diagnostics
from engine.evaluate.diagnostics import diagnose
from engine.evaluate.headline import headline, subheading
from engine.evaluate.importance import importance
from engine.evaluate.model import Method, Validation
from engine.evaluate.search import search
from engine.evaluate.training import (
    CHANGED_BY_HAND,
    REFITTED,
    SPLIT_BY_HAND,
    can_refit,
    refit,
    rescore,
    resize,
    train_model,
)
from engine.evaluate.validation import predict_rows, score_rows, training_rows
from engine.learn.learners import description_of, model_name
from engine.learn.settings import Learner, Settings
from engine.predict.second_file import read_second_file
from engine.table.recoding import blank_levels
from engine.tree.shaping import cut
from engine.work import Progress
from tests.engine.evaluate.samples import noisy_table, scrambled
from tests.tables import make_table

FULL = Settings(prune=False)
FOLDS = Validation(Method.FOLDS, folds=3)


def codes(messages):
    return [message.code for message in messages]


def warning_texts(model):
    return [message.text for message in diagnose(model)]


def test_a_small_table_is_trained_whole_and_a_larger_one_holds_out_a_third():
    small, larger = (train_model(noisy_table(rows), FULL, Validation()) for rows in (99, 100))
    assert (len(small.evaluation.train_rows), small.estimate.source) == (99, "10-fold cross-validation")
    assert (len(larger.evaluation.train_rows), larger.estimate.source) == (66, "34 held-out rows")
    assert (small.evaluation.held_out, larger.evaluation.held_out) == (False, True)


def test_the_mushroom_hold_out_and_headline():
    table = load_example("mushrooms").table
    model = train_model(table, Settings(Learner.ID3), Validation())
    assert model.evaluation.train_rows[:3].tolist() == [297, 2569, 2156]
    assert headline(model).startswith("100% on 2,708 held-out rows (always guessing: 51.1%) · ")


def test_folds_give_scikit_learns_out_of_fold_answers():
    table = replace(noisy_table(), ignored=(("colour", ""),))
    model = train_model(table, replace(FULL, max_depth=1), Validation(Method.FOLDS))
    matrix = np.column_stack([column.values for column in table.features])
    folds = StratifiedKFold(10, shuffle=True, random_state=1)
    stump = DecisionTreeClassifier(max_depth=1)
    expected = cross_val_predict(stump, matrix, table.outcome.values, cv=folds, method="predict_proba")
    np.testing.assert_allclose(model.evaluation.outputs, expected)


def test_leave_one_out_never_lets_a_row_vouch_for_itself():
    table = make_table({"x": range(12), "y": list("ab" * 6)})
    model = train_model(table, FULL, Validation(Method.LEAVE_ONE_OUT))
    assert (model.train_score, model.estimate.score, model.estimate.baseline) == (1, 0, 0)
    with pytest.raises(UserError, match="at most 10,000 rows"):
        train_model(noisy_table(10_001), FULL, Validation(Method.LEAVE_ONE_OUT))


@pytest.mark.parametrize("learner", Learner)
def test_held_out_rows_leave_no_mark_on_a_model(learner):
    table = noisy_table(45, blanks=0.1)
    model = train_model(table, Settings(learner, balance_classes=True), Validation(Method.HOLD_OUT))
    other = train_model(scrambled(table, model.evaluation.test_rows), model.settings, model.validation)
    assert model.schema == other.schema
    first, second = (
        predict_rows(each.predictor, table, table.labelled_rows).outputs for each in (model, other)
    )
    np.testing.assert_array_equal(first, second)


def test_rows_without_a_target_are_neither_trained_on_nor_scored():
    table = make_table({"x": range(150), "y": ["a", "b", None] * 50})
    evaluation = train_model(table, FULL, Validation()).evaluation
    assert sorted([*evaluation.train_rows, *evaluation.test_rows]) == [
        row for row in range(150) if row % 3 < 2
    ]
    assert (training_rows(table, Validation()) == evaluation.train_rows).all()


def test_regression_is_scored_against_the_training_mean():
    table = noisy_table(regression=True)
    model = train_model(table, Settings(), Validation())
    values, evaluation = table.outcome.values, model.evaluation
    baseline = np.sqrt(((values[evaluation.test_rows] - values[evaluation.train_rows].mean()) ** 2).mean())
    assert model.estimate.baseline == pytest.approx(baseline)
    assert model.estimate.interval[0] < model.estimate.score < baseline
    explained = r2_score(evaluation.actual, evaluation.answers)
    assert headline(model).startswith(f"Explains {explained:.0%} of the variance in “y”")
    assert subheading(model).startswith("RMSE ")


def test_a_refit_learns_from_every_row_and_keeps_the_estimate():
    model = train_model(noisy_table(), FULL, Validation())
    whole = refit(model)
    assert (model.tree.rows[0], whole.tree.rows[0]) == (100, 150)
    assert whole.estimate.score == model.estimate.score < 1
    assert codes(whole.estimate.messages) == [REFITTED] and headline(whole).startswith("Estimated")
    assert not whole.evaluation.held_out and not can_refit(whole)


@pytest.mark.parametrize("validation", [Validation(), FOLDS])
def test_a_tree_changed_by_hand_is_rescored_and_called_optimistic(validation):
    model = train_model(noisy_table(), FULL, validation)
    root = cut(model.tree, np.ones(len(model.tree), bool))
    edited = rescore(rescore(model, root), root)
    assert edited.by_hand and edited.name == "CART, by hand"
    assert edited.estimate.score == pytest.approx(edited.estimate.baseline)
    stump = cut(model.tree, model.tree.node_depth == 1)
    assert rescore(rescore(model, stump), stump).estimate.messages == (
        CHANGED_BY_HAND if model.evaluation.held_out else SPLIT_BY_HAND,
    )


def test_each_compact_size_is_scored_out_of_fold_as_training_at_that_size_would():
    table, validation = noisy_table(24), Validation(Method.FOLDS, folds=2)
    resized = resize(train_model(table, Settings(Learner.COMPACT), validation), 2)
    afresh = train_model(table, Settings(Learner.COMPACT, leaves=2), validation)
    assert resized.tree.leaf_count == 2 and "optimistic" in resized.estimate.messages[0].text
    assert (resized.estimate.score, resized.train_score) == (afresh.estimate.score, afresh.train_score)
    np.testing.assert_array_equal(resized.evaluation.outputs, afresh.evaluation.outputs)
    searched = search(
        table, afresh.settings, validation, description_of(Learner.COMPACT).size_parameter
    ).points
    assert [1 - point.cv_loss for point in searched] == pytest.approx(
        [size.estimate.score for size in afresh.size_scores]
    )


def test_sizes_are_charted_on_a_sample_but_a_chosen_size_is_scored_on_every_test_row(monkeypatch):
    monkeypatch.setattr("engine.evaluate.training.MOST_SIZE_ROWS", 7)
    table = noisy_table(90)
    model = train_model(table, Settings(Learner.COMPACT), Validation(Method.HOLD_OUT))
    assert round(model.size_scores[0].estimate.score * 7, 9) % 1 == 0
    assert [resize(model, 2).estimate.score] == score_rows(model.sizes[:1], table, model.evaluation.test_rows)


def test_a_reopened_compact_model_resizes_and_is_scored_on_its_held_out_rows():
    table = noisy_table(40)
    model = train_model(table, Settings(Learner.COMPACT), Validation(Method.HOLD_OUT))
    resized = resize(replace(model, evaluation=replace(model.evaluation, size_rounds=())), 2)
    assert [resized.estimate.score] == score_rows(model.sizes[:1], table, model.evaluation.test_rows)
    assert resized.tree is model.sizes[0]


def test_a_second_file_that_repeats_training_rows_is_called_out():
    def said(table, second):
        return " ".join(
            warning_texts(train_model(table, FULL, Validation(Method.SECOND_FILE, test_table=second)))
        )

    def rows(numbers):
        return make_table({"x": [n + 0.5 for n in numbers], "y": ["ab"[n % 2] for n in numbers]})

    assert said(rows(range(40)), rows(range(30, 50))).startswith("10 of the 20 rows scored are also training")
    assert "also training" not in said(rows(range(40)), rows(range(40, 60)))
    assert "also training" not in said(rows([0, 1, 2, 3] * 10), rows([0, 1, 2, 3] * 5))  # alike by chance


def test_a_second_file_is_matched_by_name_and_text(tmp_path):
    table = make_table({"shade": ["red", "green"] * 5, "size": range(10), "y": ["a", "b"] * 5})
    path = tmp_path / "later.csv"
    path.write_text("y,extra,Size,shade\nb,1,1,green\na,1,2,red\nc,1,3,blue\n,1,4,red\n")
    model = train_model(table, FULL, Validation(Method.SECOND_FILE, test_table=read_second_file(path, table)))
    assert (model.estimate.score, model.estimate.source) == (pytest.approx(2 / 3), "3 rows of later.csv")
    assert "Training never saw the class of 1 unseen row, counted here as wrong." in warning_texts(model)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shade,y\nred,a\n", "no column named “size”"),
        ("shade,size,y\nred,1,a\nred,big,a\n", "row 2: “size” needs a number"),
        ("shade,size,y\nred,1,ay\nred,2,bee\n", "are “ay” and “bee”, but here they are “a” and “b”"),
    ],
)
def test_a_second_file_that_does_not_fit_says_why(tmp_path, text, message):
    table = make_table({"shade": ["red", "green"] * 5, "size": range(10), "y": ["a", "b"] * 5})
    (path := tmp_path / "later.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        read_second_file(path, table)


@pytest.mark.parametrize("learner", [learner for learner in Learner if learner is not Learner.SVM])
@pytest.mark.parametrize("rows", [1, 2])
def test_a_single_class_trains_and_says_so(learner, rows):
    model = train_model(make_table({"x": range(rows), "y": ["same"] * rows}), Settings(learner), Validation())
    assert model.train_score == 1 and "nan" not in headline(model)
    assert warning_texts(model) == ["Every training row is “same”, so that is its answer to everything."]


def test_a_class_smaller_than_the_folds_is_named():
    table = make_table({"x": range(42), "y": ["a"] * 20 + ["b"] * 20 + ["rare"] * 2})
    found = " ".join(warning_texts(train_model(table, replace(FULL, max_depth=1), Validation())))
    assert "“rare” (2) has fewer rows than the 10 folds" in found
    assert "never predicts “rare”" in found


def test_an_svm_is_scored_though_one_fold_is_left_with_a_single_class():
    table = make_table({"x": [*range(8), 99], "y": ["a"] * 8 + ["lone"]})
    assert train_model(table, Settings(Learner.SVM), FOLDS).estimate.score == pytest.approx(8 / 9)


def test_a_model_of_noise_is_called_out_and_a_good_one_is_not():
    random = np.random.default_rng(0)
    table = make_table({"x": random.random(600), "y": random.choice(["a", "b"], 600, p=[0.8, 0.2]).tolist()})
    found = " ".join(warning_texts(train_model(table, FULL, Validation())))
    assert "no better than always guessing" in found and "It overfits" in found
    assert warning_texts(train_model(noisy_table(600), Settings(), Validation())) == []


@pytest.mark.parametrize("settings", [Settings(), Settings(Learner.SVM, kernel="rbf")])
def test_importance_ranks_signal_above_noise(settings):
    assert importance(train_model(noisy_table(600), settings, Validation())).names == ("x", "colour", "z")


@pytest.mark.parametrize(
    ("validation", "message"),
    [
        (Validation(share=1), "share held out"),
        (Validation(share=0.9999), "none to train on"),
        (Validation(folds=1), "Folds must be between 2 and 100"),
        (Validation(seed=-1), "seed"),
        (Validation(Method.SECOND_FILE), "Choose the second file"),
    ],
)
def test_scoring_out_of_range_is_refused_by_name(validation, message):
    with pytest.raises(UserError, match=message):
        train_model(noisy_table(), FULL, validation)


def test_training_can_be_cancelled():
    with pytest.raises(Cancelled):
        train_model(noisy_table(), FULL, FOLDS, Progress(cancelled=lambda: True))


def test_a_name_mentions_only_what_the_learner_reads():
    assert model_name(Settings(max_depth=3)) == "CART, pruned, depth 3"
    assert model_name(Settings(Learner.SVM, max_depth=3, svm_c=10)) == "SVM, linear, C 10"


@pytest.mark.parametrize(("name", "level"), [("colour", "unsure"), ("y", "maybe")])
def test_a_value_blanked_after_the_second_file_was_chosen_is_blank_there_too(tmp_path, name, level):
    colours, classes = ["red"] * 5 + ["unsure"] * 2 + ["blue"] * 2, ["no"] * 5 + ["yes"] * 3 + ["maybe"]
    table = make_table({"colour": colours, "y": classes})
    edited = replace(
        table,
        columns=tuple(blank_levels(one, [level]) if one.name == name else one for one in table.columns),
    )
    path = tmp_path / "second.csv"
    path.write_text("colour,y\nunsure,yes\nred,no\nred,maybe\n")
    early, late = (
        train_model(
            edited,
            Settings(Learner.ID3),
            Validation(Method.SECOND_FILE, test_table=read_second_file(path, like)),
        )
        for like in (table, edited)
    )
    assert early.estimate.score == late.estimate.score == (1 if name == "y" else pytest.approx(2 / 3))
    np.testing.assert_array_equal(early.evaluation.outputs, late.evaluation.outputs)


def test_a_warning_carries_its_code_and_values():
    table = make_table({"x": [1.5 * n for n in range(42)], "y": ["a"] * 20 + ["b"] * 20 + ["rare"] * 2})
    found = {
        each.code: each for each in diagnose(train_model(table, replace(FULL, max_depth=1), Validation()))
    }
    assert found[diagnostics.NEVER_PREDICTED].values == {"classes": ("rare",)}
    assert found[diagnostics.SMALL_CLASSES].values == {"classes": ("rare",), "folds": 10}


def test_the_headline_goes_by_the_method_and_not_by_a_files_name():
    table = noisy_table()
    second = Validation(Method.SECOND_FILE, test_table=replace(noisy_table(seed=1), name="cross-validation"))
    assert " on 150 rows of cross-validation" in headline(train_model(table, FULL, second))
    assert " by 3-fold cross-validation" in headline(train_model(table, FULL, FOLDS))


def test_each_fold_answers_by_its_own_balanced_weights():
    # Balancing ties the one leaf of every fold, so the first class wins. The whole table's weights would
    # favour whichever class the fold did not lose a row of, and be wrong every time.
    table = make_table({"x": [1] * 12, "y": ["a"] * 9 + ["b"] * 3})
    model = train_model(table, replace(FULL, balance_classes=True), Validation(Method.LEAVE_ONE_OUT))
    assert model.estimate.score == 0.75 and not model.evaluation.answers.any()
    assert model.evaluation.outputs[0] == pytest.approx([8 / 11, 3 / 11])


@pytest.mark.parametrize(("example", "is_explained"), [("restaurant", True), ("tennis", False)])
def test_guessing_that_does_worse_than_chance_is_explained(example, is_explained):
    assert ("minority" in subheading(train_model(*load_example(example)))) == is_explained
