"""The inspector, steps, changes by hand and the rules page: how long each takes, and stalls the window."""

import gc
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication, QTabWidget

from benchmarks.made_up import classes_of, noisy_numbers, table_of
from benchmarks.measure import Figure, seconds
from data.examples import load_example
from engine.evaluate.model import Validation
from engine.evaluate.training import train_model
from engine.learn.settings import Learner, Settings
from engine.learn.warm_up import warm_up
from engine.table.table import Table
from gui import theme
from gui.app import create_application
from gui.training.tree.mode import Mode
from gui.training.tree.page import TreePage
from gui.training.tree.rules import RulesPage
from gui.workspace import Workspace

LONGEST_STALL = 0.1


def timed(what: str, workspace: Workspace, act: Callable[[], object]) -> Figure:
    """From the action until no job is left, with the longest single turn of the event loop."""
    start = time.perf_counter()
    act()
    stall, quiet_turns = time.perf_counter() - start, 0
    while quiet_turns < 3:
        time.sleep(0.001)
        before = time.perf_counter()
        QApplication.processEvents()
        stall = max(stall, time.perf_counter() - before)
        quiet_turns = 0 if workspace.jobs.running else quiet_turns + 1
    taken = f"{seconds(time.perf_counter() - start)}, longest stall {seconds(stall)}"
    return Figure(what, taken, goal="stall ≤ 100 ms", met=stall <= LONGEST_STALL)


def tour(name: str, table: Table, settings: Settings) -> Iterator[Figure]:
    workspace, tabs = Workspace(), QTabWidget()
    page, rules = TreePage(workspace), RulesPage(workspace)
    tabs.addTab(page, "Tree")
    tabs.addTab(rules, "Rules")
    theme.dress(tabs)
    tabs.resize(1030, 640)
    tabs.show()
    workspace.open(table, settings)
    model = train_model(table, settings, Validation())
    assert model.tree is not None
    gc.freeze()  # as the application does once its libraries are loaded
    deep, slider = int(np.flatnonzero(~model.tree.is_leaf)[-1]), page.strip.steps.slider
    actions: dict[str, Callable[[], object]] = {
        "show the root": lambda: workspace.add_model(model),
        "another candidate": lambda: page.inspector.candidates.selectRow(1),
        "a deep node": lambda: page.show_node(deep),
        "its rows": page.inspector.rows_button.click,
        "the rules": lambda: tabs.setCurrentWidget(rules),
        "sort them": lambda: rules.sorter.activated.emit(3),
        "begin the steps": lambda: (tabs.setCurrentWidget(page), page.modes.choose(Mode.STEPS)),
        "the last step": lambda: slider.setValue(slider.maximum()),
        "begin by hand": lambda: (page.modes.choose(Mode.HAND), page.show_node(deep)),
        "prune": page.node_actions.prune.click,
        "split": page.node_actions.split.click,
    }
    for action, act in actions.items():
        yield timed(f"{name} ({len(model.tree):,} nodes): {action}", workspace, act)
    workspace.jobs.close()
    tabs.close()


def noisy(rows: int, columns: int) -> Table:
    x, score = noisy_numbers(rows, columns)
    return table_of(x, classes_of(score))


def run(tables: Path | None) -> Iterator[Figure]:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    create_application()
    warm_up()
    random = np.random.default_rng(0)
    levels = random.integers(0, 50_000, (200_000, 2)).astype(np.int32)
    yield from tour("Lenses", load_example("lenses").table, Settings(Learner.ID3))
    yield from tour("1,000,000 x 20", noisy(1_000_000, 20), Settings(prune=False, max_leaves=25_000))
    yield from tour("2,000 x 2,000", noisy(2_000, 2_000), Settings(prune=False))
    yield from tour(
        "50,000 levels",
        table_of(levels, classes_of(random.random(len(levels)))),
        Settings(Learner.ID3, max_depth=1),
    )
    many = table_of(
        random.integers(0, 20, (20_000, 2)).astype(np.int8), classes_of(random.random(20_000), 26)
    )
    yield from tour("26 classes", many, Settings(Learner.ID3))
    steps = np.arange(3_000)
    yield from tour(
        "Alternating classes",
        table_of(steps[:, None] + 0.5, (steps % 2).astype(np.int8)),
        Settings(prune=False),
    )
