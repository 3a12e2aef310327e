"""A frozen site shows nothing newer, and an entry that is taken out goes at once."""

import re
import sqlite3
from contextlib import ExitStack, closing
from random import Random

import pytest

from referee.league.changes import SetFrozen
from referee.site.pages.entrant import Account, own_page
from referee.site.pages.snapshot import Snapshot
from referee.site.people import invite_staff
from referee.site.routes.application import ENDPOINTS
from referee.store import writer
from referee.store.reader import open_results
from referee.store.records import PlayedMatch
from tests.served import bearer, bot, change, open_league, private_of, served
from tests.stored_runs import store
from tests.support import wait_until

THREE = {"ann": 0, "bob": 1, "cyd": 0.5}


def staff_of(referee):
    return bearer(invite_staff(referee.folder / "r.db", ["tess"], None)[0]["tess"])


def post(site, staff, path, **asked):
    reply = site.post(f"/api/staff/{path}", headers=staff, json=asked)
    assert reply.status_code == 200, reply.text


def half_played(folder, done, log=b"", **given):
    """Returns a function that plays the rest of r.db."""
    path = store(folder / "r.db", THREE, matches=done, series_per_match=1, **given)
    with open_results(store(folder / "whole.db", THREE, series_per_match=1, **given)) as whole:
        rest = [
            PlayedMatch(whole.summary(n), whole.hands(n), whole.faults(n), [log, log])
            for n in whole.match_ids()
            if n not in done
        ]

    def play_on(most=None):
        with writer.open_writer(path, print) as file:
            file.store(rest[:most])
            del rest[:most]
            file.seal()

    return play_on


def record(site, token, names, matches):
    """All that the public and an entrant who is signed in can get."""
    values = {"name": names, "id": [f"{n}.{s}.0" for n in range(matches) for s in (0, 1)]}
    seen = {}
    for route in ENDPOINTS:
        if route.method == "GET" and route.rule.role != "staff" and route.rule.proof != "link":
            hole = re.search(r"\{(\w+).*?\}", route.path)
            for value in values.get(hole[1], ["0"]) if hole else [""]:
                path = route.path.replace(hole[0], value) if hole else route.path
                reply = site.get(path, headers=bearer(token))
                seen[path] = reply.status_code, reply.headers.get("etag"), reply.text
    return seen


def differing(one, other):
    return [path for path in one if one[path] != other[path]]


def test_nothing_that_is_played_after_a_freeze_shows_until_it_is_lifted(referee):
    play_on = half_played(referee.folder, range(5))
    token, staff = private_of(referee).links.invite(["ann"])["ann"], staff_of(referee)
    change(referee, SetFrozen(True))
    with served(referee) as site:
        site.get(f"/join/{token}")
        before = record(site, token, [*THREE], 12)
        assert [before[f"/hands/{n}.0.0"][0] for n in (1, 4, 5)] == [200, 403, 404]
        for path in ("/", "/bots/ann", "/me", "/me/status"):
            assert "have been frozen since <time" in before[path][2]
        play_on()
        change(referee, SetFrozen(True))  # as a second click does
        wait_until(lambda: "matches played" not in site.get("/staff/live/", headers=staff).text)
        assert site.get("/staff/live/hands/5.0.0", headers=staff).status_code == 200
        assert differing(before, record(site, token, [*THREE], 12)) == []
        # These were not asked for before, so no page is at hand for them.
        assert [site.get(f"/hands/{n}.0.1").status_code for n in (1, 4, 5)] == [200, 403, 404]
        change(referee, SetFrozen(False))
        wait_until(lambda: site.table()["complete"])
        assert "frozen since" not in site.get("/").text
        assert site.get("/hands/5.0.0").status_code == 200


def test_an_entrant_learns_nothing_of_later_faults(referee):
    path, crashes = referee.folder / "r.db", {"ann": 1}
    play_on = half_played(referee.folder, [], crashes=crashes)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE events SET at = '2001-01-01T00:00:00+00:00'")
    change(referee, SetFrozen(True))

    def page_of(name):
        given = path, private_of(referee), False
        shown = Snapshot(*given, in_play=True, live=Snapshot(*given, in_play=True))
        return own_page(shown, Account(name, [], in_queue=7)).body.decode()

    before = page_of("ann")
    play_on()
    assert page_of("ann") == before
    assert not re.search(r"frozen since <time[^>]*>2001|in the queue", before)
    with open_results(path) as results:
        assert results.matches_with_faults()


