import threading

import pytest
import shiboken6
from PySide6.QtWidgets import QLabel

from engine.evaluate.model import Method, Validation
from engine.evaluate.training import train_model
from engine.files import write_text
from engine.learn.settings import Learner, Settings
from engine.table.edits import rename_column
from gui import workspace as module
from tests.tables import make_table


def test_a_large_table_keeps_only_its_latest_undo_steps(workspace, monkeypatch):
    monkeypatch.setattr(module, "UNDO_BYTES", 2000)
    tables = [make_table({"x": [step] * 100}) for step in range(6)]  # 800 bytes each
    workspace.open(tables[0])
    for table in tables[1:]:
        workspace.change_table(table, "Edit")
    while workspace.history.canUndo():
        workspace.history.undo()
    assert workspace.table is tables[3]
    while workspace.history.canRedo():
        workspace.history.redo()
    assert workspace.table is tables[5]


@pytest.mark.parametrize("name", ["size", "pet"])
def test_the_second_file_follows_a_renamed_column_and_its_undoing(workspace, name):
    table = make_table({"size": ["big", "small"] * 4, "pet": ["dog", "cat"] * 4})
    second = make_table({"size": ["big", "small", "small", "big"], "pet": ["dog", "cat", "cat", "cat"]})
    chosen = Validation(Method.SECOND_FILE, test_table=second)
    workspace.open(table, Settings(Learner.ID3), chosen)
    workspace.change_table(rename_column(table, name, "other"), "Rename")
    assert train_model(workspace.table, workspace.settings, workspace.validation).estimate.score == 0.75
    workspace.history.undo()
    assert workspace.validation == chosen


def test_a_failed_save_does_not_drop_the_one_behind_it(workspace, settle, tmp_path):
    problems, paths = [], [tmp_path / "gone" / "first.txt", tmp_path / "second.txt"]
    for path in paths:
        workspace.writer.write(
            path, lambda progress, path=path: write_text(path, "text"), failed=problems.append
        )
    settle()
    assert len(problems) == 1 and paths[1].read_text() == "text"


def test_a_superseded_job_is_never_heard_from(workspace, settle):
    heard, release = [], threading.Event()
    workspace.jobs.run("key", "First", lambda progress: release.wait() and "first", heard.append)
    workspace.jobs.run("key", "Second", lambda progress: "second", heard.append)
    release.set()
    settle()
    assert heard == ["second"]


@pytest.mark.qt_no_exception_capture
def test_a_job_that_breaks_releases_its_page_and_reports(workspace, qtbot):
    released = []
    with qtbot.capture_exceptions() as errors:
        workspace.jobs.run(
            "key", "Work", lambda progress: 1 / 0, print, cancelled=lambda: released.append(True)
        )
        qtbot.waitUntil(lambda: bool(errors))
    assert (released, errors[0][0]) == ([True], ZeroDivisionError)


def test_a_deleted_widget_gets_no_result(workspace, settle):
    class Asker(QLabel):
        def take(self, text):
            heard.append(text)
            self.setText(text)

    heard, gone, staying = [], Asker(), Asker()
    workspace.jobs.run("gone", "", lambda progress: "late", gone.take)
    workspace.jobs.run("staying", "", lambda progress: "in time", staying.take)
    shiboken6.delete(gone)
    settle()
    assert heard == ["in time"]


def test_the_column_chosen_for_time_follows_a_rename_and_its_undoing(workspace):
    table = make_table({"day": [1.5, 2.5], "y": ["a", "b"]})
    workspace.open(table, validation=Validation(time="day"))
    workspace.change_table(rename_column(table, "day", "when"), "Rename")
    assert workspace.validation.time == "when"
    workspace.history.undo()
    assert workspace.validation.time == "day"


def test_a_job_that_never_checks_in_still_pauses_for_a_window_that_is_behind(workspace, settle, monkeypatch):
    allocating, asked = threading.Event(), []

    def is_behind(jobs):
        if allocating.is_set() and threading.current_thread().name == "import":
            asked.append(True)
            return len(asked) < 3
        return False

    def work(progress):
        allocating.set()
        return len([[] for _ in range(10_000)])

    monkeypatch.setattr(type(workspace.jobs), "_is_behind", property(is_behind))
    results = []
    workspace.jobs.run("import", "", work, results.append)
    settle()
    assert results == [10_000] and len(asked) >= 3
