"""Icons, the style sheet and templates."""
