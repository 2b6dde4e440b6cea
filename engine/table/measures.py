"""Columns of numbers and of dates: whether some cells make one, and by which notation they are read."""

from dataclasses import replace

import numpy as np

from engine import topics
from engine.arrays import Floats, Ints, Mask
from engine.io.arrow import matches, replaced, selected, strings, to_list
from engine.io.cells import Cells, quoted
from engine.io.dates import POSSIBLE_DATE, Dates
from engine.io.lexicon import ANSWER_WORDS, BLANK_WORDS, DATE_WORDS, PERCENT, UNITS, USUAL_FIRST_YEAR
from engine.io.names import name_words
from engine.io.numerals import NO_UNIT, hundredths
from engine.io.options import ReadOptions
from engine.messages import Message
from engine.table.schema import Field
from engine.table.table import Column
from engine.words import SECONDS_A_DAY, counted, date_text, exact_number, listed
from engine.work import Progress

_ODD_SHARE = 0.05  # of a column's cells may be unlike the rest
_LONE_ODD_SHARE = 1 / 6  # or this share, where it is a single cell: a slip in a short table
_SCALE_POINTS, _SCALE_STEPS = 10, 12  # at most, in a scale of answers such as 2, 4, more
_MANY_NUMBERS, _MOST_MARKS = 20, 2  # different ones: then a word such as "tbd" is a mark, however common
_TELLING_SHARE = 0.2  # of the cells with a mark must show it, before the others are read as thousands
_MOST_QUOTED = 8  # words in a notice
_DATE_DIGITS = r"^(?:\d{4}|\d{8}|\d{5}(?:\.\d+)?)$"
# A spreadsheet counts days from the end of 1899. These are 1927 to 2063, and 2000 to 2036.
_SERIAL_OF_1970, _SERIALS, _RECENT_SERIALS = 25_569, (10_000, 59_900), (36_526, 50_000)
_INFINITY = r"(?i)^[+-]?(?:inf|infinity|∞)$"  # no threshold can lie beyond it


def are_few(cells: Cells, odd: Mask, among: Mask) -> bool:
    """Whether the cells with the `odd` texts are exceptions among those with any of these texts."""
    if not (count := cells.count(odd)) or count <= _ODD_SHARE * (total := cells.count(among | odd)):
        return True
    # A single cell in each copy, so that a table which is repeated reads as it does once.
    is_lone = odd.sum() == 1 and not (cells.counts[among] % count).any()
    return bool(is_lone) and count <= _LONE_ODD_SHARE * total


def may_be_most(cells: Cells, is_possible: Mask) -> bool:
    """Whether these texts leave so few filled cells over that the rest could be odd ones."""
    return bool(is_possible.any()) and (
        cells.count(~is_possible & ~cells.says_blank) <= _LONE_ODD_SHARE * len(cells)
    )


def stray_notices(name: str, cells: Cells, values: Floats, wanted: str) -> list[Message]:
    """Quotes the words that were left blank, the commonest first. `values` are for each text."""
    if not (is_blank := np.isnan(values)).any():
        return []
    if not (is_stray := is_blank & ~cells.says(BLANK_WORDS - ANSWER_WORDS)).any():
        return []
    strays, count = np.flatnonzero(is_stray), cells.count(is_stray)
    strays = strays[np.argsort(-cells.counts[strays], kind="stable")]
    words = tuple(dict.fromkeys(map(cells.clean_text, strays[:_MOST_QUOTED])))
    examples = listed([*map(quoted, words), *["others"] * (len(strays) > _MOST_QUOTED)], "and")
    text = (
        f"In {quoted(name)}, {counted(count, 'cell')} that cannot be read as {wanted} "
        f"{'is' if count == 1 else 'are'} left blank: {examples}."
    )
    return [Message(text, "warning", topics.STRAY, name, {"words": words} if wanted == "a number" else {})]


