"""A trained model, with how it was made and how well it did."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from engine.arrays import Array, Floats, Ints
from engine.learn.learners import Predictor
from engine.learn.settings import Settings
from engine.table.schema import Schema
from engine.table.table import Table
from engine.tree.conditions import Paths
from engine.tree.tree import Tree


class Method(StrEnum):
    AUTOMATIC = "automatic"  # folds for a small table, else a hold-out
    HOLD_OUT = "hold-out"
    FOLDS = "folds"
    LEAVE_ONE_OUT = "leave-one-out"
    SECOND_FILE = "second file"
    NONE = "none"


@dataclass(frozen=True)
class Validation:
    """How unseen rows are found."""

    method: Method = Method.AUTOMATIC
    share: float = 1 / 3  # held out
    stratified: bool = False  # of the hold-out; folds always are
    folds: int = 10
    shuffled: bool = True
    seed: int = 1
    test_table: Table | None = None  # for SECOND_FILE


@dataclass(frozen=True)
class Estimate:
    """The headline score: accuracy as a fraction, or RMSE for regression. It holds no rows."""

    score: float
    baseline: float  # always guessing the commonest training class, or the training mean
    rows: int
    source: str  # "2,708 held-out rows", "10-fold cross-validation"
    interval: tuple[float, float] | None = None  # 95%
    caveat: str = ""  # why the score may not be this very model's: refitted, tuned by hand


@dataclass(frozen=True, eq=False)
class Trial:
    """The rows behind a model's scores. A project file keeps this; a model file does not."""

    table: Table
    train_rows: Ints
    test_table: Table  # `table`, unless there is a second file
    test_rows: Ints
    actual: Array  # for each test row: its class code, or its number
    outputs: Floats  # for each test row: class probabilities, or one number; out-of-fold under folds


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    predictor: Predictor
    settings: Settings
    validation: Validation
    train_score: float  # accuracy or RMSE on the training rows
    estimate: Estimate | None = None
    trial: Trial | None = None  # None for a model opened from a model file
    fit_seconds: float = 0.0
    by_hand: bool = False
    sizes: tuple[Tree, ...] = ()  # Compact: the best tree of at most 2, 3, ... 32 leaves

    @property
    def schema(self) -> Schema:
        return self.predictor.schema

    @property
    def tree(self) -> Tree | None:
        return self.predictor if isinstance(self.predictor, Tree) else None

    @cached_property
    def paths(self) -> Paths | None:
        return None if self.tree is None else Paths(self.tree)
