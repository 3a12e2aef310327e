"""Writing a bot with nothing but a browser, in headless Chromium."""

import re
import shutil
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect, sync_playwright

from referee.bots.languages import BUILT_IN
from referee.bots.languages import starter as starter_of
from referee.league.changes import SetDeadline
from tests.browsing import MARKUP, browsing, press, visit
from tests.display.pages.browser import OVERFLOW, THRIFT
from tests.served import LEAGUE, bot, change
from tests.support import ROOT, require_programs, wait_until

pytestmark = pytest.mark.slow
WAITING = {"state": "waiting", "against": "sample:keeper", "ahead": 0, "summary": "Not shown."}
WAITING |= {"hands": 0, "faults": 0, "log": "", "watch": []}
WAITING |= {"unit": "points a hand", "most_hands": 2000}
WAITING |= dict.fromkeys(["advantage", "low", "high", "verdict", "reason", "fault_text", "line"])
# The page waits only so long for a press to end, and a busy machine may take longer.
NO_TIME_LIMIT = """() => {
  const after = setTimeout;
  window.setTimeout = (act, ms = 0) => ms < 1000 && after(act, ms);
}"""
LISTEN = """() => {
  const region = "[aria-live], [role=status]";
  window.heard = [];
  new MutationObserver((changes) => {
    for (const { target } of changes) if (target.closest?.(region)) heard.push(target.textContent);
  }).observe(document.getElementById("trying"), { childList: true, subtree: true });
}"""


def test_from_a_link_to_a_ranked_bot_with_a_mistake_and_a_second_version(referee):
    with browsing(referee, "ann") as (site, tokens, profile):
        page = visit(profile, f"{site.url}join/{tokens['ann']}")
        code, trial, handed = map(page.locator, ["#code", "#trial", "#handed"])
        starter = code.input_value()
        press(page, "Hand it in")
        expect(handed).to_contain_text("Accepted")
        expect(page.locator("#uploads")).to_contain_text("Playing")

        mistaken = starter.replace("if view.plays", "if view.playz").replace("I hold", MARKUP)
        line = mistaken.splitlines().index("    if view.playz:") + 1
        code.fill(mistaken)
        page.click("#try")
        expect(trial).to_contain_text("no attribute 'playz'")
        expect(trial).to_contain_text(MARKUP)
        expect(page.locator("#write img")).to_have_count(0)
        press(page, f"Go to line {line}")
        expect(code).to_be_focused()
        assert mistaken[: code.evaluate("code => code.selectionStart")].endswith("view.playz:")
        press(page, "Hand it in")
        expect(handed).to_contain_text(re.compile(f"Rejected.*plays on.*Go to line {line}", re.S))

        second = starter.replace("# points +=", "points +=")
        code.fill(second)
        page.select_option("#against", "sample:random")
        code.press("Control+Enter")
        expect(trial.locator(".outcome")).to_have_text(re.compile("(than|against) random"))
        expect(trial.locator(".gap")).to_contain_text(re.compile("points a hand.*Likely"))
        assert page.evaluate(OVERFLOW) == 0
        with profile.expect_page() as opened:
            trial.get_by_role("link").first.click()
        expect(opened.value.locator("#felt .card").first).to_be_visible()
        opened.value.close()
        press(page, "Hand it in")
        expect(handed).to_contain_text("Accepted")
        site.wait_for("ann", 2)
        expect(page.locator("#uploads")).to_contain_text("Playing as version 2")
        expect(page.locator("h1")).to_contain_text(re.compile("^\\s*ann "))

        page.reload()
        expect(code).to_have_value(second)
        page.locator("[data-open='1']").click()
        expect(code).to_have_value(starter)
        page.select_option("#against", "mine")
        page.locator("[data-try='1']").click()
        expect(trial.locator(".outcome:not(.wait)")).to_contain_text("your playing bot")
        page.locator("[data-restore='1']").click()
        expect(handed).to_contain_text("Accepted")
        assert len(site.submissions(tokens["ann"])) == 4

        page.reload()
        expect(page.locator("#viewer")).to_be_attached()
        for link in page.locator("nav a[href^='#']").all():
            link.click()
            expect(page.locator(link.get_attribute("href"))).to_be_in_viewport()
            assert page.locator("#missing").is_hidden()


