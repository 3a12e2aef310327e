"""Reads a time that a person typed, and writes one with its zone."""

import re
from datetime import UTC, datetime, timezone

from referee.errors import BadInput

_EXAMPLE = 'write "2027-03-01 17:00", or with a zone, 2027-03-01T17:00Z'
_EARLIEST_YEAR = 1970  # a browser's field turns a year typed as 27 into 0027
_DAY = r"(?P<day>\d{4}-?(?:\d\d-?\d\d|W\d\d-?\d))"
_CLOCK = r"(?P<clock>\d\d(?::?\d\d(?::?\d\d(?:[.,]\d+)?)?)?)"
_ZONE = r" ?(?P<zone>Z|UTC|[+-]\d\d(?::?[0-5]\d){0,2})?"


def read_time(given: str) -> datetime:
    """It keeps its offset, so that it can be said back as it was typed.

    Without a zone, it is taken to be in this machine's.
    """
    text = " ".join(given.upper().split())
    if re.fullmatch(_DAY + _ZONE, text):
        raise BadInput(f"{text} could mean that day's start or its end; {_EXAMPLE}")
    not_a_time = BadInput(f"{given!r:.60} is not a time; {_EXAMPLE}")
    # `fromisoformat` alone would read 17.30 as 0.3 s past 17:00.
    if not (parts := re.fullmatch(rf"{_DAY}[^\dZ+-] ?{_CLOCK}{_ZONE}", text)):
        raise not_a_time
    if int(year := text[:4]) < _EARLIEST_YEAR:
        raise BadInput(f"the year {year} must be a slip; give the whole year, as in 2027")
    zone = (parts["zone"] or "").replace("UTC", "Z")
    try:
        written = datetime.fromisoformat(f"{parts['day']}T{parts['clock']}{zone}")
        first, second = (
            datetime.fromtimestamp(written.replace(fold=fold).timestamp(), UTC) for fold in (0, 1)
        )
        one, other = first.astimezone(), second.astimezone()
    except (ValueError, OverflowError, OSError):
        raise not_a_time from None
    if first > second:
        raise BadInput(f"{text} does not exist here, since the clocks skip it; choose another time")
    if first < second:
        both = f"{one.isoformat()} or {other.isoformat()}"
        raise BadInput(f"{text} comes twice here, since the clocks go back; write {both}")
    return written if written.tzinfo else one


def read_deadline(given: str) -> datetime | None:
    return None if given.strip().lower() == "none" else read_time(given)


def with_zone(time: datetime) -> str:
    """At its own offset. If that is this machine's, it is named, as in 17:00 CET (UTC+01:00)."""
    local, offset = time.astimezone(), time.utcoffset()
    assert offset is not None
    clock, zone = f"{time:%Y-%m-%d %H:%M:%S}".removesuffix(":00"), timezone(offset).tzname(None)
    if local.utcoffset() == offset and local.tzname() != zone:
        return f"{clock} {local:%Z} ({zone})"
    return f"{clock} {zone}"
