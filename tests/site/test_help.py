"""The manual, the kits and `rules.toml`, as the site serves them."""

import io
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest
from msgspec.structs import replace

from referee.bots.kits import KITS
from referee.game.presets import PRESETS, resolve
from referee.host.limits import Limits
from referee.league.changes import SetFrozen
from referee.schedule.tournament_file import GivenSettings, read_settings, rules_file
from referee.site import manual
from tests.served import LEAGUE, bot, change, open_league, served
from tests.support import wait_until

HOUSE = {"values": {"8": 0, "K": 25}, "skip": "Q", "hand_size": 4, "stack_draws": True}


@pytest.mark.parametrize(
    "rules",
    [
        *(resolve(name, one.players[end]) for name, one in PRESETS.items() for end in (0, -1)),
        resolve("classic", 3, HOUSE),
        resolve("uno", 3, {"values": {}, "target": 0}),
    ],
)
def test_a_rules_file_reads_back_as_the_same_rules(rules, tmp_path):
    limits, file = Limits(move_ms=7, bank_ms=0, fault_penalty=3), tmp_path / "rules.toml"
    settings = read_settings(None, {"install_requirements": True})
    file.write_text(rules_file(replace(settings, rules=rules, limits=limits), 3))
    given = GivenSettings(None, {"preset": str(file)})
    assert given.rules_and_limits() == (rules, limits)
    assert (given.upload_mb, given.intake.install_requirements) == (3, True)


def test_every_link_in_the_manual_leads_to_a_page_and_a_heading():
    bodies = {name: manual.article(name).body for name in manual.PAGES}
    links = [
        (page or name, anchor)
        for name, body in bodies.items()
        for page, anchor in re.findall(r'href="(?!https?:)([^"#]*)#?([^"]*)"', body)
    ]
    assert len(links) > 10
    for page, anchor in links:
        assert f'id="{anchor}"' in bodies[page] if anchor else page in bodies
    assert not re.search(r"<img|<[^>]* style=", "".join(bodies.values()))


@pytest.mark.slow
def test_a_student_gets_a_kit_and_the_rules_and_a_typo_replaces_nothing(referee):
    [token] = open_league(referee, "ann", settings=f'seed = "SECRET"\n{LEAGUE}').values()
    with served(referee, "--submissions") as site:
        assert 'href="tutorial"' in site.get("/manual/").text
        assert "view.legal" in site.get("/manual/python").text
        for missing in ("/manual/hosting", "/kits/cobol.zip"):
            assert site.get(missing).status_code == 404
        for language, kit in KITS.items():
            names = ZipFile(io.BytesIO(site.get(f"/kits/{language}.zip").content)).namelist()
            assert {"mybot/bot.toml", f"mybot/{kit.strategy}"} <= {*names}
        kit, rules = site.get("/kits/python.zip").content, site.get("/rules.toml").text
        assert {*tomllib.loads(rules)} == {"table_size", "rules", "limits", "site"}
        assert site.hand_in(token, kit, "python.zip")["state"] == "accepted"
        site.wait_for("ann", 1)
        typo = site.hand_in(token, bot(each_move="view.playz"), "my bót.py")
        assert (typo["state"], typo["line"]) == ("rejected", 5)
        assert "playz" in typo["reason"]
        assert "Traceback" in typo["output"]
        assert str(referee.folder) not in typo["output"]
        assert site.standing("ann")["version"] == 1
    ZipFile(io.BytesIO(kit)).extractall(referee.folder)
    referee.write("rules.toml", rules)
    referee("check", "mybot", "--rules", "rules.toml")
    referee("duel", "mybot", "sample:dump", "--rules", "rules.toml", "--max-hands", "200")
    referee("play", "mybot", "--rules", "rules.toml", input="quit\n")


@pytest.mark.slow
def test_a_freeze_does_not_hold_back_new_rules(referee):
    open_league(referee, "ann")
    change(referee, SetFrozen(True))
    referee.write("t.toml", LEAGUE.replace("hands = 2", "hands = 3"))
    referee("update", "r.db", "--fresh")
    with served(referee, "--submissions") as site:
        wait_until(lambda: "\nhands = 3\n" in site.get("/rules.toml").text, 5)


@pytest.mark.slow
def test_a_wheel_holds_the_manual(tmp_path):
    build = ["-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, Path(__file__).parents[2]]
    subprocess.run([sys.executable, *build], check=True)
    ZipFile(*tmp_path.glob("*.whl")).extractall(tmp_path)
    shows = "from referee.site.manual import *; print(ROOT, *map(article, PAGES), sep='\\n')"
    run = [sys.executable, "-X", "utf8", "-c", shows]
    said = subprocess.check_output(run, cwd=tmp_path, encoding="utf-8").splitlines()
    assert said == [str(tmp_path / "referee"), *(str(manual.article(one)) for one in manual.PAGES)]
