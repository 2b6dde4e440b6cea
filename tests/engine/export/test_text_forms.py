import ast
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given

from data.examples import load_example
from engine.errors import UserError
from engine.export.dot import dot_text
from engine.export.text_forms import DEEPEST, dictionary_text, rules_text
from engine.learn.learners import fit
from engine.learn.settings import Learner, Settings
from tests.exported import HOSTILE, all_trees, chain, grown
from tests.random_trees import AWKWARD


@pytest.fixture(scope="module")
def loan():
    table = load_example("loan").table
    return fit(table, table.labelled_rows, Settings(Learner.ID3)).predictor


def test_the_loan_dictionary_is_the_textbooks(loan):
    assert (
        "".join(dictionary_text(loan))
        == "{'owns house': {'no': {'has job': {'no': 'no', 'yes': 'yes'}}, 'yes': 'yes'}}\n"
    )


def leaves_of(nested):
    if not isinstance(nested, dict):
        return [nested]
    (branches,) = nested.values()
    return [leaf for below in branches.values() for leaf in leaves_of(below)]


@given(all_trees)
def test_a_dictionary_reads_back_with_every_leaf_in_order(tree):
    answers = [tree.answers[node] for node in tree.walk() if tree.is_leaf[node]]
    expected = answers if tree.schema.is_regression else [tree.schema.classes[code] for code in answers]
    assert leaves_of(ast.literal_eval("".join(dictionary_text(tree)))) == expected


def test_a_dictionary_is_as_deep_as_python_reads():
    assert len(leaves_of(ast.literal_eval("".join(dictionary_text(chain(DEEPEST)))))) == DEEPEST + 1
    with pytest.raises(UserError, match="100 levels deep"):
        "".join(dictionary_text(chain(DEEPEST + 1)))


def test_the_loan_rules(loan):
    assert "".join(rules_text(loan)).split("\n\n") == [
        "3 rules for loan, from 15 training rows",
        "Rule 1\n  IF   owns house is no\n  AND  has job is no\n  THEN loan is no  (6 of 6)",
        "Rule 2\n  IF   owns house is no\n  AND  has job is yes\n  THEN loan is yes  (3 of 3)",
        "Rule 3\n  IF   owns house is yes\n  THEN loan is yes  (6 of 6)\n",
    ]


def test_one_leaf_is_one_rule():
    assert "ALWAYS y is a  (2 of 2)" in "".join(rules_text(grown({"x": [1, 2], "y": ["a", "a"]})))


def test_dot_has_each_node_and_a_labelled_edge_into_it(loan):
    lines = "".join(dot_text(loan)).splitlines()
    edges = [line.split(" [")[0].strip() for line in lines if " -> " in line]
    assert edges == ["0 -> 1", "0 -> 2", "1 -> 3", "1 -> 4"]
    assert "<b>owns house</b>" in next(line for line in lines if line.startswith("\t0 ["))
    assert ">yes<" in next(line for line in lines if "0 -> 2" in line)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_draws_every_word_literally():
    words = [word for word in (*AWKWARD, *HOSTILE, "]", "[kg]]") if word.isprintable() and len(word) < 22]
    source = "".join(dot_text(grown({"a\\n <b>": words, "y": [f"{word}!" for word in words]}, Learner.ID3)))
    drawn = subprocess.run(["dot", "-Tsvg"], input=source.encode(), capture_output=True, check=True).stdout
    texts = {element.text for element in ElementTree.fromstring(drawn).findall(".//{*}text")}
    assert {"a\\n <b>", *words, *(f"{word}!" for word in words)} <= texts
