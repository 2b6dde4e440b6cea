"""Saving and opening models and projects.

A model file is one JSON document, with no table behind it. A project file is a zip of one JSON document and
the long lists that it refers to.
"""

import io
import stat
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from engine.errors import UserError
from engine.evaluate.model import Model
from engine.evaluate.training import without_rows
from engine.export.privacy import CAUTION, cautions, handed_over
from engine.files import replacing
from engine.io.limits import check_bytes
from engine.learn.svm import Svm
from engine.storage.checks import Damage, require, within
from engine.storage.codec import ValueReader, ValueWriter
from engine.storage.deleted import without_deleted_columns
from engine.storage.json_text import converted, read_json, write_json
from engine.storage.kinds import CONTENTS
from engine.storage.members import MemberReader, MemberWriter
from engine.storage.project import Project
from engine.storage.upgrade import upgrade_version_1
from engine.table.schema import Schema
from engine.table.table import Column, Table
from engine.words import counted
from engine.work import NO_PROGRESS, Progress

VERSION = 2
MOST_MODEL_BYTES = 500_000_000
_GLIMPSE = 4096
MOST_CONTENTS_BYTES = 250_000_000
MOST_UNPACKED_BYTES = 8_000_000_000
_ENCRYPTED = 0x1  # in a member's flags


@dataclass(frozen=True)
class FileFormat:
    noun: str  # "model" or "project": the key of the saved value
    kind: type  # of that value
    pools: Mapping[type, str]  # the key that lists each shared class. Each may hold only those before it.

    @property
    def name(self) -> str:
        return f"treewright-{self.noun}"

    def foreign(self, path: Path) -> UserError:
        return UserError(f"{path.name} is not a Treewright {self.noun} file.")

    def write(self, value: object, progress: Progress, members: MemberWriter | None = None) -> dict[str, Any]:
        """The whole document, for `write_json`."""
        writer = ValueWriter(self.pools, progress, members)
        body = writer.write(value, self.kind)
        pools = {key: writer.pools[kind] for kind, key in self.pools.items()}
        return {"format": self.name, "version": VERSION, **pools, self.noun: body}

    def read(self, data: Any, path: Path, progress: Progress, members: MemberReader | None = None) -> Any:
        """The checked value in a document of any version. `data` is used up."""
        if type(data) is not dict or data.get("format") != self.name:
            raise self.foreign(path)
        with within("version"):
            version = converted(data.get("version"), int)
            require(1 <= version < 2**31, "is out of range")
        if version > VERSION:
            raise UserError(
                f"{path.name} was saved by a newer Treewright (format {version}; this one reads up to "
                f"{VERSION}). Update Treewright to open it."
            )
        reader = ValueReader(progress, members)
        if version == 1:
            upgrade_version_1(data, reader.read)
        for kind, key in self.pools.items():
            with within(key):
                reader.read_pool(data.get(key), kind)
        with within(self.noun):
            return reader.read(data.get(self.noun), self.kind)


@contextmanager
def opening(path: Path) -> Iterator[BinaryIO]:
    """Open a file, and put whatever stops it from being read into one line for the user."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UserError(f"{path.name or path} is not a file.")
        if not status.st_size:
            raise UserError(f"{path.name} is empty.")
        with path.open("rb") as file, np.errstate(all="ignore"):  # the checks refuse what overflows
            yield file
    except Damage as damage:
        raise UserError(f"{path.name} is damaged: {damage}.") from None
    except OSError as error:
        raise UserError(f"Cannot open {path.name}: {error.strerror or error}.") from error


MODEL_FORMAT = FileFormat("model", Model, {Schema: "schemas"})


def rows_inside(model: Model) -> str:
    """A sentence about the training rows that this model's file would hold; empty if there are none."""
    if isinstance(model.predictor, Svm) and (count := len(model.predictor.support)):
        return f"An RBF SVM needs its support vectors, so its file holds {counted(count, 'training row')}."
    return ""


def save_model(
    model: Model, path: Path, progress: Progress = NO_PROGRESS, old_spellings: bool = False
) -> None:
    validation = replace(model.validation, test_table=None)
    bare = handed_over(without_rows(model), old_spellings)
    warnings = (*cautions(model), *(message for message in bare.warnings if message.code != CAUTION))
    bare = replace(bare, validation=validation, warnings=warnings)
    data = MODEL_FORMAT.write(bare, progress)
    with replacing(path) as scratch, scratch.open("wb") as file:
        write_json(data, file, progress)
        check_bytes(path.name, file.tell(), MOST_MODEL_BYTES, "would hold")


def load_model(path: Path, progress: Progress = NO_PROGRESS) -> Model:
    with opening(path) as file:
        start = file.read(_GLIMPSE)
        # Damage is reported only in what set out to be a model. A tool may have sorted its keys.
        if b'"format"' not in start and b'"model"' not in start:
            raise MODEL_FORMAT.foreign(path)
        check_bytes(path.name, size := path.stat().st_size, MOST_MODEL_BYTES)
        file.seek(0)
        content = file.read(size)  # with no size it is copied once more, which holds up other threads
        return MODEL_FORMAT.read(read_json(content, progress), path, progress)


PROJECT_FORMAT = FileFormat(
    "project", Project, {Column: "columns", Table: "tables", Schema: "schemas", Model: "models"}
)


def _check_unpacked(archive: zipfile.ZipFile, path: Path) -> None:
    """Saving checks this too, so that no file is written that could not be opened."""
    check_bytes(
        path.name, sum(member.file_size for member in archive.infolist()), MOST_UNPACKED_BYTES, "unpacks to"
    )
    check_bytes(
        f"The index of {path.name}", archive.getinfo(CONTENTS).file_size, MOST_CONTENTS_BYTES, "unpacks to"
    )


def save_project(project: Project, path: Path, progress: Progress = NO_PROGRESS) -> None:
    members = MemberWriter()
    data = PROJECT_FORMAT.write(without_deleted_columns(project), progress, members)
    with (
        replacing(path) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with io.BufferedWriter(archive.open(CONTENTS, "w")) as contents:
            write_json(data, contents, progress)
        members.write(archive, progress)
        _check_unpacked(archive, path)


def load_project(path: Path, progress: Progress = NO_PROGRESS) -> Project:
    with opening(path) as file:
        if file.read(2) != b"PK":
            raise PROJECT_FORMAT.foreign(path)
        try:
            with zipfile.ZipFile(file) as archive:
                if CONTENTS not in archive.namelist():
                    raise PROJECT_FORMAT.foreign(path)
                _check_unpacked(archive, path)
                for member in archive.infolist():
                    is_plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                    require(is_plain and not member.flag_bits & _ENCRYPTED, "it is packed in an unknown way")
                    require(0 <= member.header_offset < archive.start_dir, "its list of parts is wrong")
                with archive.open(CONTENTS) as contents:
                    # With no size, zipfile would unpack all that the member holds, whatever it declares.
                    data = read_json(contents.read(archive.getinfo(CONTENTS).file_size), progress)
                return PROJECT_FORMAT.read(data, path, progress, MemberReader(archive, progress))
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError):
            raise Damage("it is cut short, or some of its bytes have changed") from None
