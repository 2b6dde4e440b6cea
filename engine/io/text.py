"""A text file or a paste, held once: as UTF-8 bytes, which Arrow parses where they lie."""

import codecs
import io
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa

from engine import topics
from engine.arrays import Array, Ints
from engine.cached import cached_property
from engine.errors import UserError
from engine.io.arrow import Strings, from_numpy, matches, to_numpy
from engine.io.cells import quoted
from engine.io.charset import ENCODINGS, SELF_EVIDENT, encoding_of
from engine.io.limits import MOST_LINE_LENGTH
from engine.messages import Message
from engine.words import listed
from engine.work import Progress, in_parallel

_JSON_START = re.compile(r'\s*(?:(?:\[\s*)?\{\s*"|\[\s*\[)')
_FOREIGN_WORD = re.compile(r"[A-Za-z]{0,20}[^\0-\x7f](?:[A-Za-z]|[^\0-\x7f]){0,20}")
_WORDS_SHOWN = 3
_LF, _CR = b"\n\r"
_PIECE = 2**20  # bytes that are worked on at a time, so that no step is long
_START = 2**22  # bytes
_ROOM = 2  # bytes after a text, for the end of its last line and one empty line


class Text:
    """Lines that each end with `\\n`. One empty line follows them in `buffer`, and is no part of the text."""

    def __init__(self, buffer: pa.Buffer, encoding: str | None, progress: Progress) -> None:
        """`buffer` is writable UTF-8 with any line ends, and `_ROOM` after it. `encoding` was its file's."""
        content = np.frombuffer(buffer, np.uint8)
        first, end = _without_marks(content[:-_ROOM])
        content[end] = 0  # so that a last `\r` is seen to stand alone
        end = first + _unify_line_ends(content[first:], end - first, progress)
        content[end : end + _ROOM] = _LF
        end += end > first and content[end - 1] != _LF
        self.buffer, self.encoding = buffer.slice(first, end + 1 - first), encoding
        self.content: Array = content[first:end]
        self._progress = progress.quiet()

    @staticmethod
    def of(blocks: Iterable[str], encoding: str | None, progress: Progress) -> "Text":
        """From consecutive parts of the text."""
        stream = pa.BufferOutputStream()
        for block in blocks:
            progress.check()
            stream.write(block.encode(errors="replace"))
        stream.write(bytes(_ROOM))
        return Text(stream.getvalue(), encoding, progress)

    @cached_property
    def start(self) -> str:
        """Enough of the text to tell its format and dialect by."""
        return str(self.content[:_START].data, "utf-8", "ignore")

    @property
    def is_json(self) -> bool:
        return bool(_JSON_START.match(self.start))

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, _decoded(self.content, "utf-8")))

    @cached_property
    def line_starts(self) -> Ints:
        """Where each line starts in `content`, and then where the last one ends."""

        def starts_in(first: int) -> Ints:
            # Line ends are few, so looking for them eight at a time takes half as long.
            eights = np.packbits(self.content[first : first + _PIECE] == _LF)
            found = np.flatnonzero(eights != 0)
            bits = np.flatnonzero(np.unpackbits(eights[found]).view(bool))
            return 8 * found[bits >> 3] + (bits & 7) + (first + 1)

        pieces = range(0, len(self.content), _PIECE)
        return np.concatenate([[0], *in_parallel(starts_in, pieces, self._progress)])

    @cached_property
    def _block_starts(self) -> list[int]:
        marks = np.append(np.arange(0, len(self.content), _PIECE // 8), len(self.content))
        return list(dict.fromkeys(self.line_starts[np.searchsorted(self.line_starts, marks)].tolist()))

    def blocks(self) -> Iterator[str]:
        """The text in parts of whole lines."""
        for first, end in pairwise(self._block_starts):
            yield str(self.content[first:end].data, "utf-8")

    def lines(self) -> Iterator[str]:
        """Each line, without its end."""
        for block in self.blocks():
            yield from block[:-1].split("\n")

    def holds_character(self, character: str) -> bool:
        """Exact for ASCII. Another character is known by its first byte alone."""
        pieces = (self.content[first : first + _PIECE] for first in range(0, len(self.content), _PIECE))
        return any((piece == character.encode()[0]).any() for piece in pieces)

    def holds(self, pattern: str) -> bool:
        """Whether any line holds a match of a regular expression, in RE2's syntax."""
        blocks = self.as_strings()
        batches = [blocks.slice(first, 32) for first in range(0, len(blocks), 32)]
        return any(in_parallel(lambda batch: matches(batch, pattern).any(), batches, self._progress))

    def rewritten(self, change: Callable[[str], str]) -> "Text":
        """A text with each of the `blocks` changed, in place of this one."""
        text = Text.of(map(change, self.blocks()), self.encoding, self._progress)
        self.close()
        return text

    def close(self) -> None:
        """Let go of the bytes, which may be large, though callers up the stack still hold the text."""
        del self.buffer, self.content, self.line_starts

    def as_strings(self) -> Strings:
        """The `blocks` for Arrow, with no copy."""
        starts = pa.py_buffer(np.array(self._block_starts, np.int64))
        return pa.Array.from_buffers(
            pa.large_string(), len(self._block_starts) - 1, [None, starts, self.buffer]
        )

    def check_lines(self, name: str) -> None:
        """Refuse a line that is past the limit. JSON is often one line, and has a limit of its own."""
        for at in np.flatnonzero(np.diff(self.line_starts) > MOST_LINE_LENGTH):
            content = self.content[self.line_starts[at] : self.line_starts[at + 1]]
            line = str(content[: 4 * MOST_LINE_LENGTH + 4].data, "utf-8", "ignore")  # four bytes a character
            if len(line) > MOST_LINE_LENGTH and not self.is_json:
                raise UserError(f"{name} has a line of over {MOST_LINE_LENGTH:,} characters.")


def read_text(name: str, file: io.BufferedIOBase, encoding: str | None, progress: Progress) -> Text:
    """The file's text, in this encoding or else in the one that it seems to have."""
    buffer = pa.allocate_buffer(file.seek(0, io.SEEK_END) + _ROOM)
    content, lock = np.frombuffer(buffer, np.uint8)[:-_ROOM], threading.Lock()

    def read_piece(first: int) -> None:
        place = content[first : first + _PIECE]
        with lock:
            file.seek(first)
            piece = file.read(len(place))
        if len(piece) < len(place):
            raise UserError(f"{name} changed while it was read. Open it again.")
        place[:] = np.frombuffer(piece, np.uint8)  # filling new memory is the slow part, and needs no lock

    in_parallel(read_piece, range(0, len(content), _PIECE), progress.quiet())
    found = encoding or encoding_of(name, content, progress)
    is_ascii = not encoding and found == "ascii"  # which every byte has then shown
    try:
        if not is_ascii and found not in ("utf-8", "utf-8-sig"):
            return Text.of(_decoded(content, found), found, progress)
        text = Text(buffer, found, progress)
        if not is_ascii:
            text.as_strings().validate(full=True)
        return text
    except (UnicodeError, pa.ArrowInvalid) as error:
        raise UserError(f"{name} is not {ENCODINGS.get(found, found)} text. Choose its encoding.") from error


def pasted_text(text: str, progress: Progress) -> Text:
    return Text.of((text[at : at + _PIECE] for at in range(0, len(text), _PIECE)), None, progress)


def _decoded(content: Array, encoding: str) -> Iterator[str]:
    pieces = (content[at : at + _PIECE].tobytes() for at in range(0, len(content), _PIECE))
    return codecs.iterdecode(pieces, encoding)


def _without_marks(content: Array) -> tuple[int, int]:
    """Where the text starts and ends, without byte order marks before it or DOS's end-of-file mark after."""
    first = 0
    while content[first : first + 3].tobytes() == codecs.BOM_UTF8:
        first += 3
    tail = content[first:][-_PIECE:].tobytes()
    return first, len(content) - len(tail) + len(tail.rstrip(b"\x1a\0"))


def _unify_line_ends(content: Array, length: int, progress: Progress) -> int:
    """Turns `\\r\\n` and `\\r` into `\\n` in place, up to `length`. Gives the length that is left."""
    kept = 0
    for first in range(0, length, _PIECE):
        progress.check()
        piece = content[first : min(first + _PIECE, length)]
        if (is_return := piece == _CR).any():
            is_alone = is_return & (content[first + 1 : first + 1 + len(piece)] != _LF)
            piece[is_alone] = _LF
            piece = to_numpy(from_numpy(piece).filter(from_numpy(is_alone | ~is_return)))
        if kept + len(piece) < min(first + _PIECE, length):
            content[kept : kept + len(piece)] = piece
        kept += len(piece)
    return kept


def encoding_notices(text: Text) -> tuple[Message, ...]:
    """Only a reader of the language can tell that a code page is the right one, so some words are shown."""
    if text.encoding is None or text.encoding in SELF_EVIDENT:
        return ()
    lines = islice((line for line in text.lines() if not line.isascii()), 100)
    found = dict.fromkeys(word for line in lines for word in _FOREIGN_WORD.findall(line[:10_000]))
    words = tuple(found)[:_WORDS_SHOWN]
    if not words:
        return ()
    shown, encoding = listed([*map(quoted, words)], "and"), ENCODINGS.get(text.encoding, text.encoding)
    sentence = f"The text is read as {encoding}: {shown}. If letters look wrong, choose another encoding."
    return (Message(sentence, code=topics.ENCODING, values={"encoding": text.encoding, "words": words}),)
