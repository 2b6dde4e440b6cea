"""The Help menu: the manual, the desktop's list of applications, and About."""

import platform
from importlib.metadata import version

from PySide6.QtCore import Qt, qVersion
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QDialog, QLabel, QWidget

from gui import desktop
from gui.licences import LicenceDialog
from gui.manual import Manual
from gui.theme import GAP
from gui.widgets.buttons import button
from gui.widgets.labels import Label
from gui.widgets.layouts import STRETCH, column, row
from gui.workspace import Workspace
from resources import APP_ICON


def versions() -> str:
    system = f"Qt {qVersion()} · {platform.system()} {platform.machine()}"
    return f"Treewright {version('treewright')} · Python {platform.python_version()} · {system}"


def show_manual(window: QWidget, workspace: Workspace) -> None:
    manual = window.findChild(Manual) or Manual(window, workspace.jobs)
    manual.show()
    manual.raise_()
    manual.activateWindow()


def add_to_desktop(workspace: Workspace) -> None:
    workspace.jobs.run(
        "desktop", "Adding Treewright", lambda progress: desktop.add(), workspace.status_message.emit
    )


def remove_from_desktop(workspace: Workspace) -> None:
    workspace.jobs.run(
        "desktop", "Removing Treewright", lambda progress: desktop.remove(), workspace.status_message.emit
    )


def show_about(window: QWidget, workspace: Workspace) -> None:
    about = QDialog(window)
    about.setWindowTitle("About Treewright")
    about.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    picture = QLabel()
    picture.setPixmap(QIcon(str(APP_ICON)).pixmap(80, 80))
    credit = (
        "Free software under the MIT licence. Your tables never leave this computer.\n"
        "Built on Qt for Python (LGPL 3), NumPy, Apache Arrow, Numba, scikit-learn and Matplotlib."
    )
    words = column(
        Label("Treewright", "title"),
        Label("Decision trees that explain themselves."),
        Label(credit, "muted"),
        Label(versions(), "muted", selectable=True),
        row(
            button("Licences", lambda: LicenceDialog(about, workspace.jobs).open()),
            STRETCH,
            button("Close", about.close),
        ),
    )
    about.setLayout(row(column(picture, STRETCH), words, gap=2 * GAP, margin=3 * GAP))
    about.open()
