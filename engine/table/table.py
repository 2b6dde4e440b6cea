"""A typed, immutable table. An edit makes a new Table that shares the columns it did not touch."""

import dataclasses
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask, rising_order
from engine.cached import cached_property
from engine.errors import UserError
from engine.messages import Message
from engine.table.schema import BLANK, Field, Kind
from engine.words import exact_number

MOST_NUMERIC_CLASSES = 20
HIGHEST_CODE = 10  # whole numbers beyond this, or below its negative, are measurements
HOMEWORK_ROWS = 40  # up to this many, a table is an exercise to work through and not a sample to judge
MOST_REPEATS = 1_000_000  # entries of `labelled_rows` that counts may fill
RARER_SHARE = 0.45  # the smaller of two classes is the outcome that matters below this share
# A reason in `Table.ignored`.
REPEATING_IDENTIFIER = "it is an identifier that repeats, so its rows are kept together in scoring"
MOST_CLASSES = 1_000
MOST_PROBABILITIES = 200_000_000  # one for each class, for each row that is scored or predicted


class Role(StrEnum):
    FEATURE = "feature"
    TARGET = "target"
    WEIGHT = "weight"
    IGNORED = "ignored"


def question_code(name: str) -> str:
    """`Q1` for a survey's column `Q1: Rate the canteen`. Any other name is its own code."""
    code, _, question = name.partition(": ")
    return code if question and code.isidentifier() and any(map(str.isdigit, code)) else name


def code_type(level_count: int) -> type[np.signedinteger]:
    """The smallest integer type that holds this many category codes."""
    return np.int8 if level_count < 2**7 else np.int16 if level_count < 2**15 else np.int32


