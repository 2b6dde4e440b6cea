"""Asking for a file, starting from the folder last used for the same purpose."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QWidget

from gui.preferences import preferences

Filters = Mapping[str, Sequence[str]]  # a name for each kind of file -> its suffixes, or "*" for any
_LONGEST_NAME = 60


def ask_open_path(parent: QWidget, title: str, filters: Filters, folder: str = "tables") -> Path | None:
    dialog = _new_dialog(parent, title, filters, folder)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _answer(dialog, folder)


def ask_save_path(
    parent: QWidget, title: str, name: str, filters: Filters, folder: str = "results"
) -> Path | None:
    """The dialog adds the chosen kind's suffix itself, so its question about replacing is about that file."""
    dialog = _new_dialog(parent, title, filters, folder)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    suffixes = {
        caption: kinds[0].strip("*")
        for caption, kinds in zip(dialog.nameFilters(), filters.values(), strict=True)
    }
    known = [f".{suffix}" for kinds in filters.values() for suffix in kinds]
    stem, suffix = _safe_name(name, known)
    caption = next(
        (caption for caption in suffixes if f".{suffixes[caption]}" == suffix), next(iter(suffixes))
    )
    dialog.selectNameFilter(caption)
    dialog.setDefaultSuffix(suffixes[caption])
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes.get(chosen, "")))
    dialog.selectFile(stem + (suffix or f".{suffixes[caption]}".rstrip(".")))
    return _answer(dialog, folder)


def _safe_name(name: str, known_suffixes: Sequence[str]) -> tuple[str, str]:
    suffix = next((suffix for suffix in known_suffixes if name.lower().endswith(suffix)), "")
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]+', " ", name[: len(name) - len(suffix)])
    return stem[:_LONGEST_NAME].strip(" .") or "untitled", suffix


def _new_dialog(parent: QWidget, title: str, filters: Filters, folder: str) -> QFileDialog:
    remembered = (str(preferences().value(f"folders/{key}", "")) for key in (folder, "tables"))
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    start = next(
        (place for place in (*remembered, documents) if place and Path(place).is_dir()), str(Path.home())
    )
    dialog = QFileDialog(parent, title, start)
    dialog.setNameFilters([f"{name} ({' '.join(map(_pattern, kinds))})" for name, kinds in filters.items()])
    return dialog


def _pattern(suffix: str) -> str:
    return suffix if suffix == "*" else f"*.{suffix}"


def _answer(dialog: QFileDialog, folder: str) -> Path | None:
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path:
        preferences().setValue(f"folders/{folder}", str(path.parent))
    return path
