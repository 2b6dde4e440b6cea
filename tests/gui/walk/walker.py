"""An impatient user, who does the main jobs in any order and seldom waits for one to end."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
from PySide6.QtCore import QEvent, QEventLoop, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog
from shiboken6 import delete, isValid

from data.examples import EXAMPLES
from engine.learn.settings import Learner
from gui.actions import MENUS, Command, build_menus
from gui.training.tree.mode import Mode
from gui.window import TABS, MainWindow
from gui.workspace import Workspace
from tests.gui.walk.gestures import use_any_control
from tests.gui.walk.staleness import check_window

LONG = 0.5  # seconds after which the user may press Cancel
HUNG = 120  # seconds
ELSEWHERE = ("add_to_desktop", "remove_from_desktop", "manual", "print", "quit", "full_screen")
FORMULAS = ("[price] / [size]", "log([size])", "[size] > 3", "[stars] ^ 2 - [price]", "[size] +", "[sold]")
COMMANDS = [each.key for menu in MENUS.values() for each in menu if isinstance(each, Command)]


def write_tables(folder):
    """One small enough to be worked on at once, and one whose edits run as jobs."""
    random = np.random.default_rng(0)
    for rows in (14, 150, 3_000):
        size = random.normal(3, 2, rows).round(1)
        colour = random.choice(["red", "Green", "green", "NA", "a & <b>$x$"], rows)
        columns = {
            "size": np.where(random.random(rows) < 0.1, np.nan, size),
            "colour": colour,
            "stars": random.integers(1, 6, rows),
            "day": np.datetime64("2024-01-01") + random.integers(0, 90, rows),
            "price": (size * 10 + random.normal(0, 3, rows)).round(2),
            "shop": random.choice([f"shop {number}" for number in range(12)], rows),
            "sold": np.where((size > 4) ^ (colour == "red") ^ (random.random(rows) < 0.05), "yes", "no"),
        }
        pd.DataFrame(columns).to_csv(folder / f"{rows} rows.csv", index=False)
    (folder / "one row.csv").write_text("size,sold\n1,yes\n")


def in_event_loop(action):
    """Run `action` from an event loop, as the program's code is run: that decides when Qt deletes things."""
    loop, errors = QEventLoop(), []

    def run():
        try:
            action()
        except BaseException as error:
            errors.append(error)
        loop.quit()

    QTimer.singleShot(0, run)
    loop.exec()
    if errors:
        raise errors[0]


