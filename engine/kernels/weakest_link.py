"""The penalty per leaf at which each split stops paying for itself."""

from engine.arrays import Array
from engine.kernels.compiler import Kernel, helper


@helper
def meld(first: int, second: int, worth: Array, below: Array) -> int:
    """Join two skew heaps (-1 is an empty one), with the greatest worth on top."""
    top = tail = -1
    while first >= 0 and second >= 0:
        if worth[second] > worth[first]:
            first, second = second, first
        if tail < 0:
            top = first
        else:
            below[tail, 0] = first
        tail, first = first, below[first, 1]
        below[tail, 1] = below[tail, 0]
    if tail < 0:
        return max(first, second)
    below[tail, 0] = max(first, second)
    return top


@Kernel
def find_penalties(
    parent: Array, saved: Array, added: Array, worth: Array, heap: Array, below: Array
) -> None:
    """Fill `worth`, given the loss that each split saves and the leaves that it adds.

    Going up the tree, a split absorbs those below it that save more for each leaf, because pruning
    removes them together with it. `heap` and `below` are scratch, filled with -1.
    """
    for node in range(len(parent) - 1, -1, -1):
        if added[node] > 0:
            top = heap[node]
            while top >= 0 and worth[top] * added[node] > saved[node]:
                saved[node] += saved[top]
                added[node] += added[top]
                top = meld(below[top, 0], below[top, 1], worth, below)
            worth[node] = saved[node] / added[node]
            if node:
                heap[parent[node]] = meld(heap[parent[node]], meld(top, node, worth, below), worth, below)
    for node in range(1, len(parent)):
        worth[node] = min(worth[node], worth[parent[node]])
