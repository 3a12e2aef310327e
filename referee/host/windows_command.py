"""Gives a bot's command the meaning on Windows that it has everywhere else."""

import errno
import os
import re
from pathlib import Path, PureWindowsPath

_ENDINGS = (".exe", ".com", ".cmd", ".bat")
_CLASS_PATH = ("-cp", "-classpath", "--class-path")
_NOT_A_DRIVE = re.compile(r"(?<!^[A-Za-z])(?<![:;][A-Za-z]):|:(?![\\/])")


def for_windows(argv: list[str], folder: Path, env: dict[str, str]) -> list[str]:
    program, words = _find(argv[0], folder, env), argv[1:]
    if PureWindowsPath(program).stem.lower() in ("java", "javac"):
        words = [
            _NOT_A_DRIVE.sub(";", word) if before in _CLASS_PATH else word
            for before, word in zip(argv, words, strict=False)
        ]
    return [program, *words]


def _find(program: str, folder: Path, env: dict[str, str]) -> str:
    """Windows, and `shutil.which` there, would look in our own folder and not in the bot's."""
    has_folder = PureWindowsPath(program).name != program
    # The bare name comes last, since beside npm.cmd lies a shell script named npm.
    for endings in ([""] if program.lower().endswith(_ENDINGS) else _ENDINGS, [""]):
        for place in [""] if has_folder else filter(None, os.get_exec_path(env)):
            for ending in endings:
                if os.path.isfile(file := folder / place.strip('"') / (program + ending)):
                    return str(file)
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
