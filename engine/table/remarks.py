"""What is worth knowing about a table as it stands now, after any edits."""

from engine import topics
from engine.io.cells import quoted
from engine.messages import Message
from engine.table.codebook import outside_values
from engine.table.computed_options import is_tick
from engine.table.recoding import lookalike_notices
from engine.table.roles import by_urgency, target_notices
from engine.table.table import Column, Table
from engine.table.weights import weight_notices
from engine.words import counted, listed
from engine.work import NO_PROGRESS, Progress


def remarks(table: Table, progress: Progress = NO_PROGRESS) -> list[Message]:
    """Reading's notices that still apply, and fresh ones, the most urgent first."""
    outside = [_outside(column, values) for column in table.columns if (values := outside_values(column))]
    kept = [notice for notice in table.notices if _still_applies(notice, table)]
    kept += weight_notices(table) + lookalike_notices(table)
    if not table.is_typed_in:
        return [*outside, *by_urgency(kept + target_notices(table)), *_about_features(table, progress)]
    # Half-typed rows and columns are no news to the person who is typing them.
    if table.target and table.column(table.target).is_blank[:-1].any():
        kept += [notice for notice in target_notices(table) if notice.code == topics.NO_TARGET]
    return outside + kept


def doubts(table: Table) -> list[str]:
    """What reading had to guess about the header or a column in use. A model of the table rests on it."""
    return [
        notice.text
        for notice in table.notices
        if notice.code == topics.AMBIGUOUS and notice.column not in table.why_ignored
    ]


def _still_applies(notice: Message, table: Table) -> bool:
    if notice.code in (topics.IGNORED, topics.OPTIONS):
        names = (notice.column,) if notice.column else topics.columns_in(notice)
        # One from a version 1 project lists no columns.
        return any(table.why_ignored.get(name) for name in names or table.why_ignored)
    return notice.code not in (topics.GIVEAWAY, topics.NO_TARGET, topics.WEIGHT, topics.LOOKALIKE)


def _outside(column: Column, values: dict[str, int]) -> Message:
    cells, examples = counted(sum(values.values()), "cell"), listed([*map(quoted, values)], "and", most=5)
    return Message(
        f"{quoted(column.name)} has {cells} outside its codebook: {examples}.",
        "warning",
        code=topics.OUTSIDE,
        column=column.name,
    )


def _about_features(table: Table, progress: Progress) -> list[Message]:
    blanks, constant = {}, []
    for column in table.features:
        progress.check()
        if column.blank_count and is_tick(column.field):
            continue
        if column.blank_count:
            blanks[column.name] = column.blank_count
        elif table.row_count > 1 and not column.varies:
            constant.append(quoted(column.name))
    sentences = []
    if len(blanks) == 1:
        sentences += [f"{quoted(name)} has {counted(count, 'blank')}." for name, count in blanks.items()]
    elif blanks:
        worst = sorted(blanks, key=blanks.__getitem__, reverse=True)
        each = listed([f"{quoted(name)} ({blanks[name]:,})" for name in worst], "and", most=4)
        sentences.append(f"{counted(len(blanks), 'column')} have blanks: {each}.")
    if constant:
        sentences.append(
            f"{listed(constant, 'and', most=4)} never {'varies' if len(constant) == 1 else 'vary'}."
        )
    return [Message(" ".join(sentences), code=topics.FEATURES)] if sentences else []
