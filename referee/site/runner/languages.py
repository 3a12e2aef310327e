"""Tests the league's languages in the background, one at a time.

A test that passed is kept in the user's cache, by toolchain and kit, so a restart builds no kit
again. One that failed is not kept, and is made again now and then.
"""

import os
import shutil
import sys
from contextlib import suppress
from functools import partial
from hashlib import sha256
from math import inf
from pathlib import Path
from time import monotonic

import msgspec

from referee import __version__
from referee.bots.languages import Language, languages_of, stamp_of, starter
from referee.bots.requirements.installing import cache_folder
from referee.host import toolchains
from referee.league import match
from referee.league.pool import Pool
from referee.league.probing import Probe, probe
from referee.schedule.settings import Settings
from referee.site.runner.chores import Attempt, Chore, Chores

_SUBJECT = "languages"
_TROUBLE = "the languages could not be tested, and the site will keep trying"
_NICENESS = 10
_LOOK_SECONDS = 60  # between looks for a toolchain that has come, gone or changed
_RETRY_SECONDS = 600


class LanguageTests:
    """It has a pool of its own, since a worker can never take back its low priority."""

    def __init__(self, path: Path, pool: Pool) -> None:
        self._path, self._pool, self._chores = path, pool, Chores(pool)
        self._settings: Settings | None = None
        self._found: dict[str, Probe] = {}
        self._to_test: list[Language] = []
        self._doubted: Language | None = None  # it has just failed at low priority
        self._failed_at: dict[str, float] = {}
        self._look_at = -inf

    @property
    def probes(self) -> list[Probe]:
        return list(self._found.values())

    def troubles(self) -> dict[str, str]:
        return self._chores.troubles()

    def step(self, settings: Settings) -> None:
        chores = self._chores
        for done in self._pool.finished(0):
            chores.take(done)
        self._pool.retire_idle(match.finish)
        chores.stop_overdue()
        if settings != self._settings:
            self.stop()
            self._settings, self._look_at, self._doubted = settings, -inf, None
            self._failed_at.clear()
        looks = monotonic() >= self._look_at
        if not ((looks or self._to_test) and chores.is_due(_SUBJECT)):
            return
        located = settings.located(self._path)
        if looks:
            chores.start(Chore(_SUBJECT, partial(_known, located), _TROUBLE, self._looked))
        else:
            language = self._to_test[0]
            work = partial(_test, located, language, 0 if language == self._doubted else _NICENESS)
            chores.start(Chore(_SUBJECT, work, _TROUBLE, partial(self._tested, language)))

    def stop(self) -> None:
        if _SUBJECT in self._chores.running:
            self._chores.stop(_SUBJECT)

    def _looked(self, attempt: Attempt) -> None:
        if attempt.failure is not None:
            return
        assert self._settings
        now, known, table = monotonic(), attempt.result, languages_of(self._settings)
        failed = {name: self._found[name] for name in self._failed_at if name not in known}
        self._failed_at = {name: self._failed_at[name] for name in failed}
        self._found, self._look_at = known | failed, now + _LOOK_SECONDS
        self._to_test = [
            language
            for name, language in table.items()
            if name not in known and now > self._failed_at.get(name, -inf) + _RETRY_SECONDS
        ]

    def _tested(self, language: Language, attempt: Attempt) -> None:
        if attempt.failure is not None:
            self._to_test.append(self._to_test.pop(0))  # so that it holds up no other
            return
        found, name = attempt.result, language.name
        if not (found.works or language == self._doubted or name in self._failed_at):
            # A busy league can starve a test, and that must not turn anybody's upload away.
            self._doubted = language
            return
        self._to_test.pop(0)
        self._found[name], self._doubted = found, None
        if found.works:
            self._failed_at.pop(name, None)
        else:
            self._failed_at[name] = monotonic()


def _known(settings: Settings) -> dict[str, Probe]:
    """The answers that take no build: those that are kept, and those with nothing to build with."""
    known = {}
    for name, language in languages_of(settings).items():
        if not all(_programs(settings, language)):
            known[name] = probe(settings, language)
        else:
            with suppress(OSError, msgspec.DecodeError):
                kept = _kept(settings, language).read_bytes()
                known[name] = msgspec.json.decode(kept, type=Probe)
    return known


def _test(settings: Settings, language: Language, niceness: int) -> Probe:
    os.nice(niceness)
    file, found = _kept(settings, language), probe(settings, language)
    if found.works:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(msgspec.json.encode(found))
    elif settings.sandbox:
        settings.sandbox.require()  # its trouble says nothing of this language
    return found


def _programs(settings: Settings, language: Language) -> list[str]:
    """A stamp of each that a bot would run, or "" for one that is missing."""
    path = settings.sandbox.env()["PATH"] if settings.sandbox else toolchains.search_path()
    found = (shutil.which(program, path=path) for program in language.programs)
    return [toolchains.stamp(program) if program else "" for program in found]


def _kept(settings: Settings, language: Language) -> Path:
    kit = stamp_of(language), starter(language), sys.version, __version__
    key = sha256(ascii((kit, _programs(settings, language), settings.limits.memory_mb)).encode())
    return cache_folder() / "languages" / f"{key.hexdigest()}.json"
