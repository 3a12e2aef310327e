"""Runs the command in a real process, forked from one that has done the imports.

Importing is half of a short run, and the suite makes hundreds. The examples in the docs, and
any test that sets the environment or sends signals, start the command afresh.
"""

import multiprocessing
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from tests import trusting

AVAILABLE = sys.platform == "linux"
_STREAMS = ("stdin", "stdout", "stderr")
_IMPORTS = ["cli", "league.tournaments", "league.update", "tools.check.checklist"]
_IMPORTS += ["tools.replay_into", "display.pages.page", "display.terminal.league"]


def run(words, cwd, typed):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["tabulate", "filelock", *(f"referee.{name}" for name in _IMPORTS)]
    )
    with TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in _STREAMS]
        files[0].write_text(typed, "utf-8")
        process = context.Process(target=_main, args=(words, cwd, dict(os.environ), files))
        process.start()
        process.join(600)
        process.kill()
        printed = (file.read_text("utf-8") for file in files[1:])
        return subprocess.CompletedProcess(words, process.exitcode, *printed)


def _main(words, cwd, environment, files):
    from referee.cli import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    if trusting.SWITCH in environment:
        import_module(trusting.MODULE).is_own = trusting.is_own
    for number, (name, file) in enumerate(zip(_STREAMS, files, strict=True)):
        os.dup2(os.open(file, os.O_RDWR | os.O_CREAT), number)
        setattr(sys, name, os.fdopen(number, "w" if number else "r", closefd=False))
    main(words, "referee")
