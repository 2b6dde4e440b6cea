"""Each splitting criterion's impurity: its value, its names, and how a textbook writes it out.

A new criterion is one subclass of `CriterionFormula` and its entry in `FORMULAS`.

A tally sums up some rows along an array's last axis. For classes it is the weight of each class. For a
numeric target it is the rows' weight, sum and sum of squares, about their node's mean. Tallies add up.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from engine.arrays import Floats
from engine.explain.document import Fraction, Symbol, SymbolStyle, Term
from engine.tree.impurity import class_impurity
from engine.tree.tree import Criterion
from engine.words import count_text, short_number

MOST_TERMS = 26  # written out in one sum
PLUS, MINUS, TIMES = (Symbol(sign, SymbolStyle.OPERATOR) for sign in "+−×")
LOG = (Symbol("log", SymbolStyle.NAME), Symbol("2", SymbolStyle.SUBSCRIPT))
_SQUARED = Symbol("2", SymbolStyle.SUPERSCRIPT)
_SHARE, _SUM = Symbol("p", SymbolStyle.VARIABLE), Symbol("Σ ")
_OVER_N = "That divides by n − 1. Divide by n."


def is_noise(value: float, decimals: int) -> bool:
    """Whether a figure that is printed to so many decimals differs from 0 only by rounding errors."""
    return abs(value) < 1e-12 * 10.0 ** min(0, 4 - decimals)


def figure(value: float, decimals: int) -> str:
    """An impurity or a gain as text."""
    if is_noise(value, decimals):
        return "0"
    if decimals > 10 or abs(value) >= 1e15:
        return f"{value:.4g}"
    return f"{value:,.{decimals}f}".replace("-", "−")


def weight_text(weight: float) -> str:
    """A count of rows as text. A small part of a row is never rounded to 0."""
    return short_number(float(weight), 3) if weight < 1 else count_text(weight)


def joined_terms(
    places: Sequence[int], term: Callable[[int], Term], sign: Symbol, count: int | None = None
) -> list[Term]:
    """The term for each place, with `sign` between them. Dots stand for the rest of `count` terms."""
    terms = [term(place) for place in places[:MOST_TERMS]]
    if (count or len(places)) > len(terms):
        terms.append((Symbol("⋯"),))
    return [terms[0], *((sign, *later) for later in terms[1:])]


def _mean_square(rows: str) -> Term:
    y, mean = Symbol("y", SymbolStyle.VARIABLE), Symbol("ȳ", SymbolStyle.VARIABLE)
    return (Fraction("1", rows), Symbol("Σ("), y, MINUS, mean, Symbol(")"), _SQUARED)


def _root(term: Term) -> Term:
    return (Symbol("√"), Symbol("(", SymbolStyle.BRACKET), *term, Symbol(")", SymbolStyle.BRACKET))


class CriterionFormula(ABC):
    name: str  # of the impurity, within a sentence
    gain_name: str  # what a fall in it is called
    gain_header = "Gain"  # above a column of them
    unit = ""  # follows a figure, so it starts with a space
    symbol: Symbol  # the H of H(D)
    definition: Term
    legend = "p is each class's share of D"  # explains the letters in `definition`
    reads_as_share = False  # of the node's impurity, since its own units mean little

    @abstractmethod
    def impurity(self, tallies: Floats) -> Floats:
        """(...,) the impurity of each of (..., tally); 0 where there are no rows."""

    @abstractmethod
    def steps(self, tally: Floats, decimals: int) -> list[list[Term]]:
        """The steps of the equation that works out one tally's impurity, without the result."""

    def slips(self, tally: Floats) -> list[tuple[float, str]]:
        """What the usual slips would give for one tally's impurity, with the words for each."""
        return []

    def scaled_slips(self, value: float) -> list[tuple[float, str]]:
        """Likewise for the slips that scale every line of the working."""
        return []

    def weight(self, tallies: Floats) -> Floats:
        """(...,) the weight of the rows in each of (..., tally)."""
        return tallies.sum(axis=-1)

    def remainder(self, tallies: Floats) -> Floats:
        """(...,) the weighted mean impurity of the branches in (..., branches, tally)."""
        weights = self.weight(tallies)
        totals = weights.sum(axis=-1)
        return (weights * self.impurity(tallies)).sum(axis=-1) / np.where(totals > 0, totals, 1)

    def gain(self, tallies: Floats) -> Floats:
        """(...,) the impurity removed by splitting into (..., branches, tally)."""
        return np.maximum(self.impurity(tallies.sum(axis=-2)) - self.remainder(tallies), 0)


class EntropyFormula(CriterionFormula):
    name, gain_name, unit = "entropy", "information gain", " bits"
    symbol = Symbol("H", SymbolStyle.VARIABLE)
    definition = (Symbol("−"), _SUM, _SHARE, *LOG, Symbol(" "), _SHARE)

    def impurity(self, tallies: Floats) -> Floats:
        return class_impurity(tallies, Criterion.ENTROPY)

    def steps(self, tally: Floats, decimals: int) -> list[list[Term]]:
        total = weight_text(tally.sum())

        def term(code: int) -> Term:
            share = Fraction(weight_text(tally[code]), total)
            return (share, *LOG, share)

        first, *others = joined_terms(np.flatnonzero(tally).tolist(), term, MINUS)
        return [[(Symbol("−"), *first), *others]]

    def slips(self, tally: Floats) -> list[tuple[float, str]]:
        return [
            (-float(self.impurity(tally)), "The minus sign in front is missing: entropy is never negative."),
            (float(class_impurity(tally, Criterion.GINI)), "That is the Gini impurity, not the entropy."),
        ]

    def scaled_slips(self, value: float) -> list[tuple[float, str]]:
        return [
            (value * math.log(2), "That is with natural logs. Use base 2: log₂ x = ln x / ln 2."),
            (value * math.log10(2), "That is with logs to base 10. Use base 2: log₂ x = log x / log 2."),
        ]


