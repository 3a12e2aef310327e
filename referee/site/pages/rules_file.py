"""Asks the page process for the league's `rules.toml`."""

from referee.schedule.rules_file import rules_file
from referee.site.pages.messages import PageRequest
from referee.site.pages.snapshot import Snapshot


class GetRulesFile(PageRequest[str]):
    """A freeze does not hold it back, since an upload must pass under the present rules."""

    def answer(self, snapshot: Snapshot) -> str:
        return rules_file(snapshot.live.plan.rules, snapshot.live.plan.limits)
