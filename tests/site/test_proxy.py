"""The nginx block that `new --contest` writes, in front of a real site."""

import re
import socket
import ssl
import subprocess

import httpx
import pytest

from referee.site import contest_folder
from tests.served import bot, open_league, served
from tests.support import require_programs, wait_until

CERTIFY = "req -x509 -newkey rsa:2048 -nodes -subj /CN=league -addext subjectAltName=IP:127.0.0.1"
TEMPORARY = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]


@pytest.mark.slow
def test_an_entrant_uploads_over_tls_and_no_log_has_the_token(referee):
    require_programs("nginx", "openssl")
    [token], folder = open_league(referee, "ann").values(), referee.folder
    keys = "-keyout", folder / "key.pem", "-out", folder / "fullchain.pem"
    subprocess.run(["openssl", *CERTIFY.split(), *keys], check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        address, other = (f"127.0.0.1:{free.getsockname()[1]}" for free in (a, b))
    own = "".join(f"{kind}_temp_path {kind};" for kind in TEMPORARY) + "access_log access.log;"
    own += f"error_log error.log info; server {{ listen {other}; return 204; }}"
    trust = ssl.create_default_context(cafile=folder / "fullchain.pem")
    with served(referee, "--submissions") as site:
        shown = contest_folder.nginx_block(site.base_url.port).replace("443", address, 1)
        shown = shown.replace("/etc/ssl/contest", str(folder))
        alone = "daemon off; master_process off; pid nginx.pid; events {}"
        settings = referee.write("nginx.conf", f"{alone} http {{ {own} {shown} }}")
        command = ["nginx", "-p", folder, "-e", "error.log", "-c", settings]
        with subprocess.Popen(command) as proxy, httpx.Client(verify=trust, trust_env=False) as web:
            try:
                wait_until(lambda: (folder / "nginx.pid").exists() or proxy.poll())
                page = web.get(f"https://{address}/join/{token}", follow_redirects=True).text
                action = re.search(r'action="(.*?)"', page)[1]
                sent = web.post(f"https://{address}/{action}", files={"file": ("a.py", bot())})
                assert len(site.submissions(token)) == 1
                for link in (f"join/{token}", f"signup/{token}"):
                    assert web.get(f"http://{address}/{link}").status_code == 400
                    secure = f"https://{address}/{link}"
                    assert web.post(secure, content=bytes(12 * 2**20)).status_code == 413
                    assert web.get(f"{secure}?{'x' * 10_000}").status_code == 414
                    assert web.get(secure, headers={"Long": "x" * 10_000}).status_code == 400
                    assert web.get(f"{secure}%00").status_code == 400
                    assert web.get(f"https://{address}/", headers={"Referer": secure}).is_success
                assert web.get(f"http://{other}/logged").status_code == 204
                site.process.terminate()  # so that nginx has errors to log
                site.process.wait()
                for link in (f"join/{token}", f"signup/{token}"):
                    assert web.get(f"https://{address}/{link}").status_code == 502
            finally:
                proxy.terminate()
    assert sent.status_code == 303
    assert f"https://{address}/api/submissions" in page
    assert [cookie.secure for cookie in web.cookies.jar] == [True]
    logged = "".join(log.read_text() for log in folder.glob("*.log"))
    assert ("GET /logged" in logged, token in logged) == (True, False)