@dataclass(frozen=True, eq=False)
class Column:
    field: Field
    values: Array  # category codes with BLANK, or finite float64 with NaN

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def is_blank(self) -> Mask:
        return self.field.is_blank(self.values)

    @cached_property
    def blank_count(self) -> int:
        return int(np.count_nonzero(self.is_blank))

    @cached_property
    def varies(self) -> bool:
        """Whether any two filled cells differ."""
        known = self.values[~self.is_blank] if self.blank_count else self.values
        return bool(len(known) and (known[-1] != known[0] or (known != known[0]).any()))

    @cached_property
    def rising(self) -> tuple[Ints, Mask]:
        """A number column's `rising_order`. Sorted once, for every fold and retraining."""
        return rising_order(self.values)

    def few_whole_numbers(self, most: int, rows: Ints | slice = slice(None)) -> Floats | None:
        """The distinct values, if this is a column of at most `most` different whole numbers."""
        if self.field.kind is not Kind.NUMERIC:
            return None
        values = self.values[rows]
        if len(values) and values[0] % 1 > 0:
            return None
        for part in (values[:1000], values):  # the first rows rule out most measurements at once
            distinct = np.unique(part[~np.isnan(part)])
            if len(distinct) > most or (distinct != np.round(distinct)).any():
                return None
        return distinct if len(distinct) else None

    @cached_property
    def codes(self) -> Floats | None:
        """The distinct values, if these are whole numbers that look like codes: few, small and repeating."""
        distinct = self.few_whole_numbers(HIGHEST_CODE)
        if distinct is None or np.abs(distinct).max() > HIGHEST_CODE:
            return None
        return distinct if len(distinct) <= 2 or 1.5 * len(distinct) <= (~self.is_blank).sum() else None

    def with_codes_as_categories(self) -> "Column":
        """The column as ID3 and the gain chart see it."""
        return self if self.codes is None else self.as_categories(self.codes)

    def as_categories(self, distinct: Floats) -> "Column":
        """These numbers as a few categories. A number that is not among `distinct` becomes blank."""
        codes = np.full(len(self.values), BLANK, code_type(len(distinct)))
        for code, value in enumerate(distinct):  # for so few, quicker than a search
            codes += (self.values == value) * codes.dtype.type(code - BLANK)
        levels = tuple(exact_number(value) for value in distinct)
        return Column(replace(self.field, kind=Kind.CATEGORICAL, levels=levels), codes)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]  # names are unique and not empty
    target: str | None = None
    ignored: tuple[tuple[str, str], ...] = ()  # (column, the reason); no reason where the user chose
    target_is_guess: bool = False
    target_as_number: bool = False  # regress even on a few whole numbers
    notices: tuple[Message, ...] = ()  # what reading dropped or changed
    is_typed_in: bool = False  # started empty in the window, and not read from anywhere
    weight: str | None = None  # the number column that holds each row's count or sampling weight
    chosen_outcome: str | None = None  # the target's level that matters; "" for none, None for automatic
    # The rows that the user marked to score and prune by, rising.
    validation_rows: Ints = dataclasses.field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def row_count(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    @cached_property
    def positions(self) -> dict[str, int]:
        return {column.name: position for position, column in enumerate(self.columns)}

    @cached_property
    def why_ignored(self) -> dict[str, str]:
        return dict(self.ignored)

    def column(self, name: str) -> Column:
        if name not in self.positions:
            raise UserError(f"{self.name} has no column named “{name}”.")
        return self.columns[self.positions[name]]

    def free_name(self, name: str) -> str:
        """The name with single spaces, for a new column. Refuses one that is empty or taken."""
        if not (name := " ".join(name.split())):
            raise UserError("A column needs a name.")
        if name in self.positions:
            raise UserError(f"There is already a column named “{name}”.")
        return name

    def full_name(self, name: str) -> str:
        """The name of the one column that has this survey code; any other name as it is."""
        coded = [other for other in self.positions if question_code(other) == name]
        return coded[0] if len(coded) == 1 else name

    @property
    def original_names(self) -> tuple[str, ...]:
        """The columns that are not computed, as a file of such rows has them."""
        return tuple(column.name for column in self.columns if not column.field.formula)

    def role(self, name: str) -> Role:
        if name == self.target:
            return Role.TARGET
        if name == self.weight:
            return Role.WEIGHT
        return Role.IGNORED if name in self.why_ignored else Role.FEATURE

    @cached_property
    def features(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if self.role(column.name) is Role.FEATURE)

    @cached_property
    def outcome(self) -> Column:
        """The target as learners see it: a few whole numbers that repeat are classes."""
        if self.target is None:
            raise UserError("Choose the column to predict.")
        column = self.column(self.target)
        distinct = None if self.target_as_number else column.few_whole_numbers(MOST_NUMERIC_CLASSES)
        if distinct is not None and (len(distinct) <= 2 or 2 * len(distinct) <= (~column.is_blank).sum()):
            return column.as_categories(distinct)
        return column

    @property
    def is_regression(self) -> bool:
        return not self.outcome.field.has_levels

    @property
    def group_column(self) -> str | None:
        """The repeating identifier (patient, customer), whose rows belong together."""
        return next((name for name, reason in self.ignored if reason == REPEATING_IDENTIFIER), None)

    @cached_property
    def row_weights(self) -> Floats | None:
        """(rows,) the weight column's values, with 0 for a blank. None where there is no such column."""
        return None if self.weight is None else np.nan_to_num(self.column(self.weight).values)

    @cached_property
    def has_counts(self) -> bool:
        """Whether the weights are whole numbers, so that a row stands for that many rows."""
        return self.row_weights is not None and bool((self.row_weights == np.floor(self.row_weights)).all())

    @cached_property
    def repeats(self) -> Ints | None:
        """(rows,) how often each row is listed in `labelled_rows`, given a target. None: once each."""
        weights = self.row_weights
        if weights is None:
            return None
        if not self.has_counts:
            return (weights > 0).astype(np.int64)
        return np.ceil(weights * (MOST_REPEATS / max(weights.sum(), MOST_REPEATS))).astype(np.int64)

    @cached_property
    def _entry_weights(self) -> Floats | None:
        if self.row_weights is None or self.repeats is None or (self.row_weights == self.repeats).all():
            return None
        return self.row_weights / self.repeats.clip(min=1)

    def weights_of(self, rows: Ints) -> Floats | None:
        """What each entry of these `labelled_rows` weighs. None where each weighs 1."""
        return None if self._entry_weights is None else self._entry_weights[rows]

    @cached_property
    def labelled_rows(self) -> Ints:
        """The rows that training and scoring use: those with a target and some weight, rising.

        A row with a count is listed that many times, so that it acts as the repeated rows would.
        """
        rows = np.flatnonzero(~self.outcome.is_blank)
        return rows if self.repeats is None else np.repeat(rows, self.repeats[rows])

    @property
    def is_homework(self) -> bool:
        """Whether there are so few rows that the tree should fit them, as in a textbook."""
        return (self.row_count if self.repeats is None else int(self.repeats.sum())) <= HOMEWORK_ROWS

    @cached_property
    def class_sizes(self) -> Floats:
        """(classes,) the rows of each class of the target, by weight."""
        known = ~self.outcome.is_blank
        weights = None if self.row_weights is None else self.row_weights[known]
        sizes = np.bincount(self.outcome.values[known], weights, len(self.outcome.field.levels))
        return sizes.astype(np.float64)

    @cached_property
    def outcome_code(self) -> int | None:
        """The class that matters: the user's choice, or else the rarer of two unequal classes."""
        if self.target is None or self.is_regression or self.chosen_outcome == "":
            return None
        if self.chosen_outcome is not None and self.chosen_outcome in self.outcome.field.code_of:
            return self.outcome.field.code_of[self.chosen_outcome]
        sizes = self.class_sizes
        present = np.flatnonzero(sizes)
        if self.is_homework or len(present) != 2:
            return None
        rarer = int(present[sizes[present].argmin()])
        return rarer if sizes[rarer] < RARER_SHARE * sizes.sum() else None


def check_probabilities(rows: int, classes: int, remedy: str) -> None:
    if rows * classes > MOST_PROBABILITIES:
        raise UserError(
            f"With {classes:,} classes at most {MOST_PROBABILITIES // classes:,} rows can be answered "
            f"at a time, not {rows:,}. {remedy}"
        )


def check_classes(target: Column) -> None:
    if len(target.field.levels) > MOST_CLASSES:
        raise UserError(
            f"“{target.name}” has {len(target.field.levels):,} different values; the limit is "
            f"{MOST_CLASSES:,} classes. Choose another column to predict."
        )
