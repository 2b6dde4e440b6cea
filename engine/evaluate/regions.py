"""Decision regions: how a tree's splits cut the plane of two columns, and the rows that lie there."""

import math
from collections import deque
from collections.abc import Mapping, Set
from dataclasses import dataclass
from itertools import product, takewhile

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.evaluate.model import EvaluationData, Model
from engine.table.cases import cases_of, outcomes_of
from engine.table.schema import Field, Schema
from engine.tree.conditions import Condition, Paths
from engine.tree.routing import rows_at
from engine.tree.tree import Tree
from engine.work import NO_PROGRESS, Progress

TARGET = -1  # in place of a feature's position: the target, as the upright axis
MOST_LEVELS = 30  # of a category on an axis
MOST_POINTS = 10_000
MOST_REGIONS = 1_500
_PADDING = 0.05  # of an axis, at each end
_TAIL, _FAR = 0.005, 3  # the outermost values are cut off if they would make the axis this many times longer
_JITTER = 0.3  # categories are one apart

Span = tuple[float, float]
Block = tuple[Span, Span]  # across, and up


@dataclass(frozen=True)
class Axis:
    column: int  # a position in the schema's features, or TARGET
    field: Field
    limits: Span  # a category's place is its code

    def spans(self, condition: Condition | None) -> list[Span]:
        """The stretches of the axis that meet a condition on its column."""
        if condition is None:
            return [self.limits]
        if self.field.has_levels:
            taken = [code in condition.levels for code in range(len(self.field.levels))]
            ends = np.flatnonzero(np.diff([0, *taken, 0])) - 0.5
            return list(zip(ends[::2].tolist(), ends[1::2].tolist(), strict=True))
        low, high = max(condition.low, self.limits[0]), min(condition.high, self.limits[1])
        return [(low, high)] if low < high else []

    def holds(self, places: Floats) -> Mask:
        return (self.limits[0] <= places) & (places <= self.limits[1])


@dataclass(frozen=True)
class Region:
    node: int
    blocks: list[Block]  # several where its categories are not neighbours
    is_undecided: bool  # the node is split again, by a column that is not on an axis

    def holds(self, x: float, y: float) -> bool:
        return any(left <= x <= right and low <= y <= high for (left, right), (low, high) in self.blocks)


@dataclass(frozen=True, eq=False)
class Regions:
    tree: Tree
    axes: tuple[Axis, Axis]
    top: int  # only the rows that reach this node are plotted
    regions: list[Region]
    selected: list[Block]  # of the selected node; empty if that is the top
    points: Floats  # (points, 2)
    outcomes: Array  # (points,) class codes, or amounts
    in_selected: Mask  # (points,)
    rows: int  # the training rows at `top`, of which the points may be a sample
    unplotted: int  # of the sample: blank on an axis, or far beyond its ends
    case: tuple[float, float] | None

    @property
    def other_columns(self) -> list[str]:
        """The columns off the axes that split some region."""
        columns = (self.tree.column.item(region.node) for region in self.regions if region.is_undecided)
        return [self.tree.schema.features[column].name for column in dict.fromkeys(columns)]

    def node_at(self, x: float, y: float) -> int:
        """The node of the region at a point, or -1."""
        return next((region.node for region in self.regions if region.holds(x, y)), -1)


def plottable_columns(schema: Schema) -> list[int]:
    return [column for column, field in enumerate(schema.features) if len(field.levels) <= MOST_LEVELS]


def has_regions(model: Model | None) -> bool:
    """Whether there are a tree, its rows, and a column of numbers or dates to plot them by."""
    if model is None or model.tree is None or model.evaluation is None:
        return False
    return not all(field.has_levels for field in model.schema.features)


def default_axes(tree: Tree) -> tuple[int, int]:
    """The two columns nearest the root. An amount that one column decides is plotted against it."""
    plottable, features = plottable_columns(tree.schema), tree.schema.features
    used = [column for column in tree.used_columns if column in plottable]
    spare = sorted(set(plottable) - set(used), key=lambda column: (features[column].has_levels, column))
    first, second = [*used, *spare, TARGET][:2]
    return first, TARGET if tree.schema.is_regression and len(used) == 1 else second


