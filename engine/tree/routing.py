"""Where rows end up in a tree, and what it answers for them."""

import sys
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Array, Floats, Ints, spans
from engine.kernels.route import NEW_VALUE, TOGETHER, Blends, Splits, blend_rows, descend
from engine.table.cases import Cases
from engine.table.schema import BLANK, NEW, Field
from engine.tree.tree import BLEND, Tree
from engine.work import NO_PROGRESS, Progress, in_parallel

BLOCK_CELLS = 2**19  # routed at a time, so that they stay in the processor's cache
PLAIN_STEPS = 6  # the most in a row, in a tree whose every split is a threshold
# A move down the tree is so light that several count as one step, where the other way is to load numba.
MOVES_A_STEP = 5
MOST_PIECES = 2**18  # of blended rows, held at a time

# Rows, the leaf that each reaches, and the part of the row that reaches it.
Arrivals = tuple[Ints, Ints, Floats]

_prepared: "WeakKeyDictionary[Tree, Splits]" = WeakKeyDictionary()


def _prepare(tree: Tree) -> Splits:
    slots = np.full(len(tree.schema.features) + 1, -1, np.int32)
    slots[list(tree.used_columns)] = np.arange(len(tree.used_columns))
    slot, nodes = slots[tree.column], np.arange(len(tree))
    higher = np.empty((len(tree), 0)) if tree.higher_thresholds is None else tree.higher_thresholds.copy()
    is_plain = ~tree.is_leaf & ~np.isnan(tree.threshold) & np.isnan(higher).all(axis=1)
    plain_share = int(is_plain.sum()) / max(len(tree) - tree.leaf_count, 1)
    new_branch = tree.other_branch if tree.new_is_other else np.full(len(tree), BLEND)
    starts = tree.level_start
    rare = [tree.child_count, tree.blank_branch, new_branch, tree.other_branch, starts[:-1], starts[1:]]
    return Splits(
        slot=slot,
        first_child=tree.first_child.astype(np.uint32),
        threshold=tree.threshold.astype(np.float64),
        plain=np.array([slot.clip(min=0), np.where(is_plain, tree.first_child, nodes)], np.uint32),
        plain_threshold=np.where(is_plain, tree.threshold, np.nan),
        plain_steps=round(min(tree.depth, PLAIN_STEPS) * plain_share**2),
        rare=np.column_stack(rare).astype(np.int32),
        level_codes=tree.level_codes.astype(np.int32),
        level_branches=tree.level_branches.astype(np.int32),
        higher_thresholds=higher,
    )


def splits_of(tree: Tree) -> Splits:
    """The tree's splits as the arrays that the routing kernel takes. They are made once for each tree."""
    if (splits := _prepared.get(tree)) is None:
        splits = _prepared[tree] = _prepare(tree)
    return splits


def _fill(line: Floats, field: Field, values: Array) -> None:
    """Copy one column of cases into a row of the value matrix."""
    line[:] = values
    if field.has_levels and len(values) and not values.min() >= 0:
        line[values == BLANK] = np.nan
        line[values == NEW] = NEW_VALUE


def value_matrix(tree: Tree, cases: Cases, rows: slice = slice(None)) -> Floats:
    """(columns that the tree uses, rows) float64 values for the routing kernel. A blank is NaN."""
    matrix = np.empty((len(tree.used_columns), len(cases[0][rows])))
    for line, column in zip(matrix, tree.used_columns, strict=True):
        _fill(line, tree.schema.features[column], cases[column][rows])
    return matrix


def _descend(splits: Splits, values: Floats, rows: Array, nodes: Array, steps: float) -> int:
    """Move `nodes`, which is int32, down in place. Returns how many must blend.

    `steps` measures the whole job that this is a part of, as `Kernel.for_steps` takes it.
    """
    kernel, moving = descend.for_steps(steps), np.empty((3, TOGETHER), np.uint32)
    return kernel(splits, values, rows.astype(np.uint32, copy=False), nodes.view(np.uint32), moving)


