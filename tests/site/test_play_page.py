"""A person plays in headless Chromium, through `play --browser` and on a site."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browsing import press
from tests.display.pages.browser import OVERFLOW, THRIFT
from tests.served import LEAGUE, bot, invite, open_league, served
from tests.support import COMMAND, require_programs

pytestmark = pytest.mark.slow
MARKUP = "<img src=x onerror=alert(1)>"
HURRY = """{
  const [after, now] = [setTimeout, performance.now.bind(performance)];
  window.setTimeout = (act, ms) => after(act, ms / 100);
  performance.now = () => now() * 1e6;
}"""
OFFERED = "#felt [aria-disabled=false]"
# A whole hand takes too long if each tap is a round trip to the browser.
PLAY_HAND = f"""async () => {{
  const wrong = [];
  while (!document.querySelector("#felt.ended")) {{
    const offered = document.querySelector("#question:not([hidden]) button, {OFFERED}");
    if (offered && document.querySelector("#rivals [data-card]")) wrong.push("a rival's card");
    if (offered && {OVERFLOW}) wrong.push("too wide");
    offered?.click();
    await new Promise((wake) => setTimeout(wake, 1000));
  }}
  return wrong;
}}"""
TWO_CLICKS = "(button) => { button.click(); button.click(); }"


@pytest.fixture(scope="module")
def browser():
    require_programs("chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=THRIFT)


@pytest.fixture
def page(browser):
    """On a phone. An error, a breach of the policy or a request to another host fails the test."""
    trouble, hosts = [], set()
    profile = browser.new_context(viewport={"width": 360, "height": 740}, reduced_motion="reduce")
    profile.add_init_script(HURRY)
    profile.on("weberror", lambda error: trouble.append(error.error))
    profile.on("console", lambda said: "Security Policy" in said.text and trouble.append(said.text))
    profile.on("request", lambda asked: hosts.add(asked.url.split("/")[2]))
    yield profile.new_page()
    profile.close()
    assert trouble == []
    assert len(hosts) == 1


@contextmanager
def playing(referee, page, *bots, seed=1, **rules):
    """Yields the process of `play --browser`, with its page open."""
    lines = "".join(f"rules.{name} = {value!r}\n" for name, value in rules.items())
    settings = referee.write("rules.toml", f"limits.move_ms = 600000\n{lines}")
    command = [*COMMAND, "play", "--browser", *bots, "--rules", settings, "--seed", str(seed)]
    unopened = os.environ | {"BROWSER": "true"}
    with subprocess.Popen(
        command, cwd=referee.folder, env=unopened, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            page.goto(next(m[0] for line in process.stdout if (m := re.search(r"http\S+", line))))
            yield process
        finally:
            process.terminate()


def is_asked(page):
    """Waits for the person's turn, or else for the end of the hand."""
    page.wait_for_selector("#felt.asked, #felt.ended")
    return page.is_hidden("#result")


def move(page):
    """Takes the first thing on offer: a card, a suit, the call, a draw or a pass."""
    page.locator(f"#question:not([hidden]) button, {OFFERED}").first.click()


def play_hand(page):
    """At each turn no rival's card shows, and nothing is wider than the screen."""
    is_asked(page)
    assert page.evaluate(PLAY_HAND) == []
    assert page.evaluate(OVERFLOW) == 0


def game_of(page):
    """As the server has it."""
    return page.evaluate("""() => {
      const asked = new URL(location).searchParams;
      const key = JSON.parse(document.getElementById("setting").textContent).key;
      return fetch(`api/games/${asked.get("game")}?key=${key}`).then((reply) => reply.json());
    }""")


def cards(page, within):
    return page.eval_on_selector_all(f"{within} [data-card]", "all => all.map(c => c.dataset.card)")


def until_a_choice(page):
    """Makes the forced moves, which the server has made already. Returns the game."""
    game = game_of(page) if is_asked(page) else None
    while page.locator("#moves li").count() <= len(game["hand"]["moves"]):
        move(page)
        assert is_asked(page)
    return game


