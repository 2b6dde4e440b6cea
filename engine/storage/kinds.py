"""Telling a saved model or project from a table, without loading anything."""

from enum import StrEnum
from pathlib import Path

PROJECT_SUFFIX = ".treewright"
MODEL_SUFFIX = ".json"


class FileKind(StrEnum):
    TABLE = "table"
    MODEL = "model"
    PROJECT = "project"


def kind_of(path: Path) -> FileKind:
    kinds = {PROJECT_SUFFIX: FileKind.PROJECT, MODEL_SUFFIX: FileKind.MODEL}
    return kinds.get(path.suffix.lower(), FileKind.TABLE)