def test_the_keys_indent_and_a_draft_is_never_lost(referee):
    with browsing(referee, "ann", "bob") as (site, tokens, profile):
        link = f"{site.url}join/{tokens['ann']}"
        page = visit(profile, link)
        code, handed, keyboard = page.locator("#code"), page.locator("#handed"), page.keyboard
        starter = code.input_value()
        code.fill("")
        keyboard.type("def f():  # why\nif “#”:\nreturn 1\n")
        typed = 'def f():  # why\n    if "#":\n        return 1\n'
        for key, indent in [("End", 4), ("Tab", 8), ("Backspace", 4), ("Shift+Tab", 0)]:
            keyboard.press(key)
            assert code.input_value() == typed + " " * indent
        keyboard.press("Control+z")
        draft = typed + "    "
        assert code.input_value() == page.text_content("#coloured") == draft
        assert page.text_content("#line-numbers").split() == ["1", "2", "3", "4"]
        keyboard.press("Escape")
        keyboard.press("Tab")
        expect(page.locator("#try")).to_be_focused()

        page.reload()
        expect(code).to_have_value(draft)
        other = visit(profile, f"{site.url}me")
        other.fill("#code", draft := bot("# mine"))
        expect(code).to_have_value(draft)
        other.close()
        page.select_option("#open", label="The starter")
        page.reload()
        expect(code).to_have_value(starter)
        page.select_option("#open", index=2)
        expect(code).to_have_value(draft)

        profile.set_offline(True)
        press(page, "Hand it in")
        expect(handed).to_contain_text("does not answer")
        profile.set_offline(False)
        profile.clear_cookies()
        press(page, "Hand it in")
        expect(handed).to_contain_text("signed out")
        page.goto(f"{site.url}join/{tokens['bob']}")
        expect(code).to_have_value(starter)
        page.goto(link)
        expect(code).to_have_value(draft)

        site.hand_in(tokens["ann"], bot("# theirs"), "theirs.py")
        press(page, "Hand it in")
        expect(handed).to_contain_text("A newer upload, theirs.py")
        assert len(site.submissions(tokens["ann"])) == 1
        press(page, "Replace it")
        expect(handed).to_contain_text("Accepted")

        change(referee, SetDeadline(datetime(2020, 1, 1, tzinfo=UTC)))
        expect(page.locator("#allowance")).to_contain_text("Uploads closed")
        expect(page.locator("#hand-it-in:visible, #file:visible")).to_have_count(0)

        page.once("dialog", lambda dialog: dialog.accept())
        press(page, "Sign out")
        expect(page).to_have_url(site.url)
        assert page.evaluate("localStorage.length") == 0


def test_a_java_bot_is_written_broken_mended_tried_and_handed_in(referee):
    require_programs("javac")
    with browsing(referee, "ann") as (site, tokens, profile):
        page = visit(profile, f"{site.url}join/{tokens['ann']}")
        code, trial, handed = map(page.locator, ["#code", "#trial", "#handed"])
        code.fill(in_python := bot("# mine"))
        page.select_option("#language", label="Java")
        java = starter_of(BUILT_IN["java"])
        expect(code).to_have_value(java)
        expect(page.locator("#code-name")).to_have_text("Bot.java")
        expect(page.locator(".code-keyword", has_text="static").first).to_be_attached()
        code.fill("")
        page.keyboard.type("class A { // why:\nint a;\n}")
        assert code.input_value() == "class A { // why:\n    int a;\n}"

        mended = f"{java}\nclass Mine {{\n    int cards = 8;\n}}\n"
        code.fill(broken := mended.replace("cards = 8", "cards = eight"))
        line = broken.splitlines().index("    int cards = eight;") + 1
        page.click("#try")
        expect(trial).to_contain_text("cannot find symbol")
        press(page, f"Go to line {line}")
        assert broken[: code.evaluate("code => code.selectionStart")].endswith("= eight;")
        press(page, "Hand it in")
        expect(handed).to_contain_text(re.compile(f"Rejected.*Go to line {line}", re.S))
        assert page.evaluate(OVERFLOW) == 0

        page.select_option("#language", label="Python")
        expect(code).to_have_value(in_python)
        page.reload()
        page.select_option("#language", label="Java")
        expect(code).to_have_value(broken)

        code.fill(mended)
        page.select_option("#against", "sample:random")
        page.click("#try")
        expect(trial.locator(".outcome")).to_have_text(re.compile("(than|against) random"))
        press(page, "Hand it in")
        expect(handed).to_contain_text("Accepted")
        site.wait_for("ann", 1)
        page.reload()
        expect(code).to_have_value(mended)

        page.select_option("#language", label="Python")
        press(page, "Hand it in")
        expect(page.locator("#uploads")).to_contain_text("Playing as version 2")
        page.locator("[data-open='2']").click()
        expect(code).to_have_value(mended)
        expect(page.locator("#language")).to_have_value("java")
        page.locator("[data-restore='2']").click()
        wait_until(
            lambda: [one["state"] for one in site.submissions(tokens["ann"])][3:] == ["accepted"]
        )
        assert site.submissions(tokens["ann"])[-1]["file"] == "Bot.java"


