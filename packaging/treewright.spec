# The PyInstaller recipe. Run packaging/build.py, which also tries the bundle and packs it.
import plistlib
import shutil
import sys
from pathlib import Path

from PyInstaller.utils.hooks import copy_metadata

ROOT = Path(SPECPATH).parent
ICON = None if sys.platform == "linux" else str(ROOT / "resources/icons/app.png")


def module_name(source):
    return ".".join(source.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


sources = [source for package in ("engine", "gui", "data") for source in (ROOT / package).rglob("*.py")]
files = [
    (str(file), str(file.parent.relative_to(ROOT)))
    for folder in ("resources", "data", "docs")
    for file in (ROOT / folder).rglob("*")
    if file.is_file() and file.suffix not in (".py", ".pyc")
]


def compile_kernels():
    """Ship them compiled, so that the first table does not wait for the compiler."""
    sys.path.insert(0, str(ROOT))
    from engine.kernels import cache
    from engine.learn.warm_up import warm_up

    cache.SHIPPED = Path(workpath) / "kernels"
    shutil.rmtree(cache.SHIPPED, ignore_errors=True)
    cache.SHIPPED.mkdir(parents=True)
    warm_up()
    return str(cache.SHIPPED), "engine/kernels/compiled"


analysis = Analysis(
    [str(ROOT / "main.py")],
    pathex=[str(ROOT)],
    datas=[*files, compile_kernels(), (str(ROOT / "LICENSE"), "."), *copy_metadata("treewright")],
    hiddenimports=[module_name(source) for source in sources],
    module_collection_mode={"engine.kernels": "py"},  # numba caches only what comes from a source file
    hooksconfig={"matplotlib": {"backends": ["Agg", "svg", "pdf"]}},
    excludes=["tkinter", "pytest", "hypothesis", "mypy", "duckdb", "openpyxl", "IPython"],
)
archive = PYZ(analysis.pure)


def program(name, console):
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=ICON, upx=False)


programs = [program("treewright" if sys.platform == "linux" else "Treewright", console=sys.platform == "linux")]
if sys.platform == "win32":  # a windowed program cannot write to the console there
    programs.append(program("treewright-cli", console=True))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="Treewright", upx=False)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Treewright.app",
        icon=ICON,
        bundle_identifier="app.treewright",
        info_plist=plistlib.loads((ROOT / "resources/launchers/treewright.plist").read_bytes()),
    )
