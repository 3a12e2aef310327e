"""Headless Chromium, and a report to open in it."""

import shutil
from itertools import count

import pytest
from playwright.sync_api import sync_playwright

from referee.display.pages.page import render
from referee.display.pages.templating import save
from referee.game.presets import resolve
from referee.store.reader import open_results
from referee.store.records import HandId
from tests.stored_runs import store
from tests.support import require_programs

THRIFT = ["--disable-gpu", "--disable-software-rasterizer", "--disable-site-isolation-trials"]
FIRST = HandId(0, 0, 0)
VISITS = count()  # with the same address, a fragment would not load the page afresh
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def tab():
    require_programs("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=THRIFT)
        yield browser.new_page(viewport={"width": 360, "height": 740}, reduced_motion="reduce")
        browser.close()


@pytest.fixture
def visit(tab):
    """Opens a report on a phone. Any error, dialog, breach of its policy or request fails."""
    trouble = []
    listeners = {
        "console": lambda message: trouble.append(message.text),
        "pageerror": lambda error: trouble.append(error),
        "dialog": lambda dialog: (trouble.append(dialog.message), dialog.dismiss()),
        "request": lambda asked: asked.is_navigation_request() or trouble.append(asked.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def visit(path, fragment=""):
        tab.emulate_media(color_scheme="light")
        tab.goto(f"{path.as_uri()}?{next(VISITS)}{fragment}")
        assert tab.evaluate(OVERFLOW) == 0
        return tab

    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def reported(path, asked=(FIRST,)):
    with open_results(path) as results:
        save(render(results, list(asked)), path.with_suffix(".html"))
    return path.with_suffix(".html")


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    bots = {"bot 10": 0, "bot 9": 1, "ann": 0.4, "Zed": 0}
    path = tmp_path_factory.mktemp("league") / "r.db"
    rules = resolve("classic", 2, {"hands": 3})
    return reported(store(path, bots, rules, series=6, crashes={"Zed": 0.02}))