def test_a_baseline_that_is_a_sample_is_offered_once(referee):
    referee.write("tracker.py", bot())
    settings = f'{LEAGUE}baselines = ["sample:random", "tracker.py"]'
    with browsing(referee, "ann", settings=settings) as (site, tokens, profile):
        page = visit(profile, f"{site.url}join/{tokens['ann']}")
        expect(page.locator("#against optgroup option")).to_have_text(
            ["tracker", "random (easiest)", "dump (easy)", "keeper (medium)", "tracker (hard)"]
        )


def test_a_proxys_refusal_is_not_blamed_on_the_connection(referee):
    with browsing(referee, "ann") as (site, tokens, profile):
        page = visit(profile, f"{site.url}join/{tokens['ann']}")
        for status, said in {413: "too large for the web", 403: "403", 502: "not answer"}.items():
            refusal = {"status": status, "content_type": "text/html", "body": "<h1>No</h1>"}
            page.route("**/api/submissions?*", lambda route, _, no=refusal: route.fulfill(**no))
            press(page, "Hand it in")
            expect(page.locator("#handed")).to_contain_text(said)


def scripted_trial(page):
    """Presses "Try it". Returns a function that changes what the site answers from then on."""
    answer = dict(WAITING)
    page.route("**/api/trials?*", lambda route: route.fulfill(status=202, json={"id": 1}))
    page.route("**/api/trials/1?*", lambda route: route.fulfill(json=answer))
    page.click("#try")
    return answer.update


def hands(*labels):
    return [{"label": label, "url": f"/trials/1/hands/{label.split()[0]}"} for label in labels]


def test_a_trial_fills_in_and_nothing_moves_or_chatters(referee):
    with browsing(referee, "ann") as (site, tokens, profile):
        page = visit(profile, f"{site.url}join/{tokens['ann']}")
        trial, first = page.locator("#trial"), page.get_by_role("link", name="First hand")
        heading, bar = trial.locator(".outcome"), trial.locator(".bar")
        page.evaluate(LISTEN)
        answer = scripted_trial(page)
        for ahead in (3, 2):
            answer(ahead=ahead)
            expect(heading).to_have_text(f"Waiting behind {ahead} trials…")
        answer(ahead=0, hands=1, watch=hands("First hand"), log="I hold KD")
        first.focus()
        still = [first, *map(trial.locator, [".gap-plot", "summary"]), page.locator("#hand-it-in")]
        places, lengths = [one.bounding_box() for one in still], []
        for played, radius in [(200, 6), (500, 4), (1000, 2.5)]:
            answer(hands=played, advantage=-1.5, low=-1.5 - radius, high=radius - 1.5)
            expect(trial).to_contain_text(f"{played:,} hands")
            lengths.append(bar.evaluate("bar => bar.getBBox().height"))
        assert [one / lengths[0] for one in lengths] == pytest.approx([1, 4 / 6, 2.5 / 6], 0.01)
        expect(trial).to_contain_text("Behind by 1.50 points a hand")
        expect(trial).to_contain_text("Likely 4.00 behind to 1.00 ahead")
        expect(heading).to_have_text("Playing keeper…")

        answer(state="done", hands=2000, low=-2.5, high=-0.5, verdict="worse", summary="It lost.")
        answer(watch=hands("Worst hand", "Middling hand", "Best hand"))
        expect(heading).to_have_text("Worse than keeper")
        expect(trial).to_contain_text("Likely 0.50 to 2.50 behind")
        expect(trial.get_by_text("drawn wider until the end")).to_be_visible()
        expect(trial.get_by_role("link")).to_have_text(["First", "Worst", "Middling", "Best"])
        expect(first).to_be_focused()
        assert [one.bounding_box() for one in still] == places
        assert page.evaluate(OVERFLOW) == 0
        assert page.evaluate("heard") == [
            "The trial has begun.",
            "The first hands are ready to watch.",
            "Worse than keeper. It lost.",
        ]
        expect(trial).to_contain_text("A trial of the code in the editor")
        page.fill("#code", "# other code")
        expect(trial).to_contain_text("A trial of an earlier draft")


