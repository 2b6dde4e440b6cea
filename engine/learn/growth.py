"""One run of the growing kernel: its arrays, and sharing its nodes among threads."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.errors import UserError
from engine.kernels import layout
from engine.kernels.compiler import INTERPRETED_STEPS
from engine.kernels.grow import grow_nodes
from engine.kernels.layout import (
    KEYS_NEEDED,
    LEVEL_END,
    NEXT_LEVEL,
    NEXT_NODE,
    NODE_END,
    PENDING,
    ROW_MASK,
    SETTLED,
    Data,
    Desk,
    Nodes,
    Rules,
)
from engine.kernels.scan import NO_SPLIT, SLACK
from engine.learn.encoding import Encoded
from engine.learn.policy import Blanks, Policy
from engine.table.schema import Field, Kind
from engine.tree.tree import TIE, Criterion
from engine.work import Watch, free_cores, in_parallel

ROUND_CELLS = 1_000_000  # read between two looks at Cancel: a few milliseconds
PARALLEL_CELLS = 100_000  # from here on a tree is worth a second thread
MOST_NUMBERS = 150_000_000  # in the nodes of one tree, or in one column's table of levels by class
MANY_LEVELS = 0.3  # for each training row; C4.5 leaves such a column out of the average gain
_CRITERIA = {
    Criterion.GINI: layout.GINI,
    Criterion.ENTROPY: layout.ENTROPY,
    Criterion.VARIANCE: layout.VARIANCE,
}


def shape_of(field: Field, policy: Policy) -> int:
    if field.kind is Kind.CATEGORICAL or (field.kind is Kind.ORDERED and policy.blanks is Blanks.OWN_BRANCH):
        return layout.SUBSETS if policy.is_binary else layout.EACH_LEVEL
    return layout.THRESHOLD


def counts_in_average(encoded: Encoded) -> list[bool]:
    """For each feature, whether C4.5 averages its gain."""
    most = MANY_LEVELS * len(encoded) - SLACK
    few = [
        field.kind is not Kind.CATEGORICAL or len(field.levels) < most for field in encoded.schema.features
    ]
    return few if any(few) else [True] * len(few)


@lru_cache(maxsize=2)
def _logs(bits: int) -> Floats:
    return np.log2(np.arange(2**bits).clip(min=1))


def _enlarged(array: Array, length: int) -> Array:
    larger = np.zeros((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def _waiting(desk: Desk) -> Ints:
    """The rows of each node on a thread's stack."""
    return np.diff(desk.stack[: desk.state[PENDING], 1:3])[:, 0]


