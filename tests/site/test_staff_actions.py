"""What the staff do to entries and to the league, on a real site that is killed as it answers."""

import csv
import json
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

from referee.league.apply import apply
from referee.league.changes import Extend, SetStatus, Settle, StartFinal
from referee.site.staff_changes import history
from referee.store.files import sole_writer
from referee.store.reader import open_results, read_present
from referee.store.writer import open_writer
from tests.served import LEAGUE, bearer, bot, gone, in_league, open_league, private_of, served
from tests.support import wait_until

PAST, SOON = "2020-01-01T12:00Z", "2099-01-01T12:00Z"
OUT = {"status": "disqualified", "reason": "Copied <b>code</b>"}


class Contest:
    def __init__(self, referee):
        self.referee, self.tokens = referee, open_league(referee, "ada", "bob")
        [row] = csv.DictReader(referee("invite", "r.db", "--staff", "tess").stdout.splitlines())
        self._staff, self.private = bearer(row["token"]), private_of(referee)

    @contextmanager
    def until_killed(self):
        with served(self.referee, "--submissions", "--jobs=1") as self.site:
            yield self.site
            children = self.site.descendants()
            self.site.process.kill()
        wait_until(lambda: gone(children))

    def get(self, path):
        return self.site.get(f"/api/staff/{path}", headers=self._staff).json()

    def send(self, path, body):
        content = body if isinstance(body, bytes) else json.dumps(body)
        return self.site.post(f"/api/staff/{path}", headers=self._staff, content=content)

    def post(self, path, expected=200, **body):
        reply = self.send(path, body)
        assert reply.status_code == expected, reply.text
        return reply.json()

    def upload(self, name):
        return self.site.send_in(self.tokens[name], bot()).status_code

    def page_of(self, name):
        return self.site.get(f"/join/{self.tokens[name]}", follow_redirects=True).text

    def now(self):
        return read_present(self.referee.folder / "r.db")

    def plan(self):
        with open_results(self.referee.folder / "r.db") as results:
            return results.plan

    def wait_for_lineup(self, *names):
        """Returns how many matches have ever been planned."""

        def played():
            with open_results(self.referee.folder / "r.db") as results:
                seated = {results.names[entry] for entry in results.plan.lineup}
                return results.complete and seated == set(names)

        wait_until(played)
        with open_results(self.referee.folder / "r.db") as results:
            return results.next_numbers()[2]


@pytest.fixture
def contest(referee):
    return Contest(referee)


@pytest.mark.slow
def test_bad_requests_change_nothing_and_good_ones_outlast_a_kill(contest):
    refused = {
        "league": [
            *(b"", b"{", b"[]", b"\xff", b"[" * 9000, {}, {"frozn": True}, {"frozen": "yes"}),
            *({"final": n} for n in (-1, True, "3", 1.5, False, 10**30)),
            *({"until": 5}, {"until": ""}, {"frozen": True, "until": "2027-03-01"}),
        ],
        "entries/ada": [
            *({}, {"status": "gone", "reason": "x"}, {"status": "withdrawn"}, {"reason": "x"}),
            *(OUT | {"until": SOON}, OUT | {"reason": 3}, OUT | {"reason": "\ud800"}),
        ],
        "settings": [{}, {"digest": 1}],
    }
    with contest.until_killed():
        before = contest.get("actions")["actions"]
        for path, bodies in refused.items():
            for body in bodies:
                assert contest.send(path, body).status_code == 400, (path, body)
        contest.post("entries/adda", 404, **OUT)
        contest.post("league", 409, frozen=True, until=SOON, final=1)
        assert contest.get("actions")["actions"] == before
        now = contest.now()
        assert not any((now.state.freeze, now.state.deadline, now.out))
        contest.post("league", until=PAST, frozen=True)
        contest.post("entries/ada", until=SOON)
        contest.post("league", 409, final=1)
        assert contest.upload("bob") == 403
        assert "You have an extension" in contest.page_of("ada")
        assert "an extension" not in contest.page_of("bob")
        contest.post("entries/bob", until=SOON)
        contest.post("entries/bob", **OUT)
        assert contest.upload("bob") == 403
        assert "Copied &lt;b&gt;code" in contest.page_of("bob")
        assert contest.upload("ada") == 202
        contest.post("entries/ada", until=None)
    now = contest.now()
    assert now.state.freeze
    assert now.state.deadline.year == 2020
    assert [name for name, entry in now.entries.items() if entry.extension] == ["bob"]
    assert {name: entry.status for name, entry in now.out.items()} == {"bob": OUT["status"]}
    assert contest.private.actions.reasons() == {("bob", OUT["status"]): OUT["reason"]}
    done = [(one.by, one.what.split()[0]) for one in history(contest.private)[len(before) :]]
    verbs = "Froze", "Set", "Gave", "Gave", "Disqualified", "Lifted"
    assert done == [("tess", verb) for verb in verbs]


