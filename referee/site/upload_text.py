"""The text of an upload, for the staff to read. Nothing in it is written out or run."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from referee.bots.archives.members import Refused, environments_in, members
from referee.bots.archives.names import is_archive
from referee.text_input import decode

MOST_FILES = 200
FILE_BYTES = 100_000
TOTAL_BYTES = 500_000


class ShownFile(NamedTuple):
    name: str
    text: str
    note: str  # why some or all of it is left out

    @property
    def numbers(self) -> str:
        """Of its lines, one to a line."""
        return "\n".join(map(str, range(1, self.text.rstrip("\n").count("\n") + 2)))


class UploadText(NamedTuple):
    files: list[ShownFile]
    problem: str = ""  # why no more files are shown


def text_of_upload(path: Path, label: str) -> UploadText:
    if not is_archive(path):
        with path.open("rb") as file:
            return UploadText([_shown(label, file.read(FILE_BYTES + 1), FILE_BYTES)])
    files: list[ShownFile] = []
    room, problem = TOTAL_BYTES, ""
    try:
        for member in members(path, environments_in(path)):
            if member.chunks is None:
                continue
            if len(files) == MOST_FILES:
                problem = f"Only the first {MOST_FILES} files are listed."
                break
            most = min(room, FILE_BYTES)
            start = _start(member.chunks, most + 1)
            files.append(_shown(str(member.path), start, most))
            room -= min(most, len(start)) if files[-1].text else 0
    except Refused as refusal:
        problem = f"The archive {refusal}."
    return UploadText(sorted(files), problem)


def _start(chunks: Iterable[bytes], size: int) -> bytes:
    start = b""
    for chunk in chunks:
        if len(start := start + chunk) >= size:
            break
    return start[:size]


def _shown(name: str, start: bytes, most: int) -> ShownFile:
    whole = len(start) <= most
    text = decode(start) if whole else _cut(start, most)
    if "\0" in text:
        return ShownFile(name, "", "not text")
    if whole:
        return ShownFile(name, text, "" if text else "empty")
    return ShownFile(name, text, "only its start is shown" if text else "past the limit")


def _cut(start: bytes, most: int) -> str:
    """A cut inside a character would make the whole text read as one character to each byte."""
    texts = {size: decode(start[:size]) for size in range(most, max(0, most - 4), -1)}
    return next((text for size, text in texts.items() if len(text) < size), texts.get(most, ""))
