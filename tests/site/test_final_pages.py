"""What the staff, the entrants and the public see of a final, and its reveal."""

import re
import shutil
from datetime import UTC, datetime
from html import unescape

import pytest
from playwright.sync_api import expect, sync_playwright

from referee.bots.manifest import Bot
from referee.display.verdicts import of_run
from referee.league.changes import Enter, Extend, SeatLate, SetFrozen, StartFinal
from referee.league.play import further_change
from referee.results.final import final_progress, with_final_result
from referee.results.findings import findings_of
from referee.schedule.plan import SETTLING_HANDS
from referee.site.pages.entrant import Account, own_status
from referee.site.pages.final import pace_of, roughly
from referee.site.pages.snapshot import Snapshot
from referee.store.reader import open_results, read_present
from tests.display.pages.browser import OVERFLOW, THRIFT
from tests.finals import SECONDS_A_HAND, Contest
from tests.results.simulation import seated, summary
from tests.served import bearer, bot, change, in_league, invite, open_league, private_of, served
from tests.support import require_programs, wait_until

MARKUP, LONG = "<img src=x onerror=alert(1)>", "W" * 60
PENALTIES = {"strong": 5, MARKUP: 15, LONG: 25, "cy": 35, "di": 45}


def words(reply):
    assert reply.status_code == 200, reply.text
    body = re.sub(r"<(script|style).*?</\1>", "", reply.text, flags=re.DOTALL)
    return " ".join(unescape(re.sub("<.*?>", "", body, flags=re.DOTALL)).split())


@pytest.mark.parametrize(
    ("seconds", "said"),
    [
        (59, "under a minute"),
        (61, "about 1 minute"),
        (43 * 60, "about 45 minutes"),
        (100 * 60, "about 1.5 hours"),
        (7.4 * 3600, "about 7 hours"),
        (70 * 3600, "about 3 days"),
    ],
)
def test_a_time_is_given_roughly(seconds, said):
    assert roughly(seconds) == said


def test_the_pace_is_that_of_the_matches_that_were_timed():
    untimed = summary(seated(0, 1), [[0, 0]] * 2, hands=10)
    assert pace_of([untimed]) is None
    assert pace_of([untimed, untimed._replace(seconds=1), untimed._replace(seconds=3)]) == 0.1


@pytest.mark.parametrize(("baselines", "places"), [(["bob", "cy"], 3), ([], 0)])
def test_no_play_off_is_foreseen_or_played_without_a_prize_and_two_contenders(
    tmp_path, baselines, places
):
    level = dict.fromkeys(["ann", "bob", "cy"], 10)
    contest = Contest(tmp_path / "r.db", level, baselines=baselines, noise=20)

    def read(what):
        with open_results(contest.path) as results:
            return what(results)

    foreseen = read(final_progress).most_hands
    contest.apply(StartFinal(places))
    contest.play()
    contest.apply(further_change(contest.path))
    state, hands, most = read(final_progress)
    assert (state, most, foreseen) == ("played", hands, hands + (0 if places else SETTLING_HANDS))
    assert len(read(with_final_result)) == 3
    findings = read(findings_of)
    assert (bool(findings.prizes), bool(findings.settled)) == (bool(places), bool(places))
    assert ("had no prizes" in str(of_run(findings))) == (not places)


@pytest.mark.slow
def test_the_staff_play_a_final_for_marks_alone_once_extensions_have_ended(referee):
    open_league(referee, "ada")
    (tess,) = invite(referee, "--staff", "tess").values()
    change(referee, Extend("ada", datetime(2099, 1, 1, tzinfo=UTC)))
    with served(referee, "--submissions") as site:

        def staff(path):
            return words(site.get(path, headers=bearer(tess)))

        assert "once every extension has ended" in staff("/staff/contest")
        change(referee, Extend("ada", None))
        wait_until(lambda: "Places with a prize" in staff("/staff/contest"))
        assert site.post("/api/staff/league", headers=bearer(tess), json={"final": 0}).is_success
        wait_until(lambda: "had no prizes" in staff("/staff/contest"))
        assert "for marks alone" in staff("/staff/history")
        assert "had no prizes" in staff("/")


