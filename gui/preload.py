"""Loading what the user will need next, a piece at a time, whenever nothing else is running."""

import gc
import importlib
from collections import deque
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from engine.work import Watch
from gui.jobs import Jobs

_PAUSE_MILLISECONDS = 40


def _importing(*modules: str) -> Callable[[Watch], object]:
    return lambda watch: [importlib.import_module(module) for module in modules]


def _draw_a_chart(watch: Watch) -> None:
    from engine.diagram.chart import new_chart, render_chart
    from engine.diagram.palette import LIGHT

    render_chart(lambda colours: new_chart(colours)[0], LIGHT, None, 10, watch)


def _load_kernels(watch: Watch) -> None:
    from engine.learn.warm_up import warm_up

    warm_up(watch)


_STEPS = (
    _importing("gui.dataset.table_page", "gui.training.tab"),
    _importing("engine.table.reading", "gui.prediction.tab", "gui.prediction.pages"),
    _draw_a_chart,
    _load_kernels,
)


class Preloader(QObject):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._jobs = jobs
        self.waiting = deque(_STEPS)
        self._pause = QTimer(self, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._step_if_idle)
        self._pause.start()
        self._step()

    def _step_if_idle(self) -> None:
        if not self._jobs.running:
            self._step()

    def _step(self) -> None:
        # Modules live for ever. Frozen, they are spared the full collections, which stop every thread.
        self._jobs.run("preload", "", self.waiting.popleft(), lambda result: gc.freeze())
        if not self.waiting:
            self._pause.stop()
