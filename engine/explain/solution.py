"""The worked solution: the table, the tree, the working of every node and then of any pruning."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from engine.arrays import Ints
from engine.errors import UserError
from engine.explain.context import NodeRows, TrainingContext
from engine.explain.document import Block, Document, Heading, NewPage, Paragraph, TableBlock, TreeFigure
from engine.explain.inspection import choice_table, describe_node, detail_of, node_working
from engine.explain.reasons import reason
from engine.explain.split_ranking import SplitRanking, rank_splits
from engine.explain.steps import Step, all_steps
from engine.explain.working import definition
from engine.learn.description import PruningMethod
from engine.learn.policy import Blanks
from engine.table.table import Table
from engine.tree.conditions import MOST_NAMED
from engine.tree.tree import Tree
from engine.words import count_text, counted, listed, short_number
from engine.work import NO_PROGRESS, Progress

MOST_NODES = 100
MOST_GROWN = 20  # splits before pruning; past this only those that are kept are worked
MOST_WORKED = 12  # columns at each node
MOST_RANKED = 30
MOST_PRINTED_ROWS, MOST_PRINTED_COLUMNS = 40, 12
MOST_NARROW_CLASSES = 3  # with more, the working needs the width of the page


def title_of(table: Table) -> str:
    """A table that was typed in has no name of its own, and goes by its target."""
    return table.target if table.is_typed_in and table.target else PurePath(table.name).stem


def check_size(tree: Tree) -> None:
    if len(tree) > MOST_NODES:
        raise UserError(
            f"A solution is written for up to {MOST_NODES} nodes, and this tree has {len(tree):,}. "
            "Set a maximum depth, or copy one node's working from the inspector."
        )


def solution(context: TrainingContext, progress: Progress = NO_PROGRESS) -> Document:
    """Its nodes are in reading order: each one, then its branches in turn. A large tree is refused."""
    tree = context.tree
    check_size(tree)
    steps = all_steps(context, progress.part(0, 0.2), MOST_GROWN)
    first = context.model if context.pruning is PruningMethod.PRE_PRUNING else steps[0].model
    grown = replace(context, model=first, tree=first.tree or tree)
    return [
        Heading(f"{title_of(context.encoded.table)}: the worked solution", 1),
        _summary(context, is_pruned=len(steps[0].model.tree or tree) > len(tree)),
        *data_table(context),
        Heading("The tree", 2),
        TreeFigure(tree),
        *_before_pruning(grown.tree, tree),
        NewPage(2 if tree.stats.shape[1] <= MOST_NARROW_CLASSES else 1),
        Heading("The method", 2),
        *_method(context),
        *_nodes(grown, progress.part(0.2, 1)),
        *_pruning([step for step in steps if step.pruning]),
        Heading("The rules", 2),
        _rules(context),
    ]


def _method(context: TrainingContext) -> Iterator[Block]:
    formula = context.formula
    if context.chaid:
        yield Paragraph(
            "Each column's categories are merged while two do not clearly differ. Its groups are then "
            "tested, and the p-value is multiplied by the number of ways to form them. The least wins."
        )
        return
    yield Paragraph(f"The {formula.name} of a set of rows D, where {formula.legend}:")
    yield definition(formula)
    yield Paragraph(
        f"A split's gain is the {formula.name} of its node less that of its branches, each "
        "weighted by its share of the rows. Figures are rounded only for printing."
    )


def method_words(context: TrainingContext) -> str:
    """What follows the learner's name to say how it grows a tree: `splits two ways by Gini gain`."""
    policy = context.policy
    score = context.score_name
    clauses = [
        f"splits two ways by {score}" if policy.is_binary else f"gives each value a branch, by {score}"
    ]
    if context.chaid:
        clauses = [
            "merges alike values",
            f"splits at an adjusted p-value up to {context.settings.alpha_split:g}",
        ]
    elif any(field.had_blanks for field in context.tree.schema.features):
        clauses.append(_BLANKS[policy.blanks])
    if policy.max_depth is not None:
        clauses.append(f"stops at depth {policy.max_depth:,}")
    if policy.min_split > 2:
        clauses.append(f"needs {counted(policy.min_split, 'row')} to split")
    if policy.min_leaf > 1:
        branches = "two branches" if policy.c45_corrections else "each branch"
        clauses.append(f"needs {counted(policy.min_leaf, 'row')} in {branches}")
    if policy.min_gain:
        clauses.append(f"needs a gain of {short_number(policy.min_gain, 6)}")
    return listed(clauses, "and")


_BLANKS = {
    Blanks.OWN_BRANCH: "takes a blank as a value",
    Blanks.BETTER_SIDE: "sends blanks to their better side",
    Blanks.SHARED_OUT: "shares blanks out among the branches",
}


def fits_a_page(rows: Ints, features: int) -> bool:
    """Whether a table of these rows, which may repeat, is small enough to print."""
    return features < MOST_PRINTED_COLUMNS and len(np.flatnonzero(np.bincount(rows))) <= MOST_PRINTED_ROWS


