"""Splits a command that was written as one string into its words."""

import re
import shlex
import sys

from referee.errors import BadInput

_MAX_CHARACTERS = 100_000  # `shlex` takes time by the square of a word's length
_ESCAPE = "" if sys.platform == "win32" else "\\"  # there, a backslash is part of a path
_QUOTED = re.compile(
    r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""" if _ESCAPE else r"""'[^']*'|"[^"]*\"""", re.S
)
# A ; or | inside a word may be meant, as in a class path.
_JOINS = re.compile(r"&&|(?<!\S)(?:\|\|?|&)(?!\S)|;(?=\s+\S)")
# A bot that ignores its arguments plays as well with these, but a build would not make its file.
_REDIRECTS = re.compile(r"(?<!\S)(?:>>?|<)(?!&|\s*/dev/null)")


def words_of(command: str | list[str], where: str, *, building: bool = False) -> tuple[str, ...]:
    words = _split(command, where, building) if isinstance(command, str) else command
    if any("\0" in word for word in words):
        raise BadInput(f"{where}: holds a NUL character")
    return tuple(words)


def _split(command: str, where: str, building: bool) -> list[str]:
    if len(command) > _MAX_CHARACTERS:
        raise BadInput(f"{where}: longer than the limit of {_MAX_CHARACTERS:,} characters")
    splitter = shlex.shlex(command, posix=True)
    splitter.whitespace_split, splitter.commenters, splitter.escape = True, "", _ESCAPE
    try:
        words = list(splitter)
    except ValueError as error:
        raise BadInput(f"{where}: {str(error).lower()}") from None
    bare = _QUOTED.sub("_", command)
    if found := _JOINS.search(bare) or (_REDIRECTS.search(bare) if building else None):
        shell = '"cmd", "/c"' if sys.platform == "win32" else '"sh", "-c"'
        raise BadInput(
            f'{where}: no shell is run, so {found[0]} does not work; write [{shell}, "…"], '
            f"or put {found[0]} in quotes to pass it as a word"
        )
    return words
