"""Sorts the options in a command's `--help` under headings."""

from typing import Any

import click

COMMON = "Most people need only these"
HEADINGS = {
    "Who plays": "--add --drop --with --opponents",
    "How much to play": "--series --settle --margin --max-hands --fresh",
    "The game": "--rules --table-size --move-ms --seed",
    "What to show": "--bot --only --without --hand --round --logs --luck --kinds --format",
    "Other people's bots": "--sandbox --uploads --install-requirements",
    "Trouble with a bot": "--into --strict --allow-changed",
    "Speed": "--jobs --concurrency --pin --cluster",
    "The columns of a roster": "--id --team --name",
    "Other links": "--staff --open",
    "Replacing and removing": "--person --revoke --forget",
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
