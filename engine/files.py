"""Writing a file so that a crash or a full disk leaves the earlier one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import UserError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix; it takes the place of `path` once the block succeeds."""
    destination = path.resolve()
    scratch = destination.with_name(f".treewright-{secrets.token_hex(6)}{path.suffix}")
    try:
        scratch.touch(exist_ok=False)
        if destination.exists():
            shutil.copymode(destination, scratch)
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(destination)
    except OSError as error:
        raise UserError(f"Cannot save {path.name}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_text(path: Path, *pieces: str) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
