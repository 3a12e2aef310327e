"""Finds a person or an entry in what the staff have written.

The longest name that fits is the one that is meant, so "mary ann" is no mention of "ann".
"""

import re
from collections.abc import Callable, Iterable, Iterator
from unicodedata import normalize

from referee.bots.names import folded
from referee.store.private.people import RosterRow

_Phrase = tuple[str, ...]
_WORDS_IN_A_NAME = 6  # a longer cell is a remark, whose single words could mean anything


def with_new_name(old: str, new: str, others: Iterable[str]) -> Callable[[str], str]:
    """Returns what rewrites a text. `others` are the names that it must leave whole."""
    longer = {one for one in others if old.lower() in one.lower() and len(one) > len(old)}
    kept = "".join(f"{_loosely(one)}|" for one in sorted(longer, key=len, reverse=True))
    pattern = re.compile(rf"(?<!\w)(?:{kept}({_loosely(old)}))(?!\w)", re.IGNORECASE)
    return lambda text: pattern.sub(lambda found: new if found[1] else found[0], text)


def reasons_naming(
    cells: Iterable[str],
    others: list[RosterRow],
    entries: Iterable[str],
    reasons: Iterable[tuple[str, str]],
) -> Iterator[str]:
    """Those that hold one of a person's own cells, or a word of one, such as a surname.

    Each reason comes after its entry. An entry's whole name does not count, since it either stays
    public or is replaced.
    """
    theirs = {_phrase(cell) for one in others for cell in one.cells.values()}
    own = [cell for cell in cells if _phrase(cell) not in theirs]
    theirs |= {*map(_phrase, entries)}
    whole = {_phrase(cell) for cell in own if len(cell) > 2} - theirs
    words = {word for cell in own for word in _telling_words(cell)}
    for entry, reason in reasons:
        # A surname that two people share means the one whom the reason is about.
        about = [entry, *(c for one in others if one.entry == entry for c in one.cells.values())]
        telling = words.difference(*map(_telling_words, about))
        for part in _parts(reason, theirs | whole):
            if part in whole or (part not in theirs and part[0] in telling):
                yield reason
                break


def announcements_naming(
    cells: Iterable[str], others: list[RosterRow], entries: Iterable[str], texts: Iterable[str]
) -> Iterator[str]:
    """An announcement is about everybody, so a word that somebody else has too does not count."""
    everybody = [one._replace(entry="") for one in others]
    return reasons_naming(cells, everybody, entries, (("", text) for text in texts))


def _parts(text: str, known: set[_Phrase]) -> Iterator[_Phrase]:
    """Its known phrases, and each word that is in none."""
    words, lengths = _phrase(text), sorted({*map(len, known)} - {0}, reverse=True)
    while words:
        part = next((words[:length] for length in lengths if words[:length] in known), words[:1])
        yield part
        words = words[len(part) :]


def _telling_words(cell: str) -> set[str]:
    words = _phrase(cell.partition("@")[0])
    if len(words) > _WORDS_IN_A_NAME:
        return set()
    return {word for word in words if len(word) > 2 or (len(word) == 2 and word.istitle())}


def _phrase(text: str) -> _Phrase:
    """A word of two letters keeps its case, which tells the surname Do from the verb."""
    words = re.findall(r"[^\W_]+", normalize("NFC", text))
    return tuple(word if len(word) == 2 else folded(word) for word in words)


def _loosely(name: str) -> str:
    return r"\s+".join(map(re.escape, name.split()))
