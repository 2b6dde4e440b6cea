import openpyxl
import pytest
from PySide6.QtCore import Qt

from engine.learn.settings import Learner
from engine.table.inference import column_from_texts
from gui.prediction.file_page import WRONG
from gui.prediction.pages import FILE
from tests.gui.clicking import press
from tests.predicting import example_model, trained, write_file

LOANS = [["loan", "OWNS_HOUSE", "has job"], ["yes", "yes", "no"], ["yes", "no", "no"], ["no", "no", "maybe"]]


@pytest.fixture
def page(open_tab):
    pages = open_tab(example_model("loan"))
    pages.switch.choose(FILE)
    return pages.file_page


@pytest.fixture
def predict(page, settle, tmp_path):
    def predicted(rows, name="cases.csv"):
        page.open(write_file(tmp_path / name, rows))
        settle()

    return predicted


def shown(page):
    return [page.grid.text(row, 0) for row in range(page.grid.model().rowCount())]


def test_a_file_is_chosen_predicted_scored_and_saved(page, settle, answer_dialog, tmp_path):
    answer_dialog(write_file(tmp_path / "cases.csv", LOANS))
    page.empty.button.click()
    settle()
    assert shown(page) == ["yes", "no", "no"] and page.score.text().startswith("66.7% right on the 3 rows")
    assert page.notices.texts == ["1 row has a new category."]
    page.which.choose(WRONG)
    assert shown(page) == ["no"] and page.grid.text(0, 3) == "✗ actual: yes"
    answer_dialog(tmp_path / "out.csv")
    page.save.click()
    settle()
    lines = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert lines[0] == "loan,OWNS_HOUSE,has job,prediction,probability of no,probability of yes,rule,notes"
    assert len(lines) == 4 and "“maybe” is new" in lines[3]


def test_missing_columns_are_matched_or_left_blank(page, predict, type_in, settle):
    predict([["age", "credit", "home"], ["young", "good", "yes"], ["old", "fair", "no"]])
    assert page.mapping.isVisible() and not page.save.isVisible()
    editor = page.mapping.fields.editors["owns house"]
    type_in(editor, "flat")
    assert not page.mapping.go.isEnabled()
    type_in(editor, "home")
    page.mapping.go.click()
    settle()
    assert shown(page) == ["yes", "no"] and page.grid.text(1, 3) == "Provisional: has job is blank."


def test_a_header_that_looks_like_a_row_can_be_declared(page, predict, settle):
    predict([["1", "2"], ["no", "yes"]])
    assert "no header" in page.notices.texts[0]
    press(page, "The first row is a header")
    settle()
    assert page.mapping.isVisible() and page.title.text() == "cases.csv · 1 row"


def test_another_sheet_can_be_chosen(qtbot, page, settle, tmp_path):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, LOANS), (book.create_sheet("new"), LOANS[:2])):
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "cases.xlsx")
    page.open(tmp_path / "cases.xlsx")
    settle()
    assert len(shown(page)) == 3
    qtbot.keyClick(page.sheets, Qt.Key.Key_Down)
    settle()
    assert shown(page) == ["yes"] and page.sheets.currentText() == "new"


def test_a_bad_file_or_cancel_leaves_the_earlier_result(workspace, page, predict, tmp_path):
    predict(LOANS)
    predict([], "empty.csv")
    assert "empty.csv" in page.notices.texts[0] and shown(page) == ["yes", "no", "no"]
    page.open(write_file(tmp_path / "more.csv", LOANS[:2]))
    workspace.jobs.cancel_all()
    assert page.notices.texts == ["more.csv was not predicted."] and shown(page) == ["yes", "no", "no"]


def test_the_file_follows_the_model_and_leaves_with_the_document(workspace, page, predict, settle):
    predict(LOANS)
    workspace.add_model(trained(workspace.table, max_depth=0))
    settle()
    assert shown(page) == ["yes"] * 3
    workspace.open(workspace.table, models=workspace.models, model=workspace.model)
    settle()
    assert page.empty.isVisible() and not page.notices.texts


@pytest.mark.parametrize(("meaning", "answer"), [("2024-08-01", "late"), ("2024-01-08", "early")])
def test_a_date_that_reads_two_ways_is_settled_with_a_click(open_tab, settle, tmp_path, meaning, answer):
    days = column_from_texts("day", ["2024-01-05", "2024-09-05"])
    pages = open_tab(trained({"day": days, "y": ["early", "late"]}))
    pages.switch.choose(FILE)
    pages.file_page.open(write_file(tmp_path / "cases.csv", [["day"], ["01/08/2024"]]))
    settle()
    assert "could mean 2024-08-01 or 2024-01-08" in pages.file_page.notices.texts[0]
    press(pages.file_page, f"Read as {meaning}")
    settle()
    assert shown(pages.file_page) == [answer]


def test_the_form_and_the_file_give_the_cheaper_answer_with_its_own_probability(
    open_tab, type_in, settle, tmp_path
):
    table = {"x": list("aaaabbbb"), "y": ["ill", *["well"] * 7]}
    pages = open_tab(trained(table, Learner.ID3, class_weights=(("ill", 9.0),)))
    type_in(pages.case_page.form.editor("x"), "a")
    answer = pages.case_page.answer
    assert answer.verdict.text() == "ill" and "“well” is more probable" in answer.reason.text()
    assert [share for _, share, _ in answer.bars.shares] == [0.25, 0.75]
    assert answer.suggestions.buttons[0].accessibleName() == "If x were b: well"
    pages.predict_file(write_file(tmp_path / "cases.csv", [["x", "y"], ["a", "ill"], ["b", "well"]]))
    settle()
    page = pages.file_page
    assert shown(page) == ["ill", "well"] and page.grid.text(0, 1).startswith("25")
    assert page.score.text().startswith("Cost 0 a row, against 0.500") and "100% right" in page.score.text()
