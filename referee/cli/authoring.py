"""The commands for learning the game, and for writing and testing a bot."""

import sys
from pathlib import Path
from typing import Any

import click

from referee.cli import options
from referee.cli.options import GroupedCommand
from referee.cli.signals import stop_cleanly
from referee.errors import BadInput


@click.command(short_help="Write a working bot for you to start from.")
@click.argument("folder", type=options.PATH)
@click.option(
    "--language",
    metavar="LANGUAGE",
    help="Write the bot in python, javascript, c, cpp, rust, go, java, csharp, ruby or haskell.  "
    "[default: python]",
)
@click.option("--from", "sample", metavar="SAMPLE", help="Start from a copy of this sample.")
@click.option(
    "--contest", is_flag=True, help="Write the files for hosting a contest, instead of a bot."
)
def new(folder: Path, language: str | None, sample: str | None, contest: bool) -> None:
    """Writes a working bot into a new or empty folder.

    The bot plays like sample:keeper, unless you choose another sample with --from.
    """
    from referee.bots import kits, trust
    from referee.display.text import command, plain

    if sample is not None and (contest or language is not None):
        raise BadInput(
            "--from names the sample to copy, so you cannot give --language or --contest with it"
        )
    if contest:
        if language is not None:
            raise BadInput("--language is for a bot, and a contest takes bots in any language")
        _new_contest(folder)
        return
    kit = kits.find("python" if language is None else language)
    if sample is not None:
        kit = kits.of_sample(sample)
    kit.copy_to(folder)
    warnings = kit.missing()
    try:
        trust.trust_paths([str(folder.resolve())])
    except BadInput as error:
        warnings.append(f"{error}. Until then, this bot is sandboxed unless you pass --no-sandbox")
    for advice in warnings:
        print(f"referee: warning: {plain(advice)}", file=sys.stderr)
    print(f"Wrote a bot. To change how it plays, edit {plain(folder / kit.strategy)}. To test it:")
    print(f"  {command('check', kits.reference_to(folder))}")


def _new_contest(folder: Path) -> None:
    from referee.display.text import command, plain
    from referee.site import contest_folder as files

    files.write(folder)
    tournament = folder / files.TOURNAMENT
    print(f"Wrote a contest in {plain(folder)}:")
    print(f"  {files.TOURNAMENT:17}sets the contest's name, rules and baselines")
    print(f"  {files.ROSTER:17}is an example to replace with your own list of people")
    print(f"  {files.UNIT:17}lets systemd keep the site running on a server")
    print(f"  {files.NGINX:17}lets nginx serve the site over HTTPS")
    print(f"Look through {files.TOURNAMENT}, and then open the site:")
    print(f"  {command('serve', tournament, '--submissions')}")
    print("Then import your roster on the staff page, or in another terminal:")
    print(
        f"  {command('invite', tournament.with_suffix('.db'), '--roster', folder / files.ROSTER)}"
    )


@click.command(
    cls=GroupedCommand, common="--rules", short_help="Test that a bot starts and makes legal moves."
)
@click.argument("references", metavar="BOT...", nargs=-1, required=True)
@options.rules
@options.move_ms
@click.option("--table-size", type=int, metavar="N", help="Try only tables of this size.")
@options.other_peoples_bots
@options.jobs
def check(references: tuple[str, ...], jobs: int | None, trust: bool, **flags: Any) -> None:
    """Tests that a bot starts, makes legal moves and answers in time.

    One bot gets a full checklist, and several bots get a line each. Every preset is tried, unless
    you choose one with --rules.
    """
    from referee.display.narration import Ink
    from referee.display.terminal.authoring import a_line_each, in_full
    from referee.display.terminal.progress import Progress
    from referee.league.context import Context
    from referee.tools.check.checklist import check_all, exam_for

    stop_cleanly()
    exam = exam_for(flags)
    with Progress() as progress:
        context = Context(Path(), progress, jobs, trust=trust)
        checklists, globbed = check_all(context, references, exam)
    if len(checklists) == 1 and not globbed:
        print(in_full(checklists[0], Ink.for_stream(sys.stdout)), end="")
    else:
        print(a_line_each(checklists), end="")
    sys.stdout.flush()
    for advice in filter(None, (one.advice for one in checklists)):
        progress.notice(advice)
    sys.exit(1 if any(one.failures for one in checklists) else 0)


