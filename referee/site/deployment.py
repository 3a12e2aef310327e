"""The settings with which systemd runs a site, and nginx puts TLS in front of it."""

import getpass
import os
import re
import sys
from pathlib import Path

from referee.errors import BadInput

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

    # Raise this along with `serve --upload-mb`.
    client_max_body_size 11m;
    gzip on;
    proxy_set_header Host $http_host;
    proxy_set_header X-Forwarded-Proto https;  # which marks the cookie Secure

    location / {{
        proxy_pass http://127.0.0.1:{port};
    }}
    # A link holds a token or the sign-up code, and both of the logs would quote it.
    location ~* /(join|signup)/ {{
        proxy_pass http://127.0.0.1:{port};
        access_log off;
        error_log /dev/null;
    }}
}}
"""


def unit(folder: Path, tournament: str = "contest.toml", port: int = 8000) -> str:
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
