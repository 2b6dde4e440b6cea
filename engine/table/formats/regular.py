"""The quick way through a block of delimited text in which every line is one whole row: pandas' C reader."""

import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.errors import UserError
from engine.table.cells import NUMBER, Cells
from engine.table.formats.dialect import Dialect, end_of_line
from engine.table.formats.page import Body, Shape, gather
from engine.table.numerals import NA_MARKS, Numerals, is_blank_number, is_code
from engine.table.options import ALIGNED, SPACES
from engine.table.packed import WIDEST, WORD, PackedTexts
from engine.table.table import code_type
from engine.work import Watch

_FIRST_CELLS = 10_000
_LATER_LINES_BY_WIDTH = 2_000  # so that as many cells or more come from later blocks


@dataclass(frozen=True)
class Plan:
    """What pandas should make of the columns. Those in neither mapping become Python strings."""

    decimal: str
    blanks: Mapping[int, list[str]]  # for each column to read as numbers, its blank texts
    widths: Mapping[int, int]  # for each column of short texts: as plain bytes, they need no GIL

    def without(self, positions: Sequence[int]) -> "Plan":
        return Plan(
            self.decimal,
            {position: texts for position, texts in self.blanks.items() if position not in positions},
            {position: width for position, width in self.widths.items() if position not in positions},
        )


def plan_for(
    name: str, blocks: Sequence[str], dialect: Dialect, decimal: str | None, shape: Shape, watch: Watch
) -> Plan | None:
    """Going by rows from all over the file."""
    if dialect.separator == ALIGNED or not dialect.separator.isascii():
        return None
    rows = list(islice(dialect.rows(name, blocks[0]), shape.after_line + _FIRST_CELLS // shape.width + 5))
    for block in blocks[1 :: 1 + len(blocks) * shape.width // _LATER_LINES_BY_WIDTH]:
        with suppress(UserError):  # these few lines may stop inside a quoted cell
            rows += dialect.rows(name, block[: end_of_line(block, 10)], shape.after_line + 1)
    sample = gather(name, rows, replace(shape, skip_long_rows=True), watch).columns
    numerals = [Numerals.of(cells.clean, watch) for cells in sample]
    decimal = decimal or ("," if sum(np.sign(column.lean) for column in numerals) > 0 else ".")
    reads_numbers = not shape.as_text and decimal != dialect.separator
    blanks, widths = {}, {}
    for position, (cells, read) in enumerate(zip(sample, numerals, strict=True)):
        if reads_numbers and _are_plain(cells.clean, read, decimal, dialect):
            blanks[position] = [text for text in cells.texts if is_blank_number(text.strip())] or [""]
        elif (width := _room_for(cells.texts)) <= WIDEST:
            widths[position] = width
    return Plan(decimal if reads_numbers else ".", blanks, widths)


def _are_plain(texts: Sequence[str], numerals: Numerals, decimal: str, dialect: Dialect) -> bool:
    """Whether these are numbers that nothing elsewhere in the file could give another meaning."""
    numbers = [text for text in texts if not is_blank_number(text)]
    if not numbers or numerals.units or numerals.readable.sum() < len(numbers) or any(map(is_code, numbers)):
        return False
    if any(("," if decimal == "." else ".") in text for text in numbers):
        return False
    is_unsure = numerals.unsure_comma.any() or (numerals.unsure_point.any() and dialect.separator == ";")
    return numerals.lean != 0 or not is_unsure


def _room_for(texts: Sequence[str]) -> int:
    """Bytes, in whole words, for these texts and somewhat longer ones."""
    longest = max((len(text.encode(errors="replace")) for text in texts), default=0)
    return ((longest + 3) // WORD + 1) * WORD


def read_regular(block: str, lines: range, dialect: Dialect, width: int, plan: Plan) -> Body | None:
    """None unless every line of the block is one whole row."""
    body = _parsed(block.encode(errors="replace"), lines, dialect, width, plan)
    if body and '"' in block:  # marking takes as long as parsing, so it waits until it may matter
        found = set(NA_MARKS).intersection(chain(*plan.blanks.values()))
        found.update(*(cells.among(NA_MARKS) for cells in body.columns))
        if any(f'"{mark}"' in block for mark in found):
            return _parsed(dialect.marked(block).encode(errors="replace"), lines, dialect, width, plan)
    return body


def _parsed(content: bytes, lines: range, dialect: Dialect, width: int, plan: Plan) -> Body | None:
    import pandas as pd

    texts = [position for position in range(width) if position not in plan.blanks]
    options: dict[str, Any] = {
        **dialect.csv_options,
        "delimiter": r"\s+" if dialect.separator == SPACES else dialect.csv_options["delimiter"],
        "dtype": {at: f"S{plan.widths[at]}" if at in plan.widths else object for at in texts},
        "na_values": plan.blanks,
    }
    try:
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO(content),
            header=None,
            keep_default_na=False,
            low_memory=False,
            decimal=plan.decimal,
            **options,
        )
    except (ValueError, IndexError):
        return None
    rows = len(frame)
    if frame.shape[1] != width or b"\0" in content or rows != len(lines):
        return None
    read = [_cells(series.to_numpy(), position, plan) for position, (_, series) in enumerate(frame.items())]
    columns = [cells for cells in read if cells is not None]
    if len(columns) < width:
        unfit = [position for position, cells in enumerate(read) if cells is None]
        return _parsed(content, lines, dialect, width, plan.without(unfit))
    # pandas fills a short row up without a word, which always leaves its last cell blank.
    if any(map(is_blank_number, columns[-1].texts)) and _separators(content, dialect) != rows * (width - 1):
        return None
    return Body(columns, np.arange(lines.start, lines.stop, dtype=np.int32), np.zeros(rows, bool))


def _cells(values: Array, position: int, plan: Plan) -> Cells | None:
    """None where the column is not as planned."""
    import pandas as pd

    if position in plan.blanks:
        return _numbers(values, plan.blanks[position])
    if position in plan.widths:
        return _short_texts(PackedTexts(np.ascontiguousarray(values, f"S{plan.widths[position]}")))
    codes, texts = pd.factorize(values, size_hint=1_000)
    return Cells(texts.tolist(), codes.astype(code_type(len(texts))))


def _numbers(values: Array, blanks: Sequence[str]) -> Cells | None:
    if values.dtype.kind not in "if" or np.isinf(values).any():
        return None
    is_blank = np.isnan(values)
    marks = [max(blanks, key=len)] if is_blank.any() else []
    return Cells(marks, is_blank.astype(np.int8) + np.int8(NUMBER), values.astype(np.float64))


def _short_texts(texts: PackedTexts) -> Cells | None:
    found = texts.distinct()
    if found is None or found[0].bytes_by_text[:, -1].any():  # a text that fills its room may be cut short
        return None
    distinct, codes = found
    return Cells(distinct, codes.astype(code_type(len(distinct))))


def _separators(content: bytes, dialect: Dialect) -> int:
    """How many there are outside quotes."""
    characters = np.frombuffer(content, np.uint8)
    is_separator = characters == ord(dialect.separator or "\x1f")
    if dialect.quote and dialect.quote.encode() in content:
        is_separator &= ~np.logical_xor.accumulate(characters == ord(dialect.quote))
    return int(np.count_nonzero(is_separator))
