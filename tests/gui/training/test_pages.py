import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from engine.learn.settings import Learner, Settings
from gui.training.tab import TrainingTab
from tests.engine.evaluate.samples import noisy_table
from tests.gui.clicking import cells, click, click_cell
from tests.gui.training.driving import open_page, pick, scoring, setting, type_in
from tests.tables import make_table


def test_with_nothing_open_the_tab_says_what_to_do(workspace, show, qtbot):
    tab = show(TrainingTab(workspace))
    for command in (tab.train, tab.refit, tab.tune, tab.compare):
        command()
    with qtbot.waitSignal(workspace.tab_requested, check_params_cb=lambda name: name == "dataset"):
        click(tab.empty.button)


def test_a_cell_of_the_confusion_matrix_opens_its_rows(tab_on, settle):
    table = make_table({"x": ["p"] * 6 + ["q"] * 6, "y": ["<b>a</b>"] * 5 + ["$b$"] * 7})
    tab = tab_on(table)
    open_page(tab, "Scores")
    settle()
    page = tab.scores_page
    assert cells(page.tables.matrix) == [["6", "1"], ["0", "5"]]
    assert cells(page.tables.per_class) == [["100%", "85.7%", "92.3%", "7"], ["83.3%", "100%", "90.9%", "5"]]
    assert page.figures["Accuracy"].text() == "91.7%" and page.figures["Kappa"].text() == "0.833"
    click_cell(page.tables.matrix, 0, 1)
    assert page.rows.isVisible() and cells(page.rows) == [["$b$", "p"]]
    assert page.rows_title.text() == "1 row of “$b$”, predicted as “<b>a</b>”"
    assert tab.bar.remarks == []  # an exercise is not scolded for its size
    for place, chart in ((0, page.chart), (1, page.chart), (3, page.importance.chart)):
        click(page.chart_kind.buttons[place])
        settle()
        assert chart.isVisible() and chart.is_drawn


def test_no_score_is_cut_short_or_overlaid_in_a_small_window(tab_on, settle):
    classes = [f"A class with the long name {letter}" for letter in "abc"]
    tab = tab_on(make_table({"x": list("pqrpqrpqq") * 4, "y": classes * 12}))
    tab.resize(1024, 600)
    open_page(tab, "Scores")
    settle()
    tables = tab.scores_page.tables
    click_cell(tables.matrix, 0, 0)
    settle()
    assert cells(tables.per_class)[1] == ["75.0%", "100%", "85.7%", "12"]
    assert all(tables.per_class.columnWidth(at) >= tables.per_class.sizeHintForColumn(at) for at in range(4))
    assert tables.height() >= tables.layout().minimumSize().height()


def test_regression_has_its_own_scores(tab_on, settle):
    tab = tab_on(noisy_table(regression=True))
    open_page(tab, "Scores")
    settle()
    page = tab.scores_page
    assert {"RMSE", "MAE", "R²"} < set(page.figures) and not page.tables.isVisible()
    assert page.chart.is_drawn and page.chart.accessibleName() == "Predicted against actual"


def test_a_single_class_has_scores_and_a_plain_word(tab_on, settle):
    tab = tab_on(make_table({"x": range(4), "y": ["same"] * 4}))
    open_page(tab, "Scores")
    settle()
    assert tab.scores_page.figures["Kappa"].text() == "–"
    assert tab.bar.remarks[0].text.startswith("Every training row is “same”")


def test_a_model_opened_alone_shows_its_tree_and_saved_estimate(tab_on, workspace, settle):
    tab = tab_on("lenses")
    headline, alone = tab.bar.headline.text(), replace(workspace.model, evaluation=None)
    workspace.open(None, models=[alone], model=alone)
    settle()
    assert tab.tree_page.view.tree is alone.tree and tab.bar.headline.text() == headline
    assert tab.bar.headline.isEnabled() and not tab.train_button.isEnabled()
    for title in ("Tuning", "Compare", "Scores"):
        open_page(tab, title)
        settle()
    assert headline == "Fits 24 of 24 rows · 9 leaves"
    assert tab.bar.note.text().startswith(tab.scores_page.figures["Accuracy"].text())
    assert tab.scores_page.importance.chart.is_drawn


