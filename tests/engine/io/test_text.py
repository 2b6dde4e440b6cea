"""A text is held as bytes and worked on in pieces. Python's own text files say what it should give."""

import io
import random

import pytest

from engine.errors import UserError
from engine.io import text
from engine.io.cells import Cells
from engine.work import NO_PROGRESS, PARALLEL_ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_line_ends_in_any_pieces_give_the_lines_that_python_reads(monkeypatch, encoding):
    chance = random.Random(1)
    for _ in range(150):
        monkeypatch.setattr(text, "_PIECE", chance.choice([8, 9, 16, 1_000]))
        written = "a" + "".join(
            chance.choices(["\r", "\n", "\r\n", "é", "€", "x,y"], k=chance.randint(0, 40))
        )
        content = written.encode(encoding)
        expected = [line.removesuffix("\n") for line in io.TextIOWrapper(io.BytesIO(content), encoding)]
        assert [*text.read_text("f", io.BytesIO(content), encoding, NO_PROGRESS).lines()] == expected
        assert [*text.pasted_text(written, NO_PROGRESS).lines()] == expected


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_a_wrong_byte_on_the_last_line_is_refused(monkeypatch, encoding):
    monkeypatch.setattr(text, "_PIECE", 64)
    with pytest.raises(UserError, match="Choose its encoding"):
        text.read_text("f", io.BytesIO(b"a,b\n" * 500 + b"caf\xe9,b"), encoding, NO_PROGRESS)


@pytest.mark.parametrize("last", ["99999", "17", "017", "x", "", "9" * 30])
def test_a_long_numbering_holds_each_text_once_however_it_ends(last):
    texts = [*map(str, range(PARALLEL_ROWS + 1)), last]
    cells = Cells.of(texts)
    assert (cells.texts, cells.tolist()) == (list(dict.fromkeys(texts)), texts)
