"""Which column a new table predicts, which it leaves aside, and what to know about its target."""

import re
from dataclasses import replace

import numpy as np

from engine import topics
from engine.arrays import run_starts
from engine.errors import UserError
from engine.io.cells import quoted
from engine.io.names import is_stand_in, name_words
from engine.messages import Message
from engine.table.computed import recomputed, without_leaks
from engine.table.computed_options import LISTS_OPTIONS, options_in, with_option_columns
from engine.table.leakage import giveaways
from engine.table.parsing import encode_texts
from engine.table.recoding import lookalike_notices
from engine.table.schema import Kind
from engine.table.spelling import na_is_blank, switch_na
from engine.table.summary import value_counts
from engine.table.table import REPEATING_IDENTIFIER, Column, Table
from engine.table.targets import is_graded_amount, is_named_as_outcome, likely_targets
from engine.table.weights import count_column, weight_notices
from engine.words import counted, listed
from engine.work import PARALLEL_ROWS, in_parallel

ROW_NUMBER = "it only numbers the rows"
IDENTIFIER = "it is an identifier"
HARDLY_REPEATS = "its values hardly repeat"
EMPTY = "it is empty"
NAMELESS = "it has no name and is nearly empty"

_IDENTIFIER_WORDS = {
    *("id", "uid", "uuid", "guid", "pid", "ptid", "hhid", "usubjid", "rowid", "caseid", "seqno", "seqn"),
    *("编号", "序号", "学号"),
}
_NUMBERING_WORDS = {
    *("no", "nr", "nro", "num", "number", "#", "index", "idx", "key", "code", "row", "rownames"),
    *("phone", "telephone", "ticket", "ssn"),
}
_OWNERS = {
    *("patient", "customer", "client", "subject", "participant", "respondent", "person", "individual"),
    *("user", "student", "pupil", "employee", "member", "account", "household", "player", "speaker"),
    *("animal", "device", "session", "cust", "subj", "mrn", "paciente", "cliente", "kunde", "患者", "客户"),
}
_NUMBERED_THINGS = _OWNERS | {
    *("", "row", "serial", "s", "sl", "sr", "case", "record", "sample", "sample code", "order", "invoice"),
    *("roll", "ticket", "phone", "policy"),
}
_OWNER_SUFFIXES = {"name", "ref", "identifier"}
_MEASURES = {"age", "years", "hours", "dose", "level", "size", "depth", "temperature", "score", "x"}
# Categories that are often coded, and that a new row shares with the old ones.
_SHARED_CATEGORIES = {
    *("region", "state", "country", "county", "city", "district", "zone", "area"),
    *("zip", "postcode", "postal"),
    *("type", "category", "class", "group", "status", "department", "dept", "occupation", "industry"),
    *("product", "brand", "channel", "plan", "source", "year", "month", "week", "day", "hour", "time"),
}
_NEARLY_EMPTY = 0.2  # of the cells are filled, at most
_WIDEST_SURVEY = 1_000  # columns
_FIRST_ROWS = 2_000  # which rule most columns out
_FEWEST_OWNERS = 15
_FEWEST_IN_RUNS = 6  # owners, where each one's rows stand together
_MOST_SINGLE = 0.95  # owners for each row; with more, the odd repeat is a slip
_FEWEST_TO_TELL = 5  # rows; in fewer, nothing can be expected to repeat
_NOT_BY_CHANCE = 30  # rows; a measurement does not count this far one by one


