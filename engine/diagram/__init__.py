"""Trees laid out as boxes and edges; charts as matplotlib Figures."""