class Walker:
    def __init__(self, random, folder, patience):
        """`patience` is the chance of waiting for a long job to end."""
        self.random, self.folder, self.patience = random, folder, patience
        self.trail, self.errors = [], []
        self.dialog = None  # the one whose control is being used
        write_tables(folder)
        self._launch()

    @property
    def workspace(self):
        return self.window.workspace

    def note(self, what):
        self.trail.append(what)

    def step(self):
        if dialog := QApplication.activeModalWidget():
            self._use_dialog(dialog)
        elif self.workspace.table is None and self.random.random() < 0.5:
            self._open()
        else:
            moves = {
                self._use_a_control: 50,
                self._use_a_command: 10,
                self._train: 8 if self.workspace.model else 30,
                self._turn: 10,
                self._edit: 4,
                self._retarget: 2,
                self._change_by_hand: 4,
                self._compute: 3,
                self._set_costs: 3,
                self._use_segments: 5,
                self._use_regions: 5,
                self._undo: 4,
                self._cancel: 3,
                self._predict: 3,
                self._save: 2,
                self._open: 2,
                self._resize: 1,
                self._close: 0.5,
            }
            self.random.choices(list(moves), list(moves.values()))[0]()
        if self.random.random() < 0.4:
            self.rest()
        else:
            self._turn_the_loop()
        self._raise_errors()

    def rest(self):
        self.note("wait")
        start, quiet_turns, is_patient = time.monotonic(), 0, self.random.random() < self.patience
        while quiet_turns < 4:
            self._turn_the_loop()
            running = self.workspace.jobs.running
            quiet_turns = 0 if running else quiet_turns + 1
            waited = time.monotonic() - start
            assert waited < HUNG, f"hung: {[job.key for job in running]}"
            if waited > LONG and not is_patient and any(job.label for job in running):
                self._cancel()
            time.sleep(0.003 if running else 0)
        self._raise_errors()
        if self.window.isVisible():
            check_window(self.window)

    def leave(self):
        self.workspace.jobs.close()
        self.window.hide()
        delete(self.window)

    def answer_box(self, box):
        self._wait_as_a_native_dialog()
        button = self.random.choice(box.buttons())
        self.note(f"{box.text()} {button.text()}")
        button.click()
        return box.result()

    def answer_file_dialog(self, dialog):
        self._wait_as_a_native_dialog()
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            dialog.selectNameFilter(self.random.choice(dialog.nameFilters()))
            dialog.answer = self.folder / f"saved {self.random.randrange(3)}"
        else:
            dialog.answer = self._any_file("*")
        self.note(f"{dialog.windowTitle()}: {dialog.answer.name}")
        return self.random.random() < 0.9

    def _wait_as_a_native_dialog(self):
        """It delivers events with no event loop of Qt's, so a dialog that has just closed is deleted."""
        QApplication.processEvents()
        assert self.dialog is None or isValid(self.dialog), "a dialog was deleted under its own signal"

    def _launch(self):
        self.window = MainWindow(Workspace(), build_menus)
        self.window.show()
        self.window.activateWindow()
        self.rest()

    def _raise_errors(self):
        if self.errors:
            raise self.errors[0]

    def _turn_the_loop(self):
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def _any_file(self, *patterns):
        files = sorted(path for pattern in patterns for path in self.folder.glob(pattern))
        return self.random.choice([path for path in files if not path.name.startswith(".")])

    def _command(self, key):
        self.note(f"command {key}")
        self.window.commands[key].trigger()

    def _use_dialog(self, dialog):
        if self.random.random() < 0.2:
            self.note("close the dialog")
            dialog.close()
        else:
            self.dialog = dialog
            use_any_control(dialog, self.random, self.note)
            self.dialog = None

    def _use_a_control(self):
        if popup := QApplication.activePopupWidget():
            popup.close()
        self.window.activateWindow()
        use_any_control(getattr(self.window, self.window.tab_name), self.random, self.note)

    def _use_a_command(self):
        self._command(self.random.choice([key for key in COMMANDS if key not in ELSEWHERE]))

    def _open(self):
        if self.random.random() < 0.2:
            self.note(
                example := self.random.choice([each.key for each in EXAMPLES if each.key != "mushrooms"])
            )
            self.window.dataset.open_example(example)
        else:
            path = self._any_file("*.csv", "*.xlsx", "*.treewright", "*.json")
            self.note(f"open {path.name}")
            self.window.documents.open(path)

    def _train(self):
        learner = self.random.choice(list(Learner))
        self.note(learner.label)
        self.workspace.choose(replace(self.workspace.settings, learner=learner))
        self._command(self.random.choices(("train", "tune", "compare"), (10, 2, 1))[0])

    def _turn(self):
        self._command(self.random.choice(list(TABS)))
        if self.window.tab_name == "training":
            pages = self.window.training.pages
            if pages.isTabEnabled(place := self.random.randrange(pages.count())):
                self.note(pages.tabText(place))
                pages.setCurrentIndex(place)

    def _edit(self):
        if self.workspace.table:
            self._command("dataset")
            page = self.window.dataset.table_page
            page.pages.setCurrentWidget(page.rows)
            use_any_control(page.pages, self.random, self.note)

    def _retarget(self):
        if self.workspace.table:
            self._command("dataset")
            use_any_control(self.window.dataset.table_page.title, self.random, self.note)

    def _change_by_hand(self):
        self.window.training.show_page("tree")
        page = self.window.training.tree_page
        self.note("by hand")
        page.modes.choose(
            self.random.choice((Mode.STEPS, Mode.HAND, Mode.HAND, Mode.PRACTICE, Mode.PRACTICE))
        )
        self.rest()
        if page.view.tree is not None and page.view.isVisible():
            page.view.select(self.random.randrange(len(page.view.tree)))
            self.rest()
            page.inspector.candidates.selectRow(self.random.randrange(3))
            self._use_some(
                self.random.choice((page.node_actions, page.node_actions, page.inspector, page.strip))
            )

    def _compute(self):
        if self.workspace.table:
            self._command("dataset")
            page = self.window.dataset.table_page
            page.editor.formula_requested.emit("")
            if self.random.random() < 0.5:
                self.note(formula := self.random.choice(FORMULAS))
                page.formula.formula.clear()
                QTest.keyClicks(page.formula.formula, formula)
            else:
                self._use_some(page.formula)
            self.rest()
            page.formula.save.click()

    def _set_costs(self):
        self._command("training")
        settings = self.window.training.settings
        settings.costs.fold.set_open(True)
        settings.scoring.set_open(True)
        self._use_some(self.random.choice((settings.costs, settings.scoring)))

    def _use_segments(self):
        self.window.training.show_page("rules")
        self.rest()
        self._use_some(self.window.training.rules_page)

    def _use_regions(self):
        self.window.training.show_page("tree")
        page = self.window.training.tree_page
        if not page.regions.isVisible():
            self._command("regions")
        self.rest()
        self._use_some(self.random.choice((page.regions, page.regions, page.view)))

    def _use_some(self, part):
        for _ in range(3):
            if not QApplication.activeModalWidget():
                use_any_control(part, self.random, self.note)
                self._turn_the_loop()

    def _undo(self):
        for _ in range(self.random.randint(1, 3)):
            self._command(self.random.choice(("undo", "undo", "redo")))

    def _cancel(self):
        self._command("cancel")

    def _predict(self):
        self._command("prediction")
        self._turn_the_loop()
        if self.workspace.model and (pages := self.window.prediction.pages):
            pages.switch.choose(self.random.randrange(3))
            use_any_control(pages, self.random, self.note)

    def _save(self):
        self._command(self.random.choice(("save", "save_as", "save_model", "save_table", "save_report")))

    def _resize(self):
        self.note("resize")
        self.window.resize(self.random.randint(1000, 1500), self.random.randint(650, 900))

    def _close(self):
        self._command(self.random.choice(("train", "tune", "compare", "save")))
        self._command("quit")
        if self.window.isVisible():
            self.rest()
        if not self.window.isVisible():
            self.leave()
            self._launch()
