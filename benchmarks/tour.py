"""Every feature of the real window on one table, in a process of its own. Prints a JSON line for each."""

import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from benchmarks.waiting import Cost, cost_in_window
from engine.export.formats import EXPORTS
from engine.learn.settings import Learner, Settings
from engine.tree.goal import Goal
from gui.app import create_application, open_window
from gui.documents.export_dialog import FORMS
from gui.preload import Preloader
from gui.training.tree.mode import Mode
from gui.viewer.figure_dialog import FigureDialog
from gui.window import MainWindow

ALLOWANCE = 6.0  # seconds, after which a job is cancelled, unless the rest of the tour needs its result
CANCEL_MOMENTS = (0.15, 0.6)


class Feature(NamedTuple):
    name: str
    act: Callable[[], object]
    is_long: bool = False  # it can be cancelled and started again
    is_needed: bool = False


def saving_to(path: Path, act: Callable[[], object]) -> Callable[[], None]:
    def save() -> None:
        QFileDialog.exec = lambda dialog: True
        QFileDialog.selectedFiles = lambda dialog: [str(path)]
        act()

    return save


def dataset(window: MainWindow, path: Path) -> Iterator[Feature]:
    yield Feature("Open the table, with gains and charts", partial(window.documents.open, path), True, True)
    page, table = window.dataset.table_page, window.workspace.table
    sheet = page.rows.sheet
    number = next(column for column in table.features if not column.field.has_levels)
    widest = max(table.columns, key=lambda column: len(column.field.levels))
    yield Feature("Scroll to the middle", lambda: sheet.verticalScrollBar().setValue(table.row_count // 2))
    cell = sheet.cells.index(1, table.positions[number.name])
    yield Feature("Edit a cell", lambda: sheet.cells.setData(cell, "2.5"))
    yield Feature("Delete a row", lambda: (sheet.selectRow(1), page.rows.commands.delete_rows()))
    yield Feature("Undo", window.commands["undo"].trigger)
    yield Feature("Sort", lambda: page.rows.sort(number.name, False))
    yield Feature("Filter", lambda: (page.rows.filter.setText("1"), page.rows._apply_filter()))
    yield Feature("Select every cell", sheet.selectAll)
    yield Feature("Begin a computed column", lambda: page.editor.formula_requested.emit(""))
    formula = f"log([{number.name}] ^ 2 + 1)"
    yield Feature("Preview a formula", lambda: QTest.keyClicks(page.formula.formula, formula))
    yield Feature("Add the computed column", page.formula.save.click, is_needed=True)
    yield Feature("Summary", lambda: page.pages.setCurrentWidget(page.summary))
    yield Feature("List a column's values", lambda: page.editor.values_requested.emit(widest.name))
    yield Feature("Label encoding", lambda: page.pages.setCurrentWidget(page.encoded))
    yield Feature("One-hot encoding", lambda: page.encoded.encoding.choose(1))
    yield Feature("Save the table", saving_to(path.with_name("saved.csv"), page.save_table), True)


def training(window: MainWindow, path: Path) -> Iterator[Feature]:
    workspace = window.workspace
    yield Feature("Turn to Training", lambda: window.show_tab("training"))
    tab = window.training

    def train(settings: Settings) -> None:
        workspace.choose(settings)
        tab.train()

    for learner in Learner:
        yield Feature(f"Train {learner.label}", partial(train, Settings(learner)), True)
    branching = Settings(Learner.ID3, max_depth=1)
    yield Feature("Train ID3 to depth 1", partial(train, branching), is_needed=True)
    page = tab.tree_page
    yield Feature("Play its one step", lambda: page.modes.choose(Mode.STEPS))
    yield Feature("End the playback", lambda: page.modes.choose(Mode.EXPLORE))
    large = Settings(Learner.CART, prune=False, max_leaves=25_000)
    yield Feature("Train CART unpruned, to 50,000 nodes", partial(train, large), True, True)
    tree, slider = workspace.model.tree, page.strip.steps.slider
    deep = int(np.flatnonzero(~tree.is_leaf)[-1])
    yield Feature("Inspect the root", lambda: page.view.select(0))
    yield Feature("Work out another candidate", lambda: page.inspector.candidates.selectRow(1))
    yield Feature("Inspect the deepest split", lambda: page.show_node(deep))
    yield Feature("List its rows", page.inspector.rows_button.click)
    yield Feature("Unfold every node", lambda: page.view.show_depth(tree.depth))
    yield Feature("Decision regions of every node", window.commands["regions"].trigger)
    yield Feature("Regions of the deepest split", lambda: (page.view.select(0), page.view.select(deep)))
    yield Feature("Close the regions", window.commands["regions"].trigger)
    yield Feature("Fold to three levels", lambda: page.view.show_depth(3))
    yield Feature("Begin step by step", lambda: page.modes.choose(Mode.STEPS))
    yield Feature("Go to the last step", lambda: slider.setValue(slider.maximum()))
    trained = workspace.history.index()  # a cancelled try may or may not add a step
    yield Feature("Begin by hand", lambda: (page.modes.choose(Mode.HAND), page.show_node(deep)))
    yield Feature("Prune by hand", page.node_actions.prune.click, True, True)
    yield Feature("Split by hand", page.node_actions.split.click, is_needed=True)
    yield Feature("Back to the trained tree", lambda: workspace.history.setIndex(trained))
    yield Feature(
        "Save the worked solution", saving_to(path.with_name("work.pdf"), page.handouts.save_solution), True
    )
    yield Feature("Rules", lambda: tab.show_page("rules"))
    yield Feature("Sort the rules", lambda: tab.rules_page.sorter.activated.emit(3))
    yield Feature("Scores", lambda: tab.show_page("scores"))
    yield Feature("Importance", lambda: tab.scores_page.chart_kind.choose(3))
    yield Feature(
        "Search for the best depth", lambda: (workspace.choose(Settings(Learner.CART)), tab.tune()), True
    )
    yield Feature("Compare the learners", tab.compare, True)


def deciding(window: MainWindow, path: Path) -> Iterator[Feature]:
    workspace, tab = window.workspace, window.training
    outcome, large = workspace.table.outcome.field.levels[0], workspace.model

    def train(goal: Goal) -> None:
        workspace.choose(Settings(Learner.COMPACT, goal=goal))
        tab.train()

    yield Feature("Train for an outcome, with costs", partial(train, Goal(5, outcome=outcome)), True, True)
    yield Feature("Segments", lambda: tab.show_page("rules"))
    yield Feature("Set a budget", lambda: tab.rules_page.gains.budget_chosen.emit(0.15), is_needed=True)
    yield Feature(
        "List a segment's rows",
        lambda: (tab.rules_page.view.selectRow(0), tab.rules_page.rows_button.click()),
    )
    yield Feature("Can it be trusted?", window.commands["stability"].trigger)
    for name, suffix in (("PDF", "pdf"), ("Word", "docx")):
        save = saving_to(path.with_name(f"report.{suffix}"), window.commands["save_report"].trigger)
        yield Feature(f"Save the report: {name}", save, True)
    yield Feature("Begin to practise", window.commands["practice"].trigger)
    yield Feature("Back to the large tree", lambda: tab.trainer.show(large))


def prediction(window: MainWindow, path: Path) -> Iterator[Feature]:
    yield Feature("Turn to Prediction", lambda: window.show_tab("prediction"))
    pages = window.prediction.pages
    yield Feature("Answer a case, with what would change it", pages.case_page.form.fill.click)
    yield Feature("Begin the questions", lambda: pages.switch.choose(1))
    yield Feature("Predict the whole file", lambda: pages.predict_file(path), True, True)
    yield Feature(
        "Save the predictions", saving_to(path.with_name("saved.csv"), pages.file_page.save.click), True
    )


def handing_over(window: MainWindow, path: Path) -> Iterator[Feature]:
    documents, project = window.documents, path.with_name("saved.treewright")
    model = path.with_name("saved.json")
    yield Feature("Preview the picture", window.commands["save_image"].trigger)
    picture = window.findChild(FigureDialog)
    yield Feature("Save the picture", saving_to(path.with_name("tree.png"), picture.save_as_button.click))
    opened = []
    for form in EXPORTS:
        choose = partial(lambda form: opened[0].forms.setCurrentRow(FORMS.index(form)), form)
        yield Feature(
            f"Export: {form.title}", choose if opened else lambda: opened.append(documents.export())
        )
    opened[0].reject()
    yield Feature("Save the model", saving_to(model, documents.save_model), True, True)
    yield Feature("Save the project", saving_to(project, documents.save_as), True, True)
    yield Feature("Open the project", partial(documents.open, project), True, True)
    yield Feature("Open the model", partial(documents.open, model), True, True)


def tour(path: Path, tries_cancel: bool) -> Iterator[tuple[str, Cost]]:
    window = open_window(create_application(), None)
    workspace, jobs = window.workspace, window.workspace.jobs

    def give_up(*error: object) -> None:
        sys.__excepthook__(*error)
        failures.append(error)

    failures: list[object] = []
    sys.excepthook = give_up
    QMessageBox.exec = lambda box: sys.exit(f"Nobody is here to answer: {box.text()}")
    while not (preloader := window.findChild(Preloader)) or preloader.waiting:
        cost_in_window(jobs, lambda: None)
    workspace.confirm_replace = lambda proceed: proceed()
    yield "Nothing open", cost_in_window(jobs, lambda: None)
    for part in (dataset, training, prediction, deciding, handing_over):
        for feature in part(window, path):
            trials = []
            for moment in CANCEL_MOMENTS if tries_cancel and feature.is_long else ():
                trials.append(cost_in_window(jobs, feature.act, moment))
                if trials[-1].stopping is None:
                    break
            else:
                trials.append(cost_in_window(jobs, feature.act, np.inf if feature.is_needed else ALLOWANCE))
            assert not failures, feature.name
            for cost in trials:
                yield feature.name, cost
    window.close()
    jobs.close()


if __name__ == "__main__":
    for name, cost in tour(Path(sys.argv[1]), tries_cancel="--cancel" in sys.argv):
        print(json.dumps([name, *cost]), flush=True)
