"""Where a table starts on its page, and whether its first row names the columns."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from statistics import median_high

from engine.table.dates import is_date
from engine.table.numerals import is_blank_number, is_number

Texts = Sequence[str]

_MOST_TITLE_ROWS = 100
_CELLS_TO_JUDGE_BY = 6_000
_MOST_COLUMNS_JUDGED = 200
_SURE = 3.0  # log odds
_RULE = re.compile(r"[-=:+_*~ ]*")


def is_rule(row: Texts) -> bool:
    """A line drawn across a plain-text table."""
    return all(_RULE.fullmatch(text) for text in row) and any(len(text) >= 3 for text in row)


def filled(row: Texts) -> int:
    return sum(map(bool, row))


@dataclass(frozen=True)
class Start:
    row: int
    odds: float  # the log odds that this row is a header

    @property
    def is_close(self) -> bool:
        return abs(self.odds) < 1


def find_start(rows: Sequence[Texts], skip_rows: int | None = None) -> Start:
    """The first row of the table itself, among the trimmed first rows of a page."""
    used = [at for at, row in enumerate(rows) if at >= (skip_rows or 0) and any(row) and not is_rule(row)]
    if not used:
        return Start(len(rows), 0)
    is_value = cache(_is_value)

    @cache
    def odds(place: int) -> float:
        return _header_odds(rows[used[place]], [rows[at] for at in used[place + 1 :]], is_value)

    place = 0 if skip_rows is not None else _first_place(rows, used, odds)
    return Start(used[place], odds(place))


def _first_place(rows: Sequence[Texts], used: Sequence[int], odds: Callable[[int], float]) -> int:
    counts = [filled(rows[at]) for at in used]
    usual = median_high([count for count in counts if count > 1] or [1])
    place = next(place for place, count in enumerate(counts) if count >= usual)
    # A comment or a title may hold as many separators as a row, but then the real header follows it.
    for later in range(place + 1, min(len(used) - 1, _MOST_TITLE_ROWS)):
        earlier = rows[used[place]]
        is_apart = used[later] - used[place] > later - place and not any(
            map(is_rule, rows[used[place] : used[later]])
        )
        is_misfit = len(earlier) not in (len(rows[used[later + 1]]), len(rows[used[later + 1]]) - 1)
        if counts[later] < usual:
            continue
        if not (earlier[0].startswith(("#", "%", "//")) or is_apart or is_misfit or earlier[0].endswith(":")):
            break
        if odds(later) > _SURE or (earlier[0].startswith("#") and rows[used[later]][0].startswith("#")):
            place = later
        elif later > place + 5:
            break
    if odds(place) > _SURE:
        # A row of data with rare values can look like a header, but not more than a header with a gap does.
        is_next_to_it = place and used[place - 1] == used[place] - 1
        has_gap = is_next_to_it and counts[place - 1] >= max(2, 0.65 * counts[place])
        is_same_length = has_gap and len(rows[used[place]]) - len(rows[used[place - 1]]) in (0, 1)
        return place - bool(
            is_same_length
            and odds(place - 1) >= odds(place) - 1
            and not rows[used[place - 1]][0].endswith(":")
        )
    # Thinner rows above are then a header with gaps, or rows with blanks.
    while place and not _is_title(rows[used[place - 1]], rows[used[place]], usual):
        place -= 1
        if odds(place) > _SURE:
            break
    return place


def _is_title(row: Texts, below: Texts, usual: int) -> bool:
    if row[0].startswith("#") and len(row) != len(below):
        return True
    is_corner_header = usual == 2 and len(row) > 1 and not row[0] and bool(below[0])
    return filled(row) == 1 and usual > 1 and not is_corner_header and not is_number(row[0])


def _is_value(text: str) -> bool:
    return is_number(text) or is_date(text)


def _header_odds(first: Texts, below: Sequence[Texts], is_value: Callable[[str], bool]) -> float:
    """Each column weighs how unlike the cells under it the first one is."""
    if below and len(first) == median_high(map(len, below)) - 1 and any(row[-1] for row in below):
        first = ["", *first]  # R leaves out the name of its row names
    width = min(len(first), _MOST_COLUMNS_JUDGED)
    below = [row for row in below if row != first or len(set(first)) < len(first)][
        : _CELLS_TO_JUDGE_BY // width
    ]
    series = _counts_columns(first, below)
    odds = 1.0 + 6 * series
    for position, text in enumerate(first[:width]):
        cells = [row[position] for row in below if position < len(row) and not is_blank_number(row[position])]
        if is_blank_number(text):
            odds -= 2 if text else 0.5 * bool(position and cells)
        elif is_value(text):
            among_words = cells and 2 * sum(map(is_value, cells)) < len(cells)
            odds += 0 if series or among_words else -3 if text in cells else -2
        elif cells and sum(map(is_value, cells)) >= 0.9 * len(cells):
            odds += 5
        elif cells:
            odds += _category_odds(text, cells)
    words = [text for text in first if text and not is_value(text)]
    return odds - min(len(words) - len(set(words)), 3)


def _category_odds(text: str, cells: Sequence[str]) -> float:
    counts = Counter(map(str.casefold, cells))
    if text.casefold() in counts:
        return -2.5
    # Good and Turing: a row is as likely to hold a new value as the others were to hold a lone one.
    chance_of_new = (sum(count == 1 for count in counts.values()) + 1) / (len(cells) + 1)
    is_alike = len(text) < 3 and all(len(other) == len(text) for other in counts)
    return -math.log(chance_of_new) / (2 if is_alike else 1)


def _counts_columns(first: Texts, below: Sequence[Texts]) -> bool:
    """A header of numbers: 0, 1, 2 from pandas, or years."""
    places = [place for place, text in enumerate(first) if text.isdecimal() and len(text) < 5]
    numbers = [int(first[place]) for place in places]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if len(steps) != 1 or 0 in steps or any(is_number(text) and not text.isdecimal() for text in first):
        return False
    if min(numbers) >= 1900 and max(numbers) <= 2100:
        under = [row[place] for row in below for place in places if place < len(row)]
        return 2 * sum(text.isdecimal() and len(text) == 4 and "19" <= text < "21" for text in under) < len(
            under
        )
    if steps != {1} or numbers[0] > 1 or len(numbers) < 3:
        return False
    # Otherwise these are small counts like those below.
    return len(numbers) > 5 or not all(
        text.isdecimal() for row in below for text in row[places[0] : places[-1] + 1]
    )
