"""The Tree value: its splits and their wording, routing, reshaping, pruning and the decision rule."""
