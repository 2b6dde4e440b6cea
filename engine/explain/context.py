"""A model with its training rows, and one node with the rows that reach it."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.cached import cached_property
from engine.errors import UserError
from engine.evaluate.model import Model
from engine.explain.criteria import FORMULAS, CriterionFormula
from engine.kernels.scan import SLACK
from engine.learn.chaid import ChaidTests, ColumnTest
from engine.learn.description import LearnerDescription, PruningMethod
from engine.learn.learners import description_of, encode, fit, policy_of
from engine.learn.policy import Policy
from engine.learn.ranked import Encoded
from engine.learn.settings import Settings
from engine.table.schema import Field
from engine.tree.routing import rows_at
from engine.tree.tree import Tree
from engine.work import NO_PROGRESS, Progress, holding

NO_TABLE = (
    "This model was opened without its table, so there are no rows to rank the columns on. "
    "A model file keeps the splits and counts only; a project file keeps the rows too."
)
NOTICEABLE_CELLS = 2_000_000  # rows × columns, past which a job on them is slow enough to be named


@dataclass(frozen=True, eq=False)
class TrainingContext:
    """A model's tree, with the encoded rows and the policy that it was trained with."""

    model: Model
    tree: Tree
    encoded: Encoded
    policy: Policy
    _regrown: dict[Settings, Tree] = field(default_factory=dict)

    @property
    def formula(self) -> CriterionFormula:
        return FORMULAS[self.policy.criterion]

    @property
    def score_name(self) -> str:
        """What the learner ranks the columns by."""
        return "gain ratio" if self.policy.by_ratio else self.formula.gain_name

    @property
    def settings(self) -> Settings:
        return self.model.settings

    @property
    def learner(self) -> LearnerDescription:
        return description_of(self.settings.learner)

    @property
    def pruning(self) -> PruningMethod:
        return self.learner.pruning(self.settings)

    @cached_property
    def chaid(self) -> ChaidTests | None:
        """The learner's own tests, where it chooses by them and not by gain."""
        return ChaidTests(self.encoded, self.settings) if self.learner.chooses_by_test else None

    def node_rows(self, node: int) -> "NodeRows":
        return NodeRows(self, node, *rows_at(self.tree, node, self.encoded.cases))

    def splits_under(self, settings: Settings, node: int, progress: Progress) -> bool:
        """Whether the learner splits this node when it is trained again with these looser settings."""
        if settings not in self._regrown:
            larger = fit(self.encoded.table, self.encoded.rows, settings, progress).predictor
            assert isinstance(larger, Tree)
            self._regrown[settings] = larger
        larger, twin = self._regrown[settings], 0
        for step in self.tree.path_to(node)[1:]:
            branch = step - self.tree.first_child[self.tree.parent[step]]
            if branch >= larger.child_count[twin]:
                return False
            twin = larger.first_child[twin] + branch
        return not larger.is_leaf[twin]


def training_context(
    model: Model, progress: Progress = NO_PROGRESS, earlier: TrainingContext | None = None
) -> TrainingContext:
    """Encode a model's training rows, or reuse those of `earlier` if its rows and settings are the same."""
    evaluation, tree = model.evaluation, model.tree
    if evaluation is None or tree is None:
        raise UserError(NO_TABLE)
    if earlier and earlier.model is model:
        return earlier
    if (
        earlier
        and earlier.encoded.table is evaluation.table
        and earlier.encoded.rows is evaluation.train_rows
        and earlier.model.settings == model.settings
    ):
        return TrainingContext(model, tree, earlier.encoded, earlier.policy)
    encoded = encode(evaluation.table, evaluation.train_rows, model.settings, progress)
    return TrainingContext(model, tree, encoded, policy_of(model.settings, encoded))


