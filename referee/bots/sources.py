"""Makes one source file ready to build, in a bot's copy, with its language's library beside it."""

import os
import re
import shutil
from itertools import pairwise
from pathlib import Path

from referee.bots.languages import BUILT_IN, SAMPLES
from referee.bots.manifest import Bot
from referee.text_input import decode

_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9-]*\.\w+")  # a name that no compiler reads a meaning in
_MOST_JAVA = 4 * 1024**2  # bytes
# An unclosed comment or string matches too, so that no text is searched twice.
_NOT_JAVA_CODE = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*"?' r"|'(?:\\.|[^'\\\n])*'?",
    re.S,
)
_JAVA_TYPES = {"class", "interface", "enum", "record"}


def source_in(bot: Bot) -> Path:
    """The author's file in the bot's copy. A results file names it, so no path is believed."""
    return Path(bot.copy, os.path.basename(bot.source))


def authors_name(bot: Bot) -> str:
    return os.path.basename(bot.path) if bot.kind == "script" else bot.source


def stage(bot: Bot) -> None:
    """It keeps a folder's own files, and follows no link, since they are a stranger's."""
    source = source_in(bot)
    if not os.path.lexists(source):  # the build, or the start, says that it is missing
        return
    if bot.language in BUILT_IN and source.is_file() and not source.is_symlink():
        _save_as_utf8(source)
    wanted = {source.with_name(_names(bot)[0]): source}
    if kit := BUILT_IN.get(bot.language):
        wanted |= {source.with_name(name): SAMPLES / kit.sample / name for name in kit.library}
    for target, original in wanted.items():
        if not os.path.lexists(target):
            shutil.copyfile(original, target, follow_symlinks=False)
    if bot.command[0].endswith("{file}") and not source.is_symlink():
        source.chmod(0o755)


def filled(words: tuple[str, ...], bot: Bot) -> tuple[str, ...]:
    """A language's command or build, for this bot's copy."""
    if not bot.language:
        return words
    file, main = _names(bot)
    # With "./" a name that starts with a dash is not taken for an option, and a program is
    # not looked for on the PATH.
    file = file if file[:1].isalnum() and words[:1] != ("{file}",) else f"./{file}"
    return tuple(word.replace("{class}", main).replace("{file}", file) for word in words)


def in_authors_terms(output: str, bot: Bot) -> str:
    """What a compiler or the bot printed, with the name that its author gave the file."""
    if not (bot.language and bot.copy):
        return output
    built, own = _names(bot)[0], authors_name(bot)
    return re.sub(rf"(?<![\w.-]){re.escape(built)}(?!\w)", lambda _: own, output)


def _save_as_utf8(source: Path) -> None:
    """Most compilers read nothing else, and javac refuses even a byte order mark."""
    saved = source.read_bytes()
    if (clean := decode(saved).encode()) != saved:
        source.unlink()  # it may be read-only
        source.write_bytes(clean)


def _names(bot: Bot) -> tuple[str, str]:
    """That of the file which is built, and that of the class which is run."""
    source, kit = source_in(bot), BUILT_IN.get(bot.language)
    name, main = source.name, source.stem
    is_odd = "{file}" in bot.build and not _PLAIN.fullmatch(name)
    if kit and (is_odd or source.suffix != source.suffix.lower()):
        name = kit.file
    if bot.language == "java" or any("{class}" in word for word in bot.command):
        public, runs = _java_classes(source)
        main = runs or main
        if public and not (kit and f"{public}.java" in kit.library):
            name = f"{public}.java"
    return name, main


def _java_classes(source: Path) -> tuple[str, str]:
    """Its public class, and the full name of the class that has `main`. Either may be ""."""
    if source.is_symlink() or not source.is_file():
        return "", ""
    with source.open("rb") as file:
        code = _NOT_JAVA_CODE.sub(" ", file.read(_MOST_JAVA).decode(errors="replace"))
    words = re.findall(r"[\w$.]{1,200}|[{};]", code)
    package = public = current = ""
    depth, is_public, mains = 0, False, []
    for word, following in pairwise(words):
        if word in "{};":
            depth, is_public = depth + (word == "{") - (word == "}"), False
        elif depth == 1 and (word, following) == ("void", "main"):
            mains.append(current)
        elif depth == 0 and word == "public":
            is_public = True
        elif depth == 0 and word == "package":
            package = f"{following}."
        elif depth == 0 and word in _JAVA_TYPES and following.replace("$", "_").isidentifier():
            current, public = following, public or following * is_public
    runs = public if public in mains or not mains else mains[0]
    return public, runs and package + runs
