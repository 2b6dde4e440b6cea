"""Keeps a canvas laid out as its tree is folded, lit and grown. Large layouts run as jobs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from engine.arrays import Ints
from engine.diagram.camera import Pair, room_in
from engine.diagram.cards import Cards
from engine.diagram.folding import Folding, opened_by_light
from engine.diagram.layout import Diagram, lay_out, readable_depth, suits_sideways
from engine.work import UNWATCHED, Watch
from gui.jobs import Jobs
from gui.viewer.canvas import Canvas
from gui.viewer.painter import Scene

_MOST_NODES_AT_ONCE = 400  # on the UI thread
_MOST_LEVELS_AT_ONCE = 1_000  # an edge's wording takes time in proportion to its column's levels


@dataclass(frozen=True)
class Plan:
    """All that decides what the canvas shows."""

    cards: Cards
    folding: Folding
    sideways: bool | None = None  # None until it is known which suits the tree
    finds_depth: bool = True  # the folding's depth is yet to be chosen, as the most that can be read
    lit: Mapping[int, float] | None = None
    lit_open: frozenset[int] = frozenset()  # unfolded only for as long as they are lit
    splits: frozenset[int] | None = None

    @cached_property
    def nodes(self) -> Ints:
        return self.folding.opening(self.lit_open).shown(self.cards.tree)

    def lighting(self, weights: Mapping[int, float] | None) -> "Plan":
        folding = self.folding
        if weights and weights.get(folding.top, 0) < 1 - 1e-9:
            folding = replace(folding, top=0)
        return replace(
            self, folding=folding, lit=weights, lit_open=opened_by_light(self.cards.tree, weights or {})
        )

    def settled(self, room: Pair) -> "Plan":
        """The plan with its direction and depth chosen for a view."""
        if self.sideways is not None and not self.finds_depth:
            return self
        sideways = suits_sideways(self.cards, room) if self.sideways is None else self.sideways
        top, depth = self.folding.top, self.folding.depth
        if self.finds_depth:
            depth = readable_depth(self.cards, top, sideways, room)
        return replace(self, folding=replace(self.folding, depth=depth), sideways=sideways, finds_depth=False)

    def has_layout_of(self, other: "Plan | None") -> bool:
        return (
            other is not None
            and (self.cards, self.sideways, self.splits is None)
            == (other.cards, other.sideways, other.splits is None)
            and np.array_equal(self.nodes, other.nodes)
        )

    @property
    def is_quick(self) -> bool:
        tree = self.cards.tree
        if len(tree if self.finds_depth else self.nodes) > _MOST_NODES_AT_ONCE:
            return False
        return all(
            len(tree.schema.features[column].levels) <= _MOST_LEVELS_AT_ONCE for column in tree.used_columns
        )


class Arranger(QObject):
    arranged = Signal()

    def __init__(self, canvas: Canvas, jobs: Jobs) -> None:
        super().__init__(canvas)
        self.plan: Plan | None = None
        self._canvas, self._jobs = canvas, jobs
        self._key = f"tree layout {id(self)}"
        self._shown: Plan | None = None
        self._anchor: tuple[int, int] | None = None
        self._bring: Sequence[int] = ()
        self.is_waiting = self._stopping = False

    def follow(
        self, plan: Plan | None, anchor: tuple[int, int] | None = None, bring: Sequence[int] = ()
    ) -> None:
        """Show a plan, now or when the canvas is next seen. `anchor` is as for `Canvas.show_scene`."""
        self._anchor = None if self.is_waiting and self._anchor is None else anchor
        self.plan, self._bring, self.is_waiting = plan, bring, True
        self.catch_up()

    def catch_up(self) -> None:
        plan, shown, canvas = self.plan, self._shown, self._canvas
        if not self.is_waiting:
            return
        self._stopping = True
        self._jobs.cancel(self._key)
        self._stopping = False
        room, diagram = room_in((canvas.width(), canvas.height())), canvas.diagram

        def arrange(plan: Plan, watch: Watch) -> tuple[Plan, Diagram]:
            plan = plan.settled(room)
            if diagram is not None and plan.has_layout_of(shown):
                return plan, diagram
            return plan, lay_out(plan.cards, plan.nodes, bool(plan.sideways), plan.splits is not None, watch)

        is_wanted = plan is not None and canvas.isVisible()
        if plan and is_wanted and (plan.is_quick or (not plan.finds_depth and plan.has_layout_of(shown))):
            self._show(arrange(plan, UNWATCHED))
            return
        if shown and (plan is None or plan.cards is not shown.cards):  # never another tree's picture
            self._shown = self._anchor = None
            canvas.show_scene(None)
        if plan and is_wanted:
            # Without a picture to go back to there is nothing to cancel; and a lit path must not go stale.
            label = "Laying out the tree" if self._shown and self._shown.lit is plan.lit else ""
            self._jobs.run(self._key, label, partial(arrange, plan), self._show, cancelled=self._go_back)
        self.arranged.emit()

    def _show(self, result: tuple[Plan, Diagram]) -> None:
        plan, diagram = result
        self.plan = self._shown = plan
        self.is_waiting = False
        is_same = diagram is self._canvas.diagram
        self._canvas.show_scene(Scene(diagram, plan.lit, plan.splits), self._anchor)
        if is_same and self._anchor is None:
            self._canvas.fit()
        self._canvas.bring(self._bring)
        self.arranged.emit()

    def _go_back(self) -> None:
        if self._shown and not self._stopping:
            self.plan, self.is_waiting = self._shown, False
            self.arranged.emit()
