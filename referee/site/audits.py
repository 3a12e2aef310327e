"""Runs `referee audit` for the staff, in a process of its own, and keeps what it last found."""

import json
import sys
import time
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any, NamedTuple

import trio

_SECONDS = 900


class AuditState(NamedTuple):
    began: float | None = None
    running: bool = False
    found: dict[str, Any] | None = None  # the command's JSON
    failure: str = ""


class Audits:
    def __init__(self) -> None:
        self.latest = AuditState()

    def start(self, results: Path) -> None:
        """Does nothing while one runs."""
        if not self.latest.running:
            self.latest = AuditState(time.time(), running=True)
            # It must outlive the request, which a proxy would cut off after a minute.
            trio.lowlevel.spawn_system_task(self._run, results)

    async def _run(self, results: Path) -> None:
        # It is niced, so that no bot loses time to it. With -P, no entry in this folder is taken
        # for one of Python's modules.
        command = ["nice", sys.executable, "-P", "-m", "referee", "audit", "--format", "json"]
        found, failure = None, ""
        try:
            with trio.fail_after(_SECONDS):
                done = await trio.run_process(
                    [*command, "--", results], capture_stdout=True, capture_stderr=True
                )
            found = json.loads(done.stdout)
        except CalledProcessError as error:
            said = error.stderr.decode(errors="replace").strip()[-500:]
            failure = said or f"it ended with status {error.returncode}"
        except trio.TooSlowError:
            failure = f"it took more than {_SECONDS // 60} minutes"
        except (OSError, ValueError) as error:
            failure = str(error)
        self.latest = AuditState(self.latest.began, False, found, failure)
