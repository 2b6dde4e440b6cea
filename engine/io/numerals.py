"""Numbers as people write them: 1,234.5 and 1.234,5, with signs, currencies and per cent."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array, Floats, Mask
from engine.cached import cached_property
from engine.io.arrow import (
    Strings,
    empty_array,
    in_batches,
    matches,
    packed,
    selected,
    strings,
    to_numpy,
    unpacked,
    utf8_of,
)
from engine.io.lexicon import BLANK_WORDS, GROUP_MARKS, LOOKALIKES, PERCENT, UNITS
from engine.work import NO_PROGRESS, Progress, in_parallel

NO_UNIT = -1

_BATCH = 50_000  # texts, whose arrays stay in the processor's cache
_LONGEST_DRESSED = 63  # characters
_POINT, _COMMA, _MINUS, _ZERO = b".,-0"
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_UNIT = "|".join(map(re.escape, UNITS))
_UNIT_CODES = {unit: UNITS.index(unit.removesuffix(".")) for unit in UNITS}
PLAIN = re.compile(rf"[+-]?(?:\d++\.?\d*+|\.\d+){_EXPONENT}")
_POINT_THOUSAND = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
DRESSED = re.compile(
    rf"([+-]?) ?({_UNIT})? *+([+-]?)([\d.,](?:[\d.,{GROUP_MARKS}]*\d)?{_EXPONENT}) ?({_UNIT})?(-?)"
)
# How accountants write a minus and a nought: (4.50), $(4.50) and $ -
IN_BRACKETS = re.compile(rf"({_UNIT})? *\((.+)\)")
NOUGHT = re.compile(rf"(?!.*%)(?:({_UNIT}) *-|- *({_UNIT}))")
_AS_PLAIN = str.maketrans(LOOKALIKES)

# For Arrow, which converts the commonest spellings itself and spares Python what cannot be a number.
_SCIENTIFIC = r"^-?\d+(?:\.\d+)?[eE][+-]?\d+$"
_BESIDE_DIGITS = rf"(?:[^A-Za-z\d/:]|{_UNIT})*"
_POSSIBLE = rf"^{_BESIDE_DIGITS}(?:\pN[^A-Za-z/:-]*(?:[eE][^A-Za-z/:]+)?)?{_BESIDE_DIGITS}$"


def _written_with(decimal: str, group: str) -> re.Pattern[str]:
    # Groups of two before the last are the Indian way: 12,34,567.
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group}{GROUP_MARKS}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}(?!,)"
    return re.compile(rf"(?:(?:{whole})(?:[{decimal}]\d+)?|[{decimal}]\d+){_EXPONENT}")


WITH_POINT, WITH_COMMA = _written_with(".", ","), _written_with(",", ".")
_FROM_POINT, _FROM_COMMA = (
    str.maketrans("", "", "," + GROUP_MARKS),
    str.maketrans(",", ".", "." + GROUP_MARKS),
)
_UNREADABLE = (math.nan, math.nan, NO_UNIT)


def is_blank_number(text: str) -> bool:
    """Whether trimmed text says "no value" in a column of numbers or dates."""
    return text.lower() in BLANK_WORDS


def is_number(text: str) -> bool:
    with_point, with_comma, _ = _readings(text)
    return math.isfinite(with_point) or math.isfinite(with_comma)


def _readings(text: str) -> tuple[float, float, int]:
    """The value if the decimal mark is a point, the value if it is a comma, and the unit's code."""
    if not text.isascii():
        text = text.translate(_AS_PLAIN)
    if PLAIN.fullmatch(text):
        value = float(text)
        if "." not in text:
            return value, value, NO_UNIT
        return value, float(text.replace(".", "")) if _POINT_THOUSAND.fullmatch(text) else math.nan, NO_UNIT
    if len(text) > _LONGEST_DRESSED:
        return _UNREADABLE
    in_brackets = IN_BRACKETS.fullmatch(text)
    parts = DRESSED.fullmatch("".join(in_brackets.groups("")) if in_brackets else text)
    if not parts:
        nought = NOUGHT.fullmatch(text)
        return (0, 0, _UNIT_CODES["".join(nought.groups(""))]) if nought else _UNREADABLE
    first_sign, unit_before, second_sign, digits, unit_after, last_sign = parts.groups("")
    signs = first_sign + second_sign + last_sign + "-" * bool(in_brackets)
    if len(signs) > 1:
        return _UNREADABLE
    sign = -1 if signs == "-" else 1
    with_comma = WITH_COMMA.fullmatch(digits) and digits.count(",") < 2
    return (
        sign * float(digits.translate(_FROM_POINT)) if WITH_POINT.fullmatch(digits) else math.nan,
        sign * float(digits.translate(_FROM_COMMA)) if with_comma else math.nan,
        _UNIT_CODES.get(unit_before or unit_after, NO_UNIT),
    )


