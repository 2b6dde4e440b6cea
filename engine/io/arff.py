"""Weka's ARFF, which declares each column's kind and levels."""

import math
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import arff

from engine.io.cells import LITERAL, Cells, number_cell, trimmed
from engine.io.limits import check_size
from engine.io.names import unique_names
from engine.io.options import ReadOptions
from engine.io.rows import Declaration, LineError, RawColumns, Row, RowLayout, gather
from engine.io.text import Text
from engine.work import Progress

_START = re.compile(r"(?:\s*+%.*+)*+\s*+@relation\b", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\s*@attribute\s+('(?:[^'\\]|\\.)*'|"[^"]*"|[^\s{]+)\s*(.*?)\s*$""", re.IGNORECASE)
_VALUE = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[^\s,%]+""")
_WEIGHT = re.compile(r"\{\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*\}\s*(?:%.*)?$")
# Java's letters for the parts of a date, and strptime's.
_DATE_PARTS = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"}
_DATE_PARTS |= {"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p"}
_DATE_PARTS |= {"Z": "%z", "X": "%z", "z": "%Z"}
_DATE = re.compile(r"""date\s+(?:"([^"]+)"|'((?:[^'\\]|\\.)+)'|([^\s%]+))""", re.IGNORECASE)
_DATE_PART = re.compile(r"'([^']*)'|([A-Za-z])\2*")
_CAUSES = {
    arff.BadAttributeName: "a column is declared twice",
    arff.BadAttributeType: "its column type is not numeric, nominal, string or date",
    arff.BadNominalValue: "it holds a value that its column does not declare",
    arff.BadNumericalValue: "it holds text where a number is declared",
    arff.BadDataFormat: "it does not have one value for each column",
}


def is_arff(text: str) -> bool:
    return bool(_START.match(text))


def arff_columns(name: str, text: Text, progress: Progress) -> RawColumns:
    lines = _Lines(text, progress)
    try:
        relation = arff.load(lines, return_type=arff.DENSE_GEN)
        attributes = relation["attributes"]
        check_size(name, 0, len(attributes))
        layout = RowLayout(0, len(attributes), len(attributes))
        body = gather(name, _rows(relation["data"], lines), layout, progress)
    except (arff.ArffException, ValueError, IndexError) as error:
        cause = _CAUSES.get(type(error), "it is not laid out as ARFF")
        raise LineError(name, lines.count, f"cannot be read: {cause}.") from error
    titles, columns = [title for title, _ in attributes], body.columns
    declared = [_declaration(kind) for _, kind in attributes]
    for position, pattern in lines.date_patterns.items():
        columns[position] = Cells.coded(
            [_iso(cell, pattern) for cell in columns[position].texts], columns[position].codes
        )
    if lines.weights:
        titles, declared = [*titles, "row weight"], [*declared, Declaration("numeric")]
        columns.append(Cells.of([lines.weights.get(line, "1") for line in body.lines.tolist()]))
    names, notices = unique_names(titles)
    weight = names[-1] if lines.weights else None
    return RawColumns(names, columns, ReadOptions(text.encoding), tuple(notices), declared, weight=weight)


def _strptime_pattern(declared: str) -> str:
    def part(found: re.Match[str]) -> str:
        return _DATE_PARTS.get(found[0]) or _DATE_PARTS.get(found[2], found[1] or "")

    pattern = _DATE_PART.sub(part, declared.replace("%", "%%").replace("\\'", "'"))
    return pattern if "%p" in pattern else pattern.replace("%I", "%H")


def _iso(text: str, pattern: str) -> str:
    """A date or time in ISO's form, or else as it stands."""
    try:
        moment = datetime.strptime(text, pattern)
    except (ValueError, re.error):
        return text
    return moment.isoformat() if re.search("%[Yymbd]", pattern) else moment.time().isoformat()


def _rows(values: Iterator[list[Any]], lines: "_Lines") -> Iterator[Row]:
    for row in values:
        yield lines.count, ["" if value is None or value != value else _cell(value) for value in row]


def _cell(value: str | float) -> str:
    return str(value) if isinstance(value, str) or math.isinf(value) else number_cell(value)


def _declaration(kind: str | list[str | None]) -> Declaration | None:
    if isinstance(kind, list):
        levels = tuple(dict.fromkeys(level for text in kind if text and (level := trimmed(text))))
        return Declaration("categorical", levels)
    return None if kind == "STRING" else Declaration("numeric")


class _Lines:
    """The file's lines, counted, in the form that liac-arff reads as Weka does."""

    def __init__(self, text: Text, progress: Progress) -> None:
        self._text, self._progress = text, progress
        self.count = 0
        self.date_patterns: dict[int, str] = {}  # by column, for strptime
        self.weights: dict[int, str] = {}  # by line
        self._columns = 0

    def __iter__(self) -> Iterator[str]:
        for line in self._text.lines():
            self.count += 1
            if not self.count % 1000:
                self._progress.step(self.count / len(self._text.line_starts))
            yield self._header_line(line) if line.lstrip().startswith("@") else self._row_line(line)

    def _row_line(self, line: str) -> str:
        if "}" in line and (weight := _WEIGHT.match(line, max(line.rfind("{"), 0))) and weight.start():
            self.weights[self.count], line = weight[1] + LITERAL, line[: weight.start()]
        return _values(line)

    def _header_line(self, line: str) -> str:
        if not (parts := _ATTRIBUTE.match(line)):
            return "@relation table" if is_arff(line) else line.strip()
        name, kind = parts.groups()
        self._columns += 1
        if kind.startswith("{"):
            return f"@attribute {name} {kind[: kind.rfind('}') + 1]}"
        if date := _DATE.match(kind):
            self.date_patterns[self._columns - 1] = _strptime_pattern(date[1] or date[2] or date[3])
        # It knows no dates, and would cut the fraction off an "integer".
        word = re.split(r"\W", kind.lower())[0]
        return f"@attribute {name} { {'date': 'string', 'integer': 'numeric'}.get(word, word) }"


def _values(line: str) -> str:
    """Weka lets a row end with a comment or a comma, and takes spaces for commas."""
    line = line.strip().removesuffix(",")
    if line.startswith("{") or ("," in line and "%" not in line):
        return line
    return ",".join(value for value in _VALUE.findall(line) if not value.startswith("%"))
