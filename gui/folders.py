"""Where Treewright keeps its own files for this user."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

HOME_VARIABLE = "TREEWRIGHT_HOME"  # one folder for all of them: a portable copy, or a test


def settings_folder() -> Path:
    return _made(platformdirs.user_config_path("treewright", appauthor=False))


def data_folder() -> Path:
    return _made(platformdirs.user_data_path("treewright", appauthor=False))


def log_folder() -> Path:
    return _made(platformdirs.user_log_path("treewright", appauthor=False))


def _made(usual: Path) -> Path:
    folder = Path(os.environ.get(HOME_VARIABLE) or usual)
    with suppress(OSError):  # the window still opens for a user with no writable home
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
