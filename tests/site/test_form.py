"""The whole way from an entrant's link to the standings, as a browser takes it."""

import re

from tests.served import LEAGUE, bot, open_league, served
from tests.support import wait_until

SMALL = LEAGUE.replace("series = 2", "series = 1")


def test_an_upload_by_form_is_ranked_only_if_it_passes_the_check(referee):
    [token] = open_league(referee, "ann", settings=SMALL).values()
    with served(referee, "--submissions", "--jobs=1") as site:
        page = site.get(f"/join/{token}", follow_redirects=True).text
        form = re.search(r'<form [^>]*action="(.*?)".*?<input [^>]*name="(.*?)"', page, re.S)
        for source in ("raise SystemExit('NO-START')", bot()):  # the second waits for the first
            assert site.post(form[1], files={form[2]: ("mybot.py", source)}).status_code == 303
        wait_until(lambda: site.submissions(token)[-1]["state"] != "waiting")
        failed, passed = site.submissions(token)
        assert (failed["state"], passed["state"]) == ("rejected", "accepted")
        assert "NO-START" in failed["reason"]

        site.wait_for("ann", 1)
        assert site.standing("ann")["hands"] == 8
        assert 'bots/ann"' in site.get("/").text
        assert "Playing as version 1" in site.get("/me").text
        refused = site.post(form[1], data={"no": "file"})
        assert (refused.status_code, "was not taken" in refused.text) == (400, True)
