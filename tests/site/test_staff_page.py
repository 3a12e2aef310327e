"""The staff's pages, through HTTP and in a browser."""

import csv
import io
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from referee.store.private.actions import Action
from referee.store.reader import read_present
from tests.display.pages.browser import OVERFLOW, THRIFT
from tests.served import LEAGUE, bearer, bot, open_league, private_of, served
from tests.support import require_programs

MARKUP = "<img src=x onerror=alert(1)>"
NAME = "<b>Zoë</b>"
ROSTER = f"id,person,bot\n007,Renée Roe,{NAME}\n008,Łukasz Groß,idle\n009,SØREN O\u2019Doe,busy\n"


def invited(referee, *options):
    rows = csv.DictReader(referee("invite", "r.db", *options).stdout.splitlines())
    return {row.get("entry") or row["name"]: row["token"] for row in rows}


def contest(referee, settings=LEAGUE):
    """Returns the tokens. One entry has been rejected three times."""
    staff = open_league(referee, "--staff", "assistant", settings=settings)
    tokens = invited(referee, "--roster", referee.write("roster.csv", ROSTER), "--name", "bot")
    private = private_of(referee)
    for attempt in range(3):
        private.uploads.add(NAME, "<i>.py", io.BytesIO(f"# {MARKUP} {attempt}\n".encode()))
        private.uploads.reject(private.uploads.waiting()[0], f"reason {MARKUP}", f"output {MARKUP}")
    return tokens | staff


def test_the_staff_read_every_entry_and_upload_as_text(referee):
    referee.write("loud.py", bot(each_move="print('<u>thinking'); return 'nonsense'"))
    tokens = contest(referee, LEAGUE.replace("sample:dump", "loud.py"))
    with served(referee) as site:

        def get(path, who="assistant"):
            return site.get(path, headers=bearer(tokens[who]))

        def page(path):
            reply = get(path)
            assert reply.status_code == 200, reply.text
            assert not re.search("<img|<b>Zo|<i>|<u>", reply.text.partition("<main")[2])
            return reply.text

        rows = re.findall(r'<tr data-words.*?groups="(.*?)".*?<bdi>(.*?)<', page("/staff"), re.S)
        assert {name: groups for groups, name in rows} == {
            "&lt;b&gt;Zoë&lt;/b&gt;": "stuck",
            "busy": "absent",
            "idle": "absent",
            "keeper": "playing",
            "loud": "playing faults",
        }
        assert "Rejected 3 times" in page("/staff")
        assert "Renée Roe" in page("/staff/bots/%3Cb%3EZo%C3%AB%3C%2Fb%3E")
        assert all(words in page("/staff/bots/loud") for words in ("&lt;u&gt;thinking", "nonsense"))
        assert page("/staff/uploads/1").count("&lt;img") == 3  # its reason, output and code
        assert "Run the audit" in page("/staff/audit")
        assert "Download the marks" in page("/staff/contest")
        private_of(referee).actions.record("teacher", Action("note", None, {"text": MARKUP}))
        assert "&lt;img" in page("/staff/history")

        for who in ("assistant", NAME):
            file = get("/api/submissions/2", who)
            assert file.text == f"# {MARKUP} 1\n"
            assert file.headers["content-type"] == "application/octet-stream"
            assert file.headers["content-disposition"].startswith("attachment;")
        assert get("/api/submissions/2", "idle").status_code == 404
        for path in ("/api/submissions/4", f"/api/submissions/{10**30}", "/staff/bots/nobody"):
            assert get(path).status_code == 404
        assert not private_of(referee).uploads.free_disk(10**18)
        gone = [get("/api/submissions/2", who).status_code for who in (NAME, "idle")]
        assert gone == [410, 404]
        assert "deleted to make room" in page("/staff/uploads/2")


