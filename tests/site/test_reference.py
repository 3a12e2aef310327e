"""The manual's list of routes is the server's."""

import re

from referee.site.routes.application import ENDPOINTS
from tests.support import ROOT

ROLES = {
    "anyone": "anyone",
    "entrants and staff": "invited",
    "entrants": "entrant",
    "staff": "staff",
}


def as_written(path):
    return re.sub(r"\{(\w+)(:\w+)?\}", lambda found: found[1].upper(), path)


def test_the_reference_lists_every_route_once_under_its_role():
    page = (ROOT / "docs/reference/site.md").read_text(encoding="utf-8")
    listed = [
        (ROLES[who], route)
        for who, section in re.findall(r"^### Routes for (.*?)\n(.*?)(?=^###? )", page, re.M | re.S)
        for route in re.findall(r"`((?:GET|POST) /[^`]*)`", section)
    ]
    served = [(one.rule.role, f"{one.method} {as_written(one.path)}") for one in ENDPOINTS]
    assert sorted(listed) == sorted(served)
