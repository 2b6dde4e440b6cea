"""Acting on the top segments: how many rows that reaches, how many cases it catches, and what it costs."""

import math
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array, Mask
from engine.cached import cached_property
from engine.evaluate.headline import class_name, whole_percent
from engine.evaluate.model import Model
from engine.evaluate.segments import Segments
from engine.evaluate.segments_text import judged_rows_text, rate_text
from engine.tree.decision import TIE, Decision, budget_cutoff
from engine.words import counted, percent, short_number

EXACT = 0.001  # a budget this near the end of a segment leaves nothing worth a remark


def budget_to_reach(share: float) -> float:
    """The least budget, in tenths of a per cent, that takes in this share of the rows."""
    return math.ceil(share * 1000 - 1e-6) / 1000


def own_budget(model: Model, segments: Segments) -> float | None:
    """The budget that sets the model's decision, if that is about the class which ranks these segments."""
    is_set = model.decision.cutoff is not None and model.decision.outcome == segments.outcome
    return model.settings.goal.budget if is_set else None


@dataclass(frozen=True, eq=False)
class Targeting:
    """The segments that are acted on under a budget, or without one those that the tree's decision picks.

    Counts are of `Segments.judged`. A budget is a share of the training rows.
    """

    segments: Segments
    budget: float | None

    @cached_property
    def _cutoff(self) -> float | None:
        segments = self.segments
        return self.budget and budget_cutoff(segments.rates, segments.training.rows, self.budget)

    @cached_property
    def decision(self) -> Decision:
        decision = self.segments.tree.decision
        if self._cutoff is None:
            return decision
        return replace(decision, outcome=self.segments.outcome, cutoff=self._cutoff)

    @cached_property
    def _answers(self) -> Array:
        return self.decision.predict(self.segments.tree.outputs[self.segments.leaves])

    @cached_property
    def chosen(self) -> Mask:
        """(segments,) those that are acted on."""
        segments = self.segments
        if segments.outcome is not None:
            return self._answers == segments.outcome
        return segments.rates >= (np.inf if self._cutoff is None else self._cutoff - TIE)

    @cached_property
    def planned(self) -> float:
        """The share of the training rows that is acted on."""
        return float(self.segments.training.share[self.chosen].sum())

    @cached_property
    def rows(self) -> float:
        return float(self.segments.judged.rows[self.chosen].sum())

    @cached_property
    def share(self) -> float:
        return self.rows / float(self.segments.judged.rows.sum())

    @cached_property
    def cases(self) -> float:
        """The cases that are caught, or the amount that the chosen rows hold."""
        return float(self.segments.judged.cases[self.chosen].sum())

    @cached_property
    def all_cases(self) -> float:
        return float(self.segments.judged.cases.sum())

    @property
    def captured(self) -> float:
        return self.cases / self.all_cases if self.segments.judged.adds_up else np.nan

    @cached_property
    def costs(self) -> tuple[float, float]:
        """The cost of the answers, and that of the answer that is cheapest for all training rows."""
        tree, decision = self.segments.tree, self.decision
        by_answer = decision.total_costs(self.segments.judged.stats[:, : tree.stats.shape[1]])
        constant = decision.total_costs(tree.stats[0]).argmin()
        own = by_answer[np.arange(len(by_answer)), self._answers]
        return float(own.sum()), float(by_answer[:, constant].sum())

    def figures(self) -> list[tuple[str, str, str]]:
        """The label, figure and context of each result: the rows acted on first, and any cost last."""
        segments, judged = self.segments, self.segments.judged
        found = [("Acted on", f"{self.rows:,.0f}", f"{percent(self.share)} of {judged_rows_text(segments)}")]
        if segments.outcome is None:
            if judged.adds_up:
                total = f"of the total, {judged.target.show_rounded(self.all_cases)}"
                found.append(("They hold", percent(self.captured), total))
            mean = rate_text(judged, self.cases / self.rows if self.rows else np.nan)
            return [*found, ("Their mean", mean, f"against {rate_text(judged, judged.overall)} overall")]
        rows, cases, all_cases = round(self.rows), round(self.cases), round(self.all_cases)
        caught = f"{percent(self.captured)} of {counted(all_cases, 'case')}" if all_cases else "of no cases"
        mistakes = f"{counted(rows - cases, 'false alarm')}, {all_cases - cases:,} missed"
        found += [
            ("Caught", f"{cases:,}", caught),
            ("Mistakes", f"{rows + all_cases - 2 * cases:,}", mistakes),
        ]
        if self.decision.has_costs:
            cost, baseline = (short_number(each, 3) for each in self.costs)
            found.append(("Cost", cost, f"against {baseline} with no model"))
        return found

    @cached_property
    def _cut(self) -> Mask:
        """(segments,) those in which the budget ends, if it does not end between two."""
        rates, is_over = self.segments.rates, self.planned > (self.budget or 1)
        is_next = (self.segments.training.rows > 0) & (is_over | ~self.chosen)
        return np.abs(rates - rates[is_next.argmax()]) <= TIE

    @property
    def _cut_name(self) -> str:
        numbers = self.segments.tree.rule_numbers[self.segments.leaves[self._cut]]
        return f"rule {numbers[0]:,}" if len(numbers) == 1 else f"{len(numbers):,} rules that tie"

    def next_step(self) -> tuple[str, float] | None:
        """Where the cut-off stops short of the budget: an offer of the next segment, and its budget."""
        if self.budget is None or self.budget - self.planned <= EXACT:
            return None
        budget = budget_to_reach(self.planned + self.segments.training.share[self._cut].sum())
        return f"Take {self._cut_name} too ({percent(budget)})", budget

    def remark(self) -> str:
        """Which segments are acted on and, where the budget ends inside one, what becomes of the rest."""
        segments, count = self.segments, int(self.chosen.sum())
        if self.budget is None:
            if segments.outcome is None:
                return "Give a share of the rows, to see what the top segments hold."
            name = class_name(segments.tree.schema.target, segments.outcome)
            if not count:
                return (
                    f"The model now answers “{name}” for no rows. Type the share that you can act on, "
                    "or drag the line, to see what that would catch."
                )
            return f"With no budget, the model answers “{name}” for {counted(count, 'segment')}."
        budget, planned, judged = percent(self.budget), percent(self.planned), segments.judged
        top = "The top segment is" if count == 1 else f"The top {count:,} segments are"
        if abs(self.budget - self.planned) <= EXACT:
            return f"{top} {budget} of the training rows."
        is_over, tier, name = self.planned > self.budget, self._cut, self._cut_name
        part = (self.budget - self.planned) / segments.training.share[tier].sum()
        cases = self.cases + part * judged.cases[tier].sum()
        verb = "hold" if segments.outcome is None else "catch"
        catches = (
            f", and {verb} about {whole_percent(cases / self.all_cases)} in all" if judged.adds_up else ""
        )
        inside = f"{budget} ends inside {name}"
        if is_over:
            return (
                f"{inside}. Segments go whole, so the model acts on {planned} of the training rows. "
                f"Any {whole_percent(1 + part)} of them would keep to the budget{catches}."
            )
        return (
            f"{inside}. Segments go whole, so the model stops at {planned} of the training rows. "
            f"Any {whole_percent(part)} of the rows there would fill the budget{catches}."
        )
