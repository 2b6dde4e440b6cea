"""The command line: thin calls into the engine, which is imported only once a command runs."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cli_parser import FORMAT_OF_SUFFIX, learner_flags, new_parser
from engine.errors import UserError
from engine.io.options import SPACES, ReadOptions

if TYPE_CHECKING:
    from engine.diagram.figure import FigureOptions
    from engine.evaluate.model import Model, Validation
    from engine.learn.settings import Learner, Settings
    from engine.table.table import Table
    from engine.tree.tree import Tree

FAILED, INTERRUPTED = 2, 130
FEW_CELLS = 5_000  # a table this small trains without the compiled kernels


def main(argv: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a windowed launcher has no streams
            stream.reconfigure(encoding="utf-8", errors="replace", newline="")
    try:
        arguments = new_parser(argv).parse_args(argv)
        SUBCOMMANDS[arguments.command](arguments)
        print(end="", flush=True)
    except SystemExit as finished:  # after --help or --version
        return int(finished.code or 0)
    except UserError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("There is not enough memory for this. Try fewer rows or columns.")
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        return _fail(f"{error.filename or 'The output'}: {error.strerror or error}.")
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _fail(cause: str) -> int:
    _remark(cause)
    return FAILED


def _remark(text: str) -> None:
    print("treewright:", _one_line(text), file=sys.stderr)


def _one_line(text: str) -> str:
    """Without line breaks, or control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _read_options(arguments: argparse.Namespace) -> ReadOptions:
    names = ("encoding", "sheet", "quote", "decimal", "header", "day_first", "skip_rows", "header_rows")
    given = {name: getattr(arguments, name) for name in (*names, "keep_all_rows", "skip_long_rows")}
    separator = {"tab": "\t", "\\t": "\t", "spaces": SPACES}.get(arguments.separator, arguments.separator)
    for option, mark in (("--separator", separator), ("--quote", arguments.quote)):
        if mark and len(mark) > 1:
            raise UserError(f"{option} takes one character, not “{mark}”.")
    return ReadOptions(separator=separator, **given)


def _read_table(arguments: argparse.Namespace) -> Table:
    from engine.table.reading import read_table
    from engine.table.schema import Kind

    kinds = {kind.value: kind for kind in (Kind.NUMERIC, Kind.CATEGORICAL, Kind.DATE)}
    readings: dict[str, str] = {**kinds, "clock": "h:mm", "minutes": "m:ss"}
    meanings: dict[str, dict[str, float]] = {}
    for name, word, number in arguments.value:
        meanings.setdefault(name, {})[word] = number
    options = replace(
        _read_options(arguments),
        kinds={name: kind for option, kind in readings.items() for name in getattr(arguments, option)},
        meanings=meanings,
        na_is_blank=dict.fromkeys(arguments.na_blank, True) | dict.fromkeys(arguments.na_category, False),
        keep_case=frozenset(arguments.keep_case),
    )
    table = read_table(arguments.table, options).table
    for name in (*options.kinds, *meanings, *options.na_is_blank, *options.keep_case):
        _column_name(table, name)
    return table


def _column_name(table: Table, name: str) -> str:
    """Refuses a name that the table lacks."""
    return table.column(table.full_name(name)).name


def _table(arguments: argparse.Namespace) -> Table:
    """As read, with its computed columns and the roles that the options give."""
    from engine.table.computed import derive
    from engine.table.edits import use_columns
    from engine.table.roles import with_outcome, with_target
    from engine.table.weights import with_weight

    table = reduce(derive, arguments.derive, _read_table(arguments))
    used, ignored = (
        [_column_name(table, name) for name in names] for names in (arguments.use, arguments.ignore)
    )
    if arguments.target is not None:
        table = with_target(table, arguments.target)
    if arguments.weight is not None:
        table = with_weight(table, arguments.weight or None)
    if table.target in ignored:
        raise UserError(f"“{table.target}” is the column to predict, so it cannot be ignored. Give --target.")
    table = use_columns(use_columns(table, used, True), ignored, False)
    if arguments.regression:
        table = replace(table, target_as_number=True)
        if table.outcome.field.has_levels:
            raise UserError(f"--regression needs a numeric target, and “{table.target}” holds categories.")
    return table if arguments.outcome is None else with_outcome(table, arguments.outcome)


def _print(facts: dict[str, Any], lines: list[str], as_json: bool) -> None:
    print(json.dumps(facts, indent=2, allow_nan=False) if as_json else "\n".join(map(_one_line, lines)))


