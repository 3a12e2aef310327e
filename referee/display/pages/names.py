"""Where a long name may be shortened, so that it still differs from the others."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise, takewhile
from operator import eq

_SHORT = 6  # letters at the start that there is always room for
_WORD = 10  # a longer word is cut within itself


def cuts(names: Iterable[str]) -> dict[str, tuple[str, str]]:
    """For each name that starts like another: the part that may give way, and the rest."""
    ordered = sorted(set(names))
    shared = dict.fromkeys(ordered, 0)
    for pair in pairwise(ordered):
        alike = len([*takewhile(bool, map(eq, *pair))])
        for name in pair:
            shared[name] = max(shared[name], min(alike, len(name) - 1))
    places = {name: _places(name, shared[name]) for name in ordered if shared[name] > _SHORT}
    endings = Counter(name[at:] for name in places for at in places[name])
    found = {}
    for name, choices in places.items():
        at = next((at for at in choices if endings[name[at:]] == 1), choices[0])
        found[name] = name[:at], name[at:]
    return found


def _places(name: str, differs: int) -> list[int]:
    """Starts of words, back from the first letter that is the name's own."""
    starts = [gap.end() for gap in re.finditer(r"[-_ .#]", name[:differs])][::-1]
    starts = [at for at in starts if at > _SHORT // 2]
    return starts if starts and differs - starts[0] <= _WORD else [differs - 2, *starts]
