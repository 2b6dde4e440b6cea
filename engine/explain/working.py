"""One split's counts, and its arithmetic set out as a textbook does. `criteria` says what a tally is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.explain.criteria import (
    ENTROPY,
    LOG,
    MINUS,
    MOST_TERMS,
    PLUS,
    TIMES,
    CriterionFormula,
    figure,
    joined_terms,
    weight_text,
)
from engine.explain.document import (
    Block,
    Equation,
    Fraction,
    Heading,
    Paragraph,
    Symbol,
    SymbolStyle,
    TableBlock,
    Term,
    lowered,
)
from engine.words import counted, listed, percent, short_number

MOST_BRANCHES = 16  # worked one by one
MOST_CLASS_COLUMNS = 4  # in the table of a split's counts; more classes are listed in sentences
STAGE_LEVEL = 4  # of the headings within one split's working
GAIN = Symbol("Gain", SymbolStyle.NAME)


@dataclass(frozen=True, eq=False)
class SplitTable:
    """One split's tallies, and the scores that follow from them."""

    column: str
    labels: Sequence[str]  # the conditions of the branches that are written out, which may not be all
    tallies: Floats  # (branches, tally)
    unknown: Floats  # (tally,) of the blank rows that are shared out among the branches
    sizes: Floats  # (branches + 1,) the rows of each branch and then of `unknown`, before class weights
    formula: CriterionFormula
    centre: float = 0.0  # see `NodeTargets.centre`
    charged_thresholds: int = 0  # how many were tried, where the policy charges the gain for them
    unit: float = 1.0  # the weight that counts as one row in that charge

    @property
    def weights(self) -> Floats:
        return self.formula.weight(self.tallies)

    @property
    def known_weight(self) -> float:
        return float(self.weights.sum())

    @property
    def unknown_weight(self) -> float:
        return float(self.formula.weight(self.unknown))

    @property
    def weight(self) -> float:
        return self.known_weight + self.unknown_weight

    @property
    def impurity(self) -> float:
        """Of the node, before the split."""
        return float(self.formula.impurity(self.tallies.sum(axis=0) + self.unknown))

    @property
    def uncharged_gain(self) -> float:
        """The gain among the rows with a known value, times their share of the node."""
        return float(self.formula.gain(self.tallies)) * self.known_weight / (self.weight or 1)

    @property
    def rows(self) -> float:
        return float(self.sizes.sum()) / self.unit

    @property
    def gain(self) -> float:
        tried = self.charged_thresholds
        return self.uncharged_gain - (math.log2(tried) / self.rows if tried else 0)

    @property
    def split_information(self) -> float:
        return float(ENTROPY.impurity(self.sizes))

    @property
    def ratio(self) -> float:
        return self.gain / self.split_information if self.split_information > 0 else 0.0


