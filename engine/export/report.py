"""What the report says: the finding first, then the tree, the segments, the scores and the settings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from engine.diagram.chart import Inches
from engine.diagram.figure import INCH, FigureOptions, Paper, compose_in_text
from engine.diagram.segment_charts import gains_chart
from engine.diagram.text import Ruler
from engine.diagram.tree_text import CardDetail
from engine.diagram.view_state import Folding
from engine.evaluate.diagnostics import diagnose
from engine.evaluate.headline import (
    NO_FIGURE,
    class_name,
    figure_by,
    headline,
    score_figure,
    size_text,
    whole_percent,
)
from engine.evaluate.importance import tree_importance
from engine.evaluate.model import Estimate, Measure, Method, Model
from engine.evaluate.scores import class_scores
from engine.evaluate.segments import Segments, is_ranked, rule_table, segments_of
from engine.evaluate.segments_budget import Targeting, own_budget
from engine.evaluate.segments_text import (
    FIGURES,
    drift_text,
    figure_heading,
    figure_texts,
    judged_rows_text,
    rate_text,
    row_sets,
    subject,
    unseen_text,
)
from engine.export.formats import tree_of
from engine.export.report_blocks import (
    LONGEST_NAME,
    PAGE_HEADROOM,
    ChartBlock,
    DecisionReport,
    KeyFigures,
    Passage,
    ReportBlock,
    ReportCell,
    ReportTable,
    TreeBlock,
    text_area,
)
from engine.learn.description import Parameter, Range
from engine.learn.learners import description_of
from engine.table.remarks import doubts
from engine.tree.conditions import MOST_NAMED
from engine.tree.tree import Tree
from engine.words import clipped, count_text, counted, exact_number, listed, percent, short_number
from engine.work import NO_PROGRESS, Progress

USUAL_BUDGET = 0.2  # without a budget or costs, the finding is of the top segments that come nearest to this
MOST_LISTED = 60  # segments or rules
LONGEST_RULE, LONGEST_QUOTED_RULE = 500, 200
CHART_INCHES = 3.1
MOST_LEAVES = 64  # of a tree that is drawn whole, in parts if need be
MOST_NODES = 130  # more never fit on a page
SMALLEST_POINTS = 5.5
DETAILS = CardDetail.COUNTS | CardDetail.RULE
LARGEST_SCALE = 0.8
MOST_CLASSES, MOST_NAMES = 30, 40
BY_RANK = (
    " The tree shown has seen every row, so its segments' unseen figures are by rank, from those trees. "
    "They can differ a little from these scores."
)
MEANINGS = {
    Measure.AUC: "The chance that a case is ranked above a row that is not one.",
    Measure.COST: "Of the average row. Guessing gives the cheapest answer to every row.",
    Measure.ACCURACY: "The share of right answers. Guessing gives the commonest answer.",
    Measure.RMSE: "The typical size of an error. Guessing gives the mean.",
}


def decision_report(
    model: Model, page: Inches, ruler: Ruler, progress: Progress = NO_PROGRESS
) -> DecisionReport:
    """The page's size and the ruler are for fitting the tree's picture."""
    tree, target = tree_of(model), clipped(model.schema.target.name, LONGEST_NAME)
    segments = segments_of(model, progress=progress) if is_ranked(model) else None
    title = f"What predicts {target}?"
    if segments and segments.outcome is not None:
        title = f"When is {target} “{clipped(model.schema.classes[segments.outcome], LONGEST_NAME)}”?"
    blocks: list[ReportBlock] = [Passage(title, "title"), Passage(_source(model), "source")]
    if segments:
        targeting = _targeting(model, segments)
        blocks += _finding(model, targeting)
        listing = _segment_blocks(model, targeting)
    else:
        blocks += _plain_finding(model)
        listing = _rule_blocks(model, progress)
    if cautions := _cautions(model, segments):
        blocks += [Passage("Cautions", "heading"), *(Passage(text, "caution") for text in cautions)]
    blocks += [
        *_tree_blocks(tree, page, ruler, progress),
        *listing,
        *score_blocks(model),
        *setting_blocks(model),
    ]
    return DecisionReport(title, f"{clipped(title, 70)} · Treewright {version('treewright')}", page, blocks)


def _tree_blocks(tree: Tree, page: Inches, ruler: Ruler, progress: Progress) -> Iterator[ReportBlock]:
    width, height = text_area(page)
    first, *parts = tree_pictures(tree, ruler, (width, height - PAGE_HEADROOM), progress)
    note = f"{size_text(tree)}. Follow the branches from the first question. The counts are of training rows."
    if parts:
        note += " Each folded branch is drawn below."
    elif first.diagram.folded.any():
        note += f" It is drawn to depth {first.options.depth} of {tree.depth:,}, so that it can be read."
    yield Passage("The tree", "heading")
    yield TreeBlock(first, f"The decision tree for {tree.schema.target.name}")
    yield Passage(note, "note")
    for paper in parts:
        top = paper.options.top
        number = tree.rule_numbers[top]
        name = f"The branch with rules {number} to {number + tree.leaves_below[top] - 1}"
        yield Passage(name, "subheading")
        yield TreeBlock(paper, name)


def _source(model: Model) -> str:
    parts = [f"Source: {clipped(model.table_name, LONGEST_NAME) or 'a saved model'}"]
    if model.evaluation:
        table = model.evaluation.table
        parts = [f"Source: {clipped(table.name, LONGEST_NAME)}, {counted(table.row_count, 'row')}"]
    if model.trained and model.trained != date.today().isoformat():
        parts.append(f"trained on {model.trained}")
    return " · ".join([*parts, f"report of {date.today().isoformat()}"])


def _targeting(model: Model, segments: Segments) -> Targeting:
    """What the model does under its budget or costs; without either, the top of its ranking."""
    own = Targeting(segments, own_budget(model, segments))
    if own.budget is not None or (model.decision.has_costs and own.chosen.any()):
        return own
    ends = segments.training.reached[: max(np.count_nonzero(segments.rates > segments.training.overall), 1)]
    return Targeting(segments, float(ends[np.abs(ends - USUAL_BUDGET).argmin()]))


def _rule(model: Model, leaf: int, longest: int = LONGEST_RULE) -> str:
    assert model.paths is not None
    return clipped(model.paths.rule_text(leaf, MOST_NAMED), longest)


def _columns_text(model: Model) -> str:
    tree = tree_of(model)
    used = {tree.schema.features[column].name for column in tree.used_columns}
    names = [clipped(name, LONGEST_NAME) for name in tree_importance(tree).names if name in used]
    if len(names) > 3:
        return f"The tree asks about {len(names):,} columns, chiefly {listed(names[:3], 'and')}."
    return f"The tree asks only about {listed(names, 'and')}." if names else ""


def _finding(model: Model, targeting: Targeting) -> Iterator[ReportBlock]:
    segments, judged = targeting.segments, targeting.segments.judged
    kind, what = "unseen" if segments.unseen else "training", clipped(subject(segments), LONGEST_NAME)
    overall = rate_text(judged, judged.overall)
    if len(segments) == 1:
        yield Passage("The tree found no segments: it has no split, so it treats every row alike.", "lead")
        yield Passage(f"Over all {judged_rows_text(segments)}, {what} is {overall}.")
        return
    count = int(targeting.chosen.sum())
    top = "The top segment holds" if count == 1 else f"The top {count:,} of {len(segments):,} segments hold"
    lead = f"{top} {whole_percent(targeting.share)} of the {kind} rows"
    if judged.adds_up:
        whole = "total" if segments.outcome is None else "cases"
        lead += f" and {whole_percent(targeting.captured)} of the {whole}"
    if targeting.rows:
        rate = rate_text(judged, targeting.cases / targeting.rows)
        lead += f". There, {what} is {rate}, against {overall} overall"
    yield Passage(f"{lead}.", "lead")
    figures = targeting.figures()
    if segments.outcome is not None and model.decision.has_costs:
        del figures[2]  # the cost says more than the count of mistakes
    elif segments.outcome is not None and targeting.rows and judged.adds_up:
        lift = f"{targeting.captured / targeting.share:,.1f}×"
        figures[2] = ("Lift", lift, "the cases that as many rows at random would hold")
    is_acted_on = segments.outcome is not None and targeting.decision == model.decision
    yield KeyFigures(figures if is_acted_on else [("Top rows", *figures[0][1:]), *figures[1:]])
    for end, place in (("Highest", 0), ("Lowest", -1)):
        rates = [f"{rate_text(segments.training, segments.rates[place])} in training"]
        if segments.unseen and not segments.by_rank and segments.unseen.rows[place]:
            rates.append(f"{rate_text(judged, judged.rate[place])} on unseen rows")
        yield Passage(
            f"{end}, at {' and '.join(rates)}: {_rule(model, segments.leaves[place], LONGEST_QUOTED_RULE)}."
        )
    yield Passage(_columns_text(model))
    if is_acted_on and targeting.budget:
        yield Passage(f"The budget is {percent(targeting.budget)} of the rows. {targeting.remark()}")
    if judged.adds_up:
        yield ChartBlock(partial(gains_chart, segments, targeting), CHART_INCHES, "Cumulative gains")
        yield Passage(
            "Cumulative gains: what the segments hold, as they are added from the top down.", "note"
        )


def _plain_finding(model: Model) -> Iterator[ReportBlock]:
    estimate, is_amount = model.estimate, model.schema.is_regression
    figure = partial(score_figure, is_regression=is_amount)
    does = "is typically off by {} (RMSE)" if is_amount else "is right {} of the time"
    if estimate:
        how = "by" if estimate.method.cross_validates else "on"
        lead = f"{does.format(figure(estimate.score))}, {how} {estimate.source}"
        lead += f". Always guessing {does.format(figure(estimate.baseline))}"
    else:
        lead = f"{does.format(figure(model.train_score))} on its own training rows"
    if model.measure is Measure.COST:
        yield Passage(headline(model), "lead")
    yield Passage(f"The tree {lead}.", "lead")
    yield Passage(_columns_text(model) or "The tree has no split, so it gives every row the same answer.")


def _cautions(model: Model, segments: Segments | None) -> list[str]:
    found = [message.text for message in diagnose(model)]
    if model.estimate is None:
        found.append("The tree was scored only on the rows that it learnt from, which flatters it.")
    else:
        found += [message.text for message in model.estimate.messages]
    found += doubts(model.evaluation.table) if model.evaluation else []
    found += [drift_text(segments)] if segments else []
    return list(dict.fromkeys(filter(None, found)))


def _left_out(count: int, noun: str) -> str:
    return f" Only the first {MOST_LISTED} of {counted(count, noun)} are listed." * (count > MOST_LISTED)


def _segment_blocks(model: Model, targeting: Targeting) -> Iterator[ReportBlock]:
    segments, sets = targeting.segments, row_sets(targeting.segments)
    # A page has no room for the training lift and capture beside the unseen ones.
    shown = {figures: FIGURES if figures is segments.judged else FIGURES[:2] for figures in sets.values()}
    places, rows = range(min(len(segments), MOST_LISTED)), []
    for place in places:
        leaf = segments.leaves[place]
        cells = [ReportCell(f"{segments.tree.rule_numbers[leaf]:,}"), ReportCell(_rule(model, leaf))]
        for figures, names in shown.items():
            for figure in names:
                text, lesser = figure_texts(figures, figure, place)
                is_flagged = figures is segments.unseen and figure == "rate" and bool(segments.drift[place])
                cells.append(ReportCell("† " * is_flagged + text, lesser, is_flagged))
        rows.append(cells)
    word, whole = ("mean", "the total") if segments.outcome is None else ("rate", "all cases")
    yield Passage("The segments", "heading")
    yield ReportTable(
        rows,
        ["Rule", "If", *(figure_heading(segments, figure) for names in shown.values() for figure in names)],
        spans=[("", 2), *((name, len(shown[figures])) for name, figures in sets.items())],
        marked=frozenset(place for place in places if targeting.chosen[place] and len(segments) > 1),
    )
    has_flags = bool(segments.drift[: len(places)].any())
    flags = f" †\N{NO-BREAK SPACE}The {word} does not hold on unseen rows." * has_flags
    yield Passage(
        f"Ranked by {clipped(subject(segments), LONGEST_NAME)} in training. Those of the finding are shaded. "
        f"Below each {word} is its 95% interval. Lift is the {word} over that of all rows. "
        f"Captured is the share of {whole} in this segment and those above it. "
        f"{unseen_text(model, segments)}{flags}{_left_out(len(segments), 'segment')}",
        "note",
    )


def _rule_blocks(model: Model, progress: Progress) -> Iterator[ReportBlock]:
    tree, table = tree_of(model), rule_table(model, progress)
    sets = {"Training": table.training}
    if table.unseen:
        sets["Cross-validated" if table.cross_validated else "Unseen"] = table.unseen
    rows = []
    for place, leaf in enumerate(table.leaves[:MOST_LISTED].tolist()):
        texts = [f"{place + 1:,}", _rule(model, leaf), clipped(tree.answer_text(leaf), LONGEST_NAME)]
        for scores in sets.values():
            score = scores.score[place]
            shown = NO_FIGURE if np.isnan(score) else score_figure(score, model.schema.is_regression)
            texts += [count_text(scores.rows[place]), shown]
        rows.append([ReportCell(text) for text in texts])
    yield Passage("The rules", "heading")
    yield ReportTable(
        rows,
        ["Rule", "If", "Then", *["Rows", "RMSE" if model.schema.is_regression else "Accuracy"] * len(sets)],
        word_columns=3,
        spans=[("", 3), *((name, 2) for name in sets)],
    )
    if note := _left_out(len(table.leaves), "rule").strip():
        yield Passage(note, "note")


def tree_pictures(tree: Tree, ruler: Ruler, room: Inches, progress: Progress) -> Iterator[Paper]:
    """The root's picture, then those of the branches that it folds. Of a large tree, only the top levels."""

    def fitted(options: FigureOptions) -> Paper:
        options, pixels = replace(options, details=DETAILS), (room[0] * INCH, room[1] * INCH)
        return compose_in_text(tree, ruler, options, pixels, LARGEST_SCALE, SMALLEST_POINTS, progress)

    if tree.leaf_count > MOST_LEAVES:
        depth = int(np.searchsorted([layer.stop for layer in tree.layers], MOST_NODES, "right")) - 1
        while (paper := fitted(FigureOptions(depth=depth))).text_points < SMALLEST_POINTS and depth:
            depth -= 1
        yield paper
        return
    waiting = [0]
    while waiting:
        top = waiting.pop()
        options = FigureOptions(top, legend=not top)
        while (paper := fitted(options)).text_points < SMALLEST_POINTS and (half := _half(tree, options)):
            options = replace(options, folded=options.folded | {half})
        yield paper
        folded = paper.diagram.nodes[paper.diagram.folded].tolist()
        waiting += sorted(folded, key=lambda node: -tree.rule_numbers[node])


