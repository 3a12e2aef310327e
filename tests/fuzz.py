"""The long fuzz of the line decoder and the reply check, outside the suite:

pip install atheris && python -m tests.fuzz -runs=1000000 -seed=1
"""

import base64
import sys

import atheris

with atheris.instrument_imports(include=["referee"]):
    from tests.test_protocol import check_outcomes


def one_input(data):
    """Bytes as they are, and spliced into a reply so that they get past the decoder."""
    for start in (b"", b"\x82\xa2id\x01\xa4move", b"\x82\xa4move\xa25D\xa2id"):
        check_outcomes("msgpack", base64.b64encode(start + data) + b"\n")
    check_outcomes("msgpack", data + b"\n")
    check_outcomes("json", data + b"\n")
    check_outcomes("json", b'{"id":1,"move":' + data + b"}\n")


atheris.Setup(sys.argv, one_input)
atheris.Fuzz()
