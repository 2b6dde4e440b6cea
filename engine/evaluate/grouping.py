"""Which of a table's rows depend on each other: copies, a repeating identifier, and date order."""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Array, Floats, Ints, run_starts
from engine.errors import UserError
from engine.evaluate.copies import copy_groups, fingerprints, relabelled_copy_groups, times_seen
from engine.evaluate.model import Validation
from engine.evaluate.subjects import find_subjects
from engine.io.names import name_words
from engine.learn.folds import INDEPENDENT, Grouping
from engine.messages import Message
from engine.table.edits import follow_renames
from engine.table.schema import Kind
from engine.table.table import Column, Table
from engine.words import counted, listed

FEWEST_ROWS = 10  # below this nothing is looked for
FEWEST_DATED_ROWS = 30  # a smaller table is an exercise, whose dates only name its rows
FIRST_ROWS = 1_000  # which rule most columns out
IN_ORDER = 0.9  # of the steps from one date to another, which must all go one way
FEWEST_STEPS = 4
# Dates that start again for each shop go one way less often. Over this many steps, chance gives near a half.
IN_RUNS, FEWEST_STEPS_IN_RUNS = 0.7, 60
BIRTH_WORDS = {"birth", "birthdate", "birthday", "dateofbirth", "dob", "born", "nacimiento", "nascimento"}
BIRTH_WORDS |= {"naissance", "nascita", "geburtsdatum", "geburtstag", "geboortedatum", "出生日期", "生日"}
LARGEST_GROUP = 1 / 3  # of the rows; groups that copies chain into a larger one could not be parted

# The codes of the messages
COPIES = "copies-kept-together"
GROUPS = "groups-kept-together"
LATEST = "latest-scored"


class Dependence(NamedTuple):
    grouping: Grouping  # for every row of the table
    notes: tuple[Message, ...]  # what it does to the scoring, a line each


_found: "WeakKeyDictionary[Table, Dependence]" = WeakKeyDictionary()


def dependence_of(table: Table, validation: Validation) -> Dependence:
    """By the columns that the validation names, or else by what the table shows, which is looked for once."""
    if validation.random_split:
        return Dependence(INDEPENDENT, ())
    if validation.group or validation.time:
        return _by_columns(table, validation.group, validation.time)
    if table not in _found:
        _found[table] = _look_for(table)
    return _found[table]


def after_edit(validation: Validation, before: Table, after: Table) -> Validation:
    """The validation under the edited table's column names. It lets go of a column that was deleted."""

    def followed(name: str | None) -> str | None:
        if name is None or name not in before.positions or name in after.positions:
            return name
        values = before.column(name).values
        return next((column.name for column in after.columns if column.values is values), None)

    second = validation.test_table and follow_renames(validation.test_table, before, after)
    return replace(
        validation, test_table=second, group=followed(validation.group), time=followed(validation.time)
    )


def _look_for(table: Table) -> Dependence:
    rows, group = table.labelled_rows, table.group_column
    if len(rows) < FEWEST_ROWS or not table.features:
        return Dependence(INDEPENDENT, ())
    groups = _groups(table.column(group)) if group else None
    dated = table.columns if len(rows) >= FEWEST_DATED_ROWS else ()
    time = next((column.name for column in dated if _runs_in_date_order(column, groups)), None)
    grouping, notes = _by_columns(table, group, time)
    is_whole = table.repeats is None and len(rows) == table.row_count
    features = {
        column.name: column.values if is_whole else column.values[rows]
        for column in table.features
        if column.name != time
    }
    copies = _copies(table, features)
    for labelled, note in filter(None, [_subjects(table, features, copies and copies[0]), copies]):
        alike = np.arange(table.row_count) + len(rows)
        alike[rows] = labelled
        kept_whole = grouping.time if grouping.groups is None else grouping.groups
        if kept_whole is not None and _lie_within(alike, kept_whole):
            continue
        joined = alike if grouping.groups is None else _joined(table, grouping.groups, alike)
        if grouping.groups is None or (joined != grouping.groups).any():
            grouping, notes = Grouping(joined, grouping.time), (*notes, note)
    return Dependence(grouping, notes)


def _copies(table: Table, features: dict[str, Array]) -> tuple[Ints, Message] | None:
    """A number for each labelled row, which its copies share. A copy may have its own label or date."""
    rows = table.labelled_rows
    names = [name for name, values in features.items() if not _are_serial(table.column(name), values)]
    columns, outcomes, apart = [features[name] for name in names], table.outcome.values[rows], ""
    if relabelled := relabelled_copy_groups(columns, outcomes):
        copies: Ints | None = relabelled[0]
        apart = f" but for “{names[relabelled[1]]}”"
    else:
        copies = copy_groups(columns, outcomes) if columns else None
    if copies is None:
        return None
    count = len(rows) - int(np.count_nonzero(np.bincount(copies)))
    text = f"{counted(count, 'row')} are copies of others{apart}, "
    text += "so each is kept on the same side as its original."
    return copies, Message(text, code=COPIES, values={"rows": count})


def _are_serial(column: Column, values: Array) -> bool:
    """Whether these values of a column are labels, dates or whole numbers that never repeat."""
    return all(
        (column.field.kind is Kind.DATE or not (part % 1).any()) and len(np.unique(part)) == len(part)
        for part in (values[:FIRST_ROWS], values)
    )


