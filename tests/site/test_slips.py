"""An entrant's slips in headless Chromium: two tabs, a teammate, a reload and pasted code."""

import re

import pytest
from playwright.sync_api import expect

from tests.display.pages.browser import OVERFLOW
from tests.served import bearer, bot, invite
from tests.site.test_editor import browsing, press, visit
from tests.support import wait_until

pytestmark = pytest.mark.slow
# How far the editor scrolls sideways, and how far its copy and its numbers are from its height.
MISFIT = """() => {
  const [code, copy, numbers] = ["code", "coloured", "line-numbers"].map(
    (id) => document.getElementById(id));
  const rows = (height) => Math.round(height / parseFloat(getComputedStyle(code).lineHeight));
  const last = code.value.endsWith("\\n");
  return [code.scrollWidth - code.clientWidth, rows(code.scrollHeight - numbers.offsetHeight),
    rows(code.scrollHeight - copy.offsetHeight) - last].map((one) => Math.abs(one));
}"""


def latest_code(site, token, uploads):
    wait_until(lambda: len(site.submissions(token)) == uploads)
    number = site.submissions(token)[-1]["id"]
    return site.get(f"/api/submissions/{number}", headers=bearer(token)).text


def test_signing_out_works_from_any_tab_and_empties_the_others(referee):
    with browsing(referee, "ann") as (site, tokens, profile):
        first, second = (visit(profile, f"{site.url}join/{tokens['ann']}") for _ in range(2))
        first.fill("#code", draft := bot(each_move="view.playz"))
        first.click("#try")
        expect(first.locator("#trial")).to_contain_text("playz")
        first.reload()
        expect(first.locator("#trial")).to_contain_text(re.compile("playz.*Go to line", re.S))
        with profile.expect_page() as opened:
            first.locator("#trial").get_by_role("link").first.click()
        expect(opened.value.locator("#viewer")).to_be_visible()
        public = profile.new_page()
        public.goto(site.url)

        said = []
        first.on("dialog", lambda dialog: (said.append(dialog.message), dialog.accept()))
        first.route("**/sign-out", lambda route: route.abort(), times=1)
        with first.expect_event("dialog", lambda dialog: dialog.type == "alert"):
            press(first, "Sign out")
        assert "still signed in" in said[-1]
        [staff] = invite(referee, "--staff", "carol").values()
        renamed = site.post("/api/staff/entries/ann", headers=bearer(staff), json={"name": "bea"})
        assert renamed.is_success, renamed.text
        first.reload()
        expect(first.locator("h1")).to_contain_text("bea")
        expect(first.locator("#code")).to_have_value(draft)

        third = visit(profile, f"{site.url}join/{tokens['ann']}")
        press(first, "Sign out")
        expect(first).to_have_url(site.url)
        for tab in (second, third, opened.value):
            expect(tab.locator("h1")).to_have_text("You are not signed in")
        expect(public.locator("#league")).to_be_visible()
        assert first.evaluate("localStorage.length") == 0

        for tab in (second, third):
            tab.goto(f"{site.url}join/{staff}")
        press(second, "Sign out")
        expect(third.locator("h1")).to_have_text("You are not signed in")


def test_no_way_of_handing_in_loses_a_teammates_code_or_a_merge(referee):
    with browsing(referee, "team") as (site, tokens, profile):
        token = tokens["team"]
        page = visit(profile, f"{site.url}join/{token}")
        code, handed, uploaded = map(page.locator, ["#code", "#handed", "#uploaded"])
        code.fill(bot("# mine"))
        site.hand_in(token, theirs := bot("# theirs"), "theirs.py")
        press(page, "Hand it in")
        handed.get_by_role("button", name="Open it").click()
        expect(code).to_have_value(theirs)
        expect(handed).to_contain_text("You have opened theirs.py")
        expect(handed.get_by_role("button")).to_have_text(["Replace it"])
        code.fill(merged := bot("# theirs and mine"))
        press(page, "Replace it")
        assert latest_code(site, token, 2) == merged
        expect(handed).to_contain_text("Accepted")

        code.fill(abandoned := bot("# abandoned"))
        page.locator("[data-restore='1']").click()
        expect(code).to_have_value(theirs)
        press(page, "Go back to it")
        expect(code).to_have_value(abandoned)
        labels = page.locator("#open option").all_text_contents()
        assert len({*labels}) == len(labels)

        site.hand_in(token, bot("# later"), "later.py")
        page.locator("[data-open='1']").click()
        expect(code).to_have_value(theirs)
        press(page, "Hand it in")
        expect(handed).to_contain_text("A newer upload, later.py")

        def upload(text, page=page):
            file = {"name": "file.py", "mimeType": "text/plain", "buffer": text.encode()}
            page.set_input_files("#file", file)
            press(page, "Upload")

        def load_once_played(version):
            """An untouched page reloads itself when a new version plays, and so drops a file."""
            site.wait_for("team", version)
            page.goto("about:blank")
            page.goto(f"{site.url}me")

        load_once_played(3)
        upload(first := bot("# a file"))
        expect(uploaded).to_contain_text("This would replace later.py")
        assert len(site.submissions(token)) == 4
        with page.expect_event("load"):
            press(page, "Replace it")
        assert latest_code(site, token, 5) == first
        load_once_played(4)
        with page.expect_event("load"):
            upload(second := bot("# no question about one's own"))
        assert latest_code(site, token, 6) == second

        plain = profile.browser.new_page(java_script_enabled=False)
        plain.goto(f"{site.url}join/{token}")
        site.hand_in(token, bot("# last"), "last.py")
        upload(bot("# with no script"), plain)
        expect(plain.locator("#problem")).to_contain_text("A newer upload")
        assert len(site.submissions(token)) == 7