@dataclass(frozen=True, eq=False)
class NodeTargets:
    """The target's value in each row at a node. `criteria` says what a tally is."""

    values: Array  # (rows,) class codes, or numbers
    weights: Floats  # (rows,) class weights included
    class_count: int  # 0 for a numeric target

    @cached_property
    def centre(self) -> float:
        """A numeric target's mean, which sums are taken about to keep their precision; 0 for classes."""
        if self.class_count or not len(self.weights):
            return 0.0
        return float(np.average(self.values, weights=self.weights))

    def tally(self, groups: Ints, count: int) -> Floats:
        """(count, tally) one tally for each group, given each row's group from 0 to `count` - 1."""
        if not self.class_count:
            offset = self.values - self.centre
            return np.stack([np.bincount(groups, self.weights * offset**n, count) for n in range(3)], axis=1)
        cells = groups.astype(np.int64) * self.class_count + self.values
        return np.bincount(cells, self.weights, count * self.class_count).reshape(count, -1).astype(float)


@dataclass(frozen=True, eq=False)
class NodeRows:
    """The training rows that reach one node."""

    context: TrainingContext
    node: int
    rows: Ints  # (rows,) positions among the training rows
    parts: Floats  # (rows,) how much of each reaches the node; below 1 where a blank was shared out

    @cached_property
    def weights(self) -> Floats:
        """(rows,) what each row counts for here, before class weights."""
        weights = self.context.encoded.weights
        return self.parts if weights is None else self.parts * weights[self.rows]

    @cached_property
    def sizes(self) -> Floats:
        """(rows,) the weights as the learner's limits count them, where a row of average weight is 1."""
        return self.weights / self.context.encoded.unit

    @property
    def tree(self) -> Tree:
        return self.context.tree

    @property
    def policy(self) -> Policy:
        return self.context.policy

    def field(self, column: int) -> Field:
        return self.tree.schema.features[column]

    def values(self, column: int) -> Array:
        return self.context.encoded.cases[column][self.rows]

    def is_blank(self, column: int) -> Mask:
        return self.field(column).is_blank(self.values(column))

    @cached_property
    def table_rows(self) -> tuple[Ints, Floats]:
        """The rows' positions in the whole table, rising, and what each counts for here."""
        weights = np.bincount(self.context.encoded.rows[self.rows], self.weights).astype(float)
        return np.flatnonzero(weights), weights[weights > 0]

    @cached_property
    def targets(self) -> NodeTargets:
        encoded = self.context.encoded
        outcomes, class_weights = encoded.outcomes[self.rows], encoded.class_weights
        weights = self.weights * class_weights[outcomes] if len(class_weights) else self.weights
        return NodeTargets(outcomes, weights, len(class_weights))

    @cached_property
    def tests(self) -> Sequence[ColumnTest | None]:
        """Each column's, where the learner chooses by tests; else none."""
        chaid = self.context.chaid
        return chaid.at(self.rows, self.parts, NO_PROGRESS) if chaid and not self.is_pure else ()

    @cached_property
    def tally(self) -> Floats:
        return self.targets.tally(np.zeros(len(self.rows), np.intp), 1)[0]

    @cached_property
    def is_pure(self) -> bool:
        outcomes = self.targets.values
        if self.tree.schema.is_regression:
            return bool((outcomes == outcomes[:1]).all())
        return bool(self.sizes.sum() - np.bincount(outcomes, self.sizes).max(initial=0) < SLACK)

    @property
    def impurity(self) -> float:
        return 0.0 if self.is_pure else float(self.context.formula.impurity(self.tally))

    @property
    def depth(self) -> int:
        return int(self.tree.node_depth[self.node])


class ContextCache:
    """Keeps the latest model's context, so that each job on it need not encode the rows again."""

    def __init__(self) -> None:
        self._latest: TrainingContext | None = None
        self._lock = threading.Lock()  # jobs that start together share one encoding

    def of(self, model: Model, progress: Progress) -> TrainingContext:
        """The model's context. It may be slow, so call it from a job."""
        with holding(self._lock, progress):
            context = self._latest = training_context(model, progress, self._latest)
        return context

    def forget(self) -> None:
        self._latest = None


def label_if_slow(model: Model, label: str) -> str:
    """The status bar's words for a job on this model's rows; none where they would only flash."""
    rows = len(model.evaluation.train_rows) if model.evaluation else 0
    return label if rows * len(model.schema.features) > NOTICEABLE_CELLS else ""
