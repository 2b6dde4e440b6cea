"""A question sheet and its key: a page of each for a small table, or for each seeded variant of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np

from engine.arrays import Ints
from engine.errors import UserError
from engine.evaluate.model import Method, Model, Validation
from engine.explain.context import NodeRows, TrainingContext
from engine.explain.criteria import figure, weight_text
from engine.explain.document import Block, Document, Heading, NewPage, Paragraph, TableBlock, TreeFigure
from engine.explain.inspection import split_name
from engine.explain.practice import exercise_settings, rule_of
from engine.explain.solution import (
    MOST_PRINTED_COLUMNS,
    MOST_PRINTED_ROWS,
    data_table,
    fits_a_page,
    method_words,
    title_of,
)
from engine.explain.split_ranking import SplitRanking, rank_splits
from engine.explain.splits import levels_at, threshold_curve
from engine.learn.learners import description_of, encode, learn_tree, policy_of
from engine.learn.settings import Settings
from engine.table.table import Table
from engine.tree.routing import tree_proba
from engine.words import counted, listed, short_number
from engine.work import NO_PROGRESS, Progress

MOST_SPLITS = 10  # that fit a key's page
AMOUNT_DEPTH = 2  # where none is set: a tree for an amount would go on until each row had its own leaf
CLEAR_LEAD = 0.005  # of the best split over the next, so that rounding by hand cannot swap them
MOST_TRIES, MOST_STARTS = 60, 12
MOST_GROUPED = 10  # levels whose every grouping is looked at
SIZE_SLACK = 2  # leaves by which a variant's tree may differ from the table's own


def check_table(table: Table) -> None:
    if not fits_a_page(table.labelled_rows, len(table.features)):
        raise UserError(
            f"A question sheet prints its table, so it takes up to {MOST_PRINTED_ROWS} rows "
            f"and {MOST_PRINTED_COLUMNS} columns in use."
        )


def exercises(
    table: Table, settings: Settings, count: int = 0, seed: int = 1, progress: Progress = NO_PROGRESS
) -> dict[str, TrainingContext]:
    """By its title: the table itself, or else `count` variants of it."""
    check_table(table)
    table, settings = replace(table, validation_rows=table.validation_rows[:0]), exercise_settings(settings)
    if description_of(settings.learner).chooses_by_test:
        raise UserError(
            f"The questions are on gains, and {settings.learner.label} goes by tests. Choose another learner."
        )
    if table.is_regression and settings.max_depth is None:
        settings = replace(settings, max_depth=AMOUNT_DEPTH)
    original = worked(table, settings)
    if len(original.tree) - original.tree.leaf_count > MOST_SPLITS:
        raise UserError(f"This tree has more than {MOST_SPLITS} splits to work by hand. Set a maximum depth.")
    if not count:
        return {title_of(table): original}
    made = {}
    for number, context in enumerate(islice(variants(table, settings, seed, progress.quiet()), count), 1):
        progress.step(number / count)
        made[f"{title_of(table)}, variant {seed}.{number}"] = context
    return made


def question_sheet(exercises: dict[str, TrainingContext]) -> Document:
    return _pages(exercises, _questions)


def answer_key(exercises: dict[str, TrainingContext]) -> Document:
    return _pages(exercises, _answers)


def _pages(
    exercises: dict[str, TrainingContext], page: Callable[[str, TrainingContext], Iterator[Block]]
) -> Document:
    return [block for title, context in exercises.items() for block in (NewPage(), *page(title, context))][1:]


def _questions(title: str, context: TrainingContext) -> Iterator[Block]:
    formula, schema = context.formula, context.tree.schema
    precision = counted(rank_splits(context.node_rows(0)).working.decimals, "decimal")
    weight = context.encoded.table.weight
    weighted = f" Each row counts as much as its “{weight}”." if weight else ""
    has_numbers = not all(field.has_levels for field in schema.features)
    midpoints = " For a number, try the midpoints between neighbouring values." if has_numbers else ""
    yield Heading(title, 1)
    yield Paragraph(f"Name: {'_' * 40}")
    yield Paragraph(
        f"Build a tree that predicts “{schema.target.name}” with {context.learner.label}, which "
        f"{method_words(context)}.{weighted} "
        f"Show your working, to {precision}.{midpoints}{_tie_rule(context)}"
    )
    yield from data_table(context)
    yield Heading("Questions", 2)
    yield Paragraph(f"1. What is the {formula.name} of “{schema.target.name}”?")
    yield Paragraph(f"2. What is the {context.score_name} of each column? Which split is made at the root?")
    yield Paragraph("3. Go on in each branch until the tree is finished, and draw it.")
    case = [
        f"{field.name} is {field.show(value)}"
        for field, value in zip(schema.features, _case(context), strict=True)
    ]
    yield Paragraph(f"4. What does the tree predict where {listed(case, 'and')}?")


def _tie_rule(context: TrainingContext) -> str:
    tree = context.tree
    if not any(has_tie(context.node_rows(node)) for node in range(len(tree))):
        return ""
    names = [field.name for field in tree.schema.features]
    columns = [name for name in dict.fromkeys([*context.settings.tie_columns, *names]) if name in names]
    classes = [tree.schema.classes[code] for code in tree.decision.tie_order] or tree.schema.classes
    text = f" Of tied thresholds take the lowest, and of tied columns the first of {listed(columns, 'and')}."
    return f"{text} Of tied classes take the first of {listed(classes, 'and')}." if classes else text


def _case(context: TrainingContext) -> Sequence[float]:
    """A case to predict, whose every value some row has: one that takes the tree's longest path."""
    tree, cases = context.tree, context.encoded.cases
    deepest = context.node_rows(int(np.argmax(tree.node_depth * (tree.rows > 0))))
    asked = set(tree.column[tree.path_to(deepest.node)].tolist())
    return [
        values[deepest.rows[0] if column in asked else np.argmin(deepest.field(column).is_blank(values))]
        for column, values in enumerate(cases)
    ]


