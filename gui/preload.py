"""Loading what the user will need next while nothing else runs, and covering the first run's wait."""

import importlib
from collections import deque
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from data.examples import EXAMPLES
from engine.kernels.compiler import is_compiling
from engine.work import Progress
from gui.window import MainWindow

_PAUSE_MILLISECONDS = 40
PATIENCE_MILLISECONDS = 500  # before a training that waits for the compiler shows the guide
_TRAINING = "train"  # the job's key


def _read_a_table(progress: Progress) -> None:
    """The first reading loads chardet's models and compiles the reader's patterns."""
    from engine.table.reading import read_table

    read_table(EXAMPLES[0].path)


def _draw_a_chart(progress: Progress) -> None:
    from engine.diagram.chart import render_chart
    from engine.diagram.palette import LIGHT
    from engine.diagram.table_charts import gain_chart

    render_chart(
        lambda colours: gain_chart([("a", 1)], "b", 1, None, colours, "{}{}".format),
        LIGHT,
        None,
        96,
        progress,
    )


def _load_kernels(progress: Progress) -> None:
    from engine.learn.warm_up import warm_up

    warm_up(progress)


def _import_for_learners(progress: Progress) -> None:
    """scikit-learn, which would double the time of a first comparison."""
    from engine.learn.learners import LEARNERS

    for module in (module for description in LEARNERS for module in description.imports):
        importlib.import_module(module)


class Preloader(QObject):
    """Takes one step at a time, and only while no job is running."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._jobs = window.workspace.jobs
        self._import("gui.dataset.table_page")
        # Widgets are built on the UI thread, and take twice as long beside a job: so before the long jobs.
        self.waiting: deque[Callable[[], object]] = deque(
            [
                lambda: window.dataset.table_page,
                lambda: self._run(_read_a_table),
                lambda: self._import("gui.training.tab"),
                lambda: window.unplaced_training,
                lambda: window.training,
                lambda: self._import("gui.prediction.pages"),
                lambda: window.prediction.build_pages(),
                lambda: self._run(_draw_a_chart),
                lambda: self._run(_load_kernels),
                lambda: self._run(_import_for_learners),
            ]
        )
        self._pause = QTimer(self, interval=_PAUSE_MILLISECONDS, singleShot=True)
        self._pause.timeout.connect(self._step_if_idle)
        self._pause.start()

    def _step_if_idle(self) -> None:
        if not self._jobs.running:
            self.waiting.popleft()()
        if self.waiting:
            self._pause.start()

    def _import(self, module: str) -> None:
        self._run(lambda progress: importlib.import_module(module))

    def _run(self, work: Callable[[Progress], object]) -> None:
        self._jobs.run("preload", "", work, lambda result: None)


class FirstRun(QObject):
    """Covers the empty model pages with a guide to reading a tree while training waits for the compiler."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._jobs = window, window.workspace.jobs
        self._patience = QTimer(self, interval=PATIENCE_MILLISECONDS)
        self._patience.timeout.connect(self._show_guide)
        self._jobs.changed.connect(self._follow_jobs)

    def _follow_jobs(self) -> None:
        if not self._jobs.is_running(_TRAINING):
            self._patience.stop()
        elif not self._patience.isActive():
            self._patience.start()

    def _show_guide(self) -> None:
        if self._window.workspace.model is None and is_compiling():
            from gui.viewer.guide import ReadingGuide

            if not self._window.findChild(ReadingGuide):
                ReadingGuide(self._window.training.pages, self._jobs, _TRAINING).show()
