import base64
import json
import tracemalloc

import msgpack
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from referee.game.faults import Fault
from referee.host.diagnosis import why_unheard, wrong_reply
from referee.protocol import ENCODERS, MAX_LINE, LineTooLong, Reader, answers, decode

TURN = {"type": "turn", "id": 1, "legal": ["5D", "draw"]}
REPLY = {"id": 1, "move": "5D"}


def heard(wire, *outputs):
    """The messages and the stray lines in some output."""
    messages, strays = [], []
    reader = Reader(wire, strays.append)
    for output in outputs:
        message = reader.read(output)
        while message:
            messages.append(message)
            message = reader.read()
    return messages, strays


@pytest.mark.parametrize("wire", ENCODERS)
def test_a_message_is_the_same_however_it_is_cut_up_or_ended(wire):
    line = ENCODERS[wire](REPLY)
    assert heard(wire, line, line + line, line[:-1] + b"\r\n") == ([REPLY] * 4, [])
    assert heard(wire, line, *(bytes([byte]) for byte in line)) == ([REPLY] * 2, [])
    assert heard(wire, line, b"?", line) == ([REPLY], [b"?" + line[:-1]])


@pytest.mark.parametrize("wire", ENCODERS)
@pytest.mark.parametrize("value", [7, "id", ["id"], {}, {"debug": 1}, None])
def test_a_line_that_is_not_a_map_with_a_known_key_is_stray(wire, value):
    line = ENCODERS[wire](value)
    assert heard(wire, line, line) == ([], [line[:-1]] * 2)


def test_true_is_not_the_id_one():
    assert answers(REPLY, TURN)
    assert not any(answers({"id": number, "move": "5D"}, TURN) for number in (True, 1.0, "1"))


def test_a_line_may_be_one_mebibyte_and_no_more():
    assert heard("json", b" " * MAX_LINE, b"\n")[0] == []
    for ending in (b" ", b" \n"):
        with pytest.raises(LineTooLong):
            heard("json", b" " * MAX_LINE, ending)


def test_nested_headers_allocate_next_to_nothing():
    line = base64.b64encode(b"\xdd\x00\x01\x00\x00" * 100_000)
    tracemalloc.start()
    assert decode("msgpack", line) is None
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * len(line)


@pytest.mark.parametrize("depth", [300, 1000, 100_000])
def test_a_deep_move_is_a_fault_or_a_stray_line(depth):
    packed = b"\x82\xa2id\x01\xa4move" + b"\x91" * depth + b"\x01"
    text = b'{"id":1,"move":' + b"[" * depth + b"]" * depth + b"}"
    for wire, line in (("msgpack", base64.b64encode(packed)), ("json", text)):
        messages, strays = heard(wire, line + b"\n")
        assert strays or wrong_reply(messages[0], TURN).kind == "illegal"


KEYS = st.sampled_from(["id", "move", "type", "x"])
ATOMS = st.sampled_from([None, True, 0, 1, 1.0, 2**63, "5D", "ready", "\x1b[2J", "é", []])
MAPS = st.dictionaries(KEYS, ATOMS | st.dictionaries(KEYS, ATOMS, max_size=1), max_size=3)


@st.composite
def outputs(draw):
    """Real lines, some with bytes spliced in before or after encoding."""
    wire, value, noise = draw(st.sampled_from(list(ENCODERS))), draw(MAPS), draw(st.binary())
    raw = msgpack.packb(value) if wire == "msgpack" else json.dumps(value).encode()
    at, stage = draw(st.integers(0, len(raw))), draw(st.integers(0, 2))
    raw = raw[:at] + noise + raw[at + 1 :] if stage == 1 else raw
    line = base64.b64encode(raw) if wire == "msgpack" else raw
    return wire, (line[:at] + noise + line[at:] if stage == 2 else line) + b"\n"


@settings(
    max_examples=400,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(outputs())
def test_fuzz_gives_only_a_message_a_log_line_or_a_fault(case):
    check_outcomes(*case)


def check_outcomes(wire, output):
    messages, strays = heard(wire, b"\n", output)
    assert len(messages) + len(strays) == output.count(b"\n") + 1
    for stray in strays:
        assert why_unheard(wire, stray, b"", True)
    for message in messages:
        if not (answers(message, TURN) and message["move"] in TURN["legal"]):
            fault = wrong_reply(message, TURN)
            assert isinstance(fault, Fault)
            assert (fault.detail + fault.got).encode()  # so it can be stored
