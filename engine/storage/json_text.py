"""Strict JSON through msgspec, in short stretches so that a large file never holds up other threads."""

import codecs
import math
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import IO, Annotated, Any, Literal

import msgspec
import numpy as np

from engine.arrays import Array
from engine.storage.checks import Damage, require
from engine.words import clipped
from engine.work import NO_PROGRESS, Progress

STRIDE = 20_000  # items handled at a time
NOT_FINITE = {None: math.nan, "inf": math.inf, "-inf": -math.inf}  # strict JSON has no tokens for these
_NUMBERS_BETWEEN_CHECKS = 1_000
_MOST_ERROR_LETTERS = 120
_BETWEEN_ROWS = b"],\n["
_STRETCH_BYTES = 100_000
_ITEM_TYPES: dict[type, Any] = {
    np.float64: float | Literal["inf", "-inf"] | None,
    np.int64: Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)],
    np.bool_: bool,
}


def spelt(number: float) -> float | str | None:
    """A number as a file holds it: the reverse of NOT_FINITE."""
    return number if math.isfinite(number) else None if math.isnan(number) else str(number)


def valid_text(text: str) -> str:
    """With "?" for each half of a surrogate pair, which a file's name may hold but UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def stride_of(array: Array) -> int:
    """How many rows hold about STRIDE items."""
    return max(1, STRIDE // max(1, array[:1].size))


def write_json(data: Any, file: IO[bytes], progress: Progress = NO_PROGRESS) -> None:
    """Write indented JSON in which a NumPy array, or each row of one, takes one line."""
    arrays: list[Array] = []
    mark = secrets.token_hex()

    def set_aside(array: Array) -> str:
        arrays.append(array)
        return mark

    outline = msgspec.json.format(msgspec.json.encode(data, enc_hook=set_aside), indent=1)
    *leads, end = outline.split(f'"{mark}"'.encode())
    for lead, array in zip(leads, arrays, strict=True):
        file.write(lead + b"[")
        for piece in _items(array):
            progress.check()
            file.write(piece)
        file.write(b"]")
    file.write(end + b"\n")


def _items(array: Array) -> Iterator[bytes]:
    """The JSON between an array's outer brackets."""
    step = stride_of(array)
    for start in range(0, len(array), step):
        part = array[start : start + step]
        if part.dtype.kind == "f" and np.isinf(part).any():  # msgspec would write null, as it does for NaN
            part = np.vectorize(spelt, [object])(part)
        text = (b"," if start else b"") + msgspec.json.encode(part.tolist())[1:-1]
        yield text.replace(b",[", b",\n[") if array.ndim > 1 else text


@dataclass(frozen=True)
class _UnreadRows:
    """A long list of rows, one on each line, that `read_json` leaves for `read_array`."""

    content: bytes
    start: int  # of the first row
    end: int  # of the last

    def stretches(self) -> Iterator[bytes]:
        """Some rows at a time, each as a JSON list."""
        start = self.start
        while start < self.end:
            cut = self.content.find(_BETWEEN_ROWS, start + _STRETCH_BYTES, self.end)
            end = self.end if cut < 0 else cut + 1
            yield b"[" + self.content[start:end] + b"]"
            start = end + 1


def _without_long_rows(content: bytes) -> tuple[bytes, dict[str, _UnreadRows]]:
    """The JSON with a number in place of each long list of rows, and those lists by their numbers.

    No text holds a line break, so whatever lies between the quotes on either side of one is no text.
    """
    kept, rows, done, searched = [], {}, 0, 0
    while (line_end := content.find(_BETWEEN_ROWS, searched)) >= 0:
        before, after = content.rfind(b'"', 0, line_end) + 1, content.find(b'"', line_end)
        searched = len(content) if after < 0 else after
        start, end = content.find(b"[[", before, line_end), content.rfind(b"]]", line_end, searched)
        if start >= 0 and end - start > _STRETCH_BYTES:
            rows[token := f"0.{secrets.randbits(128)}"] = _UnreadRows(content, start + 1, end + 1)
            kept += [content[done:start], token.encode()]
            done = end + 2
    return b"".join([*kept, content[done:]]), rows


def read_json(content: bytes, progress: Progress = NO_PROGRESS) -> Any:
    """Plain data. A list of numbers in it is to be read by `read_array`."""
    content, rows = _without_long_rows(content.removeprefix(codecs.BOM_UTF8))
    turns = cycle(range(_NUMBERS_BETWEEN_CHECKS))

    def finite(token: str) -> object:  # a hook written in Python is where other threads get their turn
        if not next(turns):
            progress.check()
        require(math.isfinite(number := float(token)), "it holds a number that is too large")
        return rows.get(token, number)

    try:
        return msgspec.json.Decoder(float_hook=finite).decode(content)
    except msgspec.DecodeError as error:
        raise Damage(f"its JSON cannot be read ({error})") from None
    except UnicodeDecodeError:
        raise Damage("it is not UTF-8 text") from None
    except RecursionError:
        raise Damage("its lists are nested too deeply") from None


def _invalid(error: msgspec.DecodeError) -> Damage:
    return Damage(f"is not valid ({clipped(str(error), _MOST_ERROR_LETTERS)})")


def converted(data: Any, hint: Any) -> Any:
    """JSON data as a value of the type `hint`, which is one that msgspec knows."""
    try:
        return msgspec.convert(data, hint)
    except msgspec.ValidationError as error:
        raise _invalid(error) from None


def read_array(data: Any, dtype: type, progress: Progress) -> Array:
    """A JSON list, or list of rows, as an array of float64, int64 or bool. The list is used up."""
    if isinstance(data, _UnreadRows):
        return _read_rows(data, dtype, progress)
    require(type(data) is list, "is not a list")
    item: Any = _ITEM_TYPES[dtype]
    step = STRIDE
    if data and type(data[0]) is list:
        width = len(data[0])
        item = Annotated[list[item], msgspec.Meta(min_length=width, max_length=width)]
        step = stride_of(np.empty((1, width)))
    parts: list[Array] = []
    while data:  # from the end, freeing each stretch: freeing all at once would hold up other threads
        progress.check()
        parts.append(np.array(converted(data[-step:], list[item]), dtype))
        del data[-step:]
    return np.concatenate(parts[::-1]) if parts else np.empty(0, dtype)


def _read_rows(rows: _UnreadRows, dtype: type, progress: Progress) -> Array:
    item: Any = _ITEM_TYPES[dtype]
    decoder, parts, widths = msgspec.json.Decoder(list[list[item]]), list[Array](), set[int]()
    for text in rows.stretches():
        progress.check()
        try:
            stretch = decoder.decode(text)
        except msgspec.DecodeError as error:
            raise _invalid(error) from None
        widths.update(map(len, stretch))
        require(len(widths) == 1, "has rows of different lengths")
        parts.append(np.array(stretch, dtype))
    return np.concatenate(parts)
