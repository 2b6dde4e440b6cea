"""One launch, in a process of its own, on a file or to the lenses tree. Prints when things were painted.

Times are seconds since the epoch, so that the parent can count the interpreter's own start too.
"""

import sys
import time
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow


class AfterPaint(QObject):
    def __init__(self, widget, then):
        super().__init__(widget)
        self.then = then
        widget.installEventFilter(self)
        widget.update()

    def eventFilter(self, widget, event):
        if event.type() == QEvent.Type.Paint:
            widget.removeEventFilter(self)
            QTimer.singleShot(0, self.then)
        return False


def bare(moments):
    application = QApplication([])
    window = QMainWindow()
    window.resize(1280, 800)
    AfterPaint(window, lambda: (moments.update(window=time.time()), application.exit()))
    window.show()
    application.exec()


def treewright(moments, pause=0, file=None):
    """`pause` is the milliseconds that the user takes before each of the two clicks. A file needs none."""
    from gui.app import create_application, open_window
    from gui.preload import Preloader

    application = create_application()
    window = open_window(application, file)
    workspace = window.workspace
    beats = []
    heart = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)

    def beat():
        beats.append(time.time())
        if (
            {"tree", "file"} & set(moments)
            and not workspace.jobs.running
            and not window.findChild(Preloader).waiting
        ):
            application.exit()

    def shown():
        moments["window"] = time.time()
        beat()
        heart.start()

    def trained():
        if workspace.model:
            AfterPaint(window.training.tree_page.view, lambda: moments.setdefault("tree", time.time()))

    heart.timeout.connect(beat)
    AfterPaint(window, shown)
    if file:
        workspace.opened.connect(lambda: moments.update(file=time.time()))
    else:
        window.started.connect(
            lambda: QTimer.singleShot(pause, lambda: window.dataset.open_example("lenses"))
        )
        workspace.opened.connect(lambda: QTimer.singleShot(pause + 20, workspace.train_requested.emit))
        workspace.model_changed.connect(trained)
    application.exec()
    moments["idle"] = time.time()
    moments["stall"] = max(after - before for before, after in zip(beats, beats[1:], strict=False))  # noqa: RUF007


if __name__ == "__main__":
    found = {}
    ways = {"bare": bare, "at once": treewright, "by hand": partial(treewright, pause=1000)}
    ways.get(sys.argv[1], partial(treewright, file=sys.argv[1]))(found)
    print(" ".join(f"{name}={moment}" for name, moment in found.items()))
