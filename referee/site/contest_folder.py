"""`referee new --contest`: the files from which a contest is hosted."""

import json
from pathlib import Path

from referee.bots.references import as_text
from referee.errors import BadInput
from referee.host.limits import Limits
from referee.site import deployment

TOURNAMENT, ROSTER, UNIT, NGINX = "contest.toml", "roster.csv", "referee.service", "nginx.conf"

_TOURNAMENT = '''\
# The contest's settings. While the site runs, a change to this file or to one of your own bots has
# no effect until you apply it on the staff page, which first tells you what will be played again.

name = {name}

# Plain text for the front page. A blank line starts a new paragraph.
about = """
Write a bot that plays Crazy Eights, and see how it does against everybody else's.
You may hand in a new version until entries close, and your latest one counts.
"""

# Entrants' code runs with no network and cannot read your files. Uploads require this.
sandbox = true

# These bots play like any entry, and each entrant is told where they stand against each of them.
# You can add your own, such as "solution.py", which entrants cannot read.
baselines = ["sample:random", "sample:dump", "sample:keeper"]

# Each entry meets about this many others, so an upload costs as much in a large contest as in a
# small one. Until there are more entries than this, everybody meets everybody.
opponents = 50

# How many series a table plays from each seat. More series make the standings surer, and take
# longer. You can raise this later, and the hands already played will still count.
series = 4

# Set this to true to give each Python bot the packages in its requirements.txt.
install_requirements = false

[rules]
# `referee rules` lists the presets, and `referee rules contest.toml` prints these rules in full.
preset = "classic"

[limits]
# The time that a bot has for one move, in milliseconds.
move_ms = {move_ms}
'''

_ROSTER = "id,name,email\n" + "".join(
    f"{number:04},Student {number},student{number}@example.org\n" for number in (1, 2, 3)
)


def write(folder: Path) -> None:
    """Into a folder that is new or empty."""
    name = json.dumps(as_text(folder.resolve().name)[:200], ensure_ascii=False)
    texts = {
        TOURNAMENT: _TOURNAMENT.format(name=name, move_ms=Limits().move_ms),
        ROSTER: _ROSTER,
        UNIT: deployment.unit(folder, TOURNAMENT),
        NGINX: deployment.nginx_block(),
    }
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise BadInput(f"{folder}: is not an empty folder, and is never overwritten")
        folder.mkdir(parents=True, exist_ok=True)
        for file, text in texts.items():
            (folder / file).write_text(text, encoding="utf-8", errors="surrogateescape")
    except OSError as error:
        raise BadInput(f"{folder}: cannot be written: {error.strerror}") from None
