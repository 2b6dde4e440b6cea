"""Times of day and durations as people write them, in seconds."""

import math
import re

import numpy as np

from engine.arrays import Floats
from engine.io.arrow import Strings, in_batches, matches, selected
from engine.io.lexicon import CLOCK, CLOCK_HOUR, SPELT_DURATION
from engine.work import NO_PROGRESS, Progress

_CLOCK, _CLOCK_HOUR, _SPELT = map(re.compile, (CLOCK, CLOCK_HOUR, SPELT_DURATION))
POSSIBLE_TIME = rf"(?i)^(?:{CLOCK}|{CLOCK_HOUR}|{SPELT_DURATION})$"  # for Arrow: every time matches
_UNREADABLE = (math.nan, math.nan)


def _readings(text: str) -> tuple[float, float]:
    """The seconds if 12:30 is hours and minutes, and if it is minutes and seconds."""
    text = text.lower()
    if found := _CLOCK_HOUR.fullmatch(text):
        text = f"{found[1]}:{found[2] or '00'}{found[3]}m"
    if found := _CLOCK.fullmatch(text):
        minus, days, first, second, third, fraction, half = found.groups("")
        if half and (int(first) > 12 or minus or days):
            return _UNREADABLE
        hours = (int(first) % 12 + 12 * (half == "p") if half else int(first)) + 24 * int(days or 0)
        wholes = [3600 * hours + 60 * int(second) + int(third or 0)] * 2
        if not (third or half or days):
            wholes[1] = 60 * int(first) + int(second)
            wholes[0] = wholes[bool(fraction)]  # only seconds have a fraction
        by_hours, by_minutes = (float(f"{minus}{whole}.{fraction[1:]}") for whole in wholes)
        return by_hours, by_minutes
    if text and not text.isdecimal() and (found := _SPELT.fullmatch(text)):
        hours, minutes, seconds = map(int, found.groups("0"))
        return (3600.0 * hours + 60 * minutes + seconds,) * 2
    return _UNREADABLE


def is_time(text: str) -> bool:
    """Whether trimmed text is written like 09:30."""
    return ":" in text and not math.isnan(_readings(text)[0])


def read_times(texts: Strings, progress: Progress = NO_PROGRESS) -> dict[str, Floats]:
    """For each `Field.clock`: the seconds of each trimmed text, or NaN."""
    read, is_possible = np.full((len(texts), 2), np.nan), matches(texts, POSSIBLE_TIME)
    batches = in_batches(selected(texts, is_possible), progress)
    read[is_possible] = np.concatenate([read[:0], *([*map(_readings, batch)] for batch in batches)])
    return {"h:mm": read[:, 0], "m:ss": read[:, 1]}


def plainest_time(low: Floats, high: Floats) -> Floats:
    """A threshold with low <= it < high: a round time near the middle, or else a whole minute or second."""
    low, high = low[:, None], high[:, None]
    middle, steps, finer = (
        low / 2 + high / 2,
        np.array([3600, 1800, 900, 300, 60]),
        np.array([1, 10, 100, 1000]),
    )
    near = np.round(middle / steps) * steps
    near[np.abs(near - middle) > (high - low) / 4] = np.nan
    minute = np.where((low % 60 == 0) & (high % 60 == 0), np.floor(middle / 60) * 60, np.nan)
    tried = np.hstack([near, minute, np.floor(middle * finer) / finer, low])
    return tried[np.arange(len(tried)), ((low <= tried) & (tried < high)).argmax(axis=1)] + 0.0