def test_a_whole_series_has_the_servers_scores_and_can_be_stepped_through(referee, page):
    with playing(referee, page, hands=3, hand_size=3):
        expect(page.locator("#aim")).to_contain_text("the lowest total wins")
        for number in range(3):
            expect(page.locator("#progress")).to_contain_text(f"Hand {number + 1} of 3")
            play_hand(page)
            if number < 2:
                press(page, "Next hand")
        game = game_of(page)
        values = "“Penalty” is the value of the cards left: eights 50;"
        expect(page.locator("#result")).to_contain_text(values)
        expect(page.locator("#result h2")).to_have_text(game["ending"]["text"])
        assert page.locator("#scores td b").all_inner_texts() == [*map(str, game["totals"])]
        assert game["ending"]["text"] in page.text_content("#spoken")

        press(page, "Hand 2")
        press(page, "To the deal")
        shown = [sorted(cards(page, seat)) for seat in ("#own", "#rivals")]
        assert shown == [*map(sorted, game["hands"][1]["dealt"])]
        page.keyboard.press("ArrowRight")
        expect(page.locator("#move")).to_have_text(f"1 / {len(game['hands'][1]['moves'])}")
        press(page, "Done")

        page.reload()
        press(page, "Play again")
        expect(page.locator("#progress")).to_contain_text("Hand 1 of 3")
        assert game_of(page)["id"] != game["id"]


@pytest.mark.parametrize(
    ("rivals", "rules"),
    [
        (7, {"preset": "uno", "hand_size": 3}),
        (2, {"preset": "mau-mau"}),
        (1, {"preset": "countdown", "hand_size": 2}),
        (3, {"preset": "eight-card", "hand_size": 3}),
    ],
)
def test_a_hand_of_other_rules_ends_with_every_seat_scored(referee, page, rivals, rules):
    page.emulate_media(reduced_motion="no-preference", color_scheme="dark")
    with playing(referee, page, *["sample:dump"] * rivals, hands=1, **rules):
        play_hand(page)
        totals = page.locator("#result td:last-child").all_inner_texts()
        assert sorted(map(int, totals)) == sorted(game_of(page)["totals"])


def test_25_cards_fit_a_phone_and_just_the_legal_ones_are_marked(referee, page):
    with playing(referee, page, hand_size=25, decks=2):
        turn = until_a_choice(page)["turn"]
        assert sorted(cards(page, "#own")) == sorted(turn["hand"])
        legal = {one[:2] for one in turn["legal"] if one != "draw"}
        assert set(cards(page, OFFERED)) == legal
        boxes = [one.bounding_box() for one in page.locator("#own button").all()]
        assert min(box["width"] for box in boxes) >= 38
        assert max(box["y"] + box["height"] for box in boxes) < 740
        assert page.evaluate(OVERFLOW) == 0

        page.locator("#own [aria-disabled=true]").first.click(force=True)
        expect(page.locator("#advice")).to_contain_text("That card does not fit. You need a")
        assert game_of(page)["turn"] == turn


@pytest.mark.parametrize("naming", [("ArrowRight", "Enter"), ("p", "d")])
def test_the_keyboard_alone_names_a_suit_and_calls_the_last_card(referee, page, naming):
    rules = {"hand_size": 2, "ranks": "789", "last_card_draw": 2, "hands": 1}
    with playing(referee, page, seed=4, **rules):
        assert until_a_choice(page)["turn"]["hand"] == ["8C", "9H"]
        page.keyboard.press("ArrowRight")
        assert cards(page, ":focus") == ["8C"]
        page.keyboard.press("Enter")
        expect(page.locator("#asked")).to_have_text("Name the suit to follow")
        page.keyboard.press("Escape")
        expect(page.locator("#question")).to_be_hidden()
        for key in ("Enter", *naming):
            expect(page.locator(".record .keys")).to_be_visible(visible=page.is_hidden("#question"))
            page.keyboard.press(key)
        expect(page.locator(":focus")).to_have_text("Call “last card”")
        with page.expect_request("**/api/games/*") as sent:
            page.keyboard.press("Enter")
        assert sent.value.post_data_json["move"] == "8C:D!"
        expect(page.locator("#spoken")).to_contain_text("You played the 8 of clubs")


def test_the_dealer_names_the_suit_of_a_wild_starter(referee, page):
    with playing(referee, page, seed=6, preset="last-card"):
        page.get_by_role("button", name="hearts you hold").click()
        expect(page.locator("#moves li").nth(1)).to_have_text("You named hearts")


def test_a_bot_that_cannot_be_built_is_told_of_and_can_be_tried_again(referee, page):
    referee.write("mine/bot.py", bot())
    manifest = 'command = ["{python}", "bot.py"]\n'
    referee.write("mine/bot.toml", f'{manifest}build = ["false"]')
    with playing(referee, page, "mine", "--trust"):
        expect(page.locator("#trouble")).to_contain_text("build failed")
        referee.write("mine/bot.toml", manifest)
        press(page, "Try again")
        assert is_asked(page)


