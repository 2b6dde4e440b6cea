import shutil
import subprocess

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from engine.explain.document import TableBlock
from engine.learn.settings import Learner, Settings
from gui.training.tree.handouts import QuestionDialog
from gui.training.tree.mode import Mode
from gui.training.tree.presentation import Presentation
from gui.training.tree.typeset import Typesetter
from tests.engine.explain.test_significance import SURVEY
from tests.gui.clicking import cells, click
from tests.gui.documents.test_report import pdf_pages
from tests.gui.training.driving import pick as pick_item
from tests.gui.training.tree.inspecting import working

AWKWARD = {
    'size 6" & $5_%': ["[a] <15", "[a] <15", "*#{~}^", "a\\b", "a\\b", "a\\b"],
    "peso": [1.5, 2.5, 1.5, 2.5, 3.5, 4.5],
    "clima": ["árido", "árido", "húmedo", "húmedo", "húmedo", "árido"],
}


def choose(page, words):
    next(action for action in page.bar.solution_button.menu().actions() if words in action.text()).trigger()


def in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


def test_the_solution_has_its_title_table_and_tree_and_then_reads_in_order(
    page, open_table, settle, answer_dialog, tmp_path
):
    open_table("tennis")
    settle()
    choose(page, "Copy the worked")
    answer_dialog(tmp_path / "tennis.pdf")
    choose(page, "Save the worked")
    settle()
    order = [
        "the worked solution",
        "The table",
        "The tree",
        "Split 1: every row",
        "Leaf: outlook is overcast",
    ]
    order += [
        "Split 2: outlook is rain",
        "Leaf: outlook is rain and",
        "Split 3: outlook is sunny",
        "The rules",
    ]
    copied = QGuiApplication.clipboard().text()
    assert in_order(copied, *order) and in_order(" ".join(pdf_pages(tmp_path / "tennis.pdf")), *order)
    assert r"\mathbf{0.247}" in copied and "- outlook is sunny\n    - humidity is high: no" in copied


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_solution_compiles_as_latex(page, open_table, settle, answer_dialog, tmp_path):
    open_table(AWKWARD, Settings(Learner.CART, prune=False, pruning_strength=0.001))
    settle()
    answer_dialog(tmp_path / "work.tex")
    choose(page, "Save the worked")
    settle()
    run = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "work.tex"],
        cwd=tmp_path,
        capture_output=True,
    )
    assert run.returncode == 0, run.stdout[-1500:]
    assert in_order(" ".join(pdf_pages(tmp_path / "work.pdf")), "[a] <15", "The tree", "Split 1", "Pruning 1")


def test_each_variant_has_a_page_of_questions_and_a_page_of_key(
    page, open_table, settle, answer_dialog, tmp_path
):
    open_table("tennis", train=False)
    settle()
    choose(page, "Question sheet")
    dialog = page.findChild(QuestionDialog)
    QTest.keyClicks(dialog.count, "3")
    for name, control in (("sheet", dialog.sheet), ("key", dialog.key)):
        answer_dialog(tmp_path / f"{name}.pdf")
        click(control)
        settle()
    dialog.close()
    sheets, keys = pdf_pages(tmp_path / "sheet.pdf"), pdf_pages(tmp_path / "key.pdf")
    assert len(sheets) == len(keys) == 3
    assert "variant 1.3" in sheets[2] and "variant 1.3: key" in keys[2]
    assert "0.940" in keys[0] and "0.940" not in sheets[0]


def test_the_presentation_steps_by_keyboard_in_large_text(window, open_table, settle, qtbot):
    open_table("loan")
    window.training.show_page("tree")
    settle()
    click(window.training.tree_page.bar.present_button)
    settle()
    shown = window.findChild(Presentation)
    with qtbot.waitActive(shown):
        shown.activateWindow()
    assert shown.isFullScreen() and "0.420" not in shown.working.accessibleDescription()
    assert "15 | old | no | no | fair | no" in shown.working.accessibleDescription()
    QTest.keyClick(shown.view.canvas, Qt.Key.Key_Right)
    settle()
    assert shown.view.as_shown().splits == {0} and "= 0.420" in shown.working.accessibleDescription()
    assert len(shown.view.tree) == 3
    small = window.training.tree_page.inspector.summary
    assert shown.working._lines(600)[1].height > 1.4 * small._lines(600)[0].height
    QTest.keyClick(shown.view.canvas, Qt.Key.Key_End)
    assert shown.steps.caption.text() == "Split 2 of 2"
    QTest.keyClick(shown.view.canvas, Qt.Key.Key_Escape)
    assert not shown.isVisible()


