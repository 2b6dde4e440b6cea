"""A tree as plain lists and dictionaries, which the web page walks, and as a Python module that does."""

import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from engine.export.pieces import between, filled
from engine.io import amounts, lexicon, numerals
from engine.predict.case import needed_inputs
from engine.table.computed import expression_of, input_fields
from engine.table.formula import Expression
from engine.table.parsing import LARGEST_CODE
from engine.table.schema import Field, Kind
from engine.table.spelling import case_key_for, plain_spelling
from engine.tree.tree import BLEND, Tree
from engine.work import NO_PROGRESS, Progress
from resources import RESOURCES

_TRUTH_WORDS = (
    {"false", "f", "0", "no", "n", "nein", "non", "não", "nee", "falsch", "faux", "falso", "否"},
    {"true", "t", "1", "yes", "y", "ja", "oui", "si", "sí", "sim", "wahr", "vrai", "verdadero", "是"},
)


def loose_levels(field: Field) -> tuple[dict[str, str], dict[str, str]]:
    """The level for each `plain_spelling` that finds exactly one.

    The first dictionary is by casefolded spelling. The second is for short codes, whose case matters.
    """
    plain = [(plain_spelling(text), code) for text, code in field.code_of.items()]
    key = case_key_for([text for text, _ in plain])
    keyed = [(key(text), code) for text, code in plain]
    uses = Counter(found for found, _ in set(keyed))
    any_case, same_case = {}, {}
    for (text, code), (found, _) in zip(plain, keyed, strict=True):
        if uses[found] == 1 and found == text.casefold():
            any_case[found] = field.levels[code]
        elif uses[found] == 1:
            same_case[text] = field.levels[code]
    return any_case, same_case


def level_values(field: Field) -> list[float]:
    """The number that each level spells, or NaN."""
    return numerals.numbers_of(
        field.levels, field.decimal, field.point_groups, field.percent_is_fraction
    ).tolist()


def numbered_levels(field: Field) -> dict[float, str]:
    """The level for each number that finds exactly one, however it is written."""
    values = level_values(field)
    uses = Counter(values)
    numbered = zip(values, field.levels, strict=True)
    return {value: level for value, level in numbered if abs(value) < LARGEST_CODE and uses[value] == 1}


def truth_levels(field: Field) -> tuple[str, str] | None:
    """The levels that false and true stand for, in a column of noes and yeses."""
    found = [
        {code for text, code in field.code_of.items() if text.casefold() in words} for words in _TRUTH_WORDS
    ]
    if any(len(codes) != 1 for codes in found) or found[0] == found[1]:
        return None
    return field.levels[found[0].pop()], field.levels[found[1].pop()]


def portable_column(field: Field) -> dict[str, Any]:
    """What an export needs to read a value of this column, or to compute one, as the model does."""
    column: dict[str, Any] = {"kind": "category" if field.has_levels else str(field.kind)}
    if field.has_levels:
        column["levels"] = list(field.levels)
    if field.formula:
        sources = {source.name: portable_column(source) for source in input_fields([field])}
        return column | {"formula": _nested(expression_of(field)), "sources": sources}
    column["blanks"] = list(field.blanks)
    if field.kind is Kind.DATE:
        return column | {"day_first": field.day_first, "first_year": field.first_year}
    column["comma_marks"] = "," * (field.decimal == ",") + "." * field.point_groups
    column["percent_is_fraction"] = field.percent_is_fraction
    column |= {"clock": field.clock, "unit": amounts.unit_key(field.unit), "multiplies": field.multiplies}
    column |= {"meanings": dict(field.meanings), "no_answer": list(map(float, field.no_answer))}
    if not field.has_levels:
        return column
    values = level_values(field)
    column["labels"] = dict(field.labels)
    column["spellings"] = {text: field.levels[code] for text, code in field.code_of.items()}
    column["any_case"], column["same_case"] = loose_levels(field)
    column["by_number"] = [[value, level] for value, level in numbered_levels(field).items()]
    column["all_numbers"] = any(abs(value) < LARGEST_CODE for value in values) and not any(
        map(math.isnan, values)
    )
    column["truths"] = truth_levels(field)
    return column


def _nested(expression: Expression) -> list[Any]:
    """`["/", ["column", "weight"], ["number", 2.0]]`."""
    return [expression.op, *(map(_nested, expression.args) if expression.args else [expression.value])]


