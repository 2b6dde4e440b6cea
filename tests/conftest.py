import os
import time
from collections import deque

import pytest
from hypothesis import HealthCheck, settings

os.environ["QT_QPA_PLATFORM"] = "offscreen"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

PATIENCE = 60


@pytest.fixture(scope="session", autouse=True)
def warm_kernels():
    from engine.learn.warm_up import warm_up

    warm_up()


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    """Settings, recovery files and logs go to a folder of this test's own."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TREEWRIGHT_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def qapp(qapp):
    from gui import theme

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(theme, "choice", lambda: "light")
        theme.install(qapp)
    yield qapp
    qapp.clipboard().clear()  # the offscreen one would free its content after Python has ended, and crash


@pytest.fixture
def workspace(qapp, own_folders, monkeypatch):
    from PySide6.QtCore import QStandardPaths

    from gui.workspace import Workspace

    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda kind: str(own_folders))  # for Documents
    made = Workspace()
    yield made
    made.jobs.close()


@pytest.fixture
def settle(qapp, workspace):
    """Wait until no job runs and every visible page has caught up."""

    def wait():
        deadline, quiet_turns = time.monotonic() + PATIENCE, 0
        while quiet_turns < 4:
            qapp.processEvents()
            quiet_turns = 0 if workspace.jobs.running else quiet_turns + 1
            assert time.monotonic() < deadline, [job.key for job in workspace.jobs.running]
            time.sleep(0.001 if quiet_turns else 0.005)

    return wait


@pytest.fixture
def show(qtbot, settle):
    from gui import theme

    def shown(widget):
        theme.apply_style(widget)
        qtbot.addWidget(widget)
        widget.resize(1100, 700)
        widget.show()
        settle()
        return widget

    return shown


@pytest.fixture
def window(qtbot, workspace, settle):
    from PySide6.QtCore import QEvent
    from PySide6.QtWidgets import QApplication

    from gui.actions import build_menus
    from gui.window import MainWindow

    made = MainWindow(workspace, build_menus)
    made.show()
    made.activateWindow()
    settle()
    yield made
    workspace.jobs.close()
    made.hide()  # closing would ask about unsaved work
    made.deleteLater()
    QApplication.sendPostedEvents(made, QEvent.Type.DeferredDelete)


@pytest.fixture
def answer_dialog(monkeypatch):
    """Queue the path that the next file dialog returns, or None for Cancel."""
    from PySide6.QtWidgets import QFileDialog

    answers = deque()

    def run(dialog):
        assert answers, f"nothing answers the dialog {dialog.windowTitle()!r}"
        dialog.answer = answers.popleft()
        return dialog.answer is not None

    monkeypatch.setattr(QFileDialog, "exec", run)
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda dialog: [str(dialog.answer)])
    return answers.append


@pytest.fixture
def answer_box(monkeypatch):
    """Queue the text of the button to press in the next message box."""
    from PySide6.QtWidgets import QMessageBox

    answers = deque()

    def run(box):
        assert answers, f"nothing answers the question {box.text()!r}"
        buttons = {button.text().replace("&", ""): button for button in box.buttons()}
        buttons[answers.popleft()].click()
        return box.result()

    monkeypatch.setattr(QMessageBox, "exec", run)
    return answers.append