def test_a_bot_cannot_push_out_the_logs_that_its_author_sees_in_a_freeze(referee, monkeypatch):
    monkeypatch.setattr(writer, "LOG_BYTES_AN_ENTRY", 2500)
    play_on = half_played(referee.folder, [], log=Random(1).randbytes(1000))

    def kept():
        with open_results(referee.folder / "r.db") as results:
            return results.matches_logged(0)

    play_on(2)
    before = kept()
    change(referee, SetFrozen(True))
    play_on()
    assert (len(before), kept()[:2], len(kept())) == (2, before, 4)


@pytest.mark.parametrize("frozen", [pytest.param(False, marks=pytest.mark.slow), True])
def test_an_entry_that_is_taken_out_is_gone_before_the_answer(referee, frozen):
    store(referee.folder / "r.db", THREE)
    staff = staff_of(referee)
    with served(referee) as site:
        whole = site.table()
        post(site, staff, "league", frozen=frozen)
        assert ("frozen since" in site.get("/").text) == frozen
        left = {*THREE}
        for name in THREE:
            post(site, staff, f"entries/{name}", status="disqualified", reason="Copied.")
            left.remove(name)
            table = site.table()
            assert {one["bot"] for one in table["standings"]} == left
            assert table["hands"] < whole["hands"]
            assert {site.get(f"/bots/{one}").status_code for one in THREE} == {200}
        for name in THREE:
            post(site, staff, f"entries/{name}", status="playing", reason="Cleared.")
        # Each of those changes opened a round, which played nothing.
        of_round = {} if frozen else dict.fromkeys(["round", "seed", "played"])
        assert site.table() | of_round == whole | of_round


@pytest.mark.slow
def test_a_freeze_hides_later_rounds_and_outlasts_restarts(referee):
    tokens, staff = open_league(referee, "ann", "bob", "cyd"), staff_of(referee)
    names = ["ann", "bob", "cyd", "keeper", "dump"]

    def played(name, version):
        rows = site.get("/api/staff/marks?live=1", headers=staff).json()["marks"]
        live = site.get("/staff/live/", headers=staff).text
        known = [(row["entry"], row["version"]) for row in rows if row["mean"] is not None]
        return (name, version) in known and "matches played" not in live and name in live

    with ExitStack() as stack:
        site = stack.enter_context(served(referee, "--submissions"))
        for name in ("ann", "bob"):
            site.hand_in(tokens[name], bot())
            site.wait_for(name, 1)
        site.get(f"/join/{tokens['ann']}")
        post(site, staff, "league", frozen=True)
        before = record(site, tokens["ann"], names, 28)
        (had,) = site.submissions(tokens["bob"])
        site.hand_in(tokens["bob"], bot("other = 1"))
        site.hand_in(tokens["cyd"], bot())
        wait_until(lambda: played("bob", 2) and played("cyd", 1))
        assert differing(before, record(site, tokens["ann"], names, 28)) == []
        assert before["/bots/cyd"][0] == 404
        first, second = site.submissions(tokens["bob"])
        assert (first, had["mean"] is None) == (had | {"playing": False}, False)
        assert (second["version"], second["playing"], second["mean"]) == (2, True, None)
        for name, version in (("bob", 2), ("cyd", 1)):
            site.get(f"/join/{tokens[name]}")
            own = site.get("/me").text
            assert f"Playing as version {version}" in own
            assert f"Your bot is playing as version {version}." in own
            assert not re.search('joining the league|no bot in the league|class="compared"', own)
    public = {path: seen for path, seen in before.items() if re.match("/(api/t|bots|hands)", path)}
    for options in ([], ["--submissions"]):
        with served(referee, *options) as site:
            assert differing(public, record(site, tokens["ann"], names, 28)) == []
            assert "frozen since" in site.get("/").text