def _read_bare(texts: Strings, into: "Numerals") -> Mask:
    """Reads the texts that are digits with at most a minus and one mark, and tells which those are.

    This goes by bytes, since a regular expression takes several times as long.
    """
    content, bounds = unpacked(texts)
    content = content if len(content) else np.zeros(1, np.uint8)  # for an empty text's first byte
    starts, lengths = bounds[:-1], np.diff(bounds)
    is_comma = content == _COMMA
    pointed = np.where(is_comma, np.uint8(_POINT), content) if is_comma.any() else content
    marks = np.full(len(texts), -1, np.int32)
    if (pointed == _POINT).any():
        marks = to_numpy(pc.find_substring(packed(pointed, bounds), "."))
    has_mark, has_minus = marks >= 0, (content.take(starts, mode="clip") == _MINUS) & (lengths > 1)
    has_comma = has_mark & is_comma.take(starts + marks, mode="clip")
    has_zero = content.take(starts + has_minus, mode="clip") == _ZERO

    digits = content.copy()
    digits[starts[has_minus]] = digits[(starts + marks)[has_mark]] = _ZERO
    is_bare = (marks != has_minus) & (marks != lengths - 1) & ~(has_comma & (lengths > _LONGEST_DRESSED))
    if (digits - _ZERO).max() > 9:
        is_bare &= to_numpy(pc.ascii_is_decimal(packed(digits, bounds)))
    values = _floats(packed(pointed, bounds), is_bare)
    into.is_code[:] = is_bare & ~has_mark & ~has_minus & ((has_zero & (lengths > 2)) | (values >= 2**53))
    values[np.isinf(values)] = np.nan
    into.with_point[:] = into.with_comma[:] = values
    if has_mark.any():
        is_thousand = (marks == lengths - 4) & (marks - has_minus <= 3) & ~has_zero
        grouped = np.rint(np.where(is_thousand, values, np.nan) * 1000)
        np.copyto(into.with_point, grouped, where=has_comma)
        np.copyto(into.with_comma, grouped, where=has_mark & ~has_comma)
    return is_bare


def _other_readings(texts: Strings, progress: Progress) -> Floats:
    """(3, texts) the `_readings` of texts that are not bare."""
    is_scientific = matches(texts, _SCIENTIFIC)
    read = np.tile(_UNREADABLE, (len(texts), 1))
    read[:, 0] = _floats(texts, is_scientific)
    read[:, 1] = np.where(to_numpy(pc.match_substring(texts, ".")), np.nan, read[:, 0])
    is_dressed = ~is_scientific
    is_dressed[is_dressed] = matches(selected(texts, is_dressed), _POSSIBLE)
    batches = in_batches(selected(texts, is_dressed), progress)
    read[is_dressed] = np.concatenate([read[:0], *([*map(_readings, batch)] for batch in batches)])
    read[np.isinf(read)] = np.nan
    return read.T