def _doubt(name: str, written: str, read: str, other: str, option: str) -> Message:
    text = (
        f"In {quoted(name)}, {quoted(written)} is read as {read}, but could mean {other}. "
        f"If it does, change the {option}."
    )
    return Message(text, "warning", topics.AMBIGUOUS, name)


# Numbers


def holds_numbers(cells: Cells, progress: Progress) -> bool:
    numerals = cells.numerals(progress)
    is_number = numerals.readable & ~_in_other_units(cells) if numerals.has_units else numerals.readable
    if not is_number.any() or not are_few(cells, numerals.is_code, is_number):
        return False
    if is_number.all():
        return True
    is_stray = ~is_number & ~cells.says_blank
    is_stray &= ~cells.matching(_INFINITY, is_stray)
    if not is_stray.any() and not cells.says(ANSWER_WORDS).any():
        return True
    if is_number.sum() >= _MANY_NUMBERS and is_stray.sum() <= _MOST_MARKS:
        return True
    return are_few(cells, is_stray, is_number) and not _is_scale(numerals.values(".", False)[is_number])


def _is_scale(values: Floats) -> bool:
    """Whether these are a few whole numbers in even steps, beside which a word is one more answer."""
    points = np.unique(values)
    if len(points) > _SCALE_POINTS or (points % 1).any() or np.abs(points).max() > 2**53:
        return False
    distances = (points - points[0]).astype(np.int64)
    return bool(distances[-1] <= _SCALE_STEPS * np.gcd.reduce(distances))


def _main_unit(cells: Cells) -> int:
    if not (numerals := cells.numerals()).has_units:
        return NO_UNIT
    has_unit = numerals.units != NO_UNIT
    return int(np.bincount(numerals.units[has_unit], cells.counts[has_unit]).argmax())


def _in_other_units(cells: Cells) -> Mask:
    """Which texts are like €5 among dollars."""
    units = cells.numerals().units
    return (units != NO_UNIT) & (units != _main_unit(cells))


def shown_decimal(cells: Cells) -> str | None:
    """The decimal mark that a column's cells show, if enough of them do."""
    numerals = cells.numerals()
    commas, points = cells.count(numerals.needs_comma), cells.count(numerals.needs_point)
    if commas == points:
        return None
    mark, sure, agreeing, thousands = (
        (",", commas, numerals.unsure_comma, numerals.unsure_point)
        if commas > points
        else (".", points, numerals.unsure_point, numerals.unsure_comma)
    )
    shown = sure + cells.count(agreeing)
    is_common = shown > _ODD_SHARE * cells.count(numerals.readable)
    return mark if is_common and shown >= _TELLING_SHARE * (shown + cells.count(thousands)) else None


def number_column(
    field: Field, cells: Cells, decimal: str | None, usual: ReadOptions
) -> tuple[Column, list[Message]]:
    """`decimal` is the user's choice or the column's own mark; `usual` is what the rest of the file shows."""
    name, numerals, has_semicolons = field.name, cells.numerals(), usual.separator == ";"
    is_settled = bool(decimal or usual.decimal)
    commas, points = numerals.unsure_comma, numerals.unsure_point
    decimal = decimal or usual.decimal or _likely_decimal(cells, has_semicolons)
    groups = decimal == "," and _has_point_groups(cells)
    values = numerals.values(decimal, groups)
    notices = []
    # Where commas separate the cells, a point is taken to be decimal unless some cell says otherwise.
    unsure = commas | (points & (has_semicolons or numerals.needs_comma.any()))
    if unsure.any() and not is_settled:
        code = int(unsure.argmax())
        other = numerals.with_point[code] + numerals.with_comma[code] - values[code]
        notices.append(
            _doubt(name, cells.clean_text(code), exact_number(values[code]), f"{other:.12g}", "decimal mark")
        )

    if (unit := _main_unit(cells)) != NO_UNIT:
        values[_in_other_units(cells)] = np.nan
    is_fraction = _percent_is_fraction(cells, values, from_workbook=bool(usual.sheet) and not usual.encoding)
    if unit != NO_UNIT:
        text = f"{quoted(name)} is read as numbers, without the {UNITS[unit]} sign."
        if UNITS[unit] == PERCENT and is_fraction:
            text = f"{quoted(name)} is read as fractions: 50% is 0.5."
            lacks_sign = ~numerals.is_percent & ~cells.is_literal & (np.abs(values) > 1)
            if lacks_sign.any():
                text += (
                    f" A bare {quoted(cells.clean_text(int(lacks_sign.argmax())))} is read as per cent too."
                )
            is_percent = numerals.is_percent | lacks_sign
            values[is_percent] = hundredths(values[is_percent])
        notices.append(Message(text, code=topics.UNIT, column=name, values={"unit": UNITS[unit]}))
    field = replace(field, decimal=decimal, point_groups=groups, percent_is_fraction=is_fraction)
    return Column(field, cells.values(values)), notices + stray_notices(name, cells, values, "a number")


