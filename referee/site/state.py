"""What every route has to work with."""

from pathlib import Path

import trio
from jinja2 import Environment
from starlette.exceptions import HTTPException

from referee.site.pages.following import Pages
from referee.site.runner import Runner
from referee.site.uploads import Reception, UploadLimits
from referee.store.private import MemorySessions, PrivateFolder


class Site:
    def __init__(
        self,
        path: Path,
        private: PrivateFolder,
        runner: Runner,
        templates: Environment,
        limits: UploadLimits | None,
    ) -> None:
        """With no limits, it takes no uploads."""
        self.path, self.private, self.takes_uploads = path, private, limits is not None
        self.health, self.audits = runner.health, runner.audits
        self.pages = Pages(path, private, self.health, self.takes_uploads)
        self.sessions = private.sessions if limits else MemorySessions()
        self.reception = Reception(private, limits, self.pages.present) if limits else None
        self.adding_trial = trio.Lock()
        self._templates = templates

    def require_uploads(self) -> Reception:
        if not self.reception:
            raise HTTPException(403, "This site takes no uploads.")
        return self.reception

    def render(self, template: str, **values: object) -> str:
        """For a page that needs no results. Any other comes from `pages.make`."""
        if self._templates.globals["event"] != self.pages.front.title:
            self._templates.globals["event"] = self.pages.front.title
            if self._templates.cache:  # an imported macro keeps the globals that it first saw
                self._templates.cache.clear()
        return self._templates.get_template(template).render(values)
