"""Can the tree be trusted? How often each of its splits recurs when it is trained on other rows."""

import math
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractItemView

from engine.diagram.palette import tint
from engine.evaluate.model import Model
from engine.evaluate.stability import RESAMPLES, SHAKY, STEADY, Stability, only_threshold, stability_of
from engine.tree.conditions import MOST_NAMED
from gui import theme
from gui.widgets.buttons import button
from gui.widgets.grid import Grid
from gui.widgets.labels import wrapping
from gui.widgets.layouts import column, panel, row
from gui.widgets.pages import EmptyState, LazyPage
from gui.workspace import Workspace

JOB = "resample"
HEADERS = ("Among", "Splits on", "Rows", "Recurs", "", "Threshold (range)")
AMONG, RECURS, GRADE = 0, 3, 4
DEEPEST_INDENT = 8
SLOW_FIT = 0.05  # seconds, from which results are shown as they come
LEGEND = (
    "A split recurs where another tree asks most of its rows about the same column. "
    f"Steady is {STEADY:.0%} of the resamples or more, and shaky is under {SHAKY:.0%}. "
    "The range holds the middle 80% of their thresholds."
)


def _grade(share: float) -> tuple[str, str]:
    """A word for how often a split recurs, and its colour's name."""
    if share >= STEADY:
        return "steady", "good"
    return ("shaky", "danger") if share < SHAKY else ("varies", "warning")


def _cells(model: Model, found: Stability, place: int) -> tuple[str, ...]:
    assert model.paths is not None
    tree, node = found.tree, int(found.nodes[place])
    field, share = tree.schema.features[tree.column[node]], found.recurrence[place]

    shown = partial(field.show_rounded, digits=6)
    threshold = ", ".join(shown(cut) for cut in tree.thresholds(node) if math.isfinite(cut))
    if math.isfinite(only_threshold(tree, node)) and (ends := found.threshold_range(place)):
        span = " to ".join(dict.fromkeys(map(shown, ends)))
        threshold += f" ({span})" * (span != threshold)
    among = model.paths.edge(node).sentence(MOST_NAMED) if node else "every row"
    among = "   " * min(tree.node_depth[node] - 1, DEEPEST_INDENT) + "↳ " * (node > 0) + among
    times = f"{found.recurs[:, place].sum()} of {len(found.roots)}"
    return among, field.name, f"{tree.rows[node]:,.0f}", times, _grade(share)[0], threshold


class StabilityPanel(LazyPage):
    closed = Signal()
    node_chosen = Signal(int)
    node_opened = Signal(int)
    _found_more = Signal(object)  # from the job's threads: the Stability so far

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.found: Stability | None = None
        self.back_button = button("Back", self.closed.emit, "arrow-left", role="quiet")
        self.verdict, self.summary = wrapping("heading"), wrapping(selectable=True)
        self.again = button("Start again", self._resample, tip=f"Train all {RESAMPLES} trees", role="link")
        self.grid = Grid("The splits in resamples")
        self.grid.horizontalHeader().setStretchLastSection(True)
        self.grid.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.waiting = EmptyState("refresh", "", action="Try again", on_click=self._resample)
        legend = column(wrapping("muted", LEGEND), margin=(12, 4, 12, 4))
        self._body = panel(column(column(self.summary, margin=12), (self.grid, 1), legend, gap=0), "paper")
        bar = panel(row(self.back_button, (self.verdict, 1), self.again, margin=(4, 6, theme.GAP, 6)), "bar")
        self.setLayout(column(bar, (self.waiting, 1), (self._body, 1), gap=0))
        self.follow(workspace.model_changed)
        self._found_more.connect(self._show_so_far, Qt.ConnectionType.QueuedConnection)
        workspace.opened.connect(self.closed)
        workspace.model_changed.connect(self._drop_outdated)
        self.grid.row_chosen.connect(lambda place: self._announce(place, is_opened=False))
        self.grid.activated.connect(lambda index: self._announce(index.row(), is_opened=True))

    def refresh(self) -> None:
        model = self._workspace.model
        if model is None or model.tree is None:
            self.closed.emit()
        elif not self._is_of_model(self.found):
            self._resample()

    def _resample(self) -> None:
        """A slow learner's results are shown as they come, and those so far outlast a Cancel."""
        model = self._workspace.model
        assert model is not None
        self.found = None
        announce = self._found_more.emit if model.fit_seconds > SLOW_FIT else None
        self._workspace.jobs.run(
            JOB,
            "Training on resamples",
            lambda progress: stability_of(model, progress, announce),
            partial(self._show, model),
            partial(self._wait, "The tree cannot be resampled"),
            lambda: self.again.show() if self.found else self._wait("Cancelled", can_retry=True),
        )
        self._wait("Resampling…", f"Training {RESAMPLES} more trees, each on two thirds of the table.")

    def _show_so_far(self, found: Stability) -> None:
        model = self._workspace.model
        if model and self._is_of_model(found) and self._workspace.jobs.is_running(JOB):
            self._show(model, found)

    def _is_of_model(self, found: Stability | None) -> bool:
        """Whether it is about the splits of the tree on show, whatever that tree's decision rule."""
        model = self._workspace.model
        return bool(found and model and model.tree and model.tree.stats is found.tree.stats)

    def _drop_outdated(self) -> None:
        if not self._is_of_model(self.found):
            self._workspace.jobs.drop(JOB)
            self.found = None

    def _wait(self, title: str, text: str = "", can_retry: bool = False) -> None:
        self.verdict.setText("Can it be trusted?")
        self.waiting.set_text(title, text)
        self.waiting.button.setVisible(can_retry)
        self.again.hide()
        self._body.hide()
        self.waiting.show()

    def _show(self, model: Model, found: Stability) -> None:
        self.found = found
        rows = [_cells(model, found, place) for place in range(len(found.nodes))]

        def fill(place: int, column: int) -> str | None:
            colours = theme.colours()
            tone = getattr(colours, _grade(found.recurrence[place])[1])
            return tint(tone, colours, 0.16) if column in (RECURS, GRADE) else None

        def tip(place: int, column: int) -> str:
            assert model.paths is not None
            return model.paths.rule_text(found.nodes[place]) if column == AMONG else rows[place][column]

        so_far = f" (After {len(found.roots)} of {RESAMPLES} resamples.)" * (len(found.roots) < RESAMPLES)
        self.verdict.setText(f"Can it be trusted? {found.verdict()}{so_far}")
        self.summary.setText(found.summary())
        self.grid.show_cells(
            HEADERS,
            len(rows),
            lambda place, column: rows[place][column],
            (2, RECURS),
            fill=fill,
            tip=tip,
        )
        self.waiting.hide()
        self._body.show()

    def _announce(self, place: int, is_opened: bool) -> None:
        if self.found:
            self.node_chosen.emit(int(self.found.nodes[place]))
            if is_opened:
                self.node_opened.emit(int(self.found.nodes[place]))
