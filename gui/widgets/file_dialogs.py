"""Asking for a file, starting from the folder last used for the same purpose, or else for any.

Never ask from the signal of a dialog that has closed and deletes itself. The system's file dialog delivers
events with no event loop of Qt's, so the other would be deleted while its own code is running.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from engine.io.options import TABLE_SUFFIXES
from gui.preferences import preferences
from gui.recent import recent_files

Filters = Mapping[str, Sequence[str]]  # a name for each kind of file -> its suffixes, or "*" to open any
TABLES_TO_OPEN: Filters = {"Tables": TABLE_SUFFIXES, "All files": ["*"]}
TABLES_TO_SAVE: Filters = {"CSV": ["csv"], "Excel workbook": ["xlsx"]}
_LONGEST_NAME = 60


def ask_open_path(parent: QWidget, title: str, filters: Filters, folder: str = "tables") -> Path | None:
    dialog = _new_dialog(parent, title, filters, folder)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _answer(dialog, folder)


def ask_save_path(
    parent: QWidget, title: str, name: str, filters: Filters, folder: str = "results"
) -> Path | None:
    """A name that ends in none of the offered suffixes gets that of the chosen kind."""
    dialog = _new_dialog(parent, title, filters, folder)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    kinds = dict(zip(dialog.nameFilters(), filters.values(), strict=True))
    known = [f".{suffix}" for suffixes in filters.values() for suffix in suffixes]
    stem, suffix = _safe_name(name, known)
    dialog.selectNameFilter(next((kind for kind in kinds if suffix[1:] in kinds[kind]), next(iter(kinds))))
    # With a choice of kinds the name has no suffix, since not every system's dialog would change it.
    dialog.selectFile(stem + known[0] if len(kinds) == 1 else stem)
    path = _answer(dialog, folder)
    if path is None or path.suffix.lower() in known:
        return path
    chosen = kinds.get(dialog.selectedNameFilter(), [known[0][1:]])[0]
    path = path.with_name(f"{path.name}.{chosen}")
    return path if not path.exists() or _may_replace(parent, path) else None


def unused_paths(name: str, suffix: str) -> Iterator[Path]:
    """Where a result can be saved without asking, since it replaces nothing."""
    place = next((place for place in _likely_folders("results") if os.access(place, os.W_OK)), Path.home())
    stem = _safe_name(name, ())[0]
    paths = (place / f"{stem}{f' {number}' * (number > 1)}.{suffix}" for number in count(1))
    return (path for path in paths if not os.path.lexists(path))


def _may_replace(parent: QWidget, path: Path) -> bool:
    """The dialog asked only about the name as it was typed."""
    box = QMessageBox(QMessageBox.Icon.Warning, "Treewright", "", QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{path.name} already exists. Replace it?")
    replace = box.addButton("Replace", QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.exec()
    box.deleteLater()
    return box.clickedButton() is replace


def _safe_name(name: str, known_suffixes: Sequence[str]) -> tuple[str, str]:
    suffix = next((suffix for suffix in known_suffixes if name.lower().endswith(suffix)), "")
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]+', " ", name[: len(name) - len(suffix)])
    return stem[:_LONGEST_NAME].strip(" .") or "untitled", suffix


def _likely_folders(folder: str) -> list[Path]:
    remembered = (str(preferences().value(f"folders/{key}", "")) for key in (folder, "last", "tables"))
    beside_last_file = (str(path.parent) for path in recent_files()[:1])
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    places = (*remembered, *beside_last_file, documents)
    return [Path(place) for place in places if place and Path(place).is_dir()]


def _new_dialog(parent: QWidget, title: str, filters: Filters, folder: str) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(next(iter(_likely_folders(folder)), Path.home())))
    dialog.setNameFilters([f"{name} ({' '.join(map(_pattern, kinds))})" for name, kinds in filters.items()])
    return dialog


def _pattern(suffix: str) -> str:
    return suffix if suffix == "*" else f"*.{suffix}"


def _answer(dialog: QFileDialog, folder: str) -> Path | None:
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path:
        for key in (folder, "last"):
            preferences().setValue(f"folders/{key}", str(path.parent))
    return path
