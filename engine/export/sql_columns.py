"""SQL that reads a column as the model does, whatever type the database gave it, or else fails every test."""

import math
import string
from collections import defaultdict

import numpy as np

from engine.cached import cached_property
from engine.export.portable import level_values, loose_levels, numbered_levels, truth_levels
from engine.export.sql_dialects import SqlDialect
from engine.io.cells import Cells
from engine.io.lexicon import BLANK_WORDS
from engine.table.parsing import encode_cells, encode_texts
from engine.table.schema import BLANK, NEW, Field, Kind
from engine.tree.conditions import Condition
from engine.words import date_text, exact_number

# Characters that a database reads as the model does: no accents, tabs, or quotes that guard a formula.
# Their order lets them stand between a regular expression's brackets too.
_PLAIN = "]" + string.ascii_letters + " !#$%&()*+,/:;<=>?@[^_{|}~."
_UTC = ("", "Z", "+00", "+00:00")
_FURTHEST_ZONE = 14 * 3600


def moment_text(seconds: float) -> str:
    """`2024-12-31 00:00:00`, with any fraction of a second. Such texts sort as their moments do."""
    return (date_text(seconds) + " 00:00:00")[:19] + f"{min(seconds % 1, 0.999999):.6f}"[1:].rstrip(".0")


def range_test(dialect: SqlDialect, number: str, condition: Condition) -> str:
    """There is always an upper end, because text in SQLite and NaN in DuckDB exceed every number."""
    upper = f"{number} <= {dialect.number(min(condition.high, dialect.largest))}"
    return f"{number} > {dialect.number(condition.low)} AND {upper}" if condition.low > -math.inf else upper


