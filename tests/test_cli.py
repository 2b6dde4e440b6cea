import csv
import io
import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import cli
from data.examples import EXAMPLES

ROOT = Path(__file__).parents[1]
TABLES = {example.key: example.path for example in EXAMPLES}


@pytest.fixture
def run(capsys):
    def call(*arguments, status=0):
        assert cli.main([str(argument) for argument in arguments]) == status
        return capsys.readouterr()

    return call


@pytest.fixture
def facts(run):
    return lambda *arguments: json.loads(run(*arguments, "--json").out)


@pytest.fixture
def model(run, tmp_path):
    run("train", TABLES["lenses"], "--save", tmp_path / "model.json")
    return tmp_path / "model.json"


def test_describe_gives_the_textbook_gains(run, facts):
    table = facts("describe", TABLES["loan"])
    assert (table["rows"], table["target"]) == (15, "loan")
    assert [round(column["gain"], 3) for column in table["columns"][:4]] == [0.083, 0.324, 0.420, 0.363]
    assert table["columns"][4]["values"] == {"no": 6, "yes": 9}
    assert "owns house  categorical  feature       0         2  0.4200" in run("describe", TABLES["loan"]).out


def test_options_override_how_a_table_is_read(facts, tmp_path):
    (path := tmp_path / "t.txt").write_bytes("title\n1,5|7|sí\n2,5|8|no\n".encode("cp1252"))
    options = ["--encoding", "cp1252", "--separator", "|", "--decimal", ",", "--skip-rows", 1, "--no-header"]
    table = facts("describe", path, *options, "--categorical", "column 2", "--ignore", "column 1")
    assert [(column["kind"], column["values"]) for column in table["columns"]] == [
        ("numeric", {"1.5": 1, "2.5": 1}),
        ("categorical", {"7": 1, "8": 1}),
        ("categorical", {"no": 1, "sí": 1}),
    ]
    assert table["columns"][0]["role"] == "ignored"


def test_train_reports_the_tree_and_its_scores(run, facts):
    tree = facts("train", TABLES["lenses"], "--learner", "id3", "--holdout", 0)
    keys = ("nodes", "leaves", "depth", "root", "train_accuracy", "test_accuracy")
    assert [tree[key] for key in keys] == [15, 9, 4, "tearRate", 1, None]
    assert tree["fit_seconds"] > 0
    assert "tearRate is reduced: no lenses (12 of 12)" in run("train", TABLES["lenses"]).out


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], {"learner": "compact", "train_rows": 100, "test_rows": 50}),
        (["--max-leaves", 3], {"learner": "compact", "leaves": 3}),
        (["--max-leaves", 50], {"learner": "cart"}),
        (["--prune", "cv"], {"learner": "cart"}),
        (["--confidence", 0.1], {"learner": "cart"}),
        (["--learner", "c45", "--criterion", "sd"], {"learner": "c45"}),
        (["--criterion", "entropy"], {"learner": "cart"}),
        (["--search", "depth"], {"learner": "cart", "judged_by": "accuracy"}),
        (["--holdout", 0.2, "--max-depth", 1], {"test_rows": 30, "depth": 1}),
        (["--folds", 5, "--max-leaves", 2], {"scored_on": "5-fold cross-validation", "leaves": 2}),
        (["--holdout", 0, "--prune", "none"], {"train_rows": 150, "train_accuracy": 1}),
        (["--test", TABLES["iris"], "--prune", "none"], {"test_rows": 150, "test_accuracy": 1}),
        (["--learner", "svm"], {"nodes": None, "root": None}),
    ],
)
def test_train_options(facts, options, expected):
    assert expected.items() <= facts("train", TABLES["iris"], *options).items()


@pytest.mark.parametrize("options", [[], ["--holdout", 0], ["--outcome", "virginica"]])
def test_the_training_score_is_printed_once(run, options):
    summary = run("train", TABLES["iris"], "--learner", "cart", *options).out.split("\n\n")[0]
    assert len(re.findall(r"% on (?:its|them|\d+ training)", summary)) == 1


def test_an_option_that_the_default_learner_ignores_is_named(run):
    assert "CART ignores --alpha" in run("train", TABLES["iris"], "--alpha", 0.01).err
    assert not run("train", TABLES["iris"], "--alpha", 0.01, "--learner", "cart").err


