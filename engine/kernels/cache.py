"""Where compiled kernels are kept: in the bundle if they were shipped with it, else in the user's cache."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs

SHIPPED = Path(__file__).parent / "compiled"


@cache
def _digest() -> str:
    """Of all the kernels' source, since numba itself misses a change to a helper's file."""
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(source).hexdigest()[:16]


def configure_numba() -> None:
    """Call this before numba is imported."""
    os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = f"{__name__}.{Locator.__name__}"
    if SHIPPED.exists():  # compiled for any processor of this family, not just the one that built them
        os.environ["NUMBA_CPU_NAME"] = "generic"


class Locator:
    """numba's cache locator interface."""

    @classmethod
    def from_function(cls, function: Callable[..., object], source_file: str) -> "Locator":
        return cls()

    def get_cache_path(self) -> str:
        own = platformdirs.user_cache_path("treewright", appauthor=False) / "kernels" / _digest()
        return str(SHIPPED if SHIPPED.exists() else own)

    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return _digest()

    def get_disambiguator(self) -> str:
        return "kernel"
