from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.table.edits import with_columns
from tests.tables import make_table

PEOPLE = "height,weight,seen,cost\n2,80,2024-01-01,10.5\n1.5,90,2024-06-02,20.5\n1.6,64,2024-06-09,90.5\n"


def pick_for_column(user, name, caption):
    user.page.editor.choose(name)
    user.pick_from(user.page.columns.menu, caption)


def test_the_outcome_is_preset_and_can_be_changed(user):
    user.open("x,ill\n" + "".join(f"{row % 7},{'no' if row % 5 else 'yes'}\n" for row in range(100)))
    outcome = user.page.title.outcome
    assert outcome.isVisible() and outcome.currentText() == "yes (20%)"
    user.pick(outcome, "no (80%)")
    assert user.workspace.table.outcome_code == 0
    user.pick(outcome, "All alike")
    assert user.workspace.table.outcome_code is None
    user.tab.open_example("tennis")
    user.settle()
    assert not outcome.isVisible()


def test_a_guess_is_corrected_from_the_likely_targets(user):
    user.open(PEOPLE)
    user.pick_from(user.page.title.likely, "Predict weight")
    assert user.workspace.table.target == "weight" and not user.page.title.guess.isVisible()


def test_a_count_weighs_the_gains_and_the_summary_until_it_is_taken_back(user):
    user.open("sex,lived,Freq\nm,no,30\nm,yes,10\nf,no,10\nf,yes,30\n")
    assert user.page.charts.ranking == [("sex", pytest.approx(0.1887, abs=1e-4))]
    user.page.pages.setCurrentWidget(user.page.summary)
    user.settle()
    assert user.page.summary.grid.text(0, 2) == "80"
    user.press("Make it an ordinary column")
    assert dict(user.page.charts.ranking)["sex"] == 0 and user.page.summary.grid.text(0, 2) == "4"
    pick_for_column(user, "Freq", "Use as each row's count or weight")
    assert user.workspace.table.weight == "Freq"


def test_a_formula_is_previewed_added_followed_and_undone(user):
    user.open(PEOPLE)
    user.press("Computed column")
    panel = user.page.formula
    user.type("[wieght]")
    assert "Did you mean “weight”" in panel.problem.text()
    panel.formula.clear()
    user.type("weight / height ^ 2")
    assert [panel.preview.text(0, part) for part in range(3)] == [
        "80",
        "2",
        "20",
    ] and not panel.problem.text()
    panel.name.setText("cost")
    user.press("Add the column")
    assert "already a column" in panel.problem.text()
    panel.name.setText("BMI")
    user.press("Add the column")
    assert user.page.charts.isVisible() and "BMI" in dict(user.page.charts.ranking)
    user.click_cell(user.sheet, 0, 1)
    user.type("100\n")
    assert user.shown()[0].endswith(",25")
    pick_for_column(user, "BMI", "Change the formula")
    user.type(" * 2\n")
    assert user.shown()[0].endswith(",50")
    user.workspace.history.setIndex(1)
    assert user.shown()[0].endswith(",20")


@pytest.mark.parametrize(
    ("recipe", "column", "typed", "name", "cells"),
    [
        ("Bands of a number", "height", "1,55; 2", "height band", "2 or more|under 1.55|1.55 to under 2"),
        ("Part of a date", "seen", "", "seen year", "2024|2024|2024"),
        ("High or low", "cost", "50", "cost level", "low|low|high"),
    ],
)
def test_a_recipe_writes_the_formula(user, recipe, column, typed, name, cells):
    user.open(PEOPLE)
    pick_for_column(user, column, "Compute a column from this")
    user.pick(user.page.formula.recipe, recipe)
    user.type(typed)
    user.press("Add the column")
    table = user.workspace.table
    assert [row.rsplit(",", 1)[1] for row in user.shown()] == cells.split("|") and name in table.positions
    assert (table.target, list(table.why_ignored)) == ((name, ["cost"]) if column == "cost" else ("cost", []))


