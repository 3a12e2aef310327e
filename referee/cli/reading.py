"""The commands that read a results file."""

import sys
from pathlib import Path

import click

from referee.cli import options
from referee.cli.options import GroupedCommand
from referee.cli.running import luck_if
from referee.errors import BadInput


@click.command(
    cls=GroupedCommand,
    common="--view --format",
    short_help="Print the standings, the pairs or the faults.",
)
@options.results
@click.option(
    "--view",
    type=click.Choice(["league", "pairs", "faults"], case_sensitive=False),
    default="league",
    help="Show the standings (league), how each pair of bots did against each other (pairs), "
    "or the faults.  [default: league]",
)
@options.style
@click.option(
    "--bot", metavar="NAME", help="Show only this bot's pairs or faults, and show them all."
)
@options.round_number
@click.option(
    "--only",
    metavar="NAME",
    multiple=True,
    help="Rank only the bots that you name. Repeat this option for each one.",
)
@click.option(
    "--without",
    metavar="NAME",
    multiple=True,
    help="Leave this bot out of the standings. You can repeat this option.",
)
@options.luck
@options.jobs
def table(
    path: Path,
    view: str,
    style: str,
    bot: str | None,
    round_number: int | None,
    only: tuple[str, ...],
    without: tuple[str, ...],
    luck: bool,
    jobs: int | None,
) -> None:
    """Prints the standings from a results file, even while its run is going on."""
    from referee.display.terminal import faults, league, pairs
    from referee.results.subset import narrow
    from referee.store.reader import open_results

    if view == "league" and bot is not None:
        raise BadInput("--bot goes with --view pairs or --view faults")
    if view == "faults" and luck:
        raise BadInput("--luck goes with --view league or --view pairs")
    with open_results(path) as results:
        if round_number is not None:
            results.go_back_to(round_number)
        if only or without:
            narrow(results, only, without)
        if view == "league":
            print(league.show(results, style, luck_if(luck, results, jobs)), end="")
        elif view == "pairs":
            print(pairs.show(results, style, bot, luck_if(luck, results, jobs)), end="")
        else:
            print(faults.show(results, style, bot), end="")


@click.command(
    cls=GroupedCommand,
    common="--as --move",
    short_help="Show one hand move by move, or send it to a bot.",
)
@options.results
@click.argument("hand_id", metavar="ID")
@click.option("--as", "seen_as", metavar="NAME", help="Show only what this bot knew.")
@click.option(
    "--into",
    metavar="BOT",
    help="Start this bot or entry, and send it the messages that its seat was sent. Use --as "
    "to choose another seat. There is no clock, you see what the bot prints, and "
    "breakpoint() works.",
)
@click.option(
    "--logs",
    "with_logs",
    is_flag=True,
    help="Show what the bots printed in the match. With --into, show what that bot prints "
    "beside each move.",
)
@click.option(
    "--move",
    type=int,
    metavar="N",
    help="Show only the position before this move. With --into, ask the bot for that move alone.",
)
@options.sandbox
@options.trust
def replay(
    path: Path,
    hand_id: str,
    seen_as: str | None,
    into: str | None,
    with_logs: bool,
    move: int | None,
    sandbox: bool | None,
    trust: bool,
) -> None:
    """Shows one hand, move by move.

    An ID such as 3.12.6 means match 3, series 12, hand 6. You can find IDs in the report, beside
    each fault, and in what `referee export` prints.

    \b
    referee replay autumn.db 3.12.6 --as alice
    """
    from referee.display.faces import faces_for
    from referee.display.narration import Ink
    from referee.display.terminal.replay import Comparison, match_logs, position, tell
    from referee.results.hands.replay import game_at, replay
    from referee.store.reader import open_results

    if into is None and (trust or sandbox is not None):
        raise BadInput("--trust, --sandbox and --no-sandbox go with --into")
    with open_results(path) as results:
        hand = results.find_hand(hand_id)
        rules = results.settings_of(results.match(hand.match).round).rules
        ink = Ink.for_stream(sys.stdout, faces_for(rules))
        seat = None if seen_as is None else results.find_seat(hand, seen_as)
        mover, alone = None, ""
        if move is not None:
            game = game_at(results, hand, move)
            mover, alone = game.seat, position(hand, replay(results, hand), game, move, ink, seat)
        if into is None:
            if with_logs:
                results.require_original("read a log")
            print(alone or tell(hand, replay(results, hand), ink, seat), end="")
            if with_logs:
                print("", *match_logs(results, hand, ink, seat), sep="\n")
            return
        from referee.display.terminal.progress import Progress
        from referee.league.context import Context
        from referee.league.sandboxing import advising
        from referee.tools.replay_into import cast, replay_into
        from referee.tools.stored_bots import sandbox_for

        results.require_original("replay a hand into a bot")
        bot, seat = cast(results, hand, into, seen_as, mover)
        context = Context(path, Progress(), trust=trust)
        context, confined = sandbox_for(context, results, bot, into, sandbox)
        if move is not None:
            print(alone, flush=True)
        whole_story = with_logs and move is None
        comparison = Comparison(bot.name, ink, hand if whole_story else None)
        with advising(context, bot.name):
            finished = replay_into(results, hand, bot, seat, confined, comparison, move)
        if whole_story:
            shown = seat if seen_as else None
            print(tell(hand, replay(results, hand), ink, shown, comparison.by_move))
    if move is None:
        print(comparison.summary(seat, finished), flush=True)
    else:
        print(comparison.summary_of_one(seat, move, finished), flush=True)
    if not finished:
        context.advise(bot.name)
    sys.exit(0 if finished else 1)


