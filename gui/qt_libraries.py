"""Saying why no window can open on Linux, when Qt itself cannot."""

import os
import sys
from collections.abc import Mapping
from typing import NoReturn

# A library -> its package on Debian and Ubuntu, and on Fedora.
Libraries = Mapping[str, tuple[str, str]]
FOR_QT: Libraries = {
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
}
FOR_X11: Libraries = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}
_MESSAGE_TOOLS = (["zenity", "--error", "--text"], ["kdialog", "--error"], ["notify-send"], ["xmessage"])


def stop_if_missing(libraries: Libraries) -> None:
    """If one of these cannot be loaded, name every package that a window lacks, and end the program."""
    if sys.platform == "linux" and _missing(libraries):
        debian, fedora = zip(*_missing({**FOR_QT, **FOR_X11}), strict=True)
        _stop(
            "Treewright cannot open its window, because system libraries are missing. Install them with\n"
            f"  sudo apt install {' '.join(debian)}    (Debian, Ubuntu)\n"
            f"  sudo dnf install {' '.join(fedora)}    (Fedora)"
        )


def stop_for_want_of_a_window(qt_said: str) -> NoReturn:
    if sys.platform == "linux" and not _has_display():
        _stop("Treewright found no screen for its window. `treewright --help` lists what works without one.")
    stop_if_missing(FOR_X11)
    _stop(f"Treewright cannot open its window. {qt_said}")


def _has_display() -> bool:
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _missing(libraries: Libraries) -> list[tuple[str, str]]:
    import ctypes

    missing = []
    for library, packages in libraries.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(packages)
    return missing


def _stop(message: str) -> NoReturn:
    import shutil
    import subprocess

    print(message, file=sys.stderr, flush=True)
    if _has_display() and not os.isatty(2):  # after a double click nobody sees standard error
        tool = next((tool for tool in _MESSAGE_TOOLS if shutil.which(tool[0])), None)
        if tool:
            subprocess.Popen([*tool, message], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    os._exit(2)  # Qt aborts if its message handler returns