@pytest.mark.slow
def test_a_freeze_keeps_the_result_from_all_but_the_staff(referee):
    contest = Contest(referee.folder / "r.db", {"ann": 10, "bob": 20, "cy": 30})
    tokens = invite(referee, "eve") | invite(referee, "--staff", "tess")
    with served(referee) as site:

        def staff(path):
            return site.get(path, headers=bearer(tokens["tess"]))

        def seen_by_others():
            own = site.get(f"/join/{tokens['eve']}", follow_redirects=True)
            site.cookies.clear()
            return [*map(words, (site.get("/"), site.get("/bots/bob"), own))]

        def flags():
            callers = {}, bearer("wrong"), bearer(tokens["eve"]), bearer(tokens["tess"])
            return [site.get("/api/table", headers=one).json()["final"] for one in callers]

        most = staff("/api/staff/final").json()["most_hands"]
        panel = words(staff("/staff/contest"))
        assert f"at most {most:,} hands" in panel
        assert f"that takes {roughly(most * SECONDS_A_HAND)} at the most" in panel
        assert "has not been played" in words(staff("/staff/reveal"))

        contest.apply(StartFinal(2))
        contest.play(2)
        wait_until(lambda: site.table()["round"] == 2 and site.table()["hands"] == 200)
        assert all("The final is being played" in page for page in seen_by_others())
        assert "It has played 200 of at most" in words(staff("/staff/contest"))
        contest.apply(SetFrozen(True))
        wait_until(lambda: "frozen since" in site.get("/").text)
        during = seen_by_others()
        assert all("The final has begun" in page for page in during)
        assert flags() == [False] * 4

        contest.finish_final()
        wait_until(lambda: flags() == [False, False, False, True])
        assert seen_by_others() == during
        for path in ("/staff/contest", "/staff/live/"):
            assert "Final standings: ann wins" in words(staff(path))

        contest.apply(SetFrozen(False))
        wait_until(lambda: flags() == [True] * 4)
        assert all("Final standings: ann wins" in page for page in seen_by_others())
        assert "<title>cs101</title>" in site.get("/").text
        contest.apply(SetFrozen(True))
        wait_until(lambda: flags() == [False, False, False, True])
        assert not any("wins" in page.partition("Rules")[0] for page in seen_by_others())


@pytest.mark.slow
def test_an_entrant_is_told_what_becomes_of_a_late_version(referee):
    contest = Contest(referee.folder / "r.db", {"ann": 10, "bob": 20, "cy": 30})
    contest.play_final(1)
    late = Bot("ann", "sample", "keeper", ("bot",), digest="late")
    contest.apply(Extend("ann", datetime(2099, 1, 1, tzinfo=UTC)), Enter(late))

    def told():
        snapshot = Snapshot(contest.path, private_of(referee), True, in_play=False)
        if snapshot.choices.freeze:
            snapshot = Snapshot(
                contest.path, private_of(referee), True, in_play=False, live=snapshot
            )
        return own_status(snapshot, Account("ann", [])).body.decode()

    assert "will play the final&#39;s field when the extension ends" in told()
    contest.apply(Extend("ann", None), SeatLate())
    assert "It is playing the final&#39;s field" in told()
    assert "so far" not in told()
    contest.play()
    assert "so it takes no prize" in told()
    assert "which would rank 1." in told()
    contest.apply(SetFrozen(True))
    assert "would rank" not in told()


@pytest.fixture
def page():
    require_programs("chromium")
    trouble = []
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=THRIFT)
        phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
        page = browser.new_page(**phone, reduced_motion="reduce")
        page.on("pageerror", lambda error: trouble.append(error))
        yield page
    assert trouble == []


@pytest.mark.slow
def test_the_reveal_shows_one_place_at_a_time(referee, page):
    contest = Contest(referee.folder / "r.db", PENALTIES, baselines=["strong"])
    contest.apply(SetFrozen(True))
    contest.play_final(3)
    token = invite(referee, "--staff", "tess")["tess"]

    def shown():
        """The name on the slide, and those that have been passed."""
        assert page.evaluate(OVERFLOW) == 0
        return page.locator("#reveal :is(.slides, .passed) bdi:visible").all_inner_texts()

    with served(referee) as site:
        page.goto(f"{site.url}join/{token}")
        page.get_by_role("link", name="The final has been played").click()
        page.get_by_role("link", name="Reveal the places").click()
        page.wait_for_load_state()
        assert shown() == []
        page.keyboard.down("Space")
        page.keyboard.down("Space")  # it is held, and repeats
        page.keyboard.up("Space")
        assert shown() == ["cy"]
        page.mouse.click(180, 300)
        assert shown() == [LONG, "cy"]
        page.touchscreen.tap(100, 200)
        expect(page.locator(".winner")).to_be_visible()
        assert shown() == [MARKUP, LONG, "cy"]
        assert page.locator("img").count() == 0
        page.keyboard.press("PageDown")
        assert shown() == [MARKUP, LONG, "cy"]
        page.keyboard.press("ArrowLeft")
        assert shown() == [LONG, "cy"]
        page.get_by_role("button", name="Back").press("Enter")
        assert shown() == ["cy"]
        page.get_by_role("button", name="Next").press("Space")
        assert shown() == [LONG, "cy"]


@pytest.mark.slow
def test_the_staff_start_and_stop_a_final_in_a_browser(referee, page):
    tokens = open_league(referee, "ada") | invite(referee, "--staff", "tess")
    path, asked = referee.folder / "r.db", []
    with open_results(path) as results:
        assert pace_of(results.summaries()) > 0
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    with served(referee, "--submissions") as site:
        site.hand_in(tokens["ada"], bot(each_move=in_league("time.sleep(500)")))
        page.goto(f"{site.url}join/{tokens['tess']}")
        page.goto(f"{site.url}staff/contest")
        panel = page.locator("#final")
        expect(panel).to_contain_text("At this league's pace")
        expect(panel).to_contain_text("closes uploads at once")
        page.get_by_role("button", name="Play the final").click()
        expect(panel.get_by_role("progressbar")).to_be_visible()
        assert "Uploads close at once" in asked[0]
        page.get_by_role("button", name="Stop the final").click()
        expect(panel).to_contain_text("closes uploads at once")
        state = read_present(path).state
        assert (state.final, state.deadline) == (None, None)
