"""A trained model, with how it was made and how well it did."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.cached import cached_property
from engine.errors import UserError
from engine.learn.learners import Predictor
from engine.learn.settings import MOST_SEED, Settings
from engine.messages import Message
from engine.table.schema import Schema
from engine.table.table import Table
from engine.tree.conditions import Paths
from engine.tree.decision import Decision
from engine.tree.goal import Goal
from engine.tree.tree import Tree

MOST_FOLDS = 100

Interval = tuple[float, float]  # 95%


class Method(StrEnum):
    AUTOMATIC = "automatic"  # the marked rows; else folds for a small table, else a hold-out
    HOLD_OUT = "hold-out"
    FOLDS = "folds"
    LEAVE_ONE_OUT = "leave-one-out"
    SECOND_FILE = "second file"
    MARKED = "marked rows"  # those that the user marked in the table
    NONE = "none"

    @property
    def cross_validates(self) -> bool:
        return self in (Method.FOLDS, Method.LEAVE_ONE_OUT)


class Measure(StrEnum):
    """The one score that a model is judged by. Its value is its name as the user reads it."""

    ACCURACY = "accuracy"
    AUC = "AUC"
    COST = "cost"
    RMSE = "RMSE"

    @classmethod
    def of(cls, decision: Decision, goal: Goal) -> "Measure":
        if decision.is_regression:
            return cls.RMSE
        if decision.outcome is not None and goal.budget is not None:
            return cls.AUC
        if decision.has_costs:
            return cls.COST
        return cls.ACCURACY if decision.outcome is None or goal.by_accuracy else cls.AUC

    @property
    def is_loss(self) -> bool:
        """Whether lower is better."""
        return self in (Measure.COST, Measure.RMSE)

    @property
    def heading(self) -> str:
        return self[0].upper() + self[1:]


class Figures(NamedTuple):
    """An estimate's score by one measure, beside that of always guessing."""

    score: float
    baseline: float
    interval: Interval | None


@dataclass(frozen=True)
class Validation:
    """The user's choice of which rows score a model."""

    method: Method = Method.AUTOMATIC
    share: float = 1 / 3  # held out
    stratified: bool | None = None  # of the hold-out; None: if a class is rare. Folds always are.
    folds: int = 10
    shuffled: bool = True
    seed: int = 1
    test_table: Table | None = None  # for SECOND_FILE
    # With none of these three, copies of a row, a repeating identifier and date order are looked for.
    group: str | None = None  # rows with the same value in this column stay on one side
    time: str | None = None  # the latest rows by this column are the ones scored
    random_split: bool = False  # every row is taken as independent

    def check(self) -> None:
        """Refuse a setting that is out of range, by its name in the window."""
        if self.method in (Method.AUTOMATIC, Method.HOLD_OUT) and not 0 < self.share < 1:
            raise UserError(f"The share held out must be above 0% and below 100%, not {self.share * 100:g}%.")
        if not 2 <= self.folds <= MOST_FOLDS:
            raise UserError(f"Folds must be between 2 and {MOST_FOLDS}, not {self.folds:,}.")
        if not 0 <= self.seed <= MOST_SEED:
            raise UserError(f"The seed must be between 0 and {MOST_SEED:,}, not {self.seed:,}.")


@dataclass(frozen=True)
class Estimate:
    """How a model did on unseen rows. It holds no rows, and a figure that has no meaning is None."""

    score: float  # accuracy as a fraction, or RMSE
    baseline: float  # of always guessing the commonest training class, or the training mean
    rows: int
    source: str  # for showing only: "2,708 held-out rows", "10-fold cross-validation"
    interval: Interval | None = None
    method: Method = Method.HOLD_OUT  # the one that was used, so never AUTOMATIC or NONE
    messages: tuple[Message, ...] = ()  # why the score may not be this very model's: refitted, tuned by hand
    split_notes: tuple[Message, ...] = ()  # how the rows were parted, if not plainly at random
    explained: float | None = None  # the share of an amount's variance
    cost: float | None = None  # of the average row, by the model's decision rule
    cost_interval: Interval | None = None
    baseline_cost: float | None = None  # of the cheapest constant answer
    cheapest: int | None = None  # that answer's class
    auc: float | None = None  # of the outcome that matters, or else the mean over the classes
    auc_interval: Interval | None = None
    top_rows: float | None = None  # the share of rows that a budget takes, or else a round share
    top_cases: float | None = None  # the share of the outcome's rows among those

    def by(self, measure: Measure) -> Figures | None:
        """None where the estimate lacks this measure, as an AUC of rows that are all of one class."""
        if measure is Measure.AUC:
            return None if self.auc is None else Figures(self.auc, 0.5, self.auc_interval)
        if measure is not Measure.COST:
            return Figures(self.score, self.baseline, self.interval)
        if self.cost is None or self.baseline_cost is None:
            return None
        return Figures(self.cost, self.baseline_cost, self.cost_interval)

    def with_message(self, message: Message) -> "Estimate":
        """The estimate with this message added, unless it has one of the same code."""
        if any(earlier.code == message.code for earlier in self.messages):
            return self
        return replace(self, messages=(*self.messages, message))


