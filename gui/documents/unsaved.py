"""What would be lost if the open document were put away now."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from data.examples import EXAMPLES
from engine.storage.project import Project
from gui.workspace import Workspace

if TYPE_CHECKING:
    from engine.table.table import Table


def project_of(workspace: Workspace) -> Project:
    """What is open now. Every part is immutable, so a job can save it while the user carries on."""
    return Project(
        workspace.table,
        workspace.chosen_settings,
        workspace.chosen_validation,
        workspace.models,
        workspace.model,
        workspace.kept_cases,
        workspace.marks,
    )


def unsaved(now: Project, before: Project, has_file: bool) -> list[str]:
    """The work done since `before`. Trying out columns and learners on a bundled example does not count."""
    work = []
    table, earlier = now.table, before.table
    is_example = not has_file and table is not None and any(table.name == each.title for each in EXAMPLES)
    if table and (not earlier or table.columns != earlier.columns):
        work.append("edits to the table")
    elif table and earlier and not is_example and _roles(table) != _roles(earlier):
        work.append("choice of columns")
    new_models = [model for model in now.models if model not in before.models]
    if not is_example and not all(model.by_hand for model in new_models):
        work.append("trained models")
    if any(model.by_hand for model in new_models):
        work.append("trees built by hand")
    if now.kept_cases and now.kept_cases != before.kept_cases:
        work.append("kept cases")
    if now.marks != before.marks:
        work.append("practice")
    if has_file and not work and replace(now, model=None) != replace(before, model=None):
        return ["changes"]
    return work


def _roles(table: Table) -> tuple[object, ...]:
    ignored, marked = {name for name, _ in table.ignored}, table.validation_rows.tobytes()
    return table.target, table.target_as_number, table.weight, table.chosen_outcome, ignored, marked
