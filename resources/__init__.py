"""Icons, the style sheet and templates."""

from pathlib import Path

RESOURCES = Path(__file__).parent
APP_ICON = RESOURCES / "icons" / "app.svg"
