"""`play_series` and `gym_env` with bots that are programs."""

import asyncio
import pickle
import runpy

import psutil
import pytest

from referee.bot import play_series
from referee.bots import kits
from referee.bots.trust import trust_paths, trusted_list
from tests.served import bot
from tests.support import require_programs


@pytest.fixture
def mine(tmp_path):
    """A copy of tracker. The test fails if it leaves a process."""
    before = set(psutil.Process().children())
    kits.of_sample("tracker").copy_to(tmp_path / "my bot")
    trust_paths([str(tmp_path / "my bot")])
    yield tmp_path / "my bot"
    assert set(psutil.Process().children()) <= before


def test_a_folder_and_its_function_play_as_the_sample_does_inside_an_event_loop(mine):
    def series(bot, **more):
        return play_series([bot, "sample:keeper"], seed=3, hands=3, **more)

    async def cell():
        return series(f"{mine}@spend_wild=10")

    choose = runpy.run_path(str(mine / "bot.py"))["choose"]
    spending = series("sample:tracker@spend_wild=10")
    assert asyncio.run(cell()) == spending == series(choose, params={"spend_wild": 10})
    assert series(choose) == series("sample:tracker") != spending


def test_faults_and_bad_references_are_plain_errors(mine):
    def interrupted(view):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        play_series([interrupted, mine])
    (mine / "bot.py").write_text("from referee.bot import run\nrun(lambda view: 1 / 0)")
    with pytest.raises(RuntimeError, match=r"(?s)my bot had a fault \(crash\).*ZeroDivisionError"):
        play_series([mine, "sample:dump"])
    with pytest.raises(ValueError, match="did you mean 'rust'"):
        play_series(["sample:rusty", "sample:dump"])


def test_an_environment_starts_its_program_again_after_a_reset_or_close(mine):
    gym_env = pytest.importorskip("referee.env").gym_env

    def episode(env):
        _, info = env.reset(seed=2)
        seen, over = [], False
        while not over:
            observation, reward, over, _, info = env.step(info["action_mask"].argmax())
            seen.append((observation.tobytes(), reward))
        return seen

    expected = episode(gym_env(opponents=["sample:tracker"], hands=1))
    with gym_env(opponents=[mine], hands=1) as env:
        env.reset(seed=1)
        assert episode(env) == episode(env) == expected
        env.close()
        assert episode(env) == expected
    gym_env(opponents=[mine]).reset()  # and never closed


@pytest.fixture
def nosy(tmp_path):
    """A script that crashes unless it can read a file of the user's."""
    (private := tmp_path / "private.txt").touch()
    (script := tmp_path / "nosy.py").write_text(bot(f"open({str(private)!r})"))
    return script


def test_a_program_is_sandboxed_until_it_is_trusted(nosy, capsys):
    require_programs("bwrap")
    with pytest.raises(RuntimeError, match=r"(?s)FileNotFoundError.*was sandboxed.*trust=True"):
        play_series([nosy, "sample:dump"], hands=1)
    for trust in (True, False):
        assert len(play_series([nosy, "sample:dump"], hands=1, trust=trust).hands) == 1
    assert capsys.readouterr().err == f"Added {nosy} to {trusted_list()}.\n"


def test_a_strangers_program_plays_in_the_sandbox_as_it_does_outside(nosy):
    require_programs("bwrap")
    nosy.write_text(bot())
    played = play_series([nosy, lambda view: view.legal[0]], hands=2)
    assert played == play_series([lambda view: view.legal[0]] * 2, hands=2)


def test_a_copy_of_an_environment_sandboxes_its_program_too(nosy):
    require_programs("bwrap")
    gym_env = pytest.importorskip("referee.env").gym_env
    with pytest.raises(RuntimeError, match="was sandboxed"):
        pickle.loads(pickle.dumps(gym_env(opponents=[nosy]))).reset()
    with gym_env(opponents=[nosy], trust=True) as env:
        assert env.reset()[1]["action_mask"].any()


def test_without_a_sandbox_no_strangers_program_is_started(nosy, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ValueError, match=r"(?s)nosy.py is not on your trusted list.*trust=True"):
        play_series([nosy, "sample:dump"])
    with pytest.raises(ValueError, match="name it by its path"):
        play_series([nosy.with_name("n*.py"), "sample:dump"], trust=True)
