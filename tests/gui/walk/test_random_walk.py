"""A seeded random walk through the window, which fails on any exception, hang or stale result.

TREEWRIGHT_WALK=FIRST_SEED,SEEDS,STEPS makes it longer. Jobs end when they will, so a seed that failed may
take another way next time: the failure lists the last moves. With glibc, MALLOC_PERTURB_=165 makes a use
of freed memory crash at once.
"""

import os
import sys
from random import Random

import pytest
from PySide6.QtGui import QDesktopServices
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from tests.gui.walk.walker import Walker, in_event_loop

FIRST_SEED, SEEDS, STEPS = map(int, os.environ.get("TREEWRIGHT_WALK", "0,1,150").split(","))


@pytest.fixture
def walker(seed, qapp, tmp_path, monkeypatch):
    walker = Walker(Random(seed), tmp_path, patience=0.1 if "TREEWRIGHT_WALK" in os.environ else 0)
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: walker.errors.append(error))
    monkeypatch.setattr(QMessageBox, "exec", lambda box: walker.answer_box(box))
    monkeypatch.setattr(QFileDialog, "exec", lambda dialog: walker.answer_file_dialog(dialog))
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda dialog: [str(dialog.answer)])
    monkeypatch.setattr(QPrintDialog, "exec", lambda dialog: False)
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda address: False)
    qapp.clipboard().setText("size\tsold\n1\tyes\n5\tno\n")
    yield walker
    walker.leave()


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEEDS))
def test_a_random_walk(walker):
    try:
        for _ in range(STEPS):
            in_event_loop(walker.step)
        walker.rest()
    except Exception as error:
        error.add_note("After: " + " | ".join(walker.trail[-40:]))
        raise


@pytest.mark.parametrize("seed", [0])
def test_a_dialog_that_leads_to_a_file_dialog_outlives_its_signal(walker):
    walker.patience = 1
    walker.window.dataset.open_example("loan")
    walker.rest()
    for command in ("practice", "hand_in"):
        walker.window.commands[command].trigger()
        walker.rest()
    walker.dialog = QApplication.activeModalWidget()
    in_event_loop(walker.dialog.accept)
    walker.dialog = None
    walker.rest()
    assert any(move.startswith("Save the practice") for move in walker.trail)
