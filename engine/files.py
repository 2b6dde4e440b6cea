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
    scratch = destination.parent / f".treewright-{secrets.token_hex(6)}{path.suffix}"
    is_begun = False
    try:
        if destination.exists() and not destination.is_file():  # a rename would do away with a device or pipe
            raise UserError(f"Cannot save {path.name or path}: it is not a file.")
        scratch.touch(exist_ok=False)
        is_begun = True
        if destination.exists():
            shutil.copymode(destination, scratch)
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(destination)
    except OSError as error:
        cause = f"{error.strerror or error}."
        if isinstance(error, PermissionError) and is_begun:  # so the folder can be written to
            cause = "it is read-only, or open in another program such as Excel. Close it there and try again."
        raise UserError(f"Cannot save {path.name}: {cause}") from error
    finally:
        with suppress(OSError):
            scratch.chmod(0o600)  # Windows will not delete it while it is read-only
        with suppress(OSError):
            scratch.unlink()


def write_text(path: Path, *pieces: str) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
