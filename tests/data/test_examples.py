import pytest

from data.examples import EXAMPLES, load_example
from engine.explain.gains import column_gains
from engine.table.summary import describe
from tests.reading import told

CLASSES = {
    "loan": {"no": 6, "yes": 9},
    "lenses": {"hard": 4, "no lenses": 15, "soft": 5},
    "tennis": {"no": 5, "yes": 9},
    "restaurant": {"no": 6, "yes": 6},
    "borrowers": {"no": 7, "yes": 3},
    "hours": {
        "23": 1,
        "25": 1,
        "30": 2,
        "35": 1,
        "38": 1,
        "43": 1,
        "44": 1,
        "45": 1,
        "46": 2,
        "48": 1,
        "52": 2,
    },
    "lending": {"bad": 517, "good": 9340},
    "mushrooms": {"edible": 4208, "poisonous": 3916},
    "penguins": {"Adelie": 152, "Chinstrap": 68, "Gentoo": 124},
    "iris": {"setosa": 50, "versicolor": 50, "virginica": 50},
}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.key)
def test_each_example_has_its_published_classes_and_a_credit(example):
    table = load_example(example.key).table
    assert describe(table, {})["columns"][table.positions[table.target]]["values"] == CLASSES[example.key]
    assert example.shape == f"{table.row_count:,} rows"
    assert not table.ignored
    assert f"`{example.path.name}`" in example.path.with_name("SOURCES.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("key", "gains"),
    [
        ("loan", [0.083, 0.324, 0.420, 0.363]),
        ("lenses", [0.039, 0.040, 0.377, 0.549]),
        ("restaurant", [0, 0, 0.021, 0.196, 0.541, 0.196, 0.021, 0.021, 0, 0.208]),
        ("tennis", [0.247, 0.029, 0.152, 0.048]),
    ],
)
def test_the_textbook_tables_give_the_textbook_gains(key, gains):
    assert [round(gain, 3) for gain, _ in column_gains(load_example(key).table).values()] == gains


def test_mushrooms_and_lenses_say_that_they_are_for_teaching():
    mushrooms = load_example("mushrooms")
    assert "not for foraging" in told(mushrooms.table)
    assert "not for prescribing" in told(load_example("lenses").table)
    assert mushrooms.table.column("stalk-root").is_blank.sum() == 2480
    assert not mushrooms.validation.shuffled
