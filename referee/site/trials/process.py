"""Runs one trial, in a process apart from the server and from the league."""

import os
import traceback
from contextlib import suppress
from pathlib import Path

import msgspec

from referee.bots import folders, samples
from referee.bots.manifest import Bot, Excluded
from referee.bots.references import uploaded
from referee.bots.versions.locations import locate
from referee.display.narration import plain_exit
from referee.display.pages.paths import PathHider
from referee.errors import BadInput, CannotContinue
from referee.host.slips import error_line
from referee.league.admission import admit, intact
from referee.league.context import Context
from referee.league.playing import located
from referee.league.trial import CROWDED, FULL, play_trial, trial_settings
from referee.schedule.settings import Settings
from referee.site.trials import opponents
from referee.site.trials.answer import (
    ANSWER_FILE,
    HANDS_FILE,
    TrialAnswer,
    answer_of,
    as_sentence,
    hands_of,
)
from referee.store.inbox import Inbox
from referee.store.inbox.trials import Trial
from referee.store.reader import open_results


def run_trial(context: Context, number: int, place: int, crowded: bool) -> None:
    """Leaves the answer in the trial's folder, or else prints what kept it from doing so."""
    try:
        _run(context, number, place, crowded)
    except (BadInput, CannotContinue, OSError) as error:
        print(error)
    except Exception:
        print(f"a bug in referee: {traceback.format_exc()}")


def _run(context: Context, number: int, place: int, crowded: bool) -> None:
    with open_results(context.path) as results:
        inbox, league = Inbox(results), located(results.plan, context.path)
        hide, baselines = PathHider(results), opponents.baselines(results)
    if not (trial := inbox.trial(number)):
        return
    if not league.sandbox:
        raise CannotContinue("the league is not sandboxed")
    settings, folder = trial_settings(league), inbox.folder / trial.folder
    file = folder / trial.file
    with folders.scratch(folder) as aside:
        own = context._replace(path=aside / "trial.db")
        tried = _admitted(own, league, file, "your bot")
        if isinstance(tried, Excluded):
            reason, error = hide(tried.reason), f"{tried.reason}\n{tried.output}"
            summary = as_sentence(f"Your bot did not pass the start-up check: {plain_exit(reason)}")
            answer = TrialAnswer("failed", summary, reason=reason, log=hide(tried.output))
        else:
            if version := baselines.get(trial.against):
                opponent = intact(locate(version, context.path), league, context.path)
            else:
                opponent = _other_opponent(own, league, inbox, trial)
            if not opponent:
                raise CannotContinue(f"its opponent, {trial.against}, cannot play")
            if league.pin:
                _keep_to_one_core(place)
            played = play_trial(own, settings, tried, opponent, CROWDED if crowded else FULL)
            if any(fault.kind == "start" for fault in played.faults):
                league.sandbox.require()
            with open_results(own.path) as results:
                hands = hands_of(played, results, hide)
            (folder / HANDS_FILE).write_bytes(msgspec.json.encode(hands))
            answer = answer_of(played, opponent.name, crowded, hide)
            answer.watch = [
                {"label": pick.label, "url": f"trials/{trial.id}/hands/{pick.hand}"}
                for pick in hands.picks
            ]
            error = played.faults[0].stderr if played.faults else ""
    answer.line = error_line(error, file.name)
    (folder / ANSWER_FILE).write_bytes(msgspec.json.encode(answer))


def _admitted(context: Context, settings: Settings, file: Path, name: str) -> Bot | Excluded:
    file.open("rb").close()  # a file that we lost is no fault of theirs
    bot = uploaded(file, name, settings.intake)
    if isinstance(bot, Excluded):
        return bot
    with context.pool(1) as pool:
        (found,) = admit(context, settings, [bot], {}, pool)
    return found.refusal or found.bot


def _other_opponent(context: Context, league: Settings, inbox: Inbox, trial: Trial) -> Bot | None:
    if trial.against == opponents.MINE:
        # From a copy of its own, since the league's goes when a newer version is handed in.
        file = inbox.path_of(opponents.playing_upload(inbox, trial.name))
        mine = _admitted(context, league, file, "your playing version")
        return mine if isinstance(mine, Bot) else None
    if trial.against in opponents.python_samples():
        return samples.sample(trial.against.partition(":")[2])
    return None


def _keep_to_one_core(place: int) -> None:
    """A turn passes sooner on one core, and the league has the others to itself."""
    cores = sorted(os.sched_getaffinity(0), reverse=True)
    with suppress(OSError):
        os.sched_setaffinity(0, {cores[place % len(cores)]})
