"""When two names are too alike to belong to different entries."""

from unicodedata import category, normalize

MINE = "mine"
MINE_IS_TAKEN = f"on a site, {MINE} always means one's own bot"
# Unicode does not take these strokes for accents. The last two are blanks that count as letters.
_STROKES = str.maketrans("øłđħ\u0131", "oldhi", "\u115f\u1160")


def folded(name: str) -> str:
    """The same for names that differ only in letter case, accents or spacing."""
    letters = normalize("NFKD", normalize("NFKD", name).casefold()).translate(_STROKES)
    bare = "".join(one for one in letters if category(one) != "Mn")
    return " ".join(bare.split()).removeprefix("sample:")


def is_mine(name: str) -> bool:
    """No new entry of a site may have such a name."""
    return folded(name) == MINE
