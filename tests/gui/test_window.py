import gc
import sys
import threading
from collections import Counter

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, QSize, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QImage, QScreen
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLabel, QLineEdit, QMenu, QMessageBox

from engine.diagram.palette import DARK, LIGHT
from engine.errors import UserError
from gui import manual, preload, theme
from gui.actions import build_menus
from gui.error_report import ErrorDialog, ErrorReporter, log_path
from gui.preload import Preloader
from gui.viewer.guide import ReadingGuide
from gui.window import MainWindow

LEFT = Qt.MouseButton.LeftButton
CONTROL = Qt.KeyboardModifier.ControlModifier
TABLE = "sky,wind,play\n" + "sun,weak,yes\nsun,strong,yes\nrain,weak,no\nrain,strong,no\n" * 3


pytestmark = pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")  # its successor needs Qt 6.12


def drop(window, url):
    carried = QMimeData()
    carried.setUrls([url])
    how = (
        Qt.DropAction.CopyAction | Qt.DropAction.MoveAction,
        carried,
        LEFT,
        Qt.KeyboardModifier.ShiftModifier,
    )
    entering, dropping = QDragEnterEvent(QPoint(300, 300), *how), QDropEvent(QPointF(300, 300), *how)
    QApplication.sendEvent(window.windowHandle(), entering)
    if entering.isAccepted():
        QApplication.sendEvent(window.windowHandle(), dropping)
        assert dropping.dropAction() == Qt.DropAction.CopyAction
    return entering.isAccepted()


def submenu(window, title):
    menu = next(menu for menu in window.findChildren(QMenu) if menu.title().replace("&", "") == title)
    menu.aboutToShow.emit()
    first = len(menu.actions())
    menu.aboutToShow.emit()
    assert len(menu.actions()) == first
    return {action.text().replace("&", ""): action for action in menu.actions()}


def test_drop_train_and_find_the_file_again_among_the_recent(qtbot, window, workspace, settle, tmp_path):
    assert not any(window.commands[key].isEnabled() for key in ("train", "save", "export", "save_image"))
    assert not drop(window, QUrl("mailto:someone"))
    (path := tmp_path / "games.csv").write_text(TABLE)
    window.show_tab("prediction")
    assert drop(window, QUrl.fromLocalFile(path))
    settle()
    assert window.dataset.isVisible()
    qtbot.keyClick(window, Qt.Key.Key_T, CONTROL)
    settle()
    assert window.training.isVisible()
    assert window.show_tree().tree is workspace.model.tree
    assert all(window.commands[key].isEnabled() for key in ("save", "export", "save_image"))
    assert "games.csv" in submenu(window, "Open recent")


def test_the_first_request_to_train_builds_the_tab_and_trains_once(window, workspace, settle):
    next(iter(submenu(window, "Open example").values())).trigger()
    settle()
    workspace.train_requested.emit()
    settle()
    assert (window.tab_name, len(workspace.models)) == ("training", 1)


@pytest.mark.parametrize("trained", [False, True])
def test_every_command_on_offer_runs(window, workspace, settle, monkeypatch, trained):
    from PySide6.QtPrintSupport import QPrintDialog

    for dialog in (QDialog, QFileDialog, QMessageBox, QPrintDialog):
        monkeypatch.setattr(dialog, "exec", lambda dialog: 0)
    QApplication.clipboard().clear()
    window.dataset.open_example("tennis")
    settle()
    if trained:
        window.commands["train"].trigger()
    elsewhere = {"new", "quit", "manual", "add_to_desktop", "remove_from_desktop", "full_screen"}
    for key, command in window.commands.items():
        settle()
        if key not in elsewhere and (trained or key not in {"train", "tune", "compare"}):
            command.trigger()
        for dialog in window.findChildren(QDialog):
            dialog.close()
    assert workspace.model is not None
    assert not window.notices.texts


def test_saving_takes_in_what_is_being_typed(qtbot, window, settle, answer_dialog):
    window.dataset.open_example("tennis")
    settle()
    field, finished = QLineEdit(window.dataset), []
    field.editingFinished.connect(lambda: finished.append(field.text()))
    field.show()
    field.setFocus()
    qtbot.keyClicks(field, "half")
    answer_dialog(None)
    window.commands["save"].trigger()
    assert finished == ["half"]


def test_preloading_leaves_the_start_page_in_front(qtbot, window, settle, monkeypatch):
    monkeypatch.setattr(gc, "freeze", lambda: None)
    focused, preloader = window.focusWidget(), Preloader(window)
    qtbot.waitUntil(lambda: not preloader.waiting, timeout=60_000)
    settle()
    assert window.dataset.start_page.isVisible()
    assert window.focusWidget() is focused
    assert not vars(window)["training"].isVisible()


def test_no_two_commands_share_a_shortcut_or_a_letter(window):
    keys = Counter(key.toString() for action in window.commands.values() for key in action.shortcuts())
    assert max(keys.values()) == 1
    for menu in [window.menuBar(), *window.menuBar().findChildren(QMenu)]:
        letters = [
            action.text().split("&")[1][0].lower() for action in menu.actions() if "&" in action.text()
        ]
        assert len(letters) == len(set(letters)), letters


