"""Turns the bytes of a file that a person saved into text."""

from charset_normalizer import from_bytes

# Among more code pages than one, a few accented names are too little to tell by. Latin-1 comes
# last because it gives every byte a meaning, which Windows-1252 does not.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """Reads UTF-8, UTF-16 with a byte order mark, or else Western European text. It never fails.

    The mark is dropped, and line endings are left as they are. Give it the whole file, since
    UTF-8 that is cut inside a character is no longer UTF-8.
    """
    # With no sample to judge and no `coding:` line to obey, the library takes the first encoding
    # that fits every byte. Its guesses would read some valid UTF-8, such as "©", as Windows-1252.
    found = from_bytes(
        data, cp_isolation=_ENCODINGS, steps=1, chunk_size=0, preemptive_behaviour=False
    )
    return str(found.best())
