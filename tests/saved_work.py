"""A project that uses every part of the formats, and a way to compare what comes back.

`python -m tests.saved_work` saves it as the current version's test files. Run that only before the
version is released.
"""

import dataclasses
import json
import shutil
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from engine.evaluate.model import Method, Validation
from engine.evaluate.training import refit, rescore, train_model
from engine.explain.marks import Mark
from engine.io.cells import Cells
from engine.learn.learners import predict_proba
from engine.learn.settings import Learner, Settings
from engine.predict.case import InputColumn
from engine.storage.project import Project
from engine.storage.saved_files import VERSION, save_model, save_project
from engine.table.codebook import parse_codebook, with_codebook
from engine.table.computed import derive
from engine.table.edits import keep_rows, use_columns, with_columns
from engine.table.entry import fill_cells
from engine.table.reading import read_pasted
from engine.table.roles import with_outcome
from engine.table.schema import Kind
from engine.table.table import Column
from engine.table.weights import with_weight
from engine.tree.goal import Goal
from engine.tree.shaping import cut

SAVED = Path(__file__).parent / "engine/storage/saved"


def first_table():
    lines = ["id;色泽;size;weight;day;grade;count;class"]
    for row in range(90):
        colour = ["Green", "GREEN", "R&D", "NA", "it's"][row * 7 % 5]
        weight = "NA" if row % 11 == 0 else f"{row * 37 % 50},5"
        answer = "p" if (row % 3 == 0) != (row * 37 % 50 > 30) or row % 11 == 0 else "e"
        lines.append(
            f"{row + 1};{colour};{'SML'[row % 3]};{weight};{13 + row % 15}/02/2024;"
            f"{row % 4};{1 + row % 7};{answer}"
        )
    table = read_pasted("\n".join(lines)).table
    size, target = table.column("size"), table.column("class")
    ordered = Column(replace(size.field, kind=Kind.ORDERED), size.values)
    table = derive(use_columns(table, ["count"], False), 'load = if([size] = "L", 0, [weight] / 2)')
    return with_columns(
        table, [ordered, with_codebook(target, parse_codebook("edible=e, poisonous=p", target.field))]
    )


@cache
def full_project():
    before = first_table()
    table = fill_cells(before, np.array([1]), ["weight"], "7")
    held_out = Validation(Method.HOLD_OUT)
    second_file = Validation(Method.SECOND_FILE, test_table=keep_rows(table, np.arange(20)))
    cart = train_model(table, Settings(Learner.CART, prune=False, class_weights=(("p", 2.0),)), held_out)
    counted = with_weight(with_outcome(table, "p"), "count")
    goal = Goal(miss_cost=3, budget=0.4, tie_order=("p",))
    models = (
        train_model(before, Settings(Learner.ID3), Validation(folds=3)),
        cart,
        rescore(cart, cut(cart.tree, cart.tree.node_depth == 2)),
        refit(train_model(table, Settings(Learner.C45), held_out)),
        train_model(table, Settings(Learner.SKLEARN, max_features=0.5, max_depth=3), second_file),
        train_model(table, Settings(Learner.SVM), held_out),
        train_model(table, Settings(Learner.SVM, kernel="rbf"), held_out),
        train_model(
            replace(table, target="weight"),
            Settings(Learner.CART, prune=False, max_depth=2),
            Validation(Method.NONE),
        ),
        train_model(table, Settings(Learner.COMPACT), held_out),
        train_model(counted, Settings(Learner.CHAID, goal=goal), Validation(Method.FOLDS, folds=3)),
        train_model(
            use_columns(counted, ["size", "weight", "grade"], False),
            Settings(Learner.CART, prune=False, max_depth=3, goal=Goal(matrix=(("p", "e", 4.0),))),
            held_out,
        ),
    )
    cases = ({"色泽": "R&D", "weight": "12.5"}, {})
    marks = (Mark(1, "every row", "", "size", True), Mark(1, "size is S", "gain", "0.2", False, "day", "day"))
    settings = Settings(Learner.SKLEARN, max_features="sqrt")
    return Project(table, settings, second_file, models, cart, cases, marks)


def saved_fields(kind):
    return {field.name for field in dataclasses.fields(kind) if field.metadata.get("saved", True)}


def assert_same(ours, theirs, place="value"):
    """Equal in every field of every dataclass, so a field that a format drops is noticed."""
    if dataclasses.is_dataclass(ours):
        assert type(ours) is type(theirs), place
        for name in saved_fields(type(ours)):
            assert_same(getattr(ours, name), getattr(theirs, name), f"{place}.{name}")
    elif isinstance(ours, np.ndarray):
        assert ours.size == theirs.size == 0 or np.array_equal(ours, theirs, equal_nan=True), place
    elif isinstance(ours, tuple | list):
        assert len(ours) == len(theirs), place
        for position, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{place}.{position}")
    else:
        assert (dict(ours) if isinstance(ours, Mapping) else ours) == theirs, place


def outputs_for(model, texts):
    """The model's outputs for cases given as a list of texts for each column name."""

    def original(field):
        return InputColumn.of(field, Cells.of(texts[field.name]))

    cases = [InputColumn.read(field, original).values for field in model.schema.features]
    return predict_proba(model.predictor, cases)


def record_version(folder):
    """Save the full project and each of its models. In recorded.jsonl, put cases and each model's answers."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    project = full_project()
    save_project(project, folder / "project.treewright")
    texts = {
        column.name: [*map(column.field.show, column.values[:20].tolist()), ""]
        for column in project.table.columns
    }
    records = [texts]
    for position, model in enumerate(project.models):
        name = f"{position}-{model.settings.learner}"
        save_model(model, folder / f"{name}.json")
        outputs = outputs_for(model, texts)
        records.append(
            {
                "name": name,
                "answers": model.decision.predict(outputs).tolist(),
                "outputs": outputs.round(10).tolist(),
                "test_answers": model.evaluation.answers.tolist(),
                "score": model.estimate and model.estimate.score,
            }
        )
    (folder / "recorded.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


if __name__ == "__main__":
    record_version(SAVED / f"version-{VERSION}")