def _answers(title: str, context: TrainingContext) -> Iterator[Block]:
    tree, formula = context.tree, context.formula
    nodes = [node for node in tree.walk() if not tree.is_leaf[node]] or [0]
    rankings = [rank_splits(context.node_rows(node)) for node in nodes]
    root, features = rankings[0], tree.schema.features

    def text(ranking: SplitRanking, value: float) -> str:
        """With no fewer decimals than the sheet asks for."""
        decimals = max(ranking.working.decimals, root.working.decimals)
        return figure(value, decimals) if np.isfinite(value) else "–"

    splits = [
        [str(number), *_split_cells(ranking), text(ranking, ranking.node_rows.impurity)]
        for number, ranking in enumerate(rankings, 1)
    ]
    scores = [
        {one.column: text(ranking, ranking.score(one)) for one in ranking.ranked} for ranking in rankings
    ]
    answer = tree.decision.predict(tree_proba(tree, [np.array([value]) for value in _case(context)]))[0]
    yield Heading(f"{title}: key", 1)
    yield Paragraph(f"1. The {formula.name} is {root.figure(root.node_rows.impurity)}{formula.unit}.")
    yield Paragraph(f"2 and 3. The splits, and each column's {context.score_name} at them:")
    yield TableBlock(["Split", "Where", "Made on", "Rows", formula.symbol.text], splits, 3)
    yield TableBlock(
        ["Column", *(f"Split {row[0]}" for row in splits)],
        [[field.name, *(at.get(column, "–") for at in scores)] for column, field in enumerate(features)],
    )
    predicted = short_number(answer) if tree.schema.is_regression else f"“{tree.schema.classes[answer]}”"
    yield Paragraph(f"4. It predicts {predicted}.")
    yield TreeFigure(tree)


def _split_cells(ranking: SplitRanking) -> list[str]:
    """Where a split is, what it is made on, and its node's rows."""
    node_rows, split = ranking.node_rows, ranking.own_split
    return [
        rule_of(node_rows),
        split_name(node_rows, split) if split else "none",
        weight_text(node_rows.weights.sum()),
    ]


def worked(table: Table, settings: Settings) -> TrainingContext:
    """The tree of all the table's rows, unscored."""
    encoded = encode(table, table.labelled_rows, settings)
    tree = learn_tree(encoded, settings)
    model = Model("", tree, settings, Validation(Method.NONE), 0.0)
    return TrainingContext(model, tree, encoded, policy_of(settings, encoded))