@pytest.mark.slow
def test_a_teacher_runs_the_contest_in_a_browser(referee):
    require_programs("chromium")
    tokens, trouble, asked = contest(referee), [], []
    path = referee.folder / "r.db"
    expect.set_options(timeout=60_000)
    with served(referee, "--submissions") as site, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=THRIFT)
        page = browser.new_page(viewport={"width": 360, "height": 740}, timezone_id="Asia/Tokyo")
        page.on("pageerror", lambda error: trouble.append(error))

        def press(label, agree=True):
            def answer(dialog):
                asked.append(dialog.message)
                dialog.accept() if agree else dialog.dismiss()

            page.on("dialog", answer)
            page.get_by_role("button", name=label).click()
            page.remove_listener("dialog", answer)

        def go(link):
            page.get_by_role("link", name=link).first.click()
            page.wait_for_load_state()
            assert page.evaluate(OVERFLOW) == 0

        page.goto(f"{site.url}join/{tokens['assistant']}")
        shown = page.locator("#entry-list tbody tr:visible th a")
        go("No upload")
        expect(shown).to_have_text(["busy", "idle"])
        site.hand_in(tokens["busy"], bot())
        expect(shown).to_have_text(["idle"])  # with no reload, and still narrowed
        go("All")
        for typed, found in {"lukasz gross": "idle", "soren o'd": "busy", "renee": NAME}.items():
            page.fill("#entry-search", typed)
            expect(shown).to_have_text([found])

        go(NAME)
        page.fill("#extension input", "2099-03-01T17:00")
        press("Give the extension")
        expect(page.locator(".notice.done")).to_contain_text("2099-03-01 17:00 UTC+09:00")
        expect(page.locator("#extension")).to_contain_text("No effect")  # with no deadline
        assert read_present(path).entries[NAME].extension.isoformat() == "2099-03-01T17:00:00+09:00"
        page.fill("#place input", "Copied")
        press("Disqualify", agree=False)
        assert (len(asked), read_present(path).out) == (2, {})
        press("Disqualify")
        expect(page.locator("#summary")).to_contain_text("Disqualified")
        assert private_of(referee).actions.reasons() == {(NAME, "disqualified"): "Copied"}
        go("<i>.py")
        expect(page.locator("#code")).to_contain_text(f"# {MARKUP} 2")

        go("Contest")
        press("Freeze the standings")
        expect(page.locator("#freeze")).to_contain_text("Lift the freeze")
        for year, said in {2020: "in the past, ", 2207: "years from now"}.items():
            page.fill("#deadline input", f"{year}-01-05T12:00")
            press("Set the deadline", agree=False)
            assert f"January 5, {year}" in asked[-1]
            assert said in asked[-1]
        page.fill("#deadline input", "2099-01-01T12:00")
        press("Set the deadline")
        expect(page.locator("#deadline")).to_contain_text("Uploads close at")
        expect(page.locator("#final")).to_contain_text("once the deadline has passed")
        expect(page.get_by_role("button", name="Play the final")).to_have_count(0)
        go("Audit")
        press("Run the audit")
        expect(page.locator("#audit")).to_contain_text("Lopsided pairs")
        expect(page.locator("#audit")).not_to_contain_text("It is the sample")
        go("History")
        expect(page.locator("#actions li").first).to_contain_text("assistant")

        go("People")
        for button in page.get_by_role("button", name=re.compile("Forget|New link")).all():
            box = button.bounding_box()
            assert box["x"] + box["width"] <= 360
        page.locator("tr", has_text="Renée").get_by_role("button", name="Forget").focus()
        page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
        page.keyboard.press("Enter")
        assert all(words in asked[-1] for words in ("007", "Renée Roe", NAME, "3 uploads"))
        go("Entries")
        go("idle")
        page.fill("#name input", "keen")
        press("Rename")
        expect(shown).to_contain_text(["keen"])
        assert "Łukasz Groß" in asked[-1]
        assert "“keen”" in asked[-1]
        assert trouble == []
