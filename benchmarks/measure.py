"""What every benchmark shares: a timer, and the shape of a result."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """One line of the report. `met` is None where there is no goal."""

    what: str
    ours: str
    peer: str = ""
    ratio: str = ""
    goal: str = ""
    met: bool | None = None


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several runs, in seconds."""
    times = []
    for _ in range(repeats):
        gc.collect()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def seconds(time_taken: float) -> str:
    return f"{time_taken:.2f} s" if time_taken >= 1 else f"{time_taken * 1000:.3g} ms"


def faster(what: str, ours: float, peer_name: str, peer: float, at_least: float) -> Figure:
    ratio = peer / ours
    theirs = f"{peer_name} {seconds(peer)}"
    return Figure(what, seconds(ours), theirs, f"{ratio:.1f}x faster", f"≥ {at_least:g}x", ratio >= at_least)


def costs(what: str, ours: float, peer_name: str, peer: float, at_most: float) -> Figure:
    ratio = ours / peer
    theirs = f"{peer_name} {seconds(peer)}"
    return Figure(what, seconds(ours), theirs, f"{ratio:.2f}x the time", f"≤ {at_most:g}x", ratio <= at_most)
