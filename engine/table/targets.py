"""Which columns of a table are likely to be the one to predict."""

from string import digits

import numpy as np

from engine.io.names import name_words
from engine.table.schema import Kind
from engine.table.table import HIGHEST_CODE, MOST_CLASSES, MOST_NUMERIC_CLASSES, Column, Table

# Surest first: on the Titanic, "class" is the ticket's.
_OUTCOME_NAMES = (
    *("target", "label", "survived", "churn", "churned", "exited", "attrition", "outcome", "class"),
    *("classes", "labels", "class label", "classification", "diagnosis", "fraud", "spam", "species", "y"),
    *("response", "decision", "result", "approved", "loan status", "defaulted", "purchased", "truth"),
    *("play", "play tennis", "play golf", "clase", "classe", "klasse", "类别", "标签"),
)
_OUTCOME_WORDS = {"target", "label", "churn", "outcome", "diagnosis", "survived"}  # even in a longer name
# Often predicted, but as often a feature: these only tip a guess.
_STRONG_HINTS = {
    *("price", "saleprice", "medv", "charges", "salary", "wage", "wages", "earnings", "sales", "revenue"),
    *("profit", "precio", "prix", "preis", "mpg", "risk", "default", "quality", "satisfaction", "success"),
    *("disease", "died", "death", "deaths", "stroke", "readmitted", "converted", "subscribed", "bought"),
    *("passed", "left"),
}
_EVENT_NAMES = ("status", "event")  # strong hints as a whole name, unlike `marital status`
_WEAK_HINTS = {"class", "result", "status", "grade", "score", "rating", "cost", "value", "income", "type"}
_NEVER = {
    *("zip", "zipcode", "postcode", "postal", "plz", "lat", "latitude", "lon", "lng", "longitude"),
    *("email", "address", "url", "phone", "notes", "note", "comment", "comments", "remarks", "description"),
}
# Whole names that say who, when or under which conditions a row was measured.
_BACKGROUND = {
    *("sex", "gender", "age", "race", "ethnicity", "married", "minority", "language", "region", "state"),
    *("year", "month", "week", "day", "hour", "treatment", "treat", "trt", "dose", "diet", "block", "plot"),
    *("run", "trial", "replicate", "batch", "site", "subject", "animal", "fold", "split", "resample"),
}
_CLASS_WORDS = {
    *("class", "classes", "label", "target", "type", "category", "cluster", "group", "digit", "code"),
    *("species", "diagnosis", "clase", "classe", "klasse", "类别", "标签"),
}
_MOST_CLASSES_UNNAMED = 10
_SAMPLE_ROWS = 2_000


def likely_targets(table: Table) -> list[str]:
    """The columns that could be predicted, the likeliest first."""
    usable = _usable(table)
    if not usable:
        return [column.name for column in reversed(_possible(table))]
    learnable = [column for column in usable if _can_be_learnt(column)]
    measured = [column for column in learnable if _key(column) not in _BACKGROUND]
    points = {column.name: -0.5 for column in learnable}
    points |= {column.name: _hint_points(column) for column in measured}
    first = next(column for column in table.columns if column.name not in table.why_ignored)
    # Where only the first column varies, the table has one class.
    last = next((column for column in reversed(learnable) if column is not first), usable[-1])
    labels_numbers = len(learnable) > 4 and [c for c in learnable if c.field.has_levels] == [last]
    if measured and _key(last) in _BACKGROUND and not labels_numbers:
        # A table that ends with its background tends to begin with its outcome.
        points[(first if first in measured else measured[-1]).name] += 3
    else:
        points[last.name] = _hint_points(last) + 3
        if first in measured and first is not last:
            leads = _class_comes_first(learnable)
            points[first.name] += 5 if leads else 2 if points[first.name] >= 4 else 0.25
    by_points = sorted(
        usable,
        key=lambda column: (-points.get(column.name, -1), -table.positions[column.name]),
    )
    return list(dict.fromkeys([*_named_outcomes(usable), *(column.name for column in by_points)]))


