"""The tree on screen and in image files."""
