"""The one grower: encoded rows and a policy in, an unpruned Tree out.

The rows are set out as the arrays of kernels/layout.py, `Growth` runs the kernel on them, and `_freeze` turns
its nodes into a Tree.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from engine.arrays import Array, Floats, Ints, enlarged, spans
from engine.errors import UserError
from engine.kernels import layout
from engine.kernels.compiler import INTERPRETED_STEPS
from engine.kernels.grow import grow_nodes
from engine.kernels.layout import (
    KEYS_NEEDED,
    LANES,
    LEVEL_END,
    NEXT_LEVEL,
    NEXT_NODE,
    NODE_END,
    PENDING,
    RECALLED,
    ROW_MASK,
    SETTLED,
    GrowData,
    GrowParams,
    Nodes,
    Scratch,
)
from engine.kernels.scan import NO_SPLIT, SLACK
from engine.learn.policy import Blanks, Policy, tie_order
from engine.learn.ranked import Encoded
from engine.learn.thresholds import readable_between, seen_below_middle
from engine.table.schema import Field, Kind
from engine.tree.decision import TIE
from engine.tree.pruning import leaves_order, truncate
from engine.tree.shaping import breadth_first
from engine.tree.tree import BLEND, COUNT, LEAF, Criterion, Tree
from engine.work import NO_PROGRESS, Progress, free_cores, in_parallel

ROUND_CELLS = 12_000_000  # read between two looks at Cancel: some tens of milliseconds
PARALLEL_CELLS = 100_000  # from here on a tree is worth a second thread
PARALLEL_KEYS = 1_000_000  # from here on they are worth a second thread to copy
PARALLEL_THRESHOLDS = 300_000  # the same, to work out
MOST_NUMBERS = 150_000_000  # in the nodes of one tree, or in one column's table of levels by class
MOST_COUNTS, COUNTED_PLACES = 8_000_000, 24  # the most entries and places of `Scratch.counts`
MANY_LEVELS = 0.3  # for each training row; C4.5 leaves such a column out of the average gain
SD_TIE = 1e-7  # a square root magnifies the rounding in a spread near 0
_CRITERIA = {
    Criterion.GINI: layout.GINI,
    Criterion.ENTROPY: layout.ENTROPY,
    Criterion.ERROR: layout.ERROR,
    Criterion.VARIANCE: layout.VARIANCE,
    Criterion.SD: layout.SD,
}


@dataclass(frozen=True, eq=False)
class _KernelInputs:
    """The arrays that the growing kernel reads. They serve one run, since it reorders the keys."""

    grow_data: GrowData
    params: GrowParams
    size: int  # the rows to grow on
    row_weight: Floats  # for each encoded row; empty unless rows are weighed

    def _new_counts(self) -> Array:
        """Only whole rows of a class can be counted, and only so many binned columns by so many classes."""
        blocks, classes = len(self.grow_data.bins), len(self.grow_data.class_weights)
        places = min(MOST_COUNTS // max(blocks * classes * LANES * 64, 1), COUNTED_PLACES)
        if not places or self.params.weighs_rows or self.params.criterion >= layout.VARIANCE:
            places, blocks = 1, 0
        return np.empty((places, blocks, classes, LANES * 64), np.int32)

    def new_scratch(self) -> Scratch:
        """Scratch arrays for one thread."""
        grow_data = self.grow_data
        rows, classes = grow_data.bins.shape[1], len(grow_data.class_weights)
        tabled = grow_data.columns[grow_data.columns[:, layout.SHAPE] != layout.THRESHOLD, layout.LEVELS]
        most_levels = int(tabled.max(initial=layout.MOST_BINS))
        ranks = most_levels + 2
        if ranks * classes > MOST_NUMBERS:
            raise UserError(
                f"{most_levels:,} categories by {classes:,} classes is too many. Untick that column."
            )
        scores = np.zeros((len(grow_data.columns), 6))
        scores[:, [layout.GAIN, layout.MERIT]] = NO_SPLIT
        return Scratch(
            state=np.zeros(RECALLED + 1, np.int64),
            stack=np.zeros((64, 5), np.int64),
            scores=scores,
            tallies=np.zeros((5, classes + 1)),
            table=np.zeros((ranks, classes + 1)),
            counts=self._new_counts(),
            entries=np.zeros((4, ranks), np.int64),
            shares=np.zeros(ranks),
            present=np.arange(classes, dtype=np.int64),
            row_weight=self.row_weight.copy() if self.params.shares_rows else self.row_weight,
            row_amount=np.empty(len(grow_data.targets)),
            row_side=np.empty(rows, np.uint8),
            row_branch=np.empty(rows, np.int32),
            rank_branch=np.zeros(ranks, np.int32),
            cursors=np.zeros((2, ranks), np.int64),
            spare=np.empty(self.size + 1, np.int64),
        )


def _kernel_inputs(
    encoded: Encoded, policy: Policy, rows: Ints | None, weights: Floats | None, columns: Sequence[int]
) -> _KernelInputs:
    """For these parts of these rows, on these features in their order of ties."""
    has_blanks = any(encoded.ranked[column].has_blanks for column in columns)
    shares_rows = policy.blanks is Blanks.SHARED_OUT and has_blanks
    weights = encoded.sizes(rows, weights)
    if weights is not None and (weights == 1).all():
        weights = None
    row_weight = np.ones(len(encoded) if shares_rows or weights is not None else 0)
    if weights is not None:
        row_weight[slice(None) if rows is None else rows] = weights

    grow_data = _gather(encoded, policy, columns, rows, row_weight, shares_rows)
    shapes, levels = grow_data.columns[:, layout.SHAPE], grow_data.columns[:, layout.LEVELS]
    params = GrowParams(
        criterion=_CRITERIA[policy.criterion],
        blanks=int(policy.blanks),
        by_ratio=policy.by_ratio,
        c45_corrections=policy.c45_corrections,
        max_depth=2**31 if policy.max_depth is None else int(policy.max_depth),
        # At their lowest these are no limit at all, even where a row weighs less than 1.
        min_split=0.0 if policy.min_split <= 2 and encoded.is_sampled else float(policy.min_split),
        min_leaf=2 * SLACK if policy.min_leaf <= 1 and not policy.c45_corrections else float(policy.min_leaf),
        min_gain=float(policy.min_gain),
        tie=SLACK if policy.c45_corrections else SD_TIE if policy.criterion is Criterion.SD else TIE,
        weighs_rows=len(row_weight) > 0,
        weighs_classes=bool((encoded.class_weights != 1).any()),
        shares_rows=shares_rows,
        most_children=int(levels[shapes == layout.EACH_LEVEL].max(initial=2)) + 1,
    )
    return _KernelInputs(grow_data, params, len(encoded) if rows is None else len(rows), row_weight)


def counts_in_average(encoded: Encoded) -> list[bool]:
    """For each feature, whether C4.5 averages its gain."""
    most = MANY_LEVELS * len(encoded) - SLACK
    few = [not field.has_levels or len(field.levels) < most for field in encoded.schema.features]
    return few if any(few) else [True] * len(few)


def _shape_of(field: Field, policy: Policy) -> int:
    if field.kind is Kind.CATEGORICAL or (field.kind is Kind.ORDERED and policy.ignores_order):
        return layout.SUBSETS if policy.is_binary else layout.EACH_LEVEL
    return layout.THRESHOLD


@lru_cache(maxsize=2)
def _logs(bits: int) -> Floats:
    """log2 of the whole numbers below 2 ** bits, that of 0 being taken as 0."""
    return np.log2(np.arange(2**bits).clip(min=1))


def _gather(
    encoded: Encoded,
    policy: Policy,
    chosen: Sequence[int],
    rows: Ints | None,
    row_weight: Floats,
    shares_rows: bool,
) -> GrowData:
    """The `chosen` features of these rows, copied into the kernel's layout."""
    size, in_average = len(encoded) if rows is None else len(rows), counts_in_average(encoded)
    bins: list[Array] = []
    columns, keys = [], [encoded.row_keys]
    for column in chosen:
        feature = encoded.ranked[column]
        slot = -len(bins) if feature.keys is None else len(keys)
        bins += [] if feature.bins is None else [feature.bins]
        keys += [] if feature.keys is None else [feature.keys]
        columns.append((_shape_of(feature.field, policy), slot, len(feature.distinct), in_average[column]))

    in_lanes = np.zeros((math.ceil(len(bins) / LANES), len(encoded), LANES), np.uint8)
    for number, ranks in enumerate(bins):
        in_lanes[number // LANES, :, number % LANES] = ranks

    own_keys = np.empty((len(keys), size * (1 + shares_rows)), np.int64)
    included = np.zeros(len(encoded), np.bool_)
    included[slice(None) if rows is None else rows] = True

    def copy(slot: int) -> None:
        source = keys[slot]
        own_keys[slot, :size] = source if rows is None else source[included.take(source & ROW_MASK)]

    in_parallel(copy, range(len(keys)), pays=own_keys.size >= PARALLEL_KEYS)
    regresses = encoded.schema.is_regression
    uses_logs = policy.criterion is Criterion.ENTROPY
    return GrowData(
        columns=np.array(columns, np.int64),
        bins=in_lanes,
        keys=own_keys,
        weights=enlarged(row_weight[included], own_keys.shape[1]) if shares_rows else np.empty(0),
        targets=np.array(encoded.outcomes if regresses else (), np.float64),
        class_weights=np.array(
            [1.0] * (1 + (policy.criterion is Criterion.SD)) if regresses else encoded.class_weights,
            np.float64,
        ),
        logs=_logs(max(len(encoded).bit_length(), 10) if uses_logs else 10),
    )


def _waiting(scratch: Scratch) -> Ints:
    """The rows of each node on a thread's stack."""
    return np.diff(scratch.stack[: scratch.state[PENDING], layout.START : layout.END + 1])[:, 0]


class Growth:
    """One run of the growing kernel, which shares its nodes among threads and makes room as they grow.

    `nodes` come out in no particular order, with gaps.
    """

    def __init__(
        self,
        encoded: Encoded,
        policy: Policy,
        rows: Ints | None,
        weights: Floats | None,
        columns: Sequence[int] | None = None,
    ) -> None:
        columns = tie_order(encoded, policy.tie_columns) if columns is None else columns
        self.encoded, self.policy, self.columns = encoded, policy, columns
        inputs = _kernel_inputs(encoded, policy, rows, weights, columns)
        self._size, self._params = inputs.size, inputs.params
        self.shapes = inputs.grow_data.columns[:, layout.SHAPE]
        width = len(encoded.class_weights) or 3
        self.nodes = Nodes(np.zeros((1, 9), np.int32), np.zeros((1, width)), np.zeros((0, 2), np.int32))
        self._nodes_given, self._levels_given = 1, 0
        self._cells = self._size * (len(columns) + 1)
        alone = self._cells < PARALLEL_CELLS or self._params.max_depth < 2
        self._scratches = [inputs.new_scratch() for _ in range(1 if alone else free_cores())]
        self._grow_data_of = [inputs.grow_data] * len(self._scratches)
        self._scratches[0].stack[0], self._scratches[0].state[PENDING] = (0, 0, self._size, 0, False), 1

    @property
    def last_scores(self) -> Floats:
        """Every column's score at the last node that was scored: the root, in a tree of depth 1."""
        return self._scratches[0].scores[np.argsort(self.columns)]

    def run(self, progress: Progress) -> None:
        """Grow until every node is a split or a leaf."""
        cells = 0
        while any(scratch.state[PENDING] for scratch in self._scratches):
            progress.step(min(sum(scratch.state[SETTLED] for scratch in self._scratches) / self._size, 1.0))
            self._share_work()
            busy = [index for index, scratch in enumerate(self._scratches) if scratch.state[PENDING]]
            for index in busy:
                self._provide(index)
                self._scratches[index].state[RECALLED] = False
            kernel = grow_nodes.for_steps(cells + self._cells * min(self._params.max_depth, 4))
            # No thread stops while another is still on its first node.
            largest = max(int(_waiting(self._scratches[index])[-1]) for index in busy)
            # While a thread is idle, the others soon come back to share their nodes.
            least = ROUND_CELLS if len(busy) == len(self._scratches) else PARALLEL_CELLS
            budget = max(least, largest * (len(self.columns) + 1))
            if kernel is grow_nodes.interpreted:
                budget = INTERPRETED_STEPS // 4
            cells += sum(in_parallel(partial(self._work, kernel, budget), busy))
        self._grow_data_of.clear()  # the keys are the largest arrays, and their memory can now serve the tree

    def _work(self, kernel: Callable[..., int], budget: int, index: int) -> int:
        """One thread's round. The first to finish recalls the others. Returns the cells read."""
        cells = kernel(self._grow_data_of[index], self._params, self.nodes, self._scratches[index], budget)
        for scratch in self._scratches:
            scratch.state[RECALLED] = True
        return cells

    def _share_work(self) -> None:
        """Give each idle thread about half the rows that the busiest one has waiting."""
        for index, idle in enumerate(self._scratches):
            if idle.state[PENDING]:
                continue
            spare_rows = [_waiting(each).sum() * (each.state[PENDING] > 1) for each in self._scratches]
            giver = int(np.argmax(spare_rows))
            busiest = self._scratches[giver]
            if (pending := busiest.state[PENDING]) > 1:
                sizes = np.cumsum(_waiting(busiest))
                given = 1 + int(np.abs(sizes[:-1] - sizes[-1] / 2).argmin())
                busiest.stack[:, layout.IS_COUNTED] = False  # the nodes move, and their counts do not
                self._scratches[index] = idle._replace(stack=busiest.stack.copy())
                if self._params.shares_rows:
                    ends = busiest.stack[0, layout.START], busiest.stack[given - 1, layout.END]
                    self._copy_slices(giver, index, slice(*ends))
                busiest.stack[: pending - given] = busiest.stack[given:pending].copy()
                idle.state[PENDING], busiest.state[PENDING] = given, pending - given

    def _copy_slices(self, giver: int, taker: int, slices: slice) -> None:
        """Shared-out rows spread past their node's slice, so each thread needs keys of its own."""
        theirs, own = self._grow_data_of[giver], self._grow_data_of[taker]
        if sum(grow_data is own for grow_data in self._grow_data_of) > 1 or len(own.weights) < slices.stop:
            room = min(len(theirs.weights), 2 * slices.stop)
            own = theirs._replace(keys=np.empty((len(theirs.keys), room), np.int64), weights=np.empty(room))
        own.keys[:, slices], own.weights[slices] = theirs.keys[:, slices], theirs.weights[slices]
        self._grow_data_of[taker] = own

    def _provide(self, index: int) -> None:
        """Make room for whatever a thread's kernel ran out of."""
        scratch, grow_data = self._scratches[index], self._grow_data_of[index]
        state, children = scratch.state, self._params.most_children
        links, stats, levels = self.nodes
        if state[NEXT_NODE] + children > state[NODE_END]:
            state[NEXT_NODE] = self._nodes_given
            self._nodes_given += children + max(min(2 * self._size, 4096), self._nodes_given // 2)
            state[NODE_END] = self._nodes_given
            most_nodes = MOST_NUMBERS // (stats.shape[1] + 16)
            if self._nodes_given > most_nodes:
                raise UserError(
                    f"The tree has passed {state[NEXT_NODE]:,} nodes. Set a maximum depth, or untick columns "
                    "that have very many values."
                )
            if self._nodes_given > len(links):  # room that is never written to costs nothing, unlike a copy
                room = max(min(8 * self._nodes_given, 4 * self._size, most_nodes), self._nodes_given)
                links, stats = enlarged(links, room), enlarged(stats, room)
        if state[NEXT_LEVEL] + len(scratch.table) > state[LEVEL_END]:
            state[NEXT_LEVEL] = self._levels_given
            self._levels_given += len(scratch.table) + max(4096, self._levels_given // 2)
            state[LEVEL_END] = self._levels_given
            levels = enlarged(levels, self._levels_given)
        self.nodes = Nodes(links, stats, levels)
        if state[KEYS_NEEDED] > grow_data.keys.shape[1]:
            more = 2 * int(state[KEYS_NEEDED]) - grow_data.keys.shape[1]
            keys = np.ascontiguousarray(np.pad(grow_data.keys, ((0, 0), (0, more))))
            self._grow_data_of[index] = grow_data._replace(
                keys=keys, weights=np.pad(grow_data.weights, (0, more))
            )
        if state[PENDING] + children > len(scratch.stack):
            self._scratches[index] = scratch._replace(
                stack=enlarged(scratch.stack, 2 * (state[PENDING] + children))
            )


def grow(
    encoded: Encoded,
    policy: Policy,
    rows: Ints | None = None,
    weights: Floats | None = None,
    progress: Progress = NO_PROGRESS,
    columns: Sequence[int] | None = None,
) -> Tree:
    """Grow on all the encoded rows and features, or on some.

    `weights`, all positive, are the parts of `rows` to take. The rows' own weights multiply them.
    """
    progress.check()
    growth = Growth(encoded, policy, rows, weights, columns)
    growth.run(progress)
    progress.check()
    return _freeze(growth)


def limit_leaves(tree: Tree, most: int | None) -> Tree:
    """The tree cut back to at most this many leaves, keeping the splits that remove the most impurity."""
    return tree if most is None else truncate(tree, leaves_order(tree, most), most)


def grow_limited(
    encoded: Encoded,
    policy: Policy,
    most_leaves: int | None,
    rows: Ints | None,
    weights: Floats | None,
    progress: Progress,
) -> Tree:
    """`grow`, then `limit_leaves`, without growing deeper than that many leaves can reach."""
    if most_leaves is not None and (policy.max_depth is None or policy.max_depth >= most_leaves):
        policy = replace(policy, max_depth=most_leaves - 1)
    return limit_leaves(grow(encoded, policy, rows, weights, progress), most_leaves)


def _thresholds(growth: Growth, links: Array, columns: Ints, shapes: Ints) -> Floats:
    """The threshold of each of these splits, as `Tree` holds it, from the two ranks that it lies between."""
    encoded, is_threshold = growth.encoded, shapes == layout.THRESHOLD
    thresholds = np.where(is_threshold, np.inf, np.nan)
    between_values = np.flatnonzero(is_threshold & (links[:, layout.HIGH] > 0))
    their_columns = columns.take(between_values)

    def place(column: int) -> None:
        splits, feature = between_values.compress(their_columns == column), encoded.ranked[column]
        low, high = (feature.distinct.take(links[splits, end] - 1) for end in (layout.LOW, layout.HIGH))
        if growth.policy.c45_corrections:
            thresholds[splits] = seen_below_middle(feature.distinct, low, high)
        else:
            thresholds[splits] = readable_between(feature.field, low, high, exact=encoded.table.is_homework)

    used_columns = np.flatnonzero(np.bincount(their_columns)).tolist()
    in_parallel(place, used_columns, pays=len(between_values) >= PARALLEL_THRESHOLDS)
    return thresholds


def _freeze(growth: Growth) -> Tree:
    """The kernel's nodes in breadth-first order, with its ranks turned back into values."""
    encoded, (links, stats, levels) = growth.encoded, growth.nodes
    order = breadth_first(links[:, layout.FIRST_CHILD], links[:, layout.CHILDREN])
    child_count = links[order, layout.CHILDREN]
    splits = np.flatnonzero(child_count)
    links = links.take(order.take(splits), axis=0)  # from here on, only the splits'
    columns = np.array(growth.columns, np.int32).take(links[:, layout.COLUMN])
    shapes = growth.shapes.astype(np.int8).take(links[:, layout.COLUMN])

    if growth.policy.is_binary:
        level_count = links[:, layout.LEVEL_COUNT]
        level_codes, level_branches = levels[spans(links[:, layout.LEVEL_START], level_count)].T
    else:
        levels_of = np.array([len(field.levels) for field in encoded.schema.features], np.int32)
        level_count = np.where(shapes == layout.EACH_LEVEL, levels_of[columns], 0)
        level_codes = level_branches = spans(np.zeros_like(level_count), level_count).astype(np.int32)

    def for_all_nodes(values: Array, at_leaves: float) -> Array:
        spread = np.full(len(order), at_leaves, values.dtype)
        spread[splits] = values
        return spread

    stats = stats.take(order, axis=0)
    if encoded.unit != 1:
        stats[:, COUNT if encoded.schema.is_regression else slice(None)] *= encoded.unit
    return Tree(
        encoded.schema,
        column=for_all_nodes(columns, LEAF),
        child_count=child_count,
        threshold=for_all_nodes(_thresholds(growth, links, columns, shapes), np.nan),
        blank_branch=for_all_nodes(links[:, layout.BLANK_BRANCH], BLEND),
        other_branch=for_all_nodes(links[:, layout.OTHER_BRANCH], BLEND),
        level_count=for_all_nodes(level_count, 0),
        level_codes=level_codes,
        level_branches=level_branches,
        stats=stats,
        class_weights=encoded.class_weights,
        decision=encoded.decision,
        criterion=growth.policy.criterion,
    )
