"""Randomness that is fixed by a seed and a place in the schedule.

Stored hands are verified against this, so its output may never change. That rules out
`random.shuffle`, which promises neither the same order in a later Python nor secrecy.
"""

import struct
from collections.abc import Sequence
from hashlib import sha256, shake_256
from typing import Protocol, TypeVar

T = TypeVar("T")


class Chance(Protocol):
    def shuffled(self, items: Sequence[T]) -> list[T]: ...

    def below(self, limit: int) -> int: ...

    def copy(self) -> "Chance":
        """One that will give the same from here on, whatever is taken from this."""


class Seeded:
    """Each use is a fresh keyed hash of the seed, the place and the number of earlier uses."""

    def __init__(self, seed: str, place: str) -> None:
        self._key = sha256(seed.encode()).digest() + place.encode()
        self._uses = 0

    def shuffled(self, items: Sequence[T]) -> list[T]:
        lots = self._numbers(len(items))
        return [items[index] for index in sorted(range(len(items)), key=lots.__getitem__)]

    def below(self, limit: int) -> int:
        return self._numbers(1)[0] % limit

    def copy(self) -> "Seeded":
        twin = object.__new__(Seeded)
        twin._key, twin._uses = self._key, self._uses
        return twin

    def _numbers(self, count: int) -> tuple[int, ...]:
        stream = shake_256(b"%b#%d" % (self._key, self._uses)).digest(8 * count)
        self._uses += 1
        return struct.unpack(f">{count}Q", stream)
