import multiprocessing
import os
import threading
import time

import numpy as np
import pytest

from engine import child
from engine.errors import Cancelled
from engine.work import NO_PROGRESS, Progress


def test_a_child_gets_arrays_whole_and_cancel_ends_it():
    numbers = np.random.default_rng(0).random((700_000, 2))  # several pieces
    for array in (numbers, np.asfortranarray(numbers), numbers[::3], numbers[:0]):
        assert np.array_equal(child.call(np.copy, (array,), NO_PROGRESS, is_quick=False), array)
    with pytest.raises(ValueError, match="invalid literal"):
        child.call(int, ("one",), NO_PROGRESS, is_quick=False)

    before, looks = len(multiprocessing.active_children()), iter([False, False, False, True])
    with pytest.raises(Cancelled):
        child.call(time.sleep, (1_000,), Progress(cancelled=lambda: next(looks)), is_quick=False)
    assert len(multiprocessing.active_children()) == before - 1


def test_cancel_does_not_wait_for_a_quick_call():
    started, may_end = threading.Event(), threading.Event()
    with pytest.raises(Cancelled):
        child.call(
            lambda: (started.set(), may_end.wait()), (), Progress(cancelled=started.is_set), is_quick=True
        )
    may_end.set()


def test_an_idle_child_exits_and_is_not_asked_again(monkeypatch):
    first = child.call(os.getpid, (), NO_PROGRESS, is_quick=False)
    monkeypatch.setattr(child, "KEPT_SECONDS", 0.0)
    fresh = child.call(os.getpid, (), NO_PROGRESS, is_quick=False)
    for process in multiprocessing.active_children():
        process.join(30)
    assert len({first, fresh, os.getpid()}) == 3 and not multiprocessing.active_children()
