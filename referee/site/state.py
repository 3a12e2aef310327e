"""What every route has to work with."""

import os
from contextlib import suppress
from pathlib import Path

import trio
from jinja2 import Environment
from starlette.exceptions import HTTPException

from referee.errors import BadInput, CannotContinue
from referee.site import disk
from referee.site.games.lobby import Lobby
from referee.site.health import READ_ONLY, SANDBOX
from referee.site.languages import SiteLanguages
from referee.site.pages.following import Pages
from referee.site.people.recent_links import RecentLinks
from referee.site.runner import Runner
from referee.site.sessions import SiteSessions
from referee.site.uploads import Reception, UploadLimits
from referee.store.private import MemorySessions, PrivateFolder

_FINAL_SECONDS = 0.2  # between looks for the end of a final
_DISK_SECONDS = 1
_SANDBOX_SECONDS = 3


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
        self.wake_runner = runner.wake
        self.pages = Pages(path, private, self.health, self.takes_uploads)
        self._sessions = SiteSessions(private.sessions)
        self.sessions = self._sessions if limits else MemorySessions()
        self.reception = limits and Reception(
            private, limits, self.pages.present, self.languages, self.health
        )
        self.adding_trial = trio.Lock()
        self.games = Lobby(private, self.pages.present, runner.connect_game, runner.workers)
        self.recent_links = RecentLinks()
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

    async def watch_disk(self, task_status: trio.TaskStatus[None]) -> None:
        """For `nursery.start`, so that the staff's first page already tells of a shortage."""
        await self._look_at_disk()
        task_status.started()
        while True:
            await trio.sleep(_DISK_SECONDS)
            await self._look_at_disk()
            await trio.to_thread.run_sync(self._sessions.store_endings, abandon_on_cancel=True)

    async def _look_at_disk(self) -> None:
        reception = self.require_uploads()
        with suppress(OSError):  # the runner reports a folder that is missing
            free = await trio.to_thread.run_sync(
                disk.free_bytes, self.private.file.parent, abandon_on_cancel=True
            )
            largest = reception.megabytes * disk.MB
            self.health.report("disk", disk.shortage(free, largest))
            self.health.disk_is_full = free < largest + disk.UPLOADS_LEAVE
            said = await trio.to_thread.run_sync(self._read_only, abandon_on_cancel=True)
            self.health.report(READ_ONLY, said)

    def _read_only(self) -> str:
        for path in (self.private.file.parent, self.private.file):
            if path.exists() and not os.access(path, os.W_OK):
                return f"no upload can be stored, since {path} cannot be written"
        return ""

    async def watch_sandbox(self) -> None:
        """A check that fails may be its own upload's doing, so the sandbox is then tried alone."""

        def trouble() -> str:
            try:
                if sandbox := self.pages.present().settings.located(self.path).sandbox:
                    sandbox.require()
            except (BadInput, CannotContinue, OSError) as error:
                return f"no bot can start: {error}"
            return ""

        while True:
            await trio.sleep(_SANDBOX_SECONDS)
            if self.health.doubts_sandbox():
                said = await trio.to_thread.run_sync(trouble, abandon_on_cancel=True)
                self.health.report(SANDBOX, said)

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
        return self._templates.get_template(template).render(values, has_games=self.takes_uploads)
