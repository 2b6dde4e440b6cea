"""The licences of Treewright and of the libraries that it runs on."""

import re
from importlib import metadata

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QWidget

from gui.jobs import Jobs
from gui.theme import GAP
from gui.widgets.labels import code_view
from gui.widgets.layouts import row
from resources import RESOURCES

_LICENCE_FILE = re.compile(r"\.dist-info/.*(licen[cs]e|copying|notice)", re.IGNORECASE)
_REQUIRED_NAME = re.compile(r"[\w.-]+")


def libraries() -> list[metadata.Distribution]:
    """Treewright, then every installed package that it needs, directly or not."""
    found = [metadata.distribution("treewright")]
    for library in found:
        for requirement in library.requires or ():
            if "extra ==" not in requirement:
                installed = metadata.distributions(name=_REQUIRED_NAME.findall(requirement)[0])
                found += [each for each in installed if each.name not in {known.name for known in found}][:1]
    return found


def licence_texts() -> dict[str, str]:
    """By name: the packages' own texts, and those in resources/licences for what brings none."""
    ours, *others = libraries()
    texts = {library.name: _text_of(library) for library in others}
    for file in (RESOURCES / "licences").iterdir():
        texts[file.stem] = file.read_text(encoding="utf-8", errors="replace")
    return {"Treewright": _text_of(ours)} | {name: texts[name] for name in sorted(texts, key=str.casefold)}


def _text_of(library: metadata.Distribution) -> str:
    files = [file for file in library.files or () if _LICENCE_FILE.search(file.as_posix())]
    texts = [file.read_binary().decode(errors="replace") for file in files]
    named = library.metadata.get_all("License-Expression") or library.metadata.get_all("License") or []
    return "\n\n".join([f"{library.name} {library.version}", *(texts or named)])


class LicenceDialog(QDialog):
    def __init__(self, parent: QWidget, jobs: Jobs) -> None:
        super().__init__(parent)
        self.setWindowTitle("Licences")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.names, self.text = QListWidget(), code_view("Licence")
        self.names.setAccessibleName("Libraries")
        self.names.setFixedWidth(216)
        self.setLayout(row(self.names, (self.text, 1), margin=GAP))
        self.resize(960, 600)
        self.finished.connect(lambda: jobs.cancel("licences"))
        jobs.run("licences", "", lambda progress: licence_texts(), self._show)

    def _show(self, texts: dict[str, str]) -> None:
        self.names.currentTextChanged.connect(lambda name: self.text.setPlainText(texts[name]))
        self.names.addItems(list(texts))
        self.names.setCurrentRow(0)
