"""A computed column in SQL. NULL is a blank, and a date is the text of its moment in UTC."""

import math
from collections.abc import Iterator
from functools import reduce

from engine.errors import UserError
from engine.export.portable import level_values
from engine.export.privacy import is_respelt
from engine.export.sql_columns import ColumnTerms, moment_text, range_test
from engine.export.sql_dialects import SqlDialect
from engine.io.cells import quoted
from engine.table.computed import expression_of, input_fields
from engine.table.formula import Expression
from engine.table.schema import Field
from engine.tree.conditions import Condition

MOST_FORMULA_CHARACTERS = 1_000_000  # SQL has no variables, so a guarded argument is written out twice
_INFIX = {"!=": "<>", "and": "AND", "or": "OR"} | {
    op: op for op in ("+", "-", "*", "<", "<=", ">", ">=", "=")
}
_DATE_PARTS = {"year": (1, 4), "month": (6, 2), "day": (9, 2), "hour": (12, 2)}  # where each is in the text
_SEARCHES = ("contains", "has")
_LARGEST_EXPONENT = 709.78


class ComputedTerms:
    """The tests of one computed column. They hold only in a row that passes every test in `guards`."""

    def __init__(self, field: Field, dialect: SqlDialect) -> None:
        self._field, self._dialect = field, dialect
        self._sources = {source.name: ColumnTerms(source, dialect) for source in input_fields([field])}
        self._expression = expression_of(field)
        self._value = self._exact(self._expression)
        self.guards = list(self._guards())

    def _guards(self) -> Iterator[str]:
        nodes = list(self._expression.walk())
        compared = {arg.value for node in nodes if node.op not in _SEARCHES for arg in node.args}
        for name, source in self._sources.items():
            # A search finds the same in any spelling of a text, unless the model would read another word.
            if name in compared or len(nodes) == 1 or is_respelt(source.field):
                yield source.is_readable
        for node in nodes:
            if node.op == "has":
                yield f"COALESCE({self._sql(node.args[0])}, '.') NOT LIKE '%   %'"

    def test(self, condition: Condition) -> str:
        dialect, value, field = self._dialect, self._value, self._field
        blank, ways = f"{value} IS NULL", []
        if self._expression.type == "text":
            blank += f" OR {value} = ''"
            if condition.levels:
                ways.append(dialect.among(value, [field.levels[code] for code in condition.levels]))
            if condition.new:
                ways.append(f"{value} LIKE '_%' AND {dialect.among(value, field.levels, negated=True)}")
        elif field.has_levels:
            numbers = list(map(dialect.number, level_values(field)))
            if condition.levels:
                ways.append(f"{value} IN ({', '.join(numbers[code] for code in condition.levels)})")
            ways += [f"{value} NOT IN ({', '.join(numbers)})"] * condition.new
        elif condition.takes_values and self._expression.type == "date":
            ends = ((">", condition.low), ("<=", condition.high))
            tests = [f"{value} {sign} '{moment_text(end)}'" for sign, end in ends if math.isfinite(end)]
            ways.append(" AND ".join(tests) or f"{value} IS NOT NULL")
        elif condition.takes_values:
            ways.append(range_test(dialect, value, condition))
        return " OR ".join([*ways, blank] if condition.blank else ways) or "1 = 0"

    def _exact(self, node: Expression) -> str:
        """A text so that its case counts in a comparison; any other value as it is."""
        is_compared_loosely = node.type == "text" and node.op != "text"
        return self._dialect.phrase("text", self._sql(node)) if is_compared_loosely else self._sql(node)

    def _sql(self, node: Expression) -> str:
        if len(sql := self._operation(node)) > MOST_FORMULA_CHARACTERS:
            raise UserError(f"As SQL, the formula of {quoted(self._field.name)} is too long. Simplify it.")
        return sql

    def _operation(self, node: Expression) -> str:
        dialect, op = self._dialect, node.op
        if op == "column":
            return self._sources[str(node.value)].value
        if op == "number":
            return dialect.number(float(node.value))
        if op in ("text", "date"):
            return dialect.text(str(node.value) if op == "text" else moment_text(float(node.value)))
        if op == "if":
            return self._choice(node)
        if op in ("min", "max"):
            return self._extreme(node)
        if op in _SEARCHES:
            return self._search(node)
        first, last = (*map(self._exact, node.args),) * (2 // len(node.args))
        if op in _INFIX:
            return f"({first} {_INFIX[op]} {last})"
        if op in _DATE_PARTS:
            return self._date_part(first if op == "hour" else self._day(node.args[0]), *_DATE_PARTS[op])
        match op:
            case "/":
                return f"({first} / NULLIF({last}, 0))"
            case "^" if node.args[1].op == "number" and node.args[1].value in range(1, 100):
                return dialect.phrase(op, first, last)
            case "^":
                is_real = (
                    f"{first} > 0 OR {first} = 0 AND {last} >= 0 OR {first} < 0 AND {last} = FLOOR({last})"
                )
                return f"CASE WHEN {is_real} THEN {dialect.phrase(op, first, last)} END"
            case "neg" | "not":
                return f"({'-' if op == 'neg' else 'NOT'} {first})"
            case "abs" | "floor":
                return f"{op.upper()}({first})"
            case "sqrt":
                return f"CASE WHEN {first} >= 0 THEN SQRT({first}) END"
            case "ln" | "log":
                return f"CASE WHEN {first} > 0 THEN {dialect.phrase(op, first)} END"
            case "exp":
                return f"CASE WHEN {first} < {_LARGEST_EXPONENT} THEN EXP({first}) END"
            case "isblank" if node.args[0].type == "condition":
                return f"(CASE WHEN {first} OR NOT {first} THEN 0 ELSE 1 END = 1)"
            case "isblank":
                return f"({first} IS NULL)"
            case "weekday":
                days = self._day_number(node.args[0])  # day 0 was a Tuesday
                return f"({days} + 2 - 7 * FLOOR(({days} + 1) / 7))"
        assert op == "days", op
        whole = f"86400 * ({self._day_number(node.args[1])} - {self._day_number(node.args[0])})"
        return f"(({whole} + {self._time_of_day(last)} - {self._time_of_day(first)}) / 86400)"

    def _choice(self, node: Expression) -> str:
        """Bands are one CASE, since their conditions are blank together."""
        whens = []
        while True:
            condition, then, node = node.args
            whens.append(f"WHEN {self._sql(condition)} THEN {self._sql(then)}")
            if not (node.op == "if" and _banded(condition) and _banded(condition) == _banded(node.args[0])):
                return f"CASE {' '.join(whens)} WHEN NOT {self._sql(condition)} THEN {self._sql(node)} END"

    def _extreme(self, node: Expression) -> str:
        """LEAST and GREATEST pass over a NULL in some databases, and SQLite has neither."""
        op, sign, others = node.op, "<=" if node.op == "min" else ">=", []
        while node.op == op:
            node, other = node.args
            others.append(other)
        values = list(dict.fromkeys(map(self._sql, [node, *others])))
        whens = (
            " AND ".join(f"{value} {sign} {other}" for other in values if other != value) + f" THEN {value}"
            for value in values
        )
        return f"CASE WHEN {' WHEN '.join(whens)} END" if values[1:] else values[0]

    def _search(self, node: Expression) -> str:
        dialect = self._dialect
        wanted, separator, *_ = *(str(arg.value).lower() for arg in node.args[1:]), ""

        def replaced(text: str, change: tuple[str, str]) -> str:
            return f"REPLACE({text}, {', '.join(map(dialect.text, change))})"

        # Some databases lower only A to Z.
        capitals = {letter.upper(): letter for letter in wanted + separator if not letter.isascii()}
        changes = [change for change in capitals.items() if change[0] != change[1] and len(change[0]) == 1]
        if separator:
            changes += [(spaced, separator) for spaced in 2 * (" " + separator, separator + " ")]
        text = reduce(replaced, changes, f"LOWER({self._exact(node.args[0])})")
        if separator:
            ends = dialect.text(separator)
            text = dialect.phrase("joined", dialect.phrase("joined", ends, text), ends)
            wanted = separator + wanted.strip() + separator
        # Each database has its own name for finding a text, but all have REPLACE.
        return f"(CASE WHEN {replaced(text, (wanted, wanted + '.'))} <> {text} THEN 1 ELSE 0 END = 1)"

    def _date_part(self, moment: str, start: int, length: int) -> str:
        return self._dialect.phrase("double", self._dialect.phrase("part", moment, start, length))

    def _time_of_day(self, moment: str) -> str:
        hour, minute = (self._date_part(moment, start, 2) for start in (12, 15))
        return f"(3600 * {hour} + 60 * {minute} + {self._date_part(moment, 18, 9)})"

    def _day(self, date: Expression) -> str:
        """A text that starts with the date's day. For a column it is far shorter than the whole moment."""
        if date.op != "column":
            return self._sql(date)
        source = self._sources[str(date.value)]
        return f"CASE WHEN NOT ({source.is_blank}) THEN {source.trimmed} END"

    def _day_number(self, date: Expression) -> str:
        """Days since the end of February in the year 0. A year that starts in March ends on its leap day."""
        year, month, day = (
            self._date_part(self._day(date), *_DATE_PARTS[part]) for part in ("year", "month", "day")
        )
        months = f"(12 * {year} + {month} - 3)"
        years = f"FLOOR({months} / 12)"
        leap_days = f"FLOOR({years} / 4) - FLOOR(0.75 * (FLOOR({years} / 100) + 1))"
        return f"(365 * {years} + {leap_days} + FLOOR(30.6 * ({months} - 12 * {years}) + 0.5) + {day})"


def _banded(condition: Expression) -> Expression | None:
    """The number that a condition compares with a literal one."""
    return condition.args[0] if condition.op == "<" and condition.args[1].op == "number" else None
