import re

import click
import pytest

from referee.cli import main
from referee.cli.options import COMMON, HEADINGS


def test_every_command_is_in_one_group_of_the_help(referee):
    shown = sorted(name for name, command in main.commands.items() if not command.hidden)
    listed = re.findall(r"^  (\w+)  +[A-Z]", referee("--help").stdout, re.M)
    assert sorted(listed) == shown


def sections(command):
    """The flags or commands under each heading of a command's help."""
    text = command.get_help(click.Context(command))
    found = re.findall(r"^(\S.*):\n((?:  .*\n?)+)", text, re.M)
    return {heading: re.findall(r"^  ([\w-]+)", rows, re.M) for heading, rows in found}


def test_a_newcomers_three_commands_come_first():
    assert list(sections(main).values())[1] == ["new", "run", "report"]


@pytest.mark.parametrize("name", [name for name, one in main.commands.items() if not one.hidden])
def test_every_option_is_shown_once_in_a_short_group(name):
    command = main.commands[name]
    groups = sections(command)
    flags = [one.opts[0] for one in command.params if isinstance(one, click.Option)]
    assert sorted(flag for group in groups.values() for flag in group) == sorted([*flags, "--help"])
    assert max(map(len, groups.values())) <= 5
    assert next(iter(groups)) in (COMMON, "Options")


def test_the_common_options_come_first_and_the_rest_under_their_headings():
    groups = sections(main.commands["duel"])
    assert groups.pop(COMMON) == ["--rules", "--max-hands", "--out"]
    assert groups["Speed"] == ["--jobs", "--concurrency", "--cluster", "--pin"]
    assert list(groups) == [heading for heading in HEADINGS if heading in groups]
