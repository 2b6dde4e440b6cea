"""Public tables, read from the folder given with --tables."""

from pathlib import Path

from engine.table.reading import read_table
from engine.table.roles import with_target
from engine.table.table import Table

# The file, and the position of its target.
FILES = {
    "mushrooms": ("mushrooms.csv", 0),
    "car": ("car.data", -1),
    "nursery": ("nursery.data", -1),
    "tic-tac-toe": ("tic-tac-toe.data", -1),
    "house-votes": ("house-votes-84.data", 0),
    "german": ("german.csv", -1),
    "bank": ("bank.csv", -1),
    "winequality-red": ("winequality-red.csv", -1),
    "titanic": ("titanic_train.csv", 1),
    "diabetes": ("diabetes.arff", -1),
    "segment": ("segment-challenge.arff", -1),
    "glass": ("glass.arff", -1),
    "adult": ("adult.data", -1),
    "letter": ("letter-recognition.data", 0),
    "heart": ("heart_disease.tab", -1),
    "ecoli": ("ecoli.data", -1),
    "zoo": ("zoo.tab", -1),
    "iris": ("iris.arff", -1),
    "labor": ("labor.arff", -1),
    "sleep": ("Sleep_health_and_lifestyle_dataset.csv", -1),
}


def public_table(folder: Path, name: str) -> Table:
    file, target = FILES[name]
    table = read_table(folder / file).table
    return with_target(table, table.columns[target].name)
