"""What the staff tell everybody."""

import tarfile

import pytest
from playwright.sync_api import expect

from referee.league.changes import SetFrozen
from referee.site.people.forgetting import forget
from referee.site.routes.announcements import LONGEST, MOST_SHOWN
from referee.site.staff_changes import history
from referee.store.private import PrivateFolder
from tests.browsing import MARKUP, browsing, press, visit
from tests.display.pages.browser import OVERFLOW
from tests.served import bearer, change, invite, open_league, private_of, served

pytestmark = pytest.mark.slow


def test_they_have_limits_and_are_in_history_and_backups_until_a_person_is_forgotten(referee):
    open_league(referee, "ann")
    referee.write("roster.csv", "id,name\ns1,Student Quill\ns2,Student Reed\n")
    referee("invite", "r.db", "--roster", "roster.csv", "--id", "id")
    [boss] = invite(referee, "--staff", "boss").values()
    private = private_of(referee)
    with served(referee, "--submissions") as site:

        def post(**body):
            return site.post("/api/staff/announcements", headers=bearer(boss), json=body)

        def texts():
            return [one["text"] for one in site.get("/api/announcements").json()["announcements"]]

        bad = [{}, {"text": " \n"}, {"text": "x" * (LONGEST + 1)}, {"text": 1}, {"text": "a\0b"}]
        bad += [{"text": "a", "remove": 1}, {"remove": "1"}, {"text": "a", "pinned": True}]
        assert {post(**body).status_code for body in bad} == {400}
        assert {post(remove=number).status_code for number in (1, -1, 2**63)} == {404}
        assert (texts(), history(private)) == ([], [])

        change(referee, SetFrozen(True))
        [first] = post(text="Well done, Quill!").json()["announcements"]
        assert sorted(first) == ["at", "id", "text"]
        assert "Well done, Quill!" in site.get("/").text
        post(text="Every student:\r\nrest. ")
        assert texts() == ["Every student:\nrest.", "Well done, Quill!"]
        assert post(remove=first["id"]).status_code == 200
        assert "Quill" not in site.get("/").text
        assert [one[1:] for one in history(private)] == [
            ("boss", "Posted an announcement: Well done, Quill!"),
            ("boss", "Posted an announcement: Every student: rest."),
            ("boss", "Took down an announcement: Well done, Quill!"),
        ]
        post(text="Quill has left.")
        post(text="Try to beat ann.")
        forget(private, "s1", by="boss")
        made_up = forget(private, "ann", by="boss").entry
        assert texts() == [f"Try to beat {made_up}.", "Every student:\nrest."]
        assert b"Quill" not in private.file.read_bytes()
        assert b"beat ann" not in private.file.read_bytes()

        statuses = [post(text="é" * LONGEST).status_code for _ in range(MOST_SHOWN - 1)]
        assert statuses == [200] * (MOST_SHOWN - 2) + [409]
        referee("backup", "r.db", "kept.tar.gz")
    with tarfile.open(referee.folder / "kept.tar.gz") as archive:
        archive.extractall(referee.folder / "back", filter="data")
    [restored] = (referee.folder / "back").rglob("r.db")
    assert PrivateFolder(restored).announcements.shown() == private.announcements.shown()


def test_open_pages_show_one_as_plain_text_and_lose_it_again(referee):
    with browsing(referee, "ann") as (site, tokens, profile):
        [boss] = invite(referee, "--staff", "boss").values()
        own, front = visit(profile, f"{site.url}join/{tokens['ann']}"), profile.new_page()
        front.goto(site.url)
        for page in (own, front):
            page.evaluate("window.notReloaded = true")
        staff = profile.browser.new_page()
        staff.on("dialog", lambda question: question.accept())
        staff.goto(f"{site.url}join/{boss}")
        staff.goto(f"{site.url}staff/contest")
        text = f"{MARKUP}\n{'w' * 200}"
        staff.locator("#announce textarea").fill(text)
        press(staff, "Post it")
        for page in (own, front):
            expect(page.locator("#announcements p")).to_have_text(text, use_inner_text=True)
            assert page.evaluate(OVERFLOW) == 0
        press(staff, "Take down")
        for page in (own, front):
            expect(page.locator("#announcements section")).to_have_count(0)
            assert page.evaluate("window.notReloaded")