def test_notices_offer_one_column_of_options_and_to_merge_accents(user):
    user.open("by,ok\nBus;Train,sí\nTrain,Si\nBus,no\nTrain;Car,sí\nCar,no\n")
    assert len(user.workspace.table.features) == 3
    user.press("Merge them")
    user.press("Keep it as one column")
    assert user.shown()[:2] == ["Bus;Train,sí", "Train,sí"] and not user.page.notices.bar.texts


def test_columns_move_branches_are_ordered_and_rows_are_marked(user):
    user.open_example("tennis")
    user.page.editor.choose("wind")
    menu = user.page.columns.menu
    menu.aboutToShow.emit()
    user.pick_from(menu.arrangements, "Move to the start")
    user.pick_from(menu.arrangements, "Put all branches in the table's order")
    assert user.shown()[0] == "weak,sunny,hot,high,no"
    assert user.workspace.table.column("outlook").field.levels == ("sunny", "overcast", "rain")
    user.click_cell(user.sheet, 3)
    user.click_cell(user.sheet, 5, modifier=Qt.KeyboardModifier.ControlModifier)
    user.pick_from(user.page.rows.row_menu, "Mark as validation rows")
    assert (
        user.workspace.table.validation_rows.tolist() == [3, 5]
        and "2 validation" in user.page.rows.status.text()
    )
    user.click_cell(user.sheet, 3)
    user.pick_from(user.page.rows.row_menu, "Use for training again")
    assert user.workspace.table.validation_rows.tolist() == [5]


@pytest.mark.parametrize("shows_accent_first", [False, True])
def test_a_cell_can_start_with_a_dead_key(user, shows_accent_first):
    user.open_example("tennis")
    user.click_cell(user.sheet, 0)
    if shows_accent_first:
        QApplication.sendEvent(user.focus, QInputMethodEvent("´", []))
    letter = QInputMethodEvent()
    letter.setCommitString("á")
    QApplication.sendEvent(user.focus, letter)
    user.type("rido\n")
    assert user.shown()[0].startswith("árido,")


def test_a_cell_is_shown_on_request_and_the_next_table_starts_on_all_rows(user):
    user.open_example("penguins")
    user.press("Training rows")
    user.tab.show_cell(300, "sex")
    assert user.sheet.currentIndex().row() == 300 and user.page.editor.chosen == "sex"
    user.open(PEOPLE)
    assert user.page.charts.rows.index == 0


def test_the_column_list_says_what_a_column_means(user):
    table = make_table({"v1": [1, 2, 3] * 4, "y": ["a", "b"] * 6})
    asked = replace(table.columns[0], field=replace(table.columns[0].field, description="Household size"))
    user.workspace.open(with_columns(table, [asked]))
    user.page.editor.choose("v1")
    user.settle()
    assert user.page.columns.about.text().startswith("Household size\nThese look like codes")


def test_a_notice_about_one_column_opens_its_import_options(user):
    user.open(
        "x,age,y\n"
        + "".join(f"{row % 3},{20 + row % 50 if row % 8 else 9999},{row % 2}\n" for row in range(200))
    )
    user.press("Change…")
    panel = user.tab.import_panel
    assert panel.isVisible() and panel.preview.currentIndex().column() == 1


def test_a_recipe_starts_from_the_likeliest_column(user):
    user.open(
        "id,age,notes,pay\n" + "".join(f"{row + 1},{row % 9},n{row % 7},{row * 1.5}\n" for row in range(50))
    )
    user.press("Computed column")
    panel = user.page.formula
    for recipe, source in (("Bands of a number", "age"), ("High or low", "pay"), ("Text contains", "notes")):
        user.pick(panel.recipe, recipe)
        assert panel.source.currentText() == source


