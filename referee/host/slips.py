"""Finds a beginner's slip: the line that an error points at, or why a script did not start."""

import ast
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from referee.errors import rename_advice
from referee.host.launch import Launch
from referee.host.sandbox import PACKAGE

_MAX_BYTES = 200_000
_NO_KEYBOARD = "but nobody types to a bot; remove that call, and take what you need from view"
_KIND = re.compile(r"(?:^|[\d)]: )(?:fatal )?(error|warning)\b")
_NOTE = re.compile(r"[:\d]*: note:")
_INCLUDED = re.compile(r"(?:In file included| +) from ")
_CALL = re.compile(r'^ *File "([^"<\n]+)", line (\d{1,9})\b', re.M)
_COMPILERS_ERROR = re.compile(
    r"[:(]\d+[\d,:()-]{0,30} (?:fatal )?error\b"  # C, C++, C#, Haskell and Java
    r"|^error(?:\[E\d+\])?: .*\n +--> "  # Rust
    r"|\.go:\d+:\d+: |^\[ERROR\] .*:\[\d+,\d+\] "  # Go and Maven
    r"|\b(?:Syntax|Indentation|Tab)Error\b|:\d+: syntax error",
    re.M,
)
_OUT_OF_REACH = re.compile("No such file or directory|file not found|dial tcp|Read-only file")


class LikelySlip(NamedTuple):
    advice: str
    line: int | None = None  # of the script


def likely_slip(launch: Launch, stderr: str, *, ended_well: bool) -> LikelySlip | None:
    script = next((word for word in launch.arguments if word.lower().endswith(".py")), "")
    if not script:
        return None
    if advice := _misnamed(launch.folder, stderr):
        return LikelySlip(advice)
    name = os.path.basename(script)
    called = re.search(r"^ +(?:\w+\.)*run\((\w+)\(.*\)\)", stderr, re.M)
    if called and re.search(rf"\b{called[1]}\(\) missing|name 'view' is not defined", stderr):
        return LikelySlip(
            f"{name} calls {called[1]} itself; write run({called[1]}), with no brackets after "
            f"{called[1]}, so that the referee can call it at each turn"
        )
    nodes = _nodes(launch.folder / script)
    words = {getattr(node, key, None) for node in nodes for key in ("id", "attr", "name", "module")}
    if not nodes or (words & {"stdin", "json", "msgpack", "os"} and not _uses_kit(words)):
        return None  # it may speak the protocol itself
    asks = _calls(nodes, "input")
    # A crash elsewhere has its own traceback, which says more than a guess would.
    if asks and "Traceback" in stderr:
        asks = asks if re.search(r"\binput\(|\{\"type\"|base 10", stderr) else []
    runs = _calls(nodes, "run")
    if asks and not (ended_well and runs):
        return LikelySlip(f"{name} calls input() on line {asks[0]}, {_NO_KEYBOARD}", asks[0])
    if not ended_well:
        return None
    if runs:
        return LikelySlip(
            f"{name} ended without reaching run(…) on line {runs[0]}; check any if above that "
            "line, or move the call to the end of the file, with no spaces before it",
            runs[0],
        )
    functions = [node.name for node in nodes if isinstance(node, ast.FunctionDef)]
    function = functions[0] if len(functions) == 1 else "choose"
    start = "" if _uses_kit(words) else 'put "from referee.bot import run" at the top, and '
    return LikelySlip(
        f"{name} ended without playing, because it never calls run; {start}"
        f"add run({function:.60}) as the last line, with no spaces before it"
    )


def error_line(text: str, file_name: str) -> int | None:
    """The line of this file to mend: a compiler's first error, or a traceback's innermost call."""
    name = f"(?:{re.escape(file_name)}|{re.escape(quote(file_name, errors='replace'))})"
    if lines := re.findall(rf'^ *File "(?:[^"\n]*[/\\])?{name}", line (\d{{1,9}})\b', text, re.M):
        return int(lines[-1])  # Python alone puts the innermost call last
    place = re.compile(rf"(?<![\w.-]){name}(?::\(?|\(|:? line )(\d{{1,9}})\b(.*)")
    notes: list[int] = []
    warned = False
    for line in text.splitlines():
        # Rust says what is wrong on one line, and where on the next. GCC adds notes to a warning.
        if kind := _KIND.search(line):
            warned = kind[1] == "warning"
        found = place.search(line)
        if not found or _INCLUDED.match(line) or (kind and warned):
            continue
        if _NOTE.match(found[2]):
            notes += [] if warned else [int(found[1])]
        elif not (warned and line.lstrip().startswith(("-->", ":::"))):
            return int(found[1])
    return notes[0] if notes else None  # the error is in a library, and this line led to it


def innermost_call(stderr: str) -> str:
    """Such as "line 7 of bot.py": the last place in a traceback that is not in a library."""
    libraries = tuple(os.path.join(one, "") for one in (PACKAGE, Path(sys.base_prefix, "lib")))
    for file, line in reversed(_CALL.findall(stderr)):
        if not (file.startswith(libraries) or re.search(r"site-packages|/requirements/", file)):
            return f"line {line} of {os.path.basename(file):.100}"
    return ""


def is_compilers_error(output: str) -> bool:
    """Whether it tells of a slip in the source, which would be the same outside the sandbox."""
    return bool(_COMPILERS_ERROR.search(output)) and not _OUT_OF_REACH.search(output)


def _uses_kit(words: set[object]) -> bool:
    return bool(words & {"referee", "referee.bot"})


def _calls(nodes: list[ast.AST], function: str) -> list[int]:
    """The lines on which it is called."""
    return sorted(
        node.lineno
        for node in nodes
        if isinstance(node, ast.Call)
        and function in (getattr(node.func, "id", ""), getattr(node.func, "attr", ""))
    )


def _nodes(script: Path) -> list[ast.AST]:
    try:
        if script.is_symlink() or not script.is_file() or script.stat().st_size > _MAX_BYTES:
            return []
        return list(ast.walk(ast.parse(script.read_bytes())))
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _misnamed(folder: Path, stderr: str) -> str:
    wanted = re.findall(r"No such file or directory: '(?:[^'\n]*[/\\])?([^'/\\\n]+)'", stderr)
    if module := re.search(r"No module named '(\w+)", stderr):
        wanted += [f"{module[1]}.py", "requirements.txt"]
    try:
        held = {name.lower(): name for name in os.listdir(folder)}
    except OSError:
        return ""
    for name in map(str.lower, (*wanted, "bot.toml", "bot.py")):
        if name not in held and (found := held.get(f"{name}.txt")):
            return rename_advice(found)
    return ""
