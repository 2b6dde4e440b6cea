"""Finding the best cut of one ordering of a node's rows.

*Purity* is minus a group's weight times its impurity, up to terms that no split changes. So a split's
gain is the purity of its branches less that of the node, over the node's weight.
"""

import math

from engine.arrays import Array
from engine.kernels.compiler import helper
from engine.kernels.layout import (
    BLOCK,
    CLASS_MASK,
    CLASS_SHIFT,
    ERROR,
    GINI,
    LEFT,
    NODE,
    RANK_SHIFT,
    RIGHT,
    ROW_MASK,
    SD,
    TERMS,
    VARIANCE,
    GrowData,
    GrowParams,
    Scratch,
)

NO_SPLIT = -math.inf
SLACK = 1e-6  # in comparing numbers of rows, which may be sums of fractions
BLOCK_ROWS = 6  # for each class; a block of fewer is quicker to scan than to rule out

# The best purity, the position of the last entry left of that cut, the rows left of it, admissible cuts.
Cut = tuple[float, int, float, int]


@helper
def log2(value: float, logs: Array) -> float:
    whole = int(value)
    if whole == value and 0 <= whole < len(logs):
        return logs[whole]
    return math.log2(value) if value > 0 else 0.0


@helper
def two_sizes(rows_left: float, rows: float, logs: Array) -> float:
    """The sum of n log n over the two sides of a cut."""
    return rows_left * log2(rows_left, logs) + (rows - rows_left) * log2(rows - rows_left, logs)


@helper
def purity(tally: Array, present: Array, class_weights: Array, logs: Array, criterion: int) -> float:
    if criterion == VARIANCE:
        return tally[0] * tally[0] / tally[1] if tally[1] > 0 else 0.0
    if criterion == SD:
        spread = tally[1] * tally[2] - tally[0] * tally[0]
        return -math.sqrt(spread) if spread > 1e-13 * tally[0] * tally[0] else 0.0
    total, weight = 0.0, 0.0
    for index in range(len(present)):
        mass = tally[present[index]] * class_weights[present[index]]
        weight += mass
        if criterion == ERROR:
            total = max(total, mass)
        else:
            total += mass * (mass if criterion == GINI else log2(mass, logs))
    if criterion == GINI:
        return total / weight if weight > 0 else 0.0
    return total if criterion == ERROR else total - weight * log2(weight, logs)


@helper
def add_row(tally: Array, key: int, sign: float, params: GrowParams, scratch: Scratch) -> None:
    """Add a row to a tally, or take it out if `sign` is -1."""
    size = scratch.row_weight[key & ROW_MASK] if params.weighs_rows else 1.0
    amount = scratch.row_amount[key & ROW_MASK] if params.criterion >= VARIANCE else size
    tally[(key >> CLASS_SHIFT) & CLASS_MASK] += sign * amount
    tally[-1] += sign * size
    if params.criterion == SD:
        tally[1] += sign * amount * amount / size


@helper
def count_two_classes(keys: Array, second: int, params: GrowParams, scratch: Scratch) -> tuple[float, float]:
    """The rows that are not of class `second`, and those that are. It is far quicker than `add_row`."""
    if not params.weighs_rows:
        count = 0
        for at in range(len(keys)):
            count += int((keys[at] >> CLASS_SHIFT) & CLASS_MASK == second)
        return float(len(keys) - count), float(count)
    firsts, seconds = 0.0, 0.0
    for at in range(len(keys)):
        size = scratch.row_weight[keys[at] & ROW_MASK]
        part = size * int((keys[at] >> CLASS_SHIFT) & CLASS_MASK == second)
        firsts += size - part
        seconds += part
    return firsts, seconds


@helper
def clear(tally: Array, present: Array) -> None:
    for index in range(len(present)):
        tally[present[index]] = 0.0
    tally[-1] = 0.0


