"""What people see of a league whose standings are an estimate, or are provisional."""

import gzip
import json
import re

import pytest
from msgspec.structs import replace

from referee.display import verdicts
from referee.display.pages import feedback, page
from referee.display.terminal import league, pairs
from referee.results.findings import findings_of
from referee.results.standings import League
from referee.site.pages.entrant import Account, own_page, own_status
from referee.site.pages.snapshot import Snapshot
from referee.store.private import PrivateFolder
from referee.store.reader import open_results
from tests.display.pages.sampled import name, sampled
from tests.results.simulation import plan_for
from tests.simulated_rounds import begin
from tests.stored_runs import store

ESTIMATE = "an estimate of the full round robin"


def words(text):
    return " ".join(re.sub(r"<[^>]*>", "", text).split())


def account(name, in_queue=None):
    return Account(name, [], in_queue=in_queue)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return sampled(tmp_path_factory.mktemp("sampled") / "r.db", 30, 6, late=0)


@pytest.fixture(scope="module")
def site(path):
    return Snapshot(path, PrivateFolder(path), False, in_play=True)


def test_an_estimate_is_called_one_and_the_terminal_shows_the_mean_that_ranks(path, site):
    with open_results(path) as results:
        text, standings = league.show(results, "text"), findings_of(results).standings
        assert "A blank means that the two did not meet" in words(pairs.show(results, "text", None))
    for shown in (words(text), words(site.front.table.body.decode())):
        assert shown.count(ESTIMATE) == 1
        assert "balanced sample" not in shown
    for bot in standings:
        [row] = [line for line in text.splitlines() if bot.bot in line]
        assert row.split()[0] == "*" * (bot.entry == 0) + str(bot.rank)
        assert f" {bot.mean:.2f} " in row
    bot = standings[10]
    told = words(site.entry(bot.bot).body.decode())
    assert f"{bot.opponents} opponents that it met is {bot.raw_mean:.2f}." in told
    assert gzip.decompress(site.front.table.gzipped) == site.front.table.body


def findings_if(provisional, path, monkeypatch):
    monkeypatch.setattr(League, "_is_provisional", lambda _, entry: provisional(entry))
    with open_results(path) as results:
        return findings_of(results)


def test_a_provisional_entry_is_marked_and_is_never_the_leader(path, site, monkeypatch):
    assert site.front.table.body.count(b">provisional<") == 1
    assert "provisionally ranks" in words(site.entry(name(0)).body.decode())
    findings = findings_if(lambda entry: True, path, monkeypatch)
    assert verdicts.of_run(findings).headline == "It is too early to say who leads"
    top, leader = findings.standings[:2]
    headline, said = verdicts.of_run(findings_if(top.entry.__eq__, path, monkeypatch))
    assert headline == f"{leader.bot} leads, provisional entries aside"
    assert said[0].startswith(f"{top.bot} ranks at least as high")


def test_the_verdict_says_whether_the_top_two_met(path, monkeypatch):
    seen = set()
    for other in range(2, 30):
        top = {1, other}
        findings = findings_if(lambda entry, top=top: entry not in top, path, monkeypatch)
        met = any({*table.entries} == top for table in findings.plan.tables)
        said = " ".join(verdicts.of_run(findings).sentences)
        assert ("Head to head" in said, "did not meet" in said) == (met, not met)
        seen.add(met)
        if len(seen) == 2:
            break
    assert seen == {True, False}


def test_an_entrant_sees_their_neighbours_and_only_the_opponents_that_they_met(path, site):
    with open_results(path) as results:
        standings = findings_of(results).standings
    bot = standings[10]
    status = own_status(site, account(bot.bot)).body.decode()
    [around] = re.findall(r'<table class="neighbours">.*?</table>', status, re.DOTALL)
    assert re.findall(r"team \d+", words(around)) == [one.bot[6:] for one in standings[7:14]]
    assert len(json.loads(re.search('id="gaps">(.*?)<', status)[1])["bots"]) == bot.opponents + 1


def test_an_entrant_with_no_rank_is_told_their_place_in_the_queue(tmp_path):
    path = store(tmp_path / "r.db", {"ann": 0, "bob": 1}, matches=[])
    site = Snapshot(path, PrivateFolder(path), False, in_play=True)
    assert b"number 3 in the queue" in own_status(site, account("ann", 3)).body
    assert b"in the queue" not in own_status(site, account("ann")).body


@pytest.mark.parametrize("entries", [0, 1])
def test_a_league_with_no_table_yet_has_every_page(tmp_path, entries):
    lineup = dict.fromkeys(range(entries), 1)
    begin(path := tmp_path / "r.db", replace(plan_for(2, 2), lineup=lineup, tables=[]))
    site = Snapshot(path, PrivateFolder(path), False, in_play=False)
    assert (b"No bot has entered yet" in site.front.table.body) == (not entries)
    assert b"bot0" in own_page(site, account("bot0")).body
    with open_results(path) as results:
        assert "Waiting for entries" in page.render(results, [])
        assert len(feedback.write(results, tmp_path / "feedback")) == entries
        assert league.show(results, "csv").startswith("rank,bot")
        assert "0 hands" in league.show(results, "text")