def with_default_roles(table: Table) -> Table:
    """Ignore identifiers, find a count and lists of options, and find a target unless the table has one."""
    has_names = not all(map(is_stand_in, table.positions))
    candidates, lists = [column for column in table.features if not column.field.formula], {}
    if not table.is_typed_in and len(table.columns) < _WIDEST_SURVEY:
        lists = {column.name: found for column in candidates if (found := options_in(column))}

    def reason_to_ignore(column: Column) -> tuple[str, str | None]:
        if column.name in lists or _repeats_identity(table, column):
            return column.name, LISTS_OPTIONS if column.name in lists else REPEATING_IDENTIFIER
        position = table.positions[column.name]
        return column.name, _reason_to_ignore(column, position, has_names and not table.is_typed_in)

    judged = in_parallel(reason_to_ignore, candidates, pays=table.row_count > PARALLEL_ROWS)
    reasons = dict(table.ignored) | {name: reason for name, reason in judged if reason}
    if len(table.columns) - len(reasons) + len(lists) < 2:
        # Nothing would be left to learn from, so 1, 2, 3 must be the data.
        reasons = {name: why for name, why in reasons.items() if why != ROW_NUMBER or _is_numbering(name)}
    table = replace(table, ignored=tuple(reasons.items()))
    if table.weight is None and not table.is_typed_in:
        table = replace(table, weight=count_column(table))
    target, is_guess = table.target, False
    if not target or table.column(target).field.kind is Kind.DATE:
        target = next(iter(likely_targets(table)), None)
        is_guess = not (target and is_named_as_outcome(table, target))
    for name, (options, separator) in lists.items():
        if name != target:
            table = with_option_columns(table, name, options, separator)
    notices = (*table.notices, *_ignored_notices(reasons), *lookalike_notices(table))
    table = replace(table, target=None, notices=notices)
    return replace(with_target(table, target), target_is_guess=is_guess) if target else table


def with_target(table: Table, name: str) -> Table:
    column = table.column(name := table.full_name(name))
    if column.field.kind is Kind.DATE:
        raise UserError(f"{quoted(name)} holds dates, and a tree predicts a category or a number.")
    if na_is_blank(column):
        table = recomputed(switch_na(table, name, blank=False), [name])
    if name != table.target:
        table = replace(table, target_as_number=is_graded_amount(column), chosen_outcome=None)
    table = replace(
        table,
        target=name,
        ignored=tuple(entry for entry in table.ignored if entry[0] != name),
        target_is_guess=False,
        weight=None if name == table.weight else table.weight,
    )
    table = without_leaks(table)
    renewed = (topics.GIVEAWAY, topics.NO_TARGET, topics.IGNORED, topics.WEIGHT, topics.OPTIONS)
    notices = [notice for notice in table.notices if notice.code not in renewed]
    notices += [*target_notices(table), *weight_notices(table), *_ignored_notices(table.why_ignored)]
    return replace(table, notices=by_urgency(notices))


def with_options_apart(table: Table, name: str) -> Table:
    """The table with a yes/no column for each option that this column's cells list, used in its place."""
    if name == table.target or (found := options_in(table.column(name))) is None:
        raise UserError(f"{quoted(name)} cannot be split into options.")
    table = with_option_columns(table, name, *found)
    reason = {name: LISTS_OPTIONS}
    return replace(
        table,
        ignored=tuple((table.why_ignored | reason).items()),
        notices=table.notices + _ignored_notices(reason),
    )


def with_outcome(table: Table, word: str) -> Table:
    """The table with this class of its target as the outcome that matters. An empty word means none."""
    field = table.outcome.field
    if not word:
        return replace(table, chosen_outcome="")
    if table.is_regression:
        raise UserError(f"{quoted(field.name)} is an amount, so it has no class to be the outcome.")
    code = int(encode_texts(field, [word])[0])
    if code < 0:
        classes = listed([*map(quoted, field.words)], most=8)
        raise UserError(f"{quoted(field.name)} has no class {quoted(word)}. Choose {classes}.")
    return replace(table, chosen_outcome=field.levels[code])


def by_urgency(notices: list[Message]) -> tuple[Message, ...]:
    ranks = {topic: rank for rank, topic in enumerate(topics.BY_URGENCY)}
    return tuple(sorted(notices, key=lambda notice: ranks.get(notice.code, len(ranks))))


