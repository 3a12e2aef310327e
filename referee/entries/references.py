"""Turns bot references into bots."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from referee.entries import manifest, samples
from referee.entries.files import is_private
from referee.entries.manifest import Bot, Excluded, Intake, Skipped
from referee.errors import BadInput, unknown

MAX_BOTS = 1000
Reference = str | dict[str, Any]


class Entries(NamedTuple):
    bots: list[Bot]
    excluded: list[Excluded]
    matched: set[str]  # the names of those that a glob found
    skipped: list[Skipped]
    renamed: tuple[str, ...] = ()  # a sentence for each that was given a suffix

    @property
    def notices(self) -> list[str]:
        more = f" and {len(self.skipped) - 20} more" if len(self.skipped) > 20 else ""
        names = ", ".join(one.file for one in self.skipped[:20]) + more
        skipped = [f"Skipped, as neither a folder nor a .py file: {names}"] if names else []
        return [*skipped, *self.renamed]


def _refuse(reference: Reference, error: BadInput) -> None:
    raise error


def find_bots(
    references: Sequence[Reference],
    base: Path,
    where: str = "",
    *,
    confined: bool = False,
    intake: Intake = Intake(),  # noqa: B008
    known: Sequence[Bot] = (),
    failed: Callable[[Reference, BadInput], Excluded | None] = _refuse,
) -> Entries:
    """`base` is the folder that paths are relative to, and `where` starts each message.

    In a league that goes on, the bots that are `known` keep their names, and `failed` says what
    becomes of a reference that cannot be used.
    """
    finds: list[_Find] = []
    skipped = []
    for place, reference in enumerate(references):
        which = reference if isinstance(reference, str) else f"bots[{place}]"
        try:
            for found, matched in _expand(
                reference, base, where and f"{where}bots[{place}]", confined
            ):
                if isinstance(found, Path):
                    skipped.append(Skipped(as_text(found.name), "neither a folder nor a .py file"))
                elif len(finds) <= MAX_BOTS:
                    finds.append(_Find(found, matched, which))
        except BadInput as error:
            if gone := failed(reference, error):
                finds.append(_Find(gone, False, which))
        if len(finds) > MAX_BOTS:
            raise BadInput(f"{where}bots: more than the limit of {MAX_BOTS:,} bots")
    entries, renamed = Entries([], [], set(), skipped), []
    for find, name in zip(finds, _names(finds, known), strict=True):
        if name != find.name and all(name != bot.name for bot in known):
            which = f"{find.name} of {find.reference}" if find.matched else find.reference
            renamed.append(as_text(f"The name {find.name} is taken, so {which} is {name}."))
        if find.matched:
            entries.matched.add(name)
        if isinstance(find.found, Bot):
            install = intake.install_requirements and find.found.kind != "sample"
            entries.bots.append(replace(find.found, name=name, install_requirements=install))
        else:
            entries.excluded.append(replace(find.found, bot=name))
    return entries._replace(renamed=tuple(renamed))


class _Find(NamedTuple):
    found: Bot | Excluded
    matched: bool
    reference: str

    @property
    def name(self) -> str:
        """The one that it wants."""
        return self.found.name if isinstance(self.found, Bot) else self.found.bot


def _names(finds: list[_Find], known: Sequence[Bot]) -> list[str]:
    """A name used twice gets a suffix, and a newcomer never takes that of a bot still here."""
    earlier: dict[tuple[str, str], list[str]] = {}
    for bot in known:
        earlier.setdefault((bot.path, re.sub(r"#\d+$", "", bot.name)), []).append(bot.name)
    names, taken = [""] * len(finds), set[str]()
    for place, find in enumerate(finds):
        if isinstance(find.found, Bot):
            own = earlier.get((find.found.path, find.name), [])
            names[place] = next((name for name in own if name not in taken), "")
            taken.add(names[place])
    for place, find in enumerate(finds):
        name, copies = names[place] or find.name, 1
        while not names[place] and name in taken:
            copies += 1
            name = f"{find.name}#{copies}"
        names[place] = name
        taken.add(name)
    return names


def find_bot(reference: str) -> Bot:
    """For a command that wants exactly one."""
    bots, excluded, *_ = find_bots([reference], Path())
    if len(bots) + len(excluded) > 1:
        raise BadInput(f"{reference} matches {len(bots) + len(excluded)} bots, not one")
    if excluded:
        raise BadInput(f"{excluded[0].bot}: {excluded[0].reason}")
    return bots[0]


def as_text(path: str | Path) -> str:
    """A file's name may hold bytes that are not text, which could be neither stored nor shown."""
    return str(path).encode(errors="surrogateescape").decode(errors="backslashreplace")


