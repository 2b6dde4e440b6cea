"""Can the tree be trusted? How often each of its splits recurs when it is trained on other rows."""

import math
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QAbstractItemView, QHeaderView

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
AT_A_TIME, SLOW_FIT = 6, 0.05  # resamples between showings, where a fit takes this many seconds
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

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.found: Stability | None = None
        self.back_button = button("Back", self.closed.emit, "arrow-left", role="quiet")
        self.verdict, self.summary = wrapping("heading"), wrapping(selectable=True)
        self.grid = Grid("The splits in resamples")
        self.grid.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.waiting = EmptyState("refresh", "", action="Try again", on_click=self.refresh)
        legend = column(wrapping("muted", LEGEND), margin=(12, 4, 12, 4))
        self._body = panel(column(column(self.summary, margin=12), (self.grid, 1), legend, gap=0), "paper")
        bar = panel(row(self.back_button, (self.verdict, 1), margin=(4, 6, theme.GAP, 6)), "bar")
        self.setLayout(column(bar, (self.waiting, 1), (self._body, 1), gap=0))
        self.follow(workspace.model_changed)
        workspace.opened.connect(self.closed)
        workspace.model_changed.connect(self._drop_outdated)
        self.grid.row_chosen.connect(lambda place: self._announce(place, is_opened=False))
        self.grid.activated.connect(lambda index: self._announce(index.row(), is_opened=True))

    def refresh(self) -> None:
        model = self._workspace.model
        if model is None or model.tree is None:
            self.closed.emit()
        elif not self._is_current():
            self._resample(model, None)
            self._wait("Resampling…", f"Training {RESAMPLES} more trees, each on two thirds of the table.")

    def _resample(self, model: Model, earlier: Stability | None) -> None:
        """A slow learner's results are shown as they come, and those so far outlast a Cancel."""
        done = len(earlier.roots) if earlier else 0
        count = min(done + AT_A_TIME, RESAMPLES) if model.fit_seconds > SLOW_FIT else RESAMPLES

        def go_on(found: Stability) -> None:
            self._show(model, found)
            if count < RESAMPLES:
                self._resample(model, found)

        self._workspace.jobs.run(
            JOB,
            "Training on resamples",
            lambda progress: stability_of(
                model, progress.part(done / RESAMPLES, count / RESAMPLES), count, earlier
            ),
            go_on,
            lambda cause: self._wait("The tree cannot be resampled", cause),
            None if earlier else lambda: self._wait("Cancelled", can_retry=True),
        )

    def _is_current(self) -> bool:
        model = self._workspace.model
        return bool(self.found and model and model.tree and model.tree.stats is self.found.tree.stats)

    def _drop_outdated(self) -> None:
        if not self._is_current():
            self._workspace.jobs.drop(JOB)
            self.found = None

    def _wait(self, title: str, text: str = "", can_retry: bool = False) -> None:
        self.verdict.setText("Can it be trusted?")
        self.waiting.set_text(title, text)
        self.waiting.button.setVisible(can_retry)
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
        self.grid.horizontalHeader().setSectionResizeMode(AMONG, QHeaderView.ResizeMode.Stretch)
        self.waiting.hide()
        self._body.show()

    def _announce(self, place: int, is_opened: bool) -> None:
        if self.found:
            self.node_chosen.emit(int(self.found.nodes[place]))
            if is_opened:
                self.node_opened.emit(int(self.found.nodes[place]))
