"""Opening a large table, against a bare pandas.read_csv. Each run has a process of its own."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.measure import Figure, costs

ROWS = 1_000_000


def measure_here(who: str, path: Path) -> dict[str, float]:
    """Seconds, and added memory at its peak."""
    import pandas as pd  # not at the top, where the reader's child process would wait for it too

    from engine.learn.candidates import column_gains
    from engine.learn.warm_up import warm_up
    from engine.table.reading import read_table

    def open_with_gains() -> None:
        column_gains(read_table(path).table)

    warm_up()
    process = psutil.Process()
    before = peak = process.memory_info().rss
    worker = threading.Thread(target=open_with_gains if who == "ours" else lambda: pd.read_csv(path))
    start = time.perf_counter()
    worker.start()
    while worker.is_alive():
        worker.join(0.005)
        peak = max(peak, process.memory_info().rss)
    return {"seconds": time.perf_counter() - start, "memory": peak - before}


def measure(who: str, path: Path) -> dict[str, float]:
    """The least of each figure over three runs."""
    command = [sys.executable, "-m", __name__, who, str(path)]
    runs = [json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1])) for _ in range(3)]
    return {key: min(figures[key] for figures in runs) for key in runs[0]}


def run(tables: Path | None) -> Iterator[Figure]:
    from benchmarks.made_up import write_mixed_table

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "mixed.csv")
        write_mixed_table(path, ROWS)
        size = path.stat().st_size
        ours, theirs = measure("ours", path), measure("pandas", path)
    what = f"Open a {ROWS:,} x 20 mixed CSV with its gains"
    yield costs(what, ours["seconds"], "pandas.read_csv", theirs["seconds"], at_most=3)
    ratio = ours["memory"] / size
    memory, file = f"{ours['memory'] / 1e6:.0f} MB", f"file {size / 1e6:.0f} MB"
    yield Figure("Memory added by that", memory, file, f"{ratio:.2f}x the file", "< 4x", ratio < 4)


if __name__ == "__main__":
    print(json.dumps(measure_here(sys.argv[1], Path(sys.argv[2]))))
