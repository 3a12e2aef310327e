"""The hidden command with which `serve` starts its second process."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import click

from referee.cli import options
from referee.cli.signals import stop_cleanly


@click.command("serve-runner", hidden=True)
@options.results
@click.option("--uploads", is_flag=True)
@click.option("--play", is_flag=True)
@click.option("--door", type=int)
@options.jobs
def serve_runner(path: Path, uploads: bool, play: bool, door: int | None, jobs: int | None) -> None:
    """For `serve` alone. It ends when its stdin does."""
    from referee.display.terminal.progress import Progress
    from referee.site.runner.loop import run

    # The server gets a stream of its own, so that nothing printed is taken for a message.
    to_server = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    stop_cleanly()
    with suppress(KeyboardInterrupt, BrokenPipeError):
        run(path, jobs, uploads, play, Progress(path).notice, to_server, door)
