"""A trial's two jobs for the runner's workers, which leave its answer so far in its folder.

Trouble that is the site's is raised.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import msgspec

from referee.bots import folders, samples
from referee.bots.copies import kept_builds_of
from referee.bots.likeness import sample_digests
from referee.bots.manifest import Bot, Excluded
from referee.bots.sources import in_authors_terms
from referee.display.pages.paths import PathHider
from referee.errors import BadInput, CannotContinue
from referee.host.sandbox import Sandbox
from referee.host.slips import error_line
from referee.league.admission import intact
from referee.league.context import Context, Unwatched
from referee.league.trying import TRIED, admitted
from referee.schedule.settings import Settings
from referee.site.trials import challenges, opponents
from referee.site.trials.answer import (
    ANSWER_FILE,
    CROWDED,
    FULL,
    HANDS_FILE,
    Budget,
    PlayedTrial,
    TrialAnswer,
    TrialHands,
    answer_of,
    picks_of,
    refusal_answer,
    with_hands,
)
from referee.site.trials.challenges import UNNAMED, CalledOff
from referee.site.trials.playing import DidNotStart, new_trial, play_first_hands, play_long_run
from referee.store.private import PrivateFolder, Trial
from referee.store.private.trials import Rival
from referee.store.reader import open_results, read_present


@dataclass
class BegunTrial:
    """What the first job hands to the second. A trial that loses it is begun again."""

    private: PrivateFolder
    trial: Trial
    played: PlayedTrial
    hands: TrialHands
    hide: PathHider

    def tell(self, played: PlayedTrial) -> None:
        trial, faults, sandbox = self.trial, played.tryout.faults, played.plan.settings.sandbox
        _require_open(self.private, trial)
        if sandbox and any(fault.kind == "start" for fault in faults):
            sandbox.require()
        folder, picks = self.private.folder / trial.folder, picks_of(played)
        # The hands come first, so that no answer points to one that is not there.
        if picks != self.hands.picks[: len(picks)]:
            self.hands = with_hands(self.hands, picks, played, self.hide)
            _write(folder / HANDS_FILE, self.hands)
        line = None
        if faults:
            stderr = in_authors_terms(faults[0].stderr, played.tryout.bots[TRIED])
            line = error_line(stderr, Path(trial.file).name)
        answer = answer_of(played, self.hide, line)
        answer.watch = [
            {"label": pick.label, "url": f"trials/{trial.id}/hands/{pick.hand}"} for pick in picks
        ]
        _write(folder / ANSWER_FILE, answer)
        if played.ending:
            self.private.trials.end_trial(trial, "answered")


def warm_up() -> None:
    """For the process that forks the workers, so that none has to work these out again."""
    sample_digests()
    opponents.python_samples()
    Sandbox().readable()


def begin_trial(private: PrivateFolder, trial: Trial, place: int) -> BegunTrial | None:
    """Builds its bots and plays its first hands. Returns None if that was the end of it."""
    with _ending_if_called_off(private, trial):
        _require_open(private, trial)
        return _begin(private, trial, place)
    return None


def _begin(private: PrivateFolder, trial: Trial, place: int) -> BegunTrial | None:
    with open_results(private.results) as results:
        league, hide = results.plan.settings.located(results.path), PathHider(results)
        baselines = opponents.baselines(results)
    if not league.sandbox:
        raise CannotContinue("the league is not sandboxed")
    folder = private.folder / trial.folder
    file = folder / trial.file
    # No file has this name. It only keeps the trial's copies apart from the league's, in a folder
    # that goes when the trial ends.
    own = Context(Path(mkdtemp(prefix=folders.SCRATCH, dir=folder), "trial"), Unwatched())
    tried = admitted(own, league, file, "your bot", kept_builds_of(trial.name, private.results))
    if isinstance(tried, Excluded):
        answer = refusal_answer(tried, hide)
        answer.line = error_line(tried.output, file.name) or tried.line
        _write(folder / ANSWER_FILE, answer)
        private.trials.end_trial(trial, "answered")
        return None
    opponent: Bot | None
    if isinstance(trial.against, Rival):
        opponent = challenges.bot_of(private.results, trial.against)
    elif baseline := baselines.get(trial.against):
        opponent = intact(baseline, league, private.results)
    else:
        opponent = _other_opponent(own, league, private, trial)
    if not opponent and trial.against == opponents.MINE:
        raise DidNotStart("its entrant's playing version failed the start-up check")
    if not opponent:
        raise CannotContinue(f"its opponent, {trial.against}, cannot play")
    # The hands that it showed before a restart keep their addresses.
    hands = TrialHands(league.rules, [], {})
    with suppress(FileNotFoundError, msgspec.DecodeError):
        hands = msgspec.json.decode((folder / HANDS_FILE).read_bytes(), type=TrialHands)
    first_match = max((pick.hand.match + 1 for pick in hands.picks), default=0)
    played = new_trial(league, tried, opponent, first_match)
    begun = BegunTrial(private, trial, played, hands, hide)
    with _on_one_core(place, league.pin):
        play_first_hands(played, begun.tell)
    begun.tell(played)
    return None if played.ending else begun


def finish_trial(begun: BegunTrial, place: int, crowded: bool, crowd: int) -> None:
    """It is kept short if the site is `crowded`, or once more entrants than `crowd` have trials."""

    def budget_now() -> Budget:
        nonlocal crowded
        crowded = crowded or begun.private.trials.entrants_waiting() > crowd
        return CROWDED if crowded else FULL

    with _ending_if_called_off(begun.private, begun.trial):
        with _on_one_core(place, begun.played.plan.settings.pin):
            play_long_run(begun.played, budget_now, begun.tell)
        begun.tell(begun.played)


def _require_open(private: PrivateFolder, trial: Trial) -> None:
    if isinstance(rival := trial.against, Rival) and (
        why := challenges.why_called_off(read_present(private.results), rival)
    ):
        raise CalledOff(why)


@contextmanager
def _ending_if_called_off(private: PrivateFolder, trial: Trial) -> Iterator[None]:
    """What an entrant's bot does as the opponent is no trouble of the site's."""
    try:
        yield
    except (BadInput, CannotContinue, OSError) as error:
        if not (why := _why_called_off(private.results, trial, error)):
            raise
        _write(private.folder / trial.folder / ANSWER_FILE, TrialAnswer("failed", why, reason=why))
        private.trials.end_trial(trial, "answered")


def _why_called_off(path: Path, trial: Trial, error: Exception) -> str:
    """It is empty if the trouble is the site's."""
    if isinstance(error, CalledOff):
        return str(error)
    league = read_present(path)
    if isinstance(trial.against, Rival):
        # A rival that is forgotten loses its files in mid-play, which can fail in any way.
        if why := challenges.why_called_off(league, trial.against):
            return why
    elif trial.against != opponents.MINE:
        return ""
    if not isinstance(error, DidNotStart):
        return ""
    if sandbox := league.settings.located(path).sandbox:
        sandbox.require()
    who = "Your playing version" if trial.against == opponents.MINE else UNNAMED
    return f"{who} did not start, which is no fault of the bot that you tried."


def _write(file: Path, contents: object) -> None:
    """In one step, since the web process may be reading it."""
    new = file.with_suffix(".new")
    new.write_bytes(msgspec.json.encode(contents))
    new.replace(file)


def _other_opponent(
    context: Context, league: Settings, private: PrivateFolder, trial: Trial
) -> Bot | None:
    if trial.against == opponents.MINE:
        # From a copy of its own, since the league's goes when a newer version is handed in.
        file = private.uploads.path_of(opponents.playing_upload(private, trial.name))
        mine = admitted(context, league, file, "your playing version")
        return mine if isinstance(mine, Bot) else None
    if isinstance(trial.against, str) and trial.against in opponents.python_samples():
        return samples.sample(trial.against.partition(":")[2])
    return None


@contextmanager
def _on_one_core(place: int, wanted: bool) -> Iterator[None]:
    """A turn passes sooner on one core. It claims none, since the league wants them all."""
    every = sorted(os.sched_getaffinity(0), reverse=True)
    with suppress(OSError):
        os.sched_setaffinity(0, [every[place % len(every)]] if wanted else every)
    try:
        yield
    finally:
        with suppress(OSError):
            os.sched_setaffinity(0, every)