def _likely_decimal(cells: Cells, has_semicolons: bool) -> str:
    """Where too few cells show the mark: a comma, if any do and that makes no thousands of the others."""
    numerals = cells.numerals()
    commas, points = cells.count(numerals.unsure_comma), cells.count(numerals.unsure_point)
    if has_semicolons and commas > points:
        return ","
    leans_to_comma = cells.count(numerals.needs_comma) > cells.count(numerals.needs_point)
    return "," if leans_to_comma and not commas and not points else "."


def _has_point_groups(cells: Cells) -> bool:
    """Whether a column with a decimal comma writes a thousand as 1.000."""
    numerals = cells.numerals()
    has_point = matches(cells.clean, r"\d\.\d") & numerals.readable & ~cells.is_literal
    return bool(has_point.any()) and are_few(cells, numerals.needs_point, has_point)


def _percent_is_fraction(cells: Cells, values: Floats, from_workbook: bool) -> bool:
    """37% is 0.37, except in a column that mostly holds bare numbers like 37."""
    # A workbook's cell that shows 120% arrives as a bare 1.2.
    sizes = np.abs(values)
    is_large = (cells.numerals().units == NO_UNIT) & (sizes > (10 if from_workbook else 1))
    return 2 * cells.count(is_large) <= cells.count(sizes > 0)


# Dates


def holds_dates(cells: Cells, progress: Progress) -> bool:
    if not may_be_most(cells, cells.matching(POSSIBLE_DATE, ~cells.numerals(progress).readable)):
        return False
    is_date = cells.dates(progress).readable
    return bool(is_date.any()) and are_few(cells, ~is_date & ~cells.says_blank, is_date)


def _serial_text(days: float) -> str:
    return date_text(round((days - _SERIAL_OF_1970) * SECONDS_A_DAY))


def digits_as_dates(cells: Cells) -> Cells:
    """For a column that is said to be dates: with 2024, 20240131 and a spreadsheet's 45322 as such."""

    def as_date(text: str) -> str:
        if len(text.partition(".")[0]) == 5:
            return _serial_text(float(text))
        return f"{text[:4]}-{text[4:6] or '01'}-{text[6:] or '01'}"

    is_digits = matches(cells.clean, _DATE_DIGITS)
    dates = strings([*map(as_date, to_list(selected(cells.clean, is_digits)))])
    return Cells(replaced(cells.dictionary, is_digits, dates), cells.codes) if len(dates) else cells


def serial_notices(column: Column, cells: Cells) -> list[Message]:
    """For numbers that may be dates whose format was lost. `cells` are what the column was read from."""
    values = cells.numerals().with_point
    if not _SERIALS[0] <= (first := np.fmin.reduce(values, initial=np.inf)) <= _SERIALS[1]:
        return []
    last, words = np.fmax.reduce(values), name_words(column.name)
    is_recent = first >= _RECENT_SERIALS[0] and last <= _RECENT_SERIALS[1] and len(values) >= _MANY_NUMBERS
    if last > _SERIALS[1] or not (DATE_WORDS.intersection(words) or is_recent):
        return []
    text = (
        f"{quoted(column.name)} is read as numbers, but may hold a spreadsheet's dates: "
        f"{exact_number(first)} would be {_serial_text(first)}."
    )
    return [Message(text, code=topics.UNIT, column=column.name)]


