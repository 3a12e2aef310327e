"""A real site, with a headless Chromium to visit it."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.display.pages.browser import THRIFT
from tests.served import LEAGUE, open_league, served
from tests.support import require_programs

MARKUP = "<img src=x onerror=alert(1)>"


@contextmanager
def browsing(referee, *names, settings=LEAGUE):
    """Yields the site, the entrants' tokens and a browser's profile."""
    require_programs("chromium")
    tokens, trouble = open_league(referee, *names, settings=settings), []
    expect.set_options(timeout=60_000)
    with served(referee, "--submissions") as site, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=THRIFT)
        profile = browser.new_context(viewport={"width": 360, "height": 740})
        profile.on("weberror", lambda error: trouble.append(error.error))
        profile.on("request", lambda asked: asked.url.startswith(site.url) or trouble.append(asked))
        yield site, tokens, profile
        browser.close()
    assert trouble == []


def visit(profile, url):
    page = profile.new_page()
    page.goto(url)
    expect(page.locator("#code")).to_be_editable()
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