def test_a_recipe_follows_the_table_and_says_when_no_column_suits_it(user):
    user.open("age,pay,sold\n" + "".join(f"{row % 9},{row * 1.5},{'ny'[row % 2]}\n" for row in range(50)))
    user.press("Computed column")
    panel = user.page.formula
    user.pick(panel.recipe, "Bands of a number")
    pick_for_column(user, panel.source.currentText(), "Delete this column")
    left = user.workspace.table.columns[0].name
    assert panel.source.currentText() == left and panel.formula.text().startswith(f"bands([{left}]")
    pick_for_column(user, left, "Delete this column")
    assert panel.problem.text() == "No column of the table suits this kind." and panel.problem.isVisible()
    assert not (panel.formula.text() or panel.save.isEnabled() or panel.source.isVisible())
    assert not panel.recipe.model().item(panel.recipe.currentIndex()).isEnabled()
    user.workspace.history.undo()
    user.settle()
    assert panel.source.currentText() == left and panel.save.isEnabled() and not panel.problem.isVisible()


def test_the_list_widens_for_long_names_and_the_title_is_never_cut(user):
    rows = "".join(f"{row},{row % 2}\n" for row in range(50))
    user.tab.resize(1366, 700)
    user.open("x,y\n" + rows)
    narrow = user.page.columns.width()
    user.open(
        "Length of the culmen (mm),y\n" + rows, "a table with a name that is too long for a small window.csv"
    )
    assert user.page.columns.width() == min(user.page.columns.width_for_names(), 1366 // 4) > narrow
    title, seen = user.page.title, set()
    for width in range(2000, 700, -40):  # wide enough a range for any font
        user.tab.resize(width, 700)
        user.settle()
        seen.add(title.shape.isVisible())
        assert title.shape.isHidden() or title.shape.width() >= title.shape.sizeHint().width()
    assert seen == {True, False}


def test_undo_brings_back_the_gains_and_notices_without_working_them_out(user, monkeypatch):
    user.open("x,z,y\n" + "".join(f"{row % 7},{'' if row else 1},{'ny'[row % 7 > 2]}\n" for row in range(50)))
    charts, bar = user.page.charts, user.page.notices.bar
    before = charts.ranking, bar.texts
    user.sheet.selectRow(1)
    user.page.rows.commands.delete_rows()
    user.settle()
    assert charts.ranking != before[0] and bar.texts != before[1]
    monkeypatch.setattr("gui.dataset.notices.remarks", None)
    monkeypatch.setattr("engine.explain.gains.rank_columns", None)
    user.workspace.history.undo()
    user.settle()
    assert (charts.ranking, bar.texts) == before


def test_deleting_a_column_takes_its_computed_ones_and_can_be_undone(user):
    user.open(PEOPLE)
    user.press("Computed column")
    user.type("=weight * 2\n")
    pick_for_column(user, "weight", "Delete this column")
    assert list(user.workspace.table.positions) == ["height", "seen", "cost"]
    user.press("Undo")
    assert user.shown()[0].endswith(",160")


def test_a_likely_sampling_weight_is_taken_in_one_click(user):
    user.open("sex,survey weight,lived\nm,0.5,no\nm,1.2,yes\nf,0.7,no\nf,2.5,no\n")
    user.press("Weigh the rows by it")
    assert user.workspace.table.weight == "survey weight"


def test_picking_whole_rows_keeps_the_chosen_column(user):
    user.open(PEOPLE)
    user.click_cell(user.sheet, 0, 1)
    numbers = user.sheet.verticalHeader()
    place = numbers.mapTo(numbers.window(), QPoint(5, numbers.sectionViewportPosition(2) + 5))
    QTest.mouseMove(numbers.window().windowHandle(), place)
    QTest.mouseClick(numbers.window().windowHandle(), Qt.MouseButton.LeftButton, pos=place)
    assert user.sheet.currentIndex().row() == 2 and user.page.editor.chosen == "weight"
