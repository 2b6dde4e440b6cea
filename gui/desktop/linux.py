"""A desktop entry, an icon and a file type, as freedesktop.org specifies them."""

import re
import shutil
import subprocess
from pathlib import Path
from string import Template

import platformdirs

from engine.files import write_text
from resources import APP_ICON, RESOURCES

_ENTRY = "applications/treewright.desktop"
_FILE_TYPE = "mime/packages/treewright.xml"
_ICON = "icons/hicolor/scalable/apps/treewright.svg"


def add(launcher: Path) -> None:
    home, templates = platformdirs.user_data_path(), RESOURCES / "launchers"
    entry = Template((templates / "treewright.desktop").read_text(encoding="utf-8"))
    for place, text in {
        _ENTRY: entry.substitute(launcher=_quoted(launcher)),
        _FILE_TYPE: (templates / "treewright.xml").read_text(encoding="utf-8"),
        _ICON: APP_ICON.read_text(encoding="utf-8"),
    }.items():
        (home / place).parent.mkdir(parents=True, exist_ok=True)
        write_text(home / place, text)
    _announce(home)


def remove() -> None:
    home = platformdirs.user_data_path()
    for place in (_ENTRY, _FILE_TYPE, _ICON):
        (home / place).unlink(missing_ok=True)
    _announce(home)


def _quoted(program: Path) -> str:
    """One argument of an Exec line, which is escaped once as an argument and again as a string."""
    argument = re.sub(r'["`$\\]', r"\\\g<0>", str(program))
    string = argument.replace("\\", "\\\\").replace("\n", "\\n").replace("%", "%%")
    return string if re.fullmatch(r"[\w./-]+", string) else f'"{string}"'


def _announce(home: Path) -> None:
    for tool, folder in (("update-mime-database", "mime"), ("update-desktop-database", "applications")):
        if shutil.which(tool) and (home / folder).is_dir():
            subprocess.run([tool, home / folder], capture_output=True, check=False)
