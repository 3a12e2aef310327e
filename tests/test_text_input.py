import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from referee.text_input import decode

TEXT = "id,name\r\n1,Zoë Œuvray – €5\r2,Åsa\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    assert decode(TEXT.encode(encoding)) == TEXT


def test_utf_16_is_read_in_either_byte_order():
    assert decode(f"\ufeff{TEXT}".encode("utf-16-be")) == TEXT


@given(st.text())
@example("©")
@example("ß\u200bÃ€")
@example("# coding: cp1252\né")
def test_valid_utf_8_is_never_misread(text):
    assert decode(text.encode()) == text.removeprefix("\ufeff")


def test_bytes_of_no_known_encoding_leave_the_ascii_around_them_readable():
    assert decode("numpy  # 、表\nscipy".encode("shift_jis")).split("\n")[1] == "scipy"
