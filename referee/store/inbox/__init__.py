"""Who is invited to a league, and what they have handed in. It lies in the private folder.

The server adds uploads, a checker settles them, and `update` reads the accepted ones. Every
change wakes a running site, whichever process makes it.
"""

from typing import Any, ClassVar

from referee.store.inbox.actions import Actions
from referee.store.inbox.forgetting import Forgetting
from referee.store.inbox.freeze import StoredFreeze
from referee.store.inbox.links import Invitation, Links
from referee.store.inbox.people import People
from referee.store.inbox.sessions import StoredSessions
from referee.store.inbox.settings import StoredSettings
from referee.store.inbox.statuses import Statuses
from referee.store.inbox.submissions import Submission, Submissions
from referee.store.inbox.trials import Trials

__all__ = ["Inbox", "Invitation", "Submission"]


class Inbox(
    Actions,
    Statuses,
    Links,
    People,
    Forgetting,
    StoredFreeze,
    StoredSessions,
    StoredSettings,
    Submissions,
    Trials,
):
    """Each base is one job, with tables of its own."""

    TABLES: ClassVar[Any] = ()  # or a type checker asks that every base have as many