@helper
def move(tally: Array, sign: float, left: Array, right: Array, present: Array) -> None:
    """Carry a group of rows from the right of a cut to its left, or back if `sign` is -1."""
    for index in range(len(present)):
        left[present[index]] += sign * tally[present[index]]
        right[present[index]] -= sign * tally[present[index]]
    left[-1] += sign * tally[-1]
    right[-1] -= sign * tally[-1]


@helper
def scan_table(
    order: Array,
    present: Array,
    least: float,
    tie: float,
    grow_data: GrowData,
    params: GrowParams,
    scratch: Scratch,
) -> Cut:
    """Try a cut after each of these rows of the table but the last."""
    left, right = scratch.tallies[LEFT], scratch.tallies[RIGHT]
    best, best_at, best_rows, cuts = NO_SPLIT, 0, 0.0, 0
    for at in range(len(order) - 1):
        move(scratch.table[order[at]], 1.0, left, right, present)
        if left[-1] >= least and right[-1] >= least:
            cuts += 1
            score = purity(left, present, grow_data.class_weights, grow_data.logs, params.criterion)
            score += purity(right, present, grow_data.class_weights, grow_data.logs, params.criterion)
            if score > best + tie:
                best, best_at, best_rows = score, at, left[-1]
    return best, best_at, best_rows, cuts


@helper
def scan_rows(
    keys: Array,
    present: Array,
    least: float,
    tie: float,
    grow_data: GrowData,
    params: GrowParams,
    scratch: Scratch,
) -> Cut:
    """Try a cut between each two distinct values, working out its purity afresh. It suits any criterion.

    Where no cut gains, as is usual by error, the middle one wins. The lowest would peel off a row at a time.
    """
    left, right = scratch.tallies[LEFT], scratch.tallies[RIGHT]
    best, best_at, best_rows, cuts = NO_SPLIT, 0, 0.0, 0
    gainless = purity(
        scratch.tallies[NODE], present, grow_data.class_weights, grow_data.logs, params.criterion
    )
    for at in range(len(keys) - 1):
        add_row(left, keys[at], 1.0, params, scratch)
        add_row(right, keys[at], -1.0, params, scratch)
        if keys[at] >> RANK_SHIFT != keys[at + 1] >> RANK_SHIFT and left[-1] >= least and right[-1] >= least:
            cuts += 1
            score = purity(left, present, grow_data.class_weights, grow_data.logs, params.criterion)
            score += purity(right, present, grow_data.class_weights, grow_data.logs, params.criterion)
            if score > best + tie or (best <= gainless + tie and 2 * at < len(keys)):
                best, best_at, best_rows = score, at, left[-1]
    return best, best_at, best_rows, cuts


@helper
def may_remove_more(keys: Array, gain: float, scratch: Scratch) -> bool:
    """Whether some cut of a node's unweighted rows, admissible or not, removes more variance than `gain`.

    It is `scan_sums` with nothing to set up, which is most of the work at a small node.
    """
    excess, rows_left, rows = 0.0, 0.0, float(len(keys))
    for at in range(len(keys) - 1):
        excess += scratch.row_amount[keys[at] & ROW_MASK]
        rows_left += 1.0
        if excess * excess > gain * rows_left * (rows - rows_left):
            return True
    return False