def _describe(arguments: argparse.Namespace) -> None:
    from engine.export.terminal import table_summary

    _print(*table_summary(_table(arguments)), arguments.json)


def _learner(arguments: argparse.Namespace, table: Table) -> Learner:
    """The one named, or the table's default, or a classic one if an option is for those alone."""
    from engine.learn.settings import COMPACT_LEAVES, Learner, classic_learner, default_settings

    if arguments.learner:
        return Learner(arguments.learner)
    given = learner_flags(arguments)
    if given.get("--max-leaves") in COMPACT_LEAVES:
        del given["--max-leaves"]
    if not given and not arguments.search:
        return default_settings(table).learner
    is_carts = given.get("--criterion") == "gini" or given.get("--prune") == "cv"
    return Learner.CART if is_carts else classic_learner(table)


def _settings(arguments: argparse.Namespace, table: Table) -> Settings:
    from engine.learn.learners import description_of
    from engine.learn.settings import FOR_AMOUNTS, default_settings
    from engine.tree.goal import Goal

    learner, given = _learner(arguments, table), learner_flags(arguments)
    own = {each.flag: each for each in description_of(learner).parameters if each.flag in given}
    if "--criterion" in own and given["--criterion"] in FOR_AMOUNTS and not table.is_regression:
        raise UserError(f"--criterion {given['--criterion']} needs a numeric target. Try --regression.")
    if arguments.miss_cost != 1 and table.is_regression:
        raise UserError(f"--miss-cost needs classes to predict, and “{table.target}” is an amount.")
    values = {each.name: (each.words or {}).get(given[flag], given[flag]) for flag, each in own.items()}
    by_accuracy = bool(arguments.search) and arguments.outcome is None
    goal = Goal(miss_cost=arguments.miss_cost, budget=arguments.budget, by_accuracy=by_accuracy)
    settings = default_settings(table, learner)
    return replace(settings, seed=arguments.seed, balance_classes=arguments.balance, goal=goal, **values)


def _validation(arguments: argparse.Namespace, table: Table) -> Validation:
    from engine.evaluate.model import Method, Validation

    group, time = (
        None if name is None else _column_name(table, name) for name in (arguments.group, arguments.time)
    )
    if arguments.random_split and (group or time):
        raise UserError(
            "--random-split takes every row as independent, so give no --group or --time with it."
        )
    validation = Validation(
        shuffled=not arguments.no_shuffle,
        seed=arguments.seed,
        group=group,
        time=time,
        random_split=arguments.random_split,
    )
    if arguments.folds is not None:
        validation = replace(validation, folds=arguments.folds)
    if arguments.test:
        from engine.predict.second_file import read_second_file

        if arguments.holdout:
            raise UserError("Give either --test or --holdout, not both.")
        # Only what a file cannot show for itself. Its layout may differ from the first one's.
        options = ReadOptions(
            encoding=arguments.encoding,
            decimal=arguments.decimal,
            day_first=arguments.day_first,
            skip_long_rows=arguments.skip_long_rows,
        )
        second = read_second_file(arguments.test, table, options=options)
        return replace(validation, method=Method.SECOND_FILE, test_table=second)
    if arguments.holdout:
        return replace(validation, method=Method.HOLD_OUT, share=arguments.holdout)
    if arguments.folds is not None and not arguments.search:
        return replace(validation, method=Method.FOLDS)
    return validation if arguments.holdout is None else replace(validation, method=Method.NONE)


def _train(arguments: argparse.Namespace) -> None:
    from engine.evaluate.search import search, train_at
    from engine.evaluate.training import train_model
    from engine.export.terminal import model_summary
    from engine.learn.learners import check_settings, description_of
    from engine.learn.parameters import MAX_DEPTH
    from engine.learn.warm_up import warm_up
    from engine.storage.saved_files import rows_inside, save_model
    from engine.table.edits import use_columns
    from engine.table.remarks import doubts

    _keep_apart(arguments.save, arguments.table, arguments.test)
    table = _table(arguments)
    if arguments.group is not None:
        table = use_columns(table, [_column_name(table, arguments.group)], False)
    settings, validation = _settings(arguments, table), _validation(arguments, table)
    check_settings(settings)
    validation.check()
    learner = description_of(settings.learner)
    if learner.uses_kernels and table.row_count * len(table.features) > FEW_CELLS:
        warm_up(only=settings.learner)  # or loading the kernels would count as part of the fit
    found = search(table, settings, validation, MAX_DEPTH) if arguments.search else None
    model = train_at(found, found.best) if found else train_model(table, settings, validation)
    if arguments.save:
        save_model(model, arguments.save, old_spellings=arguments.old_spellings)
        if warning := rows_inside(model):
            _remark(warning)
    _print(*model_summary(model, found, with_segments=arguments.json), arguments.json)
    if not arguments.learner:
        for flag in sorted(learner_flags(arguments).keys() - {each.flag for each in learner.parameters}):
            _remark(f"{learner.label} ignores {flag}. Choose the learner that takes it with --learner.")
    if (second := validation.test_table) is not None:
        for notice in second.notices:
            _remark(f"{second.name}: {notice.text}")
    if unclear := doubts(table):
        _remark(f"Warning: {' '.join(unclear)} See the reading options in “treewright train --help”.")