def data_table(context: TrainingContext) -> Iterator[Block]:
    """The training rows and any that are marked for validation, if they are few enough to print."""
    table, schema = context.encoded.table, context.tree.schema
    names = [*(field.name for field in schema.features), *filter(None, [table.weight]), schema.target.name]
    if not fits_a_page(context.encoded.rows, len(context.encoded.ranked)):
        return
    training = np.unique(context.encoded.rows)
    validation = np.setdiff1d(table.validation_rows, training)
    titles = ("The training rows", "The validation rows") if len(validation) else ("The table", "")
    for title, rows in zip(titles, (training, validation), strict=True):
        if 0 < len(rows) <= MOST_PRINTED_ROWS:
            cells = [
                [str(row + 1), *(one.field.show(one.values[row]) for one in map(table.column, names))]
                for row in rows.tolist()
            ]
            yield Heading(title, 2)
            yield TableBlock(["Row", *names], cells, len(names) + 1)


def _summary(context: TrainingContext, is_pruned: bool) -> Paragraph:
    tree, learner = context.tree, context.learner
    size, rows = counted(tree.leaf_count, "leaf", "leaves"), counted(len(context.encoded), "training row")
    made = f"Learnt and pruned by {learner.label}" if is_pruned else f"Learnt by {learner.label}"
    if context.model.by_hand:
        made = f"Built by hand and scored as {learner.label} does"
    method = f" {learner.label} {method_words(context)}." if learner.is_greedy else ""
    return Paragraph(
        f"A tree of {size} that predicts {tree.schema.target.name}. {made}, from {rows}.{method}"
    )


def _before_pruning(grown: Tree, pruned: Tree) -> list[Block]:
    """The working follows the tree as it grew, so that is shown too."""
    if len(grown) == len(pruned):
        return []
    return [NewPage(), Heading("The tree before pruning", 2), TreeFigure(grown)]


def _nodes(context: TrainingContext, progress: Progress) -> Iterator[Block]:
    tree, paths, splits = context.tree, context.model.paths, 0
    assert paths is not None
    for done, node in enumerate(tree.walk()):
        progress.step(done / len(tree))
        ranking = rank_splits(context.node_rows(node), progress.quiet())
        rule = paths.rule_text(node, MOST_NAMED)
        facts, why = _facts(ranking.node_rows), reason(ranking, progress.quiet())
        if tree.is_leaf[node]:  # briefly, since half the nodes are leaves
            yield Heading(f"Leaf: {rule}")
            yield Paragraph(f"The answer is {tree.answer_text(node)}. {facts} {why}")
            continue
        splits += 1
        yield Heading(f"Split {splits}: {rule}", 2)
        yield Paragraph(facts, aside=True)
        if ranking.made:
            yield from _working(ranking, progress)
        yield Paragraph(why)


def _facts(node_rows: NodeRows) -> str:
    """A node's rows, by their numbers where the table is printed, and their classes or mean."""
    context, node = node_rows.context, node_rows.node
    size, *others = (block.text.rstrip(".") for block in describe_node(context.model, node)[bool(node) :])
    numbers = [str(row + 1) for row in node_rows.table_rows[0][:MOST_PRINTED_ROWS].tolist()]
    if node and numbers and fits_a_page(context.encoded.rows, len(context.encoded.ranked)):
        size = f"Row{'s' * (len(numbers) > 1)} {listed(numbers, 'and')}"
    return f"{size} ({'; '.join(others)})." if others else f"{size}."


def _pruning(steps: list[Step]) -> Iterator[Block]:
    for step in steps:
        assert step.model.paths is not None
        yield Heading(f"{step.caption}: {step.model.paths.rule_text(step.node, MOST_NAMED)}", 2)
        yield from step.pruning


def _working(ranking: SplitRanking, progress: Progress) -> Iterator[Block]:
    valid = [candidate for candidate in ranking.candidates if candidate.is_valid]
    worked = [one for place, one in enumerate(valid) if place < MOST_WORKED or one is ranking.made]
    if not ranking.context.chaid:
        yield from node_working(ranking)
    for candidate in sorted(worked, key=lambda one: one.column):
        progress.check()
        detail = detail_of(ranking, candidate, alone=False)
        yield from [*detail.opening, *detail.arithmetic]
    yield Heading("The choice")
    yield choice_table(ranking, MOST_RANKED)
    if len(valid) > len(worked):
        text = f"The best {MOST_WORKED} of {len(valid):,} columns are worked above; the inspector works any."
        yield Paragraph(text, aside=True)


def _rules(context: TrainingContext) -> TableBlock:
    tree, paths = context.tree, context.model.paths
    assert paths is not None
    rows = [
        [
            str(tree.rule_numbers[leaf]),
            paths.rule_text(leaf, MOST_NAMED),
            tree.answer_text(leaf),
            count_text(tree.rows[leaf]),
        ]
        for leaf in tree.rule_leaves.tolist()
    ]
    return TableBlock(["Rule", "If", tree.schema.target.name, "Rows"], rows, 3)