@helper
def scan_sums(
    keys: Array,
    present: Array,
    least: float,
    floor: float,
    tie: float,
    grow_data: GrowData,
    params: GrowParams,
    scratch: Scratch,
) -> Cut:
    """`scan_rows` for variance, from a running sum. Gini of two classes is twice the variance of being one.

    Cuts no purer than `floor` are passed over, and the cuts are not counted.
    """
    left, right, class_weights = scratch.tallies[LEFT], scratch.tallies[RIGHT], grow_data.class_weights
    is_amount, first = params.criterion == VARIANCE, present[0]
    rows_left, most_left = left[-1], left[-1] + right[-1] - least
    sum_left = left[first] * class_weights[first]
    sum_all = (left[first] + right[first]) * class_weights[first]
    mass_left, mass_all, factor, shift = rows_left, left[-1] + right[-1], 1.0, 0.0
    if not is_amount:
        second = present[1]
        mass_left = sum_left + left[second] * class_weights[second]
        mass_all = sum_all + (left[second] + right[second]) * class_weights[second]
        factor, shift = 2.0, mass_all - 2 * sum_all

    # A cut adds to the node's purity `scale` x excess² / (the product of its sides' masses).
    mean, scale = sum_all / mass_all, factor * mass_all
    whole, excess = factor * sum_all * mean + shift, sum_left - mean * mass_left
    terms = scratch.tallies[TERMS]
    if not is_amount:
        terms[first], terms[present[1]] = class_weights[first] * (1 - mean), -class_weights[present[1]] * mean
    best, best_at, best_rows, bar = NO_SPLIT, 0, 0.0, (floor - whole) / scale
    for at in range(len(keys) - 1):
        key = keys[at]
        size = scratch.row_weight[key & ROW_MASK] if params.weighs_rows else 1.0
        rows_left += size
        if is_amount:
            mass_left = rows_left
            excess += scratch.row_amount[key & ROW_MASK] - mean * size
        else:
            label = (key >> CLASS_SHIFT) & CLASS_MASK
            mass_left += size * class_weights[label]
            excess += size * terms[label]
        masses = mass_left * (mass_all - mass_left)
        if (
            excess * excess > bar * masses
            and key >> RANK_SHIFT != keys[at + 1] >> RANK_SHIFT
            and least <= rows_left <= most_left
        ):
            best, best_at, best_rows = excess * excess / masses, at, rows_left
            bar = best + tie / scale
    return whole + scale * best, best_at, best_rows, 0


@helper
def scan_classes(
    keys: Array,
    present: Array,
    least: float,
    best: float,
    tie: float,
    grow_data: GrowData,
    params: GrowParams,
    scratch: Scratch,
) -> Cut:
    """`scan_rows` for entropy or Gini, updating one class's term as each row crosses the cut.

    The position is -1 where no cut beats `best`.
    """
    left, right, terms = scratch.tallies[LEFT], scratch.tallies[RIGHT], scratch.tallies[TERMS]
    class_weights, logs, is_gini = grow_data.class_weights, grow_data.logs, params.criterion == GINI
    rows_left, most_left = left[-1], left[-1] + right[-1] - least
    # Gini: sums of squares. Entropy: both sides' n log n, in `sum_left`.
    sum_left, sum_right, mass_left, mass_all = 0.0, 0.0, 0.0, 0.0
    for index in range(len(present)):
        label = present[index]
        weight, here, there = class_weights[label], left[label], right[label]
        mass_left += weight * here
        mass_all += weight * (here + there)
        if is_gini:
            sum_left += weight * here * weight * here
            sum_right += weight * there * weight * there
        else:
            terms[label] = here * log2(here, logs) + there * log2(there, logs)
            sum_left += weight * (terms[label] + (here + there) * log2(weight, logs))

    best_at, best_rows, cuts = -1, 0.0, 0
    fractional = params.weighs_rows or params.weighs_classes
    tangent, slope = NO_SPLIT, 0.0
    for at in range(len(keys) - 1):
        key = keys[at]
        size = scratch.row_weight[key & ROW_MASK] if params.weighs_rows else 1.0
        label = (key >> CLASS_SHIFT) & CLASS_MASK
        weight, here, there = class_weights[label], left[label] + size, right[label] - size
        left[label], right[label] = here, there
        rows_left += size
        mass_left += weight * size
        if is_gini:
            sum_left += weight * weight * size * (here + here - size)
            sum_right -= weight * weight * size * (there + there + size)
        else:
            term = here * log2(here, logs) + there * log2(there, logs)
            sum_left += weight * (term - terms[label])
            terms[label] = term
        if key >> RANK_SHIFT == keys[at + 1] >> RANK_SHIFT or rows_left < least or rows_left > most_left:
            continue
        cuts += 1
        mass_right = mass_all - mass_left
        if is_gini:
            score = (sum_left * mass_right + sum_right * mass_left) / (mass_left * mass_right)
        else:
            # The sides' n log n is convex, so its last tangent rules out most cuts without a logarithm.
            if fractional and sum_left - tangent - slope * mass_left <= best:
                continue
            log_left, log_right = log2(mass_left, logs), log2(mass_right, logs)
            tangent, slope = mass_all * log_right, log_left - log_right
            score = sum_left - mass_left * log_left - mass_right * log_right
        if score > best + tie:
            best, best_at, best_rows = score, at, rows_left
    left[-1], right[-1] = rows_left, right[-1] - (rows_left - left[-1])
    return best, best_at, best_rows, cuts