def test_an_author_is_told_of_the_faults_of_an_accepted_bot(referee):
    with browsing(referee, "ann") as (site, tokens, profile):
        assert site.hand_in(tokens["ann"], bot())["warning"] is None
        page = visit(profile, f"{site.url}join/{tokens['ann']}")
        page.fill("#code", bot(each_move="assert len(view.hand) > 1"))
        press(page, "Hand it in")
        said = re.compile(r"in [1-4] of 10 test hands.*AssertionError.*Restore.*line 5", re.S)
        for box in ("#handed", "#uploads"):
            expect(page.locator(box)).to_contain_text(said)
        assert page.evaluate(OVERFLOW) == 0
        told = site.submissions(tokens["ann"])[-1]
        assert (told["state"], told["reason"], told["line"]) == ("accepted", None, 5)
        assert "of 10 test hands" in told["warning"]

        page.locator("[data-restore='1']").click()
        expect(page.locator("#handed .outcome")).to_have_text("Accepted")
        expect(page.locator("#uploads")).not_to_contain_text("Restore brings")
        expect(page.locator("#open option", has_text="Your version 1")).to_have_count(1)


def test_pasted_code_is_mended_and_long_lines_wrap(referee):
    with browsing(referee, "ann") as (site, tokens, profile):
        profile.grant_permissions(["clipboard-read", "clipboard-write"])
        page = visit(profile, f"{site.url}join/{tokens['ann']}")
        code, note = page.locator("#code"), page.locator("#editor-note")

        def paste(text):
            page.evaluate("text => navigator.clipboard.writeText(text)", text)
            code.press("Control+v")

        start, raw = "def f():\n    a = 1\n", "\tif\u00a0a:\u200b\n\t\tb = '\t'\n\u00a0 \u2003 c"
        code.fill(start)
        paste(raw)
        expect(note).to_contain_text(re.compile("invisible.*no-break.*tabs"))
        page.keyboard.type("d")
        assert code.input_value() == start + "    if a:\n        b = '\t'\n    cd"
        for _ in range(2):
            code.press("Control+z")
        assert code.input_value() == start
        code.fill("")
        paste(only_tabs := "if a:\n\tb\n")
        expect(code).to_have_value(only_tabs)
        page.keyboard.type("\u00a0" * 4 + "c")
        assert code.input_value() == "if a:\n    b\n    c"

        code.fill("")
        paste("f(“it’s #1”, ‘it’s’, '“a”')  # “b”")  # noqa: RUF001
        expect(code).to_have_value("""f("it’s #1", 'it’s', '“a”')  # “b”""")  # noqa: RUF001
        expect(note).to_contain_text("curly quotes")

        page.select_option("#open", label="The starter")
        for width in (360, 1280):
            page.set_viewport_size({"width": width, "height": 500})
            for option in page.locator("#language option").all_text_contents():
                if page.locator("#language option", has_text=option).count():  # or it failed here
                    page.select_option("#language", label=option)
                    assert page.evaluate(MISFIT) == [0, 0, 0], (option, width)


def test_a_double_click_or_a_reload_still_shows_the_link(referee):
    with browsing(referee, "bob") as (site, _, profile):
        code = referee("invite", "r.db", "--open", "1").stdout.split()[1].partition(",")[0]
        page = profile.new_page()
        page.goto(form := f"{site.url}signup/{code}")
        page.fill("[name=name]", "ann")
        assert profile.request.post(form, form={"name": "ann"}).status == 201  # the first click
        press(page, "Sign up")
        link = page.locator(".given-link code").text_content()
        page.reload()
        expect(page.locator(".given-link code")).to_have_text(link)
        page.goto(form)
        press(page, "That was me: show my link")
        expect(page.locator(".given-link code")).to_have_text(link)
        page.get_by_role("link", name="go to my page").click()
        expect(page.locator("h1")).to_contain_text("Welcome, ann")
        page.goto(form)
        expect(page.locator("h1")).to_have_text("You cannot sign up")
