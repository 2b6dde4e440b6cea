"""Dates as people write them, in seconds since 1970. A time with a zone is moved to UTC."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from engine.arrays import Floats, Mask
from engine.io.arrow import Strings, in_batches, matches, selected
from engine.io.lexicon import DATE_FORMS, MONTHS, TIME, USUAL_FIRST_YEAR, WEEKDAY
from engine.work import NO_PROGRESS, Progress

_EPOCH = datetime(1970, 1, 1)
_ZONED_EPOCH = _EPOCH.replace(tzinfo=UTC)

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?")
_AS_ZEROS = str.maketrans("123456789T", "000000000 ")
_PLAIN_ISO = {"", "0000-00-00", "0000-00-00 00:00", "0000-00-00 00:00:00"}
_TIME, _WEEKDAY = re.compile(TIME), re.compile(WEEKDAY)
_FORMS = [(re.compile(pattern), parts) for pattern, parts in DATE_FORMS]
# For Arrow, which spares Python what cannot be a date: each form has three numbers, a long year or a month.
POSSIBLE_DATE = (
    r"(?i)\pN[-/.年년]\PN*\pN+[-/.月월]|\pN{4}-\pN|\pN/\pN{4}"
    rf"|(?:{'|'.join(MONTHS)})[^\pL\pN]*\pN"
)
_UNREADABLE = (math.nan, math.nan, False)


def _midnight(year: int, month: str, day: str) -> float:
    try:
        moment = datetime(year, int(month) if month.isdigit() else MONTHS.get(month, 0), int(day))
    except ValueError:
        return math.nan
    return (moment - _EPOCH).total_seconds()


def _seconds_of_day(time: re.Match[str]) -> float:
    hour, minute, second, half, zone_sign, zone_hours, zone_minutes = time.groups("")
    hours, seconds = int(hour), float(second or 0)
    if hours > (12 if half else 23) or int(minute) > 59 or seconds >= 61:
        return math.nan
    if half:
        hours = hours % 12 + 12 * (half == "p")
    zone = int(zone_sign + "1") * (60 * int(zone_hours) + int(zone_minutes or 0)) if zone_sign else 0
    return 3600 * hours + 60 * (int(minute) - zone) + seconds


def _readings(text: str, first_year: int) -> tuple[float, float, bool]:
    """The moment if days come first, the moment if months do, and whether the year has two digits."""
    if not 6 <= len(text) <= 60:
        return _UNREADABLE
    if _ISO.fullmatch(text):
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return _UNREADABLE
        seconds = (moment - (_ZONED_EPOCH if moment.tzinfo else _EPOCH)).total_seconds()
        return seconds, seconds, False
    text, seconds = _WEEKDAY.sub("", " ".join(text.lower().split())), 0.0
    if time := _TIME.search(text):
        text, seconds = text[: time.start()], _seconds_of_day(time)
    for form, letters in _FORMS:
        if found := form.fullmatch(text):
            parts = dict(zip(letters, found.groups(), strict=True))
            year, is_short = int(parts["y"]), len(parts["y"]) == 2
            if is_short:
                year = first_year + (year - first_year) % 100
            if "D" in parts:
                first, second = parts["D"], parts["M"]
                by_day, by_month = _midnight(year, second, first), _midnight(year, first, second)
            else:
                by_day = by_month = _midnight(year, parts["m"], parts.get("d", "1"))
            return by_day + seconds, by_month + seconds, is_short
    return _UNREADABLE


def _read_batch(texts: Sequence[str], first_year: int) -> Floats:
    """The `_readings` of each text. NumPy gives the same for plain ISO text, many times sooner."""
    forms = "\n".join(texts).translate(_AS_ZEROS).split("\n")
    if len(forms) == len(texts) and _PLAIN_ISO.issuperset(forms):
        with suppress(ValueError):
            moments = np.array(texts, "datetime64[s]")
            seconds = np.where(np.isnat(moments), np.nan, moments.astype(np.int64))
            seconds[seconds < (datetime.min - _EPOCH).total_seconds()] = np.nan
            return np.column_stack((seconds, seconds, np.zeros(len(texts))))
    return np.array([_readings(text, first_year) for text in texts], np.float64)


def is_date(text: str) -> bool:
    return not all(map(math.isnan, _readings(text, USUAL_FIRST_YEAR)[:2]))


@dataclass(frozen=True, eq=False)
class Dates:
    """Some trimmed texts, read in each order. Each array has one entry for each text."""

    day_first: Floats  # NaN where that reading is impossible
    month_first: Floats
    has_short_year: Mask

    @staticmethod
    def of(texts: Strings, progress: Progress = NO_PROGRESS, first_year: int = USUAL_FIRST_YEAR) -> "Dates":
        """A year of two digits is one of the hundred that start with `first_year`."""
        read, is_possible = np.tile(_UNREADABLE, (len(texts), 1)), matches(texts, POSSIBLE_DATE)
        batches = in_batches(selected(texts, is_possible), progress)
        read[is_possible] = np.concatenate([read[:0], *(_read_batch(batch, first_year) for batch in batches)])
        return Dates(read[:, 0], read[:, 1], read[:, 2] > 0)

    @property
    def readable(self) -> Mask:
        return ~(np.isnan(self.day_first) & np.isnan(self.month_first))

    @property
    def unsure(self) -> Mask:
        """Texts like 01/02/2024."""
        return np.abs(self.day_first - self.month_first) > 0

    @property
    def needs_day_first(self) -> Mask:
        return np.isnan(self.month_first) & ~np.isnan(self.day_first)

    @property
    def needs_month_first(self) -> Mask:
        return np.isnan(self.day_first) & ~np.isnan(self.month_first)

    def values(self, day_first: bool | None) -> Floats:
        """Each text in the given order. With no order, only those that have a single reading."""
        if day_first is None:
            return np.where(self.unsure, np.nan, np.fmax(self.day_first, self.month_first))
        return self.day_first if day_first else self.month_first
