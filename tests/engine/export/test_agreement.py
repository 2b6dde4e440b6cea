"""Random messy tables get the same answer from the form, a file, Python, the page and each database."""

import csv
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import pytest

from engine.evaluate.model import Method, Validation
from engine.evaluate.training import train_model
from engine.export.formats import ExportOptions, export_text
from engine.learn.settings import Learner, Settings
from engine.predict.answer import answer
from engine.predict.batch import predict_file
from engine.predict.case import UserNotation, needed_inputs, read_case
from engine.storage.saved_files import load_model, save_model
from engine.table.computed import derive
from engine.table.edits import use_columns
from engine.table.reading import read_table
from engine.table.roles import with_outcome, with_target
from engine.table.weights import with_weight
from engine.tree.goal import Goal
from gui.viewer.image_files import svg_text

ROWS, CASES = 160, 30
FORMULAS = (
    "[price] / [size] ^ 2",
    "bands([size], 2, 4, 6)",
    "days([start], [end])",
    'contains([notes], "ÉTÉ")',
    "round(ln([price]) + sqrt([size] - 2), 1)",
    "dayname([start])",
    'has([travel], "bus")',
    'if([grade] = "it\'s" or [size] > 5, [price], -[size])',
    'min([size], abs([price]) / 1000, 5) * exp([member] = "yes")',
    "year([end]) + month([end]) * day([start]) - hour([end])",
    'if(isblank([price]) and not [start] < "2024-01-01", "late", [grade])',
    "max(log([size]), ([size] - 4) ^ ([size] / 2))",
    '[at] >= "12:00"',
    "floor([size] / 3)",
)
LEARNERS = (Learner.CART, Learner.C45, Learner.ID3, Learner.SKLEARN, Learner.CHAID)
GOALS = (Goal(), Goal(miss_cost=3), Goal(budget=0.3), Goal(matrix=(("yes", "no", 0.4),)))
TYPES = {
    "price": "DOUBLE",
    "size": "INTEGER",
    "start": "DATE",
    "end": "TIMESTAMP",
    "at": "TIME",
    "member": "BOOLEAN",
    **dict.fromkeys(("grade", "travel", "notes"), "TEXT"),
}


def random_row(random, is_german):
    """Each column's value as a database holds it, and as a person wrote it."""

    def pick(*choices):
        return choices[random.integers(len(choices))]

    price, size = round(float(random.normal(3000, 2500)), 2), int(random.integers(9))
    money = f"{abs(price):,.2f}".translate(str.maketrans(",.", ".,") if is_german else {})
    start = datetime(2023, 12, 1) + timedelta(days=int(random.integers(120)))
    end = start + timedelta(minutes=int(random.integers(90_000)))
    grade, member = pick("it's", "50% \\", "Élite", "=x"), pick(True, False)
    travel = pick(";", "; ").join(random.permutation(["Bus", "Minibus", "Car"])[: random.integers(1, 3)])
    notes = f"{pick('en été', 'ÉTÉ', 'in winter')} {random.integers(1000)}"
    row = {
        "price": (price, pick("({})", "-{} €").format(money) if price < 0 else pick("€", "") + money),
        "size": (size, pick("{}", "{} kg", " {}kg").format(size)),
        "start": (f"{start:%Y-%m-%d}", f"{start:%d.%m.%Y}" if is_german else f"{start:%b %d, %Y}"),
        "end": (str(end), f"{end:%Y-%m-%dT%H:%M}"),
        "at": (f"{end:%H:%M}:00", pick(f"{end:%H:%M}", f"{end:%I:%M %p}")),
        "member": (member, pick(str.lower, str.lower, str.upper)("yes" if member else "no")),
        "grade": (grade, "'=x" if grade == "=x" else grade),
        "travel": (travel, travel),
        "notes": (notes, notes),
    }
    return {name: (None, pick("", "?")) if random.random() < 0.05 else pair for name, pair in row.items()}


