"""Moved to gui.widgets.items."""

from gui.widgets.items import ItemOption

__all__ = ["ItemOption"]