@dataclass(frozen=True)
class SizeScore:
    """How one of `Model.sizes` did, on a sample of the test rows where they are very many."""

    train_score: float
    estimate: Estimate | None


@dataclass(frozen=True, eq=False)
class SizeRound:
    """The trees of every size from one fit, and which of the test rows they never saw."""

    sizes: tuple[Tree, ...]
    unseen: Ints  # positions in `EvaluationData.test_rows`


@dataclass(frozen=True, eq=False)
class EvaluationData:
    """The rows behind a model's scores. A project file keeps this; a model file does not."""

    table: Table
    train_rows: Ints
    test_table: Table  # `table`, unless there is a second file
    test_rows: Ints
    actual: Array  # for each test row: its class code, or its number
    outputs: Floats  # for each test row: class probabilities, or one number; out-of-fold under folds
    # For each test row: the class code or number answered. Under folds, by its fold's own decision rule.
    answers: Array
    # For each test row; empty without folds.
    fold_of: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    # For resizing without training the folds again; a project file leaves it out.
    size_rounds: tuple[SizeRound, ...] = field(default=(), metadata={"saved": False})

    @property
    def held_out(self) -> bool:
        """Whether there are test rows that the model's own predictor never saw."""
        apart = len(self.train_rows) + len(self.test_rows) <= len(self.table.labelled_rows)
        return len(self.test_rows) > 0 and (apart or self.test_table is not self.table)


@dataclass(frozen=True, eq=False)
class Model:
    """A predictor with its settings and scores, and the rows behind those where they are at hand."""

    name: str
    predictor: Predictor
    settings: Settings
    validation: Validation
    train_score: float  # accuracy or RMSE on the training rows
    estimate: Estimate | None = None
    evaluation: EvaluationData | None = None  # None for a model opened from a model file
    fit_seconds: float = 0.0
    by_hand: bool = False
    sizes: tuple[Tree, ...] = ()  # smallest first, from a learner that fits all its sizes at once
    size_scores: tuple[SizeScore, ...] = ()  # one for each of `sizes`
    refitted: bool = False  # trained on all rows; the estimate and the test rows' outputs are from before
    attempt: int = 0  # in practice, which try this tree is; 0 for any other model
    is_homework: bool = False  # as its table is
    table_name: str = ""
    weight_column: str = ""  # of its table, so that a file with the same column is scored by weight
    trained: str = ""  # the day, as 2024-12-31
    rows_per_weight: float = 1.0  # turns a sum of sampling weights into an effective number of rows
    # (nodes, 2) for an amount: the 10th and 90th percentile of each leaf's training rows; NaN elsewhere
    leaf_ranges: Floats | None = None
    # What a model file keeps in place of `evaluation`
    unseen_stats: Floats | None = None  # of the test rows, as `segments.unseen_stats` gives them
    warnings: tuple[Message, ...] = ()
    checksum: int | None = None  # of the whole training table; see `overlap`

    @property
    def schema(self) -> Schema:
        return self.predictor.schema

    @property
    def decision(self) -> Decision:
        return self.predictor.decision

    @property
    def measure(self) -> Measure:
        """The goal's measure, or accuracy where the estimate lacks that, as one with no case in it does."""
        measure = Measure.of(self.decision, self.settings.goal)
        return Measure.ACCURACY if self.estimate and self.estimate.by(measure) is None else measure

    @property
    def figures(self) -> Figures | None:
        """The estimate by the model's own measure."""
        return self.estimate.by(self.measure) if self.estimate else None

    @property
    def tree(self) -> Tree | None:
        return self.predictor if isinstance(self.predictor, Tree) else None

    def require_evaluation(self) -> EvaluationData:
        """The rows behind the scores, or a refusal where the model was opened without them."""
        if self.evaluation is None:
            raise UserError("This model was opened without its table. Open the table and train on it.")
        return self.evaluation

    @cached_property
    def paths(self) -> Paths | None:
        return None if self.tree is None else Paths(self.tree)
