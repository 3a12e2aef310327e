"""`referee new --contest`: a contest's files, with the settings for systemd and nginx."""

import getpass
import json
import os
import re
import sys
from pathlib import Path

from referee.bots.references import as_text
from referee.errors import BadInput
from referee.host.limits import Limits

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

# This lets an entrant try a bot against a rival's playing version. That counts for nothing, and
# shows them the hands, but never the rival's code or output. A freeze or the final pauses it.
challenges = true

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

_UNIT = """\
# Runs the contest's site. To install it, copy this file to /etc/systemd/system/, and then run
# `systemctl daemon-reload` and `systemctl enable --now` with the file's name.
[Unit]
Description=The site of a referee contest
After=network.target

[Service]
# Use an account that does nothing else, and never root. It must own the contest's folder.
User={user}
WorkingDirectory={folder}/
ExecStart={command}
Environment={path}
Restart=on-failure
RestartSec=5
# The server stops its own bots, and then ends as it does after Ctrl-C.
KillMode=mixed
SuccessExitStatus=130
# A bot that runs out of memory must not take the site with it.
OOMPolicy=continue
# The sandbox limits each bot's processes.
TasksMax=infinity
NoNewPrivileges=yes
ProtectSystem=full
# The sandbox makes namespaces and mounts a /proc of its own. So do not add RestrictNamespaces,
# RestrictAddressFamilies, SystemCallFilter, ProtectKernelTunables, ProtectKernelLogs,
# ProtectHostname or ProcSubset: they can keep every bot from starting.

[Install]
WantedBy=multi-user.target
"""

_NGINX = """\
# Puts TLS in front of the contest's site. Change the name and the certificate's files, copy this
# file to /etc/nginx/conf.d/, and reload nginx.
server {{
    listen 443 ssl;
    server_name contest.example.org;
    ssl_certificate /etc/ssl/contest/fullchain.pem;
    ssl_certificate_key /etc/ssl/contest/key.pem;

    # A link holds a token or the sign-up code, and both of the logs would quote it. That goes for
    # a request that nginx refuses before it chooses a location too, so nothing here is logged.
    access_log off;
    error_log /dev/null;

    # Raise this along with `serve --upload-mb`.
    client_max_body_size 11m;
    gzip on;
    proxy_set_header Host $http_host;
    proxy_set_header X-Forwarded-Proto https;  # which marks the cookie Secure

    location / {{
        proxy_pass http://127.0.0.1:{port};
    }}
}}
"""


def write(folder: Path) -> None:
    """Into a folder that is new or empty."""
    name = json.dumps(as_text(folder.resolve().name)[:200], ensure_ascii=False)
    texts = {
        TOURNAMENT: _TOURNAMENT.format(name=name, move_ms=Limits().move_ms),
        ROSTER: _ROSTER,
        UNIT: unit(folder),
        NGINX: nginx_block(),
    }
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise BadInput(f"{folder}: is not an empty folder, and is never overwritten")
        folder.mkdir(parents=True, exist_ok=True)
        for file, text in texts.items():
            (folder / file).write_text(text, encoding="utf-8", errors="surrogateescape")
    except OSError as error:
        raise BadInput(f"{folder}: cannot be written: {error.strerror}") from None


def unit(folder: Path, tournament: str = TOURNAMENT, port: int = 8000) -> str:
    """Serves that file in the folder as this user, with this Python and these toolchains."""
    folder = folder.resolve()
    words = [sys.executable, "-m", "referee", "serve", str(folder / tournament), "--submissions"]
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", str(folder)):
        raise BadInput(f"{str(folder)!r}: systemd cannot use a folder of this name; choose another")
    path = os.pathsep.join(dict.fromkeys(filter(os.path.isabs, os.get_exec_path())))
    arguments = [word.replace("$", "$$") for word in [*words[1:], "--port", str(port)]]
    return _UNIT.format(
        user=getpass.getuser(),
        # It takes no quotes. The slash after it keeps a last space or backslash in the name.
        folder=str(folder).replace("%", "%%"),
        command=" ".join(map(_quoted, [words[0], *arguments])),
        path=_quoted(f"PATH={path}"),
    )


def nginx_block(port: int = 8000) -> str:
    return _NGINX.format(port=port)


def _quoted(word: str) -> str:
    """As systemd.syntax(7) has it, which is not as a shell does."""
    if re.fullmatch(r"[\w./=:-]+", word, re.ASCII):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
