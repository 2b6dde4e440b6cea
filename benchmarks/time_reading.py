"""Opening a large table, against a bare pandas.read_csv. Each run has a process of its own."""

import csv
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure, costs, memory_in_use

ROWS, RUNS = 1_000_000, 7


def measure_here(who: str, path: Path) -> dict[str, float]:
    """Seconds, and added memory at its peak."""
    import pandas as pd

    from engine.explain.gains import column_gains
    from engine.learn.warm_up import warm_up
    from engine.table.reading import read_table

    def read(path: Path) -> None:
        if who == "ours":
            column_gains(read_table(path).table)
        else:
            pd.read_csv(path)

    # As in the window, which loads its libraries while the user chooses a file.
    warm_up()
    (tiny := path.with_name("tiny.csv")).write_text("a,b\n1,x\n2,y\n")
    read(tiny)
    before = peak = memory_in_use()
    worker = threading.Thread(target=read, args=[path])
    start = time.perf_counter()
    worker.start()
    while worker.is_alive():
        worker.join(0.005)
        peak = max(peak, memory_in_use())
    return {"seconds": time.perf_counter() - start, "memory": peak - before}


def measure(path: Path) -> list[dict[str, float]]:
    """Our figures and then pandas': the least time and the most memory, over runs that take turns."""
    runs: dict[str, list[dict[str, float]]] = {"ours": [], "pandas": []}
    for who in [*runs] * RUNS:
        command = [sys.executable, "-m", __name__, who, str(path)]
        runs[who].append(json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1])))
    return [
        {"seconds": min(run["seconds"] for run in each), "memory": max(run["memory"] for run in each)}
        for each in runs.values()
    ]


def opening(what: str, path: Path) -> Iterator[Figure]:
    size = path.stat().st_size
    ours, theirs = measure(path)
    yield costs(what, ours["seconds"], "pandas.read_csv", theirs["seconds"], at_most=3)
    ratio = ours["memory"] / size
    memory, file = f"{ours['memory'] / 1e6:.0f} MB", f"file {size / 1e6:.0f} MB"
    yield Figure("Memory added by that", memory, file, f"{ratio:.2f}x the file", "< 4x", ratio < 4)


def run(tables: Path | None) -> Iterator[Figure]:
    from benchmarks.made_up import write_mixed_table, write_numbers, write_survey

    with tempfile.TemporaryDirectory() as folder:
        write_mixed_table(path := Path(folder, "mixed.csv"), ROWS)
        yield from opening(f"Open a {ROWS:,} x 20 mixed CSV with its gains", path)
        write_mixed_table(path, ROWS, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\r\n")
        yield from opening("The same with every text in quotes, and Windows line ends", path)
        for kind, write in (("numbers", write_numbers), ("survey answers", write_survey)):
            seconds = []
            for columns in (500, 2_000):
                write(path, 1_000, columns)
                seconds.append(measure(path)[0]["seconds"])
            what = f"Open 1,000 x 2,000 {kind} with their gains"
            yield costs(what, seconds[1], "500 columns", seconds[0], at_most=5)


if __name__ == "__main__":
    print(json.dumps(measure_here(sys.argv[1], Path(sys.argv[2]))))
