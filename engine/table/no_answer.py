"""Codes that stand for no answer: 9999 among ages, -200 among readings, a dash among categories."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, takewhile

import numpy as np

from engine import topics
from engine.arrays import Floats
from engine.io.arrow import are_among, selected, to_list
from engine.io.cells import Cells, quoted
from engine.io.lexicon import MONEY_WORDS, NINES, NO_ANSWER_MARKS, ROUND_CODES, SIGNED_WORDS
from engine.io.names import name_words
from engine.messages import Message, Severity
from engine.table.schema import PLAIN_BLANKS, Kind
from engine.table.summary import value_counts
from engine.table.table import Column
from engine.words import counted, exact_number, listed
from engine.work import PARALLEL_ROWS, in_parallel

SIGN_LIKE = r"^(?:[^\pL\pN]+$|[-+]\d)"  # for Arrow: +, ++ or -1

# How far out a code lies, in ranges of the other values: a rare one, a common one, and one among prices.
_FAR, _FAR_IF_COMMON, _FAR_FOR_PRICES = 3, 2, 30
_COMMON = 0.02  # of the filled cells
_NINES, _CODE = re.compile(NINES), re.compile(f"{NINES}|{ROUND_CODES}")


def _is_code(value: float) -> bool:
    return bool(_CODE.fullmatch(exact_number(value)))


def _are_far(
    codes: Sequence[float], rest: Floats, share: float, words: set[str], proven: Collection[float]
) -> bool:
    """`codes` run inwards, and the `rest` of the values rise.

    `words` say what the column holds, and `proven` are the codes of other columns.
    """
    code, low, high = codes[-1], rest[0], rest[-1]
    far = _FAR_IF_COMMON if share >= _COMMON else _FAR
    if code > 0:
        ends_in_nine = sum(exact_number(value).endswith("9") for value in rest[-20:].tolist())
        if words & MONEY_WORDS or 2 * ends_in_nine >= len(rest[-20:]):
            far = _FAR_FOR_PRICES
        elif code in proven:
            return bool(code - high >= (high - low) / 2)
        return bool(code - high >= max(far * (high - low), abs(high)))
    if codes[0] > -9:  # -8 and -7 count only beside -9
        return False
    is_nines = bool(_NINES.fullmatch(exact_number(codes[0])))
    if low >= 0 and (code in proven or not words & SIGNED_WORDS):
        return is_nines or code in proven or bool(low - code >= (high - low) / 2)
    return bool(low - code >= max((1 if is_nines and code < -9 else far) * (high - low), -low))


def _codes_in(column: Column, has_currency: bool, proven: Collection[float] = ()) -> tuple[float, ...]:
    """The values at either end that look like codes, repeat, and lie far from the rest."""
    values = column.values
    if not any(_is_code(end.reduce(values, initial=math.nan)) for end in (np.fmin, np.fmax)):
        return ()
    rest, counts = value_counts(column)
    words = {*name_words(column.name), *["price"] * has_currency}
    once = np.gcd.reduce(counts)  # so that a table which is repeated reads as it does once
    sure = {code for code in proven if not -10 < code < 100}  # these need not repeat here
    ends = [[*map(float, takewhile(_is_code, end))] for end in (rest[rest > 0][::-1], rest[rest < 0])]
    # The most codes that leave the rest far from all of them: 98 is an age where only 999 is a code.
    for highs, lows in sorted(np.ndindex(len(ends[0]) + 1, len(ends[1]) + 1), key=sum, reverse=True):
        groups, others = (ends[0][:highs], ends[1][:lows]), rest[lows : len(rest) - highs]
        if len(others) > 1 and all(
            ((count := counts[np.searchsorted(rest, codes)].sum()) > once or codes[-1] in sure)
            and _are_far(codes, others, count / counts.sum(), words, proven)
            for codes in groups
            if codes
        ):
            return tuple(sorted(groups[0] + groups[1]))
    return ()


def without_codes(
    columns: Sequence[Column], wanted: Mapping[str, bool], in_currency: Collection[str]
) -> tuple[list[Column], list[Message]]:
    """The columns of numbers with their codes blank, except those that are False in `wanted`.

    A code that a field already has was declared by its file.
    """
    numeric = [column for column in columns if column.field.kind is Kind.NUMERIC and not column.field.clock]
    found = in_parallel(
        lambda column: _codes_in(column, column.name in in_currency),
        numeric,
        pays=len(columns[0].values) > PARALLEL_ROWS,
    )
    proven = set(chain.from_iterable(found))
    changed, notices = {}, []
    for column, own in zip(numeric, found, strict=True):
        declared = column.field.no_answer
        codes = declared or own or (_codes_in(column, column.name in in_currency, proven) if proven else ())
        if codes:
            is_code, is_wanted = np.isin(column.values, codes), wanted.get(column.name, True)
            field = replace(column.field, no_answer=codes if is_wanted else ())
            changed[column.name] = Column(field, np.where(is_code & is_wanted, np.nan, column.values))
            if len(used := np.unique(column.values[is_code])):
                texts = [*map(exact_number, used)]
                notices.append(code_notice(column.name, texts, int(is_code.sum()), is_wanted, bool(declared)))
    return [changed.get(column.name, column) for column in columns], notices


def marks_in(cells: Cells) -> tuple[str, ...]:
    """The dashes among two or more categories. Beside + or a lone x, a dash is an answer."""
    is_mark = are_among(cells.clean, NO_ANSWER_MARKS) & ~cells.is_literal
    if not is_mark.any():
        return ()
    is_other = ~is_mark & ~are_among(cells.clean, PLAIN_BLANKS)
    if len(selected(cells.clean, is_other).unique()) < 2 or cells.matching(SIGN_LIKE, is_other).any():
        return ()
    return tuple(sorted(set(to_list(selected(cells.clean, is_mark)))))


def code_notice(name: str, codes: Sequence[str], count: int, is_blank: bool, is_declared: bool) -> Message:
    named, verb = listed([*map(quoted, codes)], "and", most=6), "is" if len(codes) == 1 else "are"
    cause = "declared missing by the file" if is_declared else "taken to mean no answer"
    reading = f"{cause}, and left blank" if is_blank else "kept as written"
    text = f"In {quoted(name)}, {named} {verb} {reading} ({counted(count, 'cell')})."
    severity: Severity = "warning" if is_blank and not is_declared else "info"
    return Message(text, severity, topics.NO_ANSWER, name, {"codes": tuple(codes)})