def test_a_wide_table_shrinks_before_it_breaks_a_word(page):
    table = TableBlock(["temperature", "humidity", "outlook"], [["cool", "normal", "overcast"]])
    lines = Typesetter(page.font(), 24, 300).lines([table])
    assert [mark.text for line in lines for mark in line.marks if mark.text] == [
        *table.headers,
        *table.rows[0],
    ]


def test_steps_play_the_pruning_and_leave_the_pruned_tree(page, open_table, workspace, settle):
    table = {"x": [at + 0.5 for at in range(10)], "y": list("ppppqqqpqq")}
    open_table(table, Settings(Learner.CART, prune=False, pruning_strength=0.1))
    settle()
    click(page.modes.buttons[Mode.STEPS])
    settle()
    click(page.steps.to_pruning)
    settle()
    assert page.view.tree.leaf_count == 4 and page.view.as_shown().splits == {0}
    assert page.inspector.explanation.text().startswith("Pruned: the weakest link is worth 0.05")
    assert "Training errors here | 0 | 1" in page.inspector.pruning.accessibleDescription()
    click(page.modes.buttons[Mode.EXPLORE])
    settle()
    assert page.view.tree is workspace.model.tree and not page.inspector.pruning.isVisible()


def test_an_analyst_meets_the_tree_alone_and_a_student_the_modes(page, open_table, settle):
    open_table("loan")
    settle()
    assert page.modes.isVisible() and page.inspector.isVisible()
    click(page.inspector.rows_button)
    open_table("penguins")
    settle()
    assert not (page.modes.isVisible() or page.inspector.isVisible() or page.panels.rows.isVisible())
    assert page.view.width() == page.width()
    page.view.select(1)
    settle()
    assert cells(page.inspector.candidates) and not page.panels.rows.isVisible()
    click(page.panels.inspector_button)
    page.view.select(2)
    settle()
    assert not page.inspector.isVisible()
    click(page.panels.learn_button)
    click(page.modes.buttons[Mode.STEPS])
    settle()
    assert page.inspector.isVisible()


def test_the_regions_take_the_inspectors_place_until_they_are_put_away(page, open_table, settle):
    open_table("borrowers")
    settle()
    click(page.regions.toggle)
    page.view.select(1)
    settle()
    assert page.regions.isVisible() and not page.inspector.isVisible()
    click(page.regions.toggle)
    settle()
    assert cells(page.inspector.candidates)


def test_a_class_tie_is_settled_in_a_tree_built_by_hand(page, open_table, workspace, settle):
    open_table({"x": list("aabb"), "y": list("pqpq")}, Settings(Learner.ID3), train=False)
    settle()
    click(page.modes.buttons[Mode.HAND])
    settle()
    pick_item(page.inspector.ties[1].box, "q")
    settle()
    assert workspace.model.by_hand and workspace.model.tree.answer_text(0) == "q"


def test_chaid_is_ranked_by_its_p_values(page, open_table, settle):
    open_table(SURVEY, Settings(Learner.CHAID))
    settle()
    page.view.select(0)
    settle()
    assert cells(page.inspector.candidates) == [["region", "24.5", "2.2 × 10⁻⁶"]]
    assert "Bonferroni" in working(page)


def test_the_arrow_keys_step_as_soon_as_the_mode_is_clicked(page, open_table, settle):
    open_table("tennis")
    settle()
    click(page.modes.buttons[Mode.STEPS])
    settle()
    QTest.keyClick(page.focusWidget(), Qt.Key.Key_Right)
    assert page.steps.caption.text() == "Split 1 of 3"


def test_gini_gains_are_headed_as_such(page, open_table, settle):
    open_table("borrowers")
    settle()
    assert page.inspector.candidates.model().headerData(1, Qt.Orientation.Horizontal) == "Gini gain"


def test_the_report_button_waits_for_a_model_that_is_up_to_date(window, open_table, workspace, settle):
    open_table("loan")
    window.training.show_page("tree")
    settle()
    assert window.training.report_button.isEnabled()
    workspace.choose(Settings(Learner.CART))
    settle()
    assert not window.training.report_button.isEnabled()
