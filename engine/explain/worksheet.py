"""The figures of a split that a student may type, and what is wrong with one that is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.explain.criteria import ENTROPY, CriterionFormula
from engine.explain.document import lowered
from engine.explain.split_ranking import SplitRanking
from engine.explain.working import MOST_BRANCHES, SplitTable
from engine.messages import Message

RIGHT, WRONG, UNREADABLE = "right figure", "wrong figure", "unreadable figure"
GAIN_LINE, RATIO_LINE = "Gain", "Gain ratio"
# How far off a figure may be: a last digit and a half, since rounded figures are carried from line to line.
TIGHTEST, LOOSEST = 0.0015, 0.0075


@dataclass(frozen=True)
class WorksheetLine:
    label: str
    value: float
    slips: Sequence[tuple[float, str]]  # what a usual slip would give, and the words for it
    hint: str  # for any other wrong answer
    scale: float = 1.0  # the power of ten of the node's figures

    def check(self, typed: str) -> Message:
        """Mark a decimal or a fraction. A comma may be the decimal mark, or part thousands."""
        readings = [reading for mark in (".", "") if (reading := _read(typed.replace(",", mark)))]
        if not readings:
            return Message("Type a number, such as 0.94 or 5/14.", "error", UNREADABLE)

        def gives(value: float) -> bool:
            return any(
                abs(number - value) <= np.clip(1.5 * digit, TIGHTEST * self.scale, LOOSEST * self.scale)
                for number, digit in readings
            )

        if gives(self.value):
            return Message("", code=RIGHT)
        return Message(next((why for value, why in self.slips if gives(value)), self.hint), "warning", WRONG)


def _read(text: str) -> tuple[float, float] | None:
    """A typed number, and the size of its last digit."""
    top, slash, bottom = text.replace("−", "-").strip().partition("/")
    try:
        number = float(top) / float(bottom if slash else 1)
    except (ValueError, ZeroDivisionError):
        return None
    return (number, 0.0 if slash else 10.0 ** -len(top.partition(".")[2])) if math.isfinite(number) else None


def node_line(ranking: SplitRanking) -> WorksheetLine:
    formula = ranking.context.formula
    return _impurity_line(f"{formula.symbol.text}(D)", formula, ranking.node_rows.tally, _scale(ranking))


def split_lines(ranking: SplitRanking, table: SplitTable) -> Iterator[WorksheetLine]:
    """Each branch's impurity, their weighted sum, the gain, and any split information and ratio."""
    formula, scale = table.formula, _scale(ranking)
    for place, tally in enumerate(table.tallies[:MOST_BRANCHES]):
        if formula.weight(tally):
            label = f"{formula.symbol.text}(D{lowered(place + 1)}): {table.labels[place]}"
            yield _impurity_line(label, formula, tally, scale)

    impurities = formula.impurity(table.tallies)[table.weights > 0]
    before, after = (
        float(formula.impurity(table.tallies.sum(axis=0))),
        float(formula.remainder(table.tallies)),
    )
    unweighted = "The branches are not weighted. Multiply each by its share of the rows, then add."
    plain = [(float(impurities.mean()), unweighted), (float(impurities.sum()), unweighted)]
    hint = f"Multiply each branch's {formula.name} by its share of the rows, then add."
    yield WorksheetLine("Weighted sum", after, [*formula.scaled_slips(after), *plain], hint, scale)

    slips = [*formula.scaled_slips(table.gain), *((before - value, why) for value, why in plain)]
    slips += [
        (after, f"That is the weighted sum. Take it away from the node's {formula.name}."),
        (-table.gain, f"The wrong way round: take the weighted sum away from the node's {formula.name}."),
    ]
    hint = f"Take the weighted sum away from the node's {formula.name}."
    if table.unknown_weight:
        hint = "Work out the gain among the rows with a known value, then multiply by their share."
        slips.append((before - after, "Multiply by the share of the rows that have a known value."))
    if table.charged_thresholds:
        charge = "C4.5 also takes off log₂ of the number of thresholds tried, divided by the rows."
        slips.append((table.uncharged_gain, charge))
    yield WorksheetLine(GAIN_LINE, table.gain, slips, hint, scale)

    if ranking.context.policy.by_ratio:
        information, hint = table.split_information, "It is the entropy of the branches' sizes."
        yield WorksheetLine("Split information", information, ENTROPY.scaled_slips(information), hint)
        hint = "Divide the gain by the split information."
        slips = [(1 / table.ratio, f"Upside down. {hint}")] if table.ratio else []
        yield WorksheetLine(RATIO_LINE, table.ratio, slips, hint)


def _impurity_line(label: str, formula: CriterionFormula, tally: Floats, scale: float) -> WorksheetLine:
    value, hint = float(formula.impurity(tally)), "Count these rows again, and check each term."
    return WorksheetLine(label, value, [*formula.scaled_slips(value), *formula.slips(tally)], hint, scale)


def _scale(ranking: SplitRanking) -> float:
    return 10.0 ** math.floor(math.log10(ranking.unit))
