"""A view's selection as rectangles, since listing its cells would take seconds in a long table."""

from PySide6.QtWidgets import QAbstractItemView


def selected_blocks(view: QAbstractItemView) -> list[tuple[slice, slice]]:
    """The rows and the columns of each selected rectangle."""
    selection = view.selectionModel().selection()
    parts = [selection.at(place) for place in range(selection.count())]
    return [(slice(part.top(), part.bottom() + 1), slice(part.left(), part.right() + 1)) for part in parts]
