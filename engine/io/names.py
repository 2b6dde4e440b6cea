"""Column names: making them unique, and comparing them loosely."""

import re
from collections.abc import Sequence
from functools import lru_cache

from engine import topics
from engine.io.cells import quoted, trimmed
from engine.io.limits import MOST_COLUMNS
from engine.messages import Message
from engine.words import listed

_WORD = re.compile(r"[^\W_]+|#")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_STAND_IN = re.compile(r"column \d+|Unnamed: \d+")


def name_key(name: str) -> str:
    """The same for names that differ only in case, padding, or how their words are joined."""
    return re.sub(r"[\s_.\-]+", " ", trimmed(name).casefold()).strip() or trimmed(name)


def tight_key(name: str) -> str:
    """Also the same for `net pay` and `NetPay`."""
    return name_key(name).replace(" ", "")


@lru_cache(MOST_COLUMNS)
def name_words(name: str) -> list[str]:
    """`PassengerId` and `passenger_id` both give passenger, id."""
    return _WORD.findall(_HUMP.sub(" ", name).casefold())


def stand_in_name(position: int) -> str:
    return f"column {position + 1}"


def is_stand_in(name: str) -> bool:
    """Whether this reader, or pandas before it, made the name up."""
    return bool(_STAND_IN.fullmatch(name))


def unique_names(header: Sequence[str]) -> tuple[list[str], list[Message]]:
    """A name for every column, and notices about those that were missing or repeated."""
    given = [" ".join(trimmed(name).split()) for name in header]
    taken, names = set(given), []
    unnamed: list[str] = []
    repeated: list[str] = []
    last_copy: dict[str, int] = {}
    for position, name in enumerate(given):
        if name and name not in last_copy:
            last_copy[name] = 1
            names.append(name)
            continue
        fresh = stem = name or stand_in_name(position)
        while fresh in taken:
            last_copy[stem] = last_copy.get(stem, 1) + 1
            fresh = f"{stem} ({last_copy[stem]})"
        taken.add(fresh)
        names.append(fresh)
        (repeated if name else unnamed).append(quoted(fresh))
    notices = [
        Message(f"{cause} {listed(renamed, 'and', most=4)}.", code=topics.LAYOUT)
        for cause, renamed in (("Missing names became", unnamed), ("Repeated names became", repeated))
        if renamed
    ]
    return names, notices