def _expand(
    reference: Reference, base: Path, key: str, confined: bool
) -> Iterator[tuple[Bot | Excluded | Path, bool]]:
    if isinstance(reference, dict):
        folder = base.resolve()
        yield manifest.from_table(reference, key, "inline", str(folder), folder.name), False
        return
    try:
        path = base / os.path.expanduser(reference)
        if reference.lower().startswith("sample:"):
            yield samples.sample(reference.partition(":")[2]), False
        elif reference and os.path.exists(path):
            yield _from_path(path), False
        elif any(map(_could_be_bot, paths := _matches(reference, base))):
            for path in paths:
                yield _from_match(path, confined) if _could_be_bot(path) else path, True
        else:
            raise BadInput(_nothing_there(reference, path))
    except BadInput as error:
        raise BadInput(f"{key}: {error}" if key else str(error)) from None


def _matches(pattern: str, base: Path) -> list[Path]:
    if "\0" in pattern:
        return []
    found = (base / name for name in sorted(glob.glob(os.path.expanduser(pattern), root_dir=base)))
    return [
        path
        for path in found
        if path.name not in ("__pycache__", "__MACOSX") and not any(map(is_private, path.parts))
    ]


def _could_be_bot(path: Path) -> bool:
    return os.path.isdir(path) or path.suffix.lower() == ".py"


def _from_path(path: Path) -> Bot:
    if as_text(os.path.realpath(path)) != os.path.realpath(path):
        raise BadInput(
            f"{as_text(path)}: its path is not text here; rename it, or use a UTF-8 locale"
        )
    if os.path.isdir(path):
        return manifest.from_folder(path)
    if path.name.lower() == "bot.toml":
        return manifest.from_folder(path.parent)
    if path.suffix.lower() == ".py" and os.path.isfile(path):
        return manifest.from_script(path)
    hint = "; for a tournament file's rules, use --rules" * (path.suffix.lower() == ".toml")
    raise BadInput(f"{path}: a bot is sample:NAME, a folder with a bot.toml, or a .py file{hint}")


def _from_match(path: Path, confined: bool) -> Bot | Excluded:
    name = as_text(path.name if os.path.isdir(path) else path.stem)
    if confined and os.path.islink(path):  # it could lead into a rival's folder, or anywhere
        return Excluded(name, "cannot be confined, since it is a symbolic link")
    try:
        bot = replace(_from_path(path), name=name)
    except BadInput as error:
        reason = str(error).removeprefix(str(path)).lstrip(":/\\ ")
        return Excluded(name, as_text(reason))
    # Its neighbours are rivals, and one named random.py must not stand in for Python's own.
    python, *rest = bot.command
    return replace(bot, command=(python, "-P", *rest)) if bot.kind == "script" else bot


def _nothing_there(reference: str, path: Path) -> str:
    problem = f"{as_text(reference)!r} matches no folder or .py file"
    if reference.lower() in samples.names():
        return f"{problem}; did you mean 'sample:{reference.lower()}'?"
    beside = [found.name for found in _matches("*", path.parent) if _could_be_bot(found)]
    hint = unknown("bot", path.name, beside).partition("; ")[2]
    return f"{problem}; {hint}" if hint.startswith("did") else problem
