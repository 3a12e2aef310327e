"""The reference pages list exactly the public names, the options of the rules and the presets."""

import importlib
import re
import tomllib

import pytest

from referee import api
from referee.bot import Game
from referee.game.presets import PRESETS, resolve, sizes
from referee.game.rules import OPTIONS
from tests.support import ROOT


def rows(page, heading):
    """The cells of each row of the tables under a heading, without the tables' headers."""
    text = (ROOT / "docs/reference" / page).read_text(encoding="utf-8")
    section = text.split(f"\n## {heading}\n")[1].split("\n#")[0]
    return [line[2:-2].split(" | ") for line in section.splitlines() if line.startswith("| `")]


def listed(page, heading):
    cells = [row[0] for row in rows(page, heading)]
    return sorted(name for cell in cells for name in re.findall(r"(?:^| )`(?:\w+\.)?(\w+)", cell))


def public(value):
    return sorted(name for name in dir(value) if not name.startswith("_"))


@pytest.mark.parametrize(
    ("name", "heading"), [("bot", "What you can import"), ("api", "Playing"), ("env", "Names")]
)
def test_a_modules_page_lists_its_public_names(name, heading):
    module = importlib.import_module(f"referee.{name}")
    assert listed(f"{name}.md", heading) == sorted(module.__all__)
    assert all(hasattr(module, one) for one in module.__all__)


def test_every_member_of_a_view_is_listed():
    assert listed("bot.md", "`View`") == public(Game.new().view())


def test_every_member_of_results_is_listed():
    assert listed("api.md", "Reading results") == public(api.Results(ROOT, {}))


def test_a_game_has_the_members_that_are_promised():
    promised = listed("bot.md", "Searching with `Game`")
    assert promised
    assert set(promised) <= set(public(Game.new()))


def test_the_encoded_views_fields_are_listed():
    from referee.env import FIELDS

    assert listed("env.md", "The encoded view") == sorted(FIELDS)


def test_every_option_is_listed_with_its_default():
    shown = "\n".join(f"{row[0]} = {row[1]}" for row in rows("rules.md", "Options"))
    defaults = {option: getattr(resolve(), option) for option in OPTIONS}
    assert tomllib.loads(shown.replace("`", "")) == defaults


def test_every_preset_is_listed_with_its_options():
    text = (ROOT / "docs/reference/rules.md").read_text(encoding="utf-8")
    columns = re.findall(r"`(\S+)`", re.search(r"^\| \| `classic`.*", text, re.M)[0])
    related = []
    for first, *cells in rows("rules.md", "Presets"):
        name = first.strip("`")
        if len(cells) == len(columns):
            for preset, cell in zip(columns, cells, strict=True):
                if name not in PRESETS[preset].by_size:  # those are given in words
                    assert cell.strip("` †") == str(getattr(resolve(preset), name)).lower()
        else:
            related.append(name)
            shown = tomllib.loads("\n".join(re.findall(r"`(\w+ = .*?)`", cells[1])))
            assert shown | {"draw_limit": 1, "empty_stock": "reshuffle"} == PRESETS[name].options
            assert re.findall(r"\d", cells[0]) == re.findall(r"\d", sizes(PRESETS[name]))
    assert columns + related == list(PRESETS)
