"""The referee's own msgpack encoder, against the one that bots are given."""

import pytest
from msgspec.structs import asdict

from referee.game.match import Ask, Deals, Match
from referee.game.presets import PRESETS, resolve
from referee.host.limits import Limits
from referee.host.link import _encode_msgpack
from referee.protocol import ENCODERS


@pytest.mark.parametrize("preset", PRESETS)
def test_both_encoders_give_the_same_bytes_for_a_whole_match(preset):
    match = Match(resolve(preset, None, {"hands": 2}), asdict(Limits()), Deals.casual("1"))
    usual = ENCODERS["msgpack"]
    assert _encode_msgpack(match.hello(0)) == usual(match.hello(0))
    for step in match.steps():
        if type(step) is Ask:
            turn = match.turn(70_000)
            assert _encode_msgpack(turn) == usual(turn)
            match.answer(turn["legal"][0])
    assert _encode_msgpack(match.bye(0)) == usual(match.bye(0))