class GiniFormula(CriterionFormula):
    name, gain_name = "Gini impurity", "Gini gain"
    gain_header = gain_name  # or it would be taken for the information gain
    symbol = Symbol("Gini", SymbolStyle.NAME)
    definition = (Symbol("1"), MINUS, _SUM, _SHARE, _SQUARED)

    def impurity(self, tallies: Floats) -> Floats:
        return class_impurity(tallies, Criterion.GINI)

    def steps(self, tally: Floats, decimals: int) -> list[list[Term]]:
        total = weight_text(tally.sum())

        def term(code: int) -> Term:
            share = Fraction(weight_text(tally[code]), total)
            return (Symbol("(", SymbolStyle.BRACKET), share, Symbol(")", SymbolStyle.BRACKET), _SQUARED)

        first, *others = joined_terms(np.flatnonzero(tally).tolist(), term, MINUS)
        return [[(Symbol("1"),), (MINUS, *first), *others]]

    def slips(self, tally: Floats) -> list[tuple[float, str]]:
        return [
            (1 - float(self.impurity(tally)), "That is the sum of the squares. Take it away from 1."),
            (float(class_impurity(tally, Criterion.ENTROPY)), "That is the entropy, not the Gini impurity."),
        ]


class ErrorFormula(CriterionFormula):
    name, gain_name = "misclassification error", "fall in error"
    symbol = Symbol("Error", SymbolStyle.NAME)
    definition = (Symbol("1"), MINUS, Symbol("max", SymbolStyle.NAME), Symbol("("), _SHARE, Symbol(")"))

    def impurity(self, tallies: Floats) -> Floats:
        return class_impurity(tallies, Criterion.ERROR)

    def steps(self, tally: Floats, decimals: int) -> list[list[Term]]:
        return [[(Symbol("1"),), (MINUS, Fraction(weight_text(tally.max()), weight_text(tally.sum())))]]

    def slips(self, tally: Floats) -> list[tuple[float, str]]:
        return [
            (
                1 - float(self.impurity(tally)),
                "That is the share of the commonest class. Take it away from 1.",
            )
        ]


class VarianceFormula(CriterionFormula):
    name, gain_name = "variance", "variance gain"
    symbol = Symbol("Var", SymbolStyle.NAME)
    definition, legend = _mean_square("n"), "n rows have the mean ȳ"
    reads_as_share = True

    def weight(self, tallies: Floats) -> Floats:
        return tallies[..., 0]

    def impurity(self, tallies: Floats) -> Floats:
        weights = np.where(tallies[..., 0] > 0, tallies[..., 0], 1)
        squares = tallies[..., 2] / weights
        variance = squares - (tallies[..., 1] / weights) ** 2
        return np.where(variance > 1e-13 * squares, variance, 0)  # a square root would magnify the rounding

    def steps(self, tally: Floats, decimals: int) -> list[list[Term]]:
        total, squares = weight_text(tally[0]), float(self.impurity(tally) * tally[0])
        return [[_mean_square(total)], [(Fraction(figure(squares, decimals), total),)]]

    def slips(self, tally: Floats) -> list[tuple[float, str]]:
        variance = float(self.impurity(tally))
        return [
            (variance * tally[0] / max(tally[0] - 1, 1), _OVER_N),
            (variance**0.5, "That is the standard deviation. Square it."),
        ]


class DeviationFormula(VarianceFormula):
    name, gain_name = "standard deviation", "standard-deviation reduction"
    symbol = Symbol("SD", SymbolStyle.NAME)
    definition = _root(_mean_square("n"))
    reads_as_share = False

    def impurity(self, tallies: Floats) -> Floats:
        return np.sqrt(super().impurity(tallies))

    def steps(self, tally: Floats, decimals: int) -> list[list[Term]]:
        return [[_root(term)] for (term,) in _VARIANCE.steps(tally, decimals)]

    def slips(self, tally: Floats) -> list[tuple[float, str]]:
        variance = float(_VARIANCE.impurity(tally))
        return [
            (math.sqrt(variance * tally[0] / max(tally[0] - 1, 1)), _OVER_N),
            (variance, "That is the variance. Take its square root."),
        ]


_VARIANCE = VarianceFormula()
ENTROPY = EntropyFormula()
FORMULAS: Mapping[Criterion, CriterionFormula] = {
    Criterion.ENTROPY: ENTROPY,
    Criterion.GINI: GiniFormula(),
    Criterion.ERROR: ErrorFormula(),
    Criterion.VARIANCE: _VARIANCE,
    Criterion.SD: DeviationFormula(),
}
