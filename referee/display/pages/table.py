"""The page on which a person plays. A site's `/play` and `referee play --browser` both serve it."""

from functools import cache
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from referee.display.pages.templating import bare_templates, content_policy, joined
from referee.display.rules import aim, card_values, sections
from referee.game.rules import Rules
from referee.host.limits import Limits

_STYLES = ["page.css", "viewer.css", "play.css"]
_SCRIPTS = ["elements.js", "expected.js", "felt.js", "play_requests.js", "play_advice.js"]
_SCRIPTS += ["play_felt.js", "play_record.js", "play.js", "play_games.js", "play_controls.js"]


class Opponent(NamedTuple):
    against: str  # as `POST /api/games` takes it
    label: str
    group: str = ""  # the heading that it shares with its neighbours in the list
    note: str = ""


def table_page(
    rules: Rules,
    limits: Limits,
    *,
    event: str,
    opponents: list[Opponent],
    current: str | None = None,
    key: str = "",
    home: str = "",
    local: bool = False,
    logs: bool = False,
) -> str:
    """It goes on with the game `current`. Failing that, a lone opponent is played at once.

    The page adds `key` to each request, and links to `home`. It is `local` if its server is a
    command of the person's own. With `logs`, it opens with the bots' prints shown.
    """
    style, script = _assets()
    template = bare_templates([__package__]).get_template("play.html")
    return template.render(
        aim=aim(rules),
        current=current,
        cuts={},
        event=event,
        groups=[(group, [*some]) for group, some in groupby(opponents, lambda one: one.group)],
        home=home,
        key=key,
        local=local,
        logs=logs,
        policy=content_policy([style], [script], served=True),
        rules=rules,
        script=script,
        sections=sections(rules, limits),
        style=style,
        values=card_values(rules),
    )


def table_policy() -> str:
    """For the header `Content-Security-Policy`. Only a header can forbid frames."""
    style, script = _assets()
    return f"{content_policy([style], [script], served=True)}; frame-ancestors 'none'"


@cache
def _assets() -> tuple[Markup, Markup]:
    return joined(__package__, _STYLES), joined(__package__, _SCRIPTS)
