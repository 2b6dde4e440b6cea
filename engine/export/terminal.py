"""What the command line says about a table or a model: as plain data, and as lines to read."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from engine.diagram.tree_text import TreeText
from engine.errors import UserError
from engine.explain.gains import column_gains
from engine.table.remarks import remarks
from engine.table.summary import describe
from engine.table.table import Table
from engine.tree.tree import Tree
from engine.words import counted, short_number

if TYPE_CHECKING:
    from engine.evaluate.model import Model
    from engine.evaluate.search import Search

Summary = tuple[dict[str, Any], list[str]]  # for --json, and for reading
MOST_OUTLINED = 60  # lines of a tree


def _width(text: str) -> int:
    return sum(
        1 + (unicodedata.east_asian_width(letter) in "WF") - bool(unicodedata.combining(letter))
        for letter in text
    )


def _aligned(rows: Sequence[Sequence[str]], texts: int) -> list[str]:
    """The first `texts` columns are set to the left, and the numbers after them to the right."""
    widths = [max(map(_width, cells)) for cells in zip(*rows, strict=True)]

    def padded(place: int, cell: str) -> str:
        room = " " * (widths[place] - _width(cell))
        return cell + room if place < texts else room + cell

    return ["  ".join(padded(place, cell) for place, cell in enumerate(row)).rstrip() for row in rows]


def table_summary(table: Table) -> Summary:
    others = tuple(column for column in table.columns if column.name != table.target)
    try:
        gains, problems = column_gains(table, columns=others), []
    except UserError as error:  # the table can be described even where it cannot be learnt from
        gains, problems = {}, [f"No gains: {error}"]
    facts = describe(table, {name: gain for name, (gain, _) in gains.items()})
    facts["notices"] = [*(notice.text for notice in remarks(table)), *problems]
    rows = [("column", "kind", "role", "blanks", "distinct", "gain")]
    for column in facts["columns"]:
        gain = "" if column["gain"] is None else f"{column['gain']:,.4f}"
        counts = f"{column['missing']:,}", f"{column['distinct']:,}"
        rows.append((column["name"], column["kind"], column["role"], *counts, gain))
    size = f"{counted(table.row_count, 'row')}, {counted(len(table.columns), 'column')}"
    return facts, [f"{table.name}: {size}, {_aim(table)}", "", *_aligned(rows, 3), *_notes(facts["notices"])]


def _aim(table: Table) -> str:
    return f"predicting {table.target}{' (a guess)' * table.target_is_guess}" if table.target else "no target"


def _notes(texts: Sequence[str]) -> list[str]:
    return ["", *(f"Note: {text}" for text in texts)] if texts else []


def model_summary(model: Model, found: Search | None, with_segments: bool = True) -> Summary:
    """Wording every segment's rule is slow on a large tree, and the lines do without them."""
    from engine.evaluate.diagnostics import diagnose
    from engine.evaluate.headline import fine_figure, gives_training_score, headline, score_text, subheading
    from engine.evaluate.segments import segment_facts

    assert model.evaluation is not None
    tree, estimate, regresses = model.tree, model.estimate, model.schema.is_regression
    table = model.evaluation.table
    messages = [
        *diagnose(model),
        *((*estimate.messages, *estimate.split_notes) if estimate else ()),
        *(found.messages if found else ()),
    ]
    notices = list(dict.fromkeys(message.text for message in (*messages, *remarks(table))))
    measure = "rmse" if regresses else "accuracy"
    facts: dict[str, Any] = {
        "learner": model.settings.learner,
        "target": table.target,
        "nodes": tree and len(tree),
        "leaves": tree and tree.leaf_count,
        "depth": tree and tree.depth,
        "root": tree.schema.features[tree.column[0]].name if tree and tree.depth else None,
        "train_rows": len(model.evaluation.train_rows),
        "test_rows": len(model.evaluation.test_rows),
        "train_accuracy": None,
        "test_accuracy": None,
        f"train_{measure}": model.train_score,
        f"test_{measure}": estimate and estimate.score,
        f"baseline_{measure}": estimate and estimate.baseline,
        "test_auc": estimate and estimate.auc,
        "test_cost": estimate and estimate.cost,
        "baseline_cost": estimate and estimate.baseline_cost,
        "test_r2": estimate and estimate.explained,
        "judged_by": model.measure.lower(),
        "outcome": None if (outcome := model.decision.outcome) is None else model.schema.classes[outcome],
        "segments": segment_facts(model) if with_segments else None,
        "scored_on": estimate and estimate.source,
        "fit_seconds": model.fit_seconds,
        "notices": notices,
    }
    lines = [
        f"{model.name}, {_aim(table)}",
        headline(model),
        *[subheading(model)] * (estimate is not None),
        f"Fitted to {counted(facts['train_rows'], 'training row')} in {short_number(model.fit_seconds, 2)} s"
        + f", with {score_text(model.train_score, regresses)} on them" * (not gives_training_score(model)),
    ]
    if found:
        facts["search"] = [
            {"max_depth": int(point.value), f"cv_{measure}": point.cv_plain_score}
            | {f"cv_{found.measure.lower()}": found.score(point.cv_loss)}
            for point in found.points
        ]
        rows = [
            (
                str(int(point.value)),
                fine_figure(found.measure, found.score(point.cv_loss)),
                "best" * (point is found.best),
            )
            for point in found.points
        ]
        heading = found.folds.source + f" ({found.measure})" * (found.measure.lower() != measure)
        lines += ["", *_aligned([("depth", heading, ""), *rows], 0)]
    return facts, [*lines, *(_outline(tree) if tree else []), *_notes(notices)]


def _outline(tree: Tree) -> list[str]:
    tree_text, lines = TreeText(tree), [""]
    for node in islice(tree.walk(), bool(tree.depth), MOST_OUTLINED + 1):
        line = "|   " * (tree.node_depth[node] - 1) + (
            tree_text.paths.edge(node).sentence(8) if node else "always"
        )
        if tree.is_leaf[node]:
            line += f": {tree.answer_text(node)} ({tree_text.support(node)})"
        lines.append(line)
    if (left := len(tree) - 1 - MOST_OUTLINED) > 0:
        lines.append(
            f"… and {counted(left, 'more branch', 'more branches')}. Save the model and export it to see all."
        )
    return lines
