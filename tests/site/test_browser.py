"""An entrant's whole path in headless Chromium, on a phone, with a reader looking on."""

import re
import shutil
import signal

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.display.pages.browser import OVERFLOW, THRIFT
from tests.served import LEAGUE, bot, open_league, served
from tests.stored_runs import store
from tests.support import require_programs
from tests.test_docs import shell

NAME = "<b>Zoë</b>"


def upload(page, name, source):
    page.set_input_files(
        "#file", {"name": name, "mimeType": "text/plain", "buffer": source.encode()}
    )
    page.get_by_role("button", name="Upload").press("Enter")


@pytest.mark.slow
def test_from_the_link_to_the_table(referee):
    require_programs("chromium", "curl")
    # With few series, the bot might never fall behind, and its page would have no hand to watch.
    settings = LEAGUE.replace("series = 2", "series = 10").replace("hands = 2", "hands = 5")
    [token], trouble = open_league(referee, NAME, settings=settings).values(), []
    expect.set_options(timeout=60_000)
    with served(referee, "--submissions") as site, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=THRIFT)
        reader, page = (browser.new_page(viewport={"width": 360, "height": 740}) for _ in range(2))
        for tab in (reader, page):
            tab.on("console", lambda message: trouble.append(message.text))
            tab.on("pageerror", trouble.append)
            tab.on("request", lambda asked: asked.url.startswith(site.url) or trouble.append(asked))
        reader.goto(site.url)
        reader.get_by_role("button", name="Bot").press("Enter")

        page.goto(f"{site.url}join/{token}")
        assert (page.url, page.evaluate("document.cookie")) == (f"{site.url}me", "")
        expect(page.locator("h1")).to_have_text(f"Welcome, {NAME}")
        upload(page, "<i>.py", "raise ValueError('<img src=x onerror=alert(1)>')")
        expect(page.locator("#uploads")).to_contain_text("ValueError: <img src=x")
        expect(page.locator("#uploads .who")).to_have_text("<i>.py")

        upload(page, "mybot.py", page.input_value("#code"))
        expect(page.locator("#uploads")).to_contain_text("Playing as version 1")
        expect(page.locator("#log")).to_contain_text("printed something in 4 matches")
        assert page.evaluate(OVERFLOW) == 0

        referee.write("mybot.zip", "not a zip")
        curl = page.locator("#versions pre").first.text_content().replace("YOUR_TOKEN", token)
        assert shell(curl.replace("curl", "curl --noproxy '*'"), referee.folder) == '{"id":3}'
        expect(page.locator("#uploads li").first).to_contain_text("Version 1 plays on")

        names = reader.locator("#league tbody .bot")
        expect(names).to_have_text([NAME, "dump", "keeper"])  # still sorted, with no reload
        expect(reader.get_by_role("button", name="Bot")).to_be_focused()
        names.first.locator("a").press("Enter")
        reader.locator("#hands .chips a").first.press("Enter")
        reader.locator("#forward").press("Enter")
        expect(reader).to_have_url(re.compile("-move-1$"))
        page.goto(reader.url)
        expect(page.locator("#move")).to_contain_text("1 /")
        expect(page.locator(".facts")).to_contain_text(f"version 1 of {NAME}")

        page.goto(f"{site.url}me#hand-999.0.0")
        expect(page.locator("#missing a")).to_have_attribute("href", "hands/999.0.0#hand-999.0.0")
        page.evaluate("delete Navigator.prototype.clipboard; forward.click(); copy.click()")
        hand = page.input_value("#hand")
        assert page.input_value("#link") == f"{site.url}hands/{hand}#hand-{hand}-move-1"
        assert reader.evaluate(OVERFLOW) == 0
        browser.close()
    assert trouble == []


@pytest.mark.slow
def test_an_open_page_is_current_or_says_since_when_it_is_not(referee):
    require_programs("chromium")
    [token] = open_league(referee, "ann").values()
    referee("update", "r.db", "--add", referee.write("ann.py", bot()))
    expect.set_options(timeout=30_000)
    with served(referee) as site, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=THRIFT)
        tabs = [browser.new_page(viewport={"width": 1000, "height": 400}) for _ in range(3)]
        table, entry, own = tabs
        first = store(referee.folder / "first.db", {"ann": 0, "bob": 1})
        path = referee.folder / "r.db"
        entry.goto(f"{site.url}bots/ann")
        own.goto(f"{site.url}join/{token}")
        own.locator("#forward").click()
        entry.evaluate("document.getElementById('versions').innerHTML += '<input id=typed>'")
        entry.fill("#typed", "half a wo")
        top = "Math.round(document.getElementById('viewer').getBoundingClientRect().top)"
        place, move = own.evaluate(top), own.locator("#move").text_content()

        referee("update", "r.db", "--add", "sample:random")
        for tab in (entry, own):
            expect(tab.locator("#opponents-rows tr")).to_have_count(3)
            expect(tab.locator("#stale span:visible")).to_contain_text("Some of this page")
        expect(entry.locator("#typed")).to_be_focused()
        expect(entry.locator("#typed")).to_have_value("half a wo")
        expect(own.locator("#move")).to_have_text(move)
        assert own.evaluate(top) == pytest.approx(place, abs=1)

        own.context.clear_cookies()
        expect(own.locator("#stale span:visible")).to_contain_text("You are signed out")

        table.goto(site.url)
        table.get_by_role("button", name="Hands won").click()
        first.replace(path)  # its first round has no column for versions
        expect(table.get_by_role("button", name="Version")).to_have_count(0)
        expect(table.locator("[aria-sort=descending]")).to_have_text("Hands won")
        expect(table.get_by_role("button", name="Hands won")).to_be_focused()

        silent = re.compile(r"does not answer\. This page has not been updated since .*\d:\d\d")
        site.process.send_signal(signal.SIGSTOP)
        try:
            expect(table.locator("#stale span:visible")).to_have_text(silent)
        finally:
            site.process.send_signal(signal.SIGCONT)
        expect(table.locator("#stale")).to_be_hidden()
        site.process.terminate()
        expect(table.locator("#stale span:visible")).to_have_text(silent)
        browser.close()
