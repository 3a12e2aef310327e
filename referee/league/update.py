"""Brings a league into line with its tournament file and its bots' files.

`update` surveys them, admits what is new or changed, applies the changes, and plays. A site does
the same in two steps: the staff apply a `proposal` at once, and its runner calls `check_bots`.
"""

import tarfile
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from referee.bots.versions.files import TooLarge, walk
from referee.errors import BadInput, CannotContinue, Stopped
from referee.league.admission import discard_unused
from referee.league.apply import apply, foresee, has_effect
from referee.league.changes import (
    Change,
    Enter,
    PutSettings,
    Remove,
    SetStatus,
    Settle,
    SetUnchecked,
    StartAfresh,
)
from referee.league.context import Context, Unwatched
from referee.league.lineup import Lineup
from referee.league.play import play
from referee.league.survey import HandIn, Survey, settings_now, stored_settings
from referee.league.trying import check_upload
from referee.results.settling import further_play, league_to_settle
from referee.schedule.plan import Entry, Settling
from referee.schedule.settings import Settings
from referee.store import files
from referee.store.events import LeagueEvent
from referee.store.private import PrivateFolder
from referee.store.reader import Results, open_results, read_present
from referee.store.writer import open_writer
