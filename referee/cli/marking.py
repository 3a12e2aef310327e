"""The command that prints the gradebook."""

import sys
from pathlib import Path

import click

from referee.cli import options


@click.command(short_help="Print the gradebook, as CSV or JSON.")
@options.results
@click.option(
    "--format",
    "style",
    type=click.Choice(["csv", "json"], case_sensitive=False),
    default="csv",
    help="Print the marks in this format.  [default: csv]",
)
def marks(path: Path, style: str) -> None:
    """Prints the gradebook.

    Each person on the roster gets a row, which includes the roster's own columns. After those comes
    a row for every other entry that is invited or playing. The marks are up to date even during a
    freeze.
    """
    from referee.display.terminal.grid import as_json
    from referee.display.terminal.marks import as_spreadsheet, luck_warning
    from referee.display.text import paragraph
    from referee.results.marks import read_marks
    from referee.store.reader import open_results

    with open_results(path) as results:
        found = read_marks(results)
    text = as_json({"marks": found.rows}) if style == "json" else as_spreadsheet(found)
    sys.stdout.buffer.write(text.encode())  # in UTF-8, whatever the locale
    if warning := luck_warning(found):
        print(paragraph(warning), file=sys.stderr)
