"""Finding a name on the front page of a large league, while it goes on."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.display.pages.browser import OVERFLOW, THRIFT
from tests.display.pages.sampled import name, sampled
from tests.served import served
from tests.simulated_rounds import play
from tests.support import require_programs


@pytest.mark.slow
def test_a_search_survives_an_update(referee):
    require_programs("chromium")
    path = sampled(referee.folder / "r.db", 120, 6, late=59)
    expect.set_options(timeout=60_000)
    with served(referee) as site, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=THRIFT)
        page = browser.new_page(viewport={"width": 360, "height": 740})
        assert page.goto(site.url).headers["content-encoding"] == "gzip"
        rows, box = page.locator("#league tbody tr:visible"), page.get_by_role("searchbox")
        expect(rows).to_have_count(100)
        assert page.evaluate(OVERFLOW) == 0
        box.fill("ZOE's team 0059")
        expect(rows.locator("th")).to_have_text([f"{name(59)} provisional"])
        play(path)
        expect(rows.locator("th")).to_have_text([name(59)])
        expect(box).to_be_focused()
        box.fill("")
        page.get_by_role("button", name="Show all").click()
        expect(rows).to_have_count(120)
        browser.close()