@pytest.mark.slow
def test_an_entry_comes_back_with_its_hands_even_from_a_league_with_no_table(contest):
    planned = contest.wait_for_lineup("keeper", "dump")
    with contest.until_killed():
        contest.post("entries/dump", **OUT)
    with contest.until_killed():
        contest.wait_for_lineup("keeper")
        contest.post("entries/dump", status="playing")
    with contest.until_killed() as site:
        assert contest.wait_for_lineup("keeper", "dump") == planned
        wait_until(lambda: site.standing("dump").get("mean") is not None)
    with open_writer(contest.referee.folder / "r.db") as output:
        apply(output, SetStatus("keeper", "withdrawn"), SetStatus("dump", "withdrawn"))
    contest.referee("update", "r.db")
    contest.wait_for_lineup()
    contest.referee("verify", "r.db")


@pytest.mark.slow
def test_the_final_is_played_once_under_the_settings_in_force(contest):
    def done():
        return contest.now().state.final.played

    contest.referee.write("t.toml", LEAGUE.replace("series = 2", "series = 3"))
    with contest.until_killed():
        contest.post("league", final=1)
    with contest.until_killed():
        assert contest.upload("ada") == 403
        wait_until(done)
    plan = contest.plan()
    assert (plan.round, plan.since, plan.settings.series, plan.settling.places) == (2, 2, 2, 1)
    with contest.until_killed():
        wait_until(done)
        assert contest.plan() == plan
        contest.post("league", until=None)
        assert contest.now().state.final is None
        assert contest.upload("ada") == 202


@pytest.mark.slow
def test_a_final_is_stopped_and_a_late_upload_plays_another_after_a_restart(contest):
    def marks():
        return {row.pop("entry"): row for row in contest.get("marks")["marks"]}

    def hand_in(note):
        contest.site.send_in(contest.tokens["ada"], f"{bot()}\n# {note}")
        wait_until(lambda: not contest.private.uploads.waiting())

    with contest.until_killed():
        hand_in("in time")
        contest.wait_for_lineup("keeper", "dump", "ada")
        contest.post("league", 409, final=None)
        foreseen, tables = contest.get("final"), contest.plan().tables
        assert (foreseen["state"], foreseen["hands"]) == ("none", 0)
    with open_writer(contest.private.results) as output:
        apply(output, StartFinal(1))
    with sole_writer(contest.private.results), contest.until_killed():  # so that it cannot end
        assert contest.get("final") == foreseen | {"state": "playing"}
        contest.post("league", final=None)
        assert (contest.plan().tables, contest.now().state.deadline) == (tables, None)
        assert contest.get("actions")["actions"][-1]["what"] == "Stopped the final"
    with open_writer(contest.private.results) as output:
        apply(output, StartFinal(1), Settle(1, max_hands=1))
    with contest.until_killed():
        wait_until(lambda: contest.get("final")["state"] == "played")
        before, progress = marks(), contest.get("final")
        contest.post("entries/ada", until=SOON)
        contest.site.send_in(contest.tokens["ada"], "this is no bot")
        wait_until(lambda: not contest.private.uploads.waiting())
        assert marks()["ada"] | {"last_upload": 0} == before["ada"] | {"last_upload": 0}
        hand_in("late")
        hand_in("later")
        assert (before["ada"]["final"], marks()["ada"]["final"]) == (True, False)
        assert contest.plan().late_tables == []
        assert contest.site.get(f"/join/{contest.tokens['ada']}", follow_redirects=True).is_success
    with open_writer(contest.private.results) as output:
        apply(output, Extend("ada", datetime.now(UTC)))
    with contest.until_killed():
        wait_until(lambda: marks()["ada"]["final"])
        after = marks()
        assert contest.get("final") == progress
        assert contest.site.get("/").is_success
    assert (before.pop("ada")["version"], after.pop("ada")["version"], after) == (1, 3, before)
    contest.referee.write("late/bob.py", bot())
    assert "Late: bob" in contest.referee("update", "r.db", "--add", "late/bob.py").stderr
    rows = csv.DictReader(contest.referee("marks", "r.db", "--format=csv").stdout.splitlines())
    assert {row["entry"]: row["final"] for row in rows}["bob"] == "true"
    contest.referee("verify", "r.db")
    contest.referee("export", "r.db", "--public", "public.db")
    contest.referee("verify", "public.db")
    assert "This ends the final" in contest.referee("update", "r.db", "--fresh").stderr
    assert (contest.plan().final_state, contest.now().entries["ada"].version) == ("none", 3)