def test_the_best_depth_is_two_steps_away_and_a_point_shows_its_tree(tab_on, workspace, settle):
    tab = tab_on("iris", train=False)
    page = tab.tuning_page
    open_page(tab, "Tuning")
    click(page.empty.button)
    settle()
    found, listed = page.found, cells(page.ranking)
    assert [line[0] for line in listed[:3]] == ["1", "2", "3"] and page.chart.is_drawn
    assert listed[found.points.index(found.best)][3] == "best"
    page.chart.clicked.emit(2.2, 0.1)
    settle()
    assert page.preview.tree.depth == 2 and setting(tab, "max_depth").control.text() == "2"
    click(page.use_best)
    settle()
    assert workspace.model.settings == found.best.settings and len(workspace.models) == 1
    assert page.found is found


def test_a_cancelled_search_stays_cancelled_and_the_old_one_is_marked(tab_on, workspace, settle):
    tab = tab_on("iris")
    tab.tune()
    settle()
    page, found = tab.tuning_page, tab.tuning_page.found
    workspace.choose(replace(workspace.settings, min_leaf=9))
    tab.tune()
    workspace.jobs.cancel_all()
    settle()
    assert page.found is found and not page.use_best.isEnabled()
    assert page.notices.texts[0].startswith("Out of date")


def test_compare_runs_every_learner_and_one_can_be_taken(tab_on, workspace, settle):
    tab = tab_on("lenses", train=False)
    type_in(scoring(tab, "folds").control, "2")
    open_page(tab, "Compare")
    page = tab.compare_page
    click(page.empty.button)
    settle()
    rows = cells(page.grid)
    assert len(rows) == len(Learner) + 2 and all(row[1].endswith("%") for row in rows)
    assert rows[0][0].startswith("Random forest") and rows[-1][1] == "62.5%"
    scores = [float(row[1].rstrip("%")) for row in rows]
    assert page.grid.selected_rows() == [scores.index(max(scores[1:-1]), 1)] and page.use.isEnabled()
    click_cell(page.grid, 2, 0)
    click(page.use)
    settle()
    assert workspace.model.name == "C4.5" and tab.bar.note.text().startswith(rows[2][1])
    type_in(scoring(tab, "folds").control, "3")
    open_page(tab, "Compare")
    settle()
    assert page.notices.texts[0].startswith("Out of date") and not page.grid.isEnabled()


def test_an_svm_shows_weights_or_importance_in_place_of_a_tree(tab_on, settle):
    tab = tab_on("iris", Settings(Learner.SVM))
    page = tab.svm_page
    pick(page.shown_class, "virginica")
    settle()
    assert page.weights.isVisible() and page.weights.is_drawn and not tab.tree_page.isVisible()
    pick(setting(tab, "kernel").control, "RBF")
    settle()
    assert page.importance.chart.is_drawn and "on 50 unseen rows" in page.importance.caption.text()


def test_the_lenses_tree_shows_without_the_heavy_libraries():
    script = """
import sys
from data.examples import load_example
from gui.app import create_application
app = create_application()
from gui.training.tab import TrainingTab
from gui.workspace import Workspace
workspace = Workspace()
workspace.open(*load_example("lenses"))
tab = TrainingTab(workspace)
tab.show()
workspace.train_requested.emit()
while workspace.jobs.running or tab.tree_page.view.tree is None:
    app.processEvents()
print(tab.bar.headline.text()[-8:], sorted({"sklearn", "scipy", "matplotlib"} & set(sys.modules)))
"""
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.stdout.strip() == "9 leaves []", done.stderr


@pytest.mark.parametrize(
    ("parameter", "key"),
    [
        ("Maximum leaves", "max_leaves"),
        ("Minimum rows per leaf", "min_leaf"),
        ("Pruning strength", "pruning_strength"),
    ],
)
def test_each_setting_is_searched_and_its_simplest_value_taken(tab_on, workspace, settle, parameter, key):
    tab = tab_on("iris", train=False)
    page = tab.tuning_page
    open_page(tab, "Tuning")
    pick(page.parameter, parameter)
    settle()
    click(page.empty.button)
    settle()
    click(page.use_simplest)
    settle()
    assert getattr(workspace.model.settings, key) == page.found.simplest.value
    assert workspace.model.estimate.score == pytest.approx(1 - page.found.simplest.test_loss)