@helper
def block_bound(
    keys: Array, present: Array, grow_data: GrowData, params: GrowParams, scratch: Scratch
) -> float:
    """Tally the next rows to cross the cut. Returns a purity by entropy that no cut among them exceeds.

    Purity is convex in each class's rows on the left, and one class's rows never add more to it for another's
    having crossed. So no cut gains more than the sum of what each class would gain by crossing alone.
    """
    left, right, block = scratch.tallies[LEFT], scratch.tallies[RIGHT], scratch.tallies[BLOCK]
    if len(present) == 2:
        firsts, seconds = count_two_classes(keys, present[1], params, scratch)
        block[present[0]], block[present[1]], block[-1] = firsts, seconds, firsts + seconds
    else:
        clear(block, present)
        for at in range(len(keys)):
            add_row(block, keys[at], 1.0, params, scratch)
    mass_left, mass_all = 0.0, 0.0
    for label in present:
        mass_left += grow_data.class_weights[label] * left[label]
        mass_all += grow_data.class_weights[label] * (left[label] + right[label])
    sides = two_sizes(mass_left, mass_all, grow_data.logs)
    bound = -sides
    for label in present:
        weight = grow_data.class_weights[label]
        here, crossing, everyone = (
            weight * left[label],
            weight * block[label],
            weight * (left[label] + right[label]),
        )
        crossed = two_sizes(here + crossing, everyone, grow_data.logs)
        crossed += sides - two_sizes(mass_left + crossing, mass_all, grow_data.logs)
        bound += max(two_sizes(here, everyone, grow_data.logs), crossed)
    return bound


@helper
def scan_blocks(
    keys: Array,
    present: Array,
    least: float,
    floor: float,
    tie: float,
    grow_data: GrowData,
    params: GrowParams,
    scratch: Scratch,
) -> Cut:
    """`scan_classes`, less the blocks of rows in which no cut can beat `floor` or the best so far.

    That spares entropy most of its logarithms. Gini has none, and is scanned as one block.
    """
    left, right, block = scratch.tallies[LEFT], scratch.tallies[RIGHT], scratch.tallies[BLOCK]
    size = int(math.sqrt(len(keys)) * 0.7)
    in_blocks = params.criterion != GINI and size >= BLOCK_ROWS * len(present)
    best, best_at, best_rows, cuts, start = NO_SPLIT, 0, 0.0, 0, 0
    while start < len(keys) - 1:
        own = keys[start : start + size + 1 if in_blocks else len(keys)]  # with the next block's first row
        if (
            in_blocks
            and left[-1] >= least
            and block_bound(own[:-1], present, grow_data, params, scratch) <= max(best + tie / 2, floor)
            and right[-1] - block[-1] >= least
        ):
            move(block, 1.0, left, right, present)
            for at in range(len(own) - 1):
                cuts += int(own[at] >> RANK_SHIFT != own[at + 1] >> RANK_SHIFT)
        else:
            best, at, rows, tried = scan_classes(own, present, least, best, tie, grow_data, params, scratch)
            cuts += tried
            if at >= 0:
                best_at, best_rows = start + at, rows
        start += len(own) - 1
    return best, best_at, best_rows, cuts
