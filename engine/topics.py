"""The codes of the messages about a table, by which the window offers the matching remedy."""

from engine.messages import Message

ENCODING = "encoding"  # text that is not Unicode. Values: `encoding`, and some `words` as read
AMBIGUOUS = "ambiguous"  # a first row, number or date that reads two ways
STRAY = "stray"  # text among numbers or dates, or a row that does not fit. Value, among numbers: `words`
LAYOUT = "layout"  # rows, columns and names that were dropped or changed
NO_ANSWER = "no answer"  # codes such as 9999 in one column. Value: `codes`, as text
BLANK_MARKS = "blank marks"  # NA and the like among numbers, in any columns
SCALE = "scale"  # categories that start out ordered
OUTSIDE = "outside"  # values that a codebook does not allow
GIVEAWAY = "giveaway"  # a feature that all but gives the target away
NO_TARGET = "no target"  # rows that training leaves out, or a target that never varies
NA = "na"  # how a column of text reads NA and the like
CASE = "case"  # spellings that were merged
IGNORED = "ignored"  # about one column, or else about those in the value `columns`
UNIT = "unit"  # a currency or per cent sign. Value: `unit`
CENTURY = "century"  # years of two digits. Value: `first_year`
WEIGHT = "weight"  # the column that weighs the rows
OPTIONS = "options"  # tick-all-that-apply cells that became a column for each option
LOOKALIKE = "lookalike"  # values that differ only in their accents
FEATURES = "features"  # columns that have blanks or never vary

BY_URGENCY = (
    AMBIGUOUS,
    ENCODING,
    STRAY,
    NO_ANSWER,
    WEIGHT,
    GIVEAWAY,
    NO_TARGET,
    NA,
    CASE,
    LOOKALIKE,
    OPTIONS,
    IGNORED,
    LAYOUT,
    UNIT,
    CENTURY,
    SCALE,
    BLANK_MARKS,
)


def columns_in(message: Message) -> tuple[str, ...]:
    """The columns of a message that is about several."""
    names = message.values.get("columns")
    return names if isinstance(names, tuple) else ()
