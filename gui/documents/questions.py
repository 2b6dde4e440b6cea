"""The questions that stand between the user and losing or giving away something."""

from enum import Enum, auto

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from gui import theme

Role = QMessageBox.ButtonRole


class Choice(Enum):
    ACCEPT = auto()
    DISCARD = auto()
    CANCEL = auto()


def ask(
    parent: QWidget, question: str, detail: str, accept: str, discard: str = "", cancel: str = "Cancel"
) -> Choice:
    """`detail` must be our own words: Qt reads it as markup wherever it looks like some."""
    box = QMessageBox(parent)
    box.setWindowTitle("Treewright")
    box.setIconPixmap(theme.icon("warning", "warning").pixmap(32))
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    box.setInformativeText(detail)
    accepting = box.addButton(accept, Role.AcceptRole)
    discarding = box.addButton(discard, Role.DestructiveRole) if discard else None
    box.setEscapeButton(box.addButton(cancel, Role.RejectRole))
    box.setDefaultButton(accepting)
    theme.set_role(accepting, "primary")
    box.exec()
    clicked = box.clickedButton()
    box.deleteLater()
    if clicked is accepting:
        return Choice.ACCEPT
    return Choice.DISCARD if discard and clicked is discarding else Choice.CANCEL
