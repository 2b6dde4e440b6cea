"""Running a library call that cannot be interrupted in a child process, which Cancel can end."""

import multiprocessing
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from engine.errors import UserError
from engine.work import POLL_SECONDS, Progress, in_own_thread

Result = TypeVar("Result")

_PIECE_BYTES = 2**22
# A child takes a second to start and holds 200 MB. So an idle one is reused for this long, and then exits.
KEPT_SECONDS = 20.0
_idle: SimpleQueue[tuple[BaseProcess, Any, float]] = SimpleQueue()  # child, pipe, time of last use


def _pieces(buffer: memoryview) -> Iterator[memoryview]:
    return (buffer[start : start + _PIECE_BYTES] for start in range(0, len(buffer), _PIECE_BYTES))


def _serve(pipe: Connection, patience: float) -> None:
    """The child's whole life: it answers requests until none has come for `patience` seconds."""
    with suppress(EOFError, OSError, KeyboardInterrupt):
        pipe.send("ready")
        while True:
            pipe.send(_outcome(pipe))
            pipe.send("ready")
            if not pipe.poll(patience):
                return


def _outcome(pipe: Connection) -> tuple[object, Exception | None]:
    request, sizes = pipe.recv()
    arrays = [memoryview(bytearray(size)) for size in sizes]
    for array in arrays:
        for piece in _pieces(array):
            pipe.recv_bytes_into(piece)
    try:
        function, arguments = pickle.loads(request, buffers=arrays)
        return function(*arguments), None
    except Exception as error:
        return None, error


def _send(pipe: Connection, request: object, progress: Progress) -> None:
    """Arrays go in pieces. Copying a large one whole would hold up every thread, and Cancel with them."""
    arrays: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(request, protocol=5, buffer_callback=arrays.append)
    pipe.send((rest, [len(array.raw()) for array in arrays]))
    for array in arrays:
        for piece in _pieces(array.raw()):
            progress.check()
            pipe.send_bytes(piece)


def _receive(pipe: Connection, progress: Progress) -> Any:
    while not pipe.poll(POLL_SECONDS):
        progress.check()
    return pipe.recv()


def _child() -> tuple[BaseProcess, Any]:
    """A recently used child, or else a new one, and the pipe to it."""
    with suppress(Empty):
        while True:
            process, pipe, last_used = _idle.get_nowait()
            if time.monotonic() - last_used < KEPT_SECONDS and process.is_alive():
                return process, pipe
            _end(process)
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs, 2 * KEPT_SECONDS), daemon=True)
    process.start()
    theirs.close()
    return process, ours


def _end(process: BaseProcess) -> None:
    process.kill()
    process.join()


def call(
    function: Callable[..., Result], arguments: tuple[Any, ...], progress: Progress, *, is_quick: bool
) -> Result:
    """`function(*arguments)`: in a thread if it takes a second or two at most, else in a child process."""
    if is_quick:
        return in_own_thread(partial(function, *arguments), progress)
    progress.check()
    process, pipe = _child()
    try:
        _receive(pipe, progress)  # sending would block until the child is ready
        _send(pipe, (function, arguments), progress)
        result, error = _receive(pipe, progress)
    except BaseException as ended:
        _end(process)
        if isinstance(ended, EOFError | OSError):
            raise UserError("The work stopped unexpectedly, most likely for lack of memory.") from ended
        raise
    _idle.put((process, pipe, time.monotonic()))
    if error is not None:
        raise error
    return result