def find_regions(
    tree: Tree,
    evaluation: EvaluationData,
    columns: tuple[int, int],
    opened: Set[int],
    top: int = 0,
    selected: int = -1,
    case: Mapping[str, float] | None = None,
    progress: Progress = NO_PROGRESS,
) -> Regions:
    """The regions that the `opened` splits make below `top`, on the plane of two `columns`.

    Where another column's split lies on the way to the `selected` node, they start below that split.
    `case` gives features' codes or numbers by name.
    """
    schema, table, paths = tree.schema, evaluation.table, Paths(tree)
    below = [node for node in tree.path_to(max(selected, top)) if node > top]
    shown = list(takewhile(lambda node: tree.parent.item(node) in opened, below))
    selected = shown[-1] if shown else top  # a node that is folded away stands for the card that hides it
    top = max([top, *(node for node in shown if tree.column[tree.parent[node]] not in columns)])
    cases, outcomes = cases_of(table, schema), outcomes_of(table, schema)
    values = [outcomes if column == TARGET else cases[column] for column in columns]
    fields = [schema.target if column == TARGET else schema.features[column] for column in columns]
    case_places = [(case or {}).get(field.name, math.nan) for field in fields]

    everywhere = _sample(evaluation.train_rows)  # so that the axes stay put as the selection moves
    across, up = (
        Axis(column, field, _limits(field, cells[everywhere], place))
        for column, field, cells, place in zip(columns, fields, values, case_places, strict=True)
    )
    rows = evaluation.train_rows
    if top:
        reaches = np.zeros(table.row_count, np.bool_)
        reaches[rows_at(tree, top, cases)[0]] = True
        rows = rows[reaches[rows]]
    progress.check()
    sample = _sample(rows)
    points = np.column_stack([cells[sample] for cells in values]).astype(np.float64)
    is_plotted = across.holds(points[:, 0]) & up.holds(points[:, 1])
    sample, points = sample[is_plotted], points[is_plotted]
    jitter = np.random.default_rng(0).uniform(-_JITTER, _JITTER, points.shape)
    points += jitter * [field.has_levels for field in fields]
    in_selected = np.full(len(sample), selected <= top)
    if selected > top:
        in_selected[rows_at(tree, selected, [cells[sample] for cells in cases])[0]] = True

    regions = _regions_below(paths, top, opened, (across, up), progress)
    if up.column == TARGET and schema.is_regression and not math.isnan(case_places[0]):
        steps = (region.node for region in regions if region.holds(case_places[0], up.limits[0]))
        case_places[1] = next((tree.answers.item(node) for node in steps), math.nan)
    is_placed = across.holds(np.array(case_places[0])) and up.holds(np.array(case_places[1]))
    return Regions(
        tree,
        (across, up),
        top,
        regions,
        _blocks(paths, selected, (across, up)) if selected > top else [],
        points,
        outcomes[sample],
        in_selected,
        len(rows),
        int((~is_plotted).sum()),
        (case_places[0], case_places[1]) if is_placed else None,
    )


def _blocks(paths: Paths, node: int, axes: tuple[Axis, Axis]) -> list[Block]:
    """The rectangles that a node's conditions leave of the plane."""
    conditions = {condition.column: condition for condition in paths.rule(node)}
    across, up = (axis.spans(conditions.get(axis.column)) for axis in axes)
    return list(product(across, up))


def _regions_below(
    paths: Paths, top: int, opened: Set[int], axes: tuple[Axis, Axis], progress: Progress
) -> list[Region]:
    """Follow the `opened` splits from `top` for as long as they are by a column on an axis."""
    tree, columns = paths.tree, [axis.column for axis in axes]
    regions: list[Region] = []
    waiting = deque([top])
    while waiting:
        progress.check()
        node = waiting.popleft()
        is_split = node in opened and len(regions) + len(waiting) < MOST_REGIONS
        if is_split and tree.column[node] in columns:
            waiting.extend(tree.children(node))
        elif area := _blocks(paths, node, axes):
            regions.append(Region(node, area, is_split))
    return regions


def _sample(rows: Ints) -> Ints:
    if len(rows) <= MOST_POINTS:
        return rows
    return rows[np.random.default_rng(0).choice(len(rows), MOST_POINTS, replace=False)]


def _limits(field: Field, values: Array, case: float) -> Span:
    """The ends of an axis that shows these values, but for a few wild ones, and any case."""
    if field.has_levels:
        return -0.5, max(len(field.levels), 1) - 0.5
    known = values[~np.isnan(values)]
    if not len(known):
        return 0.0, 1.0
    least, low, high, most = np.quantile(known, [0, _TAIL, 1 - _TAIL, 1]).tolist()
    if not 0 < _FAR * (high - low) < most - least:
        low, high = least, most
    low, high = float(np.fmin(low, case)), float(np.fmax(high, case))
    padding = _PADDING * (high - low or abs(high) or 1)
    return low - padding, high + padding
