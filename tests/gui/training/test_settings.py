from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.evaluate.model import Method
from engine.learn.learners import LEARNERS, description_of
from engine.learn.settings import Learner, Settings
from gui.training import trainer
from tests.engine.evaluate.samples import noisy_table
from tests.gui.clicking import click
from tests.gui.training.driving import pick, scoring, setting, type_in
from tests.tables import make_table


@pytest.fixture
def slow(monkeypatch):
    monkeypatch.setattr(trainer, "AT_ONCE_SECONDS", 0)
    monkeypatch.setattr(trainer, "FEW_CELLS", 0)


def names(workspace):
    return [model.name for model in workspace.models]


def test_each_learner_shows_its_own_parameters_in_their_order(tab_on, settle):
    panel = tab_on("lenses", train=False).settings
    panel.advanced_fold.set_open(True)
    for description in LEARNERS:
        pick(panel.learner, description.label)
        settle()
        shown = [
            name
            for form in (panel.usual, panel.advanced)
            for name, row in form.rows.items()
            if row.isVisible()
        ]
        own = sorted(description.applying(panel._workspace.settings), key=lambda each: each.advanced)
        assert shown == [each.name for each in own]


def test_results_follow_the_settings_and_drafts_do_not_pile_up(tab_on, workspace, settle):
    tab = tab_on("lenses")
    for depth in (1, 2):
        type_in(setting(tab, "max_depth").control, str(depth))
        settle()
        assert tab.tree_page.view.tree.depth == depth
    assert names(workspace) == ["ID3", "ID3, depth 2"]
    click(tab.train_button)
    settle()
    QTest.keyClick(setting(tab, "max_depth").control, Qt.Key.Key_Up)
    settle()
    assert names(workspace) == ["ID3", "ID3, depth 2", "ID3, depth 3"]
    type_in(setting(tab, "max_depth").control, "")
    settle()
    assert names(workspace) == ["ID3", "ID3, depth 2"] and workspace.model.name == "ID3"


def test_a_slow_model_is_marked_stale_until_trained(tab_on, workspace, settle, slow):
    tab = tab_on("lenses")
    type_in(setting(tab, "max_depth").control, "1")
    settle()
    assert workspace.model.tree.depth > 1 and not tab.bar.headline.isEnabled()
    assert tab.bar.note.text().startswith("Out of date. The settings have changed")
    click(tab.train_button)
    settle()
    assert workspace.model.tree.depth == 1 and tab.bar.headline.isEnabled()


def test_cancelling_keeps_the_earlier_model_marked_stale(tab_on, workspace, settle):
    tab = tab_on("lenses")
    type_in(setting(tab, "max_depth").control, "1")
    workspace.jobs.cancel_all()
    settle()
    assert names(workspace) == ["ID3"] and tab.bar.note.text().startswith("Out of date")


def test_a_changed_table_drops_work_on_the_old_one(tab_on, workspace, settle):
    tab = tab_on("lenses")
    tab.train_button.click()
    workspace.change_table(replace(workspace.table, ignored=(("tearRate", ""),)), "Ignore")
    settle()
    assert len(workspace.model.schema.features) == 3 and not workspace.is_outdated(workspace.model)
    assert "earlier table" in tab.models.list.item(1).text()


def test_an_earlier_model_comes_back_with_its_settings(tab_on, workspace, settle):
    tab = tab_on("lenses")
    pick(tab.settings.learner, "C4.5")
    settle()
    QTest.keyClick(tab.models.list, Qt.Key.Key_Down)
    settle()
    assert (workspace.model.name, tab.settings.learner.currentText()) == ("ID3", "ID3")
    click(tab.models.remove)
    settle()
    assert names(workspace) == ["C4.5"] and tab.bar.headline.isEnabled()