@click.command(short_help="List the presets, or print one game's rules.")
@click.argument("given", metavar="[PRESET | FILE.toml]", required=False)
@options.table_size
@click.option(
    "--vectors",
    type=click.IntRange(1),
    metavar="N",
    help="Print N hands as JSON Lines instead, so that you can test an engine of your own.",
)
@options.seed
def rules(given: str | None, table_size: int | None, vectors: int | None, seed: str | None) -> None:
    """Prints the rules of a preset or a tournament file in plain words.

    If you name neither, it lists the presets.
    """
    from referee.display import rules
    from referee.schedule.tournament_file import GivenSettings

    if vectors is None and seed is not None:
        raise BadInput("--seed goes with --vectors, since it chooses the hands that are printed")
    if given is None:
        if vectors:
            raise BadInput(
                f"--vectors needs a preset, as in: referee rules classic --vectors {vectors}"
            )
        print(rules.presets(), end="")
        return
    game, limits = GivenSettings(None, {"preset": given}).rules_and_limits(table_size)
    if vectors:
        from referee.display.terminal.authoring import print_vectors

        print_vectors(game, vectors, seed)
    else:
        print(rules.page(game, limits), end="")


@click.command(
    cls=GroupedCommand, common="--browser --rules --out", short_help="Play against bots yourself."
)
@click.argument("references", metavar="[BOT...]", nargs=-1)
@options.rules
@options.move_ms
@options.seed
@options.other_peoples_bots
@click.option(
    "--out",
    type=options.new_file,
    metavar="RESULTS",
    help="Store the series in this new file, so that you can replay it.",
)
@click.option("--logs", is_flag=True, help="Show what the bots print, which may tell their cards.")
@click.option("--browser", is_flag=True, help="Play in a web browser, and not in the terminal.")
def play(
    references: tuple[str, ...],
    out: Path | None,
    logs: bool,
    browser: bool,
    trust: bool,
    **flags: Any,
) -> None:
    """Lets you play one series against bots, in the terminal or a browser.

    If you name no bot, you play against sample:keeper.
    """
    from referee.display.faces import faces_for
    from referee.display.narration import Ink
    from referee.display.terminal.person import Person
    from referee.display.terminal.progress import Progress
    from referee.display.text import command, count, plain
    from referee.league.context import Context
    from referee.tools.game import Quit
    from referee.tools.play import gather, play
    from referee.tools.recording import Recording

    if browser and out:
        raise BadInput(
            "--out stores a series played in the terminal, so it cannot go with --browser"
        )
    draft, context = gather(references, flags), Context(Path(), Progress(), trust=trust)
    for notice in draft.entries.notices if references else ():
        context.watcher.notice(notice)
    if browser:
        from referee.site.games.local import serve_games

        serve_games(context, draft, lambda: gather(references, flags), logs)
        return
    ink = Ink.for_stream(sys.stdout, faces_for(draft.settings.rules))
    recording = Recording(out) if out else None
    try:
        play(context, lambda game: Person(game, ink), draft, recording, logs=logs)
    except Quit:
        print("You left the table." + (" The referee finished this hand for you." if out else ""))
    if out and recording and recording.stored:
        print(f"Stored {count(recording.stored, 'hand')} in {plain(out)}. To see the last one:")
        print(f"  {command('replay', out, f'0.0.{recording.stored - 1}')}")


@click.command(short_help="Test which languages work on this machine.")
@click.argument("source", metavar="[FILE.toml]", type=options.PATH, required=False)
@options.one_style_of("text", "json")
@click.option(
    "--sandbox/--no-sandbox",
    default=None,
    help="Build and play the kits in the sandbox.  [default: if this machine has one]",
)
@options.jobs
def languages(source: Path | None, style: str, sandbox: bool | None, jobs: int | None) -> None:
    """Builds and plays each language's kit, and prints its version or what to install.

    A tournament file adds its own languages, limits and sandbox.
    """
    from functools import partial

    import msgspec

    from referee.bots.languages import languages_of
    from referee.display.terminal.progress import Progress
    from referee.display.text import plain
    from referee.league.context import Context
    from referee.league.probing import probe, with_working_sandbox
    from referee.schedule.tournament_file import read_settings

    stop_cleanly()
    with Progress() as progress:
        settings = with_working_sandbox(read_settings(source, {"sandbox": sandbox}), progress)
        table = languages_of(settings)
        progress.stage("Testing languages", len(table))
        found = {}
        with Context(Path(), progress, jobs).pool() as pool:
            for one in pool.map(partial(probe, settings), list(table.values())):
                found[one.name] = one
                progress.advance()
    probes = [found[name] for name in table]
    if style == "json":
        print(msgspec.json.format(msgspec.json.encode({"languages": probes}).decode()))
        return
    rows = [(one.name, " ".join(one.extensions)) for one in probes]
    names, kinds = (max(map(len, column)) for column in zip(*rows, strict=True))
    for (name, extensions), one in zip(rows, probes, strict=True):
        said = f"works  {one.version}" if one.works else f"fails  {one.reason}"
        print(plain(f"{name:{names}}  {extensions:{kinds}}  {said}".rstrip()))


COMMANDS = [new, check, rules, play, languages]