@click.command(short_help="Show what a bot printed.")
@options.results
@click.argument("name", metavar="NAME")
def logs(path: Path, name: str) -> None:
    """Shows what a bot printed in each match, and its faults.

    NAME is the bot's name in the standings.
    """
    from referee.display.terminal import faults
    from referee.display.text import plain
    from referee.store.reader import open_results

    with open_results(path) as results:
        results.require_original("read a log")
        if not sum(map(sys.stdout.write, faults.logs(results, name))):
            print(f"{plain(name)} printed nothing and had no faults.", file=sys.stderr)


@click.command(short_help="Check every stored hand against the seed and the rules.")
@options.results
def verify(path: Path) -> None:
    """Deals and plays every stored hand again, and lists anything that was altered or removed."""
    from referee.display.terminal.progress import Progress
    from referee.display.text import count, plain
    from referee.results import verify
    from referee.store.reader import open_results

    hands = problems = 0
    with open_results(path) as results, Progress() as progress:
        progress.stage("Verifying", results.stored + 1)
        for checked in verify.verify(results):
            hands, problems = hands + checked.hands, problems + len(checked.problems)
            for problem in checked.problems:
                progress.clear()
                print(plain(problem), flush=True)
            progress.advance()
    if problems:
        print(f"FAILED: {count(problems, 'problem')} in {count(hands, 'hand')}.")
        sys.exit(1)
    unfinished = "" if results.complete else " The run is unfinished."
    print(f"Verified {count(hands, 'hand')}. Every deal, move and score is right.{unfinished}")


@click.command(short_help="Print every hand as JSON, or make a public copy.")
@options.results
@click.option(
    "--public",
    "copy",
    type=options.new_file,
    metavar="COPY",
    help="Write a copy of the results file that you can publish. It has no logs, no paths and "
    "nothing else that a bot wrote.",
)
@click.option("--decisions", is_flag=True, help="Print a line for each move that a bot chose.")
@click.option("--bot", metavar="NAME", help="Print only this bot's hands or decisions.")
def export(path: Path, copy: Path | None, decisions: bool, bot: str | None) -> None:
    """Prints every stored hand as one line of JSON, in the order of the schedule."""
    from referee.display.text import plain
    from referee.results.hands import export
    from referee.store.public import write_copy
    from referee.store.reader import open_results

    if copy is not None and (decisions or bot is not None):
        raise BadInput("--public copies the whole file, so it takes neither --decisions nor --bot")
    with open_results(path) as results:
        if copy is None:
            sys.stdout.writelines((export.decisions if decisions else export.lines)(results, bot))
        else:
            write_copy(results, copy)
            print(plain(copy))


@click.command(cls=GroupedCommand, common="--out", short_help="Write the results as one web page.")
@options.results
@click.option(
    "--out",
    type=options.new_file,
    metavar="FILE.html",
    help="Write the page to this file, which may hold an earlier report.  "
    "[default: RESULTS, ending in .html]",
)
@click.option(
    "--hand",
    "hand_ids",
    metavar="ID",
    multiple=True,
    help="Include this hand in the page too. You can repeat this option.",
)
@options.round_number
@click.option(
    "--logs",
    "with_logs",
    is_flag=True,
    help="Include what the bots wrote. This can reveal their source code.",
)
@options.luck
@options.jobs
def report(
    path: Path,
    out: Path | None,
    hand_ids: tuple[str, ...],
    round_number: int | None,
    with_logs: bool,
    luck: bool,
    jobs: int | None,
) -> None:
    """Writes the results as one web page, which works offline.

    The page has the standings, charts, faults, rules and some hands to replay.
    """
    from referee.display.pages import page
    from referee.display.pages.hands import why_left_out
    from referee.display.pages.templating import check_replaceable, save
    from referee.display.text import plain
    from referee.results.gate import ORGANISER, Gate
    from referee.store.reader import open_results

    with open_results(path) as results:
        if round_number is not None:
            results.go_back_to(round_number)
        out = out or path.with_suffix(".html")
        asked = [results.find_hand(text) for text in hand_ids]
        check_replaceable(out, "report")
        weighed = luck_if(luck, results, jobs)
        written = page.render(results, asked, with_logs=with_logs, luck=weighed)
        check_replaceable(out, "report")  # again, since taking luck out can take minutes
        save(written, out)
        gate = Gate(results, ORGANISER)
        for hand in dict.fromkeys(asked):
            if why := why_left_out(results, gate, hand, advise=True):
                print(why, file=sys.stderr)
    print(plain(out))


@click.command(short_help="Write a private web page for each entry.")
@options.results
@click.option(
    "--out",
    "folder",
    type=options.PATH,
    required=True,
    metavar="FOLDER",
    help="Write the pages into this folder.",
)
@options.round_number
def feedback(path: Path, folder: Path, round_number: int | None) -> None:
    """Writes a private page for each entry, as FOLDER/NAME.html.

    The page shows the entry's rank, opponents, faults, log and worst hands, or says why it was
    excluded. Earlier feedback is replaced, but no other file is.
    """
    from referee.display.pages.feedback import left_over, write
    from referee.display.text import plain
    from referee.store.reader import open_results

    with open_results(path) as results:
        results.require_original("write feedback")
        if round_number is not None:
            results.go_back_to(round_number)
        pages = write(results, folder)
    for name, page in pages.items():
        print(plain(page if page.stem == name else f"{page} (for {name})"))
    for page in left_over(folder, pages):
        print(f"{plain(page)} is earlier feedback, and was left as it is.", file=sys.stderr)


COMMANDS = [table, replay, report, feedback, logs, verify, export]
