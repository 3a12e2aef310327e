"""What a bot printed, in bounded space."""

LIMIT = 64 * 1024
_HALF = LIMIT // 2 - 40  # leaves room for the line that marks the cut


class Log:
    """Keeps the start and the end of whatever it is given."""

    def __init__(self) -> None:
        self.size = 0  # of all it was given
        self._start = b""
        self._end = bytearray()

    def add(self, output: bytes) -> None:
        self.size += len(output)
        room = _HALF - len(self._start)
        if room:
            self._start += output[:room]
        self._end += output[room:]
        del self._end[:-_HALF]

    def contents(self) -> bytes:
        cut = self.size - len(self._start) - len(self._end)
        return self._start + (b"\n[%d bytes left out]\n" % cut if cut else b"") + self._end

    def since(self, size: int, most: int) -> bytes:
        """What it was given after the first `size` bytes, or the last `most` of that."""
        new = self.size - size
        cut = b"[%d bytes left out]\n" % (new - most) if new > most else b""
        return cut + self.contents()[-min(new, most) :] if new else b""

    def tail(self, size: int = 1500) -> str:
        kept = self._end if len(self._end) >= size else self.contents()
        return kept[-size:].decode(errors="replace").strip("\r\n")
