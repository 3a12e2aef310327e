"""Cards and suits as a person types them."""

import re

from referee.display.faces import PIPS, SIGNS, Faces
from referee.game.cards import DRAW_FOUR, JOKER, RANKS

_FOUR = r"(?:\+4|4|draw4|drawfour)"
_COLOURED_RANKS = {"s": "J", "r": "Q", "d2": "K", "draw2": "K"}


def read_suit(typed: str, faces: Faces) -> str | None:
    return _suit_words(faces).get(_squeezed(typed))


def read_card(typed: str, faces: Faces) -> tuple[str, str | None] | None:
    """The card and any suit named after it. A joker is its rank alone, as any one will do."""
    suits, text = _suit_words(faces), _squeezed(typed)
    if faces.coloured:
        ranks = _COLOURED_RANKS | {name.replace(" ", ""): r for r, name in faces.ranks.items()}
        joker = "(?:wild|w)"
    else:
        ranks = {rank.lower(): rank for rank in RANKS}
        joker = "(?:joker|wild|w[cdhs]?)"
    ranks |= {faces.mark(rank).lower(): rank for rank in RANKS}
    ranks = {word: rank for word, rank in ranks.items() if rank in RANKS}
    a_suit, a_rank = ("|".join(map(re.escape, words)) for words in (suits, ranks))
    four = rf"{joker}{_FOUR}|\+4" + ("" if faces.coloured else "|f[cdhs]")
    suit, rank = f"(?P<suit>{a_suit})", f"(?P<rank>{a_rank})"
    card = suit + rank if faces.coloured else rank + suit
    found = re.fullmatch(f"(?:(?P<four>{four})|{joker}|{card})(?P<named>{a_suit})?", text)
    if not found:
        return None
    named = suits.get(found["named"])
    if found["rank"]:
        return ranks[found["rank"]] + suits[found["suit"]], named
    return DRAW_FOUR if found["four"] else JOKER, named


def _suit_words(faces: Faces) -> dict[str, str]:
    return {
        word: suit
        for suit, name in faces.suits.items()
        for word in (name, name[0], *(() if faces.coloured else (name[:-1], PIPS[suit])))
    }


def _squeezed(typed: str) -> str:
    return re.sub(rf"\bof\b|^suit|[-\s:!,{''.join(SIGNS.values())}]", "", typed.lower())
