"""The Encoded page: the table as the numbers that scikit-learn's learners are given."""

from pathlib import Path

from engine.io.limits import MOST_CELLS
from engine.io.writing import cell_text, write_rows
from engine.table.output import EncodedSheet, label_mapping, label_sheet, one_hot_sheet
from engine.table.table import Table
from engine.words import counted
from engine.work import Progress
from gui.dataset.editor import TableEditor, save_rows
from gui.theme import GAP
from gui.widgets.buttons import Segmented, button
from gui.widgets.grid import Grid
from gui.widgets.labels import ElidedLabel
from gui.widgets.layouts import column, row, splitter
from gui.widgets.pages import LazyPage

_NOTHING = EncodedSheet((), ())
_JOB = "encode"


class EncodedPage(LazyPage):
    def __init__(self, editor: TableEditor) -> None:
        super().__init__()
        self._editor = editor
        self._sheet = self._mapping = _NOTHING
        self.encoding = Segmented(("Labels", "One-hot"), "Encoding")
        self.shape = ElidedLabel(role="muted")
        self.grid, self.mapping = Grid("Encoded rows"), Grid("The label of each value")
        self.mapping.horizontalHeader().setStretchLastSection(True)
        self.save_mapping = button("Save mapping…", lambda: self._save(self._mapping, "label mapping"))
        self.save = button(
            "Save…", lambda: self._save(self._sheet, "one-hot" if self.encoding.index else "labels"), "save"
        )
        top = row(self.encoding, (self.shape, 1), self.save_mapping, self.save, margin=(GAP, 6, GAP, 6))
        self.setLayout(column(top, (splitter(self.grid, self.mapping, sizes=(600, 300)), 1), gap=0))
        self.follow(editor.changed, self.encoding.chosen)

    def refresh(self) -> None:
        table, is_one_hot = self._editor.table, self.encoding.index == 1

        def work(progress: Progress) -> tuple[EncodedSheet, EncodedSheet]:
            return (
                (one_hot_sheet(table), _NOTHING) if is_one_hot else (label_sheet(table), label_mapping(table))
            )

        self._show(table, _NOTHING, _NOTHING)
        self.mapping.setVisible(not is_one_hot)
        self.save_mapping.setVisible(not is_one_hot)
        self._editor.workspace.jobs.run(_JOB, "", work, lambda sheets: self._show(table, *sheets))

    def _show(self, table: Table, sheet: EncodedSheet, mapping: EncodedSheet) -> None:
        self._sheet, self._mapping = sheet, mapping
        self.grid.show_cells(
            sheet.header,
            sheet.row_count,
            lambda place, part: cell_text(sheet.columns[part], place),
            range(len(sheet.header)),
            lambda place: f"{place + 1:,}",
        )
        self.mapping.show_cells(
            mapping.header,
            mapping.row_count,
            lambda place, part: cell_text(mapping.columns[part], place),
            (2,),
        )
        self.save.setEnabled(sheet.row_count > 0)
        self.save_mapping.setEnabled(mapping.row_count > 0)
        features = counted(len(sheet.header) - bool(table.target), "feature column")
        shape = f"{counted(sheet.row_count, 'row')} × {features}{', then the target' * bool(table.target)}"
        self.shape.setText(shape if sheet.header else "")

    def _save(self, sheet: EncodedSheet, ending: str) -> None:
        def write(path: Path, progress: Progress) -> None:
            write_rows(path, sheet.header, sheet.columns, progress)

        if sheet.row_count * len(sheet.header) > MOST_CELLS:
            self._editor.refused.emit(
                f"This would be over {MOST_CELLS:,} cells. Ignore the columns with the most values."
            )
        else:
            save_rows(self, self._editor, ending, write)
