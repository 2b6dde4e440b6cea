"""A set of category codes that stays small when it is "all but a few" of very many."""

from collections.abc import Iterable, Iterator, Set


class LevelSet(Set[int]):
    def __init__(self, codes: Iterable[int] = (), out_of: int | None = None) -> None:
        """These codes or, given `out_of`, all the codes below it but these."""
        self._codes, self._out_of = frozenset(codes), out_of

    def __contains__(self, code: object) -> bool:
        if self._out_of is None:
            return code in self._codes
        return code in range(self._out_of) and code not in self._codes

    def __len__(self) -> int:
        return len(self._codes) if self._out_of is None else self._out_of - len(self._codes)

    def __iter__(self) -> Iterator[int]:
        """In rising order."""
        if self._out_of is None:
            return iter(sorted(self._codes))
        return (code for code in range(self._out_of) if code not in self._codes)

    def __hash__(self) -> int:
        return self._hash()

    def both(self, other: "LevelSet") -> "LevelSet":
        if self._out_of is None:
            return LevelSet(
                self._codes & other._codes if other._out_of is None else self._codes - other._codes
            )
        if other._out_of is None:
            return other.both(self)
        return LevelSet(self._codes | other._codes, self._out_of)

    def others(self, level_count: int) -> "LevelSet":
        return LevelSet(self._codes, level_count if self._out_of is None else None)