def day_first_lead(cells: Cells, dates: Dates) -> int:
    """The cells that need the day first, less those that need the month first."""
    return cells.count(dates.needs_day_first) - cells.count(dates.needs_month_first)


def shown_order(cells: Cells, progress: Progress) -> bool | None:
    """Whether the day comes first, if enough of a column's cells show it."""
    dates = cells.dates(progress)
    lean = day_first_lead(cells, dates)
    return lean > 0 if abs(lean) > _ODD_SHARE * cells.count(dates.unsure) else None


def date_column(
    field: Field, cells: Cells, day_first: bool | None, usual: ReadOptions, progress: Progress
) -> tuple[Column, list[Message]]:
    """`day_first` is the user's choice; `usual` is what the rest of the file shows."""
    name, dates, notices = field.name, cells.dates(progress), []
    first_year = _first_year(cells, dates)
    if dates.has_short_year.any():
        dates = cells.dates(progress, first_year)
        text = f"In {quoted(name)}, years of two digits are read as {first_year} to {first_year + 99}."
        years = _years(dates)[dates.has_short_year[dates.readable]]
        if ((years < USUAL_FIRST_YEAR) | (years >= USUAL_FIRST_YEAR + 100)).any():
            notices.append(Message(text, code=topics.CENTURY, column=name, values={"first_year": first_year}))
    if day_first is None:
        day_first = shown_order(cells, progress)
    if day_first is None and dates.unsure.any():
        day_first = usual.day_first
        if day_first is None:
            day_first, code = _likely_order(cells, dates, usual), int(dates.unsure.argmax())
            read, other = (date_text(dates.values(order)[code]) for order in (day_first, not day_first))
            notices.append(_doubt(name, cells.clean_text(code), read, other, "date order"))
    values = dates.values(day_first)
    field = replace(field, day_first=day_first, first_year=first_year)
    return Column(field, cells.values(values)), notices + stray_notices(name, cells, values, "a date")


def _likely_order(cells: Cells, dates: Dates, usual: ReadOptions) -> bool:
    """Whether the day comes first, where too few cells show it: as those do, or else as is the custom."""
    if lean := day_first_lead(cells, dates):
        return lean > 0
    with_slashes = cells.count(dates.unsure & matches(cells.clean, "/"))
    return usual.separator == ";" or usual.decimal == "," or 2 * with_slashes < cells.count(dates.unsure)


def _years(dates: Dates) -> Ints:
    """The year of each readable text."""
    seconds = np.fmax(dates.day_first, dates.month_first)[dates.readable]
    return seconds.astype("datetime64[s]").astype("datetime64[Y]").astype(np.int64) + 1970


def _first_year(cells: Cells, dates: Dates) -> int:
    """The start of the hundred years that keep a column together. `dates` have the usual hundred."""
    years, counts = _years(dates), cells.counts[dates.readable]
    is_short = dates.has_short_year[dates.readable]
    if not len(years):
        return USUAL_FIRST_YEAR
    if counts[~is_short].sum() >= counts[is_short].sum():  # the years in full show the century
        order = np.argsort(years[~is_short])
        below = np.cumsum(counts[~is_short][order])
        median = int(years[~is_short][order][np.searchsorted(below, below[-1] / 2)])
        return min(max(median - 50, 1), USUAL_FIRST_YEAR)
    # Two digits lie on a circle. It is cut in its widest gap, unless the usual cut is in a fair one.
    known = np.unique(years[is_short])
    gaps = np.diff(known, prepend=known[-1] - 100)
    after = 0 if 2 * gaps[0] >= gaps.max() else int(gaps.argmax())
    first = int(known[after] - (gaps[after] - 1) // 2)
    return first - 100 if first >= USUAL_FIRST_YEAR + 50 and after else first
