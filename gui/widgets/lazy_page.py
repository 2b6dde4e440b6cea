"""Moved to gui.widgets.pages."""

from gui.widgets.pages import Holder, LazyPage

__all__ = ["Holder", "LazyPage"]
