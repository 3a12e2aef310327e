"""Trials against a rival's playing version, and the name that no new entry may take."""

import io
import json
import re

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from referee.errors import BadInput
from referee.league.changes import SetFrozen, StartFinal
from referee.schedule.tournament_file import read_draft, read_settings
from referee.site import contest_folder
from referee.site.people.forgetting import forget
from referee.site.people.links import SignUpRefused, open_sign_up, sign_up
from referee.site.trials.challenges import Paused, opponent_or_rival, why_called_off
from referee.site.trials.opponents import opponent_named
from referee.store.private.trials import Rival
from referee.store.reader import read_present
from tests.browsing import browsing, press, visit
from tests.served import LEAGUE, bearer, bot, change, invite, open_league, private_of, served
from tests.support import wait_until

SETTINGS = LEAGUE.replace("hands = 2", "hands = 10").replace("series = 2", "series = 1")
SETTINGS += "challenges = true\n"
SECRET = "xyzzy"


def all_of(site, token, found):
    pages = [site.get(one["url"], headers=bearer(token)) for one in found["watch"]]
    assert all(page.status_code == 200 for page in pages)
    return json.dumps(found, ensure_ascii=False) + "".join(page.text for page in pages)


def test_whom_a_trial_may_be_against_and_when(referee):
    settings = 'bots = ["sample:keeper"]\nbaselines = ["sample:dump"]\nseries = 1\n'
    referee("run", referee.write("t.toml", settings), "--out", "r.db")
    path = referee.folder / "r.db"

    def refusal(given):
        with pytest.raises(BadInput) as raised:
            opponent_or_rival(path, "ann", given)
        return raised.type

    assert refusal("keeper") is BadInput
    before = read_present(path)
    referee.write("t.toml", settings + "challenges = true")
    assert "Nothing to play" in referee("update", "r.db").stderr
    assert read_present(path).round == before.round
    rival = opponent_or_rival(path, "ann", " Keeper ")
    assert rival == Rival(before.ids["keeper"], 1)
    assert refusal("nobody") is BadInput
    with pytest.raises(BadInput):
        opponent_named(path, "ann", "keeper")

    for pause, word in (
        ([SetFrozen(True)], "frozen"),
        ([SetFrozen(False), StartFinal(1)], "final"),
    ):
        change(referee, *pause)
        assert (refusal("keeper"), refusal("nobody")) == (Paused, Paused)
        assert word in why_called_off(read_present(path), rival)
        for other in ("dump", "sample:keeper"):
            assert opponent_or_rival(path, "ann", other) == other
    league = read_present(path)
    state = replace(league.state, final=replace(league.state.final, played=True))
    assert not why_called_off(league._replace(state=state), rival)


def test_a_new_contest_has_challenges(tmp_path):
    contest_folder.write(tmp_path)
    assert read_settings(tmp_path / contest_folder.TOURNAMENT, {}).challenges


def test_a_site_starts_with_no_bot_called_mine_but_a_plain_run_may_have_one(referee):
    for name in ("Mine", "ann", "bob"):
        referee.write(f"{name}.py", bot())
    file = referee.folder / "t.toml"
    file.write_text('bots = ["*.py"]')
    assert len(read_draft(file, {}).entries.bots) == 3
    found = read_draft(file, {}, may_wait=True).entries
    assert [one.name for one in found.bots] == ["ann", "bob"]
    assert "Skipped Mine: it needs another name" in found.notices[0]
    file.write_text('baselines = ["Mine.py"]\nchallenges = true')
    with pytest.raises(BadInput, match="Mine needs another name"):
        read_draft(file, {})


@pytest.mark.slow
def test_no_new_entry_may_be_called_mine(referee):
    referee.write("found/bob.py", bot())
    settings = LEAGUE.replace('"sample:dump"', '"found/*.py"')
    open_league(referee, "ann", settings=settings)
    private = private_of(referee)
    referee.write("roster.csv", "id,name\n1,MINE\n")
    referee.write("mine.py", bot())
    assert "one's own bot" in referee("update", "r.db", "--add", "mine.py", status=2).stderr
    referee.write("found/mine.py", bot())
    for words in (["Míne"], ["mine"], ["--roster", "roster.csv", "--id", "id", "--name", "name"]):
        assert "one's own bot" in referee("invite", "r.db", *words, status=2).stderr
    with pytest.raises(SignUpRefused, match="one's own bot"):
        sign_up(private, open_sign_up(private, 1), " mine ")
    assert "Skipped mine" in referee("update", "r.db").stderr
    assert {*read_present(private.results).entries, *private.names()} == {"keeper", "bob", "ann"}


