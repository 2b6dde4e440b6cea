"""Saving and opening a large project, and saving and exporting a large tree."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.made_up import classes_of, noisy_numbers, table_of
from benchmarks.measure import Figure, best_time, seconds
from engine.evaluate.model import Method, Validation
from engine.evaluate.training import train_model
from engine.export.formats import EXPORTS, export_text
from engine.learn.settings import Settings
from engine.storage.model_file import load_model, save_model
from engine.storage.project import Project
from engine.storage.project_file import load_project, save_project
from gui.viewer.image_files import svg_text


def run(tables: Path | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        for rows in (100_000, 1_000_000):
            yield from _project(rows, Path(folder, "large.treewright"))
        yield from _tree(Path(folder, "large.json"))


def _sized(time_taken: float, path: Path) -> str:
    return f"{seconds(time_taken)}, {path.stat().st_size / 1e6:,.1f} MB"


def _project(rows: int, path: Path) -> Iterator[Figure]:
    x, score = noisy_numbers(rows)
    table = table_of(x.round(3), classes_of(score))
    model = train_model(table, Settings(prune=False, max_depth=4), Validation())
    saving = best_time(lambda: save_project(Project(table, models=(model,), model=model), path), 1)
    yield Figure(f"Save a project of {rows:,} x 20 numbers", _sized(saving, path))
    yield Figure(
        f"Open a project of {rows:,} x 20 numbers", seconds(best_time(lambda: load_project(path), 1))
    )


def _tree(path: Path) -> Iterator[Figure]:
    x, score = noisy_numbers(50_000)
    model = train_model(table_of(x, classes_of(score, 26)), Settings(prune=False), Validation(Method.NONE))
    size = f"{len(model.tree or ()):,} nodes and 26 classes"
    yield Figure(f"Save a model of {size}", _sized(best_time(lambda: save_model(model, path), 1), path))
    yield Figure(f"Open a model of {size}", seconds(best_time(lambda: load_model(path), 1)))
    for form in EXPORTS:
        taken = best_time(partial(export_text, model, form.key, svg_text), 1)
        yield Figure(f"Export {size}: {form.title}", seconds(taken))