def test_a_double_tap_moves_once_and_a_reload_goes_on_from_the_same_move(referee, page):
    posts = []
    with playing(referee, page, hand_size=12):
        until_a_choice(page)
        page.on("request", lambda asked: asked.method == "POST" and posts.append(asked))
        page.locator("#draw").evaluate(TWO_CLICKS)
        assert is_asked(page)
        assert len(posts) == 1
        before = page.inner_text("#moves"), cards(page, "#felt"), page.inner_text("#advice")
        page.reload()
        assert is_asked(page)
        assert (
            page.inner_text("#moves"),
            cards(page, "#felt"),
            page.inner_text("#advice"),
        ) == before
        assert len(posts) == 1


def test_a_lost_connection_is_told_and_costs_no_move(referee, page):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    with playing(referee, page, hand_size=12):
        held = len(until_a_choice(page)["turn"]["hand"])
        page.context.set_offline(True)
        press(page, "Draw a card")
        expect(page.locator("#trouble")).to_contain_text("The connection is lost")
        page.context.set_offline(False)
        expect(page.locator("#trouble")).to_have_text("Your move did not arrive. Make it again.")

        page.route("**/api/games/*", lose_the_answer, times=1)
        press(page, "Draw a card")
        expect(page.locator("#own button")).to_have_count(held + 1)
        expect(page.locator("#trouble")).to_be_hidden()


def test_a_game_that_ended_meanwhile_says_why_and_offers_another(referee, page):
    with playing(referee, page, hand_size=12):
        old = until_a_choice(page)["id"]
        address = page.url.replace("play?", f"api/games/{old}?")
        assert page.request.post(address, data={"leave": True}).ok
        press(page, "Draw a card")
        expect(page.locator("#trouble p")).to_have_text("You left the table.")
        page.click("#trouble button")
        assert until_a_choice(page)["id"] != old
        expect(page.locator("#trouble")).to_be_hidden()


def test_a_bots_prints_are_text_and_shown_on_request_and_its_fault_is_told(referee, page):
    referee.write("mine.py", bot(each_move=f"print({MARKUP!r}, flush=True); 1 / 0"))
    with playing(referee, page, "mine.py", "--trust", hands=1):
        play_hand(page)
        expect(page.locator("#result")).to_contain_text("mine crashed, so the referee plays")
        assert MARKUP not in page.inner_text("main")
        page.get_by_label("Show what my bot prints").check()
        expect(page.locator("#moves .printed").first).to_contain_text(MARKUP)
        page.click("#faults summary")
        expect(page.locator("#faults pre")).to_contain_text("ZeroDivisionError")


def test_with_logs_the_latest_print_is_on_the_felt_of_a_small_phone(referee, page):
    page.set_viewport_size({"width": 375, "height": 667})
    referee.write("mine.py", bot(each_move="print('long ' * 99, time.time_ns(), flush=True)"))
    with playing(referee, page, "mine.py", "--trust", "--logs", hand_size=12):
        box, latest = page.get_by_label("Show what my bot prints"), page.locator("#latest-print")
        expect(box).to_be_checked()
        seen = set()
        while is_asked(page) and len(seen) < 2:
            turn = page.locator("#moves li", has_text="mine ").last
            if turn.locator(".printed").count():
                seen.add(printed := turn.locator(".printed").inner_text().strip())
                assert latest.inner_text().endswith(printed)
            for part in (box, latest, page.locator("#draw")):
                expect(part).to_be_in_viewport(ratio=1)
            move(page)
        assert len(seen) == 2
        box.uncheck()
        expect(latest).to_be_hidden()


def test_a_stopped_command_is_not_said_to_go_on(referee, page):
    with playing(referee, page, hand_size=12) as process:
        until_a_choice(page)
        process.terminate()
        process.wait()
        press(page, "Draw a card")
        expect(page.locator("#trouble")).to_contain_text("this game is over")


def test_an_entrant_plays_a_hand_on_a_site_and_the_staff_have_the_link_too(referee, page):
    token = open_league(referee, "ann", settings=f"{LEAGUE}rules.hand_size = 2")["ann"]
    staff = invite(referee, "--staff", "assistant")["assistant"]
    with served(referee, "--submissions") as site:
        page.goto(f"{site.url}join/{token}")
        page.locator("nav").get_by_role("link", name="Play", exact=True).click()
        page.click("[data-against='sample:dump']")
        play_hand(page)
        closing = game_of(page)["hands"][0]["closing"]
        page.goto(f"{site.url}play")
        expect(page.locator("#result h2")).to_have_text(closing)
        page.get_by_role("link", name="Back").click()
        expect(page.locator("#code")).to_be_visible()

        page.goto(f"{site.url}join/{staff}")
        page.locator("nav").get_by_role("link", name="Play", exact=True).click()
        expect(page.locator("#lobby button:visible").first).to_have_text("random Easiest")
