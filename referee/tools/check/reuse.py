"""Tests the promise of a bot that offers `reuse`: a `hello` starts it afresh."""

from collections.abc import Callable

from referee.game.faults import Fault
from referee.game.rules import Rules
from referee.host.limits import Limits
from referee.host.player import Player
from referee.tools.check.matches import Notes, short_match

_WITHDRAW = "Or leave reuse out of ready, to be started for each match."


async def keeps_promise(
    sit: Callable[[], Player], rules: Rules, limits: Limits
) -> tuple[Fault | None, str]:
    """With a note on what was shown. The second match is from another seat, with another seed."""

    async def moves_of(player: Player, number: int) -> list[str] | Fault:
        notes = Notes()
        return await short_match(player, rules, limits, number, notes) or notes.moves

    first, second = sit(), sit()
    first.may_be_kept = True
    if isinstance(fault := await moves_of(first, 0), Fault):
        return fault, ""
    if not first.may_be_kept:
        return None, "it would not be kept, since it holds half of memory_mb"
    second.parked = first.release()
    kept = await moves_of(second, 1)
    if second.starts:
        cause = 'After a bye with "reuse": true, read on, and answer the next hello. ' + _WITHDRAW
        return Fault("protocol", "did not stay for a second match", cause=cause), ""
    advice = f"On each hello, forget all that the last match left. {_WITHDRAW}"
    if isinstance(kept, Fault):
        kept.cause = f"This was the second match of one process. {advice}"
        return kept, ""
    fresh = await moves_of(sit(), 1)
    if kept == fresh:
        return None, f"the same {len(kept)} moves as a fresh process"
    if fresh != await moves_of(sit(), 1):
        return None, "its moves were not compared, since they differ from run to run"
    return Fault("protocol", "played its second match unlike a fresh process", cause=advice), ""
