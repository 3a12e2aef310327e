"""Keeps untrusted text as text: in a terminal, a command, Markdown and a spreadsheet."""

import re
import shlex
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

WIDTH = 80
# Controls, line separators, marks that reorder text, and the halves of a surrogate pair.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[\\`*_{}\[\]()<>#!|~&$@:]|(?<=www)\.")


def plain(text: object) -> str:
    """On one line, with anything that a terminal would act on spelt out."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def plain_lines(text: str) -> str:
    return "\n".join(plain(line.expandtabs(4)) for line in re.split("\r?\n", text))


def columns(text: str) -> int:
    """How wide some plain text is on a terminal."""
    from wcwidth import wcswidth

    return wcswidth(text)


def markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def spreadsheet(text: str) -> str:
    """A spreadsheet takes a cell that starts with one of these for a formula.

    A lone dash is none, and is how Moodle writes a missing grade.
    """
    return f"'{text}" if text != "-" and text.lstrip().startswith(("=", "+", "-", "@")) else text


def command(*words: object) -> str:
    """A `referee` command that can be pasted into a shell."""
    return " ".join(["referee", *map(_word, words)])


def paragraph(text: str, first: str = "", indent: str | None = None) -> str:
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first) if indent is None else indent,
        break_on_hyphens=False,
    )


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], last: str = "and") -> str:
    *most, final = map(str, items)
    return f"{', '.join(most)} {last} {final}" if most else final


def _word(word: object) -> str:
    text = str(word)
    if isinstance(word, Path) and text.startswith("-"):
        text = f"./{text}"
    return windows_word(text) if sys.platform == "win32" else _posix_word(text)


def windows_word(text: str) -> str:
    """For PowerShell, and for cmd too unless it holds one of $ ` % " or an unsafe character."""
    if re.fullmatch(r"[\w./\\:+-]+", text):
        return text
    text = re.sub(r"\\+$", r"\g<0>\g<0>", text) if " " in text else text  # or it escapes the quote
    text = re.sub('[$`"\u201c-\u201e]', r"`\g<0>", text)
    return '"' + _UNSAFE.sub(lambda found: f"$([char]{ord(found[0])})", text) + '"'


def _posix_word(text: str) -> str:
    if not _UNSAFE.search(text):
        return shlex.quote(text)
    spelt = "".join(f"\\x{byte:02x}" for byte in text.encode(errors="surrogateescape"))
    return f"$'{spelt}'"