def variants(
    table: Table, settings: Settings, seed: int, progress: Progress = NO_PROGRESS
) -> Iterator[TrainingContext]:
    """Tables without end that have the same values, dealt to other rows. Each has other gains at its root."""
    original = worked(table, settings)
    leaves, seen = original.tree.leaf_count, {_root_gains(original)}
    for number in count(1):
        for start in range(MOST_STARTS):
            found = _search(table, settings, leaves, np.random.default_rng([seed, number, start]), progress)
            if found and (gains := _root_gains(found)) not in seen:
                seen.add(gains)
                yield found
                break
        else:
            raise UserError(
                f"This table gave {counted(number - 1, 'variant')} without a tie, and no more. "
                "Set a maximum depth, since ties are commonest among the last few rows, or add rows."
            )


def _root_gains(context: TrainingContext) -> frozenset[tuple[int, float]]:
    return frozenset((one.column, round(one.gain, 3)) for one in rank_splits(context.node_rows(0)).ranked)


def _search(
    table: Table, settings: Settings, leaves: int, random: np.random.Generator, progress: Progress
) -> TrainingContext | None:
    """Swap some cells, and then keep each further swap at a tied node that leaves no more faults."""
    rows = np.unique(table.labelled_rows)
    for _ in range(max(len(rows) // 2, 2)):
        table = _swapped(table, rows, rows, random)
    fewest, tied_rows, trial = np.inf, rows, table
    for _ in range(MOST_TRIES):
        progress.check()
        context = worked(trial, settings)
        tree = context.tree
        faults = max(abs(tree.leaf_count - leaves) - SIZE_SLACK, 0) + (tree.leaf_count < min(leaves, 3))
        if faults <= fewest:
            tied = [one for one in map(context.node_rows, range(len(tree))) if has_tie(one)]
            if (faults := faults + len(tied)) == 0:
                return context
            if faults <= fewest:
                table, fewest = trial, faults
                tied_rows = np.concatenate([one.table_rows[0] for one in tied] or [rows])
        trial = _swapped(table, tied_rows if len(tied_rows) else rows, rows, random)
    return None


def _swapped(table: Table, some: Ints, rows: Ints, random: np.random.Generator) -> Table:
    """The table with a cell of one of `some` rows swapped for another value of its column."""
    names = [column.name for column in (*table.features, table.outcome)]
    column, row = table.column(names[random.integers(len(names))]), random.choice(some)
    others = rows[column.values[rows] != column.values[row]]
    if not len(others):
        return table
    values, other = column.values.copy(), random.choice(others)
    values[[row, other]] = values[[other, row]]
    swapped = replace(column, values=values)
    return replace(table, columns=tuple(swapped if one is column else one for one in table.columns))


def has_tie(node_rows: NodeRows) -> bool:
    """Whether a student could not tell the node's answer, column, threshold or grouping from another."""
    tree, node = node_rows.tree, node_rows.node
    if tree.is_leaf[node]:
        return not tree.schema.is_regression and tree.decision.tied(tree.outputs[node]).sum() > 1
    ranking = rank_splits(node_rows)
    merits = [0.0, *(one.merit for one in ranking.ranked if one.competes)]
    return any(
        len(scores) > 1 and np.diff(np.sort(scores)[-2:])[0] < CLEAR_LEAD * ranking.unit
        for scores in (merits, _gains_within(ranking, int(tree.column[node])))
    )


def _gains_within(ranking: SplitRanking, column: int) -> list[float]:
    """The gain of every way in which the learner may split on one column."""
    node_rows = ranking.node_rows
    if not node_rows.field(column).has_levels:
        return threshold_curve(node_rows, column, np.nan).gains.tolist()
    codes = levels_at(node_rows, column)[0]
    if not node_rows.policy.is_binary or len(codes) > MOST_GROUPED:
        return []
    tallies = node_rows.targets.tally(node_rows.values(column) + 1, codes[-1] + 2)[codes + 1]
    groupings = np.arange(1, 2 ** (len(codes) - 1))[:, None] >> np.arange(len(codes)) & 1
    return ranking.context.formula.gain(
        np.stack([groupings @ tallies, (1 - groupings) @ tallies], axis=1)
    ).tolist()
