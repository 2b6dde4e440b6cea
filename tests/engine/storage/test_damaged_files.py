import io
import json
import os
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

from engine.errors import UserError
from engine.evaluate.diagnostics import diagnose
from engine.evaluate.headline import headline
from engine.export.portable import python_text
from engine.export.text_forms import rules_text
from engine.learn.learners import predict_proba
from engine.predict.answer import answer
from engine.predict.case import read_case
from engine.storage import saved_files
from engine.storage.saved_files import VERSION, load_model, load_project, save_model
from engine.table.cases import cases_of
from engine.table.schema import BLANK, NEW
from engine.table.summary import describe
from engine.tree.routing import route

SAVED = Path(__file__).parent / "saved"
MODEL, PROJECT = SAVED / "model-1.json", SAVED / "project-1.treewright"
EFFORT = int(os.environ.get("TREEWRIGHT_FUZZ", "1"))
ODD = (
    None,
    True,
    -1,
    -2,
    0,
    1,
    2,
    3,
    99,
    2**31,
    2**70,
    0.5,
    -1e308,
    1e308,
    "",
    "inf",
    "-inf",
    "x",
    "\ud800",
    "date",
)


def refusal(load, path):
    with pytest.raises(UserError) as caught:
        load(path)
    return str(caught.value)


def edited_model(tmp_path, **changes):
    data = json.loads(MODEL.read_bytes())
    tree = data["model"]["predictor"]["tree"]
    for key, (place, value) in changes.items():
        tree[key][place] = value
    (path := tmp_path / "m.json").write_text(json.dumps(data))
    return path


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "m.json is empty."),
        (b"a,b\n1,2\n", "m.json is not a Treewright model file."),
        (b'{"format": "other", "version": 1}', "m.json is not a Treewright model file."),
        (b"\x80\x04cos\nsystem\n.", "m.json is not a Treewright model file."),
        (b'{"format": "treewright-model", "version": 3}', "saved by a newer Treewright (format 3;"),
        (b'{"format": "treewright-model", "version": NaN}', "its JSON cannot be read"),
        (b'{"format": "treewright-model", "version": 1}', "lacks a part that every file of version 1 has"),
        (b'{"format": "treewright-model", "version": 2}', "is damaged: schemas is not a list."),
        (b'{"format": ' + b"[" * 100_000, "nested too deeply"),
        (b'{"format": ' + b"9" * 5000 + b"}", "out of range"),
        (b'{"format": "\xff"}', "UTF-8"),
        (MODEL.read_bytes()[:900], "was truncated"),
    ],
    ids=range(12),
)
def test_a_file_that_is_no_model_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "m.json").write_bytes(content)
    assert cause in refusal(load_model, tmp_path / "m.json")


@pytest.mark.parametrize("load", [load_model, load_project])
def test_a_missing_file_or_a_folder_is_named(tmp_path, load):
    with pytest.raises(FileNotFoundError) as missing:  # each system has its own words for it
        (tmp_path / "gone").stat()
    assert refusal(load, tmp_path / "gone") == f"Cannot open gone: {missing.value.strerror}."
    assert refusal(load, tmp_path).endswith("is not a file.")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"column": (0, 4)}, "splits on a column that it lacks"),
        ({"column": (0, -1)}, "has a leaf with children"),
        ({"child_count": (0, 3)}, "has more or fewer children than nodes"),
        ({"child_count": (slice(2), [0, 4])}, "has a node that the root does not lead to"),
        ({"blank_branch": (0, 2)}, "names a branch that it lacks"),
        ({"other_branch": (0, -2)}, "names a branch that it lacks"),
        ({"level_codes": (1, 2)}, "lists a level that its column lacks"),
        ({"level_codes": (1, 0)}, "lists levels out of order"),
        ({"level_branches": (0, 2)}, "sends a level down no branch"),
        ({"level_count": (0, 3)}, "has level lists of the wrong length"),
        ({"threshold": (slice(1), [])}, "has lists of different lengths"),
        ({"stats": (1, [1.0, None, 1.0])}, "has an impossible count of rows"),
        ({"stats": (1, [90.0, 0.0, 0.0])}, "has a split whose branches do not add up"),
    ],
)
def test_a_tree_that_would_mislead_the_kernels_is_refused(tmp_path, changes, cause):
    assert f"model.predictor.tree {cause}" in refusal(load_model, edited_model(tmp_path, **changes))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"is_regression": True}, "does not suit its target"),
        ({"outcome": 3}, "names a class that it lacks"),
        ({"tie_order": [0, 0, 1]}, "does not order each class once"),
        ({"weights": [1, 2]}, "has the wrong number of weights"),
        ({"weights": [1, 2, None]}, "has an impossible weight"),
        ({"matrix": [[0, 1, 1], [1, 0], [1, 1, 0]]}, "has a matrix of the wrong shape"),
        ({"cutoff": 0.5}, "has an impossible cut-off"),
    ],
)
def test_a_decision_rule_that_does_not_fit_the_classes_is_refused(tmp_path, changes, cause):
    save_model(load_model(MODEL), path := tmp_path / "m.json")
    data = json.loads(path.read_bytes())
    data["model"]["predictor"]["tree"]["decision"] |= changes
    path.write_text(json.dumps(data))
    assert f"model.predictor.tree.decision {cause}" in refusal(load_model, path)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    path.write_bytes(buffer.getvalue())
    return path


