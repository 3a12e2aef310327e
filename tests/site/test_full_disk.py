"""A site on a real disk that fills, which is a small one that only the site can see."""

import os
import re
import shutil
from pathlib import Path

import pytest

from referee.site.disk import MB, shortage
from tests.served import bearer, bot, invite, open_league, served
from tests.support import require_programs, wait_until


@pytest.mark.parametrize(
    ("free", "said"),
    [
        (512 * MB, "^$"),
        (200 * MB, "with 200 MB free. Trials are refused .* uploads may soon be"),
        (10 * MB, "large uploads are refused"),
        (MB - 1, "is full, so uploads and trials are refused"),
    ],
)
def test_the_staff_are_told_what_a_shortage_stops(free, said):
    assert re.search(said, shortage(free, 10 * MB))


def on_small_disk(referee, first=""):
    """It has 40 MB, and hides the league's folder behind a copy of it."""
    require_programs("unshare")
    mounts = ["unshare", "--mount", *["--map-root-user"] * bool(os.getuid())]
    script = f'mount -t tmpfs -o size=40m none "$0"; cp -a . "$0"; cd "$0"; {first}\nexec "$@"'
    return [*mounts, "sh", "-ec", script, referee.folder]


def filler_of(site):
    return Path(f"/proc/{site.process.pid}/cwd/filler")


def fill(site):
    with pytest.raises(OSError, match="No space"), filler_of(site).open("ab") as filler:
        filler.write(bytes(shutil.disk_usage(filler_of(site).parent).total))


@pytest.mark.slow
def test_uploads_are_taken_while_they_fit_and_then_the_staff_hear_who_was_turned_away(referee):
    [token] = open_league(referee, "ann").values()
    [boss] = invite(referee, "--staff", "boss").values()
    with served(referee, "--submissions", under=on_small_disk(referee)) as site:

        def staff_page():
            return site.get("/staff", headers=bearer(boss)).text

        assert "the disk is nearly full" in staff_page()
        assert site.get("/health").status_code == 200
        assert site.try_out(token, bot()).status_code == 503
        assert site.hand_in(token, bot())["state"] == "accepted"
        site.wait_for("ann", 1)
        page = site.get(f"/join/{token}", follow_redirects=True).text
        stored = {"Cookie": "=".join(next(iter(site.cookies.items())))}

        index = filler_of(site).with_name("r.db-shm")
        wait_until(lambda: not index.exists())  # so that the next reader has no room to make it
        fill(site)
        site.post(re.search(r'action="(sign-out.*?)"', page)[1])
        assert site.get("/me", headers=stored).status_code == 401
        refused = site.send_in(token, bot("print()"))
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "60")
        assert "The staff have been told" in refused.json()["error"]
        assert site.get(f"/join/{token}", follow_redirects=True).status_code == 200
        assert "extension: ann at 2" in site.get(f"/join/{boss}", follow_redirects=True).text
        wait_until(lambda: "the disk is full" in staff_page())
        wait_until(lambda: "The disk is full." in (site.get("/health").json()["reason"] or ""))

        filler_of(site).unlink()
        assert site.hand_in(token, bot("print()"))["state"] == "accepted"
        site.wait_for("ann", 2)
        assert "extension: ann" not in staff_page()
        wait_until(lambda: site.get("/health").status_code == 200)
        assert site.get("/me", headers=stored).status_code == 401
    assert "the disk is nearly full" in site.log.read_text()
    assert "WAL" not in site.log.read_text()


@pytest.mark.slow
def test_a_site_starts_on_a_full_disk_and_tells_the_staff(referee):
    open_league(referee, "ann")
    [boss] = invite(referee, "--staff", "boss").values()
    full = on_small_disk(referee, "cat /dev/zero > filler || true")
    with served(referee, "--submissions", under=full) as site:
        assert "the disk is full" in site.get(f"/join/{boss}", follow_redirects=True).text
