"""The rows of one segment, to read and to save."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.arrays import Floats, Ints
from engine.evaluate.model import Model
from engine.evaluate.segments import segment_rows
from engine.explain.context import label_if_slow
from engine.export.segments import save_segment_rows
from engine.table.table import Table
from engine.tree.conditions import MOST_NAMED
from engine.words import clipped, counted
from gui import theme
from gui.training.parts import columns_by_use
from gui.widgets.buttons import button
from gui.widgets.file_dialogs import TABLES_TO_SAVE, ask_save_path
from gui.widgets.grid import Grid, show_rows
from gui.widgets.labels import wrapping
from gui.widgets.layouts import column, panel, row
from gui.workspace import Workspace

JOB = "list a segment's rows"
LONGEST_RULE = 300


class SegmentRowsPanel(QWidget):
    closed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._found: tuple[Table, Ints, Floats] | None = None
        self._name = ""
        self.title, self.grid = wrapping(selectable=True), Grid("The segment's rows")
        self.back_button = button("Back", self.closed.emit, "arrow-left", role="quiet")
        self.save_button = button("Save rows…", self._save, "save")
        bar = row(self.back_button, (self.title, 1), self.save_button, margin=(4, 6, theme.GAP, 6))
        self.setLayout(column(panel(bar, "bar"), (self.grid, 1), gap=0))

    def show_leaf(self, model: Model, leaf: int) -> None:
        assert model.tree is not None and model.paths is not None and model.evaluation is not None
        table, number = model.evaluation.table, model.tree.rule_numbers[leaf]
        rule = f"Rule {number:,}: {clipped(model.paths.rule_text(leaf, MOST_NAMED), LONGEST_RULE)}"
        self._name = f"{Path(table.name).stem} rule {number}"

        def show(found: tuple[Ints, Floats]) -> None:
            rows, parts = found
            self._found = table, rows, parts
            shared = int((parts < 1).sum())
            blended = f" {shared:,} of them are shared with other rules, for a blank or a new value."
            self.title.setText(
                f"{rule} · {counted(len(rows), 'row')} of {table.name}.{blended * (shared > 0)}"
            )
            show_rows(self.grid, columns_by_use(model, table), rows)
            self.save_button.setEnabled(True)

        self.title.setText(rule)
        self.grid.clear_cells()
        self.save_button.setEnabled(False)
        label = label_if_slow(model, "Finding the segment's rows")
        self._workspace.jobs.run(
            JOB, label, lambda _: segment_rows(model, leaf), show, self.title.setText, self.closed.emit
        )

    def _save(self) -> None:
        found = self._found
        if found and (path := ask_save_path(self, "Save the segment's rows", self._name, TABLES_TO_SAVE)):
            self._workspace.writer.write(path, lambda progress: save_segment_rows(path, *found, progress))
