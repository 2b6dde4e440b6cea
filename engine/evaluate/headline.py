"""A model in a few words: its size and how good it is."""

import math

from engine.evaluate.model import Estimate, Measure, Method, Model
from engine.learn.learners import Predictor
from engine.table.schema import Field
from engine.tree.tree import Tree
from engine.words import count_text, counted, percent, short_number

NO_FIGURE = "–"


def score_text(score: float, is_regression: bool) -> str:
    """`95.0%` or `RMSE 2.500`."""
    return "RMSE " * is_regression + score_figure(score, is_regression)


def score_figure(score: float, is_regression: bool = False) -> str:
    """`95.0%` or `2.500`. Trailing zeros are kept, so that the digits line up in a column of scores."""
    if is_regression:
        return _amount_figure(score, 4)
    return f"{score:.1%}" if 0.0005 <= score < 0.9995 else percent(score)


def _amount_figure(amount: float, digits: int) -> str:
    return (
        f"{amount:#.{digits}g}" if 0.001 <= amount < 10 ** (digits - 1) - 1 else short_number(amount, digits)
    )


def class_name(target: Field, code: int) -> str:
    """`yes`, or `Survived = 1` for a class whose name alone says nothing."""
    word = target.words[code]
    return word if any(map(str.isalpha, word)) else f"{target.name} = {word}"


def figure_by(measure: Measure, score: float) -> str:
    """`95.0%`, `0.761` or `2.500`."""
    if measure is Measure.COST:
        return _amount_figure(score, 3)
    return f"{score:.3f}" if measure is Measure.AUC else score_figure(score, measure.is_loss)


def fine_figure(measure: Measure, score: float) -> str:
    """With a digit more, for settings whose scores often differ by under 0.1%."""
    if measure.is_loss:
        return _amount_figure(score, 4)
    return f"{score:.4f}" if measure is Measure.AUC else f"{score:.2%}"


def spread_figure(measure: Measure, spread: float, figure: str) -> str:
    """A spread with as many decimals as the score's `figure` beside it: `0.099` beside `0.542`."""
    decimals = figure.partition(".")[2].rstrip("%")
    if figure.endswith("%"):
        return f"{spread:.{max(len(decimals), 1)}%}"
    return f"{spread:.{len(decimals)}f}" if decimals.isdigit() else figure_by(measure, spread)


def text_by(measure: Measure, score: float) -> str:
    """`95.0%`, `AUC 0.761`, `cost 0.520` or `RMSE 2.500`."""
    return f"{measure} " * (measure is not Measure.ACCURACY) + figure_by(measure, score)


def size_text(predictor: Predictor) -> str:
    return counted(predictor.leaf_count, "leaf", "leaves") if isinstance(predictor, Tree) else ""


