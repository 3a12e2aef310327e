"""The `referee` command. Each command imports what it needs as it runs, to keep `--help` quick."""

import atexit
import gc
import sys
from contextlib import suppress
from typing import Any

import click

from referee import __version__
from referee.cli import (
    auditing,
    authoring,
    backing_up,
    inviting,
    marking,
    playing,
    reading,
    reviewing,
    serving,
    streams,
    tuning,
    updating,
)
from referee.errors import BadInput, CannotContinue, Stopped

_COMMANDS = [
    *authoring.COMMANDS,
    *playing.COMMANDS,
    *reading.COMMANDS,
    *serving.COMMANDS,
    inviting.invite,
    auditing.audit,
    backing_up.backup,
    marking.marks,
    reviewing.review,
    tuning.tune,
    updating.update,
]
_GROUPS = {
    "To write a bot": ["new", "check", "rules", "play"],
    "To make it better": ["duel", "gauntlet", "tune", "review", "logs"],
    "To run a league": ["run", "update", "resume", "feedback", "audit", "serve", "invite", "marks"],
    "To read results": ["table", "report", "replay", "verify", "export", "backup"],
}


class _Referee(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(len(name) for names in _GROUPS.values() for name in names)
        for heading, names in _GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(width), self.commands[name].short_help or "") for name in names]
                )

    def main(self, *args: Any, **options: Any) -> Any:
        streams.prepare()
        # Imports and hands make many objects and few cycles, so searching often is wasted time.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)  # and so is the search as Python exits
        # A glob must reach `find_bots` as it was typed, since its matches are treated apart.
        options["windows_expand_args"] = False
        try:
            return super().main(*args, **options)
        except OSError as error:  # from printing the help
            with suppress(OSError):
                streams.flush_results()
            sys.exit(_complain(str(error), error, 1))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                streams.flush_results()
        except BrokenPipeError:
            raise  # click ends quietly
        except KeyboardInterrupt as error:
            ctx.exit(_complain("interrupted", error, 130))
        except BadInput as error:
            ctx.exit(_complain(str(error), error, 2))
        except (CannotContinue, Stopped, OSError) as error:
            ctx.exit(_complain(str(error), error, 1))


@click.group(
    cls=_Referee, commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, message="referee %(version)s")
def main() -> None:
    """Runs tournaments between Crazy Eights bots.

    \b
    Try:  referee run sample:keeper sample:random
    A BOT is sample:NAME, a folder, a .py file, an archive, or a glob of those.
    RESULTS is the file that run, duel or gauntlet wrote.
    """


def _complain(message: str, error: BaseException, status: int) -> int:
    from referee.display.text import plain_lines

    lines = [f"referee: {message}", *getattr(error, "__notes__", [])]
    print(plain_lines("\n".join(lines)), file=sys.stderr)
    return status
