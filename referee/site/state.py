"""What every route has to work with."""

import trio
from jinja2 import Environment
from starlette.exceptions import HTTPException

from referee.site.audits import Audits
from referee.site.health import Health
from referee.site.pages.client import PageClient
from referee.site.terms import Terms
from referee.site.uploads import Uploads
from referee.store.inbox import Inbox
from referee.store.inbox.sessions import MemorySessions, StoredSessions


class Site:
    def __init__(
        self, inbox: Inbox, pages: PageClient, templates: Environment, terms: Terms | None
    ) -> None:
        self.inbox, self.pages, self.terms = inbox, pages, terms
        self.path = inbox.results
        self.sessions: StoredSessions | MemorySessions = inbox if terms else MemorySessions()
        self.health: Health = pages.health  # the present troubles, and what is playing
        self.audits = Audits()
        self.adding_trial = trio.Lock()
        self._templates = templates
        self._uploads = terms and Uploads(inbox, terms)

    def require_uploads(self) -> Uploads:
        if not self._uploads:
            raise HTTPException(403, "This site takes no uploads.")
        return self._uploads

    def render(self, template: str, **values: object) -> str:
        """For a page that needs no results. Any other comes from `pages.make`."""
        if self._templates.globals["event"] != self.pages.front.title:
            self._templates.globals["event"] = self.pages.front.title
            if self._templates.cache:  # an imported macro keeps the globals that it first saw
                self._templates.cache.clear()
        return self._templates.get_template(template).render(values)
