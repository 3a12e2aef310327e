"""Turns bot references into bots."""

import glob
import os
import re
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from referee.bots import globs, manifest, params, samples
from referee.bots.archives.names import hidden_txt, is_archive
from referee.bots.files import is_private
from referee.bots.languages import has_shebang, language_of, with_added
from referee.bots.manifest import Bot, Excluded, Intake, Skipped
from referee.bots.names import MINE_IS_TAKEN, is_mine
from referee.errors import BadInput, unknown

MAX_BOTS = 5000
_MAX_MATCHES = 20 * MAX_BOTS  # with the files that are skipped
_USE_UPLOADS = (
    "For a glob to take archives, #! scripts, and folders with no bot.toml, "
    "set uploads = true or pass --uploads."
)
Reference = str | dict[str, Any]


class Entries(NamedTuple):
    bots: list[Bot]
    excluded: list[Excluded]
    matched: set[str]  # the names of those that a glob found
    skipped: list[Skipped]
    renamed: tuple[str, ...] = ()  # a sentence for each that was given a suffix
    needs_uploads: bool = False  # whether that option would have let more in
    origins: tuple[tuple[str, int], ...] = ()  # each name, with the place of its reference

    def from_first(self, references: int) -> list[str]:
        """The names that the first so many references led to."""
        return [name for name, place in self.origins if place < references]

    def for_a_site(self, old: Container[str] = (), *, refuse: bool = True) -> "Entries":
        """Without any newcomer called `mine`. One that was named outright is refused."""
        names = {name for name, _ in self.origins if is_mine(name) and name not in old}
        if refuse and (named := names - self.matched):
            raise BadInput(f"the bot {min(named)} needs another name, since {MINE_IS_TAKEN}")
        why = f"it needs another name, since {MINE_IS_TAKEN}"
        return self._replace(
            bots=[bot for bot in self.bots if bot.name not in names],
            excluded=[gone for gone in self.excluded if gone.bot not in names],
            matched=self.matched - names,
            skipped=[*self.skipped, *(Skipped(name, why) for name in sorted(names))],
            origins=tuple(one for one in self.origins if one[0] not in names),
        )

    @property
    def notices(self) -> list[str]:
        plain = (globs.NOT_A_BOT, globs.NEEDS_UPLOADS)
        names = [one.file for one in self.skipped if one.reason in plain]
        more = f" and {len(names) - 20} more" if len(names) > 20 else ""
        said = [f"Skipped, as {plain[0]}: {', '.join(names[:20])}{more}"] if names else []
        others = [one for one in self.skipped if one.reason not in (*plain, globs.LITTER)]
        said += [f"Skipped {one.file}: {one.reason}" for one in others[:20]]
        said += [f"Skipped {len(others) - 20} more."] * (len(others) > 20)
        return [*said, *[_USE_UPLOADS] * self.needs_uploads, *self.renamed]


def _refuse(reference: Reference, error: BadInput) -> None:
    raise error


def find_bots(
    references: Sequence[Reference],
    base: Path,
    where: str = "",
    *,
    sandboxed: bool = False,
    intake: Intake = Intake(),  # noqa: B008
    known: Sequence[Bot] = (),
    failed: Callable[[Reference, BadInput], Excluded | None] = _refuse,
    baselines: int = 0,
) -> Entries:
    """`base` is the folder that paths are relative to, and `where` starts each message.

    In a league that goes on, the bots that are `known` keep their names, and `failed` says what
    becomes of a reference that cannot be used. The first so many references are `baselines`.
    """
    keys = [f"baselines[{place}]" for place in range(baselines)]
    keys += [f"bots[{place}]" for place in range(len(references) - baselines)]
    too_many = f"{where}bots: more than the limit of {MAX_BOTS:,} bots"
    wanted: list[tuple[Bot | Excluded | Path, int]] = []
    nested: set[Path] = set()
    settings: dict[int, str] = {}  # what follows the `@`, by the place of its reference
    for place, reference in enumerate(references):
        plain, settings[place] = (
            params.split(reference, base) if isinstance(reference, str) else (reference, "")
        )
        try:
            key = where and where + keys[place]
            found = _expand(plain, settings[place], base, key, intake)
            wanted += [(one, place) for one in found]
            if isinstance(plain, str) and glob.has_magic(os.path.dirname(plain)):
                nested.update(one for one in found if isinstance(one, Path))
        except BadInput as error:
            if gone := failed(reference, error):
                wanted.append((gone, place))
        if len(wanted) > _MAX_MATCHES:
            raise BadInput(too_many)
    paths = [one for one, _ in wanted if isinstance(one, Path)]
    matches = globs.Matches(paths, nested, intake)
    try:
        reasons = matches.passed_over()
    except BadInput as error:
        raise BadInput(where + as_text(str(error))) from None
    skipped = [
        Skipped(as_text(matches.label(p)), as_text(reasons[p])) for p in paths if p in reasons
    ]
    wanted = [(one, place) for one, place in wanted if one not in reasons]
    if len(wanted) > MAX_BOTS:
        raise BadInput(too_many)
    finds = [
        _Find(_from_match(one, as_text(matches.name_of(one)), sandboxed, intake), True, place)
        if isinstance(one, Path)
        else _Find(one, False, place)
        for one, place in wanted
    ]
    finds = _set_matches(finds, settings, where, keys, lenient=bool(known))
    needs_uploads = not intake.uploads and any(_needs_uploads(path, intake) for path in paths)
    entries, renamed = Entries([], [], set(), skipped, (), needs_uploads), []
    origins, known_names = [], {bot.name for bot in known}
    for find, name in zip(finds, _names(finds, known), strict=True):
        origins.append((name, find.place))
        if name != find.name and name not in known_names:
            given = references[find.place]
            which = given if isinstance(given, str) else keys[find.place]
            which = f"{find.name} of {which}" if find.matched else which
            renamed.append(as_text(f"The name {find.name} is taken, so {which} is {name}."))
        if find.matched:
            entries.matched.add(name)
        if isinstance(find.found, Bot):
            install = intake.install_requirements and find.found.kind != "sample"
            entries.bots.append(replace(find.found, name=name, install_requirements=install))
        else:
            entries.excluded.append(replace(find.found, bot=name))
    return entries._replace(renamed=tuple(renamed), origins=tuple(origins))


