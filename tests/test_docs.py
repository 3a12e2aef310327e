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

PAGES = [ROOT / "README.md", ROOT / "protocol.md", *sorted(ROOT.glob("docs/**/*.md"))]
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


def test_the_readmes_first_command_prints_a_league(referee):
    example = re.search(r"referee run (\S+)", blocks(ROOT / "README.md")[0][2])[1]
    assert re.search(r"^ +1 +keeper ", referee("run", ROOT / example).stdout, re.M)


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
