"""What a learner is: its parameters, its abilities and how it fits.

The settings form, the command line, range checks, Tuning, Compare and a model's name are all made from this.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Literal

from engine.arrays import Array, Floats, Ints
from engine.errors import UserError
from engine.learn.policy import Policy
from engine.learn.ranked import Encoded
from engine.learn.settings import Learner, Settings
from engine.learn.svm import Svm
from engine.tree.tree import Tree
from engine.work import Progress

LARGEST_COUNT = 2**31 - 1


@dataclass(frozen=True)
class Range:
    """The numbers that a parameter takes, ends included, and how its input steps through them."""

    low: float
    high: float = LARGEST_COUNT
    step: float = 1  # an int allows only whole numbers
    lowest_step: float | None = None  # where stepping down stops, if above `low`
    empty: str = ""  # what None means, where it is allowed
    start: float | None = None  # where stepping up from None begins
    style: Literal["box", "slider", "percent", "count or share"] = "box"

    def check(self, label: str, value: float | str | None) -> None:
        if isinstance(value, int | float) and not self.low <= value <= self.high:
            endless = self.high >= LARGEST_COUNT and value < self.low
            allowed = f"at least {self.low:,}" if endless else f"between {self.low:,} and {self.high:,}"
            raise UserError(f"{label} must be {allowed}, not {value:,}.")


@dataclass(frozen=True, eq=False)
class SweepData:
    """What the values worth trying may depend on."""

    settings: Settings
    outcomes: Array  # of the training rows: class codes, or numbers
    full_tree: Callable[[], Tree]  # grows it, on those rows, with the parameter at its default


@dataclass(frozen=True)
class Sweep:
    """How Tuning searches a parameter."""

    values: Callable[[SweepData], Sequence[float]]  # those worth trying, the simplest model first
    heading: str  # of their column in a table
    goal: str  # ends "Find the best …"
    # From the full tree and some values, the `order` and `levels` at which `truncate` gives their trees.
    truncation: Callable[[Tree, Sequence[float]], tuple[Array, Sequence[float]]] | None = None


@dataclass(frozen=True, eq=False)
class Parameter:
    """One thing that the user can set."""

    name: str  # the field that holds it: for a learner, in Settings, which gives its default
    label: str
    help: str
    values: Range | Mapping[str, Any] | None = None  # numbers, choices by label, or None for on or off
    other_name: str = ""  # in the library that the learner comes from
    advanced: bool = False
    needs: Mapping[str, Any] = field(default_factory=dict)  # it counts only while these fields are so
    for_classes_only: bool = False
    amount_values: Mapping[str, Any] | None = None  # the choices in place of `values` for a numeric target
    flag: str = ""  # on the command line. Parameters of different learners may share one.
    flag_words: Mapping[str, Any] | None = None  # what the flag takes, if not the choices' labels
    sweep: Sweep | None = None
    in_name: Callable[[Any], str] | None = None  # a value's words in a model's name; empty to leave it out

    @property
    def default(self) -> Any:
        return getattr(Settings(), self.name)

    @property
    def words(self) -> Mapping[str, Any] | None:
        """Each choice by its word on the command line; None for a number."""
        if self.flag_words is None and isinstance(self.values, Mapping):
            return {label.lower().replace(" ", "-"): value for label, value in self._choices.items()}
        return self.flag_words

    @property
    def _choices(self) -> Mapping[str, Any]:
        return {**self.values, **(self.amount_values or {})} if isinstance(self.values, Mapping) else {}

    def applies(self, settings: object, is_regression: bool = False) -> bool:
        """Whether it counts, going by the other fields of the settings that hold it."""
        is_ruled_out = is_regression and self.for_classes_only
        return not is_ruled_out and all(getattr(settings, name) == on for name, on in self.needs.items())

    def check(self, value: Any) -> None:
        if isinstance(self.values, Range):
            self.values.check(self.label, value)
        elif self._choices and value not in self._choices.values():
            raise UserError(f"{self.label} must be {' or '.join(self._choices)}, not “{value}”.")


class PruningMethod(Enum):
    """How a learner cuts back the tree that it has grown."""

    NONE = auto()
    COLLAPSE = auto()  # only the subtrees that mend no training error go
    ESTIMATED_ERRORS = auto()  # after collapsing; it may raise a subtree into its parent's place
    CROSS_VALIDATED = auto()  # cost-complexity, at the strength that inner folds choose
    FIXED_STRENGTH = auto()  # cost-complexity, at the value of the learner's `strength_parameter`
    PRE_PRUNING = auto()  # a split is made only if it helps on the marked rows
    REDUCED_ERROR = auto()  # from the leaves up, a subtree goes unless it helps on them


@dataclass(frozen=True, eq=False)
class Fit:
    """What one run of a learner gives."""

    predictor: Tree | Svm
    seconds: float = 0.0  # from the typed table to the finished model, sorting included
    sizes: tuple[Tree, ...] = ()  # the best tree for each value of the learner's `size_parameter`


@dataclass(frozen=True, eq=False, kw_only=True)
class LearnerDescription:
    """All that the rest of the program knows of one learner."""

    key: Learner
    about: str  # one line
    parameters: tuple[Parameter, ...]  # in the form's order
    fit: Callable[[Encoded, Settings, Progress], Fit] | None = None  # None for `learn_subtree` on every row
    imports: tuple[str, ...] = ()  # slow modules that `fit` loads, which are kept out of its time

    regresses: bool = False  # every learner predicts classes; this one predicts numbers too
    makes_tree: bool = True
    needs_two_classes: bool = False  # it cannot fit rows that are all of one class
    uses_kernels: bool = True  # otherwise a library fits it
    is_slow: bool = False  # it takes long even on a small table
    is_greedy: bool = True  # each split is the best for its own node
    chooses_by_test: bool = False  # by significance, as CHAID does, and not by its `policy`
    codes_as_categories: bool = False  # it takes whole numbers that look like codes for categories
    encodes_categories: bool = False  # as numbers, so that it splits off one level or cuts the alphabet
    ties_by_seed: bool = False  # otherwise the earliest column wins

    # How it scores splits and when it stops, given the settings and whether the target is a number.
    policy: Callable[[Settings, bool], Policy]
    pruning: Callable[[Settings], PruningMethod] = lambda settings: PruningMethod.NONE
    strength_parameter: Parameter | None = None  # of FIXED_STRENGTH pruning
    # Grows and prunes on some of the encoded rows, with their weights. None where it cannot start mid-tree;
    # `stand_in` then adapts the settings for the general learner, which does it instead.
    learn_subtree: Callable[[Encoded, Settings, Ints | None, Floats | None, Progress], Tree] | None = None
    stand_in: Callable[[Settings], Settings] = lambda settings: settings

    # `fit_sizes` is `fit` that also gives `Fit.sizes`: a tree for each value of `size_parameter`.
    size_parameter: Parameter | None = None
    fit_sizes: Callable[[Encoded, Settings, Progress], Fit] | None = None
    # The parameters whose every value gives a truncation of one full tree, under these settings.
    nested: Callable[[Settings], Collection[str]] = lambda settings: ()
    for_search: Callable[[Settings], Settings] = lambda settings: settings  # turns its own tuning off

    @property
    def label(self) -> str:
        return self.key.label

    @property
    def searchable(self) -> tuple[Parameter, ...]:
        return tuple(parameter for parameter in self.parameters if parameter.sweep)

    def applying(self, settings: Settings, is_regression: bool = False) -> tuple[Parameter, ...]:
        """The parameters that count under these settings, with the choices that this target has."""
        return tuple(
            replace(each, values=each.amount_values) if is_regression and each.amount_values else each
            for each in self.parameters
            if each.applies(settings, is_regression)
        )
