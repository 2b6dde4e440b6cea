"""Conversions between Arrow, NumPy and Python. pyarrow's own import pandas, which takes half a second."""

from collections.abc import Collection, Iterator, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike

from engine.arrays import Array, Ints, Mask, offsets
from engine.work import NO_PROGRESS, Progress

Strings: TypeAlias = pa.StringArray  # with no nulls

FEW_TEXTS = 30  # Python is done with so few before a call to Arrow has begun
_BATCH = 10_000  # texts; neither Cancel nor another thread has to wait long for one


def strings(texts: Sequence[str]) -> Strings:
    joined = "".join(texts)
    parts = texts if joined.isascii() else [text.encode(errors="replace") for text in texts]
    return packed(
        joined.encode(errors="replace"), offsets(np.fromiter(map(len, parts), np.int64, len(parts)))
    )


def from_numpy(values: Array) -> pa.Array:
    """Numbers or truth values."""
    content = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(content)]
    )


def empty_array(count: int, dtype: DTypeLike = np.float64) -> Array:
    """In Arrow's memory, of which parsing a file leaves much free. NumPy would ask the system for more."""
    return np.frombuffer(pa.allocate_buffer(np.dtype(dtype).itemsize * count), dtype)


def to_numpy(values: pa.Array) -> Array:
    """Numbers or truth values with no nulls, as an array that may be read-only."""
    if values.type == pa.bool_():
        bits, end = np.frombuffer(values.buffers()[1] or b"", np.uint8), values.offset + len(values)
        return np.unpackbits(bits, count=end, bitorder="little")[values.offset :].view(bool)
    dtype = np.dtype(str(values.type))
    return np.frombuffer(values.buffers()[1] or b"", dtype, len(values), values.offset * dtype.itemsize)


def unpacked(texts: Strings) -> tuple[Array, Ints]:
    """The bytes of all the texts, end to end; and where each starts among them, and the last one ends."""
    _, bounds, content = texts.buffers()
    starts = np.frombuffer(bounds, np.int32, len(texts) + 1, 4 * texts.offset)
    content = np.frombuffer(content or b"", np.uint8)[starts[0] : starts[-1]]
    return content, starts - starts[0] if starts[0] else starts


def packed(content: Array | bytes, starts: Ints) -> Strings:
    """The reverse of `unpacked`."""
    buffers = [None, pa.py_buffer(starts.astype(np.int32, copy=False)), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.string(), len(starts) - 1, buffers)


def utf8_of(texts: Strings) -> Array:
    """The bytes of all the texts, end to end."""
    return unpacked(texts)[0]


def matches(texts: Strings, pattern: str) -> Mask:
    """Which texts hold a match of a regular expression, in RE2's syntax."""
    return to_numpy(pc.match_substring_regex(texts, pattern))


def are_among(texts: Strings, wanted: Collection[str]) -> Mask:
    if len(texts) <= FEW_TEXTS:
        return np.fromiter(map(set(wanted).__contains__, texts.to_pylist()), bool, len(texts))
    return to_numpy(pc.is_in(texts, value_set=strings(list(wanted))))


def selected(texts: Strings, which: Mask) -> Strings:
    if not which.any():  # the usual case in each column of a wide table, where a call to Arrow adds up
        return texts[:0]
    return texts if which.all() else texts.filter(from_numpy(which))


def replaced(texts: Strings, which: Mask, new: Strings) -> Strings:
    """`new` has one text for each that is replaced."""
    return pc.replace_with_mask(texts, from_numpy(which), new)


def in_batches(texts: Strings, progress: Progress = NO_PROGRESS) -> Iterator[list[str]]:
    for start in range(0, len(texts), _BATCH):
        progress.check()
        yield texts.slice(start, _BATCH).to_pylist()


def to_list(texts: Strings, progress: Progress = NO_PROGRESS) -> list[str]:
    return [text for batch in in_batches(texts, progress) for text in batch]
