"""The options and arguments that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path, readable=False)
_Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def new_file(value: str) -> Path:
    if value.endswith(("/", os.sep)):  # which `Path` would silently drop
        raise ValueError("name a file, not a folder")
    return Path(value)


def several(*decorators: _Decorator) -> _Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _last_rules(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> str | None:
    if len(set(given)) > 1:
        from referee.display.text import plain

        said = f"--rules was given more than once, so only the last is used: {plain(given[-1])}"
        click.echo(said, err=True)
    return given[-1] if given else None


def one_style_of(*styles: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """`--format`, for a command that can print in these."""
    return click.option(
        "--format",
        "style",
        type=click.Choice(styles, case_sensitive=False),
        default="text",
        help="Print the result in this format.  [default: text]",
    )


results = click.argument("path", metavar="RESULTS", type=PATH)
style = one_style_of("text", "markdown", "csv", "json", "html")
jobs = click.option(
    "--jobs",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Work on N matches at once.  [default: one for each core]",
)
cluster = click.option(
    "--cluster", metavar="ADDRESS", help="Play on this Dask scheduler's workers."
)
seed = click.option(
    "--seed",
    metavar="SEED",
    help="Make the deals from this text, so that you can repeat them.  [default: random]",
)
rules = click.option(
    "--rules",
    "preset",
    metavar="PRESET",
    multiple=True,
    callback=_last_rules,
    help="Play by this preset. `referee rules` lists them. You can also name a tournament "
    "file, to use its rules and limits.",
)
move_ms = click.option(
    "--move-ms",
    type=click.IntRange(1, 86_400_000),
    metavar="N",
    help="Allow N milliseconds for a move.  [default: 100]",
)
concurrency = click.option(
    "--concurrency",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Play up to N matches at once. This is for bots that spend their time waiting, as for "
    "a language model.",
)
table_size = click.option(
    "--table-size",
    type=int,
    metavar="N",
    help="Seat N bots at each table.  [default: the fewest that the rules allow]",
)
series = click.option(
    "--series",
    type=int,
    metavar="N",
    help="Play N series from each seat. More series give surer results.  [default: 20]",
)
opponents = click.option(
    "--opponents",
    type=int,
    metavar="N",
    help="Have each bot meet only about N others, and estimate how it would do against them all.",
)
uploads = click.option(
    "--uploads",
    is_flag=True,
    default=None,
    help="Let a pattern such as entries/* also match archives, and folders that have no bot.toml.",
)
install_requirements = click.option(
    "--install-requirements",
    is_flag=True,
    default=None,
    help="Install the packages in each Python bot's requirements.txt.",
)
dry_run = click.option(
    "--dry-run", is_flag=True, help="Say what would be played, and change nothing."
)
strict = click.option(
    "--strict", is_flag=True, help="Stop as soon as a bot has a fault or is excluded."
)
round_number = click.option(
    "--round",
    "round_number",
    type=int,
    metavar="N",
    help="Use the results as they were after round N.  [default: the latest]",
)
# Every command that starts bots under new settings takes this.
sandbox = click.option(
    "--sandbox/--no-sandbox",
    default=None,
    help="Build and run the bots in a sandbox, away from the network and your files. This "
    "needs Linux and bubblewrap.  [default: unless every bot is your own]",
)
# Every command that starts bots takes this.
trust = click.option(
    "--trust",
    is_flag=True,
    help="Remember that the bots you name are your own, so that they need no sandbox. They can "
    "then do all that you can.",
)
other_peoples_bots = several(sandbox, trust, uploads, install_requirements)
against = click.option(
    "--against",
    metavar="BOT",
    multiple=True,
    required=True,
    help="Play against this bot, or all that match this pattern. You can repeat this option.",
)
luck = click.option(
    "--luck",
    is_flag=True,
    help="Also show each bot's luck, and the results with the luck taken out.",
)


COMMON = "Most people need only these"
HEADINGS = {
    "Who plays": "--add --drop --with --opponents",
    "How much to play": "--series --settle --margin --max-hands --fresh --dry-run",
    "The game": "--rules --table-size --move-ms --seed",
    "What to show": "--bot --only --without --hand --round --logs --luck --kinds --format",
    "Other people's bots": "--sandbox --trust --uploads --install-requirements",
    "Trouble with a bot": "--into --strict --allow-changed",
    "Speed": "--jobs --concurrency --pin --cluster",
    "The columns of a roster": "--id --team --name",
    "Other links": "--staff --open",
    "Replacing and removing": "--undo --person --revoke --forget",
    "Limits on uploads": "--upload-mb --uploads-an-hour",
    "Where the site runs": "--host --port --out",
    "Help": "--help",
}
_HEADING_OF = {flag: heading for heading, flags in HEADINGS.items() for flag in flags.split()}


class GroupedCommand(click.Command):
    """Lists the flags in `common` first, and every other under its place in `HEADINGS`."""

    def __init__(self, *args: Any, common: str, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.common = common.split()

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {
            next(flag for flag in option.opts if flag.startswith("--")): record
            for option in self.get_params(ctx)
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx))
        }
        groups = {COMMON: [records.pop(flag) for flag in self.common]}
        groups |= {heading: [] for heading in HEADINGS}
        for flag, record in records.items():
            groups[_HEADING_OF[flag]].append(record)
        for heading, rows in groups.items():
            if rows:
                with formatter.section(heading):
                    # One width for all the groups, so that their descriptions line up.
                    formatter.write_dl([(flags.ljust(22), text) for flags, text in rows], 22)
