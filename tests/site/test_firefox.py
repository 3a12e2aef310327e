"""The live standings and the viewer in a second browser."""

from base64 import b64decode

import pytest

from tests.firefox import firefox
from tests.served import served
from tests.stored_runs import store
from tests.support import wait_until

NAMES = "[...document.querySelectorAll('#league tbody .bot')].map((one) => one.textContent)"


@pytest.mark.slow
def test_the_standings_stay_live_and_a_hand_can_be_watched(referee):
    path = store(referee.folder / "r.db", {"ann": 0, "bob": 1})
    with served(referee) as site, firefox(referee.folder / "profile") as browser:

        def photograph(name):
            picture = browser.ask("TakeScreenshot", full=False)
            (referee.folder / name).write_bytes(b64decode(picture))

        browser.ask("Navigate", url=site.url)
        for _ in range(2):
            browser.click("th.bot button")
        assert browser.evaluate(NAMES) == ["bob", "ann"]
        path.unlink()
        wait_until(lambda: "cannot read the latest results" in browser.text("#stale"))
        photograph("standings.png")
        store(path, {"ann": 0, "bob": 1, "cy": 0.5})
        wait_until(lambda: browser.evaluate(NAMES) == ["cy", "bob", "ann"])
        wait_until(lambda: not browser.text("#stale"))

        browser.click("#league tbody .bot a")
        browser.click("#hands .chips a")
        browser.click("#forward")
        assert browser.text("#move").startswith("1 /")
        wait_until(lambda: browser.evaluate("location.hash").endswith("-move-1"))
        assert browser.evaluate("document.querySelectorAll('#felt .card').length") > 5
        photograph("viewer.png")
