"""What both formats share: a name and version on the outside, pooled values, and how reading fails."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from engine.errors import UserError
from engine.storage.shapes import WHOLE, Damage, Many, Pooled, Shape, Store, require, within


@dataclass(frozen=True)
class Format:
    noun: str  # "model" or "project"
    version: int
    pools: tuple[Pooled, ...]  # each may refer only to those before it
    shape: Shape

    @property
    def name(self) -> str:
        return f"treewright-{self.noun}"

    def foreign(self, path: Path) -> UserError:
        return UserError(f"{path.name} is not a Treewright {self.noun} file.")

    def write(self, value: object, store: Store) -> dict[str, Any]:
        store.pools = {pool.name: [] for pool in self.pools}
        body = self.shape.write(value, store)
        return {"format": self.name, "version": self.version, **store.pools, self.noun: body}

    def read(self, data: Any, store: Store, path: Path) -> Any:
        if type(data) is not dict or data.get("format") != self.name:
            raise self.foreign(path)
        with within("version"):
            version = WHOLE.read(data.get("version"), store)
            require(version >= 1, "is below 1")
        if version > self.version:
            raise UserError(
                f"{path.name} was saved by a newer Treewright (format {version}; this one reads up to "
                f"{self.version}). Update Treewright to open it."
            )
        for pool in self.pools:
            with within(pool.name):
                store.pools[pool.name] = list(Many(pool.shape).read(data.get(pool.name), store))
        with within(self.noun):
            return self.shape.read(data.get(self.noun), store)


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
