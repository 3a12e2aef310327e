"""Holds the reference pages to the code, so that nothing is added to one and not to the other."""

import json
import re
import tomllib

import click
import pytest
from msgspec.structs import fields

from referee.bots.manifest import _Manifest
from referee.cli import main
from referee.host.limits import Limits
from referee.results.luck.adjusted import Fortune
from referee.schedule.tournament_file import _File
from tests.support import ROOT

COMMANDS = {name: command for name, command in main.commands.items() if not command.hidden}


def sections(page):
    parts = re.split(r"^#+ (.*)\n", (ROOT / "docs/reference" / page).read_text("utf-8"), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def rows(text):
    return [line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("| `")]


def listed(text):
    """The names in the first column of a section's tables."""
    return {name for row in rows(text) for name in re.findall(r"`([\w-]+)", row[0])}


def command_sections():
    found = sections("commands.md").items()
    return {name[1]: text for title, text in found if (name := re.match(r"`referee (\w+)", title))}


def shared_by(text):
    sentence = text.partition("Shared options:")[2]
    if like := re.match(r" those of `(\w+)`", sentence):
        return shared_by(command_sections()[like[1]])
    return set(re.findall(r"`(--[\w-]+)`", sentence))


def test_every_command_has_a_section():
    assert set(command_sections()) == set(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_section_lists_its_options(name):
    text = command_sections()[name]
    options = [one for one in COMMANDS[name].params if isinstance(one, click.Option)]
    real = {flag for one in options if not one.hidden for flag in (*one.opts, *one.secondary_opts)}
    assert listed(text) | shared_by(text) == real - {"-h", "--help"}


def test_every_shared_option_is_explained():
    used = set().union(*map(shared_by, command_sections().values()))
    assert listed(sections("commands.md")["Shared options"]) == used


@pytest.mark.parametrize(
    ("title", "struct"), [("Keys", _File), ("Limits", Limits), ("bot.toml", _Manifest)]
)
def test_every_key_is_listed_with_its_default(title, struct):
    table = rows(sections("tournament-files.md")[title])
    shown = {key.strip("`"): default for key, default, _ in table}
    assert set(shown) == set(struct.__struct_fields__)
    for field in fields(struct):
        default = shown[field.name]
        if field.required:
            assert default == "required", field.name
        elif field.default is None or field.name in ("rules", "limits"):
            assert not default.startswith(("required", "`")), field.name
        else:
            real = field.default_factory() if callable(field.default_factory) else field.default
            assert tomllib.loads(f"value = {default.strip('`')}")["value"] == real, field.name


def test_the_keys_of_the_league_and_its_exports_are_listed(referee):
    def printed(*words):
        return referee(*words).stdout

    page = sections("results.md")
    referee.write(
        "all.toml",
        'bots = ["sample:dump"]\nbaselines = ["sample:keeper"]\nopponents = 4\nseries = 2',
    )
    quick = ["--jobs", "1", "--format", "json"]
    printed("run", "all.toml", "--seed", "1", "--out", "all.db", *quick)
    league = json.loads(printed("update", "all.db", "--settle", "1", "--max-hands", "40", *quick))
    assert listed(page["The league as JSON"]) == {*league, "duel", "luck"}

    field = ["--against", "sample:random", "--series", "1"]
    gauntlet = json.loads(printed("gauntlet", "sample:dump", "sample:keeper", *field, *quick))
    assert set(gauntlet) <= listed(page["The league as JSON"])
    assert listed(page["A row of the standings"]) == {
        *league["standings"][0],
        *gauntlet["standings"][0],
        *Fortune._fields,  # measuring luck would take too long here
    }

    for title, flags in (("Exported hands", []), ("Exported decisions", ["--decisions"])):
        first = printed("export", "all.db", *flags).splitlines()[0]
        assert listed(page[title]) == set(json.loads(first))