def test_a_number_is_scored_by_its_error(run, facts):
    name = facts("describe", TABLES["iris"])["columns"][0]["name"]
    scores = facts("train", TABLES["iris"], "--target", name)
    assert scores["test_accuracy"] is None
    assert 0 < scores["test_rmse"] < scores["baseline_rmse"]
    assert "is an amount" in run("train", TABLES["iris"], "--target", name, "--miss-cost", 3, status=2).err


def test_the_search_trains_the_best_depth(facts):
    tree = facts("train", TABLES["iris"], "--search", "depth", "--prune", "none")
    assert [point["max_depth"] for point in tree["search"]][:3] == [1, 2, 3]
    assert tree["depth"] == max(tree["search"], key=lambda point: round(point["cv_accuracy"], 9))["max_depth"]


def test_predict_prints_the_input_and_the_answers(run, model, tmp_path):
    (cases := tmp_path / "cases.csv").write_text(
        "tearRate,id,astigmatic,prescript,age\nnormal,007,yes,myope,young\n"
    )
    printed = run("predict", model, cases).out
    (row,) = csv.DictReader(io.StringIO(printed))
    assert (row["id"], row["prediction"], row["probability of hard"]) == ("007", "hard", "1")
    assert not run("predict", model, cases, "--output", tmp_path / "out.csv").out
    assert (tmp_path / "out.csv").read_bytes().decode() == printed


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.png", b"\x89PNG"),
        ("a.svg", b"<svg"),
        ("a.PDF", b"%PDF"),
        ("a.dot", b"digraph"),
        ("a.txt", b"9 rules"),
        ("a.py", b'"""A decision tree'),
        ("a.sql", b"CASE"),
        ("a.html", b"<!DOCTYPE html>"),
    ],
)
def test_export_goes_by_the_ending(qapp, run, model, tmp_path, name, start):
    run("export", model, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_project_serves_as_a_model(run, tmp_path):
    project = ROOT / "tests/engine/storage/saved/project-1.treewright"
    run("export", project, tmp_path / "a.txt", "--format", "dictionary")
    assert "'poisonous'" in (tmp_path / "a.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("describe missing.csv", "Cannot open missing.csv"),
        ("describe t.csv --target nope", "no column named “nope”"),
        ("describe t.csv --ignore nope", "no column named “nope”"),
        ("describe t.csv --separator ab", "one character"),
        ("describe t.csv --encoding klingon", "klingon"),
        ("describe t.csv --header-rows 0", "from 1 to"),
        ("describe t.csv --skip-rows 99999999999999999999", "from 0 to"),
        ("train t.csv --derive x=[age] --numeric x", "no column named “x”"),
        ("train t.csv --time=", "no column named “”"),
        ("train", "required: TABLE"),
        ("train t.csv --learner magic", "invalid choice: 'magic'"),
        ("train t.csv --max-depth -1", "Maximum depth must be at least 0"),
        ("train t.csv --holdout 1.5", "share held out"),
        ("train t.csv --holdout nan", "share held out"),
        ("train t.csv --folds 1", "Folds must be"),
        ("train t.csv --ignore loan", "is the column to predict"),
        ("train t.csv --regression", "needs a numeric target"),
        ("train t.csv --save nowhere/m.json", "Cannot save m.json"),
        ("train t.csv --save t.csv", "is being read by this command"),
        ("predict t.csv t.csv", "not a Treewright model"),
        ("predict model.json t.csv", "tearRate"),
        ("export model.json a.doc", "end it with one of"),
    ],
)
def test_an_error_is_one_line_and_status_2(run, model, monkeypatch, arguments, cause):
    monkeypatch.chdir(model.parent)
    shutil.copy(TABLES["loan"], "t.csv")
    printed = run(*arguments.split(), status=2)
    assert not printed.out
    assert cause in printed.err
    assert printed.err.count("\n") == 1


def test_the_help_names_every_subcommand_without_loading_the_engine():
    script = "import cli, sys; cli.main(['--help']); assert not {'numpy', 'PySide6'} & set(sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, check=True).stdout
    assert set(printed.decode().split()) >= set(cli.SUBCOMMANDS)


