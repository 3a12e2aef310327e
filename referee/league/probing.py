"""Finds out whether a language works here, by building its kit and playing it."""

import subprocess

from msgspec import Struct
from msgspec.structs import replace

from referee.bots import folders, manifest
from referee.bots.build import preparing
from referee.bots.languages import Language, starter
from referee.bots.startup_check import StartupCheck, started
from referee.errors import BadInput
from referee.host import toolchains
from referee.host.launch import Program, launch
from referee.host.sandbox import handing_over
from referee.league.context import Watcher
from referee.league.upload_check import faults_in_test_hands
from referee.schedule.settings import Settings

_VERSION_SECONDS = 60


class Probe(Struct, frozen=True):
    name: str
    extensions: tuple[str, ...]
    version: str  # as its toolchain gives it, or ""
    works: bool
    reason: str  # why it does not work and what to install, for the organiser, or ""


def probe(settings: Settings, language: Language) -> Probe:
    """In the settings' sandbox, and in this process.

    A language that a tournament file adds has no kit, so it works if its programs are there.
    """
    version = ""
    if missing := [one for one in language.programs if not _is_found(one, settings)]:
        reason = f"{missing[0]} was not found; install {language.install or 'it'}"
        if real := toolchains.find(missing[0]):
            reason = (
                f"{missing[0]} is at {real}, which the sandbox does not show; "
                "list its toolchain's folder in sandbox_read"
            )
    else:
        version = _version(language, settings)
        reason = _why_the_kit_fails(language, settings) if language.file else ""
    return Probe(language.name, language.extensions, version, not reason, reason)


def with_working_sandbox(settings: Settings, watcher: Watcher) -> Settings:
    """Kits are our own code, so they need a sandbox only if one was asked for."""
    try:
        if settings.sandbox:
            settings.sandbox.require()
    except BadInput:
        if settings.sandbox_asked:
            raise
        watcher.notice("The sandbox does not work here, so the kits are tested outside it.")
        return replace(settings, sandbox=None)
    return settings


def _is_found(program: str, settings: Settings) -> bool:
    if not settings.sandbox:
        return toolchains.find(program) is not None
    return _output(("sh", "-c", 'command -v "$0"', program), settings) is not None


def _version(language: Language, settings: Settings) -> str:
    # Programs differ in which of these they know.
    guesses = [(one, option) for one in language.programs[:1] for option in ("--version", "-v")]
    for words in [language.version] if language.version else guesses:
        if said := _output(words, settings):
            lines = (line for line in said.splitlines() if any(map(str.isdigit, line)))
            return next(lines, "").strip()[:200]
    return ""


def _output(words: tuple[str, ...], settings: Settings) -> str | None:
    """None if the command fails."""
    with folders.scratch() as empty:
        how = launch(Program(words, empty), settings.limits, settings.sandbox, building=True)
        with handing_over(how.argv) as (argv, descriptors):
            try:
                done = subprocess.run(
                    argv,
                    cwd=how.folder,
                    env=how.env,
                    pass_fds=descriptors,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=_VERSION_SECONDS,
                )
            except (OSError, subprocess.TimeoutExpired):
                return None
    return None if done.returncode else (done.stdout + done.stderr).decode(errors="replace")


def _why_the_kit_fails(language: Language, settings: Settings) -> str:
    with folders.scratch() as aside:
        file = (aside / language.file).with_suffix(language.extensions[0])
        file.write_text(starter(language), encoding="utf-8")
        kit = manifest.from_script(file, settings.intake.languages)
        with preparing(kit, settings.limits, settings.sandbox) as (bot, fault):
            check = StartupCheck([bot], settings.rules, settings.limits, settings.sandbox)
            found = started(bot, fault, check)
            if isinstance(found, manifest.Excluded):
                refusal: manifest.Excluded | None = found
            else:
                faulted = faults_in_test_hands(found, settings)
                refusal = faulted.report if faulted and faulted.too_often else None
    if not refusal:
        return ""
    said = next((line.strip()[:200] for line in refusal.output.splitlines() if line.strip()), "")
    needs = f"; it needs {language.install}" if language.install else ""
    return f"its kit fails: {refusal.reason}" + f" ({said})" * bool(said) + needs
