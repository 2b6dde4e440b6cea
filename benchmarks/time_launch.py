"""From starting the process to the window, and to the lenses tree. Uses the screen, if there is one."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.made_up import write_mixed_table
from benchmarks.measure import Figure, costs, seconds
from engine.evaluate.model import Validation
from engine.evaluate.training import train_model
from engine.learn.settings import Settings
from engine.storage.project import Project
from engine.storage.saved_files import save_model, save_project
from engine.table.reading import read_table

REPEATS = 5


def launch(what: str, caches: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home:
        environment = {
            **os.environ,
            "TREEWRIGHT_HOME": home,
            "XDG_CACHE_HOME": caches,
            "MPLCONFIGDIR": caches,
        }
        if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(environment):
            environment["QT_QPA_PLATFORM"] = "offscreen"
        command = [sys.executable, "-m", "benchmarks.launch_probe", what]
        start = time.time()
        said = subprocess.check_output(command, env=environment, text=True, timeout=180)
    moments = {name: float(value) for name, value in (pair.split("=") for pair in said.split())}
    return {name: value if name == "stall" else value - start for name, value in moments.items()}


def files_in(folder: Path) -> dict[str, Path]:
    """A table, a model of it and a project with both, to double-click."""
    files = {"table": folder / "a.csv", "model": folder / "a.json", "project": folder / "a.treewright"}
    write_mixed_table(files["table"], 10_000)
    table = read_table(files["table"]).table
    model = train_model(table, Settings(), Validation())
    save_model(model, files["model"])
    save_project(Project(table, model.settings, model.validation, (model,), model), files["project"])
    return files


def within(what: str, time_taken: float, goal: float) -> Figure:
    return Figure(what, seconds(time_taken), goal=f"≤ {seconds(goal)}", met=time_taken <= goal)


def run(tables: Path | None) -> Iterator[Figure]:
    for package in ("data", "engine", "gui"):  # as an installer does
        compileall.compile_dir(Path(__file__).parent.parent / package, quiet=1)
    with tempfile.TemporaryDirectory() as caches:
        first = launch("at once", caches)
        pairs = [(launch("bare", caches), launch("at once", caches)) for _ in range(REPEATS)]
        by_hand = launch("by hand", caches)
        on_files = {kind: launch(str(path), caches) for kind, path in files_in(Path(caches)).items()}
    with tempfile.TemporaryDirectory() as caches:
        first_by_hand = launch("by hand", caches)
    bare = median(peer["window"] for peer, _ in pairs)
    usual = {name: median(ours[name] for _, ours in pairs) for name in first}
    yield costs("Window visible", usual["window"], "bare PySide6 window", bare, 4)
    for name, at_once, paced, goal in (
        ("Launch", usual, by_hand, 1.5),
        ("First launch", first, first_by_hand, 5),
    ):
        yield within(f"{name} to the lenses tree, clicking at once", at_once["tree"], goal)
        yield within(f"{name}: longest stall, clicking at once", at_once["stall"], 0.1)
        yield within(f"{name}: longest stall, a second before each click", paced["stall"], 0.1)
    for kind, moments in on_files.items():
        yield within(f"Launch on a {kind} of 10,000 rows: longest stall", moments["stall"], 0.1)
    yield Figure("First launch: all loaded and compiled, behind the window", seconds(first["idle"]))