def _floats(texts: Strings, which: Mask) -> Floats:
    """Those texts as Arrow reads them, and NaN for the others."""
    values = np.full(len(texts), np.nan)
    values[which] = to_numpy(selected(texts, which).cast(pa.float64()))
    return values


def hundredths(values: Floats) -> Floats:
    """With the decimal point moved two places, so that 7.1 gives just what 0.071 reads as."""
    return np.array([float(Decimal(repr(value)).scaleb(-2)) for value in values.tolist()], np.float64)


@dataclass(frozen=True, eq=False)
class Numerals:
    """Some trimmed texts, read under each decimal mark. Each array has one entry for each text."""

    with_point: Floats  # NaN where that reading is impossible
    with_comma: Floats
    units: Array  # a position in UNITS, or NO_UNIT
    is_code: Mask  # digits that would not survive as a number: 00123, or more than float64 holds

    @staticmethod
    def of(*parts: Strings, progress: Progress = NO_PROGRESS) -> "Numerals":
        """For the texts of these parts, end to end."""
        texts = pa.chunked_array(parts, pa.string())
        count = len(texts)
        numerals = Numerals(
            empty_array(count), empty_array(count), np.full(count, NO_UNIT, np.int8), np.empty(count, bool)
        )

        def read(first: int) -> None:
            batch, part = (
                pa.concat_arrays(texts.slice(first, _BATCH).chunks),
                numerals[first : first + _BATCH],
            )
            rest = ~_read_bare(batch, part)
            if len(utf8_of(others := selected(batch, rest))):
                part.with_point[rest], part.with_comma[rest], part.units[rest] = _other_readings(
                    others, progress
                )

        in_parallel(read, range(0, count, _BATCH), progress.quiet())
        return numerals

    def __getitem__(self, texts: slice) -> "Numerals":
        return Numerals(
            self.with_point[texts], self.with_comma[texts], self.units[texts], self.is_code[texts]
        )

    @cached_property
    def has_units(self) -> bool:
        return bool(self.units.max(initial=NO_UNIT) != NO_UNIT)

    @cached_property
    def are_all_readable(self) -> bool:
        return bool(self.readable.all())

    @cached_property
    def _lacks_point(self) -> Mask:
        return np.isnan(self.with_point)

    @cached_property
    def _lacks_comma(self) -> Mask:
        return np.isnan(self.with_comma)

    @cached_property
    def readable(self) -> Mask:
        return ~(self._lacks_point & self._lacks_comma)

    @cached_property
    def needs_comma(self) -> Mask:
        """Texts like 1,5, which only a decimal comma explains."""
        return self._lacks_point & ~self._lacks_comma

    @cached_property
    def needs_point(self) -> Mask:
        """Texts like 1.5."""
        return self._lacks_comma & ~self._lacks_point

    @cached_property
    def unsure_comma(self) -> Mask:
        """Texts like 1,234."""
        return np.abs(self.with_point) > np.abs(self.with_comma)

    @cached_property
    def unsure_point(self) -> Mask:
        """Texts like 1.234."""
        return np.abs(self.with_point) < np.abs(self.with_comma)

    @cached_property
    def is_percent(self) -> Mask:
        return self.units == UNITS.index(PERCENT)

    def values(self, decimal: str, point_groups: bool, percent_is_fraction: bool = False) -> Floats:
        """Each text's only reading, or the one that the marks choose. NaN where there is none."""
        by_comma = np.isnan(self.with_point)
        if decimal == ",":
            by_comma |= self.unsure_comma
        if point_groups:
            by_comma |= self.unsure_point
        values = np.where(by_comma, self.with_comma, self.with_point)
        if percent_is_fraction and self.has_units:
            values[self.is_percent] = hundredths(values[self.is_percent])
        return values


def numbers_of(
    texts: Sequence[str], decimal: str, point_groups: bool, percent_is_fraction: bool = False
) -> Floats:
    """The number that each trimmed text spells, or NaN."""
    return Numerals.of(strings(texts)).values(decimal, point_groups, percent_is_fraction)
