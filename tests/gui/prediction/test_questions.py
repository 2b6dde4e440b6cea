from PySide6.QtCore import Qt

from engine.learn.settings import Learner
from gui.prediction.pages import FORM, QUESTIONS
from tests.predicting import example_model, trained


def interviewing(pages):
    pages.switch.buttons[QUESTIONS].click()
    return pages.case_page.questions, pages.case_page.answer


def test_an_interview_goes_forward_and_back(open_tab):
    pages = open_tab(example_model("loan"))
    questions, answer = interviewing(pages)
    assert questions.title.text() == "owns house?" and not questions.back.isEnabled()
    questions.choices["yes"].click()
    assert answer.verdict.text() == "yes"
    questions.back.click()
    questions.choices["no"].click()
    assert (questions.title.text(), answer.verdict.text()) == ("has job?", "No answer yet")
    questions.choices["no"].click()
    assert answer.reason.text() == "Because owns house is no and has job is no."
    questions.choices["Open on the form"].click()
    assert pages.switch.index == FORM and pages.case_page.form.texts == {"owns house": "no", "has job": "no"}


def test_not_knowing_blends_the_branches(open_tab):
    questions, answer = interviewing(open_tab(example_model("loan")))
    questions.choices["I don't know"].click()
    questions.choices["no"].click()
    assert [round(share, 6) for _, share, _ in answer.bars.shares] == [0.6, 0.4]
    assert answer.notes.text() == "Provisional: owns house is blank."


def test_a_number_is_asked_once_and_must_be_readable(qtbot, open_tab, type_in):
    questions, answer = interviewing(open_tab(trained({"x": [1, 2, 3], "y": list("ABA")})))
    type_in(questions.editor, "two")
    assert not questions.choices["Next"].isEnabled()
    type_in(questions.editor, "2")
    qtbot.keyClick(questions.editor.line, Qt.Key.Key_Return)
    assert answer.verdict.text() == "B" and questions.replies == {"x": "2"}


def test_an_svm_says_that_it_has_no_questions(open_tab, settle):
    pages = open_tab(example_model("loan", Learner.SVM))
    questions, _ = interviewing(pages)
    settle()
    assert questions.title.text() == "No questions"
    questions.choices["Use the form"].click()
    assert pages.switch.index == FORM


def test_nothing_can_be_pressed_while_another_model_finds_its_question(
    workspace, open_tab, settle, monkeypatch
):
    pages = open_tab(example_model("loan"))
    questions, _ = interviewing(pages)
    questions.choices["no"].click()
    monkeypatch.setattr("gui.prediction.case_page._QUICK_SIZE", 0)
    workspace.add_model(example_model("lenses"))
    pages.case_page.refresh()
    assert not (questions.back.isEnabled() or questions.choices["no"].isEnabled())
    settle()
    assert questions.title.text() == "tearRate?" and questions.choices["reduced"].isEnabled()
