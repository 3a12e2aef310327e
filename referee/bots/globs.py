"""Which of the files that globs matched are entries, and under what names."""

import os
import re
import unicodedata
from pathlib import Path

from referee.bots.archives import layout
from referee.bots.archives.names import archive_stem, hidden_txt, is_archive
from referee.bots.languages import has_shebang, is_library, language_of, with_added
from referee.bots.manifest import Intake

NOT_A_BOT = "neither a folder nor a source file"
NEEDS_UPLOADS = "an archive, which a glob takes only with uploads = true or --uploads"
LITTER = "left by a system or a tool"
SCRIPT_NEEDS_UPLOADS = "a #! script, which a glob takes only with uploads = true or --uploads"
_LIBRARY = "a kit's library"
_NOT_AN_UPLOAD = "not a folder, source file, .zip, .tar.gz or .tgz; hand in one of those"


def why_not_a_bot(path: Path, intake: Intake) -> str:
    if layout.is_litter(path.name) or path.parent.name == "__MACOSX":
        return LITTER
    if is_archive(path):
        return "" if intake.uploads else NEEDS_UPLOADS
    if os.path.isdir(path):
        return ""
    if language_of(path.name, with_added(intake.languages)):
        return _LIBRARY if is_library(path.name) else ""
    if advice := hidden_txt(path.name):
        return advice
    if has_shebang(path):
        return "" if intake.uploads else SCRIPT_NEEDS_UPLOADS
    return _NOT_AN_UPLOAD if intake.uploads else NOT_A_BOT


def stem_of(path: Path) -> str:
    if is_archive(path):
        return _composed(archive_stem(path.name) or path.stem)
    return path.name if os.path.isdir(path) else path.stem


def name_of(path: Path, intake: Intake) -> str:
    """One in which the pattern finds nothing keeps its whole name."""
    stem = stem_of(path)
    for name in (stem, path.name) if intake.name_pattern else ():
        if (found := re.search(intake.name_pattern, _composed(name))) and found[0]:
            return found[0]
    return stem


def passed_over(paths: list[Path], intake: Intake) -> dict[Path, str]:
    """Those that are not entries, each with the reason."""
    reasons = {path: why for path in paths if (why := why_not_a_bot(path, intake))}
    paths = [path for path in dict.fromkeys(paths) if path not in reasons]
    unpacked = {_composed(stem_of(path)): path for path in paths if not is_archive(path)}
    for path in filter(is_archive, paths):
        if other := unpacked.get(stem_of(path)):
            reasons[path] = f"{other.name} has the same name, and is taken instead"
    newest: dict[str, Path] = {}
    for path in sorted(paths, key=_age, reverse=True) if intake.name_pattern else ():
        if (
            path not in reasons
            and (taken := newest.setdefault(name_of(path, intake), path)) != path
        ):
            reasons[path] = f"{taken.name} is newer, and is taken instead"
    return reasons


def _age(path: Path) -> tuple[int, str]:
    try:
        return path.stat().st_mtime_ns, path.name
    except OSError:
        return 0, path.name


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
