"""The choices that make the one grower behave as a particular learner."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from engine.kernels import layout
from engine.learn.ranked import Encoded
from engine.learn.settings import FOR_AMOUNTS, Settings, SplitCriterion
from engine.tree.tree import Criterion


class Blanks(IntEnum):
    """Where a split sends the rows that have no value in its column."""

    OWN_BRANCH = layout.OWN_BRANCH
    BETTER_SIDE = layout.BETTER_SIDE
    SHARED_OUT = layout.SHARED_OUT


@dataclass(frozen=True)
class Policy:
    """How the grower scores splits, where it sends blanks, and when it stops."""

    criterion: Criterion = Criterion.GINI
    blanks: Blanks = Blanks.BETTER_SIDE
    is_binary: bool = True  # categories are split into two groups; otherwise each has a branch
    ignores_order: bool = False  # ordered categories split as any others; otherwise at a threshold
    by_ratio: bool = False  # the column is chosen by gain ratio; otherwise by gain
    # Only two branches need `min_leaf` rows, a threshold needs more and is charged for the cuts tried and is
    # a training value, and only gains of at least the average compete.
    c45_corrections: bool = False
    max_depth: int | None = None
    min_split: float = 2
    min_leaf: float = 1
    min_gain: float = 0.0
    tie_columns: tuple[str, ...] = ()  # as in `Settings`

    def __post_init__(self) -> None:
        if self.blanks is Blanks.BETTER_SIDE and not self.is_binary:
            raise ValueError("Only a two-way split has a better side for blanks.")
        if self.c45_corrections and (self.is_binary or self.criterion is not Criterion.ENTROPY):
            raise ValueError("C4.5's corrections are for multiway splits by entropy.")

    @classmethod
    def from_settings(
        cls, settings: Settings, criterion: Criterion, blanks: Blanks, **choices: Any
    ) -> "Policy":
        """A policy with the limits and the order of ties that the user has set."""
        names = ("max_depth", "min_split", "min_leaf", "min_gain", "tie_columns")
        return cls(criterion, blanks, **{name: getattr(settings, name) for name in names} | choices)


def chosen_policy(settings: Settings, chosen: SplitCriterion, blanks: Blanks, **choices: Any) -> Policy:
    """The policy of a learner whose criterion the user chooses."""
    by_ratio = chosen == SplitCriterion.GAIN_RATIO
    criterion = Criterion.ENTROPY if by_ratio else Criterion(chosen)
    return Policy.from_settings(settings, criterion, blanks, by_ratio=by_ratio, **choices)


def two_way_policy(settings: Settings, is_regression: bool) -> Policy:
    """Two-way splits by the chosen criterion, unless that is for the other kind of target."""
    usual = SplitCriterion.VARIANCE if is_regression else SplitCriterion.GINI
    suits = (settings.criterion in FOR_AMOUNTS) == is_regression
    return chosen_policy(settings, settings.criterion if suits else usual, Blanks.BETTER_SIDE)


def tie_order(encoded: Encoded, first: Sequence[str]) -> list[int]:
    """The features, the winner of a tie first: those with these names, and then the rest in their order."""
    positions = {field.name: position for position, field in enumerate(encoded.schema.features)}
    return [positions[name] for name in dict.fromkeys([*first, *positions]) if name in positions]