def _subjects(table: Table, features: dict[str, Array], copies: Ints | None) -> tuple[Ints, Message] | None:
    """A number for each labelled row, which its subject's rows share. The search sees no row's `copies`."""
    kept: Ints | slice = slice(None)
    places = kept  # of each labelled row among the kept ones
    if copies is not None:
        _, firsts, copy_of = np.unique(copies, return_index=True, return_inverse=True)
        kept = np.sort(firsts)
        places = kept.searchsorted(firsts)[copy_of]
    outcomes = table.outcome.values[table.labelled_rows]
    found = find_subjects([values[kept] for values in features.values()], outcomes[kept])
    if found is None:
        return None
    names = listed([f"“{name}”" for place, name in enumerate(features) if place in found.places], "and", 3)
    text = f"Rows that share {names} seem to be of one case, so they are kept on one side."
    return found.groups[places], Message(text, code=GROUPS)


def _lie_within(groups: Ints, others: Array) -> bool:
    """Whether the rows of each group all have the same value in `others`."""
    one_of = np.empty(groups.max() + 1, others.dtype)
    one_of[groups] = others
    return bool((one_of[groups] == others).all())


def _joined(table: Table, groups: Ints, alike: Ints) -> Ints:
    """(rows,) the groups, changed so that rows with the same number in `alike` are in one group.

    Groups that share such rows become one. Where that would chain too much of the table together, as when
    copies are scattered at random, each set of alike rows moves instead to the one group that it fits best.
    A set of such common values that chance would make one stays where it is.
    """
    chained = _chained(alike, groups)
    if np.bincount(chained).max() <= LARGEST_GROUP * len(groups):
        return chained
    # One row for each set in each group. It fits by the values that the group's other rows share with it.
    rows = np.unique(fingerprints([alike, groups]), return_index=True)[1]
    fits, surprise = np.zeros((2, len(rows)))
    for column in (*table.features, table.outcome):
        values = column.values[rows]
        rarity = np.log(len(rows) / times_seen(fingerprints([values])))
        surprise += rarity
        fits += rarity * np.log(times_seen(fingerprints([values, groups[rows]])))
    order = np.lexsort((rows, -fits, alike[rows]))
    best = order[run_starts(alike[rows[order]])]  # of each set, in the order of their numbers
    own = best[alike[rows[best]].searchsorted(alike)]
    return np.where(surprise[own] > np.log(len(rows)), groups[rows[own]], groups)


def _chained(first: Ints, second: Ints) -> Ints:
    """(rows,) groups in which rows that are together in either of these are together."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    second = second.astype(np.int64) + first.max() + 1
    links = coo_array((np.ones(len(first)), (first, second)), shape=(second.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][first].astype(np.int64)


def _runs_in_date_order(column: Column, groups: Ints | None) -> bool:
    """With groups, which stay whole, it is their first dates that must be in order."""
    if column.field.kind is not Kind.DATE or column.is_blank.mean() > 1 - IN_ORDER:
        return False
    if not BIRTH_WORDS.isdisjoint(name_words(column.name)):  # that is an order of age, not of events
        return False
    dates = column.values[~column.is_blank]
    if groups is not None:
        dates = dates[np.sort(np.unique(groups[~column.is_blank], return_index=True)[1])]
    steps = np.diff(dates)
    rising, falling = int((steps > 0).sum()), int((steps < 0).sum())
    least = IN_RUNS if rising + falling >= FEWEST_STEPS_IN_RUNS else IN_ORDER
    return max(rising, falling) >= max(FEWEST_STEPS, least * (rising + falling))


def _by_columns(table: Table, group: str | None, time: str | None) -> Dependence:
    if table.target in (group, time):
        raise UserError(f"“{table.target}” is the column to predict, so the rows cannot be parted by it.")
    notes = []
    if group:
        text = f"Rows with the same “{group}” are kept on one side, so the score is for new ones."
        notes.append(Message(text, code=GROUPS, column=group))
    if time:
        latest = "those that start last" if group else "the latest rows"
        text = f"Going by “{time}”, it learns from the past and is scored on {latest}."
        notes.append(Message(text, code=LATEST, column=time))
    grouping = Grouping(
        _groups(table.column(group)) if group else None, _times(table.column(time)) if time else None
    )
    return Dependence(grouping, tuple(notes))


def _groups(column: Column) -> Ints:
    """(rows,) a number for each value. A blank is a group of its own."""
    values = column.values
    groups = values if column.field.has_levels else np.unique(values, return_inverse=True)[1]
    return np.where(column.is_blank, int(groups.max()) + 1 + np.arange(len(values)), groups)


def _times(column: Column) -> Floats:
    """(rows,) a row with no time takes that of the row before it."""
    if column.field.kind is Kind.CATEGORICAL or column.is_blank.all():
        raise UserError(
            f"“{column.name}” holds no dates or numbers, so it cannot tell which rows are latest."
        )
    known = np.where(column.is_blank, column.is_blank.argmin(), np.arange(len(column.values)))
    return column.values[np.maximum.accumulate(known)].astype(np.float64)
