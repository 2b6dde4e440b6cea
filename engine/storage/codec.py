"""Dataclasses to JSON data and back, by their type annotations.

Every field is saved under its name, and a missing key takes the field's default, so a new field needs nothing
here. One declared with `field(metadata={"saved": False})` is left out. This module follows dataclasses,
tuples, mappings and NumPy arrays, to pool what is shared and to set long lists aside. msgspec does the rest.
"""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import MISSING
from enum import Enum, auto
from functools import cache
from itertools import repeat
from types import NoneType, UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.evaluate.model import Model, Validation
from engine.explain.marks import Mark
from engine.learn.settings import Settings
from engine.messages import Message
from engine.storage.checks import CHECKS, Spellings, checked_column, require, within
from engine.storage.json_text import NOT_FINITE, converted, read_array, spelt, valid_text
from engine.storage.members import MemberReader, MemberWriter
from engine.table.spelling import spellings_of
from engine.table.table import Column, Table
from engine.work import Progress

MOST_SPELT_OUT = 64  # a project keeps longer lists as members of its zip
# The keys that differ from their fields' names.
_KEYS = {(Model, "evaluation"): "trial", (Settings, "svm_c"): "cost", (Message, "code"): "topic"}
_DTYPES: dict[Any, type] = {Floats: np.float64, Ints: np.int64, Mask: np.bool_}
_TEXTS = (tuple[str, ...], Sequence[str])
# Project's annotations name these without importing them, to keep start-up quick.
_PROJECT_NAMES = {kind.__name__: kind for kind in (Mark, Model, Settings, Table, Validation)}


class _Form(Enum):
    PLAIN = auto()  # msgspec converts it
    FLOAT = auto()  # which may be one of NOT_FINITE
    TEXTS = auto()
    ARRAY = auto()
    TUPLE = auto()  # of any length
    FIXED_TUPLE = auto()
    MAPPING = auto()
    RECORD = auto()  # a dataclass
    TAGGED = auto()  # one of several dataclasses, under its name in lower case


class SavedType(NamedTuple):
    """What an annotation says of how to save a value, which is worked out once."""

    form: _Form
    hint: Any  # without any `| None`
    is_optional: bool
    parts: tuple["SavedType", ...] = ()  # of a tuple's items, a mapping's values, or each tagged class


@cache
def saved_type(hint: Any) -> SavedType:
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    others = [option for option in options if option is not NoneType]
    hint, parts = others[0] if len(others) == 1 else hint, list[Any]()
    if all(map(dataclasses.is_dataclass, others)):
        form, parts = (_Form.TAGGED, others) if len(others) > 1 else (_Form.RECORD, [])
    elif hint in _TEXTS:
        form = _Form.TEXTS
    elif get_origin(hint) is np.ndarray:
        form = _Form.ARRAY
    elif get_origin(hint) is tuple:
        form = _Form.TUPLE if ... in get_args(hint) else _Form.FIXED_TUPLE
        parts = [part for part in get_args(hint) if part is not ...]
    elif get_origin(hint) in (Mapping, dict):
        form, parts = _Form.MAPPING, [get_args(hint)[1]]
    else:
        form = _Form.FLOAT if float in others else _Form.PLAIN
    return SavedType(form, hint, len(others) < len(options), tuple(map(saved_type, parts)))


class SavedField(NamedTuple):
    name: str
    key: str
    type: SavedType
    is_required: bool
    # A plain default, and that as JSON data; else MISSING. Most fields of a wide table's columns hold theirs.
    usual: Any
    usual_data: Any


@cache
def saved_fields(kind: type) -> tuple[SavedField, ...]:
    hints, found = get_type_hints(kind, localns=_PROJECT_NAMES), []
    for field in dataclasses.fields(kind):
        if field.init and field.metadata.get("saved", True):
            default: Any = field.default if field.default_factory is MISSING else field.default_factory()
            is_texts = type(default) in (tuple, dict) and all(type(item) is str for item in default)
            usual = default if is_texts or type(default) in (NoneType, bool, int, str) else MISSING
            data = list(usual) if type(usual) is tuple else usual
            key, saved = _KEYS.get((kind, field.name), field.name), saved_type(hints[field.name])
            found.append(SavedField(field.name, key, saved, default is MISSING, usual, data))
    return tuple(found)


def _item_types(saved: SavedType) -> Iterable[SavedType]:
    return repeat(saved.parts[0]) if saved.form is _Form.TUPLE else saved.parts


