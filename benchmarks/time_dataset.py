"""The Dataset tab on a long table and a wide one: scrolling, and each job with its longest stall."""

import gc
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication

from benchmarks.made_up import classes_of, noisy_numbers, table_of
from benchmarks.measure import Figure, seconds
from engine.learn.warm_up import warm_up
from engine.table.schema import Field, Kind
from engine.table.table import Column, Table
from gui import theme
from gui.app import create_application
from gui.dataset.tab import DatasetTab
from gui.workspace import Workspace

FRAME, STALL, FRAMES, VALUES = 0.016, 0.1, 50, 50_000


def made_up(rows: int, columns: int) -> Table:
    """Numbers, but for a first column of up to 50,000 categories."""
    x, score = noisy_numbers(rows, columns - 2)
    table, levels = table_of(x, classes_of(score)), min(rows, VALUES)
    field = Field("many", Kind.CATEGORICAL, tuple(f"value {code:05}" for code in range(levels)))
    return replace(table, columns=(Column(field, np.arange(rows, dtype=np.int32) % levels), *table.columns))


def until_shown(workspace: Workspace, act: Callable[[], object]) -> tuple[float, float]:
    """The time until every job has ended, charts included, and the longest turn of the event loop."""
    start = last = time.perf_counter()
    act()
    stall, quiet_turns = 0.0, 0
    while quiet_turns < 3:
        QApplication.processEvents()
        quiet_turns = 0 if workspace.jobs.running else quiet_turns + 1
        time.sleep(0.001)
        now = time.perf_counter()
        stall, last = max(stall, now - last), now
    return last - start, stall


def figures(workspace: Workspace, tab: DatasetTab, table: Table) -> Iterator[Figure]:
    page, size = tab.table_page, f"{table.row_count:,} x {len(table.columns):,}"
    sheet = page.rows.sheet

    def delete_a_row() -> None:
        sheet.selectRow(1)
        page.rows.commands.delete_rows()

    jobs: dict[str, Callable[[], object]] = {
        "show with gains and charts": lambda: workspace.open(table),
        "edit a cell": lambda: sheet.cells.setData(sheet.cells.index(1, 1), "2.5"),
        "delete a row": delete_a_row,
        "sort": lambda: page.rows.sort("x1", False),
        "select every cell": sheet.selectAll,
        "summary": lambda: page.pages.setCurrentWidget(page.summary),
        "list the most values": lambda: page.editor.values_requested.emit("many"),
        "label encoding": lambda: page.pages.setCurrentWidget(page.encoded),
        "one-hot encoding": lambda: page.encoded.encoding.choose(1),
    }
    for name, act in jobs.items():
        taken, stall = until_shown(workspace, act)
        ours = f"{seconds(taken)}, longest stall {seconds(stall)}"
        yield Figure(f"{size}: {name}", ours, goal="stall ≤ 100 ms", met=stall <= STALL)
    page.encoded.encoding.choose(0)
    until_shown(workspace, lambda: page.pages.setCurrentWidget(page.rows))
    start = time.perf_counter()
    for step in range(FRAMES):
        sheet.verticalScrollBar().setValue(step * table.row_count // FRAMES)
        sheet.repaint()
    frame = (time.perf_counter() - start) / FRAMES
    yield Figure(f"{size}: a frame of scrolling", seconds(frame), goal="≤ 16 ms", met=frame <= FRAME)


def run(tables: Path | None) -> Iterator[Figure]:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    create_application()
    warm_up()
    workspace = Workspace()
    tab = DatasetTab(workspace)
    theme.dress(tab)
    tab.resize(1280, 700)
    tab.show()
    until_shown(workspace, lambda: tab.open_example("lenses"))  # fonts and matplotlib are loaded once
    gc.freeze()  # as the application does once its libraries are loaded
    for rows, columns in ((1_000_000, 20), (1_000, 2_000)):
        yield from figures(workspace, tab, made_up(rows, columns))
