"""Rows that are not data: blank rows, repeated headers, rules, units, totals and notes."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress, takewhile

import numpy as np

from engine import topics
from engine.arrays import Floats, Ints, Mask
from engine.cached import cached_property
from engine.io.amounts import Amount
from engine.io.cells import Cells, quoted, read_numerals
from engine.io.dates import is_date
from engine.io.header import filled, is_rule, is_value
from engine.io.lexicon import MEASURES, NA_MARKS, NOTE_LABELS
from engine.io.numerals import is_blank_number, is_number
from engine.io.rows import RawRows
from engine.messages import Message
from engine.words import counted, listed
from engine.work import PARALLEL_ROWS, Progress, in_parallel

_MOST_OPENING_NOTES, _MOST_CLOSING_LINES = 15, 12
_MOST_UNIT_ROWS = 3
_NOTE_LABEL = re.compile(NOTE_LABELS, re.IGNORECASE)
_TOTAL = (
    r"(?:grand |sub[- ]?|overall )?(?:totals?|sum)(?: \(.*\))?:?"
    r"|summe|gesamt(?:summe|ergebnis)?|totale|totaal|somme|suma|soma|итого|всего|合计|总计|合計|小计|합계"
)
_SUMMARY = rf"(?i)^(?:{_TOTAL}|.+ (?:sub)?total:?|(?:sub)?total[ :].*|(?:average|avg|mean):?)$"
_LONGEST_LABEL = 60
_LABEL_COLUMNS = 3
_SUMMED_COLUMNS = 5
_LAST_ROWS = 12


def _is_sentence(text: str) -> bool:
    return (text.startswith(("#", "*", "(")) or ":" in text or text.count(" ") > 2) and not is_date(text)


def _is_measurement(text: str) -> bool:
    """65+, 125K or 72 kg, unlike the unit "1000 tonnes"."""
    amount = Amount.of(text)
    return amount is not None and (amount.step is not None or amount.suffix in MEASURES or bool(amount.power))


class JunkRowFilter:
    """Tells the rows of data from the rest, a column at a time so that a million rows cost little."""

    def __init__(self, body: RawRows, header: Sequence[str], unit: str, progress: Progress) -> None:
        self._body, self._header, self._unit, self._progress = body, header, unit, progress
        self._columns = body.columns
        self._count = len(body.lines)

    def tidied(self, keep_all: bool) -> tuple[list[Cells], list[Message]]:
        """The columns without empty rows, nor other junk unless `keep_all`, and notices of what went."""
        blank = self._where_all(lambda position, text: not text)
        dropped, notices = blank.copy(), []
        if not keep_all and self._count:
            repeats = self._repeated_headers()
            for noun, rows in (
                ("repeated header", repeats),
                ("ruled line", self._rules()),
                ("row of notes", notes := self._opening_notes()),
                ("row of units", units := self._units()),
                (
                    "total row",
                    self._mask(_total_rows(self._columns, self._is_numeric, blank, self._progress)),
                ),
                ("note", self._notes(blank, repeats, blank | notes | units) | self._footer()),
            ):
                notices += self._told(np.flatnonzero(rows & ~dropped), noun)
                dropped |= rows
            notices += self._kept_total(dropped)
        if inner := int(blank[: self._count - int(np.argmin(blank[::-1]))].sum()) if self._count else 0:
            notices.append(Message(f"Left out {counted(inner, 'empty row')}.", code=topics.LAYOUT))
        return self._without(dropped, notices)

    def untouched(self) -> tuple[list[Cells], list[Message]]:
        """Every row, so that predictions line up with the file."""
        return self._without(self._mask([]), [])

    def _without(self, dropped: Mask, notices: list[Message]) -> tuple[list[Cells], list[Message]]:
        if len(short := self._body.lines[self._body.is_short & ~dropped]):
            text = f"Too few cells on {self._places(short)}: the last ones are left blank."
            notices.append(Message(text, "warning", topics.STRAY))
        if self._body.long_lines:
            text = f"Left out for having too many cells: {self._places(self._body.long_lines)}."
            notices.append(Message(text, "warning", topics.STRAY))
        if dropped.any():
            for position, cells in enumerate(self._columns):
                self._progress.check()
                self._columns[position] = cells.take(~dropped)
        return self._columns, notices

    def _places(self, lines: Sequence[int] | Ints) -> str:
        shown = [f"{line}" for line in lines[:3]] + [f"{len(lines) - 3:,} more"] * (len(lines) > 3)
        return f"{self._unit}{'s' * (len(lines) > 1)} {listed(shown, 'and')}"

    def _told(self, rows: Ints, noun: str) -> list[Message]:
        if not len(rows):
            return []
        example = next((f": {quoted(text)}" for text in self._texts(rows[0]) if text), "")
        count = counted(len(rows), noun, noun.replace(" of", "s of") if " of" in noun else "")
        text = f"Left out {count} on {self._places(self._body.lines[rows])}{example}."
        return [Message(text, code=topics.LAYOUT)]

    def _kept_total(self, dropped: Mask) -> list[Message]:
        row = self._count - 1 - int(np.argmin(dropped[::-1]))
        label = self._columns[0].text(row).strip()
        if dropped[row] or not _is_total(label) or self._columns[0].counts[self._columns[0].codes[row]] > 1:
            return []
        text = f"The last row, {quoted(label)}, is read as data: its numbers are not the sums of the others."
        return [Message(text, "warning", topics.LAYOUT)]

    def _texts(self, row: int) -> list[str]:
        return [cells.text(row).strip() for cells in self._columns]

    def _mask(self, rows: Sequence[int] | Ints) -> Mask:
        mask = np.zeros(self._count, bool)
        mask[list(rows)] = True
        return mask

    def _where_all(self, test: Callable[[int, str], object], first: int = 0) -> Mask:
        """The rows in which every cell, from column `first` on, is text that passes the test."""
        rows = np.ones(self._count, bool)
        for position in sorted(
            range(first, len(self._columns)), key=lambda at: len(self._columns[at].dictionary)
        ):
            if not rows.any():
                break
            self._progress.check()
            rows = self._columns[position].where(partial(test, position), rows)
        return rows

    def _repeated_headers(self) -> Mask:
        names = [name.casefold() for name in self._header]
        if filled(names) < min(2, len(names)):
            return self._mask([])
        return self._where_all(
            lambda at, text: " ".join(text.casefold().split()) == " ".join(names[at].split())
        )

    def _rules(self) -> Mask:
        return self._where_all(lambda position, text: not text or is_rule([text]))

    @cached_property
    def _is_numeric(self) -> list[bool]:
        """For each column: whether most of its filled cells are numbers."""

        def is_numeric(cells: Cells) -> bool:
            if (numerals := cells.numerals()).are_all_readable or not numerals.readable.any():
                return numerals.are_all_readable
            numbers = cells.count(numerals.readable)
            return 2 * numbers > len(cells) or 2 * numbers > len(cells) - cells.count(cells.says_blank)

        read_numerals(self._columns, self._progress.quiet())
        return in_parallel(
            is_numeric, self._columns, self._progress.quiet(), pays=self._count > PARALLEL_ROWS
        )

    def _units(self) -> Mask:
        """More of the header, straight under the names."""
        if not any(self._header) or not any(self._is_numeric):
            return self._mask([])
        return self._mask([*takewhile(self._holds_units, range(min(_MOST_UNIT_ROWS, self._count - 3)))])

    def _holds_units(self, row: int) -> bool:
        """Whether a row has words over the columns of numbers, and nothing that the data has."""
        texts = self._texts(row)
        if any(map(is_number, texts)) or not self._has_own_words(row):
            return False
        units = [text for text in compress(texts, self._is_numeric) if not is_blank_number(text)]
        if units and all(map(_is_measurement, units)):
            return False
        says_nothing_else = all(
            is_numeric or is_blank_number(text) or text[0] in "(["
            for text, is_numeric in zip(texts, self._is_numeric, strict=True)
        )
        return len(units) > 1 or (not row and says_nothing_else and bool({*texts} - {"", "?", *NA_MARKS}))

    def _has_own_words(self, row: int) -> bool:
        """Whether no filled cell of the row comes again in its column."""
        return all(
            is_blank_number(text) or cells.counts[cells.codes[row]] == 1
            for text, cells in zip(self._texts(row), self._columns, strict=True)
        )

    def _opening_notes(self) -> Mask:
        """Rows under the names that each start with a label of their own: Unit, Frequency, No. Obs."""
        if not any(self._header) or not any(self._is_numeric[1:]):
            return self._mask([])
        first, labelled, known = self._columns[0], [], 0
        for row in range(min(_MOST_OPENING_NOTES, self._count - 2)):
            label = first.text(row).strip()
            if label and (is_value(label) or is_blank_number(label) or first.counts[first.codes[row]] > 1):
                break
            if label:
                labelled.append(row)
                known = len(labelled) if _NOTE_LABEL.fullmatch(label) else known
        else:  # the first column holds names, so only labels that are known tell
            labelled = labelled[:known]
        rest = [first.text(row).strip() for row in range(self._count)[len(labelled) :][:_MOST_OPENING_NOTES]]
        if 2 * sum(map(is_value, rest)) < len(rest):
            labelled = labelled[:known]
        stated = (text for row in labelled for text in compress(self._texts(row)[1:], self._is_numeric[1:]))
        has_words = any(not is_number(text) and not is_blank_number(text) for text in stated)
        counts_rows = any("obs" in first.text(row).lower() for row in labelled[:known])
        return self._mask(labelled if counts_rows or (has_words and (known or len(labelled) > 1)) else [])

    def _footer(self) -> Mask:
        return np.arange(self._count) >= min(self._start_of_prose(), self._start_of_scraps())

    def _start_of_scraps(self) -> int:
        """The first of the thin rows of words that end the table, if a phrase there stands under numbers."""
        first, has_phrase = self._count, False
        for row in range(self._count - 1, max(self._count - _MOST_CLOSING_LINES, 1), -1):
            texts = self._texts(row)
            if 2 * filled(texts) > len(texts) or any(map(is_value, texts)) or not self._has_own_words(row):
                break
            first = row
            has_phrase |= any(
                (" " in text or texts[0].endswith(":"))
                and not is_blank_number(text)
                and not _is_measurement(text)
                for text in compress(texts, self._is_numeric)
            )
        return first if has_phrase else self._count

    def _start_of_prose(self) -> int:
        """The first row of sentences under the table, set apart, which its separator has cut into cells."""
        first, lines = self._count, self._body.lines
        for row in range(self._count - 1, max(self._count - _MOST_CLOSING_LINES, 1), -1):
            texts = self._texts(row)
            stated = [text for text in compress(texts, self._is_numeric) if not is_blank_number(text)]
            is_prose = 2 * sum(map(is_number, stated)) < len(stated)
            if self._body.is_short[row] and filled(texts) > 1:  # Source: the town hall, 2024
                is_prose |= _is_sentence(next(filter(None, texts)))
            if filled(texts) > 1 and not is_prose:
                break
            above = self._texts(row - 1)
            if is_prose and (lines[row] - lines[row - 1] > 1 or not any(above) or is_rule(above)):
                first = row
        return first

    def _notes(self, blank: Mask, repeats: Mask, opening: Mask) -> Mask:
        """Titles over or between the rows and footnotes under them: one cell of text, set apart.

        `opening` are rows that may stand between the header and such a title.
        """
        if len(self._columns) < 2:
            return self._mask([])
        lone = self._where_all(lambda position, text: not text, first=1) & ~blank
        if not lone.any():
            return lone
        first, lines = self._columns[0], self._body.lines
        is_new_text = first.values(np.bincount(first.codes[~lone], minlength=len(first.dictionary)) == 0)
        is_new_text &= first.where(lambda text: not is_number(text) and not is_blank_number(text), lone)
        after_gap = np.append(False, blank[:-1] | (np.diff(lines) > 1))
        after_last_row = np.arange(self._count) > np.flatnonzero(np.append(True, ~lone & ~blank))[-1] - 1
        is_sentence = first.where(_is_sentence, lone)
        is_apart = after_gap | np.append(repeats[1:], False) | (after_last_row & is_sentence)
        is_apart |= after_last_row & np.logical_or.accumulate(after_gap & after_last_row)
        is_apart |= self._body.is_short & (is_sentence | (len(self._columns) > 2))
        is_apart[np.argmin(opening)] |= any(self._header) and len(self._columns) > 2
        return lone & is_new_text & (is_apart | self._is_numeric[0])


def _is_total(label: str) -> bool:
    return bool(re.fullmatch(_TOTAL, label, re.IGNORECASE))


def _total_rows(
    columns: Sequence[Cells], is_numeric: Sequence[bool], blank: Mask, progress: Progress
) -> list[int]:
    """The rows of totals, subtotals and means. A label alone is not enough, since "average" can be an answer.

    `is_numeric` is for each column, and `blank` for each row.
    """
    labels = _total_labels(columns, progress)
    numeric = [cells for cells, is_so in zip(columns, is_numeric, strict=True) if is_so]
    sums = _Sums(numeric[:_SUMMED_COLUMNS], list(labels), progress)
    closing, last_of_data = _closing_rows(columns, labels, blank)
    if not closing and last_of_data >= 3:
        texts = _filled_texts(columns, last_of_data)
        if len(texts) < len(columns) and all(map(is_number, texts)) and sums.is_sum(last_of_data, 0):
            return [last_of_data]  # a total with no label
    uses = Counter(labels.values())
    totals, since = [], 0
    for row, label in labels.items():
        progress.check()
        ends_table = row in closing and uses[label] == 1
        is_summary = ends_table and (sums.is_mean(row) or (_is_total(label) and sums.has_a_sum(row, since)))
        if is_summary or ("total" in label.lower() and (sums.is_sum(row, since) or sums.is_sum(row, 0))):
            totals.append(row)
        since = row + 1
    return totals


def _filled_texts(columns: Sequence[Cells], row: int) -> list[str]:
    return [text for cells in columns if not is_blank_number(text := cells.text(row).strip())]


def _total_labels(columns: Sequence[Cells], progress: Progress) -> dict[int, str]:
    """By row: a label such as Total, where that is the row's only word."""
    is_labelled = np.zeros(len(columns[0]), bool)
    for cells in columns[:_LABEL_COLUMNS]:
        is_label = cells.matching(_SUMMARY, ~cells.numerals(progress).readable)
        if is_label.any():
            is_labelled |= cells.values(is_label)
    if not len(rows := np.flatnonzero(is_labelled)):
        return {}
    words, word_column = np.zeros(len(rows), np.int32), np.zeros(len(rows), np.int32)
    for position, cells in enumerate(columns):
        is_word = ~(cells.numerals(progress).readable | cells.says_blank)[cells.codes[rows]]
        words += is_word
        word_column[is_word] = position
    lone = zip(rows[words == 1].tolist(), word_column[words == 1].tolist(), strict=True)
    labels = ((row, columns[position].text(row).strip()) for row, position in lone)
    return {row: label for row, label in labels if len(label) < _LONGEST_LABEL}


