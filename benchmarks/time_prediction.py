"""Routing many rows, predicting a large file, and the wait for an answer on the form."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QApplication
from sklearn.tree import DecisionTreeClassifier

from benchmarks.made_up import classes_of, noisy_numbers, table_of, write_mixed_table, write_numbers
from benchmarks.measure import Figure, best_time, costs, faster, seconds
from data.examples import load_example
from engine.evaluate.model import Method, Model, Validation
from engine.evaluate.training import train_model, without_rows
from engine.learn.settings import Learner, Settings
from engine.learn.warm_up import warm_up
from engine.predict.batch import predict_file
from engine.predict.case import row_texts
from engine.table.cases import cases_of
from engine.table.reading import read_table
from engine.table.table import Table
from engine.tree.routing import route
from gui import theme
from gui.prediction.case_page import _ANSWER_JOB
from gui.prediction.tab import PredictionTab
from gui.workspace import Workspace

ROWS = 1_000_000
FRAME = 0.016
CHANGES = 60


def trained(table: Table, settings: Settings) -> Model:
    return train_model(table, settings, Validation(Method.NONE))


def routing(training_rows: int, max_depth: int | None) -> Figure:
    """scikit-learn's own tree, converted, so that the two are equal. Each gets the layout that suits it."""
    x, score = noisy_numbers(training_rows)
    y = classes_of(score)
    tree = trained(table_of(x, y), Settings(Learner.SKLEARN, max_depth=max_depth)).tree
    peer = DecisionTreeClassifier(max_depth=max_depth, random_state=Settings().seed).fit(x, y)
    rows, score = noisy_numbers(ROWS, seed=1)
    assert tree is not None and len(tree) == peer.tree_.node_count
    cases, matrix = cases_of(table_of(rows, classes_of(score)), tree.schema), rows.astype(np.float32, "C")
    assert (tree.answers[route(tree, cases)] == peer.predict(matrix)).all()
    ours, theirs = (
        best_time(lambda: tree.answers[route(tree, cases)], 5),
        best_time(lambda: peer.predict(matrix), 5),
    )
    return faster(f"Route {ROWS:,} rows, {len(tree):,} nodes", ours, "scikit-learn predict", theirs, 4)


def whole_file(what: str, model: Model, path: Path) -> Iterator[Figure]:
    ours, bare = best_time(lambda: predict_file(model, path), 2), best_time(lambda: pd.read_csv(path), 2)
    peer, ratio = f"pandas.read_csv {seconds(bare)}", f"{ours / bare:.2f}x the time"
    yield Figure(f"Read and predict {what}", seconds(ours), peer, ratio)
    batch, frame, out = predict_file(model, path), pd.read_csv(path), path.with_name("out.csv")
    ours += best_time(lambda: batch.save(out), 2)
    bare += best_time(lambda: frame.to_csv(out, index=False), 1)
    yield costs("The same, and save it as CSV", ours, "pandas reads and writes it in", bare, at_most=0.3)


def whole_files(numbers: Table) -> Iterator[Figure]:
    settings = Settings(Learner.CART, max_depth=8, prune=False)
    with tempfile.TemporaryDirectory() as folder:
        model, path = trained(numbers, settings), Path(folder, "cases.csv")
        rows = noisy_numbers(ROWS, seed=1)[0].round(3)
        rows[::50, model.tree.used_columns[0] if model.tree else 0] = np.nan
        pd.DataFrame(rows, columns=[field.name for field in model.schema.features]).to_csv(path, index=False)
        yield from whole_file(f"{ROWS:,} x 20 numbers, 2% with a blank", model, path)

        write_mixed_table(path, 30_000)
        model = without_rows(trained(read_table(path).table, settings))
        write_mixed_table(path, ROWS)
        yield from whole_file(f"{ROWS:,} x 20 mixed columns, and score them", model, path)

        times = []
        for columns in (500, 2_000):
            write_numbers(path, 1_000, columns)
            model = trained(read_table(path).table, settings)
            times.append(best_time(partial(predict_file, model, path), 3))
        yield costs("Read and predict 1,000 x 2,000", times[1], "500 columns", times[0], at_most=5)


def form_change(what: str, table: Table, model: Model) -> Figure:
    """From a field's new text until the answer and the lit path are painted."""
    workspace = Workspace()
    workspace.open(table, models=[model], model=model)
    tab = PredictionTab(workspace)
    theme.apply_style(tab)
    tab.resize(1280, 720)
    tab.show()
    assert tab.pages is not None
    page = tab.pages.case_page

    def turn_while(busy: Callable[[], object]) -> None:
        QApplication.processEvents()
        while busy():
            time.sleep(0.0002)
            QApplication.processEvents()
        QApplication.processEvents()

    page.form.fill.click()
    editors, times = list(page.form.used.editors.values())[:3], []
    for row in range(1, table.row_count):
        editor = editors[row % len(editors)]
        if (text := row_texts(table, row)[editor.field.name]) != editor.text:
            turn_while(lambda: workspace.jobs.running)
            start = time.perf_counter()
            editor.line.setText(text)
            turn_while(lambda: workspace.jobs.is_running(_ANSWER_JOB))
            times.append(time.perf_counter() - start)
        if len(times) == CHANGES:
            break
    workspace.jobs.close()
    median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    spread = f"{seconds(median)} (95% within {seconds(slow)})"
    return Figure(f"Answer a form change, {what}", spread, goal="≤ 16 ms", met=slow <= FRAME)


def run(tables: Path | None) -> Iterator[Figure]:
    warm_up()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    theme.install(application)
    mushrooms = load_example("mushrooms").table
    yield form_change("mushrooms", mushrooms, trained(mushrooms, Settings(Learner.CART)))
    x, score = noisy_numbers(30_000)
    noisy = table_of(x, classes_of(score))
    large = trained(noisy, Settings(Learner.CART, prune=False))
    yield form_change(f"{len(large.tree or ()):,} nodes", noisy, large)
    yield routing(20_000, 6)
    yield routing(20_000, None)
    yield from whole_files(noisy)
