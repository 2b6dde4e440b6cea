import dataclasses
import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from engine.arrays import Floats, Ints, Mask
from engine.errors import Cancelled, UserError
from engine.evaluate.model import Model, Validation
from engine.evaluate.training import without_rows
from engine.export.privacy import handed_over
from engine.learn.settings import Settings
from engine.messages import Message
from engine.storage import saved_files
from engine.storage.checks import Damage
from engine.storage.json_text import read_array, read_json, write_json
from engine.storage.project import Project
from engine.storage.saved_files import (
    FileFormat,
    load_model,
    load_project,
    rows_inside,
    save_model,
    save_project,
)
from engine.table.edits import new_table
from engine.table.spelling import switch_case
from engine.work import NO_PROGRESS, Progress
from tests.exported import all_trees, chain, grown
from tests.saved_work import assert_same, full_project
from tests.tables import make_table


def bare(tree):
    return Model("mine", tree, Settings(), Validation(), 1.0)


def refuse(token):
    raise AssertionError(f"{token} is not JSON")


@given(tree=all_trees)
def test_any_tree_comes_back_exactly_from_strict_json(tmp_path_factory, tree):
    path = tmp_path_factory.getbasetemp() / "any.json"
    save_model(bare(tree), path)
    json.loads(path.read_text(encoding="utf-8"), parse_constant=refuse)
    assert_same(handed_over(bare(tree)), load_model(path))


def test_a_tree_2999_deep_saves_and_loads(tmp_path):
    save_model(bare(chain(2999)), tmp_path / "deep.json")
    assert load_model(tmp_path / "deep.json").tree.depth == 2999


def test_a_model_file_holds_all_of_a_model_but_its_rows_and_other_sizes(tmp_path):
    for model in full_project().models:
        save_model(model, tmp_path / "model.json")
        expected = replace(
            handed_over(without_rows(model)), validation=replace(model.validation, test_table=None)
        )
        assert_same(expected, load_model(tmp_path / "model.json"))


