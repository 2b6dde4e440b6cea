"""Carries out changes by hand, and has those that are made in practice marked."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from weakref import WeakSet

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand

from engine.errors import UserError
from engine.evaluate.model import Model
from engine.explain import by_hand
from engine.explain.by_hand import with_tie_to
from engine.explain.context import ContextCache, label_if_slow
from engine.explain.marks import Mark, stopped_nodes
from engine.explain.practice import (
    exercise_settings,
    next_question,
    pick_mark,
    practice_root,
    without_practice,
)
from engine.explain.reasons import why_stopped
from engine.explain.split_ranking import SplitCandidate, SplitRanking, rank_splits
from engine.explain.splits import offered_split
from engine.learn.settings import Settings
from engine.work import Progress
from gui.training.tree.working_panel import SplitDraft
from gui.workspace import Workspace

JOB = "change by hand"
QUESTION_JOB = "find the next question"
NOTHING_TO_BUILD_ON = "Open a table first: a tree is built on its rows."


class TreeEditor(QObject):
    changed = Signal()  # whether it is busy, or the next question
    refused = Signal(str)  # why a change was not made; empty to withdraw that
    edited = Signal(int)  # the node, once the changed model is on show
    start_failed = Signal()  # no bare root was made

    def __init__(self, workspace: Workspace, contexts: ContextCache, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace, self._contexts = workspace, contexts
        self.question: int | None = None  # the next node to ask about
        self.is_complete = False
        self._own_steps: WeakSet[QUndoCommand] = WeakSet()
        workspace.model_changed.connect(self._drop_work)
        workspace.table_changed.connect(self._drop_work)

    @property
    def is_busy(self) -> bool:
        return self._workspace.jobs.is_running(JOB)

    @property
    def can_undo(self) -> bool:
        """Whether Undo would take back a change to a tree, and not one to the table."""
        history = self._workspace.history
        return history.command(history.index() - 1) in self._own_steps

    @property
    def can_redo(self) -> bool:
        history = self._workspace.history
        return history.command(history.index()) in self._own_steps

    def follows_settings(self, practice: Model) -> bool:
        """Whether the practice is on the settings that are chosen now, but for the ties that it settled."""
        chosen, own = exercise_settings(self._workspace.settings), practice.settings
        return replace(chosen, tie_columns=own.tie_columns, goal=own.goal) == own

    def resumable(self) -> Model | None:
        """The latest practice on this table and these settings, if it is still in the list."""
        workspace = self._workspace
        fitting = [
            model
            for model in workspace.models
            if model.attempt and not workspace.is_outdated(model) and self.follows_settings(model)
        ]
        return max(fitting, key=lambda model: model.attempt, default=None)

    def start(self, practice: bool) -> None:
        """Make a bare root from the table and settings as they are now, and show it."""
        workspace, before = self._workspace, self._workspace.model
        table, settings, validation = workspace.table, workspace.settings, workspace.validation
        replaces = before is not None and before.evaluation is not None and practice == bool(before.attempt)
        # A try without an answer does not count as one.
        attempt = 1 + max((mark.attempt for mark in workspace.marks), default=0)

        def work(progress: Progress) -> Model:
            if table is None:
                raise UserError(NOTHING_TO_BUILD_ON)
            if practice:
                return practice_root(table, settings, validation, attempt, progress)
            return by_hand.bare_root(table, settings, validation, progress)

        def done(root: Model) -> None:
            if before and replaces:
                self._push(before, root, "Start from a bare root")
            else:
                workspace.add_model(root)
            self.edited.emit(0)

        def refuse(problem: str = "") -> None:
            self._say(problem)
            self.start_failed.emit()

        workspace.jobs.run(JOB, "Starting from a bare root", work, done, refuse, refuse)
        self._say("")

    def split(
        self,
        ranking: SplitRanking,
        candidate: SplitCandidate,
        draft: SplitDraft | None = None,
        is_marked: bool = False,
    ) -> None:
        """Split the ranking's node on the candidate's column: by the user's `draft`, or else at its best."""
        node_rows = ranking.node_rows
        model = node_rows.context.model
        if is_marked and any(candidate is leader for leader in ranking.leaders):  # the pick settles any tie
            settled = replace(model, settings=with_tie_to(ranking, candidate.name))
            node_rows = replace(node_rows, context=replace(node_rows.context, model=settled))

        def work(progress: Progress) -> Model:
            split = (
                draft(node_rows) if draft else candidate.made or offered_split(node_rows, candidate.column)
            )
            if split is None:
                raise UserError(f"{candidate.name} cannot split these rows.")
            return by_hand.split_by_hand(node_rows, split, progress)

        self._change(model, node_rows.node, f"Split on {candidate.name}", work, is_marked)

    def stop(self, ranking: SplitRanking) -> None:
        """In practice, say that the learner leaves this node a leaf."""
        self._workspace.add_mark(pick_mark(ranking))
        self.find_question(ranking.context.model)
        self.edited.emit(ranking.node_rows.node)

    def correct(self, ranking: SplitRanking) -> None:
        """In practice, do at the node what the learner does."""
        model, node = ranking.context.model, ranking.node_rows.node
        if ranking.winner and not why_stopped(ranking):
            self.split(ranking, ranking.winner, is_marked=True)
        else:
            self._change(model, node, "Make it a leaf", partial(by_hand.pruned, model, node), is_marked=True)

    def settle_tie(self, model: Model, node: int, settings: Settings) -> None:
        """In a tree built by hand, which is not trained again."""
        self._change(
            model, node, "Settle a tie", partial(by_hand.with_tie_order, model, settings), is_tie=True
        )

    def prune(self, model: Model, node: int) -> None:
        self._change(model, node, "Prune to a leaf", partial(by_hand.pruned, model, node))

    def finish(self, model: Model, node: int) -> None:
        self._change(
            model,
            node,
            by_hand.finish_caption(model.settings),
            lambda progress: by_hand.finished(self._contexts.of(model, progress).node_rows(node), progress),
        )

    def find_question(self, model: Model) -> None:
        def done(node: int | None) -> None:
            self.question, self.is_complete = node, node is None
            self.changed.emit()

        self.question, self.is_complete = None, False
        stopped = stopped_nodes(self._workspace.marks, model.attempt)
        self._workspace.jobs.run(
            QUESTION_JOB,
            "",
            lambda progress: next_question(self._contexts.of(model, progress), stopped, progress),
            done,
        )

    def _push(self, before: Model, after: Model, action: str) -> None:
        history = self._workspace.history
        self._workspace.change_model(before, after, action)
        self._own_steps.add(history.command(history.index() - 1))

    def _say(self, problem: str = "") -> None:
        self.refused.emit(problem)
        self.changed.emit()

    def _change(
        self,
        before: Model,
        node: int,
        action: str,
        change: Callable[[Progress], Model],
        is_marked: bool = False,
        is_tie: bool = False,
    ) -> None:
        """Run `change` as a job, and put its model in place of `before` as one step to undo."""

        def work(progress: Progress) -> tuple[Model, Mark | None]:
            after = change(progress)
            if not is_marked:
                return (after if is_tie else without_practice(after)), None
            return after, pick_mark(rank_splits(self._contexts.of(after, progress).node_rows(node), progress))

        def done(result: tuple[Model, Mark | None]) -> None:
            after, mark = result
            if mark:
                self._workspace.add_mark(mark)
            self._push(before, after, action)
            self.edited.emit(node)

        if before is self._workspace.model:
            self._workspace.jobs.run(
                JOB, label_if_slow(before, "Changing the tree"), work, done, self._say, self._say
            )
            self._say("")

    def _drop_work(self) -> None:
        self._workspace.jobs.cancel(JOB)
        self._say("")