@pytest.mark.parametrize("way", ["button", "key"])
def test_the_status_bar_shows_progress_and_cancels(qtbot, window, workspace, way):
    stopped = threading.Event()

    def work(progress):
        progress.step(0.25)
        while not progress.cancelled():
            stopped.wait(0.005)
        stopped.set()

    workspace.jobs.run("slow", "Counting", work, pytest.fail)
    qtbot.waitUntil(lambda: window.status.progress.value() == 250)
    assert window.status.job_label.text() == "Counting"
    if way == "button":
        qtbot.mouseClick(window.status.cancel_button, LEFT)
    else:
        qtbot.keyClick(window, Qt.Key.Key_Escape)
    assert stopped.wait(30)
    assert not window.status.cancel_button.isVisible()


def test_a_failed_job_says_why_above_the_tabs(window, workspace, settle):
    def work(progress):
        raise UserError("The disk is full.")

    workspace.jobs.run("saving", "Saving", work, pytest.fail)
    settle()
    assert window.notices.texts == ["The disk is full."]


def test_the_appearance_is_chosen_and_remembered(window):
    try:
        submenu(window, "Appearance")["Dark"].trigger()
        assert (theme.choice(), theme.colours()) == ("dark", DARK)
        assert window.grab().toImage().pixelColor(window.width() // 2, 2).name() == DARK.surface
        assert theme.icon("stop").pixmap(96).toImage().pixelColor(48, 24).name() == DARK.text
    finally:
        submenu(window, "Appearance")["Light"].trigger()
    assert theme.icon("stop").pixmap(96).toImage().pixelColor(48, 24).name() == LIGHT.text


def test_the_size_is_remembered(window, workspace):
    window.resize(window.width(), 640)
    assert window.close()
    assert MainWindow(workspace, build_menus).height() == 640


@pytest.mark.qt_no_exception_capture
def test_the_first_window_leaves_room_for_its_frame(workspace, qtbot, monkeypatch):
    monkeypatch.setattr(QScreen, "availableSize", lambda screen: QSize(1366, 728))  # less the task bar
    window = MainWindow(workspace, build_menus)
    assert window.width() == 1280 and window.minimumSizeHint().height() <= window.height() <= 728 - 40


def test_a_training_that_waits_for_the_compiler_shows_a_guide(qtbot, window, workspace, settle, monkeypatch):
    import numba

    monkeypatch.setattr(preload, "PATIENCE_MILLISECONDS", 5)
    preload.FirstRun(window)
    window.dataset.open_example("loan")
    settle()
    window.show_tab("training")
    settle()
    gate = threading.Event()

    class HeldUp(numba.core.event.Listener):
        def on_start(self, event):
            gate.wait(30)

        def on_end(self, event):
            pass

    assert not preload.is_compiling()
    with numba.core.event.install_listener("numba:run_pass", HeldUp()):
        workspace.jobs.run("train", "Training", lambda progress: numba.njit(lambda: 1)(), lambda result: None)
        qtbot.waitUntil(lambda: window.findChild(ReadingGuide) is not None, timeout=30_000)
        assert window.findChild(ReadingGuide).isVisible()
        gate.set()
        settle()
    assert not any(guide.isVisible() for guide in window.findChildren(ReadingGuide))


def test_an_unexpected_error_is_shown_once_logged_and_loses_no_work(qtbot, show, settle, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    parent, kept = show(QLabel()), []
    ErrorReporter(parent, lambda: kept.append(True)).install()
    for _ in range(3):
        QTimer.singleShot(0, lambda: 1 / 0)
    qtbot.wait(1)  # in a real event loop: older PySide6 raises the error out of processEvents
    settle()
    (dialog,) = parent.findChildren(ErrorDialog)
    qtbot.mouseClick(dialog.copy_button, LEFT)
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    assert log_path().read_text(encoding="utf-8").count("ZeroDivisionError") == 1
    assert kept == [True]
    dialog.close()


def test_help_opens_the_manual_and_follows_its_links(window, settle, monkeypatch, tmp_path):
    picture = QImage(2000, 500, QImage.Format.Format_RGB32)
    picture.save(str(tmp_path / "wide.png"))
    (tmp_path / "manual.md").write_text(
        "# Manual\n\n![wide](wide.png)\n\n## Loan\n\n[More](limits.md#rows)\n"
    )
    (tmp_path / "limits.md").write_text("# Limits\n\n## Rows\n")
    monkeypatch.setattr(manual, "FIRST_PAGE", tmp_path / "manual.md")
    window.commands["manual"].trigger()
    settle()
    shown = window.findChild(manual.Manual)
    assert [shown.contents.item(row).text() for row in range(2)] == ["Manual", "Loan"]
    assert 720 <= shown.text.document().idealWidth() <= shown.text.viewport().width()
    shown.text.anchorClicked.emit(QUrl("limits.md#rows"))
    settle()
    assert shown.contents.currentItem().text() == "Rows"
    assert shown.text.toPlainText().startswith("Limits")

    window.commands["about"].trigger()
    about = window.findChildren(QDialog)[-1]
    assert any("Python 3." in label.text() for label in about.findChildren(QLabel))
    about.close()


def test_a_tall_tree_is_printed_upright_and_a_broad_one_across(window, settle, monkeypatch):
    from PySide6.QtPrintSupport import QPrintDialog

    offered = []
    monkeypatch.setattr(QPrintDialog, "exec", lambda box: offered.append(box.printer().pageLayout()))
    window.resize(1280, 800)
    for example in ("mushrooms", "tennis"):
        window.dataset.open_example(example)
        for command in ("train", "print"):
            settle()
            window.commands[command].trigger()
    assert [layout.orientation().name for layout in offered] == ["Portrait", "Landscape"]