def test_a_model_file_does_not_grow_with_the_rows(tmp_path):
    sizes = []
    for rows in (10, 1000):
        save_model(
            bare(grown({"x": np.arange(rows) / rows, "y": sorted("ab" * (rows // 2))})), tmp_path / "m.json"
        )
        sizes.append((tmp_path / "m.json").stat().st_size)
    assert sizes[1] < sizes[0] + 50


def test_only_an_rbf_svm_owns_up_to_holding_rows():
    (rbf,) = [model for model in full_project().models if rows_inside(model)]
    assert rbf.settings.kernel == "rbf"
    assert f"holds {len(rbf.predictor.support)} training rows" in rows_inside(rbf)


def test_a_project_comes_back_whole_with_its_parts_still_shared(tmp_path):
    save_project(full_project(), tmp_path / "p.treewright")
    loaded = load_project(tmp_path / "p.treewright")
    assert_same(full_project(), loaded)
    older = loaded.models[0].evaluation.table
    assert loaded.model is loaded.models[1]
    assert loaded.model.evaluation.table is loaded.table is not older
    assert older.column("day") is loaded.table.column("day")
    assert loaded.models[4].validation == loaded.validation
    assert "GREEN" in switch_case(loaded.table, "色泽", merged=False).column("色泽").field.levels


def test_versions_of_a_table_store_each_column_once(tmp_path):
    random = np.random.default_rng(0)
    table = make_table({"x": random.random(30_000), "name": [f"n{n}" for n in range(30_000)]})
    renamed = replace(table.columns[0], field=replace(table.columns[0].field, name="z"))
    second = Validation(test_table=replace(table, columns=(renamed, table.columns[1])))
    save_project(project := Project(table, validation=second), tmp_path / "p.treewright")
    with zipfile.ZipFile(tmp_path / "p.treewright") as archive:
        assert [member.file_size for member in archive.infolist()].count(8 * 30_000) == 1
    assert_same(project, load_project(tmp_path / "p.treewright"))


@pytest.mark.parametrize("project", [Project(new_table()), Project(models=(bare(chain(3)),))])
def test_a_bare_table_or_a_bare_model_is_a_project_too(tmp_path, project):
    save_project(project, tmp_path / "p.treewright")
    assert_same(project, load_project(tmp_path / "p.treewright"))


@dataclasses.dataclass(frozen=True)
class Inner:
    mask: Mask
    rows: Floats
    codes: Ints | None = None


@dataclasses.dataclass(frozen=True)
class Outer:
    inner: tuple[Inner, ...] = ()
    limit: float = 0.5
    notes: tuple[Message, ...] = ()
    cache: int = dataclasses.field(default=0, metadata={"saved": False})


def test_any_dataclass_is_saved_by_its_annotations_and_a_missing_key_takes_its_default(tmp_path):
    file_format = FileFormat("thing", Outer, {})
    inner = Inner(np.array([True, False]), np.array([[np.nan, -np.inf], [0.1, 2]]), np.arange(50_000))
    note = Message("Few rows.", "warning", "few", values={"rows": np.int64(3), "levels": ("a", "b")})
    value = Outer((inner, replace(inner, codes=None)), np.inf, (note,), cache=7)
    write_json(file_format.write(value, NO_PROGRESS), file := io.BytesIO())
    data = read_json(file.getvalue())
    loaded = file_format.read(data, tmp_path, NO_PROGRESS)
    assert_same(value, loaded)
    assert (loaded.cache, loaded.inner[0].mask.dtype) == (0, bool)
    assert file_format.read(data | {"thing": {"unknown": 1}}, tmp_path, NO_PROGRESS) == Outer()


@pytest.mark.parametrize("odd", [0.25, np.nan, np.inf])
def test_long_lists_of_rows_come_back_whole_beside_texts_that_look_like_them(tmp_path, odd):
    file_format, random = FileFormat("thing", Outer, {}), np.random.default_rng(1)
    rows, codes = random.normal(size=(9_000, 3)), random.integers(-9, 9, (40_000, 2))
    rows[5_000, 1] = odd
    inner = Inner(np.array([True]), rows, codes)
    value = Outer((inner, inner), notes=(Message("[[" + "1],\n[" * 30_000 + "]]"),))
    write_json(file_format.write(value, NO_PROGRESS), file := io.BytesIO())
    assert_same(value, file_format.read(read_json(file.getvalue()), tmp_path, NO_PROGRESS))


@pytest.mark.parametrize("row", ["[1]", "[1,2,3]", "[1,true]", "[1,1e999]", "[1,2", "[[1,2]]", "[1,,2]"])
def test_a_faulty_row_in_a_long_list_is_damage(row):
    content = '{"rows": [' + ",\n".join([*["[1,2]"] * 30_000, row, "[1,2]"]) + "]}"
    with pytest.raises(Damage):
        read_array(read_json(content.encode())["rows"], np.float64, NO_PROGRESS)


def test_a_name_that_is_not_valid_unicode_is_still_saved(tmp_path):
    save_project(Project(replace(new_table(), name="caf\udce9.csv")), tmp_path / "p.treewright")
    assert load_project(tmp_path / "p.treewright").table.name == "caf?.csv"


def test_nothing_is_saved_that_could_not_be_opened(tmp_path, monkeypatch):
    monkeypatch.setattr(saved_files, "MOST_MODEL_BYTES", 100)
    monkeypatch.setattr(saved_files, "MOST_UNPACKED_BYTES", 100)
    with pytest.raises(UserError, match="the limit is"):
        save_model(bare(chain(3)), tmp_path / "m.json")
    with pytest.raises(UserError, match="the limit is"):
        save_project(Project(new_table()), tmp_path / "p.treewright")
    assert not list(tmp_path.iterdir())


def test_a_cancelled_save_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "p.treewright").write_text("earlier")
    reported = []
    with pytest.raises(Cancelled):
        save_project(full_project(), path, Progress(reported.append, lambda: len(reported) > 2))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