def is_named_as_outcome(table: Table, name: str) -> bool:
    return name in _named_outcomes(_usable(table))


def is_graded_amount(column: Column) -> bool:
    """Whether a few whole numbers are a scale, such as a grade or an age, and not the codes of classes."""
    distinct = column.few_whole_numbers(MOST_NUMERIC_CLASSES)
    if distinct is None or not _CLASS_WORDS.isdisjoint(name_words(column.name)):
        return False
    return len(distinct) > _MOST_CLASSES_UNNAMED or (len(distinct) > 5 and float(distinct[-1]) > HIGHEST_CODE)


def _key(column: Column) -> str:
    return " ".join(name_words(column.name))


def _possible(table: Table) -> list[Column]:
    return [c for c in table.columns if c.field.kind is not Kind.DATE and c.name != table.weight]


def _usable(table: Table) -> list[Column]:
    return [
        column
        for column in _possible(table)
        if column.name not in table.why_ignored and len(column.field.levels) <= MOST_CLASSES
    ]


def _named_outcomes(usable: list[Column]) -> list[str]:
    """The columns that are named like an outcome and vary, the surest first."""
    keys = {column.name: _key(column) for column in usable}
    is_coordinate = "x" in keys.values()
    ranks: dict[str, float] = {}
    for name, key in keys.items():
        key = key.removeprefix("is ").removeprefix("has ")
        if key in _OUTCOME_NAMES and not (key == "y" and is_coordinate):
            ranks[name] = -1 if name == usable[-1].name else _OUTCOME_NAMES.index(key)
        elif key and key.split()[-1] in _OUTCOME_WORDS:
            ranks[name] = len(_OUTCOME_NAMES) - (name == usable[-1].name) / 2
    # A table of one class ends with it. Elsewhere such a column is a feature that happens to be so named.
    varying = [c.name for c in usable if c.name in ranks and (c.varies or c is usable[-1])]
    return sorted(varying, key=ranks.__getitem__)


def _can_be_learnt(column: Column) -> bool:
    """Mostly filled in, not always the same, and not free text, a time or a place."""
    levels = column.field.levels
    is_prose = len(levels) > _MOST_CLASSES_UNNAMED and np.median([text.count(" ") for text in levels]) >= 3
    if is_prose or column.field.clock or not _NEVER.isdisjoint(name_words(column.name)):
        return False
    return column.varies and 2 * column.blank_count <= len(column.values)


def _hint_points(column: Column) -> float:
    words = name_words(column.name)
    heads = words if len(words) <= 2 else words[-1:]  # a `quality assurance engineer` is no quality
    is_strong = not _STRONG_HINTS.isdisjoint(heads) or _key(column) in _EVENT_NAMES
    by_name = 4 if is_strong else 1 if not _WEAK_HINTS.isdisjoint(words) else 0
    has_classes = (
        0 < len(column.field.levels) <= _MOST_CLASSES_UNNAMED or column.few_whole_numbers(2) is not None
    )
    return by_name + 1.5 * has_classes


def _class_comes_first(columns: list[Column]) -> bool:
    """Whether the first column holds classes unlike any other, while the last is one of a series.

    The series is by name (X5, X6), as the columns of a file with no header are.
    """

    def look(column: Column) -> object:
        if column.field.has_levels:
            return column.field.levels
        if column.codes is not None:
            return "flags" if len(column.codes) == 2 else "codes"
        return "fractions" if (column.values[:_SAMPLE_ROWS] % 1 > 0).any() else "counts"

    if len(columns) < 4 or not (columns[0].field.has_levels or columns[0].codes is not None):
        return False
    if len({column.name.rstrip(digits) for column in columns[-2:]}) > 1:
        return False
    first, *between, last = map(look, columns)
    has_fewer_classes = len(columns[0].field.levels) == 2 and len(columns[-1].field.levels) > 5
    fewest_alike = 1 if last in ("fractions", "counts") else len(between) / 2
    return has_fewer_classes or (first not in between and between.count(last) >= fewest_alike)
