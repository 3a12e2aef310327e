"""The sessions of a site that takes uploads, which go on working when nothing can be written."""

from referee.errors import CannotContinue
from referee.store.private import MemorySessions, Sessions


class SiteSessions:
    """What cannot be stored is kept in memory, so the staff can sign in to see what is wrong."""

    def __init__(self, stored: Sessions) -> None:
        self._stored, self._unstored = stored, MemorySessions()
        self._ended: set[str] = set()  # those whose rows have still to be deleted

    def start_session(self, link: str) -> str:
        try:
            return self._stored.start_session(link)
        except CannotContinue:
            return self._unstored.start_session(link)

    def link_of_session(self, secret: str) -> str | None:
        if secret in self._ended:
            return None
        return self._unstored.link_of_session(secret) or self._stored.link_of_session(secret)

    def end_session(self, secret: str) -> None:
        self._unstored.end_session(secret)
        try:
            self._stored.end_session(secret)
        except CannotContinue:
            self._ended.add(secret)
        else:
            self._ended.discard(secret)

    def store_endings(self) -> None:
        """Call it often, or a restart would bring back a session that was ended."""
        for secret in self._ended.copy():
            self.end_session(secret)