class _Find(NamedTuple):
    found: Bot | Excluded
    matched: bool
    place: int  # of its reference

    @property
    def name(self) -> str:
        """The one that it wants."""
        return self.found.name if isinstance(self.found, Bot) else self.found.bot


def _set_matches(
    finds: list[_Find], settings: dict[int, str], where: str, keys: list[str], *, lenient: bool
) -> list[_Find]:
    """A match that cannot take its glob's settings is excluded. If none can, they are mistyped."""
    done, taken, refused = [], set(), dict[int, BadInput]()
    for find in finds:
        if find.matched:
            try:
                find = find._replace(found=_set(find.found, settings[find.place]))
                taken |= {find.place} if isinstance(find.found, Bot) else set()
            except BadInput as error:
                refused.setdefault(find.place, error)
                gone = Excluded(find.name, str(error).removeprefix(f"{find.name}: "))
                find = find._replace(found=_set(gone, settings[find.place]))
        done.append(find)
    for place, problem in refused.items():
        if place not in taken and not lenient:
            raise BadInput(f"{where}{keys[place]}: {problem}" if where else str(problem))
    return done


def _set(found: Bot | Excluded, settings: str) -> Bot | Excluded:
    if isinstance(found, Bot):
        return params.with_settings(found, as_text(settings))
    return replace(found, bot=f"{found.bot}@{as_text(settings)}") if settings else found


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
    suffixes: dict[str, int] = {}  # the last that was tried for each name
    for place, find in enumerate(finds):
        name = names[place] or find.name
        while not names[place] and name in taken:
            suffixes[find.name] = suffixes.get(find.name, 1) + 1
            name = f"{find.name}#{suffixes[find.name]}"
        names[place] = name
        taken.add(name)
    return names


def find_bot(reference: Reference, intake: Intake = Intake()) -> Bot:  # noqa: B008
    """For a command that wants exactly one."""
    bots, excluded, *_ = find_bots([reference], Path(), intake=intake)
    if len(bots) + len(excluded) > 1:
        raise BadInput(f"{reference} matches {len(bots) + len(excluded)} bots, not one")
    if excluded:
        raise BadInput(f"{excluded[0].bot}: {excluded[0].reason}")
    return bots[0]


def uploaded(path: Path, name: str, intake: Intake) -> Bot | Excluded:
    """What an entrant handed in to the site, which lies alone in its folder."""
    if not (_is_source(path, intake) or is_archive(path) or hidden_txt(path.name)):
        return Excluded(
            name,
            "hand in a source file, such as bot.py, or a .zip, .tar.gz or .tgz of a bot's folder",
        )
    if isinstance(found := _or_excluded(path, name, intake, uploads=True), Bot):
        return replace(found, install_requirements=intake.install_requirements)
    return found


def as_text(path: str | Path) -> str:
    """A file's name may hold bytes that are not text, which could be neither stored nor shown."""
    return str(path).encode(errors="surrogateescape").decode(errors="backslashreplace")


def _expand(
    reference: Reference, settings: str, base: Path, key: str, intake: Intake
) -> Sequence[Bot | Excluded | Path]:
    """A glob gives its matches as they are."""
    if isinstance(reference, dict) and reference.keys() == {"name", "reference"}:
        return [_renamed(str(reference["reference"]), str(reference["name"]), base, key, intake)]
    if isinstance(reference, dict):
        folder = base.resolve()
        return [manifest.from_table(reference, key, "inline", str(folder), folder.name)]
    try:
        path = base / os.path.expanduser(reference)
        if reference.lower().startswith("sample:"):
            bot = params.with_settings(
                samples.sample(reference.partition(":")[2]), as_text(settings)
            )
            samples.require_settings(bot)
            return [bot]
        if reference and os.path.exists(path):
            if is_archive(path):  # what it holds is its author's doing
                name = as_text(globs.stem_of(path))
                return [_set(_or_excluded(path, name, intake, uploads=True), settings)]
            return [_set(_from_path(path, intake, uploads=True), settings)]
        paths = _matches(reference, base)
        if all(globs.why_not_a_bot(one, intake) for one in paths):
            advice = f". {_USE_UPLOADS}" * any(map(is_archive, paths))
            raise BadInput(_nothing_there(reference, path, intake) + advice * (not intake.uploads))
        return paths
    except BadInput as error:
        raise BadInput(f"{key}: {error}" if key else str(error)) from None


