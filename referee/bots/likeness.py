"""A digest of the code that an author handed in, whatever the bot and its files are called."""

import codecs
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

import msgspec

from referee.bots import files, samples
from referee.bots.languages import EDITORS_STARTER, is_library
from referee.bots.manifest import Bot
from referee.bots.references import as_text
from referee.bots.versions import Written, files_of

LARGE_GROUP = 20  # of bots with the same files, past which their pairs are too many to read
_SAMPLE = "sample:"
_STARTER = Bot("starter", "script", str(EDITORS_STARTER), ())
_MOST_TEXT = 1024**2  # bytes; a larger file is taken as it is
_NOT_CODE = re.compile(
    r"bot\.toml|readme(\.md|\.txt)?|\.git(ignore|attributes)|\.idea|\.vscode|\.?venv"
    r"|__macosx|\._.*|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)


def likeness_of(bot: Bot, written: Written, results: Path | None) -> str:
    """For the audit. A sample is named now, since its files change with each release."""
    if bot.kind == "sample":
        return _SAMPLE + bot.path
    digest = _digest(bot, written, results)
    like = sample_digests().get(digest, digest)
    if like != digest and bot.params:  # its author may have changed nothing but the weights
        shipped = _shipped()[like.removeprefix(_SAMPLE)].params
        return like if set(bot.params) <= set(shipped) else digest
    return like


def sample_behind(bot: Bot) -> str | None:
    """The sample that a stored bot is, untouched. The editor's Python bot counts as "starter"."""
    if bot.overridden:
        return None
    if bot.kind == "sample":
        return bot.path
    return bot.likeness.removeprefix(_SAMPLE) if bot.likeness.startswith(_SAMPLE) else None


def same_files(one: Bot, other: Bot) -> bool:
    if one.path == other.path and one.params != other.params:
        return False  # one bot, entered with two settings on purpose
    return bool(one.likeness) and one.likeness == other.likeness


def with_same_files(bots: Mapping[int, Bot]) -> set[tuple[int, int]]:
    """Pairs of keys, the lower first. In a large group, each is paired only with the first."""
    groups = defaultdict(list)
    for key, bot in sorted(bots.items()):
        if bot.likeness:
            groups[bot.likeness].append(key)
    pairs = set[tuple[int, int]]()
    for group in groups.values():
        for place, key in enumerate(group):
            twins = ((one, key) for one in group[:place] if same_files(bots[one], bots[key]))
            pairs.update(islice(twins, 1 if len(group) > LARGE_GROUP else None))
    return pairs


@cache
def sample_digests() -> dict[str, str]:
    return {_digest(bot, Written(), None): _SAMPLE + name for name, bot in _shipped().items()}


def _shipped() -> dict[str, Bot]:
    return {bot.name: bot for bot in (_STARTER, *map(samples.sample, samples.names()))}


def _digest(bot: Bot, written: Written, results: Path | None) -> str:
    home = samples.FOLDER / bot.path if bot.kind == "sample" else Path(bot.copy or bot.path)
    # Its author may have built it too, before handing it in.
    products = (_text(home / ".gitignore") or b"").decode(errors="replace") if bot.build else ""
    built = {line.strip("/") for line in products.splitlines()}
    code = []
    own = files_of(bot, results)
    # Files that only have a library's name are all the code that there is.
    has_more = any(not (is_library(name) or _NOT_CODE.fullmatch(name)) for name in own)
    for name, path in own.items():
        parts = name.split("/")
        left_out = name in written.made or name in written.rewritten or parts[0] in built
        if left_out or (has_more and is_library(name)) or any(map(_NOT_CODE.fullmatch, parts)):
            continue
        if (text := _text(path)) != b"":
            code.append(hashlib.sha256(text or files.contents(path)).hexdigest())
    if bot.kind == "inline" or not code:  # then its command is much of what it is
        words = (word for word in (*bot.command, *bot.build) if word != "{python}")
        code += [as_text(word) for word in words if not os.path.isfile(home / word)]
        code = code or [bot.digest]
    return hashlib.sha256(msgspec.json.encode(sorted(code))).hexdigest()


def _text(path: Path) -> bytes | None:
    """Less what editors differ in. None for a link, a large file or one that cannot be read."""
    with suppress(OSError):
        if not path.is_symlink() and path.is_file() and path.stat().st_size <= _MOST_TEXT:
            lines = path.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines()
            return b"\n".join(filter(None, map(bytes.rstrip, lines)))
    return None
