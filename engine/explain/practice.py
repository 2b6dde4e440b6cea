"""Practice: the user splits or stops at each node unaided, and is marked against the learner."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from engine.evaluate.model import Model, Validation
from engine.explain.by_hand import bare_root
from engine.explain.context import NodeRows, TrainingContext
from engine.explain.document import Block, Document, Heading, Paragraph, TableBlock, TreeFigure
from engine.explain.inspection import CandidateDetail, split_name
from engine.explain.marks import Mark, answers_by_question, score_words
from engine.explain.reasons import names, score_text, varies, why_stopped
from engine.explain.solution import data_table, method_words, title_of
from engine.explain.split_ranking import SplitCandidate, SplitRanking
from engine.explain.splits import levels_at, offered_split, split_by_groups, tabulate_split
from engine.explain.worksheet import node_line, split_lines
from engine.learn.learners import subtree_settings, unpruned
from engine.learn.settings import Settings
from engine.messages import Message
from engine.table.table import Table
from engine.tree.shaping import Split
from engine.work import NO_PROGRESS, Progress

QUESTION, RIGHT_PICK, WRONG_PICK = "question", "right pick", "wrong pick"


def exercise_settings(settings: Settings) -> Settings:
    """The learner's growth alone, without what cannot be decided at a node: pruning, a limit on leaves."""
    return replace(unpruned(subtree_settings(settings)), max_leaves=None)


def practice_root(
    table: Table, settings: Settings, validation: Validation, attempt: int, progress: Progress = NO_PROGRESS
) -> Model:
    root = bare_root(table, exercise_settings(settings), validation, progress)
    return replace(root, name=f"{root.settings.learner.label}, practice", attempt=attempt)


def without_practice(model: Model) -> Model:
    """A tree that was changed with the gains in view, and so can no longer be handed in."""
    return (
        replace(model, name=f"{model.settings.learner.label}, by hand", attempt=0) if model.attempt else model
    )


def rule_of(node_rows: NodeRows) -> str:
    """What a node is known by in marks, since its number changes as the tree grows."""
    paths = node_rows.context.model.paths
    assert paths is not None
    return paths.rule_text(node_rows.node)


def is_question(node_rows: NodeRows, stopped: Collection[str]) -> bool:
    """Whether the node is a leaf that could be split, and that is not among those `stopped` by the user."""
    return (
        bool(node_rows.tree.is_leaf[node_rows.node])
        and not node_rows.is_pure
        and rule_of(node_rows) not in stopped
        and any(varies(node_rows, column) for column in range(len(node_rows.tree.schema.features)))
    )


def next_question(
    context: TrainingContext, stopped: Collection[str], progress: Progress = NO_PROGRESS
) -> int | None:
    """The first such leaf in reading order."""
    for node in context.tree.rule_leaves.tolist():
        progress.check()
        if is_question(context.node_rows(node), stopped):
            return node
    return None


def question(ranking: SplitRanking, marks: Sequence[Mark]) -> Message:
    context, learner = ranking.context, ranking.context.learner.label
    picks = answers_by_question(marks, context.model.attempt).get((rule_of(ranking.node_rows), "", ""))
    if picks and not picks[-1].answer:
        return Message(f"{learner} does not stop here. Which column would it split on?", "warning", QUESTION)
    text = f"What would {learner} do with these rows? It {method_words(context)}."
    return Message(text, code=QUESTION)