@dataclass(frozen=True)
class WorkingWriter:
    """Writes the equations for one node. D is its rows, D₁, D₂, ... those of a split's branches."""

    formula: CriterionFormula
    classes: Sequence[str]  # none for a numeric target
    decimals: int
    uses_ratio: bool
    learner_label: str

    def of_node(self, tally: Floats, centre: float) -> list[Block]:
        """The impurity before any split."""
        return [
            Heading(f"{self.formula.name.capitalize()} of the node", STAGE_LEVEL),
            Paragraph(f"D: {self._contents(tally, centre)}", aside=True),
            self._impurity(tally, _applied(self.formula, "D")),
        ]

    def of_split(self, table: SplitTable, titled: bool = True) -> list[Block]:
        """Each branch's impurity, the gain, and any gain ratio. With `titled`, each stage has a heading."""
        blocks = [*self._branches(table), *self._gain(table, titled), *self._ratio(table)]
        return [block for block in blocks if titled or not isinstance(block, Heading)]

    def _branches(self, table: SplitTable) -> Iterator[Block]:
        yield Heading("Each branch", STAGE_LEVEL)
        shown = table.tallies[:MOST_BRANCHES]
        names = [f"D{lowered(place + 1)}: {table.labels[place]}" for place in range(len(shown))]
        tabulated = 0 < len(self.classes) <= MOST_CLASS_COLUMNS
        if tabulated:
            rows = list(zip(names, shown, strict=True))
            rows += [("blank", table.unknown)] * bool(table.unknown_weight)
            yield TableBlock(
                [table.column, *self.classes, "all"],
                [[name, *map(weight_text, [*tally, tally.sum()])] for name, tally in rows],
            )
        for place, (name, tally) in enumerate(zip(names, shown, strict=True)):
            if not tabulated:
                yield Paragraph(f"{name} · {self._contents(tally, table.centre)}", aside=True)
            yield self._impurity(tally, _applied(self.formula, "D", str(place + 1)))
        if more := len(table.tallies) - len(shown):
            yield Paragraph(f"And likewise for {counted(more, 'more branch', 'more branches')}.", aside=True)

    def _gain(self, table: SplitTable, explains_rounding: bool) -> Iterator[Block]:
        formula, known, whole = self.formula, weight_text(table.known_weight), weight_text(table.weight)
        impurities, weights = formula.impurity(table.tallies), table.weights
        remainder, before = float(formula.remainder(table.tallies)), table.tallies.sum(axis=0)
        yield Heading("Weighted sum", STAGE_LEVEL)
        weighted = joined_terms(
            range(min(len(weights), MOST_BRANCHES)),
            lambda at: (Fraction(weight_text(weights[at]), known), TIMES, self._number(impurities[at])),
            PLUS,
            len(weights),
        )
        after = (formula.symbol, Symbol("after", SymbolStyle.SUBSCRIPT))
        yield Equation(after, [weighted, self._result(remainder)])

        yield Heading("Gain", STAGE_LEVEL)
        impurity = float(formula.impurity(before))
        first, second = self._number(impurity), self._number(remainder)
        if table.unknown_weight:
            yield Paragraph(
                f"Only {known} of {whole} have a known {table.column}. The gain is worked out among "
                "those, K, and scaled by their share.",
                aside=True,
            )
            yield self._impurity(before, _applied(formula, "K"))
            steps = [[(Fraction(known, whole), TIMES), (Symbol("("), first, MINUS, second, Symbol(")"))]]
        else:
            steps = [[_applied(formula, "D"), (MINUS, *after)], [(first,), (MINUS, second)]]
        left = (GAIN, Symbol("0", SymbolStyle.SUBSCRIPT)) if table.charged_thresholds else (GAIN,)
        yield Equation(left, [*steps, self._result(table.uncharged_gain)])
        as_printed = self._number(round(impurity, self.decimals) - round(remainder, self.decimals))
        if (
            explains_rounding
            and not table.unknown_weight
            and as_printed != self._number(table.uncharged_gain)
        ):
            text = f"The rounded figures give {as_printed.text}. The gain is from the exact ones."
            yield Paragraph(text, aside=True)
        if tried := table.charged_thresholds:
            text = f"{self.learner_label} charges for having tried {counted(tried, 'threshold')}."
            yield Paragraph(text, aside=True)
            charge = (MINUS, Fraction("1", weight_text(table.rows)), *LOG, Symbol(f" {tried:,}"))
            fall = [(self._number(table.uncharged_gain),), charge]
            yield Equation((GAIN,), [fall, self._result(table.gain)])
        if formula.reads_as_share and table.impurity:
            share = Fraction(figure(table.gain, self.decimals), figure(table.impurity, self.decimals))
            result = Symbol(percent(table.gain / table.impurity), SymbolStyle.RESULT)
            yield Equation((Symbol("Share", SymbolStyle.NAME),), [[(share,)], [(result,)]])

    def _ratio(self, table: SplitTable) -> Iterator[Block]:
        if not self.uses_ratio:
            return
        yield Heading("Split information and gain ratio", STAGE_LEVEL)
        if table.unknown_weight:
            yield Paragraph("The blanks count as one more branch.", aside=True)
        information, terms = table.split_information, ENTROPY.steps(table.sizes, self.decimals)
        yield Equation((Symbol("SplitInfo", SymbolStyle.NAME),), [*terms, self._result(information)])
        numbers = Fraction(figure(table.gain, self.decimals), figure(information, self.decimals))
        steps = [[(Fraction("Gain", "SplitInfo"),)], [(numbers,)]] if information else []
        yield Equation((Symbol("Ratio", SymbolStyle.NAME),), [*steps, self._result(table.ratio)])

    def _impurity(self, tally: Floats, left: Term) -> Equation:
        steps = self.formula.steps(tally, self.decimals) if self.formula.weight(tally) else []
        return Equation(left, [*steps, self._result(float(self.formula.impurity(tally)))])

    def _contents(self, tally: Floats, centre: float) -> str:
        """A tally in words: `no (6) and yes (9)`, or `2 rows, whose mean ȳ is 12`."""
        weight = float(self.formula.weight(tally))
        if not weight:
            return "no rows"
        if not self.classes:
            return f"{counted(weight, 'row')}, whose mean ȳ is {short_number(centre + tally[1] / weight, 6)}"
        parts = [
            f"{self.classes[code]} ({weight_text(tally[code])})" for code in np.flatnonzero(tally).tolist()
        ]
        return listed(parts, "and", MOST_TERMS)

    def _number(self, value: float) -> Symbol:
        return Symbol(figure(value, self.decimals))

    def _result(self, value: float) -> list[Term]:
        return [(Symbol(figure(value, self.decimals), SymbolStyle.RESULT),)]


def definition(formula: CriterionFormula) -> Equation:
    """The general formula for the impurity of a set of rows D."""
    return Equation(_applied(formula, "D"), [[formula.definition]])


def _applied(formula: CriterionFormula, letter: str, subscript: str = "") -> Term:
    """The formula's symbol applied to a set of rows, such as H(D₁)."""
    index = [Symbol(subscript, SymbolStyle.SUBSCRIPT)] if subscript else []
    return (formula.symbol, Symbol("("), Symbol(letter, SymbolStyle.VARIABLE), *index, Symbol(")"))