class ColumnTerms:
    """The tests and values of one original column."""

    def __init__(self, field: Field, dialect: SqlDialect) -> None:
        self.field, self._dialect, self._name = field, dialect, dialect.name(field.name)
        untrimmed = dialect.phrase("date text" if field.kind is Kind.DATE else "text", self._name)
        self.trimmed = dialect.phrase("trim", untrimmed)
        is_padded = any(spelling != spelling.strip(" ") for spelling in field.code_of)
        self._text = untrimmed if is_padded else self.trimmed

    def test(self, condition: Condition) -> str:
        ways = []
        if condition.takes_values and self.field.has_levels:
            ways += [self._is_among(sorted(condition.levels))] if condition.levels else []
            ways += [self._is_new] * condition.new
        elif condition.takes_values:
            is_date = self.field.kind is Kind.DATE
            ways.append(
                self._date_test(condition) if is_date else range_test(self._dialect, self._number, condition)
            )
        return " OR ".join([*ways, self.is_blank] if condition.blank else ways) or "1 = 0"

    @cached_property
    def is_blank(self) -> str:
        ways = [f"{self._name} IS NULL"]
        ways += [self._dialect.among(self._text, blanks)] if (blanks := self._spellings[BLANK]) else []
        if not (self.field.clock or self.field.has_levels):
            ways += [f"{self._comparable} = {self._dialect.number(code)}" for code in self.field.no_answer]
        return " OR ".join(ways)

    @cached_property
    def value(self) -> str:
        """For a formula: a double, a `moment_text` or the word shown. NULL if it is blank or unreadable."""
        dialect, field = self._dialect, self.field
        if field.kind is Kind.DATE:
            return f"CASE WHEN {self._is_iso} AND {self._is_in(_UTC)} THEN {self._exact_moment} END"
        if field.clock:
            return self._number
        if not field.has_levels:
            is_number = f"{self._number} <= {dialect.number(dialect.largest)}"
            return f"CASE WHEN {is_number} THEN {dialect.phrase('double', self._name)} END"
        respelt = "".join(
            f" WHEN {self._is_among([code])} THEN {dialect.text(word)}"
            for code, word in enumerate(field.words)
            if self._spellings[code] != [word.strip(" ")]
        )
        return f"CASE WHEN {self.is_blank} THEN NULL{respelt} ELSE {self.trimmed} END"

    @cached_property
    def is_readable(self) -> str:
        """A test that `value` is the model's."""
        if not self.field.has_levels:
            return f"{self.is_blank} OR {self.value} IS NOT NULL"
        known = [self._is_among(list(range(len(self.field.levels))))] if self.field.levels else []
        return " OR ".join([self.is_blank, *known, self._is_new])

    @cached_property
    def _spellings(self) -> dict[int, list[str]]:
        """What the database may hold for each level and for a blank, as the model itself reads it."""
        field, spellings = self.field, defaultdict[int, list[str]](list)
        blanks = list(dict.fromkeys(["", *field.blanks, "NA"]))
        if not field.has_levels:
            values, _ = encode_cells(field, Cells.of(blanks))
            return {BLANK: [blanks[place] for place in np.flatnonzero(np.isnan(values))]}
        # A number or a boolean, as text.
        typed = [exact_number(value) for value in level_values(field) if math.isfinite(value)]
        truths = dict(zip(("false", "true", "0", "1"), 2 * (truth_levels(field) or ()), strict=False))
        blanks += map(exact_number, field.no_answer)
        candidates = list(dict.fromkeys([*field.code_of, *typed, *truths, *blanks]))
        for spelling, code in zip(candidates, encode_texts(field, candidates).tolist(), strict=True):
            is_truth = code == NEW and spelling in truths
            spellings[field.code_of[truths[spelling]] if is_truth else code].append(spelling)
        return spellings

    # Numbers and times

    @property
    def _comparable(self) -> str:
        return self._dialect.phrase("comparable", self._name)

    @cached_property
    def _number(self) -> str:
        if self.field.clock:
            return self._seconds
        codes = (f"{self._comparable} <> {self._dialect.number(code)}" for code in self.field.no_answer)
        tests = " AND ".join([*codes, *self._is_no_thousand()])
        # The cast is for SQLite, which compares only a bare column's text as a number.
        double = self._dialect.phrase("double", self._name)
        is_number = f"{self._comparable} <= {self._dialect.number(self._dialect.largest)}"
        return f"CASE WHEN {is_number} AND {tests} THEN {double} END" if tests else self._comparable

    def _is_no_thousand(self) -> list[str]:
        """Where the table wrote 3.369 for 3369, a database may have taken that point for a decimal one."""
        low, high = self.field.span or (-math.inf, math.inf)
        if not self.field.point_groups or max(-low, high) < 1000:
            return []
        size = f"ABS({self._dialect.phrase('double', self._name)})"
        sure = [f"{size} >= {self._dialect.number(min(1000, max(low, -high, 0)))}"]
        sure.append(f"{self.trimmed} NOT LIKE '%.___'")
        if float(low).is_integer() and float(high).is_integer():
            sure.append(f"{size} = FLOOR({size})")
        return [f"({size} < 1 OR {size} >= 1000 OR {' AND '.join(sure)})"]

    @property
    def _seconds(self) -> str:
        dialect, forms = self._dialect, []
        for form in ("_:__", "__:__", "_:__:__", "__:__:__"):
            start, parts = 1, []
            sizes = (60, 1) if self.field.clock == "m:ss" and form.count(":") == 1 else (3600, 60, 1)
            for size, digits in zip(sizes, form.split(":"), strict=False):
                part = dialect.phrase("double", dialect.phrase("part", self._text, start, len(digits)))
                parts.append(f"{size} * {part}")
                start += len(digits) + 1
            forms.append(f"WHEN {self._text} LIKE '{form}' THEN {' + '.join(parts)}")
        is_digits = dialect.is_left_with(self._text, ":" + string.digits)
        return f"CASE WHEN NOT {is_digits} THEN NULL {' '.join(forms)} END"

    # Dates, which are compared as ISO text

    @cached_property
    def _moment(self) -> str:
        padded = self._dialect.phrase("joined", f"REPLACE({self._text}, 'T', ' ')", "' 00:00:00'")
        return self._dialect.phrase("part", padded, 1, 19)

    @cached_property
    def _exact_moment(self) -> str:
        """For a time in UTC. One given to the minute gets its seconds."""
        phrase = self._dialect.phrase
        minute = phrase("joined", phrase("part", self._moment, 1, 16), "':'")
        seconds = phrase("part", self._moment, 18, 2)
        seconds = f"CASE WHEN {self._moment} LIKE '%:__:__' THEN {seconds} ELSE '00' END"
        fraction = phrase("without trailing", phrase("part", self._text, 20, 20), "'0.+:Z'")
        fraction = f"CASE WHEN {self._text} LIKE '%:__:__.%' THEN {fraction} ELSE '' END"
        return phrase("joined", phrase("joined", minute, seconds), fraction)

    @property
    def _is_iso(self) -> str:
        return f"{self._moment} LIKE '____-__-__ __:__%' AND {self._text} NOT LIKE '0000%'"

    def _is_in(self, zones: tuple[str, ...]) -> str:
        tail = self._dialect.phrase("part", self._text, 17, 30)
        return self._dialect.is_left_with(tail, ":" + string.digits + ".", zones)

    def _date_test(self, condition: Condition) -> str:
        """A time in another zone passes only where its zone could make no difference."""
        dialect, exact, far = self._dialect, [self._is_in(_UTC)], []
        for sign, end, margin in (
            (">", condition.low, _FURTHEST_ZONE),
            ("<=", condition.high, -_FURTHEST_ZONE),
        ):
            if math.isfinite(end):
                exact.append(f"{self._exact_moment} {sign} {dialect.text(moment_text(end))}")
                far.append(
                    f"{self._moment} {sign} {dialect.text(moment_text(end + margin + 60 * np.sign(margin)))}"
                )
        far.append(dialect.is_left_with(self._text, "-+: TZ" + string.digits + "."))
        return f"{self._is_iso} AND ({' AND '.join(exact)} OR {' AND '.join(far)})"

    # Categories

    @cached_property
    def _without_zeros(self) -> dict[int, str]:
        """What is left of each numbered level when a decimal type pads it, and the zeros are taken off."""
        field, numbered = self.field, numbered_levels(self.field)
        if field.point_groups and any(abs(value) >= 1000 for value in numbered):
            return {}
        texts = {field.code_of[level]: exact_number(value) for value, level in numbered.items()}
        return {code: text + "." * ("." not in text) for code, text in texts.items() if "e" not in text}

    def _is_among(self, codes: list[int]) -> str:
        test = self._dialect.among(self._text, [text for code in codes for text in self._spellings[code]])
        if padded := [self._without_zeros[code] for code in codes if code in self._without_zeros]:
            bare = self._dialect.phrase("without trailing", self.trimmed, "'0'")
            return f"{test} OR {self._dialect.among(bare, padded)}"
        return test

    @cached_property
    def _is_new(self) -> str:
        """A test for text that cannot be any spelling of a level. Text that might be one fails it."""
        field, trimmed, dialect = self.field, self.trimmed, self._dialect
        known = [spelling for code, texts in self._spellings.items() if code >= BLANK for spelling in texts]
        any_case, same_case = loose_levels(field)
        folded = list(any_case)
        if values := [value for value in level_values(field) if math.isfinite(value)]:
            folded += sorted(BLANK_WORDS)
        # The model also finds a level by its value, as in $5, and an accountant's dash is a nought.
        plain = _PLAIN + string.digits * (not values) + "-" * (0 not in values)
        # SQLite gives a column's own name where the table lacks it.
        listed = {text.strip(" ") for text in [*known, *same_case, field.name]}
        tests = [
            f"{trimmed} LIKE '_%'",
            dialect.among(trimmed, sorted(listed - {""}), negated=True),
            f"{trimmed} NOT LIKE '%.' AND {trimmed} NOT LIKE '%  %'",  # what `plain_spelling` would change
            dialect.is_left_with(self._text, plain),
        ]
        if folded := list(filter(None, folded)):
            tests.append(dialect.among(f"LOWER({trimmed})", folded, negated=True))
        return " AND ".join(tests)
