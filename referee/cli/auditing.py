"""The command that looks for copies and arranged results."""

from pathlib import Path

import click

from referee.cli import options


@click.command(short_help="Look for copied entries and arranged results.")
@options.results
@options.style
@options.round_number
def audit(path: Path, style: str, round_number: int | None) -> None:
    """Looks for copied entries and arranged results.

    It lists entries whose files or choices are alike, and pairs whose gap is far from what their
    other results predict. This is evidence for you to look into, and never a verdict.
    """
    from referee.display.terminal.audit import show
    from referee.store.reader import open_results

    with open_results(path) as results:
        if round_number is not None:
            results.go_back_to(round_number)
        print(show(results, style), end="")