def target_notices(table: Table) -> list[Message]:
    """A target that never varies, rows that have none, and columns that all but give it away."""
    if table.target is None:
        return []
    target = quoted(table.target)
    notices = [
        Message(
            f"{quoted(name)} all but gives away {target}. Ignore it if it would not be known beforehand.",
            "warning",
            code=topics.GIVEAWAY,
            column=name,
        )
        for name in giveaways(table)
    ]
    column = table.column(table.target)
    count = column.blank_count
    if not column.varies and table.row_count > count + 1 and not table.is_typed_in:
        text = f"{target} is the same in every row, so there is nothing to predict."
        notices.append(Message(text, "warning", topics.NO_TARGET, table.target))
    if count:
        text = (
            f"{counted(count, 'row')} with no {target} {'is' if count == 1 else 'are'} left out of training."
        )
        notices.append(Message(text, code=topics.NO_TARGET, column=table.target))
    return notices


def _ignored_notices(reasons: dict[str, str]) -> tuple[Message, ...]:
    names_for: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        if reason:
            names_for.setdefault(reason, []).append(name)
    notices = [
        Message(
            f"{quoted(name)} lists several options in a cell, so each option is now a yes/no column.",
            code=topics.OPTIONS,
            column=name,
        )
        for name in names_for.pop(LISTS_OPTIONS, [])
    ]
    for reason, names in names_for.items():
        notices += [
            Message(f"{quoted(name)} is ignored: {reason}.", code=topics.IGNORED, column=name)
            for name in names[:3]
        ]
        if rest := [*map(quoted, names[3:])]:
            text = f"Also ignored because {reason}: {listed(rest, 'and', most=4)}."
            notices.append(Message(text, code=topics.IGNORED, values={"columns": tuple(names[3:])}))
    return tuple(notices)


def _is_identifier(name: str) -> bool:
    words = name_words(name)
    return bool(words) and not _IDENTIFIER_WORDS.isdisjoint((words[0], words[-1]))


def _is_numbering(name: str) -> bool:
    """`Row number` and `No.`, but not `atomic number`."""
    words = name_words(name)
    numbered = words and words[-1] in _NUMBERING_WORDS and " ".join(words[:-1]) in _NUMBERED_THINGS
    return bool(numbered) or (words[1:] == ["#"]) or _is_identifier(name)


def _repeats_identity(table: Table, column: Column) -> bool:
    """Whether a column says whose row it is, as a patient's number does over several visits.

    It has many values, each on a few rows. Then either its name says so, or its values are serial codes
    (P001, P002) that each fix a measurement of their owner.
    """
    words = name_words(column.name)
    is_owner = bool(words) and words[0] in _OWNERS and set(words[1:]) <= _NUMBERING_WORDS | _OWNER_SUFFIXES
    is_named = is_owner or _is_identifier(column.name) or "".join(words).removesuffix("id") in _OWNERS
    if column.field.kind is Kind.DATE or table.is_homework or not (is_named or _is_serial(column)):
        return False
    if not _SHARED_CATEGORIES.isdisjoint(words):
        return False
    others = [other for other in table.columns if other is not column]
    if not is_named and not (others := _fixed_by(column, others, slice(_FIRST_ROWS))):
        return False
    distinct, sizes = value_counts(column)
    # A small study lists one subject after another. A school's subjects are words.
    is_coded = all(re.search(r"\d", level) for level in column.field.levels[:_FEWEST_OWNERS])
    is_small_study = is_owner and is_coded and run_starts(column.values).sum() == len(distinct)
    fewest = _FEWEST_IN_RUNS if is_small_study else _FEWEST_OWNERS
    if not fewest <= len(distinct) <= _MOST_SINGLE * sizes.sum() or (distinct % 1).any():
        return False
    if _is_identifier(column.name) or (is_named and (column.field.has_levels or len(words) > 1)):
        return True
    if is_named:  # `subject` 1 to 30 names people, and `household` 1 to 30 counts them
        return bool(sizes.max() <= 10 * np.median(sizes))
    fixed = _fixed_by(column, others, slice(None)) if 2 * len(distinct) <= sizes.sum() else []
    return any(len(value_counts(other)[0]) > 1 for other in fixed)


