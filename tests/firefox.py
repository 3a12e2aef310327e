"""Drives headless Firefox by Marionette, whose messages are JSON with a length in front."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager

from tests.support import require_programs, wait_until

PREFERENCES = {
    "marionette.port": 0,
    # It looks up no name, uses no proxy, and runs none of its own services.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.update.enabled": False,
    "browser.startup.page": 0,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.ask("NewSession")

    def ask(self, command, **arguments):
        body = json.dumps([0, 1, f"WebDriver:{command}", arguments]).encode()
        self._stream.write(b"%d:%s" % (len(body), body))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result.get("value")

    def evaluate(self, expression):
        return self.ask("ExecuteScript", script=f"return {expression}", args=[])

    def text(self, selector):
        """What can be seen of it."""
        return self.ask("GetElementText", id=self._find(selector))

    def click(self, selector):
        self.ask("ElementClick", id=self._find(selector))

    def _find(self, selector):
        [found] = self.ask("FindElement", using="css selector", value=selector).values()
        return found

    def _receive(self):
        size = b""
        while (digit := self._stream.read(1)).isdigit():
            size += digit
        return json.loads(self._stream.read(int(size)))


@contextmanager
def firefox(profile):
    require_programs("firefox-esr")
    profile.mkdir()
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile]
    environment = {"PATH": os.environ["PATH"], "HOME": str(profile)}
    with subprocess.Popen(command, env=environment) as process:
        try:
            told = profile / "MarionetteActivePort"
            port = int(wait_until(lambda: told.exists() and told.read_text()))
            link = socket.create_connection(("127.0.0.1", port), 60)
            with link, link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
