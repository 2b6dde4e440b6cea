"""Turns kernels into machine code on first need."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from engine.kernels.cache import configure_numba

Function = TypeVar("Function", bound=Callable[..., Any])

INTERPRETED_STEPS = 20_000  # about what Python does in the time that numba takes to load

# Without reference counts, passing arrays between helpers costs nothing.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_unregistered: list[Callable[..., Any]] = []
_lock = threading.Lock()
_compilations: list[None] = []  # one entry for each that is under way
_most_interpreted: ContextVar[float] = ContextVar("most_interpreted", default=INTERPRETED_STEPS)


@contextmanager
def compiled_only() -> Iterator[None]:
    """Within this block, on this thread, even the smallest job runs compiled."""
    token = _most_interpreted.set(-1)
    try:
        yield
    finally:
        _most_interpreted.reset(token)


def helper(function: Function) -> Function:
    """Mark a function that kernels call."""
    _unregistered.append(function)
    return function


def is_compiling() -> bool:
    """Whether numba is making machine code. Loading a kernel from the cache does not count."""
    return bool(_compilations)


@cache
def _follow_compilations() -> None:
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, started: object) -> None:
            _compilations.append(None)

        def on_end(self, ended: object) -> None:
            _compilations.pop()

    event.register("numba:compile", Listener())


class Kernel:
    """A function that runs compiled, or interpreted while that is the quicker way to an answer."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.interpreted = function
        self._dispatcher: Any = None

    def for_steps(self, steps: float) -> Callable[..., Any]:
        """The version to call for about this many inner steps."""
        is_loaded = self._dispatcher is not None and self._dispatcher.overloads
        return self.compiled if is_loaded or steps > _most_interpreted.get() else self.interpreted

    @property
    def compiled(self) -> Callable[..., Any]:
        with _lock:
            if self._dispatcher is None:
                configure_numba()
                import numba
                from numba.extending import register_jitable

                _follow_compilations()
                while _unregistered:
                    register_jitable(forceinline=True, **_OPTIONS)(_unregistered.pop())
                self._dispatcher = numba.njit(cache=True, nogil=True, **_OPTIONS)(self.interpreted)
        return self._dispatcher
