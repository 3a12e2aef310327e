"""Which of the files that globs matched are entries, and under what names."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from referee.bots import manifest
from referee.bots.archives import layout
from referee.bots.archives.names import archive_stem, hidden_txt, is_archive
from referee.bots.languages import has_shebang, is_library, language_of, with_added
from referee.bots.manifest import Intake
from referee.errors import BadInput

NOT_A_BOT = "neither a folder nor a source file"
NEEDS_UPLOADS = "an archive, and this tournament does not take uploads"
LITTER = "left by a system or a tool"
SCRIPT_NEEDS_UPLOADS = "a #! script, and this tournament does not take uploads"
_LIBRARY = "a kit's library"
_NOT_AN_UPLOAD = "not a folder, source file, .zip, .tar.gz or .tgz; hand in one of those"
# Moodle and Brightspace make such a folder for each student, who names the files inside it.
_STUDENTS_FOLDER = re.compile(r"_\d+_assignsubmission_|^\d+-\d+ - ")
_SAME_MOMENT = 2  # seconds. A zip's times are no finer, and files unpacked together are as close
_GUESSES_NAMED = 10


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


class Matches:
    """All that the globs matched. For those that are `nested`, they matched the folder too."""

    def __init__(self, paths: list[Path], nested: Collection[Path], intake: Intake) -> None:
        self._paths, self._nested, self._intake = [*dict.fromkeys(paths)], nested, intake

    def label(self, path: Path) -> str:
        return f"{path.parent.name}/{path.name}" if path in self._nested else path.name

    def name_of(self, path: Path) -> str:
        """One in which the pattern finds nothing keeps its whole name."""
        if not (pattern := self._intake.name_pattern):
            return stem_of(path)
        named = path.parent if self._goes_by_folder(path) else path
        for name in (stem_of(named), named.name):
            if found := re.search(pattern, _composed(name)):
                parts = found.groupdict().values() or [found[0]]
                if picked := "_".join(filter(None, parts)):
                    return picked
        return stem_of(named)

    def passed_over(self) -> dict[Path, str]:
        """Those that are not entries, each with the reason. It refuses to guess between two."""
        reasons = {path: why for path in self._paths if (why := why_not_a_bot(path, self._intake))}
        reasons |= self._also_unpacked([path for path in self._paths if path not in reasons])
        by_name = defaultdict(list)
        for path in self._paths if self._intake.name_pattern else ():
            if path not in reasons:
                by_name[self.name_of(path)].append(path)
        guesses = []
        for name, paths in by_name.items():
            if len(paths) == 1:
                continue
            bots = [path for path in paths if not self._holds_no_bot(path)]
            times = {path: self._modified(path) for path in bots or paths}
            taken = max(times, key=times.__getitem__)
            unsure = [path for path in bots if self._could_be_meant(path, taken, times)]
            if len(unsure) > 1:
                guesses.append(f"{' and '.join(map(self.label, unsure))} are each named {name}")
            for path in paths:
                why = "is newer" if path in times else "holds a bot"
                if path != taken:
                    reasons[path] = f"{self.label(taken)} {why}, and is taken instead"
        if guesses:
            raise BadInput(_refusal(guesses))
        return reasons

    def _goes_by_folder(self, path: Path) -> bool:
        """Whether its folder says whose it is, and its own name does not."""
        is_anyones = layout.is_main(stem_of(path)) or _STUDENTS_FOLDER.search(path.parent.name)
        return path in self._nested and bool(is_anyones)

    def _also_unpacked(self, paths: list[Path]) -> dict[Path, str]:
        loose = {(p.parent, _composed(stem_of(p))): p for p in paths if not is_archive(p)}
        return {
            path: f"{self.label(other)} has the same name, and is taken instead"
            for path in filter(is_archive, paths)
            if (other := loose.get((path.parent, stem_of(path)))) and not self._holds_no_bot(other)
        }

    def _could_be_meant(self, path: Path, newest: Path, times: dict[Path, float]) -> bool:
        """Two people with a folder each may well give their files one name."""
        apart = path in self._nested and path.parent != newest.parent
        if apart and stem_of(path) == stem_of(newest) and not self._goes_by_folder(path):
            return True
        return times[newest] - times[path] <= _SAME_MOMENT

    def _holds_no_bot(self, path: Path) -> bool:
        """As a note or a report does not. A broken bot is still a bot."""
        try:
            if os.path.isdir(path):
                manifest.from_upload(path, self._intake.languages)
            elif is_archive(path):
                manifest.from_archive(path, "", self._intake.languages)
        except BadInput as error:
            return isinstance(error, layout.NoSource)
        return False

    def _modified(self, path: Path) -> float:
        """A folder goes by its code, since its own time is only when it was unpacked."""
        code, times = [], []
        for folder, inner, files in os.walk(path):
            inner[:] = [name for name in inner if not layout.is_ignored(name)]
            inside = (Path(folder, name) for name in files)
            code += [file for file in inside if not why_not_a_bot(file, self._intake)]
        for file in code or [path]:
            with suppress(OSError):
                times.append(file.stat().st_mtime)
        return max(times, default=0)


def _refusal(guesses: list[str]) -> str:
    named = guesses[:_GUESSES_NAMED]
    if rest := len(guesses) - len(named):
        named.append(f"and so it is for {rest:,} more")
    return (
        f"name_pattern: cannot tell which is to play: {'; '.join(named)}. "
        "If they are different people's, use a pattern that keeps each one's id. "
        "If they are one person's, take away all but the one that is to play."
    )


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
