"""What a rejected upload printed, and the line of it that was at fault."""

from pathlib import Path

from referee.host.slips import error_line
from referee.site.pages.messages import PageRequest
from referee.site.pages.snapshot import Snapshot
from referee.store.inbox import Submission


class GetUploadErrors(PageRequest[list[dict[str, int | str | None]]]):
    submissions: list[Submission]

    def answer(self, snapshot: Snapshot) -> list[dict[str, int | str | None]]:
        return [
            {
                "line": error_line(f"{one.reason}\n{one.output}", Path(one.file).name),
                "output": snapshot.hide_paths(one.output) or None,
            }
            for one in self.submissions
        ]