class ValueWriter:
    """Turns values into data for `write_json`. A value of a pooled class becomes its position in `pools`."""

    def __init__(self, pooled: Iterable[type], progress: Progress, members: MemberWriter | None) -> None:
        self.pools: dict[type, list[Any]] = {kind: [] for kind in pooled}
        self._positions: dict[int, int] = {}  # by the value's id
        self._progress, self._members = progress, members

    def write(self, value: Any, hint: Any) -> Any:
        return self._value(value, saved_type(hint))

    def _value(self, value: Any, saved: SavedType) -> Any:
        if value is None:
            return None
        match saved.form:
            case _Form.PLAIN | _Form.FLOAT:
                value = saved.hint(value) if saved.hint in (bool, int, float) else value
                value = msgspec.to_builtins(value, enc_hook=lambda scalar: scalar.item())  # one of NumPy's
                return (
                    spelt(value)
                    if type(value) is float
                    else valid_text(value)
                    if type(value) is str
                    else value
                )
            case _Form.RECORD:
                return (self._position if saved.hint in self.pools else self._record)(value, saved.hint)
            case _Form.TUPLE | _Form.FIXED_TUPLE:
                return list(map(self._value, value, _item_types(saved)))
            case _Form.TEXTS if self._members and len(value) > MOST_SPELT_OUT:
                return self._members.put_texts(value)
            case _Form.TEXTS:
                return np.fromiter(map(valid_text, value), object)
            case _Form.ARRAY:
                is_short = 0 < value.size <= MOST_SPELT_OUT  # only a member keeps the shape of an empty array
                return self._members.put_array(value) if self._members and not is_short else value
            case _Form.MAPPING:
                return {self.write(key, str): self._value(item, *saved.parts) for key, item in value.items()}
            case _Form.TAGGED:
                return {type(value).__name__.lower(): self.write(value, type(value))}

    def _position(self, value: object, kind: type) -> int:
        if id(value) not in self._positions:
            record = self._record(value, kind)
            self._positions[id(value)] = len(self.pools[kind])
            self.pools[kind].append(record)
        return self._positions[id(value)]

    def _record(self, value: Any, kind: Any) -> dict[str, Any]:
        self._progress.check()
        record = {}
        for name, key, saved, _, usual, usual_data in saved_fields(kind):
            item = getattr(value, name)
            record[key] = (
                usual_data if type(item) is type(usual) and item == usual else self._value(item, saved)
            )
        if kind is Column:
            cells = spellings_of(value)  # whose dictionary may still list the texts of rows that are gone
            record["spellings"] = self.write(None if cells is None else cells.take(slice(None)), Spellings)
        return record


class ValueReader:
    """Turns JSON data into checked values, or raises Damage."""

    def __init__(self, progress: Progress, members: MemberReader | None) -> None:
        self._pools: dict[type, list[Any]] = {}
        self._progress, self._members = progress, members

    def read_pool(self, data: Any, kind: type) -> None:
        """Read the values that the rest of the file refers to by position."""
        require(type(data) is list, "is not a list")
        pool = self._pools[kind] = []
        for position, record in enumerate(data):
            with within(position):
                pool.append(self._record(record, kind))

    def read(self, data: Any, hint: Any) -> Any:
        return self._value(data, saved_type(hint))

    def _value(self, data: Any, saved: SavedType) -> Any:
        if data is None and saved.is_optional:
            return None
        match saved.form:
            case _Form.FLOAT if data is None or (saved.hint is float and data in ("inf", "-inf")):
                return NOT_FINITE[data]
            case _Form.PLAIN | _Form.FLOAT:
                return converted(data, saved.hint)
            case _Form.RECORD if (pool := self._pools.get(saved.hint)) is not None:
                name = saved.hint.__name__.lower()
                require(type(data) is int and 0 <= data < len(pool), f"refers to no {name}")
                return pool[data]
            case _Form.RECORD:
                return self._record(data, saved.hint)
            case _Form.TUPLE | _Form.FIXED_TUPLE:
                return self._tuple(data, saved)
            case _Form.TEXTS if self._members and type(data) is dict:
                return self._members.texts(data)
            case _Form.TEXTS:
                return converted(data, _TEXTS[0])
            case _Form.ARRAY:
                return self._array(data, _DTYPES.get(saved.hint))
            case _Form.MAPPING:
                return {key: self._value(item, *saved.parts) for key, item in converted(data, dict).items()}
            case _Form.TAGGED:
                kinds = {part.hint.__name__.lower(): part for part in saved.parts}
                is_known = type(data) is dict and len(data) == 1 and set(data) <= set(kinds)
                require(is_known, "is of an unknown kind")
                ((tag, record),) = data.items()
                with within(tag):
                    return self._value(record, kinds[tag])

    def _record(self, data: Any, kind: Any) -> Any:
        self._progress.check()
        require(type(data) is dict, "is not an object")
        values = {}
        for name, key, saved, is_required, _, usual_data in saved_fields(kind):
            item = data.get(key, usual_data)
            if is_required or type(item) is not type(usual_data) or item != usual_data:
                with within(key):
                    require(item is not MISSING, "is missing")
                    values[name] = self._value(item, saved)
        value = kind(**values)
        if kind is Column:
            with within("spellings"):
                spellings = self.read(data.get("spellings"), Spellings | None)
            return checked_column(value, spellings)
        checked = CHECKS[kind](value) if kind in CHECKS else None
        return value if checked is None else checked

    def _tuple(self, data: Any, saved: SavedType) -> tuple[Any, ...]:
        require(type(data) is list, "is not a list")
        require(saved.form is _Form.TUPLE or len(data) == len(saved.parts), "has the wrong length")
        items = []
        for position, (item, item_type) in enumerate(zip(data, _item_types(saved), strict=False)):
            with within(position):
                items.append(self._value(item, item_type))
        return tuple(items)

    def _array(self, data: Any, dtype: type | None) -> Array:
        """With no `dtype`, the type is whichever the file holds. A member's integers keep their size."""
        if isinstance(data, np.ndarray):  # from an upgrade
            return data
        if self._members and type(data) is dict:
            array = self._members.array(data)
            require(dtype is not np.int64 or array.dtype.kind == "i", "does not hold whole numbers")
            return array if dtype in (None, np.int64) else array.astype(dtype, copy=False)
        is_whole = type(data) is list and all(type(item) is int for item in data)
        return read_array(data, dtype or (np.int64 if is_whole else np.float64), self._progress)
