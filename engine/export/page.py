"""A model as one web page that needs no other file and no network."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from html import escape
from typing import Any

import msgspec

from engine.diagram.figure import FigureOptions
from engine.diagram.palette import DARK, LIGHT, Colours, class_colour
from engine.evaluate.diagnostics import WILD_AMOUNT, diagnose
from engine.evaluate.headline import score_figure, whole_percent
from engine.evaluate.model import Estimate, Measure, Model
from engine.evaluate.scores import class_scores
from engine.export.pieces import between, filled
from engine.export.portable import portable_column, portable_decision, portable_lexicon, portable_nodes
from engine.export.privacy import CAUTION, cautions, handed_over
from engine.export.text_forms import rules_of
from engine.predict.case import needed_inputs
from engine.predict.notes import FEW_CASES, FEWEST_FOR_RANGE, span_text
from engine.table.computed import searched_texts
from engine.table.schema import Field
from engine.tree.tree import SPREAD, Tree
from engine.words import count_text, counted, percent
from engine.work import NO_PROGRESS, Progress
from resources import RESOURCES

Draw = Callable[[Tree, FigureOptions], str]  # gives SVG. It is passed in because the painter needs Qt.

MOST_DRAWN = 400  # nodes; deeper levels are drawn folded
MOST_NAMED = 40  # levels spelt out in one condition
RULES_AT_FIRST = 50
MOST_TABULATED_CLASSES = 30
_NO_AND_YES = {"0": "no", "1": "yes"}


def page_text(
    model: Model, draw: Draw, progress: Progress = NO_PROGRESS, old_spellings: bool = False
) -> Iterator[str]:
    """The page of a model that has a tree, in pieces."""
    tree = handed_over(model, old_spellings).tree
    assert tree is not None
    target, rows = tree.schema.target, counted(round(tree.rows[0] * model.rows_per_weight), "past case")
    rows = rows if math.isclose(model.rows_per_weight, 1) else f"about {rows}"
    summary = f"This tree asks a few questions, and says how similar cases turned out. It learnt from {rows}."
    if set(target.words) == set(target.levels) == set(_NO_AND_YES):
        tree = replace(tree, schema=replace(tree.schema, target=replace(target, labels=_NO_AND_YES)))
        summary += f" In those, {target.name} was 1 for yes and 0 for no."
    depth = max(1, sum(layer.stop <= MOST_DRAWN for layer in tree.layers) - 1)
    folded = f"The first {depth} of {counted(tree.depth, 'level')}. The form and the rules use them all."
    return filled(
        _template("page.html"),
        {
            "rules": between("\n", _rule_rows(tree, progress.part(0, 0.8))),
            "nodes": between(",\n", map(_json, _nodes(model, tree, progress.part(0.8, 1)))),
        },
        light=_variables(LIGHT),
        dark=_variables(DARK),
        style=_template("page.css"),
        script=_template("reading.js") + _template("page.js"),
        target=escape(target.name),
        summary=escape(summary),
        cautions=_notes(message.text for message in cautions(model)),
        picture=draw(tree, FigureOptions(depth=depth, transparent=True)),
        picture_note=folded * (depth < tree.depth),
        scores="".join(_scores(model, tree)),
        more_rules=f'<button id="all-rules">Show all {tree.leaf_count:,} rules</button>'
        * (tree.leaf_count > RULES_AT_FIRST),
        model=_json(_data(tree)),
    )


def _template(name: str) -> str:
    return (RESOURCES / "templates" / name).read_text("utf-8")


def _variables(colours: Colours) -> str:
    return "".join(f"--{name}: {value}; " for name, value in vars(colours).items() if name != "dark")


def _notes(texts: Iterable[str]) -> str:
    return "".join(f'<p class="note">{escape(text)}</p>' for text in texts)


def _json(data: object) -> str:
    """Without "<", which could end the script element or open a comment in it."""
    return msgspec.json.encode(data, enc_hook=lambda scalar: scalar.item()).decode().replace("<", "\\u003c")


def _nodes(model: Model, tree: Tree, progress: Progress) -> Iterator[dict[str, Any]]:
    """The portable nodes, with their rows and the spread of an amount."""
    for number, node in enumerate(portable_nodes(tree, progress)):
        node["rows"] = tree.rows.item(number) * model.rows_per_weight  # sampling weights are no cases
        if tree.schema.is_regression and tree.is_leaf[number]:
            node["spread"] = tree.stats.item(number, SPREAD)
            if model.leaf_ranges is not None and node["rows"] >= FEWEST_FOR_RANGE:
                ends = model.leaf_ranges[number].tolist()
                node["range"] = ends if ends[0] < ends[1] else None
        yield node


def _data(tree: Tree) -> dict[str, Any]:
    def shown(field: Field) -> dict[str, Any]:
        # Part by part, since the window waits while one is encoded, and a column may have 50,000 values.
        parts = portable_column(field) | {"name": field.name, "words": field.words}
        return {key: msgspec.Raw(_json(part)) for key, part in parts.items()}

    used, target, outcome = (
        [tree.schema.features[at] for at in tree.used_columns],
        tree.schema.target,
        tree.decision.outcome,
    )
    searched, columns = searched_texts(used), {id(field): shown(field) for field in used}
    return {
        "target": {"name": target.name, "clock": target.clock},
        "classes": [{"name": name, "colour": class_colour(code)} for code, name in enumerate(target.words)],
        "decision": portable_decision(tree),
        "usual_rate": None if outcome is None else tree.outputs.item(0, outcome),
        "few": FEW_CASES,
        "columns": list(columns.values()),
        "inputs": [
            (columns.get(id(field)) or shown(field))
            | {"span": field.span, "range": span_text(field), "searched": searched.get(field.name, {})}
            for field in needed_inputs(tree)
        ],
        "lexicon": portable_lexicon(),
    }


def _tile(figure: str, caption: str) -> str:
    return f'<div class="tile"><b>{escape(figure)}</b><span>{escape(caption)}</span></div>'


def _unseen_tiles(model: Model, tree: Tree, estimate: Estimate) -> Iterator[str]:
    """What the model is good for comes first."""
    target, figures, outcome = tree.schema.target, model.figures, tree.decision.outcome
    unseen = f"in a test on {counted(estimate.rows, 'case')} that it had not seen"
    if not target.has_levels:
        yield _tile(f"± {target.show_rounded(estimate.score, 3)}", f"is its typical error, {unseen}")
        yield _tile(
            f"± {target.show_rounded(estimate.baseline, 3)}", "is that of always guessing the average"
        )
        return
    if model.measure is Measure.COST and figures and estimate.cheapest is not None and figures.baseline:
        saving = 1 - figures.score / figures.baseline
        yield _tile(
            f"{whole_percent(abs(saving))} {'less' if saving >= 0 else 'more'}",
            f"is what its mistakes cost, beside always answering “{target.words[estimate.cheapest]}”",
        )
    if outcome is not None and estimate.top_rows and estimate.top_cases and tree.leaf_count > 1:
        yield _tile(
            whole_percent(estimate.top_cases),
            f"of all “{target.words[outcome]}” cases were among the {whole_percent(estimate.top_rows)} "
            "that it rated likeliest",
        )
    ends = [whole_percent(end) for end in estimate.interval or ()]
    likely = ". On others like them, expect {} to {}".format(*ends) if ends else ""
    yield _tile(score_figure(estimate.score), f"of its answers were right, {unseen}{likely}")
    yield _tile(score_figure(estimate.baseline), "are right by always giving the commonest answer")


def _scores(model: Model, tree: Tree) -> Iterator[str]:
    target, classes, estimate = tree.schema.target, tree.schema.classes, model.estimate
    yield '<div class="tiles">'
    if estimate:
        yield from _unseen_tiles(model, tree, estimate)
    elif classes:
        yield _tile(
            score_figure(model.train_score), "of its answers are right, on the cases that it learnt from"
        )
    else:
        yield _tile(
            f"± {target.show_rounded(model.train_score, 3)}",
            "is its typical error, on the cases that it learnt from",
        )
    yield "</div>"
    warnings = [
        each
        for each in diagnose(model)
        if each.severity != "info" and each.code not in (CAUTION, WILD_AMOUNT)
    ]
    unscored = ["It was not tested on cases that it had not seen, where it may do worse."] * (
        estimate is None
    )
    yield _notes(
        [*unscored, *(message.text for message in (*warnings, *(estimate.messages if estimate else ())))]
    )
    yield f'<p class="made"><small>{escape(f"Model: {model.name}")}</small></p>'
    if (rows := model.evaluation) and len(rows.actual) and 0 < len(classes) <= MOST_TABULATED_CLASSES:
        weights = rows.test_table.weights_of(rows.test_rows)
        yield from _confusion(
            tree, class_scores(rows.actual, rows.answers, len(classes), weights=weights).confusion.tolist()
        )


def _cells(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _confusion(tree: Tree, counts: list[list[int]]) -> Iterator[str]:
    classes = tree.schema.classes
    yield '<div class="wide"><table id="confusion">'
    yield "<caption>What it answered for the cases that it had not seen</caption>"
    yield f"<tr>{_cells('th', ['Really', *classes, 'Right'])}</tr>"
    for code, (name, row) in enumerate(zip([*classes, "(a class it never saw)"], counts, strict=True)):
        if sum(row):
            right = row[code] if code < len(classes) else 0
            yield f'<tr><th scope="row">{escape(name)}</th>'
            for place, count in enumerate(row):
                kind = "none" if not count else "right" if place == code else "wrong"
                yield f'<td class="{kind}">{count_text(count)}</td>'
            yield f"<td>{percent(right / sum(row))}</td></tr>"
    yield "</table></div>"


def _rule_rows(tree: Tree, progress: Progress) -> Iterator[str]:
    colours = [*map(class_colour, range(len(tree.schema.classes)))]
    for rule in rules_of(tree, progress, MOST_NAMED):
        conditions = (
            " <i>and</i> ".join(f"<span>{escape(text)}</span>" for text in rule.conditions) or "always"
        )
        colour = colours[int(tree.answers[rule.leaf])] if colours else ""
        dot = f'<span class="dot" style="background: {colour}"></span>' * bool(colour)
        later = ' class="later"' * (rule.number > RULES_AT_FIRST)
        yield (
            f'<tr id="rule-{rule.number}"{later}><td>{rule.number}</td>'
            f"<td>{conditions}</td><td>{dot}{escape(rule.answer)}</td><td>{escape(rule.support)}</td></tr>"
        )
