"""What is remembered from one launch to the next."""

from PySide6.QtCore import QSettings

from gui.folders import settings_folder


def preferences() -> QSettings:
    return QSettings(str(settings_folder() / "preferences.ini"), QSettings.Format.IniFormat)
