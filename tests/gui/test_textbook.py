"""The books' own exercises, worked through the window."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication

from data.examples import load_example
from engine.table.edits import mark_validation_rows
from engine.table.reading import read_table
from gui.training.tree.mode import Mode
from tests.gui.clicking import cells, click
from tests.gui.training.driving import pick as pick_item
from tests.gui.training.driving import setting
from tests.gui.training.tree.inspecting import node_where, pick, working

# Zhou Zhihua, Machine Learning (2016), watermelon data set 2.0.
WATERMELON = """色泽,根蒂,敲声,纹理,脐部,触感,好瓜
青绿,蜷缩,浊响,清晰,凹陷,硬滑,是
乌黑,蜷缩,沉闷,清晰,凹陷,硬滑,是
乌黑,蜷缩,浊响,清晰,凹陷,硬滑,是
青绿,蜷缩,沉闷,清晰,凹陷,硬滑,是
浅白,蜷缩,浊响,清晰,凹陷,硬滑,是
青绿,稍蜷,浊响,清晰,稍凹,软粘,是
乌黑,稍蜷,浊响,稍糊,稍凹,软粘,是
乌黑,稍蜷,浊响,清晰,稍凹,硬滑,是
乌黑,稍蜷,沉闷,稍糊,稍凹,硬滑,否
青绿,硬挺,清脆,清晰,平坦,软粘,否
浅白,硬挺,清脆,模糊,平坦,硬滑,否
浅白,蜷缩,浊响,模糊,平坦,软粘,否
青绿,稍蜷,浊响,稍糊,凹陷,硬滑,否
浅白,稍蜷,沉闷,稍糊,凹陷,硬滑,否
乌黑,稍蜷,浊响,清晰,稍凹,软粘,否
浅白,蜷缩,浊响,模糊,平坦,硬滑,否
青绿,蜷缩,沉闷,稍糊,稍凹,硬滑,否"""
BLANK_ROWS = [(1, 5, 13), (9, 17), (3, 12), (8, 10), (6, 15), (2, 11)]  # of each column, in set 2.0a


@pytest.fixture
def study(window, workspace, settle, tmp_path):
    """Open an example or a file's text, press Train, and give the tree page."""

    def opened(source, validation_rows=()):
        if "\n" in source:
            (path := tmp_path / "exercise.csv").write_text(source, encoding="utf-8")
            table = read_table(path).table
            workspace.open(replace(table, validation_rows=np.array(validation_rows, np.int64) - 1))
        else:
            workspace.open(*load_example(source))
        window.commands["train"].trigger()
        settle()
        return window.training.tree_page

    return opened


@pytest.fixture
def choose(window, settle):
    """Choose the learner, or one of its settings, and press Train."""

    def chosen(key, text):
        tab = window.training
        pick_item(tab.settings.learner if key == "learner" else setting(tab, key).control, text)
        settle()
        click(tab.train_button)
        settle()

    return chosen


def gains(page):
    return {row[0].removesuffix(" (tie)"): row[-1] for row in cells(page.inspector.candidates)}


def test_mitchells_temperatures(study, choose):
    page = study("temperature,play\n40,no\n48,no\n60,yes\n72,yes\n80,yes\n90,no")
    choose("learner", "ID3")
    assert "\n54 | 0.541 | 0.459\n" in working(page) and working(page).endswith("\n85 | 0.809 | 0.191")


def test_the_ten_borrowers(study, choose, settle):
    page = study("borrowers")
    choose("learner", "ID3")
    choose("id3_criterion", "Gini")
    for column, after in (
        ("home owner", "0.343"),
        ("marital status", "0.300"),
        ("income (thousands)", "0.300"),
    ):
        pick(page, column)
        settle()
        assert f"= 0.420 − {after} =" in working(page)
        assert ("D₃" in working(page)) == (column == "marital status")
    assert "D₁: ≤ 97.5" in working(page) and "\n172.5 | 0.400 | 0.020" in working(page)


def test_hours_played(study):
    page = study("hours")
    assert gains(page) == {"outlook": "1.662", "temperature": "0.480", "wind": "0.282", "humidity": "0.272"}
    assert "= 9.321 − 7.659 = 1.662" in working(page)


def test_the_restaurant(study):
    scores = gains(study("restaurant"))
    assert (scores["patrons"], scores["type"]) == ("0.541", "0")


