"""The one exception that `referee.api` raises."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from referee.display.text import plain_lines
from referee.errors import BadInput, CannotContinue, Stopped


class Error(Exception):
    """Bad input, or a run that could not go on. The message is the command's."""

    __module__ = "referee.api"


@contextmanager
def as_error() -> Iterator[None]:
    try:
        yield
    except click.ClickException as error:
        raise Error(plain_lines(error.format_message())) from None
    except (BadInput, CannotContinue, Stopped, OSError) as error:
        lines = [str(error), *getattr(error, "__notes__", [])]
        raise Error(plain_lines("\n".join(lines))) from None