def _keep_apart(output: Path | None, *inputs: Path | None) -> None:
    if (
        output
        and output.exists()
        and any(path and path.exists() and path.samefile(output) for path in inputs)
    ):
        raise UserError(f"{output.name} is being read by this command. Choose another file to write.")


def _model(path: Path) -> Model:
    from engine.storage.kinds import FileKind, kind_of
    from engine.storage.saved_files import load_model, load_project

    model = load_project(path).model if kind_of(path) is FileKind.PROJECT else load_model(path)
    if model is None:
        raise UserError(f"{path.name} holds no trained model.")
    return model


def _predict(arguments: argparse.Namespace) -> None:
    from engine.io.writing import write_csv
    from engine.predict.batch import predict_file
    from engine.table.notation import UnclearNotation

    _keep_apart(arguments.output, arguments.model, arguments.table)
    try:
        batch = predict_file(_model(arguments.model), arguments.table, _read_options(arguments))
    except UnclearNotation as doubt:
        is_date = "day_first" in doubt.choices[0].options
        options = "--day-first or --no-day-first" if is_date else "--decimal . or --decimal ,"
        raise UserError(f"{doubt} Give {options} to settle it.") from doubt
    if arguments.output:
        batch.save(arguments.output)
    else:
        write_csv(sys.stdout, batch.header, batch.columns)
    for message in batch.messages:
        _remark(message.text)


def _export(arguments: argparse.Namespace) -> None:
    from engine.diagram.figure import FigureOptions, FigureSize
    from engine.export.formats import ExportOptions, export_text, tree_of
    from engine.export.segments import save_segments
    from engine.files import write_text

    path, suffix = arguments.file, arguments.file.suffix.lower()[1:]
    key = arguments.format or FORMAT_OF_SUFFIX.get(suffix)
    if key is None:
        endings = ", ".join(FORMAT_OF_SUFFIX)
        raise UserError(f"Cannot tell what to write from the name {path.name}: end it with one of {endings}.")
    _keep_apart(path, arguments.model)
    model = _model(arguments.model)
    if key in ("picture", "report", "page"):
        _require_qt()
    if key == "picture":
        from gui.viewer.image_files import save_picture

        size = FigureSize.SLIDE if arguments.slide else FigureSize.NATURAL
        options = FigureOptions(
            depth=arguments.depth, sideways=arguments.sideways, title=arguments.title, size=size
        )
        save_picture(tree_of(model), path, options)
    elif key == "report":
        from gui.documents.report import save_report

        save_report(model, path)
    elif key == "segments":
        save_segments(model, path)
    else:
        choices = ExportOptions(arguments.dialect, arguments.table, arguments.old_spellings)
        write_text(path, *export_text(model, key, _svg_text, options=choices))


def _svg_text(tree: Tree, options: FigureOptions) -> str:
    from gui.viewer.image_files import svg_text

    return svg_text(tree, options)


def _require_qt() -> None:
    """Only what has a picture in it needs Qt. Name the system libraries that it lacks."""
    from gui import qt_libraries

    try:
        import_module("gui.viewer.image_files")
    except ImportError:
        qt_libraries.stop_if_missing(qt_libraries.FOR_QT)
        raise


def _add_to_desktop(arguments: argparse.Namespace) -> None:
    from gui import desktop

    print(desktop.add())


def _remove_from_desktop(arguments: argparse.Namespace) -> None:
    from gui import desktop

    print(desktop.remove())


SUBCOMMANDS: dict[str, Callable[[argparse.Namespace], None]] = {
    "describe": _describe,
    "train": _train,
    "predict": _predict,
    "export": _export,
    "add-to-desktop": _add_to_desktop,
    "remove-from-desktop": _remove_from_desktop,
}
