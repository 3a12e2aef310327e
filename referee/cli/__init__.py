"""The `referee` command. Each command imports what it needs as it runs, to keep `--help` quick."""

import atexit
import gc
import sys
from contextlib import suppress
from typing import Any

import click

from referee import __version__
from referee.cli import (
    authoring,
    improving,
    inviting,
    organising,
    playing,
    reading,
    runner,
    serving,
)
from referee.cli.running import flush_results, prepare_streams
from referee.errors import BadInput, CannotContinue, Stopped

_COMMANDS = [
    *authoring.COMMANDS,
    *playing.COMMANDS,
    *improving.COMMANDS,
    *organising.COMMANDS,
    *reading.COMMANDS,
    *serving.COMMANDS,
    runner.serve_runner,
    inviting.invite,
]
_GROUPS = {
    "Start here": ["new", "run", "report"],
    "To learn the game and test a bot": ["rules", "play", "check", "logs", "languages"],
    "To make a bot better": ["duel", "gauntlet", "tune", "review"],
    "To keep a league going": ["update", "resume", "feedback", "audit"],
    "To host a site": ["serve", "invite", "marks", "backup"],
    "To look into results": ["table", "replay", "verify", "export"],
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
        prepare_streams()
        # Imports and hands make many objects and few cycles, so searching often is wasted time.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)  # and so is the search as Python exits
        # A glob must reach `find_bots` as it was typed, since its matches are treated apart.
        options["windows_expand_args"] = False
        try:
            return super().main(*args, **options)
        except OSError as error:  # from printing the help
            with suppress(OSError):
                flush_results()
            sys.exit(_complain(str(error), error, 1))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                flush_results()
        except BrokenPipeError:
            raise  # click ends quietly
        except KeyboardInterrupt as error:
            ctx.exit(_complain("interrupted", error, 130))
        except BadInput as error:
            ctx.exit(_complain(str(error), error, 2))
        except (CannotContinue, Stopped, OSError) as error:
            ctx.exit(_complain(str(error), error, 1))


@click.group(
    cls=_Referee,
    commands=_COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="A BOT is a folder, a source file, an archive, sample:NAME, or a pattern such as "
    "entries/*. RESULTS is the file that run, duel or gauntlet wrote. To see a command's options, "
    "add --help after its name.",
)
@click.version_option(__version__, message="referee %(version)s")
def main() -> None:
    """Runs tournaments between Crazy Eights bots.

    You need only three commands to begin with. The rest are optional.

    \b
      referee new mybot
      referee run mybot sample:keeper sample:random --out first.db
      referee report first.db
    """


def _complain(message: str, error: BaseException, status: int) -> int:
    from referee.display.text import plain_lines

    lines = [f"referee: {message}", *getattr(error, "__notes__", [])]
    print(plain_lines("\n".join(lines)), file=sys.stderr)
    return status
