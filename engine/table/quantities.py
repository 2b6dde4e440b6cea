"""Columns of numbers that are not written as plain ones: amounts with units or bounds, and times."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from engine import topics
from engine.arrays import Floats, Mask
from engine.io.amounts import Amount, amounts_in, could_be_amounts, plain_cells, suffix_of, unit_key
from engine.io.arrow import are_among
from engine.io.cells import Cells, quoted
from engine.io.lexicon import RATIO_WORDS
from engine.io.names import name_words
from engine.io.times import POSSIBLE_TIME, read_times
from engine.messages import Message
from engine.table.measures import are_few, holds_numbers, may_be_most, stray_notices
from engine.table.schema import Clock, Field
from engine.table.table import Column
from engine.words import exact_number, listed
from engine.work import NO_PROGRESS, Progress

_FEWEST_AMOUNTS = 3  # different ones, bounds aside; 2WD and 4WD, or <=50K and >50K, are categories
_FEWEST_BOUNDS = 6  # where they are all there is, as in 100+, 500+, 1,000+


def plain_for(field: Field, cells: Cells, progress: Progress = NO_PROGRESS) -> Cells:
    """The cells of a number column, with whatever the field knows how to read as plain numbers."""
    return plain_cells(cells, field.unit, field.multiplies, field.meanings, progress)


def amount_field(
    field: Field, cells: Cells, progress: Progress, is_stated: bool
) -> tuple[Field, Cells] | None:
    """The field with its unit, and its `plain_for` cells. None if they are not numbers, nor stated to be."""
    is_possible, is_plain = could_be_amounts(cells, progress), cells.numerals().readable
    is_enough = True
    if is_possible.any():
        if not is_stated and not field.meanings and not may_be_most(cells, is_possible | is_plain):
            return None
        amounts = dict(amounts_in(cells, is_possible, progress))
        unit, multiplies = suffix_of(cells, amounts)
        field = replace(field, unit=unit, multiplies=multiplies)
        is_enough = _are_enough(cells, amounts.values())
    plain = plain_for(field, cells, progress) if is_possible.any() or field.meanings else cells
    if (key := unit_key(field.unit)).startswith("/"):  # 7/10 is a mark, but 120/80 and 3/2 are not
        is_enough &= are_few(plain, plain.numerals().values(".", False) > int(key[1:]), is_possible)
    return (field, plain) if is_stated or holds_numbers(plain if is_enough else cells, progress) else None


def _are_enough(cells: Cells, amounts: Collection[Amount]) -> bool:
    """Whether a column with these amounts measures something, and is not a few bands or grades."""
    if are_among(cells.clean, {amount.number for amount in amounts if amount.step == 0}).sum() > 1:
        return False  # 3, 3+, 4 and 4+ are four grades
    exact = cells.numerals().readable.sum() + sum(amount.step is None for amount in amounts)
    return bool(exact >= _FEWEST_AMOUNTS) or len({amount.number for amount in amounts}) >= _FEWEST_BOUNDS


def amount_notices(column: Column, cells: Cells, progress: Progress) -> list[Message]:
    """How the `cells` that were no plain numbers became the column's values."""
    field, name = column.field, quoted(column.name)
    values = np.full(len(cells.dictionary), np.nan)
    values[cells.codes] = column.values
    amounts = dict(amounts_in(cells, could_be_amounts(cells) & ~np.isnan(values), progress))

    def examples(codes: list[int]) -> str:
        codes = sorted(codes, key=lambda code: -cells.counts[code])[:3]
        return listed(
            [f"{quoted(cells.clean_text(at))} as {exact_number(values[at])}" for at in codes], "and"
        )

    texts = []
    if field.unit:
        texts.append(f"{name} is read as numbers, without {quoted(field.unit)}.")
    if multiplied := [code for code, amount in amounts.items() if field.multiplies and amount.power]:
        texts.append(f"{name} is read as numbers: {examples(multiplied[:1])}.")
    if bounds := [code for code, amount in amounts.items() if amount.step is not None]:
        texts.append(f"In {name}, a bound is read as a number: {examples(bounds)}.")
    return [Message(text, code=topics.UNIT, column=field.name, values={"unit": field.unit}) for text in texts]


def clock_of(name: str, cells: Cells, progress: Progress) -> Clock:
    """How a column of times writes 12:30; empty for any other column."""
    words = name_words(name)
    is_ratio = not RATIO_WORDS.isdisjoint(words) and "time" not in words
    if is_ratio or not may_be_most(cells, cells.matching(POSSIBLE_TIME)):
        return ""
    read = read_times(cells.clean, progress)
    hours, minutes = read["h:mm"], read["m:ss"]
    is_time = ~np.isnan(hours)
    if not is_time.any() or not are_few(cells, ~is_time & ~cells.says_blank, is_time):
        return ""
    is_short = np.abs(hours) > np.abs(minutes)  # of two parts
    is_sure = is_time & ~is_short & (hours != 0)

    def size(seconds: Floats, which: Mask) -> float:
        return float(np.average(np.log(np.abs(seconds[which])), weights=cells.counts[which]))

    if not is_short.any():
        return "m:ss" if (hours[is_time] % 1).any() and hours[is_time].max() < 3600 else "h:mm"
    if is_sure.any():  # 59:30 beside 1:02:03 is minutes
        sure = size(hours, is_sure)
        return "m:ss" if abs(size(minutes, is_short) - sure) < abs(size(hours, is_short) - sure) else "h:mm"
    return "h:mm" if are_few(cells, is_short & (hours >= 25 * 3600), is_short) else "m:ss"


def time_column(field: Field, cells: Cells, progress: Progress) -> tuple[Column, list[Message]]:
    seconds = read_times(cells.clean, progress)[field.clock]
    parts = "hours and minutes" if field.clock == "h:mm" else "minutes and seconds"
    text = f"{quoted(field.name)} is read as times, where 12:30 is {parts}."
    notices = [Message(text, code=topics.UNIT, column=field.name, values={"unit": field.clock})]
    return Column(field, cells.values(seconds)), notices + stray_notices(field.name, cells, seconds, "a time")
