"""The learners' keys, and everything that the user can set about them, as plain data."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from engine.table.table import Table
from engine.tree.goal import Goal

SMALL_TABLE = 100  # rows; below this a table is trained whole and scored by cross-validation
MOST_SEED = 2**31 - 1
COMPACT_LEAVES = range(2, 33)
CHAID_DEPTH, CHAID_LEAF = 3, 50  # its customary limits; on a smaller table a leaf needs 2% of the rows


class Learner(StrEnum):
    """A learner's key in files and on the command line. `learners.description_of` gives all else."""

    ID3 = "id3"
    C45 = "c45"
    CART = "cart"
    CHAID = "chaid"
    COMPACT = "compact"
    SKLEARN = "sklearn"
    SVM = "svm"

    @property
    def label(self) -> str:
        """Its name in the window and in text."""
        return {"c45": "C4.5", "compact": "Compact", "sklearn": "scikit-learn"}.get(self, self.upper())


class SplitCriterion(StrEnum):
    """What chooses a split. All but the gain ratio are a tree's `Criterion`, under the same key."""

    GINI = "gini"
    ENTROPY = "entropy"
    GAIN_RATIO = "gain-ratio"
    ERROR = "error"
    VARIANCE = "variance"
    SD = "sd"


FOR_AMOUNTS = (SplitCriterion.VARIANCE, SplitCriterion.SD)
GENERAL_LEARNER = Learner.CART  # takes any table and target, and stands in where another cannot


@dataclass(frozen=True)
class Settings:
    """A field for each parameter of any learner, with its default. A learner reads only its own."""

    learner: Learner = GENERAL_LEARNER
    seed: int = 1  # inner folds, Compact's teacher, scikit-learn's random_state
    balance_classes: bool = False  # weigh each class by the inverse of its frequency
    class_weights: tuple[tuple[str, float], ...] = ()  # (level, weight); an unlisted class weighs 1
    goal: Goal = field(default_factory=Goal)  # with the class weights, it makes the model's decision rule

    # The greedy learners. A criterion for the other kind of target gives way to the learner's usual one.
    criterion: SplitCriterion = SplitCriterion.GINI  # CART and scikit-learn
    id3_criterion: SplitCriterion = SplitCriterion.ENTROPY
    share_blanks: bool = False  # ID3 and CART: send a blank down every branch, as C4.5 does
    tie_columns: tuple[str, ...] = ()  # the column that wins a tie first; those not listed follow in order
    max_depth: int | None = None
    max_leaves: int | None = None
    min_split: int = 2
    min_leaf: int = 1  # not C4.5, which has `min_branch`
    min_gain: float = 0.0  # not scikit-learn, which has `min_impurity_decrease`

    prune: bool = True  # CART: cost-complexity, chosen by cross-validation; C4.5: by estimated errors
    pruning_strength: float = 0.0  # CART without `prune`: the loss on an average row that a leaf must save
    validation_pruning: Literal["none", "pre", "post"] = "none"  # ID3 and CART: by the table's marked rows

    # CHAID
    alpha_split: float = 0.05
    alpha_merge: float = 0.05

    # C4.5
    confidence: float = 0.25
    min_branch: int = 2  # at least two branches must hold this many rows

    # Compact
    leaves: int | None = None  # None lets it choose

    # scikit-learn
    ccp_alpha: float = 0.0  # the impurity on an average row that a leaf must remove
    one_hot: bool = True  # otherwise label encoding
    splitter: Literal["best", "random"] = "best"
    max_features: int | float | Literal["sqrt", "log2"] | None = None  # a count, a share or a rule
    min_weight_fraction_leaf: float = 0.0
    min_impurity_decrease: float = 0.0

    # SVM
    kernel: Literal["linear", "rbf"] = "linear"
    svm_c: float = 1.0


def classic_learner(table: Table) -> Learner:
    """The greedy learner to start this table on: ID3 if it is small and all categories."""
    suits_id3 = (
        table.row_count < SMALL_TABLE
        and table.target is not None
        and table.outcome.field.has_levels
        and all(column.field.has_levels or column.codes is not None for column in table.features)
    )
    return Learner.ID3 if suits_id3 else GENERAL_LEARNER


def default_settings(table: Table | None, learner: Learner | None = None) -> Settings:
    """What this table starts on, with this learner or with the one that suits it."""
    if table is not None and learner is Learner.CHAID:
        rows = table.row_count if table.repeats is None else int(table.repeats.sum())
        leaf = min(max(rows // 50, 1), CHAID_LEAF)
        return Settings(learner, max_depth=CHAID_DEPTH, min_split=2 * leaf, min_leaf=leaf)
    if table is None or not table.is_homework:
        return Settings(learner or Learner.COMPACT)
    learner = learner or classic_learner(table)
    # Cross-validation on so few rows can seldom show that any split pays.
    return Settings(learner, prune=learner is not Learner.CART)