def test_the_watermelons_are_pruned_before_and_after(study, choose, workspace, settle):
    page = study(WATERMELON, (4, 5, 8, 9, 11, 12, 13))
    columns, classes = page.inspector.ties
    for tie, winner in ((columns, "脐部"), (classes, "是")):
        pick_item(tie.box, winner)
        settle()
    assert node_where(workspace, "脐部 is 凹陷") and workspace.model.estimate.score == pytest.approx(3 / 7)

    def played():
        click(page.modes.buttons[Mode.STEPS])
        settle()
        click(page.steps.to_pruning)
        seen = []
        while page.steps.current.pruning:
            settle()
            accuracy = page.inspector.pruning.accessibleDescription().split("accuracy | ")[1]
            seen.append(f"{page.inspector.explanation.text().split(':')[0]} {accuracy}")
            click(page.steps.forward)
        return seen

    choose("validation_pruning", "Pre-prune")
    assert (workspace.model.estimate.score, workspace.model.tree.leaf_count) == (pytest.approx(5 / 7), 3)
    assert played() == ["Made 42.9% | 71.4%", "Not made 71.4% | 57.1%", "Not made 71.4% | 71.4%"]
    choose("validation_pruning", "Post-prune")
    assert workspace.model.estimate.score == pytest.approx(5 / 7)
    verdicts = played()
    assert (verdicts[0], verdicts[-1]) == ("Pruned 42.9% | 57.1%", "Kept 71.4% | 42.9%")


def test_a_tie_can_be_settled_where_its_split_was_pruned(study, choose, workspace, settle):
    page = study(WATERMELON, (4, 5, 8, 9, 11, 12, 13))
    choose("validation_pruning", "Post-prune")
    assert len(workspace.model.tree) == 1
    pick_item(page.inspector.ties[0].box, "脐部")
    settle()
    assert node_where(workspace, "脐部 is 凹陷")
    page.handouts.copy_solution()
    settle()
    solution = QGuiApplication.clipboard().text()
    assert solution.startswith("# exercise: the worked") and "## The tree before pruning" in solution


def test_the_watermelons_with_blanks(study, choose):
    rows = [line.split(",") for line in WATERMELON.splitlines()]
    for column, blanks in enumerate(BLANK_ROWS):
        for row in blanks:
            rows[row][column] = ""
    page = study("\n".join(map(",".join, rows)))
    assert float(gains(page)["根蒂"]) == pytest.approx(0.289, abs=5e-4)
    choose("share_blanks", "Shared out")
    assert [float(gains(page)[name]) for name in ("色泽", "根蒂", "纹理")] == pytest.approx(
        [0.252, 0.171, 0.424], abs=5e-4
    )
    assert "Only 15 of 17 have a known 纹理" in working(page)


def test_the_manuals_walk_through(study, choose, window, workspace, settle):
    page = study("borrowers")
    pick_item(page.inspector.ties[0].box, "income (thousands)")
    settle()
    assert node_where(workspace, "income (thousands) ≤ 97.5") and workspace.model.train_score == 1

    study("tennis")
    workspace.change_table(mark_validation_rows(workspace.table, np.arange(5, 9), True), "Mark rows")
    settle()
    click(window.training.train_button)
    settle()
    assert workspace.model.estimate.score == 0.5
    choose("validation_pruning", "Post-prune")
    click(page.modes.buttons[Mode.STEPS])
    settle()
    click(page.steps.to_pruning)
    settle()
    assert "split on temperature does no better" in page.inspector.explanation.text()
    assert page.inspector.pruning.accessibleDescription().endswith("50% | 75%")


def test_practice_takes_up_a_new_criterion_until_it_has_an_answer(study, window, workspace, settle):
    window.resize(1280, 800)  # the usual size, at which the settings stay beside the practice
    page = study("loan")
    click(page.modes.buttons[Mode.PRACTICE])
    settle()
    pick_item(setting(window.training, "id3_criterion").control, "Gini")
    settle()
    assert "by Gini gain" in page.inspector.explanation.text() and len(workspace.model.tree) == 1
    click(page.node_actions.stop)
    pick_item(setting(window.training, "id3_criterion").control, "Error")
    settle()
    assert "Start again" in page.notices.texts[0] and workspace.model.attempt == 1