def marking(ranking: SplitRanking) -> Message:
    """Whether the user's split at the node, or the leaf left there, is what the learner would make."""
    made, winner, learner = ranking.made, ranking.winner, ranking.context.learner.label
    if (why := why_stopped(ranking)) or winner is None:
        if made is None:
            return Message(f"{learner} agrees. {why}", "info", RIGHT_PICK)
        return Message(f"{learner} would stop here. {why}", "warning", WRONG_PICK, made.name)
    if made is None:
        return Message(f"{learner} does not stop here.", "warning", WRONG_PICK)
    score = score_text(ranking, made)
    if not any(made is leader for leader in ranking.leaders):
        best, split = score_text(ranking, winner), offered_split(ranking.node_rows, winner.column)
        pick = f"pick {split_name(ranking.node_rows, split) if split else winner.name}"
        if winner.column == made.column and split and np.isnan(split.threshold):
            pick = f"group {winner.name} another way"
        mine = split_name(ranking.node_rows, made.made) if made.made else made.name
        text = f"{learner} would {pick}, with {best}. Your pick, {mine}, has {score}."
        return Message(text, "warning", WRONG_PICK, made.name)
    rivals = [leader for leader in ranking.leaders if leader is not made]
    standing = f"ties for best with {names(rivals)}" if rivals else "is the best column"
    return Message(f"{learner} agrees. With {score}, {made.name} {standing}.", "info", RIGHT_PICK, made.name)


def pick_mark(ranking: SplitRanking) -> Mark:
    """The mark for what the user has made of the node."""
    node_rows, split = ranking.node_rows, ranking.own_split
    answer = split_name(node_rows, split) if split else ""
    return Mark(
        ranking.context.model.attempt, rule_of(node_rows), "", answer, marking(ranking).code == RIGHT_PICK
    )


def unworked(ranking: SplitRanking, candidate: SplitCandidate, own: Split | None = None) -> CandidateDetail:
    """A candidate with lines to fill in. Any threshold or grouping is left to the user, as `own`."""
    node_rows, column = ranking.node_rows, candidate.column
    if node_rows.context.chaid:  # only the pick is marked
        return CandidateDetail(column, offered_split(node_rows, column), [], [])
    has_levels, split, levels = node_rows.field(column).has_levels, own, None
    if has_levels:
        codes, rows = levels_at(node_rows, column)
        levels = (codes, rows, codes == codes[0])
    has_choice = not has_levels or (node_rows.policy.is_binary and len(codes) > 2)
    if not has_choice:
        split = offered_split(node_rows, column)
    elif has_levels and not own:
        split = split_by_groups(node_rows, column, [codes[:1].tolist(), codes[1:].tolist()])
    lines = split_lines(ranking, tabulate_split(node_rows, split)) if split else ()
    return CandidateDetail(
        column,
        split,
        [Heading(f"Try {candidate.name}")],
        [],
        levels=levels,
        has_choice=has_choice,
        lines=(node_line(ranking), *lines),
        name=split_name(node_rows, split) if split else "",
    )


def hand_in(context: TrainingContext, marks: Sequence[Mark], name: str, is_complete: bool) -> Document:
    """The student's tree and every answer, with the mark. It gives away no answer that they did not find."""
    attempt, table = context.model.attempt, context.encoded.table
    state = "Finished" if is_complete else "Not finished"
    blocks: list[Block] = [
        Heading(f"{title_of(table)}: practice", 1),
        Paragraph(f"Name: {name.strip() or '_' * 40}"),
        Heading(f"{state}: {score_words(marks, attempt) or 'no answers'}", 2),
        Paragraph(
            f"Attempt {attempt}, with {context.learner.label}, which {method_words(context)}.", aside=True
        ),
        *data_table(context),
        Heading("The tree as built", 2),
        TreeFigure(context.tree),
    ]
    rows_by_node: dict[str, list[list[str]]] = {}
    for (node, split, line), answers in answers_by_question(marks, attempt).items():
        first, last = (one.answer or "leaf" for one in (answers[0], answers[-1]))
        verdict = "right" if answers[0].is_right else "corrected" if answers[-1].is_right else "wrong"
        asked = f"{split}, {line}" if split else line or "The pick"
        row = [asked, first, last if len(answers) > 1 else "", verdict]
        rows_by_node.setdefault(node, []).append(row)
    root = rule_of(context.node_rows(0))
    for node, rows in rows_by_node.items():
        blocks += [
            Heading("At the root" if node == root else f"Where {node}"),
            TableBlock(["Question", "First answer", "Last answer", "Mark"], rows, 4),
        ]
    return blocks