@pytest.mark.slow
def test_an_old_entry_called_mine_plays_on_and_is_never_the_opponent(referee):
    referee.write("found/mine.py", bot())
    settings = LEAGUE.replace('"sample:dump"', '"found/*.py"')
    tokens = open_league(referee, "ann", "mine", settings=settings)
    referee.write("t.toml", settings + "challenges = true")
    referee("update", "r.db")
    with served(referee, "--submissions") as site:
        assert site.standing("mine")
        assert 'id="challenge"' not in site.get("/bots/mine").text
        assert 'id="challenge"' in site.get("/bots/keeper").text
        assert site.get(f"/join/{tokens['mine']}", follow_redirects=True).status_code == 200
        refused = site.try_out(tokens["ann"], bot(), against="mine")
        assert "You have no playing version" in refused.json()["error"]


@pytest.mark.slow
def test_a_challenge_shows_nothing_that_the_rival_wrote_and_follows_its_name(referee):
    # The rival must never sit out, or the hands that are shown might hold no fault of its own.
    settings = SETTINGS + "limits.faults_per_match = 1000\n"
    ann, bob = open_league(referee, "ann", "bartholomew", settings=settings).values()
    [boss] = invite(referee, "--staff", "boss").values()
    private = private_of(referee)
    erratic = f"""print({SECRET!r})
    if view._memory.hello['limits']['faults_per_match'] != 10 and len(view.hand) == 2:
        if len(view.legal) % 2: raise ValueError({SECRET!r})
        return {SECRET!r}"""
    with served(referee, "--submissions") as site:
        assert site.try_out(ann, bot(), against="bartholomew").status_code == 400
        site.hand_in(bob, bot(f"print({SECRET!r})", erratic), f"{SECRET}.py")
        site.wait_for("bartholomew", 1)
        hands = site.table()["hands"]
        asked = site.try_out(ann, bot(), against="Bartholomew")
        found = site.answer_to(ann, asked)
        assert (found["state"], found["faults"], found["reason"]) == ("done", 0, None)
        assert (found["against"], found["against_version"]) == ("bartholomew", 1)
        assert re.search("faults? by bartholomew", found["summary"])
        assert found["advantage"] > 0
        shown = all_of(site, ann, found)
        assert re.search(r'\[\d,"(crash|illegal)"\]', shown)
        assert SECRET not in shown
        assert site.table()["hands"] == hands
        assert site.get(found["watch"][0]["url"], headers=bearer(bob)).status_code == 404

        renamed = 'Zebedee "Z" <b>'
        path = "/api/staff/entries/bartholomew"
        assert site.post(path, headers=bearer(boss), json={"name": "Mine"}).status_code == 409
        assert site.post(path, headers=bearer(boss), json={"name": renamed}).status_code == 200
        found = site.answer_to(ann, asked)
        assert found["against"] == renamed
        assert renamed in found["summary"]
        assert not re.search(
            "bartholomew|\ufffc|Z. <b>", all_of(site, ann, {"watch": found["watch"]})
        )

        running = site.try_out(ann, bot(each_move="time.sleep(0.01)"), against=renamed)
        wait_until(lambda: site.trial(ann, running.json()["id"])["watch"])
        made_up = forget(private, renamed, by="boss").entry
        ended = site.answer_to(ann, running)
        assert ended["summary"] == f"The challenge was called off. {made_up} is no longer playing."
        assert site.answer_to(ann, asked)["against"] == made_up
        assert site.try_out(ann, bot(), against=made_up).status_code == 400
        assert "has had trouble" not in site.get("/staff", headers=bearer(boss)).text
    kept = b"".join(one.read_bytes() for one in private.folder.parent.rglob("*") if one.is_file())
    assert not re.search(b"(?i)bartholomew|zebedee|" + SECRET.encode(), kept)


