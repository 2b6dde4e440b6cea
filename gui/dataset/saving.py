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
    # The source is known by its name alone, since that is all that a project keeps of it.
    workspace, source = editor.workspace, Path(editor.table.name)
    name = f"{source.stem} {ending}".strip()
    if (path := ask_save_path(parent, "Save table", name, _FILE_KINDS, "tables")) is None:
        return
    workspace.tab_requested.emit("dataset")
    if path.exists() and source.name.casefold() in (path.name.casefold(), path.resolve().name.casefold()):
        editor.refused.emit(
            f"This table came from {source.name}, which is never changed. Choose another name."
        )
        return
    workspace.jobs.run(
        f"save {path}",
        f"Saving {path.name}",
        lambda watch: write(path, watch),
        lambda nothing: workspace.said.emit(f"Saved {path.name}"),
        editor.refused.emit,
    )
