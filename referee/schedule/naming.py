"""The names that a run gets when the organiser gives it none."""

from collections.abc import Sequence


def league_name(bots: Sequence[str]) -> str:
    return " v ".join(bots) if 0 < len(bots) <= 4 else f"League of {len(bots)}"


def gauntlet_name(field: Sequence[str]) -> str:
    return f"Gauntlet against {', '.join(field) if len(field) <= 3 else f'{len(field)} bots'}"
