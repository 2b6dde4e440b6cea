"""C4.5's .names file, which names and types the columns of the .data file beside it."""

import re
from dataclasses import replace

from engine import topics
from engine.io.names import unique_names
from engine.io.rows import Declaration, RawColumns
from engine.messages import Message

_COMMENT = re.compile(r"(?<!\\)\|.*")
_ENTRY_END = re.compile(r"\.(?=\s|$)|\n(?=[^\n,:]+:)")
_KINDS = {"continuous": Declaration("numeric"), "date": Declaration("date")}
_SET_ASIDE = ("ignore", "label")


def column_entries(text: str) -> list[tuple[str, str]] | None:
    """Each column's name and values, the class last. None for prose, which most .names files hold."""
    parts = [part for entry in _ENTRY_END.split(_COMMENT.sub("", text)) if (part := " ".join(entry.split()))]
    entries = [
        (name.strip(), values.strip()) for name, _, values in (part.partition(":") for part in parts[1:])
    ]
    is_sound = all(
        "," in values
        or values.split(" ")[0] in (*_KINDS, *_SET_ASIDE, "discrete")
        or (values and " " not in values)
        for _, values in entries
    )
    if not entries or not is_sound or ":" in parts[0]:
        return None
    # C5.0 names one of the columns as the class, where C4.5 lists the classes.
    return [*entries, ("", parts[0])]


def named(raw: RawColumns, entries: list[tuple[str, str]], file_name: str) -> RawColumns:
    """Columns that were read with no header, under these names. As they were, if the two do not fit."""
    *entries, (_, target) = entries
    if target not in dict(entries):
        entries, target = [*entries, ("class", target)], ""
    if len(entries) != len(raw.columns):
        return raw
    names, notices = unique_names([name for name, _ in entries])
    notices += [notice for notice in raw.notices if "numbered" not in notice.values]
    notices.append(Message(f"The columns' names and kinds come from {file_name}.", code=topics.LAYOUT))
    kinds = dict(zip(names, (values for _, values in entries), strict=True))
    return replace(
        raw,
        names=names,
        notices=tuple(notices),
        declared=[_KINDS.get(kind, Declaration("categorical")) for kind in kinds.values()],
        target=target if target in kinds else names[-1],
        ignored=tuple(
            (name, f"{file_name} sets it aside") for name, kind in kinds.items() if kind in _SET_ASIDE
        ),
    )