def _half(tree: Tree, options: FigureOptions) -> int | None:
    """The branch on show that holds nearest to half of the nodes on show, if any can still be folded."""
    shown = Folding(options.top, closed=options.folded).shown(tree)
    sizes = tree.totals(np.isin(np.arange(len(tree)), shown))
    branches = shown[1:][sizes[shown[1:]] > 1]
    return int(branches[np.abs(sizes[branches] - len(shown) / 2).argmin()]) if len(branches) else None


def _table(rows: Sequence[Sequence[str]], headers: Sequence[str] = (), **layout: Any) -> ReportTable:
    return ReportTable([[ReportCell(text) for text in row] for row in rows], headers, **layout)


def _names(names: Sequence[str]) -> str:
    return listed([clipped(name, LONGEST_NAME) for name in names], "and", MOST_NAMES)


def score_blocks(model: Model) -> Iterator[ReportBlock]:
    estimate, is_amount = model.estimate, model.schema.is_regression
    own = f"{'RMSE' if is_amount else 'accuracy'} is {score_figure(model.train_score, is_amount)}"
    yield Passage("The scores, and how they were got", "heading")
    if estimate is None:
        yield Passage(f"No rows were kept from training. On its own training rows the tree's {own}.")
        return
    notes = " ".join(message.text for message in estimate.split_notes)
    yield Passage(f"{_method_text(model, estimate)} {notes} On its own training rows the tree's {own}.")
    rows = []
    for measure in dict.fromkeys([model.measure, *MEANINGS]):
        is_apt = is_amount == (measure is Measure.RMSE) and (
            measure is not Measure.COST or model.decision.has_costs
        )
        if is_apt and (figures := estimate.by(measure)):
            interval = " to ".join(figure_by(measure, end) for end in figures.interval or ()) or NO_FIGURE
            score, baseline = figure_by(measure, figures.score), figure_by(measure, figures.baseline)
            rows.append([measure.heading, MEANINGS[measure], score, interval, baseline])
    if estimate.explained is not None:
        meaning = "The share of the variance that the tree explains. Below 0, these rows' own mean is nearer."
        rows.append(["R²", meaning, f"{estimate.explained:.3f}", NO_FIGURE, NO_FIGURE])
    yield _table(rows, ["Score", "Meaning", "Unseen", "95% interval", "Guessing"])
    if model.evaluation and not is_amount and len(model.schema.classes) <= MOST_CLASSES:
        yield from _class_blocks(model)


