"""A small application in ~/Applications that starts Treewright and claims its project files."""

import plistlib
import shutil
import subprocess
import tempfile
from pathlib import Path

from desktop_app.macos import create_app_bundle, get_user_applications
from PIL import Image

from engine.errors import UserError
from resources import APP_ICON, RESOURCES

_IDENTIFIER = "app.treewright.launcher"
_REGISTRAR = Path(
    "/System/Library/Frameworks/CoreServices.framework/Frameworks/LaunchServices.framework/Support/lsregister"
)


def add(launcher: Path) -> None:
    application = _application()
    if not launcher.is_relative_to(application):  # unless the bundle itself is kept there
        _refuse_to_touch_another(application)
        with tempfile.TemporaryDirectory() as folder, Image.open(APP_ICON.with_suffix(".png")) as picture:
            icon = Path(folder, "treewright.icns")
            picture.save(icon)
            create_app_bundle(application, launcher, "Treewright", "treewright", _IDENTIFIER, icon)
        file_type = plistlib.loads((RESOURCES / "launchers" / "treewright.plist").read_bytes())
        _details_file(application).write_bytes(plistlib.dumps(_details(application) | file_type))
    _register("-f", application)


def remove() -> None:
    application = _application()
    if application.exists():
        _refuse_to_touch_another(application)
        _register("-u", application)
        shutil.rmtree(application)


def _application() -> Path:
    return get_user_applications() / "Treewright.app"


def _details_file(application: Path) -> Path:
    return application / "Contents" / "Info.plist"


def _details(application: Path) -> dict[str, object]:
    return plistlib.loads(_details_file(application).read_bytes())


def _refuse_to_touch_another(application: Path) -> None:
    if application.exists() and _details(application).get("CFBundleIdentifier") != _IDENTIFIER:
        raise UserError(f"{application} is a whole program, not a shortcut. Move it to the Bin to remove it.")


def _register(option: str, application: Path) -> None:
    if _REGISTRAR.exists():  # Finder also finds the change by itself, later
        subprocess.run([_REGISTRAR, option, application], capture_output=True, check=False)
