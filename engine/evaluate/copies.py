"""Telling copies of a row, as oversampling or a doubled export makes, from twins that chance explains."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Array, Ints, Mask, run_starts

FEWEST_COPIED = 5  # different rows
FEWEST_MULTIPLIED = 8  # different rows, each of which has even odds at best of an even count by chance
COPIED_SHARE = 0.03  # of the different rows
COPIED_SHARE_OF_CLASS = 0.25
MOST_PROBES = 2_000  # twins that are looked into
SURPRISE = 4  # the log of how much likelier a count of twins is than chance makes it
COMMON_ROW = 50  # times as many twins as the usual row with twins: a value that many truly share
FEW_ROWS = 60  # with no more, counts of twins alone cannot tell copies from chance
# Copies may differ in one column. It is looked for among so many, in a table of up to so many cells.
LABELS_TRIED, MOST_RELABELLED_CELLS = 2, 2_000_000
FEWEST_AGREEING = 3  # other features, on which such copies agree
MERGED_SHARE = 0.1  # of the different rows, which must turn out alike without that column
DISAGREEING_SHARE = 0.02  # of the sets of alike rows, which may differ in the target
SIEVE_BITS = 20


def _hashed(values: Array, position: int) -> Array:
    """(rows,) 64 well-mixed bits for each value of the column at this position. All blanks are alike."""
    numbers = values + 0.0  # which turns -0.0 into 0.0
    numbers[np.isnan(numbers)] = np.inf
    bits = numbers.view(np.uint64)
    bits += np.uint64((position + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # splitmix64
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits


def _column_prints(values: Array, position: int) -> Array:
    if values.dtype.kind == "f" or not len(values):
        return _hashed(values, position)
    lowest = int(values.min())
    return _hashed(np.arange(lowest, int(values.max()) + 1), position)[values.astype(np.intp) - lowest]


def fingerprints(columns: Sequence[Array]) -> Array:
    """(rows,) a 64-bit hash of each row. It is a sum over the columns, so one can be taken out again."""
    prints = np.zeros(len(columns[0]), np.uint64)
    for position, values in enumerate(columns):
        prints += _column_prints(values, position)
    return prints


def _prints_if_twinned(columns: Sequence[Array]) -> Array | None:
    """`fingerprints`, or None as soon as the first columns tell nearly all rows apart."""
    prints = np.zeros(len(columns[0]), np.uint64)
    for count, values in enumerate(columns, 1):
        prints += _column_prints(values, count - 1)
        if count in (2, 4, 8, 16, len(columns)) and (~run_starts(np.sort(prints))).sum() < FEWEST_COPIED:
            return None
    return prints


def copy_groups(features: Sequence[Array], outcomes: Array, trusts_counts: bool = True) -> Ints | None:
    """(rows,) a number that a row shares with its copies; None where chance explains the twins.

    Without `trusts_counts`, only the twins' values count as evidence, and not how often they come.
    """
    columns = [*features, outcomes]
    prints = _prints_if_twinned(columns)
    if prints is None:
        return None
    _, groups, sizes = np.unique(prints, return_inverse=True, return_counts=True)
    one_of = np.empty(len(sizes), np.int64)
    one_of[groups] = np.arange(len(groups))
    is_few = len(groups) <= FEW_ROWS
    counts_tell = trusts_counts and (
        (is_few and _is_multiplied(sizes))
        or _repeats_evenly(sizes)
        or _repeats_in_one_class(outcomes[one_of], sizes)
    )
    if not (
        counts_tell
        or (is_few and _repeats_rare_values(features, one_of, sizes))
        or _are_isolated([*_without_dummies(features), outcomes], one_of, sizes)
    ):
        return None
    is_common = (sizes > COMMON_ROW * np.median(sizes[sizes > 1]))[groups]
    return np.where(is_common, len(sizes) + np.arange(len(groups)), groups)


def relabelled_copy_groups(features: Sequence[Array], outcomes: Array) -> tuple[Ints, int] | None:
    """As `copy_groups`, for copies that differ in one column of labels, with that column's position.

    Even counts prove nothing here: a designed table repeats exactly once any column is left out.
    """
    half = len(features) // 2
    if len(features) <= FEWEST_AGREEING or len(outcomes) * len(features) > MOST_RELABELLED_CELLS:
        return None
    if _prints_if_twinned(features[:half]) is None and _prints_if_twinned(features[half:]) is None:
        return None  # such copies would agree on all of one half
    labels = [place for place, values in enumerate(features) if not (values % 1 > 0).any()]
    labels.sort(key=lambda place: -_count_distinct(features[place]))
    whole, target = fingerprints(features), _column_prints(outcomes, len(features))
    most = (1 - MERGED_SHARE) * _count_distinct(whole + target)
    for place in labels[:LABELS_TRIED]:
        others = whole - _column_prints(features[place], place)
        if _count_distinct(others + target) <= min(most, (1 + DISAGREEING_SHARE) * _count_distinct(others)):
            groups = copy_groups([*features[:place], *features[place + 1 :]], outcomes, trusts_counts=False)
            if groups is not None:
                return groups, place
    return None


def _count_distinct(values: Array) -> int:
    return int(run_starts(np.sort(values)).sum())


def _is_multiplied(sizes: Ints) -> bool:
    """Whether the whole table is there several times, given how often each different row comes."""
    return len(sizes) >= FEWEST_MULTIPLIED and 1 < np.gcd.reduce(sizes) == np.median(sizes)


def _repeats_rare_values(features: Sequence[Array], one_of: Ints, sizes: Ints) -> bool:
    """Whether many twins agree on two or more values that no other row has, as in copied measurements."""
    unshared = np.zeros(len(sizes))
    for values in features:
        unshared += times_seen(fingerprints([values[one_of]])) == 1
    return bool(((sizes > 1) & (unshared >= 2)).sum() >= FEWEST_COPIED)


def times_seen(hashes: Array) -> Ints:
    """(rows,) how many rows have each row's hash."""
    _, places, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    return counts[places]


