"""Which languages the site offers, going by the runner's tests of them."""

import os
from collections.abc import Iterable
from typing import Any, BinaryIO, NamedTuple

from pygments.lexers import TextLexer, find_lexer_class_for_filename
from starlette.exceptions import HTTPException

from referee.bots.archives.names import archive_stem, stored_name
from referee.bots.languages import EDITORS_STARTER, Language, language_of, languages_of, starter
from referee.league.probing import Probe
from referee.schedule.settings import Settings


class SiteLanguage(NamedTuple):
    language: Language
    probe: Probe | None  # None until it has been tested

    @property
    def works(self) -> bool:
        return bool(self.probe and self.probe.works)

    @property
    def taken(self) -> bool:
        """One that is still to be tested is taken, so that a restart turns nobody away."""
        return self.probe is None or self.probe.works

    @property
    def version(self) -> str:
        return (self.probe and self.probe.version) or ""


class SiteLanguages:
    def __init__(self, settings: Settings, probes: Iterable[Probe], tested: bool) -> None:
        """A site that takes no uploads runs no entrant's code, so it has none `tested`."""
        self._table, self._tested = languages_of(settings), tested
        by_name = {probe.name: probe for probe in probes}
        self.all = [SiteLanguage(one, by_name.get(name)) for name, one in self._table.items()]

    @property
    def working(self) -> list[SiteLanguage]:
        return [one for one in self.all if one.works]

    @property
    def untested(self) -> list[SiteLanguage]:
        return [one for one in self.all if self._tested and not one.probe]

    @property
    def kits(self) -> list[Language]:
        shown = self.working if self._tested else self.all
        return [one.language for one in shown if one.language.file]

    def as_json(self) -> list[dict[str, Any]]:
        return [
            {
                "name": one.language.name,
                "extensions": one.language.extensions,
                "version": one.version,
                "works": True,
            }
            for one in self.working
        ]

    def for_editor(self) -> list[dict[str, Any]]:
        """Those that are not offered too, since a draft may have been written in one."""
        return [
            {
                "name": one.language.name,
                "title": one.language.title,
                "extensions": one.language.extensions,
                "version": one.version,
                "offered": one.taken,
                **_first_draft(one.language),
            }
            for one in self.all
        ]

    def require(self, label: str, contents: BinaryIO) -> None:
        """Refuses a source file that the site cannot run. Anything else is left to its check."""
        name = stored_name(label, contents)
        if archive_stem(name) is not None:
            return
        taken = [one.language for one in self.all if one.taken]
        if language := language_of(name, self._table):
            lacked = "" if language in taken else language.title
        elif _starts_as_script(contents) or not _is_source(label):
            lacked = ""
        else:
            lacked = f"{os.path.splitext(label)[1]} files"
        if lacked:
            has = ", ".join(f"{one.title} ({', '.join(one.extensions)})" for one in taken)
            raise HTTPException(400, f"This site cannot run {lacked}. It has {has or 'none yet'}.")


def _first_draft(language: Language) -> dict[str, str]:
    if language.name == "python":
        return {"file": "mybot.py", "starter": EDITORS_STARTER.read_text(encoding="utf-8")}
    return {"file": language.file or f"bot{language.extensions[0]}", "starter": starter(language)}


def _starts_as_script(contents: BinaryIO) -> bool:
    place = contents.tell()
    start = contents.read(2)
    contents.seek(place)
    return start == b"#!"


def _is_source(label: str) -> bool:
    extension = os.path.splitext(label)[1].lower()
    return find_lexer_class_for_filename(f"bot{extension}") not in (None, TextLexer)
