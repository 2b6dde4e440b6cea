"""The forms in which a tree can be handed over. Each writer is imported only when used."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.errors import UserError
from engine.export.pieces import gathered
from engine.export.sql_dialects import KNOWN_DIALECTS
from engine.work import NO_PROGRESS, Progress

if TYPE_CHECKING:
    from engine.evaluate.model import Model
    from engine.export.page import Draw
    from engine.tree.tree import Tree


@dataclass(frozen=True)
class Export:
    key: str
    title: str
    suffix: str
    about: str


# The databases that SQL is written for, by the key that the command line takes.
DIALECTS = {key: dialect.title for key, dialect in KNOWN_DIALECTS.items()}


@dataclass(frozen=True)
class ExportOptions:
    dialect: str = ""  # a key of DIALECTS, or another usual name for that database
    table: str = ""  # with one, SQL is a whole query on it
    old_spellings: bool = False  # of values that the user renamed, merged or blanked


USUAL = ExportOptions()
EXPORTS = (
    Export(
        "page",
        "Web page",
        "html",
        "One file with the picture, the scores, the rules and a working form. "
        "It opens in any browser, with nothing installed and no network.",
    ),
    Export("rules", "Rules", "txt", "A numbered rule for each leaf, in plain words."),
    Export(
        "python",
        "Python function",
        "py",
        "predict(row) gives the model's answer, blanks and new values included. It needs only Python.",
    ),
    Export(
        "sql",
        "SQL expression",
        "sql",
        "One CASE expression to put after SELECT or, given a table, a whole query that adds the prediction, "
        "probabilities and rule. Where the model would blend branches, it gives NULL.",
    ),
    Export("dictionary", "Nested dictionary", "txt", "The tree as textbooks and ID3 scripts print it."),
    Export("dot", "Graphviz DOT", "dot", "The picture as text, for Graphviz and the programs that read it."),
)


def tree_of(model: Model) -> Tree:
    if model.tree is None:
        raise UserError("This model has no tree to export. Hand it over as a model file.")
    return model.tree


def export_text(
    model: Model, key: str, draw: Draw, progress: Progress = NO_PROGRESS, options: ExportOptions = USUAL
) -> list[str]:
    """The text of the export named `key`, in pieces of one to two million characters."""
    from engine.export import dot, page, portable, sql, text_forms
    from engine.export.privacy import handed_over

    tree = tree_of(handed_over(model, options.old_spellings))
    if key == "page":
        return gathered(page.page_text(model, draw, progress, options.old_spellings))
    if key == "sql":
        return gathered(sql.sql_text(tree, progress, options.dialect, options.table))
    writers = {
        "rules": text_forms.rules_text,
        "python": portable.python_text,
        "dictionary": text_forms.dictionary_text,
        "dot": dot.dot_text,
    }
    return gathered(writers[key](tree, progress))