def _repeats_evenly(sizes: Ints) -> bool:
    """Whether too many rows come exactly twice, or exactly k times, beside those that come k ± 1 times.

    If rows are drawn independently, from whatever distribution, and f(k) of them are expected to come k
    times, then k! f(k) is log-convex. So f(k) is at most the root of f(k - 1) f(k + 1) (k + 1) / k.
    """
    times = np.append(np.bincount(sizes), 0).astype(np.float64)
    k = np.arange(2, len(times) - 1)
    upper = times + 3 * np.sqrt(times) + 3  # allows for sampling noise
    excess = times[k] - 3 * np.sqrt(times[k]) - np.sqrt(upper[k - 1] * upper[k + 1] * (k + 1) / k)
    return bool((excess >= max(FEWEST_COPIED, COPIED_SHARE * len(sizes))).any())


def _repeats_in_one_class(outcomes: Array, sizes: Ints) -> bool:
    """Whether most of one class's different rows have twins, while hardly any of the others' do."""
    if outcomes.dtype.kind == "f":
        return False
    different, twinned = np.bincount(outcomes), np.bincount(outcomes, sizes > 1)
    others, others_twinned = different.sum() - different, twinned.sum() - twinned
    is_repeated = twinned >= np.maximum(different / 2, 2 * FEWEST_COPIED)
    return bool((is_repeated & (others >= different) & (others_twinned <= others / 10)).any())


def _without_dummies(features: Sequence[Array]) -> list[Array]:
    """The columns, with each run of 0/1 columns that exclude each other put back into one."""
    columns: list[Array] = []
    dummies = 0  # in the last of `columns`
    for values in features:
        is_set = values == 1
        if not (is_set | (values == 0)).all():
            columns.append(values)
            dummies = 0
        elif dummies and not columns[-1][is_set].any():
            dummies += 1
            columns[-1][is_set] = dummies
        else:
            columns.append(is_set.astype(np.int16))
            dummies = 1
    return columns


def _are_isolated(columns: Sequence[Array], one_of: Ints, sizes: Ints) -> bool:
    """Whether many rows have twins that neither their values' frequencies nor their near twins explain.

    Chance twins lie where rows are crowded, so they also have neighbours that differ in one column.
    The last column is the target. `one_of` and `sizes` give each different row's position and count.
    """
    prints, twinned = fingerprints(columns), np.flatnonzero(sizes > 1)
    probes = twinned[:: -(-len(twinned) // MOST_PROBES)]  # in the order of their hashes, so a fair sample
    rows, twins = one_of[probes], sizes[probes] - 1
    log_expected, near = np.full(len(rows), np.log(len(prints))), np.zeros(len(rows))
    sample = np.random.default_rng(0).integers(len(prints), size=10 * MOST_PROBES)
    sample = sample if len(prints) > len(sample) else np.arange(len(prints))
    for position, values in enumerate(columns[:-1]):  # a target that follows from them is no surprise
        alike = _matches(_column_prints(values[sample], position), _column_prints(values[rows], position))
        log_expected += np.log(np.maximum(alike, 1) / len(sample))
    # The Poisson log-likelihood ratio of this many twins, against what independent columns would give.
    excess = np.log(twins) - log_expected
    is_copied = (excess > 0) & (twins * (excess - 1) + np.exp(log_expected) > SURPRISE)
    outcomes, scale = columns[-1], len(twinned) / len(probes)

    def are_many(is_copied: Mask) -> bool:
        if is_copied.sum() * scale >= max(FEWEST_COPIED, COPIED_SHARE * len(sizes)):
            return True
        if outcomes.dtype.kind == "f":
            return False
        different = np.bincount(outcomes[one_of])
        copied = np.bincount(outcomes[rows], is_copied, len(different)) * scale
        return bool((copied >= np.maximum(FEWEST_COPIED, COPIED_SHARE_OF_CLASS * different)).any())

    for position, values in enumerate(columns):
        if not are_many(is_copied):
            return False
        without = prints - _column_prints(values, position)
        near += _matches(without, without[rows]) - sizes[probes]
        is_copied &= twins > 2 * near
    return are_many(is_copied)


def _matches(hashes: Array, wanted: Array) -> Ints:
    """For each of a few wanted hashes, how many of very many equal it."""
    shift = np.uint64(64 - SIEVE_BITS)
    sieve = np.zeros(2**SIEVE_BITS, np.bool_)
    sieve[(wanted >> shift).view(np.int64)] = True
    rising = np.sort(hashes[sieve[(hashes >> shift).view(np.int64)]])
    return rising.searchsorted(wanted, "right") - rising.searchsorted(wanted)