def _method_text(model: Model, estimate: Estimate) -> str:
    validation = model.validation
    if estimate.method.cross_validates:
        seed = f" (seed {validation.seed})" * (validation.shuffled and estimate.method is Method.FOLDS)
        return (
            f"The scores are by {estimate.source}{seed}: the same settings were trained again without each "
            "part of the table, and scored on the part left out."
        ) + BY_RANK * is_ranked(model)
    learner = "a tree with the same settings" if model.refitted else "the tree"
    seed = f" (seed {validation.seed})" * (estimate.method is Method.HOLD_OUT)
    return f"The scores are on {estimate.source}{seed}, which {learner} did not learn from."


def _class_blocks(model: Model) -> Iterator[ReportBlock]:
    evaluation, classes = model.evaluation, model.schema.classes
    assert evaluation is not None
    weights = evaluation.test_table.weights_of(evaluation.test_rows)
    scores = class_scores(evaluation.actual, evaluation.answers, len(classes), weights)
    rows = []
    for code, name in enumerate(classes):
        counts = scores.support[code], scores.confusion[:, code].sum(), scores.confusion[code, code]
        shares = scores.precision[code], scores.recall[code]
        texts = [NO_FIGURE if np.isnan(share) else score_figure(share) for share in shares]
        rows.append([clipped(name, LONGEST_NAME), *(f"{count:,.0f}" for count in counts), *texts])
    headers = ["Class", "Rows", "Answered so", "Rightly", "Precision", "Recall"]
    yield Passage("Each class among the unseen rows", "subheading")
    yield _table(rows, headers, word_columns=1, wide_column=0)
    yield Passage(
        "Precision is how often an answer is right. Recall is the share of a class that is found.", "note"
    )


