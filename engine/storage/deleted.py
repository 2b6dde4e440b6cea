"""Keeping deleted columns and rows out of a saved project, whose earlier models hold earlier tables."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.evaluate.copies import fingerprints
from engine.evaluate.model import Model, Validation
from engine.export.privacy import with_schema
from engine.predict.case import needed_columns
from engine.storage.project import Project
from engine.table.computed import dependents
from engine.table.edits import delete_columns
from engine.table.schema import Field
from engine.table.table import Table

_MOST_COMPARED = 8  # columns, to tell whether rows have gone


class DeletedData(NamedTuple):
    """What the user has deleted, and a model cannot do without."""

    columns: list[str]
    rows: bool


def deleted_data(project: Project) -> dict[Model, DeletedData]:
    """The models that would keep deleted data in the project's file."""
    found = {}
    for model in project.models:
        if project.table and model.evaluation:
            earlier = model.evaluation.table
            columns = sorted(_deleted_columns(earlier, project.table) & _needed(model))
            if (rows := _has_lost_rows(earlier, project.table)) or columns:
                found[model] = DeletedData(columns, rows)
    return found


def without_deleted_columns(project: Project) -> Project:
    """The project without those that no model needs: in earlier tables, second files and kept cases too."""
    if (now := project.table) is None:
        return project
    needed = {name for model in project.models for name in _needed(model)}

    @cache
    def cut(table: Table) -> Table:
        gone = _deleted_columns(table, now) - needed
        if not gone or len(gone) == len(table.columns):
            return table
        return delete_columns(table, gone.union(dependents(table, gone)))

    def cut_validation(validation: Validation) -> Validation:
        return replace(validation, test_table=validation.test_table and cut(validation.test_table))

    @cache
    def cut_model(model: Model) -> Model:
        if (rows := model.evaluation) is None:
            return model
        table, schema = cut(rows.table), model.schema
        if table is not rows.table:
            features = tuple(field for field in schema.features if field.name in table.positions)
            header = tuple(name for name in schema.header if name in table.positions)
            schema = replace(schema, features=features, header=header)
        return replace(
            model,
            predictor=with_schema(model.predictor, schema),
            sizes=tuple(with_schema(tree, schema) for tree in model.sizes),
            validation=cut_validation(model.validation),
            evaluation=replace(rows, table=table, test_table=cut(rows.test_table)),
        )

    known = needed.union(
        now.positions, *(cut(m.evaluation.table).positions for m in project.models if m.evaluation)
    )
    return replace(
        project,
        validation=project.validation and cut_validation(project.validation),
        models=tuple(map(cut_model, project.models)),
        model=project.model and cut_model(project.model),
        kept_cases=tuple({name: case[name] for name in case if name in known} for case in project.kept_cases),
    )


def _deleted_columns(earlier: Table, now: Table) -> set[str]:
    """A column that has only been renamed still shares its values."""
    kept = {id(column.values) for column in now.columns}
    return {c.name for c in earlier.columns if c.name not in now.positions and id(c.values) not in kept}


def _needed(model: Model) -> set[str]:
    schema, table = model.schema, model.evaluation and model.evaluation.table
    used = {column for predictor in (model.predictor, *model.sizes) for column in needed_columns(predictor)}
    # A model must have some column, even a tree of one leaf.
    fields = [schema.target, *(schema.features[column] for column in used or [0])]
    fields += [table.column(table.weight).field] if table and table.weight else []
    return {*_names_behind(fields), *filter(None, (model.validation.group, model.validation.time))}


def _names_behind(fields: Iterable[Field]) -> Iterator[str]:
    for field in fields:
        yield field.name
        yield from _names_behind(field.sources)


def _has_lost_rows(earlier: Table, now: Table) -> bool:
    """Deleting a row renews every column. So do adding and sorting, which only the values tell apart."""
    kept = {id(column.values) for column in now.columns}
    if any(id(column.values) in kept for column in earlier.columns):
        return False
    names = [name for name in earlier.positions if name in now.positions][:_MOST_COMPARED]
    if earlier.row_count > now.row_count or not names:
        return True
    before, after = (fingerprints([table.column(name).values for name in names]) for table in (earlier, now))
    return not np.isin(before, after).all()