def test_a_file_that_is_no_project_is_refused_with_the_cause(tmp_path, monkeypatch):
    path, members = tmp_path / "p.treewright", members_of(PROJECT)
    assert refusal(load_project, MODEL) == "model-1.json is not a Treewright project file."
    assert "not a Treewright project" in refusal(load_project, zipped(path, {"xl/workbook.xml": b""}))
    newer = {"project.json": b'{"format": "treewright-project", "version": 7}'}
    assert "newer Treewright (format 7;" in refusal(load_project, zipped(path, newer))
    assert "which is missing" in refusal(
        load_project, zipped(path, {"project.json": members["project.json"]})
    )
    assert "does not match the size" in refusal(load_project, zipped(path, members | {"lists/0.bin": b"1"}))
    assert "packed in an unknown way" in refusal(load_project, zipped(path, members, zipfile.ZIP_BZIP2))
    path.write_bytes(PROJECT.read_bytes()[:-200])
    assert "cut short" in refusal(load_project, path)
    monkeypatch.setattr(saved_files, "MOST_UNPACKED_BYTES", 2_000_000)
    bomb = zipped(path, members | {"more": bytes(3_000_000)}, zipfile.ZIP_DEFLATED)
    assert refusal(load_project, bomb) == "p.treewright unpacks to 3 MB; the limit is 2 MB."


def damage_data(data, chance):
    """Change, drop or repeat one value, found by a random walk from the top."""
    holder = data
    while True:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (holder[key] and isinstance(holder[key], dict | list)) or chance.random() < 0.05:
            break
        holder = holder[key]
    how = chance.random()
    if how < 0.1:
        del holder[key]
    elif how < 0.2 and isinstance(holder, list):
        holder.append(holder[key])
    elif how < 0.6 and type(holder[key]) is int:
        holder[key] += chance.choice([-1, 1])
    else:
        holder[key] = chance.choice([*ODD, [], {}, [[]]])


def damaged_bytes(content, chance):
    at = chance.randrange(len(content) or 1)
    return content[:at] + chance.randbytes(chance.choice([1, 1, 1, 4])) + content[at + 1 :]


def use_model(model):
    """All that loads must work."""
    values = {
        True: lambda field: [BLANK, NEW, len(field.levels) - 1],
        False: lambda field: [np.nan, -1e9, 20.0],
    }
    cases = [np.array(values[field.has_levels](field)) for field in model.schema.features]
    assert np.isfinite(predict_proba(model.predictor, cases)).all()
    assert headline(model) and answer(model, read_case(model.predictor, {})).outputs.size
    diagnose(model)
    if model.tree:
        assert route(model.tree, cases).max() < len(model.tree)
        assert "".join(rules_text(model.tree)) and "".join(python_text(model.tree))
    if model.evaluation:
        predict_proba(
            model.predictor, cases_of(model.evaluation.test_table, model.schema, model.evaluation.test_rows)
        )


def survives(load, path):
    try:
        return load(path)
    except UserError as error:
        assert str(error).isprintable() and len(str(error)) < 300, error
        return None


def test_any_damage_to_a_model_gives_a_working_model_or_a_clear_error(tmp_path):
    path, chance, loaded = tmp_path / "m.json", random.Random(1), 0
    for original in sorted(SAVED.glob("version-*/*.json")):
        content = original.read_bytes()
        for attempt in range(20 * EFFORT):
            data = json.loads(content)
            damage_data(
                chance.choice([data, data["schemas"], data["model"], data["model"]["predictor"]]), chance
            )
            path.write_bytes(json.dumps(data).encode() if attempt % 5 else damaged_bytes(content, chance))
            if model := survives(load_model, path):
                use_model(model)
                loaded += 1
    assert loaded


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_any_damage_to_a_project_gives_a_working_project_or_a_clear_error(tmp_path, version):
    path, chance, loaded = tmp_path / "p.treewright", random.Random(2), 0
    original = SAVED / f"version-{version}/project.treewright"
    content, members = original.read_bytes(), members_of(original)
    for attempt in range(75 * EFFORT):
        if attempt % 4 == 0:
            start = chance.choice([0, content.index(b"PK\x01\x02")])  # anywhere, or in the zip's own index
            path.write_bytes(content[:start] + damaged_bytes(content[start:], chance))
        elif attempt % 4 == 1:
            name = chance.choice(list(members))
            zipped(path, members | {name: damaged_bytes(members[name], chance)})
        else:
            data = json.loads(members["project.json"])
            damage_data(
                chance.choice([data, data["columns"], chance.choice(data["models"])["trial"]]), chance
            )
            zipped(path, members | {"project.json": json.dumps(data)})
        if project := survives(load_project, path):
            loaded += 1
            assert project.table is None or describe(project.table, {})
            for model in project.models:
                use_model(model)
    assert loaded
