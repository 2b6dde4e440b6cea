"""CHAID's merging of categories, and the significance tests that it goes by.

A *tally* is a group's rows by class, or else their count, sum and sum of squares. p-values are natural
logarithms throughout: on a large table several columns' would all be 0, and so tie.
"""

import math

from engine.arrays import Array
from engine.kernels.compiler import Kernel, helper
from engine.kernels.scan import SLACK

PRECISION = 1e-14  # at which a series or a continued fraction stops
TINY = 1e-300  # stands in for a zero divisor there
UNDERFLOW = 700.0  # e to minus this is still a number
MOST_TERMS = 100_000
LOG_TIE = 1e-9  # p-values this close, as a ratio, are equal
ROUNDING = 1e-12  # of a sum of squares; a spread below this part of it is noise

# The statistic, its degrees of freedom (the second is 0 for chi-squared), and the log of its p-value.
Result = tuple[float, float, float, float]


@helper
def lentz_step(numerator: float, denominator: float, above: float, below: float) -> tuple[float, float]:
    """One more level of a continued fraction, whose value is then multiplied by both results."""
    above, below = denominator + numerator / above, denominator + numerator * below
    return above if abs(above) > TINY else TINY, 1 / (below if abs(below) > TINY else TINY)


@helper
def log_chi_squared_tail(statistic: float, freedom: float) -> float:
    """From the incomplete gamma function: its series near the middle, its continued fraction in the tail."""
    a, x = freedom / 2, statistic / 2
    if freedom == 1 and x < UNDERFLOW:  # two groups of two classes, and far quicker
        return math.log(math.erfc(math.sqrt(x)))
    front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:
        term = total = 1 / a
        while term > total * PRECISION:
            a += 1
            term *= x / a
            total += term
        return math.log1p(-math.exp(front) * total)
    value = above = x + 1 - a
    below = 0.0
    for level in range(1, MOST_TERMS):
        above, below = lentz_step(level * (a - level), x + 1 - a + 2 * level, above, below)
        value *= above * below
        if abs(above * below - 1) < PRECISION:
            break
    return front - math.log(value)


@helper
def log_f_tail(statistic: float, between: float, within: float) -> float:
    """From the incomplete beta function's continued fraction, on whichever side it converges."""
    a, b, odds = within / 2, between / 2, statistic * between / within
    x = 1 / (1 + odds)
    front = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    front += b * math.log(odds) - (a + b) * math.log1p(odds)
    is_tail = x < (a + 1) / (a + b + 2)
    if not is_tail:
        a, b, x = b, a, odds / (1 + odds)
    value, above, below = 1.0, 1.0, 0.0
    for level in range(1, MOST_TERMS):
        half = level // 2
        top = -(a + half) * (a + b + half) if level % 2 else half * (b - half)
        above, below = lentz_step(top * x / ((a + level - 1) * (a + level)), 1.0, above, below)
        value *= above * below
        if abs(above * below - 1) < PRECISION:
            break
    log_area = front - math.log(a * value)
    return log_area if is_tail else math.log1p(-math.exp(log_area))


@helper
def compare_classes(tallies: Array, sizes: Array, groups: Array) -> Result:
    """Pearson's chi-squared test of these groups, over the classes that they hold."""
    rows, statistic, classes = 0.0, 0.0, 0
    for group in groups:
        rows += sizes[group]
    for label in range(tallies.shape[1]):
        total = 0.0
        for group in groups:
            total += tallies[group, label]
        if total > 0:
            classes += 1
            for group in groups:
                expected = sizes[group] * total / rows
                statistic += (tallies[group, label] - expected) ** 2 / expected
    freedom = float((len(groups) - 1) * (classes - 1))
    differ = freedom > 0 and statistic > ROUNDING**2
    return statistic, freedom, 0.0, log_chi_squared_tail(statistic, freedom) if differ else 0.0


