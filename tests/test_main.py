import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
HEAVY = {"numpy", "pandas", "pyarrow", "matplotlib", "numba", "scipy", "sklearn"}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Linux's libraries and displays")


def python(*arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name} | variables
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=120)


def test_the_welcome_page_needs_nothing_heavy():
    script = """
import sys
from gui.app import MainWindow, Workspace, build_menus, create_application
application = create_application()
window = MainWindow(Workspace(), build_menus)
window.started.connect(application.exit)
window.show()
application.exec()
print(*sys.modules)
"""
    loaded = set(python("-c", script).stdout.split())
    assert "gui.dataset.tab" in loaded
    assert not loaded & HEAVY


def test_closing_does_not_wait_for_work_that_cannot_be_stopped():
    script = """
import time
from engine.work import in_parallel
from gui import app

def begin(window, file):
    window.workspace.jobs.run("deaf", "Working", lambda watch: in_parallel(time.sleep, [900, 900]), print)
    window.close()

app._begin = begin
raise SystemExit(app.run(None))
"""
    ran = python("-c", script)
    assert ran.returncode == 0 and "Traceback" not in ran.stderr


@pytest.mark.parametrize(("rows", "loads_numba"), [(15_000, False), (70_000, True)])
def test_a_small_tree_predicts_a_modest_file_without_the_compiler(tmp_path, rows, loads_numba):
    lines = [f"{row % 3}.5,{'abc'[row % 3]}\n" for row in range(rows)]
    (table := tmp_path / "few.csv").write_text("".join(["x,y\n", *lines[:12]]))
    python("main.py", "train", table, "--learner", "cart", "--save", model := tmp_path / "model.json")
    table.write_text("".join(["x,y\n", *lines]))
    ran = python("-X", "importtime", "main.py", "predict", model, table)
    assert len(ran.stdout.splitlines()) == rows + 1
    assert ("numba" in ran.stderr) == loads_numba


def test_the_command_line_starts_without_qt():
    ran = python("-X", "importtime", "main.py", "--help")
    assert "describe" in ran.stdout
    assert "PySide6" not in ran.stderr


@on_linux
@pytest.mark.parametrize(
    ("library", "package"), [("libEGL.so.1", "libegl1"), ("libxcb-cursor.so.0", "libxcb-cursor0")]
)
def test_a_missing_library_is_named_by_its_package(tmp_path, library, package):
    (tmp_path / library).write_text("not a library")
    unused_socket = str(tmp_path / "no-screen")
    ran = python(
        "main.py",
        LD_LIBRARY_PATH=str(tmp_path),
        QT_QPA_PLATFORM="xcb",
        WAYLAND_DISPLAY=unused_socket,
        PATH="",
    )
    assert ran.returncode == 2
    assert package in ran.stderr.split("sudo apt install")[1].split()
    assert "Traceback" not in ran.stderr


@on_linux
def test_no_screen_gets_one_line():
    ran = python("main.py", QT_QPA_PLATFORM="xcb")
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1)
    assert "no screen" in ran.stderr