def write(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t").writerows([rows[0], *(row.values() for row in rows)])
    return path


@dataclass
class Trained:
    model: object  # as its file gives it back
    held: list
    written: list
    answers: list
    outputs: np.ndarray
    rules: np.ndarray  # NaN where the model blends

    def text(self, key, **options):
        return "".join(export_text(self.model, key, svg_text, options=ExportOptions(**options)))

    def check(self, place, answer, outputs):
        np.testing.assert_allclose(
            outputs, self.outputs[place], rtol=1e-9, atol=1e-6, err_msg=str(self.written[place])
        )
        assert self.model.schema.is_regression or answer == self.answers[place]


@pytest.fixture(scope="module")
def all_trained():
    return {}


@pytest.fixture(params=range(len(FORMULAS)))
def trained(request, all_trained, tmp_path):
    if request.param not in all_trained:
        all_trained[request.param] = train(request.param, tmp_path)
    return all_trained[request.param]


def train(seed, folder):
    """The target follows this seed's formula, so that the tree must use it. Its answers are a file's."""
    random, is_amount = np.random.default_rng(seed), seed in (0, 4)
    rows = [random_row(random, seed % 2) for _ in range(ROWS + CASES)]
    rows[-1]["grade"] = ("unheard of",) * 2
    held, written = ([{name: pair[side] for name, pair in row.items()} for row in rows] for side in (0, 1))

    values = derive(read_table(write(folder / "t.tsv", written[:ROWS])).table, f"made = {FORMULAS[seed]}")
    values = values.column("made").values
    halves = (values > np.nanmedian(values), values >= np.nanmedian(values))
    high = min(halves, key=lambda half: abs(half.mean() - 0.5)) ^ (random.random(ROWS) < 0.1)
    extras = {
        "w": random.integers(1, 4, ROWS) if seed % 3 else random.uniform(0.5, 2, ROWS).round(2),
        "y": (5 * high + random.random(ROWS)).round(2) if is_amount else np.where(high, "yes", "no"),
    }
    training = [
        row | {name: cells[place] for name, cells in extras.items()}
        for place, row in enumerate(written[:ROWS])
    ]
    table = derive(read_table(write(folder / "t.tsv", training)).table, f"made = {FORMULAS[seed]}")
    table = with_weight(with_target(table, "y"), "w")
    table = use_columns(table, table.positions, False)
    behind = {source.name for source in table.column("made").field.sources}
    table = use_columns(table, {"made", *TYPES} - {"notes", "travel"} - (behind if seed % 8 else set()), True)
    table = table if is_amount else with_outcome(table, "yes")
    learner = LEARNERS[seed % 5]
    settings = Settings(learner, max_depth=4, goal=Goal() if is_amount else GOALS[seed % 4])
    settings = settings if learner is Learner.CHAID else replace(settings, prune=False)
    original = train_model(table, settings, Validation(Method.NONE))
    assert "made" in [original.schema.features[column].name for column in original.tree.used_columns]
    batch = predict_file(original, write(folder / "new.tsv", written[ROWS:]))
    save_model(original, folder / "m.json")
    answers = batch.answers if is_amount else [original.schema.classes[code] for code in batch.answers]
    outputs, rules = batch.predictions.outputs, batch.predictions.rules
    return Trained(load_model(folder / "m.json"), held[ROWS:], written[ROWS:], answers, outputs, rules)


def test_the_form_and_a_file_from_the_saved_model(trained, tmp_path):
    model = trained.model
    batch = predict_file(model, write(tmp_path / "new.tsv", trained.written))
    np.testing.assert_array_equal(batch.predictions.outputs, trained.outputs)
    for place, row in enumerate(trained.written):
        texts = {f.name: UserNotation().plain(f, row[f.name]) for f in needed_inputs(model.predictor)}
        found = answer(model, read_case(model.predictor, texts))
        trained.check(place, found.text, found.outputs)


def test_python(trained):
    exec(trained.text("python"), module := {})
    assert "made" not in module["INPUTS"]
    for rows in (trained.written, trained.held):
        for place, row in enumerate(rows):
            predicted = module["predict"](row)
            trained.check(place, predicted, list(module["probabilities"](row).values()) or [predicted])
            assert module["OUTCOME"] is None or module["rate"](row) == module["probabilities"](row)["yes"]


def test_the_page(browser, trained):
    browser.open(trained.text("page"))
    shown_as = {"?": "", "'=x": "=x", "YES": "yes", "NO": "no"}  # in a list to pick from
    if trained.model.settings.learner is Learner.ID3:  # which lists the sizes too
        shown_as |= {form.format(size): str(size) for size in range(9) for form in ("{} kg", " {}kg")}
    picked = [{name: shown_as.get(text, text) for name, text in row.items()} for row in trained.written]
    for place, shown in enumerate(browser.fill(*picked)):
        if "Fill in what you know" not in shown["text"]:
            trained.check(place, shown.get("answer"), shown["outputs"])


def test_each_database(database, trained):
    """It gives NULL exactly where the model blends branches."""
    expected = [
        None if np.isnan(rule) else answer
        for rule, answer in zip(trained.rules, trained.answers, strict=True)
    ]
    assert database.answers(trained.model.tree, TYPES, [row.values() for row in trained.held]) == expected
    query = trained.text("sql", dialect=database.dialect, table="cases")
    for place, row in enumerate(database.rows(query + "ORDER BY place")):
        rule, predicted, *shares = row[1 + len(TYPES) :]
        assert rule == (None if expected[place] is None else trained.rules[place])
        if rule is not None:
            trained.check(place, predicted, shares[::-1] or [predicted])
    assert sum(answer is not None for answer in expected) > CASES / 3
