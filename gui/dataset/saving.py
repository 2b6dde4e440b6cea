"""Saving rows to a file of the user's choice, which is never the file that they came from."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.work import Watch
from gui.dataset.editor import Editor
from gui.widgets.file_dialogs import ask_save_path

_FILE_KINDS = {"CSV": ["csv"], "Excel workbook": ["xlsx"]}


def save_rows(parent: QWidget, editor: Editor, ending: str, write: Callable[[Path, Watch], None]) -> None:
    """`ending` follows the table's name in the name that is offered."""
    workspace, source = editor.workspace, editor.source_path
    name = f"{source.stem if source else editor.table.name} {ending}".strip()
    if (path := ask_save_path(parent, "Save table", name, _FILE_KINDS, "tables")) is None:
        return
    workspace.tab_requested.emit("dataset")
    if source and path.exists() and source.exists() and path.samefile(source):
        editor.refused.emit(
            f"{path.name} is the file that this table came from, and is never changed. Choose another name."
        )
        return
    workspace.jobs.run(
        f"save {path}",
        f"Saving {path.name}",
        lambda watch: write(path, watch),
        lambda nothing: workspace.said.emit(f"Saved {path.name}"),
        editor.refused.emit,
    )
