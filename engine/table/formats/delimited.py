"""Delimited and space-aligned text. The regular blocks of a large file go through pandas' C reader."""

import io
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from typing import Any

import numpy as np

from engine.errors import UserError
from engine.table import topics
from engine.table.cells import NUMBER, Cells
from engine.table.formats.dialect import Dialect, end_of_line, sniff
from engine.table.formats.page import HEAD_ROWS, Body, Page, Shape, gather
from engine.table.limits import check_size
from engine.table.numerals import Numerals, is_blank_number, is_code
from engine.table.options import ALIGNED, NO_SEPARATOR, SPACES, ReadOptions
from engine.table.table import Notice, code_type
from engine.work import Watch, in_parallel

# What a spreadsheet saves after opening a file into one column.
_WRAPPED = re.compile(r'(?:"(?=[^\n]*[,;])(?:[^"\n]|"")*+"\n){2}')
_FEW_BLOCKS = 1  # read sooner than pandas is imported
_FIRST_CELLS = 20_000
_LATER_LINES_BY_WIDTH = 2_000  # so that about as many cells again come from later blocks


def delimited_page(name: str, blocks: list[str], options: ReadOptions) -> Page:
    dialect = sniff(name, blocks[0], options)
    if dialect.separator == NO_SEPARATOR and options.separator is None and _WRAPPED.match(blocks[0]):
        lines = [
            "".join(f"{cell}\n" for _, cells in dialect.rows(name, block) for cell in cells[:1])
            for block in blocks
        ]
        notice = Notice(
            "Each line was in quotes as a whole; it is split into its cells.", topic=topics.LAYOUT
        )
        return replace(_page(name, lines, sniff(name, lines[0], options), options), notices=(notice,))
    return _page(name, blocks, dialect, options)


def _page(name: str, blocks: list[str], dialect: Dialect, options: ReadOptions) -> Page:
    head = list(islice(dialect.rows(name, blocks[0]), HEAD_ROWS + (options.skip_rows or 0)))
    decided = ReadOptions(options.encoding, separator=dialect.separator, quote=dialect.quote)
    return Page(
        name,
        head,
        lambda shape, watch: _read_body(name, blocks, dialect, options.decimal, shape, watch),
        decided,
    )


def _read_body(
    name: str, blocks: list[str], dialect: Dialect, decimal: str | None, shape: Shape, watch: Watch
) -> Body:
    """Each block is let go once it is read."""
    starts = list(accumulate((block.count("\n") for block in blocks), initial=1))
    check_size(name, starts[-1] - 1 - shape.after_line, shape.width)
    plan = _plan(name, blocks, dialect, decimal, shape, watch) if len(blocks) > _FEW_BLOCKS else None

    def read(position: int) -> Body:
        block, blocks[position] = blocks[position], ""
        first_line = starts[position]
        if position == 0:
            block, first_line = block[end_of_line(block, shape.after_line) :], 1 + shape.after_line
        lines = range(first_line, starts[position + 1] + (not block.endswith("\n")))
        quick = plan and _read_regular(block, lines, dialect, shape.width, plan)
        return quick or gather(name, dialect.rows(name, block, first_line), shape, watch)

    body = Body.join(in_parallel(read, range(len(blocks)), watch.part(0, 0.9), pays=bool(plan)), watch)
    return replace(body, decimal="," if plan and plan.decimal == "," else None)


@dataclass(frozen=True)
class _Plan:
    """What pandas should make of the columns."""

    decimal: str
    blanks: Mapping[int, list[str]]  # for each column to read as numbers, its blank texts; the rest stay text


def _plan(
    name: str, blocks: Sequence[str], dialect: Dialect, decimal: str | None, shape: Shape, watch: Watch
) -> _Plan | None:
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
    if shape.as_text or decimal == dialect.separator:
        return _Plan(".", {})
    blanks = {
        position: [text for text in cells.texts if is_blank_number(text.strip())] or [""]
        for position, (cells, read) in enumerate(zip(sample, numerals, strict=True))
        if _are_plain(cells.clean, read, decimal, dialect)
    }
    return _Plan(decimal, blanks)


def _are_plain(texts: Sequence[str], numerals: Numerals, decimal: str, dialect: Dialect) -> bool:
    """Whether these are numbers that nothing elsewhere in the file could give another meaning."""
    numbers = [text for text in texts if not is_blank_number(text)]
    if not numbers or numerals.units or numerals.readable.sum() < len(numbers) or any(map(is_code, numbers)):
        return False
    if any(("," if decimal == "." else ".") in text for text in numbers):
        return False
    is_unsure = numerals.unsure_comma.any() or (numerals.unsure_point.any() and dialect.separator == ";")
    return numerals.lean != 0 or not is_unsure


def _read_regular(block: str, lines: range, dialect: Dialect, width: int, plan: _Plan) -> Body | None:
    """None unless every line of the block is one whole row."""
    import pandas as pd

    content = dialect.marked(block).encode(errors="replace")
    options: dict[str, Any] = {
        **dialect.csv_options,
        "delimiter": r"\s+" if dialect.separator == SPACES else dialect.csv_options["delimiter"],
        "dtype": {position: object for position in range(width) if position not in plan.blanks},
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
    columns, still_numbers = [], {}
    for position, (_, series) in enumerate(frame.items()):
        values = series.to_numpy()
        if position not in plan.blanks:
            codes, texts = pd.factorize(values, size_hint=1_000)
            columns.append(Cells(texts.tolist(), codes.astype(code_type(len(texts)))))
        elif values.dtype.kind in "if" and not np.isinf(values).any():
            still_numbers[position] = plan.blanks[position]
            is_blank = np.isnan(values)
            marks = [max(plan.blanks[position], key=len)] if is_blank.any() else []
            columns.append(
                Cells(marks, is_blank.astype(np.int8) + np.int8(NUMBER), values.astype(np.float64))
            )
    if len(columns) < width:  # text has turned up among numbers
        return _read_regular(block, lines, dialect, width, replace(plan, blanks=still_numbers))
    # pandas fills a short row up without a word, which always leaves its last cell blank.
    if any(map(is_blank_number, columns[-1].texts)) and _separators(content, dialect) != rows * (width - 1):
        return None
    return Body(columns, np.arange(lines.start, lines.stop, dtype=np.int32), np.zeros(rows, bool))


def _separators(content: bytes, dialect: Dialect) -> int:
    """How many there are outside quotes."""
    characters = np.frombuffer(content, np.uint8)
    is_separator = characters == ord(dialect.separator or "\x1f")
    if dialect.quote and dialect.quote.encode() in content:
        is_separator &= ~np.logical_xor.accumulate(characters == ord(dialect.quote))
    return int(np.count_nonzero(is_separator))
