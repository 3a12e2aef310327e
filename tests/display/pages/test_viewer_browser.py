"""The hand viewer in headless Chromium."""

import pytest

from referee.game.cards import RANKS
from referee.game.presets import resolve
from referee.results.hands.replay import replay
from referee.store.reader import open_results
from tests.display.pages import browser
from tests.display.pages.browser import FIRST, reported
from tests.stored_runs import store

pytestmark = pytest.mark.slow
tab, visit, league = browser.tab, browser.visit, browser.league
TABLE = """() => ({
    held: [...document.querySelectorAll(".held")].map(
        (seat) => [...seat.children].map((card) => card.dataset.card ?? "back")),
    badges: [...document.querySelectorAll(".seat")].map(
        (seat) => [...seat.querySelectorAll(".badge")].map((badge) => badge.textContent)),
    wild: [...document.querySelectorAll(".held")].map(
        (seat) => [...seat.querySelectorAll(".wild")].map((card) => card.dataset.card)),
    said: said.textContent,
    height: roles.getBoundingClientRect().bottom - controls.getBoundingClientRect().top,
    top: document.querySelector(".pile > :last-child").dataset.card,
    middle: document.querySelector("#middle").textContent,
})"""
EVERY_MOVE = f"""() => Array.from({{length: Number(scrub.max)}}, () => {{
    forward.click();
    return ({TABLE})();
}})"""
NAVIGATION = 60  # pixels


def told(page_path):
    with open_results(page_path.with_suffix(".db")) as results:
        return replay(results, FIRST)


@pytest.mark.parametrize(
    ("preset", "size", "options", "badge", "middle"),
    [
        ("target", 2, {}, "won", "stock 30"),
        ("last-card", 5, {"hand_size": 3, "max_moves": 25}, "“last card”", "follow"),
        ("switch", 8, {"max_moves": 45}, "owes 2", "reversed"),
        ("countdown", 3, {"hand_size": 3, "max_moves": 35}, "2 wild", "follow"),
    ],
)
def test_the_viewer_agrees_with_the_engine(visit, tmp_path, preset, size, options, badge, middle):
    bots = {f"bot{n}": 0 for n in range(size)}
    rules = resolve(preset, size, {"hands": 1} | options)
    path = reported(store(tmp_path / "r.db", bots, rules, matches=range(size)))
    shown, expected = visit(path).evaluate(EVERY_MOVE), told(path)
    top = expected.hand.starter
    for table, step in zip(shown, expected.frames, strict=True):
        first = step.events[0].full
        top = first["card"] if first["kind"] == "play" else top
        assert (table["held"], table["top"]) == (step.hands, top)
        counts = step.after.countdown
        wilds = [RANKS[n - 1] for n in counts] if counts else [rules.wild] * size
        if step.after.turn is not None:
            both = zip(step.hands, wilds, strict=True)
            assert table["wild"] == [[c for c in cards if c[0] == wild] for cards, wild in both]
            assert table["said"].endswith(f". {expected.bots[step.after.turn]} to move.")
        assert table["height"] <= 740 - NAVIGATION
    assert any(badge in seat for table in shown for seat in table["badges"])
    assert any(middle in table["middle"] for table in shown)


def test_a_reversal_and_a_missed_call_are_told(visit, tmp_path):
    rules = resolve("switch", 3, {"hands": 1, "hand_size": 4, "max_moves": 60})
    path = reported(
        store(tmp_path / "r.db", dict.fromkeys("abc", 0.3), rules, matches=range(3), seed="seed-43")
    )
    page, frames = visit(path), told(path).frames
    assert page.text_content("#roles") == "A wild2 draw two8 skipJ reverse"
    owing, seen = set(), set()
    for table, step in zip(page.evaluate(EVERY_MOVE), frames[:-1], strict=False):
        first, *rest = (event.full for event in step.events)
        played = first["kind"] == "play"
        if played and len(step.hands[step.seat]) == 1 and "called" not in first:
            owing.add(step.seat)
        owing -= {event["seat"] for event in rest if event.get("why") == "last_card"}
        assert {n for n in range(3) if "no call: owes 1" in table["badges"][n]} == owing
        reverses = played and first["card"][0] == "J"
        assert ("play reverses" in table["said"]) == reverses
        seen |= {"owing"} if owing else set()
        seen |= {"reverses"} if reverses else set()
    assert seen == {"owing", "reverses"}


def test_the_address_follows_the_hand_and_the_move_and_back_retraces_it(visit, league):
    page = visit(league)
    page.fill("#scrub", "3")
    page.wait_for_url("**#hand-0.0.0-move-3")
    (other,) = page.select_option("#hand", index=1)
    page.select_option("#seen-by", "1")
    page.fill("#scrub", "2")
    page.wait_for_url(f"**#hand-{other}-move-2-seat-1")
    there = page.evaluate(TABLE)
    page.go_back()
    page.locator("#move", has_text="3 /").wait_for()
    assert (page.input_value("#hand"), page.input_value("#seen-by")) == ("0.0.0", "")
    assert visit(league, f"#hand-{other}-move-2-seat-1").evaluate(TABLE) == there


