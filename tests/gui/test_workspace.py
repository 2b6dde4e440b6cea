import threading

import pytest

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


def test_a_superseded_job_is_never_heard_from(workspace, settle):
    heard, release = [], threading.Event()
    workspace.jobs.run("key", "First", lambda watch: release.wait() and "first", heard.append)
    workspace.jobs.run("key", "Second", lambda watch: "second", heard.append)
    release.set()
    settle()
    assert heard == ["second"]


@pytest.mark.qt_no_exception_capture
def test_a_job_that_breaks_releases_its_page_and_reports(workspace, qtbot):
    released = []
    with qtbot.capture_exceptions() as errors:
        workspace.jobs.run("key", "Work", lambda watch: 1 / 0, print, cancelled=lambda: released.append(True))
        qtbot.waitUntil(lambda: bool(errors))
    assert (released, errors[0][0]) == ([True], ZeroDivisionError)
