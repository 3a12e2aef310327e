"""Entries whose folders hold what the sandbox must hide from them."""

import pytest

from referee.bots.manifest import Bot
from referee.errors import BadInput
from referee.host.sandbox import Sandbox
from referee.league.admission import cannot_be_sandboxed


def refusals(folder, homes, sandbox=None, matched=None):
    bots = [Bot(home, "folder", str(folder / home), ("x",)) for home in homes]
    results, matched = folder / "out" / "r.db", homes if matched is None else matched
    found = cannot_be_sandboxed(bots, sandbox or Sandbox(), results, "", matched)
    return {one.bot: one.reason.partition("holds ")[2] for one in found}


def test_a_folder_is_refused_for_what_is_in_it_and_not_for_how_its_name_begins(tmp_path):
    found = refusals(tmp_path, ["a", "a b", "a-1", "a/deep/er", "ab", "o", "out"])
    assert found == {"a": "the bot a/deep/er", "out": "the results file"}


def test_the_organisers_own_slips_stop_the_run(tmp_path):
    with pytest.raises(BadInput, match="give it a folder of its own"):
        refusals(tmp_path, ["out"], matched=[])
    for shared in ("lib", "lib/a"):
        with pytest.raises(BadInput, match="which every bot can read"):
            refusals(tmp_path, ["lib/a"], Sandbox((str(tmp_path / shared),)))
    assert not refusals(tmp_path, ["library"], Sandbox((str(tmp_path / "lib"),)))
