"""One stored hand in the viewer, with the way to those around it."""

from itertools import groupby

from jinja2 import Environment

from referee.display.narration import played_by
from referee.display.pages.hands import Library, Pick
from referee.display.pages.paths import PathHider
from referee.results.gate import PUBLIC, Gate
from referee.store.reader import Results
from referee.store.records import HandId

_NEAR = 100  # hands on either side that are listed


def hand_page(results: Results, templates: Environment, wanted: HandId) -> str | None:
    """None while its deal is secret."""
    match, gate = results.match(wanted.match), Gate(results, PUBLIC)
    if gate.why_hidden(match):
        return None
    rules = results.settings_of(match.round).rules
    library = Library(results, gate, PathHider(results), rules=rules)
    library.add_examples("", [Pick(wanted, "", "")], float("inf"))
    hands = [(HandId(match.id, *row[:2]), row.scores) for row in gate.hands(match.id)]
    at = [hand for hand, _ in hands].index(wanted)
    near = hands[max(0, at - _NEAR) : at + _NEAR]
    return templates.get_template("site_hand.html").render(
        root="../",
        hand=wanted,
        round=match.round,
        seated=results.seated(match),
        played_by=played_by(results.seated(match), match.versions),
        library=library,
        rules=rules,
        previous=hands[at - 1][0] if at else None,
        following=hands[at + 1][0] if hands[at + 1 :] else None,
        twins=gate.twins(wanted),
        by_series=[[*some] for _, some in groupby(near, lambda one: one[0].series)],
    )