def _value_text(parameter: Parameter, value: Any) -> str:
    if isinstance(parameter.values, Mapping):
        return next((label for label, each in parameter.values.items() if each == value), str(value))
    if isinstance(parameter.values, Range) and value is None:
        return parameter.values.empty.capitalize()
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return exact_number(value) if isinstance(value, float) else str(value)


def _decision_text(model: Model) -> str:
    decision, budget = model.decision, model.settings.goal.budget
    if decision.is_regression:
        return "The mean of the training rows in the leaf."
    if decision.cutoff is not None and decision.outcome is not None:
        why = f", which is the cut-off for a budget of {percent(budget)} of the rows" if budget else ""
        outcome = class_name(model.schema.target, decision.outcome)
        return f"“{outcome}” where its rate is {percent(decision.cutoff)} or more{why}."
    return "The class of least expected cost." if decision.has_costs else "The likeliest class."


def _cost_text(model: Model) -> str:
    decision, target = model.decision, model.schema.target
    classes = [class_name(target, code) for code in range(len(target.levels))]
    costs = [
        f"missing “{name}” costs {short_number(cost)}"
        for name, cost in zip(classes, decision.weights, strict=False)
    ]
    costs += [
        f"answering “{answer}” for “{actual}” costs {short_number(cost)}"
        for actual, line in zip(classes, decision.matrix, strict=False)
        for answer, cost in zip(classes, line, strict=True)
        if cost
    ]
    text = listed(costs, "and", MOST_NAMES)
    return text and f"{text[0].upper()}{text[1:]}."


def setting_blocks(model: Model) -> Iterator[ReportBlock]:
    tree, settings, schema = tree_of(model), model.settings, model.schema
    description, weight = description_of(settings.learner), model.weight_column
    used = [schema.features[column].name for column in tree.used_columns]
    offered = [field.name for field in schema.features]
    kept_out = {*offered, schema.target.name, weight}
    facts = {
        "Learner": f"{description.label}. {description.about}" + " Then changed by hand." * model.by_hand,
        **{
            each.label: _value_text(each, getattr(settings, each.name))
            for each in description.applying(settings, schema.is_regression)
        },
        "Learnt from": counted(round(tree.rows[0]), "row") + f", weighted by {weight}" * bool(weight),
        "Answer": _decision_text(model),
        "Costs": _cost_text(model),
        "Columns in the tree": _names(used),
        "Offered, but not used": _names([name for name in offered if name not in used]),
        "Kept from the learner": _names([name for name in schema.header if name not in kept_out]),
        "Computed columns": "; ".join(
            f"{field.name} = {field.formula}"
            for field in schema.features
            if field.formula and field.name in used
        ),
    }
    yield Passage("The settings", "heading")
    yield _table([(name, clipped(text, 1_500)) for name, text in facts.items() if text])