def test_a_fault_is_shown_while_the_trial_plays_on_and_takes_no_click_away(referee):
    with browsing(referee, "ann") as (site, tokens, profile):
        page = visit(profile, f"{site.url}join/{tokens['ann']}")
        trial, answer = page.locator("#trial"), scripted_trial(page)
        answer(hands=1, watch=hands("First hand"), log="I hold KD")
        trial.locator("summary").hover()
        held = []
        page.route("**/api/trials/1?*", lambda route: held.append(route))
        wait_until(lambda: page.title() and held)  # Playwright routes only during a call.
        page.evaluate(NO_TIME_LIMIT)
        page.mouse.down()
        fault = {"hands": 2, "faults": 1, "fault_text": MARKUP, "line": 3, "log": "I hold"}
        with page.expect_request_finished(lambda asked: "api/trials/1" in asked.url):
            held[0].fulfill(json=WAITING | fault)
        page.evaluate("() => new Promise((done) => setTimeout(done, 100))")
        page.mouse.up()
        expect(trial).to_contain_text(MARKUP)
        expect(trial.locator(".outcome.wait")).to_have_text("It went wrong. Playing on…")
        expect(trial.locator("details pre")).to_be_visible()
        expect(page.locator("#marked-line")).to_be_visible()
        press(page, "Go to line 3")
        expect(page.locator("#code")).to_be_focused()


def test_a_new_trial_replaces_the_last_and_a_second_press_starts_nothing(referee):
    with browsing(referee, "ann") as (site, tokens, profile):
        page, replaced = visit(profile, f"{site.url}join/{tokens['ann']}"), []

        def take(route):
            replaced.append(re.search(r'"replaces"\s+(\d+)', route.request.post_data)[1])
            route.fulfill(status=202, json={"id": len(replaced)})

        answer = dict(WAITING)
        page.route("**/api/trials?*", take)
        page.route("**/api/trials/*", lambda route: route.fulfill(json=answer))
        heading = page.locator("#trial .outcome")
        page.dblclick("#try")
        expect(heading).to_have_text("Playing keeper…")
        page.reload()
        expect(heading).to_have_text("Playing keeper…")
        page.click("#try")
        page.fill("#code", "# other code")
        page.click("#try")
        page.select_option("#against", "sample:dump")
        page.click("#try")
        answer.update(state="done", verdict="worse")
        expect(heading).to_have_text("Worse than keeper")
        assert replaced == ["0", "1", "2"]
        page.click("#try")
        expect(heading).to_have_text("Worse than keeper")
        assert replaced == ["0", "1", "2", "3"]


def test_one_editor_asks_often_and_a_class_of_them_does_not_swamp_the_site():
    require_programs("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=THRIFT)
        page = browser.new_page()
        for script in ("editor_requests.js", "editor_trials.js"):
            page.add_script_tag(path=ROOT / "referee/site/assets" / script)

        def ms(so_far, ahead=0, to_answer=5):
            return page.evaluate("given => msUntilNextLook(...given)", [so_far, ahead, to_answer])

        assert ms(0) <= 100
        assert ms(3000) <= 300
        assert ms(600_000, 100) <= 1500
        assert ms(0, to_answer=400) >= 800
        assert sum(1000 / ms(0, ahead) for ahead in range(30)) <= 60  # requests a second
        assert 30 * 1000 / ms(10_000) <= 30


def test_the_code_in_the_editor_can_be_played_by_hand(referee):
    with browsing(referee, "ann") as (site, tokens, profile):
        page = visit(profile, f"{site.url}join/{tokens['ann']}")
        page.fill("#code", "def choose(:\n")
        page.click("#play-draft")
        expect(page.locator("#dealing pre")).to_contain_text("SyntaxError")
        page.fill("#code", bot())
        page.click("#play-draft")
        expect(page.locator("#felt")).to_contain_text("your bot")
        page.goto(f"{site.url}play")
        expect(page.locator("#felt")).to_contain_text("your bot")
