"""Numbers with words around them: 72 kg, 7.8/10, 125K, 65 or more. Each is respelt as a plain number."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Mask
from engine.io.arrow import are_among, in_batches, replaced, selected, strings
from engine.io.cells import Cells, number_cell
from engine.io.lexicon import (
    BOUNDS_AFTER,
    BOUNDS_BEFORE,
    MEASURES,
    MONEY_MULTIPLIERS,
    MULTIPLIERS,
    NOT_UNITS,
    PERCENT,
    UNITS,
)
from engine.work import NO_PROGRESS, Progress


def _any_of(words: Iterable[str]) -> str:
    return "|".join(re.sub(r"[$.+]", r"\\\g<0>", word) for word in sorted(words, key=len, reverse=True))


_AFTER = _any_of(BOUNDS_AFTER)
# To be matched whole, in any case. Groups: a bound before, the number with its sign and currency, a bound
# straight after it, a space, the suffix, and a closing bound. Python, RE2 and JavaScript all read it.
AMOUNT = (
    rf"(?:({_any_of(BOUNDS_BEFORE)}) ?)?([-+−]?(?:(?:{_any_of(UNITS)}) ?)?-?[.,]?\d(?:[\d.,' ]*\d)?)"
    rf"(?: ?({_AFTER}))?( ?)(/ ?\d{{1,3}}|out of \d{{1,3}}|[^\d\s.,:/+()-][^\d,:+()-]{{0,15}}?[23]?)??"
    rf"(?: ?({_AFTER}))?"
)
_AMOUNT = re.compile(AMOUNT, re.IGNORECASE)
POSSIBLE_AMOUNT = f"(?i)^(?:{AMOUNT})$"  # for Arrow
CURRENCY = re.compile(_any_of(unit for unit in UNITS if unit != PERCENT))
_LONGEST = 64  # characters
_KNOWN_SHARE = 0.25  # cells with a well-known unit, for each bare number


@dataclass(frozen=True)
class Amount:
    """The parts of one text."""

    number: str
    suffix: str  # a unit or a multiplier
    is_spaced: bool  # between those two
    step: int | None  # for a bound: from the number to the first value meant

    @staticmethod
    def of(text: str) -> "Amount | None":
        if len(text) > _LONGEST or not (found := _AMOUNT.fullmatch(text)):
            return None
        before, number, after, space, suffix, closing = found.groups("")
        step = BOUNDS_BEFORE.get(before.casefold(), 0) if before or after or closing else None
        if (currency := CURRENCY.search(suffix)) and suffix.endswith(currency[0]):  # 1,5 M€
            number, suffix = currency[0] + number, suffix[: currency.start()].strip()
        return Amount(number, suffix, bool(space), step)

    @property
    def power(self) -> int | None:
        """Of ten, if the suffix can be a multiplier."""
        return (MONEY_MULTIPLIERS if CURRENCY.search(self.number) else MULTIPLIERS).get(self.suffix)

    @property
    def could_be_code(self) -> bool:
        """Whether a multiplier could as well be something else: 300 K, 2700K, 6M (months) or seat 12B."""
        if len(self.suffix) > 1 or CURRENCY.search(self.number):
            return False
        is_whole = self.number.isdecimal()
        return self.is_spaced or (is_whole and (self.suffix in "MB" or len(self.number) > 3))

    def plain(self, unit: str, multiplies: bool) -> str | None:
        """As `Numerals` reads it; None if the suffix is not the column's."""
        if multiplies and self.power:
            return f"{self.number}e{self.power}"
        if self.suffix == PERCENT:
            return self.number + PERCENT
        if self.suffix and unit_key(self.suffix) != unit_key(unit):
            return None
        return str(int(self.number) + self.step) if self.step and self.number.isdecimal() else self.number


@lru_cache
def unit_key(unit: str) -> str:
    """The same for `Years` and `year`, and for `/10` and `out of 10`."""
    key = unit.lower().replace("out of", "/").replace(" ", "").removesuffix(".")
    return key.removesuffix("s") if len(key) > 2 else key


def could_be_amounts(cells: Cells, progress: Progress = NO_PROGRESS) -> Mask:
    """Which texts are no plain numbers, but may be numbers with words."""
    return cells.matching(POSSIBLE_AMOUNT, ~cells.numerals(progress).readable & ~cells.says_blank)


def amounts_in(cells: Cells, which: Mask, progress: Progress) -> Iterator[tuple[int, Amount]]:
    """Those of these texts that are amounts, each after its code."""
    texts = (text for batch in in_batches(selected(cells.clean, which), progress) for text in batch)
    for code, text in zip(np.flatnonzero(which).tolist(), texts, strict=True):
        if amount := Amount.of(text):
            yield code, amount


def suffix_of(cells: Cells, amounts: Mapping[int, Amount]) -> tuple[str, bool]:
    """A column's unit, or "", and whether K and M multiply in it."""
    uses: Counter[str] = Counter()
    keys: Counter[str] = Counter()
    powers: Counter[int] = Counter()
    is_sure, exact = False, set()
    for code, amount in amounts.items():
        suffix, count = amount.suffix, int(cells.counts[code])
        if amount.power:
            powers[amount.power] += count
            is_sure |= not amount.could_be_code
        if suffix and suffix != PERCENT and (len(suffix) > 1 or amount.is_spaced or _is_sign(suffix)):
            uses[suffix] += count
            keys[unit_key(suffix)] += count
            exact |= {unit_key(suffix)} if amount.step is None else set()
    bare = cells.count(cells.numerals().readable)
    if (is_sure or len(powers) > 1) and powers.total() >= max(keys.values(), default=0):
        return "", True
    key = max(sorted(keys), key=keys.__getitem__, default="")
    # A lone "6 months" among ages is another unit, but "65 years or more" is theirs.
    is_known = key in MEASURES and (keys[key] >= _KNOWN_SHARE * bare or key not in exact)
    if not key or key in NOT_UNITS or not (keys[key] > bare or is_known):
        return "", False
    unit = max((unit for unit in sorted(uses) if unit_key(unit) == key), key=uses.__getitem__)
    return ("", True) if unit in MULTIPLIERS and bare else (unit, False)  # 125 K beside 900


def _is_sign(letter: str) -> bool:
    """Whether one character straight after digits is a unit, unlike the A of 12A."""
    return letter in MEASURES or letter in "KM" or not (letter.isascii() and letter.isalpha())


def plain_cells(
    cells: Cells, unit: str, multiplies: bool, meanings: Mapping[str, float], progress: Progress = NO_PROGRESS
) -> Cells:
    """The same rows, with amounts and the words in `meanings` as plain numbers. Each text keeps its code."""
    respelt = {}
    for code, amount in amounts_in(cells, could_be_amounts(cells, progress), progress):
        if (text := amount.plain(unit, multiplies)) is not None:
            respelt[code] = text
    for word, value in meanings.items():  # which may be a number, such as €5 among dollars
        is_meant = are_among(pc.ascii_lower(cells.clean), [word])
        respelt |= dict.fromkeys(np.flatnonzero(is_meant).tolist(), number_cell(value))
    if not respelt:
        return cells
    which = np.zeros(len(cells.dictionary), bool)
    which[list(respelt)] = True
    return Cells(
        replaced(cells.dictionary, which, strings([respelt[at] for at in sorted(respelt)])), cells.codes
    )
