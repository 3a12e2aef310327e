"""What may be started from a results file that does not bear this user's signature.

Anybody may have written such a file, so all that it says is a stranger's word. It may run samples,
and it may run a bot in the plain sandbox if that shows nothing but the bot's own files to the bot's
own command. For anything more, the user must vouch for it with `--trust`, which signs it.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from referee.bots import copies, manifest, samples
from referee.bots.files import private_folder
from referee.bots.languages import Language, has_shebang, language_of
from referee.bots.manifest import Bot
from referee.bots.trust import config_folder
from referee.bots.versions import locate
from referee.errors import BadInput
from referee.host.sandbox import Sandbox
from referee.league.context import Context
from referee.schedule.settings import Settings
from referee.store import signature
from referee.store.migrations import hidden_beside
from referee.store.private import PrivateFolder
from referee.store.reader import Results, open_results
from referee.store.writer import Writer, open_writer

_MOST_SHOWN = 10
_AGAIN = "run the command again"
_INSTALLS = "install packages of its bots' choosing, outside the sandbox"


def vouch(path: Path, trust: bool, notice: Callable[[str], None]) -> None:
    """Call it before going on with a league. With `trust` it signs, and without it may refuse."""
    with open_results(path) as results:
        results.require_original("go on with it")
        PrivateFolder(path).require()
        if not trust:
            _require(results, _stored_risks(results))
            return
        if signature.is_signed(results.rows):
            return
    with open_writer(path, notice) as output, output.transaction() as database:
        signature.sign(database)
    if signature.lasts():
        notice(f"Signed {path} as your own, so it may run whatever it names.")
    else:
        notice(f"Trusting {path} only this once, since {config_folder()} cannot be written.")


def convert(output: Writer) -> bool:
    """As `Writer.convert`. That applies what an old site had waiting, which no reader could see."""
    if converted := output.convert():
        with open_results(output.path) as results:
            _require(results, _stored_risks(results))
    return converted


def require_signed_for(
    results: Results, settings: Settings, bots: Iterable[Bot], *, on_a_site: bool = False
) -> None:
    """Refuses what a tournament file and its references have led to, if that needs a signature."""
    risks = _league_risks(results.path, settings, bots)
    _require(results, risks, "start `referee serve` again" if on_a_site else _AGAIN)


def vouch_to_start(
    context: Context, results: Results, bot: Bot, sandbox: Sandbox | None, *, stored: bool
) -> None:
    """For one bot, which is `stored` if the file chose it or how it is run, and not the user.

    Here `--trust` may be meant for the bot alone, so it signs only a file that would be refused.
    """

    def risks() -> Iterator[str]:
        yield from _sandbox_risks(sandbox)
        if bot.added:
            yield _language_risk(bot.added)
        if stored:
            yield from _bot_risks(results.path, bot, sandbox)
        elif bot.install_requirements:
            yield _INSTALLS

    if not context.trust:
        _require(results, risks())
    elif any(risks()):
        vouch(results.path, True, context.watcher.notice)


def _require(results: Results, risks: Iterator[str], again: str = _AGAIN) -> None:
    if signature.is_signed(results.rows) or not (found := list(dict.fromkeys(risks))):
        return
    if len(found) > _MOST_SHOWN:
        found[_MOST_SHOWN:] = [f"and {len(found) - _MOST_SHOWN:,} more"]
    raise BadInput(
        f"{results.path} does not bear your signature: somebody else or an earlier release made "
        "or changed it. Going on with it would:\n"
        + "".join(f"  {risk}\n" for risk in found)
        + f"If you trust whoever made it with your files and your account, {again} "
        "with --trust, which signs it."
    )


def _stored_risks(results: Results) -> Iterator[str]:
    path, entries = results.path, results.moment.entries
    settings = results.moment.settings.located(path)
    if signature.holds_code(results.rows):
        yield "run SQL that it holds, which could change what it runs"
    bots = []
    for version in results.versions.values():
        entry = entries.get(version.bot.name)
        # On a site, an entry that is out may come back, and so may an entrant's earlier version.
        present = entry and version.number in (entry.version, entry.latest)
        may_play = entry and present and (entry.status == "playing" or settings.sandbox)
        if may_play or (entry and entry.origin == "upload"):
            bots.append(locate(version, path))
    yield from _league_risks(path, settings, bots)
    private = PrivateFolder(path)
    for upload in private.uploads.waiting():
        if not _is_private(file := private.uploads.path_of(upload), path):
            yield f"take {os.path.realpath(file)} for an upload"


def _league_risks(results: Path, settings: Settings, bots: Iterable[Bot]) -> Iterator[str]:
    yield from _sandbox_risks(settings.sandbox)
    if settings.sandbox and settings.intake.install_requirements:  # for uploads that are to come
        yield _INSTALLS
    yield from map(_language_risk, settings.intake.languages)
    for bot in bots:
        yield from _bot_risks(results, bot, settings.sandbox)


def _language_risk(language: Language) -> str:
    """Its commands are the file's word, and so is which of the user's files they are run on."""
    return f"run {' '.join(language.extensions)} files by its own commands for {language.name}"


def _sandbox_risks(sandbox: Sandbox | None) -> Iterator[str]:
    for folder in sandbox.extra if sandbox else ():
        yield f"let every bot read {folder}"


def _bot_risks(results: Path, bot: Bot, sandbox: Sandbox | None) -> Iterator[str]:
    if bot.kind == "sample" and _is_our_sample(bot):
        return
    if bot.kind == "sample" or not sandbox:  # a sample's build is never sandboxed
        yield f"run {bot.name} ({bot.path}) outside the sandbox"
        return
    if bot.install_requirements:
        yield _INSTALLS
    if bot.added:
        yield _language_risk(bot.added)
    home, of_copies = Path(os.path.realpath(bot.path)), copies.folder_of(results)
    built = copies.built(bot, results)
    copy = Path(built.copy) if built else copies.place_of(bot, results)
    if bot.digest and (os.path.realpath(copy) != str(copy) or not bot.digest.isalnum()):
        yield f"let {bot.name} read {os.path.realpath(copy)}"
    # Among the copies, another bot's build could put a link at a path where there is nothing yet.
    if home.is_relative_to(of_copies) or (
        os.path.exists(home) and not (_is_private(home, results) or _is_itself(bot, home, results))
    ):
        yield f"let {bot.name} read {home}"


def _is_our_sample(bot: Bot) -> bool:
    """Then its command is this release's, whatever the file says. Otherwise it is the file's."""
    try:
        ours = samples.renewed(bot)
    except BadInput:
        return False
    return (ours.path, ours.command, ours.build) == (bot.path, bot.command, bot.build)


def _is_private(path: Path, results: Path) -> bool:
    """What lies there came with the file. No link counts, not even one for the folder itself."""
    real = Path(os.path.realpath(path))
    return any(map(real.is_relative_to, (private_folder(results), hidden_beside(results))))


def _is_itself(bot: Bot, home: Path, results: Path) -> bool:
    """Whether the files at `home` are a bot, which is run as they themselves say."""
    kept = (os.path.expanduser("~"), config_folder(), results)
    if bot.kind == "inline" or any(Path(os.path.realpath(p)).is_relative_to(home) for p in kept):
        return False
    if bot.kind == "script" and bot.language:
        if not (os.path.isfile(home) and (language_of(home.name) or has_shebang(home))):
            return False
    elif bot.kind == "script":
        command = tuple(word for word in bot.command if word != "-P")
        plain = (command, bot.build) == (manifest.from_script(home).command, ())
        return plain and home.suffix.lower() == ".py" and os.path.isfile(home)
    try:
        own = manifest.reread(bot)
    except BadInput:
        return False
    return (own.path, own.command, own.build) == (str(home), bot.command, bot.build)
