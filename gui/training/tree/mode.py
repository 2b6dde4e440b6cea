"""What the user is doing with the tree."""

from enum import IntEnum


class Mode(IntEnum):
    EXPLORE = 0
    STEPS = 1
    HAND = 2
    PRACTICE = 3