@pytest.mark.parametrize(
    ("learner", "key", "text", "message"),
    [
        (Learner.C45, "confidence", "0.9", "Confidence must be between 0.0001 and 0.5, not 0.9."),
        (Learner.ID3, "min_split", "1", "Minimum rows to split must be at least 2, not 1."),
        (Learner.ID3, "max_depth", "2.5", "Maximum depth must be a whole number, not 2.5."),
        (Learner.ID3, "max_depth", "deep", "Maximum depth must be a number, not “deep”."),
        (Learner.SVM, "svm_c", "", "C needs a number."),
        (
            Learner.SKLEARN,
            "max_features",
            "1.5",
            "Columns tried must be a count, a share up to 1, sqrt or log2.",
        ),
    ],
)
def test_a_bad_value_gets_a_message_in_place_and_nothing_is_trained(
    tab_on, workspace, settle, learner, key, text, message
):
    tab = tab_on("lenses", Settings(learner), train=False)
    row = setting(tab, key)
    type_in(row.control, text)
    click(tab.train_button)
    settle()
    assert row.complaint.isVisible() and row.complaint.text() == message
    assert workspace.model is None and workspace.settings == Settings(learner)


def test_train_takes_in_a_value_that_is_still_being_typed(tab_on, workspace, settle):
    tab = tab_on("lenses", train=False)
    QTest.keyClicks(setting(tab, "max_depth").control, "1")
    tab.train()
    settle()
    assert workspace.model.tree.depth == 1


@pytest.mark.parametrize(("text", "value"), [("sqrt", "sqrt"), ("1", 1), ("1.0", 1.0), ("0.5", 0.5)])
def test_max_features_is_read_as_scikit_learn_reads_it(tab_on, workspace, text, value):
    tab = tab_on("lenses", Settings(Learner.SKLEARN), train=False)
    type_in(setting(tab, "max_features").control, text)
    assert repr(workspace.settings.max_features) == repr(value)


def test_a_refusal_by_the_learner_shows_beside_train(tab_on, workspace):
    tab = tab_on(make_table({"x": range(4), "y": ["same"] * 4}), Settings(Learner.SVM))
    assert tab.problem.isVisible() and "needs two classes" in tab.problem.text()


def test_class_weights_reach_the_tree(tab_on, workspace, settle):
    tab = tab_on(make_table({"x": ["same"] * 4, "y": ["a", "a", "a", "b"]}))
    tab.settings.advanced_fold.set_open(True)
    weights = tab.settings.class_weights
    pick(weights.kind, "Custom")
    settle()
    for text in ("5", "-1"):
        weights.weights.item(1, 1).setText(text)
        settle()
        assert workspace.model.tree.class_weights.tolist() == [1, 5]
    assert weights.complaint.isVisible() and "The weight of “b” must be" in weights.complaint.text()
    pick(weights.kind, "Balanced")
    settle()
    assert workspace.model.tree.class_weights == pytest.approx([2 / 3, 2])
    assert workspace.model.tree.outputs[0] == pytest.approx([0.75, 0.25])


def test_a_numeric_target_moves_to_a_learner_of_numbers(tab_on, workspace):
    tab = tab_on(noisy_table(regression=True), Settings(Learner.C45))
    assert description_of(workspace.model.settings.learner).regresses and "RMSE" in tab.bar.note.text()
    assert tab.settings.learner.count() == 4


def test_the_criteria_on_offer_follow_the_learner_and_the_target(tab_on, workspace, settle):
    def offered():
        box = panel.usual.rows["criterion"].control
        return [box.itemText(at) for at in range(box.count())]

    panel = tab_on("iris").settings
    assert offered() == ["Gini", "Entropy", "Gain ratio", "Error"]
    pick(panel.usual.rows["criterion"].control, "Error")
    settle()
    assert workspace.model.tree.criterion == "error"
    pick(panel.learner, "scikit-learn")
    settle()
    assert (offered(), workspace.model.tree.criterion) == (["Gini", "Entropy"], "gini")
    panel = tab_on(noisy_table(regression=True), Settings(Learner.CART)).settings
    assert offered() == ["Variance", "SD"]


def test_chaid_starts_on_limits_that_suit_the_table(tab_on, workspace, settle):
    panel = tab_on("iris").settings
    pick(panel.learner, "CHAID")
    settle()
    assert (workspace.settings.max_depth, workspace.settings.min_leaf) == (3, 3)
    assert panel.advanced_fold.button.text() == "Advanced"
    assert workspace.model.tree.child_count[0] > 2 and workspace.model.tree.p_values[0] < 0.001


