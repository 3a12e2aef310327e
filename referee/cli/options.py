"""The options and arguments that several commands share."""

import os
from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)


def new_file(value: str) -> Path:
    if value.endswith(("/", os.sep)):  # which `Path` would silently drop
        raise ValueError("name a file, not a folder")
    return Path(value)


def _last_rules(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> str | None:
    if len(set(given)) > 1:
        from referee.display.text import plain

        said = f"--rules was given more than once, so only the last is used: {plain(given[-1])}"
        click.echo(said, err=True)
    return given[-1] if given else None


results = click.argument("path", metavar="RESULTS", type=PATH)
style = click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown", "csv", "json", "html"], case_sensitive=False),
    default="text",
    help="How to print the result.  [default: text]",
)
jobs = click.option(
    "--jobs",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Matches to work on at once.  [default: one a core]",
)
cluster = click.option(
    "--cluster", metavar="ADDRESS", help="Play on this Dask scheduler's workers."
)
seed = click.option("--seed", metavar="SEED", help="Makes the deals repeatable.  [default: random]")
rules = click.option(
    "--rules",
    "preset",
    metavar="PRESET",
    multiple=True,
    callback=_last_rules,
    help="A preset (see `referee rules`), or a tournament file for its rules, limits and sandbox.",
)
move_ms = click.option(
    "--move-ms",
    type=click.IntRange(1, 86_400_000),
    metavar="N",
    help="Milliseconds allowed for a move.  [default: 100]",
)
concurrency = click.option(
    "--concurrency",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Play up to N matches at once, for bots that wait and do not compute.",
)
table_size = click.option(
    "--table-size", type=int, metavar="N", help="Seats at a table.  [default: the fewest allowed]"
)
opponents = click.option(
    "--opponents",
    type=int,
    metavar="N",
    help="Have each bot meet about N others, and estimate the full round robin.",
)
uploads = click.option(
    "--uploads",
    is_flag=True,
    default=None,
    help="Let globs take archives, and folders with no bot.toml.",
)
install_requirements = click.option(
    "--install-requirements",
    is_flag=True,
    default=None,
    help="Give each Python bot the packages in its requirements.txt.",
)
strict = click.option("--strict", is_flag=True, help="Stop at the first fault or exclusion.")
round_number = click.option(
    "--round",
    "round_number",
    type=int,
    metavar="N",
    help="An earlier round.  [default: the latest]",
)
sandbox = click.option(
    "--sandbox", is_flag=True, default=None, help="Confine bots and their builds with bubblewrap."
)
against = click.option(
    "--against",
    metavar="BOT",
    multiple=True,
    required=True,
    help="The field. Repeatable; takes globs.",
)
luck = click.option(
    "--luck", is_flag=True, help="Also give each bot's luck, and results with luck taken out."
)