def test_the_link_is_copied_or_else_shown(visit, league):
    page = visit(league)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#forward")
    page.click("#copy")
    page.locator("#copy", has_text="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    assert page.url.endswith("#hand-0.0.0-move-1")
    page.evaluate("delete Navigator.prototype.clipboard")
    page.click("#forward")
    page.click("#copy")
    assert page.is_visible("#link")
    assert page.input_value("#link").endswith("#hand-0.0.0-move-2")


def test_a_link_to_a_hand_that_the_page_lacks_says_so(visit, league):
    page = visit(league, "#hand-99.0.0-move-4")
    assert "does not hold hand 99.0.0" in page.inner_text("#missing:visible")
    assert "whoever made this page" in page.inner_text("#missing")
    page.select_option("#hand", index=1)
    assert page.is_hidden("#missing")
    assert visit(league, "#hand-0.0.0-move-9999-seat-7").is_hidden("#missing")
    assert "penalty" in page.inner_text("#near")


def test_one_seats_view_hides_the_other_hand(visit, league):
    page = visit(league)
    page.select_option("#seen-by", "1")
    expected = told(league)
    for table, step in zip(page.evaluate(EVERY_MOVE), expected.frames, strict=True):
        assert table["held"] == [["back"] * len(step.hands[0]), step.hands[1]]
    lines = page.locator("#moves li").all_text_contents()
    theirs = [line for line in lines if line.startswith(f"{expected.bots[0]} drew")]
    assert set(theirs) == {f"{expected.bots[0]} drew a card"}


def test_the_controls_step_scrub_and_play(visit, league):
    page = visit(league)
    last = len(told(league).frames)
    page.focus("#forward")
    presses = [("Enter", 1), ("ArrowRight", 2), ("ArrowLeft", 1), ("End", last), ("Home", 0)]
    for key, move in [*presses, ("ArrowLeft", 0)]:
        page.keyboard.press(key)
        assert page.inner_text("#move") == f"{move} / {last}"
    page.fill("#scrub", str(last - 1))
    page.press("#play", "Space")
    page.locator("#move", has_text=f"{last} / {last}").wait_for()
    assert page.inner_text("#play") == "Play"
    assert "penalty" in page.inner_text("#near")


def test_a_swing_leads_to_the_same_deal_in_the_other_seating(visit, league):
    page = visit(league)
    page.select_option("#hand", index=1)
    before = page.input_value("#hand"), page.evaluate(TABLE)["held"]
    page.click("#twin")
    assert page.input_value("#hand") != before[0]
    assert page.evaluate(TABLE)["held"] == before[1]
    page.select_option("#seen-by", "0")
    watched = page.inner_text("#seen-by :checked")
    page.click("#twin")
    assert (page.inner_text("#seen-by :checked"), page.input_value("#seen-by")) == (watched, "1")


def test_a_fault_links_to_its_hand(visit, league):
    page = visit(league)
    link = page.get_attribute("#faults h3 a", "href")
    page.click("#faults h3 a")
    page.locator("#why", has_text="A fault by Zed, crash").wait_for()
    assert visit(league, link).input_value("#hand") == link.split("-")[1]
    assert "The referee moves for it" in page.inner_text("#said")


def test_back_returns_to_a_move_that_was_left_at_once(visit, league):
    page = visit(league)
    steps = page.evaluate("history.length")
    page.evaluate("forward.click(); document.querySelector('#faults h3 a').click()")
    page.locator("#why", has_text="A fault").wait_for()
    assert page.evaluate("history.length") <= steps + 1
    page.go_back()
    page.wait_for_url("**#hand-0.0.0-move-1")


def test_the_biggest_draw_is_linked_and_unos_key_matches_its_cards(visit, referee, tmp_path):
    rules = resolve("uno", 2, {"hands": 1, "hand_size": 3, "target": 0, "scoring": "penalty"})
    store(tmp_path / "r.db", {"ann": 0, "bob": 1}, rules, series=1)
    referee("report", "r.db", "--luck", "--hand=0.0.0")
    page = visit(tmp_path / "r.html")
    page.click("#biggest a")
    said = page.locator("#said", has_text="This draw mattered most").inner_text()
    assert "for ann" in said
    assert "for bob" in said
    felt, luck = (page.locator(part).bounding_box() for part in ("#felt", "#said .luck"))
    assert felt["x"] <= luck["x"] <= luck["x"] + luck["width"] <= felt["x"] + felt["width"]
    assert page.locator("#roles .dark").all_text_contents() == ["W", "+4"]
    assert page.locator("#roles span:has(.pip.red)").text_content() == " red"
