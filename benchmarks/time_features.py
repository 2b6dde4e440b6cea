"""Every feature through the window and the command line, on tables of every shape."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from benchmarks.made_up import write_many_values, write_mixed_table, write_numbers
from benchmarks.measure import Figure, seconds
from benchmarks.waiting import Cost

TENTH, LARGE = "100,000 x 20", "1,000,000 x 20"
TABLES: dict[str, Callable[[Path], None]] = {
    "24 x 20": partial(write_mixed_table, rows=24),
    "10,000 x 20": partial(write_mixed_table, rows=10_000),
    TENTH: partial(write_mixed_table, rows=100_000),
    LARGE: partial(write_mixed_table, rows=1_000_000),
    "1,000 x 2,000": partial(write_numbers, rows=1_000, columns=2_000),
    "1,000 classes": partial(write_numbers, rows=10_000, columns=20, classes=1_000),
    "50,000 values": partial(write_many_values, rows=200_000, values=50_000),
}
COMMANDS = {
    "describe": "describe table.csv",
    "train": "train table.csv --save model.json",
    "predict": "predict model.json table.csv --output saved.csv",
    "export a picture": "export model.json tree.png --depth 3",
}
IDLE = "Nothing open"
LONGEST_STALL, LONGEST_STOPPING, TIME_GROWTH, MEMORY_GROWTH = 0.1, 0.5, 15, 11
ROOT = Path(__file__).parents[1]

Costs = dict[str, dict[str, list[Cost]]]  # by feature and table: the cancelled tries, then the whole run


def in_window(path: Path, tries_cancel: bool) -> Iterator[tuple[str, Cost]]:
    command = [sys.executable, "-m", "benchmarks.tour", str(path), *["--cancel"] * tries_cancel]
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "TREEWRIGHT_HOME": str(path.parent)}
    for line in subprocess.check_output(command, cwd=ROOT, env=environment).splitlines():
        name, *cost = json.loads(line)
        yield name, Cost(*cost)


def on_command_line(arguments: str, folder: Path) -> Cost:
    start, memory = time.perf_counter(), 0
    command = [sys.executable, str(ROOT / "main.py"), *arguments.split()]
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            memory = max(memory, process.memory_info().rss)
        time.sleep(0.005)
    assert process.returncode == 0, arguments
    return Cost(time.perf_counter() - start, memory)


def megabytes(memory: float) -> str:
    return f"{memory / 1e6:,.0f} MB"


def duration(runs: list[Cost]) -> str:
    if runs[-1].is_refused:
        return "refused"
    return "over " * (runs[-1].stopping is not None) + seconds(runs[-1].seconds)


def sheet(title: str, lines: dict[str, list[str]]) -> str:
    rows = [[title, *TABLES], ["---"] * (len(TABLES) + 1), *([name, *cells] for name, cells in lines.items())]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def sheets(window: Costs, commands: Costs) -> Iterator[str]:
    def peak(table: str, part: str) -> float:
        return max(getattr(run, part) for runs in window.values() for run in runs[table])

    times = {
        name: [duration(runs[table]) for table in TABLES] for name, runs in window.items() if name != IDLE
    }
    times["**Peak memory**"] = [megabytes(peak(table, "memory")) for table in TABLES]
    times["**Longest stall**"] = [seconds(peak(table, "stall")) for table in TABLES]
    yield sheet("In the window", times)
    yield sheet(
        "On the command line",
        {
            name: [f"{duration(runs[table])}, {megabytes(runs[table][-1].memory)}" for table in TABLES]
            for name, runs in commands.items()
        },
    )


def worst(what: str, values: dict[str, float], most: float, show: Callable[[float], str]) -> Iterator[Figure]:
    """The worst value, and every other that misses the goal."""
    ranked = sorted(values, key=values.__getitem__, reverse=True)
    for name in [name for name in ranked if values[name] > most] or ranked[:1]:
        yield Figure(f"{what}: {name}", show(values[name]), goal=f"≤ {show(most)}", met=values[name] <= most)


def goals(window: Costs, commands: Costs) -> Iterator[Figure]:
    tried = {f"{name}, {table}": runs for name, tables in window.items() for table, runs in tables.items()}
    stalls = {name: max(run.stall for run in runs) for name, runs in tried.items()}
    yield from worst("Longest stall", stalls, LONGEST_STALL, seconds)
    stops = {name: stop for name, runs in tried.items() if (stop := max(run.stopping or 0 for run in runs))}
    yield from worst(f"Slowest of {len(stops)} jobs to stop at Cancel", stops, LONGEST_STOPPING, seconds)

    finished = {
        name: (runs[TENTH][-1], runs[LARGE][-1])
        for name, runs in (window | commands).items()
        if runs[LARGE][-1].stopping is None and runs[LARGE][-1].seconds > 0.5
    }
    times = {name: large.seconds / tenth.seconds for name, (tenth, large) in finished.items()}
    yield from worst("Time for ten times the rows", times, TIME_GROWTH, "{:.3g}x".format)
    idle = window[IDLE][LARGE][-1].memory
    tenth, large = (
        max(runs[table][-1].memory for runs in window.values()) - idle for table in (TENTH, LARGE)
    )
    memory = {name: runs[LARGE][-1].memory / runs[TENTH][-1].memory for name, runs in commands.items()}
    memory["the window, above its own at rest"] = large / tenth
    yield from worst("Memory for ten times the rows", memory, MEMORY_GROWTH, "{:.3g}x".format)


def run(tables: Path | None) -> Iterator[Figure | str]:
    window: Costs = {}
    commands: Costs = {}
    for table, write in TABLES.items():
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, "table.csv"))
            for name, cost in in_window(path, tries_cancel=table == LARGE):
                window.setdefault(name, {}).setdefault(table, []).append(cost)
            for name, arguments in COMMANDS.items():
                commands.setdefault(name, {})[table] = [on_command_line(arguments, path.parent)]
    yield from sheets(window, commands)
    yield from goals(window, commands)