def test_scikit_learn_keeps_quiet_about_many_classes(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("x,class\n" + "".join(f"{row / 2},kind {row % 20}\n" for row in range(30)))
    command = [
        sys.executable,
        "main.py",
        "train",
        table,
        "--target=class",
        "--learner=sklearn",
        "--holdout=0",
    ]
    assert not subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stderr


def test_a_date_that_reads_two_ways_is_named_when_training_and_settled_when_predicting(run, tmp_path):
    table, cases, model = tmp_path / "table.csv", tmp_path / "cases.csv", tmp_path / "model.json"
    table.write_text("day,y\n" + "01/02/2024,early\n03/07/2024,late\n" * 4)
    assert "Warning: In “day”, “01/02/2024”" in run("train", table, "--json").err
    assert not run("train", table, "--day-first", "--save", model).err
    cases.write_text("day\n02/08/2024\n07/25/2024\n")
    assert "--no-day-first" in run("predict", model, cases, status=2).err
    rows = csv.DictReader(io.StringIO(run("predict", model, cases, "--no-day-first").out))
    assert [row["prediction"] for row in rows] == ["early", "late"]


def test_a_second_file_keeps_its_own_layout_but_shares_the_decimal_mark(facts, tmp_path):
    rows = "x;y\n" + "".join(f"1,{row:03};{'ab'[row > 20]}\n" for row in range(1, 41))
    (first := tmp_path / "first.csv").write_text("title\nnote\nnote\n" + rows)
    (second := tmp_path / "second.csv").write_text(rows)
    scores = facts("train", first, "--skip-rows", 3, "--decimal", ",", "--test", second)
    assert (scores["test_rows"], scores["test_accuracy"]) == (40, 1)


@pytest.fixture
def visits(tmp_path):
    rows = [
        f"{row // 4},{row},{row % 7}.5,{1 + row % 3},{'yes' if row % 7 > 4 and row % 3 else 'no'}"
        for row in range(210)
    ]
    (path := tmp_path / "visits.csv").write_text("\n".join(["ward,week,dose,w,ill", *rows]))
    return path


def test_weights_formulas_and_the_outcome(facts, visits):
    options = "--weight", "w", "--derive", "twice = 2 * [dose]", "--ignore", "dose", "--outcome", "no"
    tree = facts("train", visits, *options, "--learner", "cart", "--holdout", 0)
    assert (tree["root"], tree["train_rows"], tree["outcome"]) == ("twice", 420, "no")


def test_costs_and_a_budget(facts, visits):
    costed = facts("train", visits, "--miss-cost", 9, "--max-depth", 1)
    assert costed["judged_by"] == "cost" and costed["test_cost"] < costed["baseline_cost"]
    assert facts("train", visits, "--budget", 0.3, "--miss-cost", 9)["judged_by"] == "auc"


def test_groups_and_time_choose_the_rows_held_out(run, facts, visits):
    assert "“ward”" in run("train", visits, "--group", "ward").out
    assert "latest" in run("train", visits, "--time", "week").out
    assert facts("train", visits, "--random-split")["test_rows"] == 70
    assert "no --group" in run("train", visits, "--random-split", "--time", "week", status=2).err


def test_criteria_of_either_kind_of_target(run, facts):
    options = "--learner", "id3", "--criterion"
    assert facts("train", TABLES["tennis"], *options, "gain-ratio")["root"] == "outlook"
    assert "numeric target" in run("train", TABLES["tennis"], *options, "sd", status=2).err


def test_a_word_among_numbers_and_minutes(facts, tmp_path):
    (path := tmp_path / "t.csv").write_text("n,lap,y\n1,1:30,a\n2,2:00,b\n3,2:10,a\nmany,2:30,b\n")
    n, lap, _ = facts("describe", path, "--value", "n: many = 9", "--minutes", "lap")["columns"]
    assert (n["highest"], lap["highest"]) == (9, 150)


@pytest.mark.parametrize(
    ("name", "options", "sign"),
    [
        ("a.xlsx", [], b"xl/worksheets"),
        ("a.docx", [], b"word/document.xml"),
        ("a.pdf", ["--format", "report"], b"%PDF"),
        ("a.tex", [], b"\\begin{forest}"),
        ("a.svg", ["--title", "Which lenses?", "--slide"], b"Which lenses?"),
    ],
)
def test_documents_for_others(run, model, tmp_path, name, options, sign):
    run("export", model, tmp_path / name, *options)
    assert sign in (tmp_path / name).read_bytes()


def test_sql_as_a_whole_query_on_a_table(run, model, tmp_path):
    run("export", model, tmp_path / "a.sql", "--dialect", "sqlite", "--table", "eyes")
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        database.execute("CREATE TABLE eyes (age, prescript, astigmatic, tearRate)")
        database.execute("INSERT INTO eyes VALUES ('young', 'myope', 'yes', 'normal')")
        (row,) = database.execute((tmp_path / "a.sql").read_text(encoding="utf-8"))
    assert (row["age"], row["prediction"], row["probability of hard"]) == ("young", "hard", 1)
