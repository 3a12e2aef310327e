"""The site offers the languages that work, and a bot in each of them reaches the standings."""

from io import BytesIO

import pytest
from starlette.exceptions import HTTPException

from referee.bots.languages import BUILT_IN, starter
from referee.league.probing import Probe
from referee.site.languages import SiteLanguages
from referee.store.reader import read_present
from tests.bots.packing import zipped
from tests.served import LEAGUE, bearer, invite, open_league, served
from tests.support import Referee, require, require_programs

ADDED = """
[languages.lua]
extensions = [".lua"]
command = ["lua5.4", "{file}"]

[languages.cobol]
extensions = [".cob"]
command = ["no-such-cobol", "{file}"]
"""
BRIEF = LEAGUE.replace("series = 2", "series = 1").replace("hands = 2", "hands = 1")
LUA = """
io.stdout:setvbuf("line")
for line in io.lines() do
  local id, move = line:match('"id": ?(%d+)'), line:match('"legal": ?%["(.-)"')
  if move then print(('{"id": %s, "move": "%s"}'):format(id, move))
  elseif line:match('"type": ?"hello"') then print('{"type": "ready"}') end
end
"""


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    referee = Referee(tmp_path_factory.mktemp("languages"))
    open_league(referee, "ann", settings=BRIEF + ADDED)
    with served(referee, "--submissions") as site:
        site.wait_for_languages()
        yield referee, site, bearer(*invite(referee, "--staff", "organiser").values())


def needs(site, name):
    offered = [one["name"] for one in site.get("/api/languages").json()["languages"]]
    require(name in offered, f"needs the toolchain for {name}")


def reaches_the_standings(league, entry, contents, name):
    """Afterwards the entry is withdrawn, so that each new one has only two rivals."""
    referee, site, staff = league
    [token] = invite(referee, entry).values()
    upload = site.hand_in(token, contents, name)
    assert upload["state"] == "accepted", upload
    site.wait_for(entry, 1)
    standing = site.standing(entry)
    assert standing["hands"] > 0
    assert standing["faults"] == 0
    out = {"status": "withdrawn", "reason": "It has played."}
    reply = site.post(f"/api/staff/entries/{entry}", headers=staff, json=out)
    assert reply.status_code == 200, reply.text
    return upload


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILT_IN)
def test_a_kits_file_alone_and_its_zip_reach_the_standings(league, name):
    site, language = league[1], BUILT_IN[name]
    needs(site, name)
    assert f'href="../kits/{name}.zip"' in site.get("/manual/").text
    alone = reaches_the_standings(league, f"{name} alone", starter(language), language.file)
    kit = site.get(f"/kits/{name}.zip").content
    packed = reaches_the_standings(league, f"{name} packed", kit, f"{name}.zip")
    assert (alone["editable"], packed["editable"]) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "first_line"), [("mine.lua", ""), ("script", "#!/usr/bin/env lua5.4")]
)
def test_an_added_language_and_a_script_reach_the_standings(league, name, first_line):
    require_programs("lua5.4")
    reaches_the_standings(league, name, first_line + LUA, name)


@pytest.mark.slow
def test_what_the_site_lacks_is_refused_at_once_and_only_the_staff_are_told_why(league):
    referee, site, staff = league
    [token] = invite(referee, "cob").values()
    listed = {one["name"]: one for one in site.get("/api/languages").json()["languages"]}
    assert "cobol" not in listed
    assert listed["python"].keys() == {"name", "extensions", "version", "works"}
    assert listed["python"]["version"] in site.get("/manual/").text
    for send in (site.send_in, site.try_out):
        reply = send(token, "STOP RUN.", "bot.cob")
        assert reply.status_code == 400
        assert "cannot run cobol. It has Python (.py)" in reply.json()["error"]
    assert site.submissions(token) == []
    assert "no-such-cobol" in site.get("/staff/contest", headers=staff).text
    for program in ("no-such-cobol", "/opt/no-such-cobol"):
        packed = zipped({"bot.toml": f'command = ["{program}"]'})
        reason = site.hand_in(token, packed, "bot.zip")["reason"]
        assert "no-such-cobol" in reason
        assert "sandbox_read" not in reason
        assert "install" not in reason


@pytest.mark.slow
def test_a_broken_toolchain_is_not_offered_and_a_restart_builds_no_kit_again(referee, monkeypatch):
    require_programs("cc")
    monkeypatch.setenv("XDG_CACHE_HOME", str(referee.folder / "cache"))
    # The one added language takes every other extension, so that only two kits are built.
    taken = [end for one in BUILT_IN.values() for end in one.extensions if end not in (".py", ".c")]
    rows = f'[languages.rest]\nextensions = {taken}\ncommand = ["no-such-program"]\n'
    rows += '[languages.c]\nextensions = [".c"]\nbuild = ["false"]\ncommand = ["./bot"]\n'
    [token] = open_league(referee, "ann", settings=BRIEF + rows).values()
    kept = []
    for _ in range(2):
        with served(referee, "--submissions") as site:
            site.wait_for_languages()
            listed = site.get("/api/languages").json()["languages"]
            assert [one["name"] for one in listed] == ["python"]
            assert "kits/c.zip" not in site.get("/manual/").text
            assert site.get("/kits/c.zip").status_code == 404
            assert site.send_in(token, "int main;", "bot.c").status_code == 400
        files = (referee.folder / "cache/referee/languages").iterdir()
        kept.append([file.stat().st_mtime_ns for file in files])
    assert len(kept[0]) == 1
    assert kept[0] == kept[1]


@pytest.fixture(scope="module")
def without_rust(tmp_path_factory):
    referee = Referee(tmp_path_factory.mktemp("settings"))
    referee("run", "sample:keeper", "sample:dump", "--series", 1, "--out", "r.db")
    probes = [Probe("c", (".c",), "cc 12", True, ""), Probe("rust", (".rs",), "", False, "why")]
    return SiteLanguages(read_present(referee.folder / "r.db").settings, probes, tested=True)


@pytest.mark.parametrize(
    ("name", "contents", "lacked"),
    [
        ("main.RS", b"", "Rust"),
        ("Bot.kt", b"", ".kt files"),
        ("bot.c", b"", None),
        ("Bot.java", b"", None),  # which is still to be tested
        ("bot.pl", b"#!/usr/bin/perl", None),
        ("rust.zip", b"", None),
        ("bot.py.txt", b"", None),  # whose check says how to rename it
    ],
)
def test_only_a_source_file_that_cannot_run_is_refused(without_rust, name, contents, lacked):
    file = BytesIO(contents)
    if lacked:
        with pytest.raises(HTTPException, match=f"cannot run {lacked}. It has .*Java ") as refusal:
            without_rust.require(name, file)
        assert "Rust (" not in refusal.value.detail
    else:
        without_rust.require(name, file)
    assert file.tell() == 0


def test_only_a_kit_that_has_passed_its_test_is_listed(without_rust):
    assert [language.name for language in without_rust.kits] == ["c"]