def test_each_way_of_scoring(tab_on, workspace, settle, answer_dialog, tmp_path):
    tab = tab_on(noisy_table(120), Settings(prune=False))

    def source_after(change, *arguments):
        change(*arguments)
        settle()
        return workspace.model.estimate and workspace.model.estimate.source

    method = scoring(tab, "method").control
    assert source_after(type_in, scoring(tab, "share").control, "25") == "30 held-out rows"
    assert source_after(pick, method, "Folds") == "10-fold cross-validation"
    assert source_after(type_in, scoring(tab, "folds").control, "4") == "4-fold cross-validation"
    answer_dialog(None)
    assert source_after(pick, method, "A second file") == "4-fold cross-validation"
    assert method.currentText() == "Folds"
    (path := tmp_path / "later.csv").write_text("x,z,colour,y\n3,0,red,yes\n-3,0,grey,no\n")
    answer_dialog(path)
    assert source_after(pick, method, "A second file") == "2 rows of later.csv"
    assert source_after(pick, method, "No scoring") is None
    pick(method, "Leave one out")
    assert source_after(click, tab.train_button) == "leave-one-out cross-validation"
    assert workspace.validation.method is Method.LEAVE_ONE_OUT


def test_refitting_is_one_step(tab_on, workspace, settle):
    tab = tab_on("iris")
    before = tab.bar.headline.text().split(" · ")[0]
    click(tab.refit_button)
    settle()
    assert workspace.model.tree.rows[0] == 150 and not tab.refit_button.isVisible()
    assert tab.bar.headline.text().startswith(f"Estimated {before}")
    assert "Refitted on all 150 rows" in tab.bar.remarks[0].text


def test_the_leaves_slider_resizes_without_training(tab_on, workspace, settle, slow):
    tab = tab_on("iris", Settings(Learner.COMPACT))
    sizes = workspace.model.sizes
    QTest.keyClick(setting(tab, "leaves").control, Qt.Key.Key_Home)
    settle()
    assert tab.tree_page.view.tree is sizes[0] and len(workspace.models) == 1
    assert tab.settings.size_chart.is_drawn and tab.bar.headline.isEnabled()
    tab.settings.size_chart.clicked.emit(5.2, 0)
    settle()
    assert workspace.model.tree is sizes[3] and setting(tab, "leaves").control.value() == 5
    QTest.mouseClick(setting(tab, "leaves").control, Qt.MouseButton.LeftButton)  # in the middle
    settle()
    assert workspace.model.settings.leaves == 17


def test_a_removed_model_comes_back_with_undo(tab_on, workspace, settle):
    tab = tab_on("lenses")
    model = workspace.model
    click(tab.models.remove)
    assert workspace.models == ()
    workspace.history.undo()
    assert workspace.models == (model,) and workspace.model is model


def test_a_listed_model_says_when_it_was_scored_another_way(tab_on, settle):
    tab = tab_on("lenses")
    pick(scoring(tab, "method").control, "Hold-out")
    settle()
    newer, older = (tab.models.list.item(place).text() for place in range(2))
    assert newer.endswith("leaves") and older.endswith("leaves · 10 folds")


def test_the_leaves_slider_shows_the_learners_own_choice_and_goes_back_to_it(tab_on, workspace, settle):
    tab = tab_on("iris", Settings(Learner.COMPACT))
    row, chosen = setting(tab, "leaves"), workspace.model.tree.leaf_count
    assert row.control.left_open.isChecked() and row.label.text() == f"Leaves: {chosen}"
    QTest.keyClick(row.control, Qt.Key.Key_Home)
    settle()
    assert not row.control.left_open.isChecked() and workspace.model.tree.leaf_count == 2 < chosen
    QTest.keyClick(row.control.left_open, Qt.Key.Key_Space)
    click(tab.train_button)
    settle()
    assert workspace.model.tree.leaf_count == row.control.sliderPosition() == chosen
