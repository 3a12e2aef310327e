"""The long fuzz of the line decoder and the reply check, outside the suite:

pip install atheris && python -m tests.fuzz -runs=1000000 -seed=1 -max_len=256
"""

import base64
import sys

import atheris

with atheris.instrument_imports(include=["referee"]):
    from tests.test_protocol import check_outcomes


# Bytes as they are, and spliced into a reply so that they get past the decoder.
FORMS = [
    ("msgpack", bytes),
    ("msgpack", base64.b64encode),
    ("msgpack", lambda data: base64.b64encode(b"\x82\xa2id\x01\xa4move" + data)),
    ("msgpack", lambda data: base64.b64encode(b"\x82\xa4move\xa25D\xa2id" + data)),
    ("json", bytes),
    ("json", lambda data: b'{"id":1,"move":' + data + b"}"),
]


def one_input(data):
    wire, form = FORMS[sum(data[:1]) % len(FORMS)]
    check_outcomes(wire, form(data[1:]) + b"\n")


atheris.Setup(sys.argv, one_input)
atheris.Fuzz()
