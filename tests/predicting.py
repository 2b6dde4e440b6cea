"""Models and files for the tests of prediction."""

import csv

from data.examples import load_example
from engine.evaluate.model import Method, Model, Validation
from engine.evaluate.training import train_model
from engine.io.cells import Cells
from engine.learn.settings import Learner, Settings
from engine.predict.answer import answer
from engine.predict.case import read_case
from tests.tables import make_table


def trained(table, learner=Learner.CART, **settings):
    """An unpruned model of every row, from a table or from {name: cells}."""
    table = make_table(table) if isinstance(table, dict) else table
    return train_model(table, Settings(learner, prune=False, **settings), Validation(Method.NONE))


def example_model(key, learner=Learner.ID3, **settings):
    return trained(load_example(key).table, learner, **settings)


def bare_model(predictor):
    """As a model file gives it: no table behind it."""
    return Model("model", predictor, Settings(), Validation(), 1.0)


def ask(model, texts):
    return answer(model, read_case(model.predictor, texts))


def write_file(path, rows):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(rows)
    return path


def result_rows(batch):
    columns = [
        part.tolist() if isinstance(part := cells[:], Cells) else list(part) for cells in batch.columns
    ]
    return [dict(zip(batch.header, row, strict=True)) for row in zip(*columns, strict=True)]