@pytest.mark.slow
def test_the_final_waits_for_an_upload_and_an_entry_can_leave_during_a_round(contest):
    with contest.until_killed() as site:
        site.send_in(contest.tokens["ada"], bot("time.sleep(1)", in_league("time.sleep(500)")))
        assert "still to be checked" in contest.post("league", 409, final=1)["error"]
        wait_until(lambda: contest.plan().round == 2)
        contest.post("league", final=1)
        wait_until(lambda: contest.plan().since == 3)
        contest.post("league", final=1)
        contest.post("league", 409, final=2)
        contest.post("league", 409, until=SOON)
    with contest.until_killed():
        contest.post("entries/ada", **OUT)
        wait_until(lambda: contest.now().state.final.played)
        contest.wait_for_lineup("keeper", "dump")
    assert (contest.plan().since, contest.plan().settling.places) == (3, 1)


@pytest.mark.slow
def test_staff_get_the_settings_that_they_were_shown(contest):
    def shown(text):
        contest.referee.write("t.toml", text)
        return contest.get("settings")

    def applied(text):
        told = shown(text)
        contest.post("settings", digest=told["digest"])
        wait_until(lambda: not contest.now().state.unchecked)
        assert contest.get("settings")["changes"] == []
        return [one["key"] for one in told["changes"]], told["replay"], told["hands"]

    text = 'about = "Hello"' + LEAGUE
    with contest.until_killed():
        assert contest.get("settings")["changes"] == []
        assert "not valid TOML" in shown("series =")["problem"]
        assert "sandbox" in shown(LEAGUE.replace("true", "false"))["problem"]
        assert applied(text) == (["about"], False, 0)
        assert contest.plan().round == 1
        text = text.replace("series = 2", "series = 1")
        assert applied(text) == (["series"], False, 0)
        text = 'baselines = ["sample:random"]\n' + text
        assert applied(text) == (["baselines"], False, 8)
        assert (contest.plan().since, contest.plan().settings.baselines) == (1, ["random"])
        told = shown(text := text.replace("hands = 2", "hands = 3"))
        assert (told["replay"], told["hands"]) == (True, 18)
        shown(text.replace("hands = 3", "hands = 4"))
        contest.post("settings", 409, digest=told["digest"])
        shown(text)
        contest.post("settings", digest=told["digest"])
    contest.referee.write("t.toml", text.replace("hands = 3", "hands = 4"))
    with contest.until_killed():
        wait_until(lambda: not contest.now().state.unchecked)
        assert (contest.plan().rules.hands, contest.plan().since, contest.plan().round) == (3, 3, 3)
    contest.referee("verify", "r.db")