def _closing_rows(columns: Sequence[Cells], labels: dict[int, str], blank: Mask) -> tuple[list[int], int]:
    """The labelled rows under the last row of data, and that row (or -1). Footnotes are passed over."""
    closing = []
    for row in np.flatnonzero(~blank)[-_LAST_ROWS:][::-1].tolist():
        if row in labels:
            closing.append(row)
        elif len(texts := _filled_texts(columns, row)) > 1 or (texts and is_number(texts[0])):
            return closing, row
    return closing, -1


class _Sums:
    """Running sums of some columns of numbers, over the rows that are not summaries themselves."""

    def __init__(self, columns: Sequence[Cells], summaries: list[int], progress: Progress) -> None:
        self._columns, self._summaries, self._progress = columns, summaries, progress

    @cached_property
    def _running(self) -> list[tuple[Floats, Floats, Floats]]:
        """For each column: its values, and the sum and count of those above each row."""
        running = []
        for cells in self._columns:
            numerals = cells.numerals(self._progress)
            has_commas = cells.count(numerals.needs_comma) > cells.count(numerals.needs_point)
            values = cells.values(numerals.values("," if has_commas else ".", has_commas))
            counts = ~np.isnan(values)
            counts[self._summaries] = False
            parts = np.where(counts, values, 0).clip(-1e290, 1e290)
            running.append((values, np.append(0, parts.cumsum()), np.append(0, counts.cumsum())))
        return running

    def is_sum(self, row: int, first: int) -> bool:
        return self._agrees(row, [sums[row] - sums[first] for _, sums, _ in self._running], 1e-3)

    def has_a_sum(self, row: int, since: int) -> bool:
        """Whether any number in the row adds up, since rates beside it will not; or the row states none."""
        stated = [
            (values[row], sums[row] - sums[[0, since]])
            for values, sums, _ in self._running
            if abs(values[row]) > 0
        ]
        return not stated or any(np.isclose(value, sums, rtol=0.02, atol=0).any() for value, sums in stated)

    def is_mean(self, row: int) -> bool:
        return self._agrees(row, [sums[row] / max(counts[row], 1) for _, sums, counts in self._running], 5e-3)

    def _agrees(self, row: int, expected: Sequence[float], tolerance: float) -> bool:
        stated = [(values[row], right) for (values, _, _), right in zip(self._running, expected, strict=True)]
        agreements = [
            math.isclose(value, right, rel_tol=tolerance) for value, right in stated if abs(value) > 0
        ]
        return 2 * sum(agreements) >= len(agreements) > 0
