import re

from referee.cli import main
from tests.support import ROOT


def test_every_command_is_in_one_group_of_the_help_and_in_the_manual(referee):
    shown = sorted(name for name, command in main.commands.items() if not command.hidden)
    listed = re.findall(r"^  (\w+)  +[A-Z]", referee("--help").stdout, re.M)
    manual = re.findall(
        r"^\| `(?!vs )(\w+) ", (ROOT / "docs/reference/commands.md").read_text("utf-8"), re.M
    )
    assert sorted(listed) == sorted({*manual}) == shown