def portable_lexicon() -> dict[str, Any]:
    """The engine's own spellings and patterns, from which both exported readers work."""
    compiled = {
        "plain": numerals.PLAIN,
        "dressed": numerals.DRESSED,
        "in_brackets": numerals.IN_BRACKETS,
        "nought": numerals.NOUGHT,
        "with_point": numerals.WITH_POINT,
        "with_comma": numerals.WITH_COMMA,
        "currency": amounts.CURRENCY,
    }
    return {
        # JavaScript has no possessive quantifiers, and nor has Python before 3.11.
        **{name: re.sub(r"(?<=[*+])\+", "", pattern.pattern) for name, pattern in compiled.items()},
        "amount": amounts.AMOUNT,
        "blank_words": sorted(lexicon.BLANK_WORDS),
        "lookalikes": ["".join(lexicon.LOOKALIKES), "".join(lexicon.LOOKALIKES.values())],
        "bounds": lexicon.BOUNDS_BEFORE,
        "multipliers": lexicon.MULTIPLIERS,
        "money_multipliers": lexicon.MONEY_MULTIPLIERS,
        "clock": lexicon.CLOCK,
        "clock_hour": lexicon.CLOCK_HOUR,
        "duration": lexicon.SPELT_DURATION,
        "weekday": lexicon.WEEKDAY,
        "time": lexicon.TIME,
        "date_forms": lexicon.DATE_FORMS,
        "months": lexicon.MONTHS,
    }


def portable_decision(tree: Tree) -> dict[str, Any]:
    """The decision rule, with its weights and its order of ties always spelt out. Classes are positions."""
    decision, classes = tree.decision, len(tree.schema.classes)
    return {
        "weights": [float(weight) for weight in decision.weights] or [1.0] * classes,
        "costs": [[float(cost) for cost in row] for row in decision.matrix],
        "outcome": None if decision.outcome is None else int(decision.outcome),
        "cutoff": None if decision.cutoff is None else float(decision.cutoff),
        "tie_order": [int(code) for code in decision.tie_order or range(classes)],
    }


def portable_nodes(tree: Tree, progress: Progress = NO_PROGRESS) -> Iterator[dict[str, Any]]:
    """A leaf has `answer`. A split names the node that each value leads to, or None where all are blended."""
    for node in range(len(tree)):
        progress.step(node / len(tree))
        yield _leaf(tree, node) if tree.is_leaf[node] else _split(tree, node)


def _leaf(tree: Tree, node: int) -> dict[str, Any]:
    leaf = {"rule": tree.rule_numbers.item(node), "answer": tree.outputs[node].tolist()}
    return leaf | {"blend_factor": tree.blend_factor.item(node)} if tree.discounts_blends else leaf


def _split(tree: Tree, node: int) -> dict[str, Any]:
    field, first = tree.schema.features[tree.column[node]], tree.first_child.item(node)

    def child(branch: int) -> int | None:
        return None if branch == BLEND else first + branch

    split: dict[str, Any] = {"column": field.name}
    if not (thresholds := tree.thresholds(node)):
        codes, branches = tree.listed_levels(node)
        listed = zip(codes.tolist(), branches.tolist(), strict=True)
        split["levels"] = {field.levels[code]: child(branch) for code, branch in listed}
        split["other"] = child(tree.other_branch.item(node))
    else:
        split |= {"at_most": [min(each, sys.float_info.max) for each in thresholds], "first": first}
    split["blank"] = child(tree.blank_branch.item(node))
    if field.has_levels:
        split["new"] = child(tree.other_branch.item(node)) if tree.new_is_other else None
    split["shares"] = [[branch, tree.share.item(branch)] for branch in tree.children(node)]
    return split


def python_text(tree: Tree, progress: Progress = NO_PROGRESS) -> Iterator[str]:
    """The tree is a table, not nested ifs: those could not blend branches, nor pass Python's 100 indents."""
    template = (RESOURCES / "templates" / "predict.py.txt").read_text(encoding="utf-8")
    nodes = (
        f"    {number}: {_node_literal(node)}," for number, node in enumerate(portable_nodes(tree, progress))
    )
    fields = (tree.schema.features[column] for column in tree.used_columns)
    columns = (f"    {field.name!r}: {portable_column(field)!r}," for field in fields)
    outcome = tree.decision.outcome
    return filled(
        template,
        {"nodes": between("\n", nodes), "columns": between("\n", columns)},
        target=repr(tree.schema.target.name),
        classes=repr(list(tree.schema.classes)),
        decision=repr(portable_decision(tree)),
        outcome=repr(None if outcome is None else tree.schema.classes[outcome]),
        inputs=repr([field.name for field in needed_inputs(tree)]),
        lexicon="\n".join(f"    {name!r}: {entry!r}," for name, entry in portable_lexicon().items()),
    )


def _node_literal(node: dict[str, Any]) -> str:
    """A leaf holds only numbers, up to thousands, which msgspec spells many times faster than `repr`."""
    if "answer" not in node:
        return repr(node)
    return msgspec.json.encode(node).decode().replace('"', "'").replace(":", ": ").replace(",", ", ")