def _renamed(reference: str, name: str, base: Path, key: str, intake: Intake) -> Bot | Excluded:
    found = _expand(*params.split(reference, base), base, key, intake)[0]
    if isinstance(found, Path):
        raise BadInput(f"{name}: a name is for one bot, and {reference!r} is a glob")
    return replace(found, name=name) if isinstance(found, Bot) else replace(found, bot=name)


def _matches(pattern: str, base: Path) -> list[Path]:
    if "\0" in pattern:
        return []
    found = sorted(glob.glob(os.path.expanduser(pattern), root_dir=base))
    return [base / name for name in found if not any(map(is_private, Path(name).parts))]


def _needs_uploads(path: Path, intake: Intake) -> bool:
    if why := globs.why_not_a_bot(path, intake):
        return why in (globs.NEEDS_UPLOADS, globs.SCRIPT_NEEDS_UPLOADS)
    refused = isinstance(_or_excluded(path, "", intake, uploads=False), Excluded)
    return refused and isinstance(_or_excluded(path, "", intake, uploads=True), Bot)


def _is_source(path: Path, intake: Intake) -> bool:
    if language_of(path.name, with_added(intake.languages)):
        return os.path.isfile(path)
    return has_shebang(path) and not hidden_txt(path.name)


def _from_path(path: Path, intake: Intake, *, uploads: bool) -> Bot:
    _require_text(path, os.path.realpath(path))
    added = intake.languages
    if os.path.isdir(path):
        bot = manifest.from_upload(path, added) if uploads else manifest.from_folder(path)
    elif path.name.lower() == "bot.toml":
        bot = manifest.from_folder(path.parent)
    elif is_archive(path):
        bot = manifest.from_archive(path, globs.stem_of(path), added)
    elif _is_source(path, intake):
        bot = manifest.from_script(path, added)
    elif advice := hidden_txt(path.name):
        raise BadInput(f"{path}: {advice}")
    else:
        hint = "; for a tournament file's rules, use --rules" * (path.suffix.lower() == ".toml")
        known = " ".join(one for row in with_added(added).values() for one in row.extensions)
        source = f"a source file ({known}), a #! script"
        forms = f"sample:NAME, a folder, {source}, or a .zip, .tar.gz or .tgz"
        raise BadInput(f"{path}: a bot is {forms}{hint}")
    _require_text(path, bot.path, bot.source, *bot.command)
    return bot


def _require_text(path: Path, *names: str) -> None:
    if any(as_text(name) != name for name in names):
        raise BadInput(
            f"{as_text(path)}: its path is not text here; rename it, or use a UTF-8 locale"
        )


def _or_excluded(path: Path, name: str, intake: Intake, *, uploads: bool) -> Bot | Excluded:
    try:
        return replace(_from_path(path, intake, uploads=uploads), name=name)
    except BadInput as error:
        return Excluded(name, as_text(str(error)).removeprefix(as_text(path)).lstrip(":/\\ "))


def _from_match(path: Path, name: str, sandboxed: bool, intake: Intake) -> Bot | Excluded:
    if sandboxed and os.path.islink(path):  # it could lead into a rival's folder, or anywhere
        return Excluded(name, "cannot be sandboxed, since it is a symbolic link")
    bot = _or_excluded(path, name, intake, uploads=intake.uploads)
    if isinstance(bot, Excluded) or bot.language:
        return bot
    # Its neighbours are rivals, and one named random.py must not stand in for Python's own.
    python, *rest = bot.command
    return replace(bot, command=(python, "-P", *rest)) if bot.kind == "script" else bot


def _nothing_there(reference: str, path: Path, intake: Intake) -> str:
    problem = f"{as_text(reference)!r} matches no folder or source file"
    if reference.lower() in samples.names():
        return f"{problem}; did you mean 'sample:{reference.lower()}'?"
    if "@" in path.name and "=" not in path.name:
        return f"{problem}; a parameter is set as in mybot@name=value"
    if os.path.isfile(f"{path}.txt") and (advice := hidden_txt(f"{path.name}.txt")):
        return f"{problem}; {advice}"
    near = _matches("*", path.parent)
    lenient = replace(intake, uploads=True)
    beside = [one.name for one in near if not globs.why_not_a_bot(one, lenient)]
    hint = unknown("bot", path.name, beside).partition("; ")[2]
    return f"{problem}; {hint}" if hint.startswith("did") else problem