def _joined(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def whole_percent(share: float) -> str:
    return f"{share:.0%}" if 0.01 <= share < 0.995 else percent(share)


def _source(estimate: Estimate) -> str:
    return f"{'by' if estimate.method.cross_validates else 'on'} {estimate.source}"


def _beside_guessing(model: Model, estimate: Estimate) -> str:
    is_regression = model.schema.is_regression
    score, baseline = (
        score_text(estimate.score, is_regression),
        score_figure(estimate.baseline, is_regression),
    )
    return f"{score} {_source(estimate)} (always guessing: {baseline})"


def _is_exercise(model: Model) -> bool:
    return model.is_homework and model.tree is not None and model.measure is Measure.ACCURACY


def _in_plain_words(model: Model, estimate: Estimate) -> str | None:
    """What the model is good for, by its own measure. None where its accuracy or RMSE says it best."""
    measure, figures, classes = model.measure, model.figures, model.schema.classes
    if measure is Measure.RMSE and (estimate.explained or 0) >= 0.005 and estimate.score < estimate.baseline:
        assert estimate.explained is not None
        return f"Explains {whole_percent(estimate.explained)} of the variance in “{model.schema.target.name}”"
    if measure is Measure.COST and figures and estimate.cheapest is not None:
        constant = f"always answering “{classes[estimate.cheapest]}”"
        if math.isclose(figures.score, figures.baseline) or not figures.baseline:
            return (
                f"Costs {'the same as' if figures.baseline or not figures.score else 'more than'} {constant}"
            )
        saving = 1 - figures.score / figures.baseline
        return f"Costs {whole_percent(abs(saving))} {'less' if saving > 0 else 'more'} than {constant}"
    outcome, tree = model.decision.outcome, model.tree
    if (
        measure is not Measure.AUC
        or outcome is None
        or estimate.top_rows is None
        or estimate.top_cases is None
    ):
        return None
    name = class_name(model.schema.target, outcome)
    if tree is not None and tree.leaf_count == 1:
        rate = whole_percent(tree.outputs[0, outcome])
        return f"Every row gets the same {rate} chance of “{name}”"
    rows, cases = whole_percent(estimate.top_rows), whole_percent(estimate.top_cases)
    if model.decision.cutoff is not None:
        return f"Acting on the top {rows} of rows catches {cases} of the “{name}” cases"
    return f"The top {rows} of rows hold {cases} of the “{name}” cases"


def headline(model: Model) -> str:
    """`99.9% on 2,708 held-out rows (always guessing: 51.1%) · 7 leaves`, or what the goal makes of that."""
    estimate, tree = model.estimate, model.tree
    if tree is not None and _is_exercise(model):
        rows = float(tree.rows[0])
        words = f"Fits {count_text(model.train_score * rows)} of {counted(rows, 'row')}"
    elif estimate is None:
        score = score_text(model.train_score, model.schema.is_regression)
        words = f"{score} on its own training rows (none unseen)"
    elif plain := _in_plain_words(model, estimate):
        words = f"Estimated: {plain[0].lower()}{plain[1:]}" if model.refitted else plain
    else:
        words = "Estimated " * model.refitted + _beside_guessing(model, estimate)
    return _joined(words, size_text(model.predictor))


def gives_training_score(model: Model) -> bool:
    """Whether the headline or the subheading gives the score on the training rows."""
    return model.estimate is None or _is_exercise(model) or not _in_plain_words(model, model.estimate)


def subheading(model: Model) -> str:
    """The figures behind the headline: `95% interval: 99.7% to 100% · 100% on its training rows`."""
    estimate, figures, measure = model.estimate, model.figures, model.measure
    if estimate is None or figures is None:
        return "A score on training rows flatters a model. Choose a method under Scoring for an honest one."
    if _is_exercise(model):
        # Where the classes are about even, guessing does worse than chance, which looks like a slip.
        is_odd = not model.schema.is_regression and estimate.baseline * len(model.schema.classes) < 1 - 1e-9
        is_odd &= estimate.method in (Method.FOLDS, Method.LEAVE_ONE_OUT)
        return _joined(
            _beside_guessing(model, estimate), "a row left out puts its own class in the minority" * is_odd
        )
    ends = [figure_by(measure, end) for end in figures.interval or ()]
    interval = "95% interval: {} to {}".format(*ends) if ends else None
    if not _in_plain_words(model, estimate):
        training = score_figure(model.train_score, model.schema.is_regression)
        return _joined(interval, f"{training} on its training rows")
    if measure is Measure.RMSE:
        return _joined(_beside_guessing(model, estimate), interval)
    auc = None if estimate.auc is None else text_by(Measure.AUC, estimate.auc)
    accuracy = f"accuracy {score_figure(estimate.score)}"
    if measure is Measure.AUC and model.decision.cutoff is not None and estimate.top_rows:
        # A budget gives up accuracy on purpose, so the yardstick is acting on as many rows at random.
        lift = (estimate.top_cases or 0) / estimate.top_rows
        return _joined(f"{lift:.1f} times as many as a random choice", f"{auc} {_source(estimate)}")
    if measure is Measure.AUC:
        return _joined(auc, f"accuracy {_beside_guessing(model, estimate)}")
    cost, constant = (figure_by(measure, cost) for cost in (figures.score, figures.baseline))
    return _joined(f"Cost {cost} a row against {constant}, {_source(estimate)}", auc, accuracy)