def _blocks(tree: Tree, cases: Cases) -> list[slice]:
    """The rows in stretches that are routed at a time."""
    size = max(BLOCK_CELLS // max(len(tree.used_columns), 8), 1024)
    return [slice(start, start + size) for start in range(0, len(cases[0]), size)]


def _reach(tree: Tree, cases: Cases, progress: Progress) -> tuple[Ints, Ints]:
    """What `apply` gives, and the positions of the rows that stopped at a split."""
    splits, reached, blocks = splits_of(tree), np.empty(len(cases[0]), np.int32), _blocks(tree, cases)
    rows = np.arange(len(reached[blocks[0]]) if blocks else 0, dtype=np.uint32)
    steps = len(reached) * tree.depth / (1 if "numba" in sys.modules else MOVES_A_STEP)

    def run(block: slice) -> int:
        nodes = reached[block]
        nodes.fill(0)
        return _descend(splits, value_matrix(tree, cases, block), rows[: len(nodes)], nodes, steps)

    any_stopped = any(in_parallel(run, blocks, progress))
    return reached, np.flatnonzero(~tree.is_leaf.take(reached)) if any_stopped else np.arange(0)


def apply(tree: Tree, cases: Cases, progress: Progress = NO_PROGRESS) -> Ints:
    """(rows,) the leaf that each row reaches, or else the first split at which it has no branch."""
    return _reach(tree, cases, progress)[0]


def route(tree: Tree, cases: Cases) -> Ints:
    """(rows,) the leaf that each row reaches, or BLEND where it reaches several."""
    reached, stopped = _reach(tree, cases, NO_PROGRESS)
    reached[stopped] = BLEND
    return reached


def _spread(tree: Tree, cases: Cases, reached: Ints, stopped: Ints, progress: Progress) -> Iterator[Arrivals]:
    """Carry on the rows that stopped at a split, down every branch in proportion to its training rows."""
    if not len(stopped):
        return
    their_cases, splits = [values[stopped] for values in cases], splits_of(tree)
    for block in _blocks(tree, their_cases):
        values, positions = value_matrix(tree, their_cases, block), stopped[block]
        waiting: list[Arrivals] = [(np.arange(len(positions)), reached[positions], np.ones(len(positions)))]
        while waiting:
            progress.check()
            rows, nodes, weights = waiting.pop()
            counts = tree.child_count[nodes]
            if len(rows) > 1 and counts.sum() > MOST_PIECES:
                halves = (slice(len(rows) // 2), slice(len(rows) // 2, None))
                waiting += [(rows[half], nodes[half], weights[half]) for half in halves]
                continue
            nodes = spans(tree.first_child[nodes], counts)
            weights = np.repeat(weights, counts) * tree.share[nodes]
            real = weights > 0
            rows, nodes, weights = np.repeat(rows, counts)[real], nodes[real].astype(np.int32), weights[real]
            _descend(splits, values, rows, nodes, len(rows) * tree.depth)
            done = tree.is_leaf[nodes]
            yield positions[rows[done]], nodes[done], weights[done]
            if not done.all():
                waiting.append((rows[~done], nodes[~done], weights[~done]))


def arrivals(tree: Tree, cases: Cases, progress: Progress = NO_PROGRESS) -> Iterator[Arrivals]:
    """Every row's leaves, in batches. A blended row comes in several pieces."""
    reached, stopped = _reach(tree, cases, progress)
    whole = np.flatnonzero(tree.is_leaf[reached])
    yield whole, reached[whole], np.ones(len(whole))
    yield from _spread(tree, cases, reached, stopped, progress)


def _blended(tree: Tree, cases: Cases, nodes: Ints, progress: Progress) -> Floats:
    """The outputs for rows that stopped at these splits. A row may reach every one of 50,000 leaves."""
    splits, outputs = splits_of(tree), np.zeros((len(nodes), tree.outputs.shape[1]))
    settled, inner = tree.outputs * (tree.blend_factor * tree.is_leaf)[:, None], ~tree.is_leaf
    settled[inner] = np.add.reduceat(settled * tree.share[:, None], tree.first_child[inner])
    onward = np.flatnonzero(inner & (tree.share > 0))
    starts = onward.searchsorted(np.append(tree.first_child, len(tree)))
    blends = Blends(settled, onward, tree.share[onward], starts)
    kernel = blend_rows.for_steps(int(tree.leaves_below[nodes].sum()))

    def run(block: slice) -> None:
        values, row = value_matrix(tree, cases, block), 0
        scratch = np.empty(len(tree), np.int64), np.empty(len(tree))
        while row < values.shape[1]:
            progress.check()
            row = kernel(splits, values, nodes[block], blends, outputs[block], *scratch, row, 2**21)

    in_parallel(run, [slice(start, start + 1024) for start in range(0, len(nodes), 1024)], progress.quiet())
    return outputs


def tree_proba(tree: Tree, cases: Cases, progress: Progress = NO_PROGRESS) -> Floats:
    """(rows, classes) probabilities, or (rows, 1) amounts. `tree.decision` turns them into answers."""
    reached, stopped = _reach(tree, cases, progress)
    few_rows = len(reached) < len(tree)
    outputs = tree.outputs_at(reached) if few_rows else tree.outputs.take(reached, axis=0)
    if len(stopped):
        outputs[stopped] = _blended(tree, [values[stopped] for values in cases], reached[stopped], progress)
    if tree.discounts_blends:
        outputs /= outputs.sum(axis=1, keepdims=True)
    return outputs


def decision_path(tree: Tree, case: Sequence[float]) -> dict[int, float]:
    """Every node that one case reaches, parents first, with the part of the case that gets there."""
    reached: dict[int, float] = {}
    for _, leaves, weights in arrivals(tree, list(np.array(case, np.float64)[:, None])):
        reached.update(zip(leaves.tolist(), weights.tolist(), strict=True))
    if len(reached) == 1:
        return dict.fromkeys(tree.path_to(*reached), 1.0)
    at_leaves = np.zeros(len(tree))
    at_leaves[list(reached)] = list(reached.values())
    totals = tree.totals(at_leaves)
    nodes = np.flatnonzero(totals)
    return dict(zip(nodes.tolist(), totals[nodes].tolist(), strict=True))


def branch_taken(tree: Tree, node: int, values: Array) -> Ints:
    """The branch of one split, or BLEND, for each of these values of its column."""
    splits, line = splits_of(tree), np.empty((1, len(values)))
    _fill(line[0], tree.schema.features[tree.column[node]], values)
    alone = splits._replace(slot=np.full_like(splits.slot, -1), plain_steps=0)
    alone.slot[node] = 0
    reached = np.full(len(values), node, np.int32)
    _descend(alone, line, np.arange(len(values)), reached, 1)
    return np.where(reached == node, BLEND, reached - tree.first_child[node])


def rows_at(tree: Tree, node: int, cases: Cases) -> tuple[Ints, Floats]:
    """The positions of the rows that reach a node, and the part of each that does."""
    positions, weights = np.arange(len(cases[0])), np.ones(len(cases[0]))
    for child in tree.path_to(node)[1:]:
        parent = int(tree.parent[child])
        branches = branch_taken(tree, parent, cases[tree.column[parent]][positions])
        weights = weights * np.where(
            branches == BLEND, tree.share[child], branches == child - tree.first_child[parent]
        )
        positions, weights = positions[weights > 0], weights[weights > 0]
    return positions, weights


def node_stats(
    tree: Tree,
    cases: Cases,
    outcomes: Array,
    progress: Progress = NO_PROGRESS,
    weights: Floats | None = None,
    *,
    classes: int | None = None,
) -> Floats:
    """Each node's class counts (or count, mean and spread) among these rows, shaped as `tree.stats`.

    Rows of a class that the tree does not know are left out. `weights` is (rows,). `classes` is how many
    the outcomes have, if they are not the tree's own.
    """
    pieces = (
        (rows, leaves, parts if weights is None else parts * weights[rows])
        for rows, leaves, parts in arrivals(tree, cases, progress)
    )
    if not tree.schema.is_regression:
        classes = classes or tree.stats.shape[1]
        # Not np.zeros, whose pages would be first touched below, with every other thread held up.
        counts = np.full(len(tree) * classes, 0.0)
        for rows, leaves, parts in pieces:
            labels = outcomes[rows]
            places = leaves.astype(np.int64) * classes + labels.clip(min=0)
            np.add.at(counts, places, parts * (labels >= 0))
        return tree.totals(counts.reshape(len(tree), classes), in_place=True)

    rows, leaves, parts = (np.concatenate(arrays) for arrays in zip(*pieces, strict=True))
    values = outcomes[rows]
    counts = tree.totals(np.bincount(leaves, parts, len(tree)))
    divisor = np.where(counts > 0, counts, 1)
    means = tree.totals(np.bincount(leaves, parts * values, len(tree))) / divisor
    # A second pass takes out the rounding, so that equal values have their own mean and no spread.
    means += np.bincount(leaves, parts * (values - means[leaves]), len(tree)) / divisor
    squares = np.bincount(leaves, parts * (values - means[leaves]) ** 2, len(tree))
    parents = tree.parent[1:]
    squares = squares + np.bincount(parents, counts[1:] * (means[1:] - means[parents]) ** 2, len(tree))
    return np.column_stack([counts, means, np.sqrt(tree.totals(squares) / divisor)])
