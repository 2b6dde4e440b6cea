"""What would be lost if the open document were put away now."""

from __future__ import annotations

from dataclasses import replace

from engine.storage.project import Project
from gui.workspace import Workspace


def project_of(workspace: Workspace) -> Project:
    """Every part is immutable, so a job can save this while the user carries on."""
    return Project(
        workspace.table,
        workspace.chosen_settings,
        workspace.chosen_validation,
        workspace.models,
        workspace.model,
        workspace.kept_cases,
    )


def unsaved(now: Project, before: Project, has_file: bool) -> list[str]:
    """The work done since `before`. Without a project file, what a click would bring back does not count."""
    work = []
    if now.table and (not before.table or now.table.columns != before.table.columns):
        work.append("edits to the table")
    if any(model.by_hand and model not in before.models for model in now.models):
        work.append("trees built by hand")
    if now.kept_cases and now.kept_cases != before.kept_cases:
        work.append("kept cases")
    if has_file and replace(now, model=None) != replace(before, model=None):
        others = (now.models, now.settings, now.validation) != (
            before.models,
            before.settings,
            before.validation,
        )
        return [*work, "changes to models and settings"] if others else work or ["changes"]
    return work
