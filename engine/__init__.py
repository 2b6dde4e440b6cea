"""Everything that is not a widget. Imports no Qt."""
