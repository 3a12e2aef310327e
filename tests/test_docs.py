"""Runs each page's `sh` blocks in an empty folder, after writing the files that it shows."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from referee.protocol import decode
from tests.support import ROOT

PAGES = [
    *(ROOT / name for name in ("README.md", "protocol.md", "CONTRIBUTING.md", "SECURITY.md")),
    *sorted(ROOT.glob("docs/**/*.md")),
]
BLOCK = re.compile(r"(?:^`(\S+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.M | re.S)
PROMISED = {"notebooks.md": "learner is better than random"}


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euc", script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, script + done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.slow] * (page.parent != ROOT), id=page.name)
        for page in PAGES
        if "```sh\n" in page.read_text(encoding="utf-8")
    ],
)
def test_the_examples_run(page, referee):
    printed = ""
    for name, language, text in blocks(page):
        if name:
            referee.write(name, text)
        elif language == "sh":
            printed += shell(text, referee.folder)
    assert printed
    assert PROMISED.get(page.name, "") in " ".join(printed.split())


def test_the_readme_shows_the_standings_that_its_first_command_prints(referee):
    standings, first_command = (text for _, _, text in blocks(ROOT / "README.md")[:2])
    example = re.search(r"referee run (\S+)", first_command)[1]
    assert re.search(r"^ +1 +keeper ", standings, re.M)
    assert standings in referee("run", ROOT / example).stdout


def test_ci_runs_the_readmes_test_command():
    [command] = (text for _, _, text in blocks(ROOT / "README.md") if "pytest" in text)
    assert f"\n{command}" in (ROOT / ".ci/run").read_text(encoding="utf-8")


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    names = [page.relative_to(ROOT).as_posix() for page in PAGES]
    assert [name for name in names if f"]({name})" not in readme] == ["README.md"]


@pytest.mark.parametrize("guide", sorted(ROOT.glob("docs/guides/*.md")), ids=lambda page: page.name)
def test_a_guide_has_at_most_1500_words(guide):
    words = guide.read_text(encoding="utf-8").split()
    assert sum(any(map(str.isalnum, word)) for word in words) <= 1500


def test_the_protocols_transcript_is_real(referee):
    found = blocks(ROOT / "protocol.md")
    for name, _, text in found:
        if name:
            referee.write(name, text)
    recorder = "tee -a ../sent | $0 bot.py | tee -a ../replied"
    referee.write("first/bot.toml", f"""command = ["sh", "-c", "{recorder}", "{{python}}"]""")
    referee("run", "short.toml", "--jobs", "1")
    transcript = next(text for _, _, text in found if text.startswith("> "))
    lines = transcript.replace("\n  ", " ").splitlines()
    for mark, name, greeting in ((">", "sent", 2), ("<", "replied", 1)):
        shown = [json.loads(line[2:]) for line in lines if line[0] == mark]
        real = (referee.folder / name).read_bytes().splitlines()[greeting:]
        assert shown == [decode("msgpack", line) for line in real[: len(shown)]]
    assert '"bye"' in lines[-1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
