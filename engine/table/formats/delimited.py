"""Delimited and space-aligned text. The regular blocks of a large file go through pandas' C reader."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, islice
from typing import Any

import numpy as np

from engine.errors import UserError
from engine.table.cells import NUMBER, Cells
from engine.table.formats.dialect import Dialect, end_of_line, sniff
from engine.table.formats.page import HEAD_ROWS, Body, Page, Shape, gather
from engine.table.limits import check_size
from engine.table.numerals import Numerals, is_blank_number, is_code
from engine.table.options import ALIGNED, SPACES, ReadOptions
from engine.table.table import code_type
from engine.work import Watch, in_parallel

_FEW_BLOCKS = 2  # read sooner than pandas is imported
_FIRST_LINES = 1_000


def delimited_page(name: str, blocks: list[str], options: ReadOptions) -> Page:
    dialect = sniff(name, blocks[0], options)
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
    if len(blocks) > _FEW_BLOCKS:
        check_size(name, starts[-1] - 1 - shape.after_line, shape.width)
    plan = _plan(name, blocks, dialect, decimal, shape, watch) if len(blocks) > _FEW_BLOCKS else None

    def read(position: int) -> Body:
        block, blocks[position] = blocks[position], ""
        first_line = starts[position]
        if position == 0:
            block, first_line = block[end_of_line(block, shape.after_line) :], 1 + shape.after_line
        quick = plan and _read_regular(block, first_line, dialect, shape.width, plan)
        return quick or gather(name, dialect.rows(name, block, first_line), shape, watch)

    body = Body.join(in_parallel(read, range(len(blocks)), watch.part(0, 0.9), pays=bool(plan)), watch)
    return replace(body, decimal="," if plan and plan["decimal"] == "," else None)


def _plan(
    name: str, blocks: Sequence[str], dialect: Dialect, decimal: str | None, shape: Shape, watch: Watch
) -> dict[str, Any] | None:
    """What pandas should make of each column, going by rows from all over the file."""
    if dialect.separator == ALIGNED or not dialect.separator.isascii():
        return None
    rows = list(islice(dialect.rows(name, blocks[0]), shape.after_line + _FIRST_LINES))
    for block in blocks[1:]:
        with suppress(UserError):  # these few lines may stop inside a quoted cell
            rows += dialect.rows(name, block[: end_of_line(block, 10)], shape.after_line + 1)
    sample = gather(name, rows, replace(shape, skip_long_rows=True), watch)
    numerals = [Numerals.of(cells.clean, watch) for cells in sample.columns]
    decimal = decimal or ("," if sum(np.sign(column.lean) for column in numerals) > 0 else ".")
    has_bare_numbers = decimal != dialect.separator and not shape.as_text
    dtypes: dict[int, object] = {}
    marks: dict[int, list[str]] = {}
    for position, cells in enumerate(sample.columns):
        blanks = [
            text for text, clean in zip(cells.texts, cells.clean, strict=True) if is_blank_number(clean)
        ]
        filled = [clean for clean in cells.clean if not is_blank_number(clean)]
        # Few distinct texts are cheap to keep, and might be categories: 1, 2, 3 and, much later, "more".
        repeats = len(cells.texts) < len(cells) / 20
        if not has_bare_numbers or repeats or not filled or not _are_plain(filled, decimal, dialect):
            dtypes[position] = "category" if repeats else object
        else:
            marks[position] = blanks or [""]
    return {"dtype": dtypes, "na_values": marks, "decimal": decimal if has_bare_numbers else "."}


def _are_plain(texts: Sequence[str], decimal: str, dialect: Dialect) -> bool:
    """Whether these are numbers that nothing elsewhere in the file could give another meaning."""
    numerals = Numerals.of(texts)
    if numerals.units or not numerals.readable.all() or any(map(is_code, texts)):
        return False
    if any(("," if decimal == "." else ".") in text for text in texts):
        return False
    is_unsure = numerals.unsure_comma.any() or (numerals.unsure_point.any() and dialect.separator == ";")
    return numerals.lean != 0 or not is_unsure


def _read_regular(
    block: str, first_line: int, dialect: Dialect, width: int, plan: dict[str, Any]
) -> Body | None:
    """None unless every line of the block is one whole row."""
    import pandas as pd

    content = dialect.marked(block).encode()
    options = dialect.csv_options | ({"delimiter": r"\s+"} if dialect.separator == SPACES else {})
    try:
        frame = pd.read_csv(
            io.BytesIO(content), header=None, keep_default_na=False, low_memory=False, **options, **plan
        )
    except (ValueError, IndexError):
        return None
    rows = len(frame)
    if frame.shape[1] != width or b"\0" in content or rows != block.count("\n") + (not block.endswith("\n")):
        return None
    columns, wordy = [], set()
    for position, (_, series) in enumerate(frame.items()):
        if isinstance(series.dtype, pd.CategoricalDtype):
            cells = Cells(series.array.categories.tolist(), series.array.codes.copy())  # type: ignore[attr-defined]
        elif position in plan["dtype"]:
            codes, texts = pd.factorize(series.to_numpy())
            cells = Cells(texts.tolist(), codes.astype(code_type(len(texts))))
        elif (
            series.dtype.kind in "if"
            and not np.isinf(numbers := series.to_numpy(np.float64, copy=True)).any()
        ):
            is_blank = np.isnan(numbers)
            marks = [max(plan["na_values"][position], key=len)] if is_blank.any() else []
            cells = Cells(marks, is_blank.astype(np.int8) + np.int8(NUMBER), numbers)
        else:
            wordy.add(position)
            continue
        columns.append(cells)
    if wordy:  # text has turned up among numbers
        dtypes = plan["dtype"] | dict.fromkeys(wordy, object)
        blanks = {position: marks for position, marks in plan["na_values"].items() if position not in wordy}
        return _read_regular(block, first_line, dialect, width, plan | {"dtype": dtypes, "na_values": blanks})
    # pandas fills a short row up without a word, which always leaves its last cell blank.
    if any(map(is_blank_number, columns[-1].texts)) and _separators(content, dialect) != rows * (width - 1):
        return None
    return Body(columns, np.arange(first_line, first_line + rows, dtype=np.int32), np.zeros(rows, bool))


def _separators(content: bytes, dialect: Dialect) -> int:
    """How many there are outside quotes."""
    characters = np.frombuffer(content, np.uint8)
    is_separator = characters == ord(dialect.separator or "\x1f")
    if dialect.quote and dialect.quote.encode() in content:
        is_separator &= ~np.logical_xor.accumulate(characters == ord(dialect.quote))
    return int(np.count_nonzero(is_separator))
