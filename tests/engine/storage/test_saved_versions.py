"""The files in saved/ were written by the release that introduced each version. Never regenerate them."""

import json

import numpy as np
import pytest

from engine.evaluate.model import Method
from engine.evaluate.training import CHANGED_BY_HAND, REFITTED
from engine.evaluate.validation import score_rows
from engine.learn.learners import predict_proba
from engine.learn.settings import Learner
from engine.storage.saved_files import VERSION, load_model, load_project
from engine.table.cases import cases_of
from engine.table.parsing import encode_texts
from engine.table.schema import Kind
from engine.table.spelling import switch_case
from engine.tree.tree import Criterion
from tests.saved_work import SAVED, outputs_for


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_the_files_of_every_version_give_the_answers_that_were_recorded_with_them(version):
    folder = SAVED / f"version-{version}"
    texts, *records = map(json.loads, (folder / "recorded.jsonl").read_text().splitlines())
    for record, in_project in zip(records, load_project(folder / "project.treewright").models, strict=True):
        name = record["name"]
        np.testing.assert_allclose(in_project.evaluation.answers, record["test_answers"], err_msg=name)
        for model in (in_project, load_model(folder / f"{name}.json")):
            outputs = outputs_for(model, texts)
            np.testing.assert_allclose(model.decision.predict(outputs), record["answers"], err_msg=name)
            if version == 1 and model.decision.weights:  # its probabilities had the class weights in them
                outputs = outputs * model.decision.weights
                outputs /= outputs.sum(axis=1, keepdims=True)
            np.testing.assert_allclose(outputs, record["outputs"], atol=1e-9, err_msg=name)
            assert (model.estimate and model.estimate.score) == record["score"], name


def test_what_version_1_said_in_words_becomes_data():
    project = load_project(SAVED / "version-1/project.treewright")
    id3, refitted, cart, *_ = project.models
    methods = [model.estimate.method for model in (id3, refitted, cart, project.models[8])]
    assert methods == [Method.LEAVE_ONE_OUT, Method.HOLD_OUT, Method.FOLDS, Method.SECOND_FILE]
    assert ([message.code for message in refitted.estimate.messages], cart.estimate.messages) == (
        [REFITTED],
        (),
    )
    assert project.models[6].estimate.messages == (CHANGED_BY_HAND,)
    strengths = [
        (each.pruning_strength, each.ccp_alpha) for each in (project.models[4].settings, project.settings)
    ]
    assert strengths == [(0.02, 0), (0, 0.01)]
    assert load_project(SAVED / "version-1/typed-in.treewright").table.is_typed_in
    assert not project.table.is_typed_in
    assert encode_texts(project.table.column("discount").field, ["37%"]).tolist() == [37]
    assert project.models[9].settings.svm_c == 2
    assert "Many" in switch_case(project.table, "seats", merged=False).column("seats").field.levels


def test_a_version_1_model_still_predicts():
    model = load_model(SAVED / "model-1.json")
    case = {"age": "presbyopic", "prescript": "myope", "astigmatic": "yes", "tearRate": "normal"}
    outputs = predict_proba(
        model.predictor, [encode_texts(field, [case[field.name]]) for field in model.schema.features]
    )
    assert model.schema.classes[model.decision.predict(outputs)[0]] == "hard"
    assert (len(model.tree), model.settings.learner, model.estimate.baseline) == (15, Learner.ID3, 0.625)


def test_a_version_1_project_still_opens_whole():
    project = load_project(SAVED / "project-1.treewright")
    table = project.table
    assert (table.row_count, table.target, list(table.why_ignored)) == (90, "class", ["id"])
    assert {column.field.kind for column in table.columns} == set(Kind)
    assert table.column("class").field.words == ("edible", "poisonous")
    np.testing.assert_array_equal(table.column("weight").values[:3], [np.nan, 7, 24.5])
    assert (project.settings.max_features, project.validation.test_table.row_count) == ("sqrt", 20)
    assert project.kept_cases == ({"色泽": "R&D", "weight": "12.5"}, {})
    assert [model.settings.learner for model in project.models] == [
        *("id3", "cart", "cart", "c45", "sklearn", "svm", "svm", "cart", "compact")
    ]
    for model in project.models:
        evaluation = model.evaluation
        assert np.isclose(
            score_rows([model.predictor], evaluation.table, evaluation.train_rows)[0], model.train_score
        )
        if evaluation.held_out:
            outputs = predict_proba(
                model.predictor, cases_of(evaluation.test_table, model.schema, evaluation.test_rows)
            )
            np.testing.assert_allclose(outputs, evaluation.outputs, atol=1e-9)


def test_every_word_of_version_1_is_still_understood():
    assert set(Kind) >= {"numeric", "categorical", "ordered", "date"}
    assert set(Criterion) >= {"gini", "entropy", "variance"}
    assert set(Method) >= {"automatic", "hold-out", "folds", "leave-one-out", "second file", "none"}