class Growth:
    """Grows on some of the encoded rows and columns. Nodes come out in no particular order, with gaps."""

    def __init__(
        self,
        encoded: Encoded,
        policy: Policy,
        rows: Ints | None,
        weights: Floats | None,
        columns: Sequence[int] | None = None,
    ) -> None:
        columns = range(len(encoded.ranked)) if columns is None else columns
        self.encoded, self.policy, self.columns = encoded, policy, columns
        self._size = len(encoded) if rows is None else len(rows)
        ranked = [encoded.ranked[column] for column in columns]
        shares_rows = policy.blanks is Blanks.SHARED_OUT and any(feature.has_blanks for feature in ranked)
        if weights is not None and (weights == 1).all():
            weights = None
        self._row_weight = np.ones(len(encoded) if shares_rows or weights is not None else 0)
        if weights is not None:
            self._row_weight[slice(None) if rows is None else rows] = weights

        data = self._gather(rows, shares_rows)
        self.shapes, levels = data.columns[:, layout.SHAPE], data.columns[:, layout.LEVELS]
        self._most_levels = int(levels[self.shapes != layout.THRESHOLD].max(initial=layout.MOST_BINS))
        self._rules = Rules(
            criterion=_CRITERIA[policy.criterion],
            blanks=int(policy.blanks),
            by_ratio=policy.by_ratio,
            max_depth=2**31 if policy.max_depth is None else int(policy.max_depth),
            min_split=float(policy.min_split),
            min_leaf=max(float(policy.min_leaf), 2 * SLACK),
            min_gain=float(policy.min_gain),
            tie=SLACK if policy.by_ratio else TIE,
            weighs_rows=len(self._row_weight) > 0,
            weighs_classes=bool((encoded.class_weights != 1).any()),
            shares_rows=shares_rows,
            most_children=int(levels[self.shapes == layout.EACH_LEVEL].max(initial=2)) + 1,
        )
        width = len(encoded.class_weights) or 3
        self.nodes = Nodes(np.zeros((1, 9), np.int32), np.zeros((1, width)), np.zeros((0, 2), np.int32))
        self._nodes_given, self._levels_given = 1, 0
        self._cells = self._size * (len(columns) + 1)
        alone = self._cells < PARALLEL_CELLS or self._rules.max_depth < 2
        self._desks = [self._new_desk(data) for _ in range(1 if alone else free_cores())]
        self._data_of = [data] * len(self._desks)
        self._desks[0].stack[0], self._desks[0].state[PENDING] = (0, 0, self._size, 0), 1

    @property
    def last_scores(self) -> Floats:
        """Every column's score at the last node that was scored: the root, in a tree of depth 1."""
        return self._desks[0].scores

    def run(self, watch: Watch) -> None:
        cells = 0
        while any(desk.state[PENDING] for desk in self._desks):
            watch.step(min(sum(desk.state[SETTLED] for desk in self._desks) / self._size, 1.0))
            self._share_work()
            busy = [index for index, desk in enumerate(self._desks) if desk.state[PENDING]]
            for index in busy:
                self._provide(index)
            kernel = grow_nodes.for_steps(cells + self._cells * min(self._rules.max_depth, 4))
            # No thread stops while another is still on its first node.
            largest = max(int(_waiting(self._desks[index])[-1]) for index in busy)
            budget = max(ROUND_CELLS, largest * (len(self.columns) + 1))
            if kernel is grow_nodes.interpreted:
                budget = INTERPRETED_STEPS // 4
            cells += sum(in_parallel(partial(self._work, kernel, budget), busy))

    def _work(self, kernel: Callable[..., int], budget: int, index: int) -> int:
        return kernel(self._data_of[index], self._rules, self.nodes, self._desks[index], budget)

    def _gather(self, rows: Ints | None, shares_rows: bool) -> Data:
        encoded, in_average = self.encoded, counts_in_average(self.encoded)
        bins: list[Array] = []
        columns, keys = [], [encoded.row_keys]
        for column in self.columns:
            feature = encoded.ranked[column]
            slot = -len(bins) if feature.keys is None else len(keys)
            bins += [] if feature.bins is None else [feature.bins]
            keys += [] if feature.keys is None else [feature.keys]
            columns.append(
                (shape_of(feature.field, self.policy), slot, len(feature.distinct), in_average[column])
            )

        own_keys = np.empty((len(keys), self._size * (1 + shares_rows)), np.int64)
        included = np.zeros(len(encoded), np.bool_)
        included[slice(None) if rows is None else rows] = True

        def copy(slot: int) -> None:
            source = keys[slot]
            own_keys[slot, : self._size] = (
                source if rows is None else source[included.take(source & ROW_MASK)]
            )

        in_parallel(copy, range(len(keys)), pays=own_keys.size >= 10 * PARALLEL_CELLS)
        regresses = encoded.schema.is_regression
        uses_logs = self.policy.criterion is Criterion.ENTROPY
        return Data(
            columns=np.array(columns, np.int64),
            bins=np.array(bins, np.uint8).reshape(len(bins), len(encoded)),
            keys=own_keys,
            weights=_enlarged(self._row_weight[included], own_keys.shape[1]) if shares_rows else np.empty(0),
            targets=np.array(encoded.outcomes if regresses else (), np.float64),
            class_weights=np.ones(1) if regresses else encoded.class_weights.astype(np.float64),
            logs=_logs(max(len(encoded).bit_length(), 10) if uses_logs else 10),
        )

    def _new_desk(self, data: Data) -> Desk:
        rows, classes = len(self.encoded), len(data.class_weights)
        ranks = self._most_levels + 2
        if ranks * classes > MOST_NUMBERS:
            raise UserError(
                f"{self._most_levels:,} categories by {classes:,} classes is too many. Untick that column."
            )
        scores = np.zeros((len(self.columns), 6))
        scores[:, [layout.GAIN, layout.MERIT]] = NO_SPLIT
        return Desk(
            state=np.zeros(7, np.int64),
            stack=np.zeros((64, 4), np.int64),
            scores=scores,
            tallies=np.zeros((4, classes + 1)),
            table=np.zeros((ranks, classes + 1)),
            counts=np.zeros(classes * 64, np.int32),
            entries=np.zeros((4, ranks), np.int64),
            shares=np.zeros(ranks),
            present=np.zeros(classes, np.int64),
            row_weight=self._row_weight.copy() if self._rules.shares_rows else self._row_weight,
            row_amount=np.empty(len(data.targets)),
            row_side=np.empty(rows, np.uint8),
            row_branch=np.empty(rows, np.int32),
            rank_branch=np.zeros(ranks, np.int32),
            cursors=np.zeros((2, ranks), np.int64),
            spare=np.empty(self._size + 1, np.int64),
        )

    def _share_work(self) -> None:
        """Give each idle thread about half the rows that the busiest one has waiting."""
        for index, idle in enumerate(self._desks):
            if idle.state[PENDING]:
                continue
            giver = int(np.argmax([_waiting(desk).sum() * (desk.state[PENDING] > 1) for desk in self._desks]))
            busiest = self._desks[giver]
            if (pending := busiest.state[PENDING]) > 1:
                sizes = np.cumsum(_waiting(busiest))
                given = 1 + int(np.abs(sizes[:-1] - sizes[-1] / 2).argmin())
                self._desks[index] = idle._replace(stack=busiest.stack.copy())
                if self._rules.shares_rows:
                    self._copy_slices(giver, index, slice(busiest.stack[0, 1], busiest.stack[given - 1, 2]))
                busiest.stack[: pending - given] = busiest.stack[given:pending].copy()
                idle.state[PENDING], busiest.state[PENDING] = given, pending - given

    def _copy_slices(self, giver: int, taker: int, slices: slice) -> None:
        """Shared-out rows spread past their node's slice, so each thread needs keys of its own."""
        theirs = self._data_of[giver]
        own = theirs._replace(keys=np.empty_like(theirs.keys), weights=np.empty_like(theirs.weights))
        own.keys[:, slices], own.weights[slices] = theirs.keys[:, slices], theirs.weights[slices]
        self._data_of[taker] = own

    def _provide(self, index: int) -> None:
        """Make room for whatever a thread's kernel ran out of."""
        desk, data = self._desks[index], self._data_of[index]
        state, children = desk.state, self._rules.most_children
        links, stats, levels = self.nodes
        if state[NEXT_NODE] + children > state[NODE_END]:
            state[NEXT_NODE] = self._nodes_given
            self._nodes_given += children + max(min(2 * self._size, 4096), self._nodes_given // 2)
            state[NODE_END] = self._nodes_given
            if self._nodes_given * (stats.shape[1] + 16) > MOST_NUMBERS:
                raise UserError(
                    f"The tree has passed {state[NEXT_NODE]:,} nodes. Set a maximum depth, or untick columns "
                    "that have very many values."
                )
            links, stats = _enlarged(links, self._nodes_given), _enlarged(stats, self._nodes_given)
        if state[NEXT_LEVEL] + len(desk.table) > state[LEVEL_END]:
            state[NEXT_LEVEL] = self._levels_given
            self._levels_given += len(desk.table) + max(4096, self._levels_given // 2)
            state[LEVEL_END] = self._levels_given
            levels = _enlarged(levels, self._levels_given)
        self.nodes = Nodes(links, stats, levels)
        if state[KEYS_NEEDED] > data.keys.shape[1]:
            more = 2 * int(state[KEYS_NEEDED]) - data.keys.shape[1]
            keys = np.ascontiguousarray(np.pad(data.keys, ((0, 0), (0, more))))
            self._data_of[index] = data._replace(keys=keys, weights=np.pad(data.weights, (0, more)))
        if state[PENDING] + children > len(desk.stack):
            self._desks[index] = desk._replace(stack=_enlarged(desk.stack, 2 * (state[PENDING] + children)))