def _fixed_by(column: Column, others: list[Column], rows: slice) -> list[Column]:
    """Those of the others that, on these rows, have one value for each value of the column."""
    known = np.flatnonzero(~column.field.is_blank(column.values[rows]))
    _, first, owners = np.unique(column.values[known], return_index=True, return_inverse=True)
    owners_first_row = known[first][owners]
    return [other for other in others if (other.values[known] == other.values[owners_first_row]).all()]


def _is_serial(column: Column) -> bool:
    """Whether a column's many values are numbered codes of one pattern, or whole numbers in even runs."""
    if column.field.has_levels:
        levels = column.field.levels
        patterns = {re.sub(r"\d+", "0", level) for level in levels[:: len(levels) // 200 + 1]}
        return len(levels) >= 2 * _FEWEST_OWNERS and len(patterns) == 1 and patterns.pop().count("0") == 1
    if not _MEASURES.isdisjoint(name_words(column.name)):
        return False
    start = column.values[:_FIRST_ROWS]
    heads = start[run_starts(start)]
    is_year = 1500 <= start[0] <= 2200
    return (
        not is_year and 2 * _FEWEST_OWNERS <= len(heads) <= len(start) / 2 and np.median(np.diff(heads)) == 1
    )


def _reason_to_ignore(column: Column, position: int, has_names: bool) -> str | None:
    filled = len(column.values) - column.blank_count
    if not filled:
        return EMPTY
    if has_names and is_stand_in(column.name) and filled <= _NEARLY_EMPTY * len(column.values):
        return NAMELESS
    if column.field.kind is Kind.NUMERIC:
        return _reason_to_ignore_numbers(column, position)
    if not column.field.has_levels:
        return None
    distinct = len(column.field.levels)
    if column.field.declared:
        distinct = len(np.unique(column.values[~column.is_blank]))
    if _is_identifier(column.name) and distinct > max(filled / 2, 2):
        return IDENTIFIER
    never_repeats = distinct == filled >= max(_FEWEST_TO_TELL, min(len(column.values) / 2, 20))
    # With a few rows to each of very many values, a tree would learn the rows by heart.
    too_many = distinct > max(0.6 * filled, 20) or distinct > max(filled / 3, 100)
    return HARDLY_REPEATS if never_repeats or too_many else None


def _reason_to_ignore_numbers(column: Column, position: int) -> str | None:
    values, name = column.values, column.name
    is_named = _is_numbering(name)
    if len(values) < 3 or (not is_named and not _MEASURES.isdisjoint(name_words(name))):
        return None
    if any((np.floor(part) < part).any() for part in (values[:_FIRST_ROWS], values)):
        return None
    if values[0] > values[-1]:  # a numbering may count down
        values = values[::-1]
    if is_named or (np.diff(values[:1000]) > 0).all():
        steps = np.diff(values)
        from_the_start = values[0] in (0, 1)
        is_long = len(values) >= _NOT_BY_CHANCE
        leads = position == 0 and len(values) >= _FEWEST_TO_TELL
        if (
            (steps == 1).all()
            and from_the_start
            and (is_named or is_long or (leads and values is column.values))
        ):
            return ROW_NUMBER
        # What is left of a numbering after rows were removed.
        if leads and (steps > 0).all() and is_long and np.median(steps) == 1:
            return None if 1500 <= values[0] <= values[-1] <= 2200 else ROW_NUMBER
    if name_words(name) in (["number"], ["num"], ["no"]) and not (np.diff(values) > 0).all():
        return None  # how many, and not which one
    if is_named or name.startswith("Unnamed: 0"):
        known = np.sort(values[~np.isnan(values)])
        if run_starts(known).sum() > max((0.5 if _is_identifier(name) else 0.9) * len(known), 2):
            return IDENTIFIER
    return None
