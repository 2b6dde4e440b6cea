"""Running a library call that cannot be interrupted in a child process, which Cancel can end."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from engine.errors import UserError
from engine.work import Watch

Result = TypeVar("Result")

_idle: SimpleQueue[tuple[BaseProcess, Any]] = SimpleQueue()  # kept, since a child takes a second to start


def _serve(pipe: Connection) -> None:
    while True:
        try:
            function, arguments = pipe.recv()
        except (EOFError, KeyboardInterrupt):
            return
        try:
            pipe.send((function(*arguments), None))
        except Exception as error:
            pipe.send((None, error))
        del arguments


def _child() -> tuple[BaseProcess, Any]:
    try:
        return _idle.get_nowait()
    except Empty:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        process.start()
        theirs.close()
        return process, ours


def call(
    function: Callable[..., Result], arguments: tuple[Any, ...], watch: Watch, *, is_quick: bool
) -> Result:
    """`function(*arguments)`: here if it is quick, and otherwise in a child."""
    watch.check()
    if is_quick:
        return function(*arguments)
    process, pipe = _child()
    try:
        pipe.send((function, arguments))
        while not pipe.poll(0.05):
            watch.check()
        result, error = pipe.recv()
    except BaseException as ended:
        process.kill()
        process.join()
        if isinstance(ended, EOFError | OSError):
            raise UserError("The work stopped unexpectedly, most likely for lack of memory.") from ended
        raise
    _idle.put((process, pipe))
    if error is not None:
        raise error
    return result
