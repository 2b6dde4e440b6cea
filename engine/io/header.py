"""Where a table starts in its sheet, whether its first row names the columns, and headers of several rows."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, zip_longest
from statistics import median_high

from engine.io.dates import is_date
from engine.io.lexicon import HEADER_FILLERS
from engine.io.names import tight_key
from engine.io.numerals import is_blank_number, is_number
from engine.io.times import is_time

Texts = Sequence[str]

_MOST_FULL_TITLES = 30
_CELLS_TO_JUDGE_BY = 6_000
_MOST_COLUMNS_JUDGED = 200
_SURE = 3.0  # log odds
_RULE = re.compile(r"[-=:+_*~ ]*")
_QUESTION_CODE = re.compile(r"Q(?:ID)?\d[\w.#]*")
_QUALTRICS_NAMES = {"startdate", "responseid"}
_METADATA = re.compile(r"""\{['"]ImportId['"]""")
_YEAR = re.compile(r"(?:19|20)\d\d")
_LONGEST_QUESTION = 60  # characters of a name; its description has all
_MOST_ROWS, _ROWS_TO_JUDGE_BY = 3, 100


def is_rule(row: Texts) -> bool:
    """A line drawn across a plain-text table."""
    return all(_RULE.fullmatch(text) for text in row) and any(len(text) >= 3 for text in row)


def filled(row: Texts) -> int:
    return sum(map(bool, row))


@dataclass(frozen=True)
class TableStart:
    row: int
    odds: float  # the log odds that this row is a header

    @property
    def is_close(self) -> bool:
        return -1 < self.odds < 1.3


def find_start(rows: Sequence[Texts], skip_rows: int | None = None) -> TableStart:
    """The first row of the table itself, among the trimmed first rows of a sheet."""
    used = [at for at, row in enumerate(rows) if at >= (skip_rows or 0) and any(row) and not is_rule(row)]
    if not used:
        return TableStart(len(rows), 0)
    top = _FirstRows(rows, used)
    place = 0 if skip_rows is not None else top.first_place()
    return TableStart(used[place], top.odds(place))


class _FirstRows:
    """The first rows that hold anything. A place is a position among these."""

    def __init__(self, rows: Sequence[Texts], used: Sequence[int]) -> None:
        self._rows = [rows[at] for at in used]
        self._follows_gap = [at > 0 and not any(rows[at - 1]) for at in used]
        self._counts = [filled(row) for row in self._rows]
        self._usual = median_high([count for count in self._counts if count > 1] or [1])
        known = cache(is_value)
        self.odds = cache(lambda place: _header_odds(self._rows[place], self._rows[place + 1 :], known))

    def first_place(self) -> int:
        place = self._first_full_row()
        if self.odds(place) > _SURE:
            return place - self._has_gapped_header_above(place)
        # Thinner rows above are then a header with gaps, or rows with blanks.
        while place and not self._is_title(place - 1):
            place -= 1
            if self.odds(place) > _SURE:
                break
        return place

    def _first_full_row(self) -> int:
        """A comment or a title may hold as many separators as a row, but then the real header follows it."""
        full = [place for place, count in enumerate(self._counts) if count >= self._usual]
        best = full[0]
        for place in full[1:_MOST_FULL_TITLES]:
            if place + 1 == len(self._rows):
                break
            row, width = self._rows[best], len(self._rows[place + 1])
            is_remark = row[0].startswith(("#", "%", "//")) or row[0].endswith(":")
            # A blank line under the real header must not hand its place to a first row of rare words.
            is_apart = any(self._follows_gap[best + 1 : place + 1]) and any(
                map(is_value, self._rows[place + 1])
            )
            if not (is_remark or is_apart or len(row) not in (width, width - 1)):
                break
            lower = self._rows[place]
            if len(row) == len(lower) == len(set(row)) > len(set(lower)) and lower[0].startswith("#"):
                break  # names over their units, both as comments
            if self.odds(place) > _SURE or row[0][:1] == lower[0][:1] == "#":
                best = place
        return best

    def _has_gapped_header_above(self, place: int) -> bool:
        """A row of rare values can look like a header, when the real one lacks a name or two."""
        if not place or self._follows_gap[place]:
            return False
        above, row = self._rows[place - 1], self._rows[place]
        if self._counts[place - 1] < max(2, 0.65 * self._counts[place]) or above[0].endswith(":"):
            return False
        lacks_corner = bool(row[0]) and not above[0] and all(above[1:])
        return len(row) - len(above) in (0, 1) and (
            lacks_corner or self.odds(place - 1) >= self.odds(place) - 1
        )

    def _is_title(self, place: int) -> bool:
        row, below = self._rows[place], self._rows[place + 1 :]
        gives_counts = row[0].isdecimal() and all(len(other) > 2 * len(row) for other in below)
        is_apart = self._follows_gap[place + 1] and len(row) < len(below[0]) - 1
        if gives_counts or is_apart or (row[0].startswith("#") and len(row) != len(below[0])):
            return True
        if self._counts[place] > 1 or self._usual == 1:
            return False
        if not row[0]:  # a header over row names and one column
            return self._usual > 2 or not below[0][0]
        return not is_number(row[0]) and all(row[0] != other[0] for other in below)


def is_value(text: str) -> bool:
    return is_number(text) or is_date(text) or is_time(text)


def _header_odds(first: Texts, below: Sequence[Texts], is_value: Callable[[str], bool]) -> float:
    """The log odds that `first` names the columns of `below`: the sum of what each column suggests."""
    if below and len(first) == median_high(map(len, below)) - 1 and any(row[-1] for row in below):
        first = ["", *first]  # R leaves out the name of its row names
    if len(set(first) - {""}) == filled(first):  # it could be a header, so its copies are no evidence
        below = [row for row in below if row != first]
    judged = first[:_MOST_COLUMNS_JUDGED]
    below = below[: _CELLS_TO_JUDGE_BY // len(judged)]
    is_series = _is_series(first, below)
    odds = 7.0 if is_series else 1.0
    for position, text in enumerate(judged):
        cells = [row[position] for row in below if position < len(row) and not is_blank_number(row[position])]
        if text:
            odds += _name_odds(text, cells, is_series, is_value)
        elif position and cells:  # only the corner often goes unnamed
            odds -= 0.5
    words = [text for text in first if text and not is_value(text)]
    repeats = len(words) - len(set(words))
    return odds - min(repeats, 3)


def _name_odds(text: str, cells: Texts, is_series: bool, is_value: Callable[[str], bool]) -> float:
    """The log odds that a text names the filled cells under it, and is not one of them."""
    if is_blank_number(text):
        return -2
    if (is_date(text) or is_time(text)) and cells and all(map(is_number, cells)):
        return 5  # a column for each month
    values = sum(map(is_value, cells))
    if is_value(text):
        if is_series or 2 * values < len(cells):
            return 0
        return -3 if text in cells else -2
    if not cells:
        return 0
    return 5 if values >= 0.9 * len(cells) else _category_odds(text, cells)


def _category_odds(text: str, cells: Sequence[str]) -> float:
    counts = Counter(map(str.casefold, cells))
    if text.casefold() in counts:
        return -2.5
    # Good and Turing: a row is as likely to hold a new value as the others were to hold a lone one.
    chance_of_new = (sum(count == 1 for count in counts.values()) + 1) / (len(cells) + 1)
    is_alike = len(text) < 3 and all(len(other) == len(text) for other in counts)
    return -math.log(chance_of_new) / (2 if is_alike else 1)


def _is_series(first: Texts, below: Sequence[Texts]) -> bool:
    """Whether the first row numbers the columns: 0, 1, 2 from pandas, or years."""
    places = [place for place, text in enumerate(first) if text.isdecimal() and len(text) < 5]
    numbers = [int(first[place]) for place in places]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if len(steps) != 1 or 0 in steps or any(is_number(text) and not text.isdecimal() for text in first):
        return False
    if min(numbers) >= 1900 and max(numbers) <= 2100:
        under = [row[place] for row in below for place in places if place < len(row)]
        years = sum(text.isdecimal() and len(text) == 4 and "19" <= text < "21" for text in under)
        return 2 * years < len(under)
    if steps != {1} or numbers[0] > 1 or len(numbers) < 3:
        return False
    # Otherwise these are small counts like those below.
    return len(numbers) > 5 or not all(
        text.isdecimal() for row in below for text in row[places[0] : places[-1] + 1]
    )


@dataclass(frozen=True)
class StackedHeader:
    first: int  # row
    last: int
    names: list[str]
    questions: Texts = ()


def stacked_header(rows: Sequence[Texts], start: int, floor: int, height: int | None) -> StackedHeader | None:
    """The header around row `start`, from `floor` down, if it has several rows. `height` is the user's."""
    if height == 1:
        return None
    found = _questionnaire(rows, start, floor) or _groups(rows, start, floor, is_asked=height is not None)
    if height is None or (found and found.last - found.first + 1 == height):
        return found
    first = found.first if found else start
    block = rows[first : first + height]
    names = list(block[-1])
    for upper in block[-2::-1]:
        names = _joined(upper, names)
    return StackedHeader(first, first + len(block) - 1, names)


def _questionnaire(rows: Sequence[Texts], start: int, floor: int) -> StackedHeader | None:
    """As Qualtrics writes it: codes, then questions, then perhaps a row of metadata."""
    for first in range(max(start - 2, floor), min(start + 1, len(rows) - 2)):
        codes, questions = rows[first], rows[first + 1]
        has_metadata = any(map(_METADATA.match, rows[first + 2]))
        asked = [at for at, code in enumerate(codes[: len(questions)]) if _QUESTION_CODE.fullmatch(code)]
        is_worded = len({questions[at] for at in asked}) == len(asked) > 1 and (
            2 * sum(questions[at].endswith("?") for at in asked) > len(asked)
            or sum(" " in questions[at] and _are_values(_cells(rows[first + 2 :], at)) for at in asked) > 1
        )
        keys = [*map(tight_key, codes)]
        is_named = {"v1", *_QUALTRICS_NAMES} & {*keys} and _QUALTRICS_NAMES & {*map(tight_key, questions)}
        if asked and keys[0] == "startdate" and not is_blank_number(questions[0] if questions else ""):
            is_worded |= _are_values(_cells(rows[first + 2 :], 0))  # its label, in any language
        if has_metadata or ((is_worded or is_named) and not any(map(is_value, questions))):
            questions = [" ".join(text.split()) for text in questions] + [""] * len(codes)
            names = [*map(_with_question, codes, questions)]
            return StackedHeader(first, first + 1 + has_metadata, names, questions[: len(codes)])
    return None


def _with_question(code: str, question: str) -> str:
    """A code that says nothing by itself gains its question, whose end tells the items of a grid apart."""
    if not question or not re.search(r"\d", code) or tight_key(question) == tight_key(code):
        return code
    if re.fullmatch(r"V\d+", code) and len(question.split()) == 1:  # older exports: V1 over ResponseID
        return question
    question = question.removesuffix(" - Selected Choice")
    if len(question) > _LONGEST_QUESTION:
        half = _LONGEST_QUESTION // 2
        question = f"{question[:half].rsplit(' ', 1)[0]} … {question[-half:].split(' ', 1)[-1]}"
    return f"{code}: {question}"


def _groups(rows: Sequence[Texts], start: int, floor: int, is_asked: bool) -> StackedHeader | None:
    names = [name for name in rows[start] if name]
    if len(set(names)) < len(names) or any(map(is_value, names)):  # units or data: a header may end above
        for first in range(max(start - _MOST_ROWS, floor), start - 1):
            found = _grown(rows, first, first) if len(set(rows[first]) - {""}) > 1 else None
            if found and found.last >= start - 2:
                return found
    found = _grown(rows, start, floor)
    if found and not is_asked:
        # Names that are whole and all differ need no group, unless that is a question or a year.
        own, above = rows[found.last], [text for row in rows[found.first : found.last] for text in row]
        is_whole = len(set(own) - {""}) == len(own) == len(found.names) and not any(map(is_value, own))
        is_whole &= HEADER_FILLERS.isdisjoint(map(str.casefold, own))
        if is_whole and not any("?" in text or is_value(text) for text in above):
            return StackedHeader(found.last, found.last, list(own))
    return found


def _grown(rows: Sequence[Texts], start: int, floor: int) -> StackedHeader | None:
    """The header that row `start` makes with its options below and its groups above."""
    first = last = start
    names = list(rows[start])
    while last - first + 1 < _MOST_ROWS and last + 2 < len(rows):
        if not _holds_options(names, rows[last + 1], rows[last + 2 : last + _ROWS_TO_JUDGE_BY]):
            break
        last += 1
        names = _joined(names, rows[last])
    while last - first + 1 < _MOST_ROWS and first > floor and _holds_groups(rows[first - 1], names):
        first -= 1
        names = _joined(rows[first], names)
    return StackedHeader(first, last, names) if last > first else None


def _cells(rows: Sequence[Texts], at: int) -> list[str]:
    """The first filled cells of a column."""
    return [row[at] for row in rows[:_ROWS_TO_JUDGE_BY] if at < len(row) and not is_blank_number(row[at])]


def _are_values(cells: Texts) -> bool:
    """Whether these are numbers or dates, apart from a row of units."""
    return sum(map(is_value, cells)) > 0.8 * len(cells)


def _pairs(upper: Texts, lower: Texts) -> list[tuple[str, str]]:
    return list(zip_longest(upper, lower, fillvalue=""))


def _spanned(upper: Texts, lower: Texts) -> list[bool]:
    """For each column: whether it is a further option of the group to its left."""
    return [False] + [
        bool(option and earlier) and group in ("", before) and any(upper[:at])
        for at, ((before, earlier), (group, option)) in enumerate(pairwise(_pairs(upper, lower)), 1)
    ]


def _holds_options(header: Texts, row: Texts, below: Sequence[Texts]) -> bool:
    """Whether the row under a header is more of it."""
    spanned = _spanned(header, row)
    has_filler = any(
        text.casefold() in HEADER_FILLERS and all(text not in other for other in below) for text in row
    )
    if not has_filler and not any(spanned):
        return False
    for at, text in enumerate(row):
        # Outside the groups, a number or one of the column's answers shows a row of data.
        answers = set(_cells(below, at))
        if not any(spanned[at : at + 2]) and (is_value(text) or (text in answers and len(answers) > 1)):
            return False
    if has_filler:
        return not is_value(row[0])
    years = [text for text in row if is_value(text)]
    # The only numbers that can be options are years, the same ones for each group.
    are_years = len(set(years)) * 2 <= len(years) and all(map(_YEAR.fullmatch, years))
    heads_numbers = leaves_gap = repeats_option = False
    for at, (_, text) in enumerate(_pairs(header, row)):
        cells = _cells(below, at)
        is_word = not is_value(text) and not is_blank_number(text)
        is_word |= text in years and not any(map(_YEAR.fullmatch, cells[:3]))
        heads_numbers |= is_word and any(spanned[at : at + 2]) and _are_values(cells)
        leaves_gap |= not text and len(cells) == sum(map(any, below))
        repeats_option |= spanned[at] and set(cells) == {text} and len(cells) < len(below)
    return (heads_numbers and are_years) or (leaves_gap and repeats_option)


def _holds_groups(row: Texts, header: Texts) -> bool:
    """Whether the row over a header is more of it, and not a title."""
    spanned = _spanned(row, header)
    if not any(spanned) or any(text.endswith(":") or text.startswith("#") for text in row):
        return False
    names = [name for name in header if name]
    if len(set(names)) < len(names):  # so the groups are needed to tell them apart
        joined = [name for name in _joined(row, header) if name]
        return len(set(joined)) > len(set(names))
    return len(set(row) - {""}) > 1 and all(
        any(spanned[at : at + 2]) or not group or name in ("", group)
        for at, (group, name) in enumerate(_pairs(row, header))
    )


def _joined(upper: Texts, lower: Texts) -> list[str]:
    names, group = [], ""
    for (text, option), is_spanned in zip(_pairs(upper, lower), _spanned(upper, lower), strict=False):
        group = group if is_spanned else text
        is_filler = option.casefold() in HEADER_FILLERS or option == group
        names.append(group if group and is_filler else f"{group} {option}".strip())
    return names
