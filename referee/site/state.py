"""What every route has to work with."""

from pathlib import Path

import trio
from jinja2 import Environment
from starlette.exceptions import HTTPException

from referee.site.languages import SiteLanguages
from referee.site.pages.following import Pages
from referee.site.runner import Runner
from referee.site.uploads import Reception, UploadLimits
from referee.store.private import MemorySessions, PrivateFolder

_FINAL_SECONDS = 0.2  # between looks for the end of a final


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
        self.reception = (
            Reception(private, limits, self.pages.present, self.languages) if limits else None
        )
        self.adding_trial = trio.Lock()
        self._templates = templates

    async def audit_finals(self) -> None:
        """An audit is not stored, so a final that was played before a restart is audited anew."""
        while True:
            if results := self.pages.live_results():
                plan = results.plan
                names = frozenset(results.names[entry] for entry in plan.lineup)
                final = results.moment.began, plan.since, plan.settling, names
                has_staff = plan.hosted and not plan.settings.public
                self.audits.follow(final if has_staff and plan.final_state == "played" else None)
            await trio.sleep(_FINAL_SECONDS)

    def languages(self) -> SiteLanguages:
        """It reads, so call it in a thread."""
        settings = self.pages.present().settings
        return SiteLanguages(settings, self.health.runner.languages, self.takes_uploads)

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