@helper
def compare_amounts(tallies: Array, groups: Array) -> Result:
    """The F test of these groups' means."""
    rows, total, squares, between, within = 0.0, 0.0, 0.0, 0.0, 0.0
    for group in groups:
        rows += tallies[group, 0]
        total += tallies[group, 1]
        squares += tallies[group, 2]
    for group in groups:
        mean = tallies[group, 1] / tallies[group, 0]
        between += tallies[group, 0] * (mean - total / rows) ** 2
        within += tallies[group, 2] - tallies[group, 1] * mean
    first, second = len(groups) - 1.0, rows - len(groups)
    if second < SLACK or between <= ROUNDING**2 * squares:
        return 0.0, first, max(second, 0.0), 0.0
    statistic = between / first / (max(within, ROUNDING * squares) / second)
    return statistic, first, second, log_f_tail(statistic, first, second)


@helper
def compare(tallies: Array, sizes: Array, groups: Array, is_amount: bool) -> Result:
    return compare_amounts(tallies, groups) if is_amount else compare_classes(tallies, sizes, groups)


@helper
def most_alike(
    tallies: Array,
    sizes: Array,
    is_amount: bool,
    ordered: int,
    groups: Array,
    pair_p: Array,
    merged: int,
    small: int,
) -> tuple[float, int, int]:
    """The highest log p of two groups that may merge, and their places in `groups`.

    One of them must be at place `small`, unless that is -1. Only the group at place `merged` has changed
    since the last call. `pair_p` keeps each pair's log p, and on its diagonal a bound on the rest of the row.
    """
    best, first, second = -math.inf, 0, 0
    for low in range(len(groups)):
        one, only = groups[low], small if small >= 0 else merged
        if low == only or (small < 0 and not pair_p[one, one] <= best + LOG_TIE):
            pair_p[one, one], start, end = -math.inf, low + 1, len(groups)
        else:
            start, end = max(only, low + 1), only + 1
        for high in range(start, end):
            other = groups[high]
            if other < ordered and high > low + 1:
                continue
            if math.isnan(pair_p[one, other]):
                pair = groups[low : high + 1 : high - low]
                pair_p[one, other] = compare(tallies, sizes, pair, is_amount)[3]
            pair_p[one, one] = max(pair_p[one, one], pair_p[one, other])
            if pair_p[one, other] > best + LOG_TIE:
                best, first, second = pair_p[one, other], low, high
    return best, first, second


@Kernel
def merge_categories(
    tallies: Array,
    is_amount: bool,
    ordered: int,
    log_alpha: float,
    least: float,
    room: Array,
    groups: Array,
    merges: Array,
) -> tuple[int, Result]:
    """Merge the most alike pair while its p is above alpha, then any group of fewer than `least` rows.

    The first `ordered` categories merge only with a neighbour, and the others with any. A group goes by its
    first category, and `tallies` are summed there. `room` is (categories + 1, categories) scratch. Each row
    of `merges` gets two groups and their log p. Returns the number of groups, which are at the front of
    `groups`, and their test.
    """
    count, by_size, merged = len(groups), False, -1
    pair_p, sizes = room[:-1], room[-1]
    for group in range(count):
        groups[group], sizes[group] = group, 0.0
        for place in range(1 if is_amount else tallies.shape[1]):
            sizes[group] += tallies[group, place]
        for other in range(group, count):
            pair_p[group, other] = math.nan
    while count > 1:
        small = -1
        if by_size:
            for at in range(count):
                if sizes[groups[at]] < (least - SLACK if small < 0 else sizes[groups[small]]):
                    small = at
            if small < 0:
                break
        best, first, second = most_alike(
            tallies, sizes, is_amount, ordered, groups[:count], pair_p, merged, small
        )
        if not by_size and (count == 2 or best <= log_alpha):
            by_size = True
            continue

        one, other, step, merged = groups[first], groups[second], len(groups) - count, first
        merges[step, 0], merges[step, 1], merges[step, 2] = one, other, best
        sizes[one] += sizes[other]
        for place in range(tallies.shape[1]):
            tallies[one, place] += tallies[other, place]
        for each in range(len(groups)):
            pair_p[one, each] = pair_p[each, one] = math.nan
        count -= 1
        for at in range(second, count):
            groups[at] = groups[at + 1]
    return count, compare(tallies, sizes, groups[:count:1], is_amount) if count > 1 else (0.0, 0.0, 0.0, 0.0)