@pytest.mark.slow
def test_a_challenge_that_waits_keeps_its_version_and_a_freeze_calls_it_off(referee):
    referee.write("bob.py", bot())
    settings = SETTINGS.replace('"sample:dump"', '"bob.py"')
    [ann], private = open_league(referee, "ann", settings=settings).values(), private_of(referee)

    def challenge():
        rival = opponent_or_rival(private.results, "ann", "bob")
        return private.trials.add_trial("ann", "a.py", io.BytesIO(bot().encode()), rival)

    waiting = challenge()
    referee.write("bob.py", bot().replace("legal[0]", "legal[-1]"))
    referee("update", "r.db")
    with served(referee, "--submissions") as site:
        assert site.standing("bob")["version"] == 2
        wait_until(lambda: site.trial(ann, waiting)["state"] != "waiting")
        found = site.trial(ann, waiting)
        assert (found["state"], found["against_version"], found["advantage"]) == ("done", 1, 0)

    waiting = challenge()
    change(referee, SetFrozen(True))
    with served(referee, "--submissions") as site:
        assert site.try_out(ann, bot(), against="bob").status_code == 403
        assert 'id="challenge"' not in site.get("/bots/bob").text
        wait_until(lambda: site.trial(ann, waiting)["state"] == "failed")
        assert "frozen" in site.trial(ann, waiting)["summary"]


@pytest.mark.slow
def test_a_rival_that_is_broken_or_slow_is_blamed_on_nobody_else(referee):
    ann, bob = open_league(referee, "ann", "bob", settings=SETTINGS).values()
    [boss] = invite(referee, "--staff", "boss").values()
    with served(referee, "--submissions") as site:
        site.hand_in(bob, bot())
        site.wait_for("bob", 1)
        # This stands for a bot that behaves one way until it has been accepted.
        [copy] = private_of(referee).folder.parent.glob("copies/*/files")
        copy.write_text(bot(first=f"raise ValueError({SECRET!r})"))
        found = site.tried(ann, bot(), against="bob")
        assert (found["state"], found["faults"], found["line"]) == ("failed", 0, None)
        assert found["summary"].startswith("bob did not start, which is no fault of")
        assert SECRET not in all_of(site, ann, found)

        copy.write_text(bot(each_move="time.sleep(1)"))
        found = site.tried(ann, bot(), against="bob")
        assert "slow one was bob, which is no fault of your bot" in found["summary"]
        assert "quicker" not in found["summary"]
        assert "has had trouble" not in site.get("/staff", headers=bearer(boss)).text
        assert site.get("/health").status_code == 200
    assert SECRET not in site.log.read_text()


@pytest.mark.slow
def test_the_button_is_for_other_entrants_and_the_menu_follows_the_league(referee):
    with browsing(referee, "ann", "bob", settings=SETTINGS) as (site, tokens, profile):
        site.hand_in(tokens["ann"], bot())
        site.wait_for("ann", 1)
        own = visit(profile, f"{site.url}join/{tokens['ann']}")
        rivals = own.locator("#challenged option")
        expect(rivals).to_have_count(2)
        site.hand_in(tokens["bob"], bot("print()"))
        expect(rivals.filter(has_text="bob (rank")).to_have_count(1)
        expect(own.locator("#against")).to_have_value("sample:keeper")
        site.wait_for("bob", 1)
        assert (
            site.get("/bots/bob").text == site.get("/bots/bob", headers=bearer(tokens["ann"])).text
        )

        def opened(page, name):
            with page.expect_response("**/api/visitor") as answer:
                page.goto(f"{site.url}bots/{name}")
            answer.value.finished()
            page.wait_for_load_state("networkidle")
            return page.locator("#challenge")

        page = profile.new_page()
        expect(opened(profile.browser.new_page(), "bob")).to_be_hidden()
        expect(opened(page, "ann")).to_be_hidden()
        expect(opened(page, "bob")).to_be_visible()
        press(page, "Challenge this bot")
        expect(page.locator("#trial")).to_contain_text("Too close to call against bob")
        expect(page.locator("#trial")).to_contain_text("version 1 (mybot.py) against version 1 of")
        page.reload()
        expect(page.locator("#trial")).to_contain_text("against bob")
        assert len(private_of(referee).trials.trials_of("ann")) == 1

        page.select_option("#against", "bob")
        change(referee, SetFrozen(True))
        expect(rivals).to_have_count(0)
        expect(page.locator("#challenged option")).to_have_count(0)
        expect(page.locator("#against")).to_have_value("sample:keeper")
