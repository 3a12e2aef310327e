"""The fair clock's verdicts, with no process and no real time.

A wait is charged from a millisecond before it begins, which a real pipe spends in `poll`.
"""

import pytest
import trio

from referee.host import clock
from referee.host.process_tree import ProcessTree, excused
from tests.scripted import HELLO, first_answer, plays, reply, seated, turn


def takes(*times, how="sleep"):
    """A script that spends so many milliseconds on each turn, across restarts."""
    left = list(times)
    return plays(lambda bot: getattr(bot, how)(left.pop(0)))


@pytest.mark.parametrize("how", ["sleep", "compute"])
async def test_a_move_within_the_move_time_costs_the_bank_nothing(how, autojump_clock):
    async with seated(takes(20, 98, 50, how=how)) as (player, _):
        await player.start(HELLO)
        assert [await player.choose(turn(number)) for number in (1, 2, 3)] == ["5D"] * 3
    assert (player.bank_left_ms, player.banks, player.decisions) == (5000, [], 3)
    assert (player.slowest, player.seconds) == pytest.approx((0.099, 0.171))


@pytest.mark.parametrize("how", ["sleep", "compute"])
async def test_the_bank_pays_for_overtime_and_gains_nothing_from_haste(how, autojump_clock):
    async with seated(takes(129.5, 0, 149, how=how), bank_ms=200) as (player, _):
        await player.start(HELLO)
        assert [await player.choose(turn(number)) for number in (1, 2, 3)] == ["5D"] * 3
    assert (player.banks, player.bank_left_ms) == ([(1, 169), (3, 119)], 119)


@pytest.mark.parametrize(("how", "advice"), [("sleep", "sat idle"), ("compute", "still computing")])
@pytest.mark.parametrize("bank_ms", [0, 250])
async def test_the_limit_is_the_move_time_and_the_bank(bank_ms, how, advice, autojump_clock):
    limit = 100 + bank_ms
    assert await first_answer(takes(limit, how=how), bank_ms=bank_ms) == "5D"
    # The last look waits 5 ms, and a bot that is running is given one more look before it.
    fault = await first_answer(takes(limit + 20, how=how), bank_ms=bank_ms)
    assert (fault.kind, advice in fault.cause) == ("timeout", True)
    assert fault.used_ms == limit + (10 if how == "compute" else 0)


async def test_a_restart_does_not_refill_the_bank(autojump_clock):
    async with seated(takes(179.5, 150, 110, 90), bank_ms=100) as (player, _):
        answers = []
        for number in range(1, 5):
            if not player.running:
                await player.start(HELLO)
            answer = await player.choose(turn(number))
            answers.append(getattr(answer, "kind", answer))
    assert answers == ["5D", "timeout", "timeout", "5D"]
    assert player.banks == [(1, 19), (2, 0)]


@pytest.mark.parametrize(("ms", "in_time"), [(500, True), (510, False)])
async def test_starting_has_its_own_limit_and_costs_the_bank_nothing(ms, in_time, autojump_clock):
    async def start_slowly(bot):
        await bot.compute(ms - 20)
        await bot.sleep(20)
        await plays()(bot)

    async with seated(start_slowly, start_ms=500) as (player, _):
        answer = await player.start(HELLO) or await player.choose(turn())
    assert (answer == "5D") if in_time else (answer.detail == "no ready within 500 ms")
    assert player.bank_left_ms == 5000


async def test_work_on_several_cores_is_added_up(autojump_clock):
    async with seated(plays(lambda bot: bot.compute(60, cores=4))) as (player, _):
        await player.start(HELLO)
        await player.choose(turn())
    assert player.slowest == pytest.approx(0.240)


def ponders(how, ms):
    async def script(bot):
        await bot.greet()
        await bot.sleep(1)
        await getattr(bot, how)(ms)
        while True:
            await bot.say(reply(await bot.hear()))

    return script


@pytest.mark.parametrize(("how", "banks"), [("compute", [(1, 149)]), ("sleep", [])])
async def test_out_of_turn_only_computing_is_charged_and_only_once(how, banks, autojump_clock):
    async with seated(ponders(how, 150.5), bank_ms=200) as (player, _):
        await player.start(HELLO)
        await trio.sleep(1)
        assert [await player.choose(turn(number)) for number in (1, 2)] == ["5D"] * 2
    assert player.banks == banks


@pytest.mark.parametrize(("ms", "in_time"), [(100, True), (102, False)])
async def test_a_prompt_reply_is_late_after_too_much_work_out_of_turn(ms, in_time, autojump_clock):
    async with seated(ponders("compute", ms), bank_ms=0) as (player, _):
        await player.start(HELLO)
        await trio.sleep(1)
        answer = await player.choose(turn())
    assert (answer == "5D") if in_time else ("out of its turn" in answer.cause)


async def test_a_wait_for_a_core_is_excused_though_it_outlasts_the_limit(autojump_clock):
    async def crowded(bot):
        await bot.compute(32)
        await bot.wait_for_a_core(3000)
        await bot.compute(32)

    async with seated(plays(crowded), bank_ms=0) as (player, _):
        await player.start(HELLO)
        assert await player.choose(turn()) == "5D"
    assert player.slowest == pytest.approx(0.065)


async def test_a_wait_for_a_core_excuses_no_more_than_itself(autojump_clock):
    async def dawdle(bot):
        await bot.wait_for_a_core(300)
        await bot.sleep(110)

    assert (await first_answer(plays(dawdle), bank_ms=0)).kind == "timeout"


async def test_a_wait_for_a_core_out_of_turn_buys_no_time(autojump_clock):
    async with seated(takes(110), bank_ms=0) as (player, started):
        await player.start(HELLO)
        await started[0].wait_for_a_core(300)
        assert (await player.choose(turn())).kind == "timeout"


async def test_a_bot_that_never_gets_a_core_times_out_in_the_end(autojump_clock):
    fault = await first_answer(takes(60_000, how="wait_for_a_core"), bank_ms=0)
    assert fault.kind == "timeout"
    assert trio.current_time() == pytest.approx(12, abs=0.05)


@pytest.mark.parametrize(("our_work", "expired"), [(0.0, False), (1.0, True)])
def test_time_that_we_spend_on_a_bots_output_is_no_stall_of_ours(our_work, expired, monkeypatch):
    wall = worked = 0.0
    monkeypatch.setattr(clock, "thread_time", lambda: worked)
    watch = clock.Stopwatch(clock.CpuMeter(ProcessTree(""), lambda: wall), allowance=0.5)
    for _ in range(2):
        watch.next_look()
        wall += 1.0
        worked += our_work
        watch.look()
    assert watch.expired == expired


@pytest.fixture
def watch(monkeypatch):
    """A stopwatch of 50 ms. `watch.after(ms)` lets so much more than a pause pass, and looks."""
    monkeypatch.setattr(clock, "thread_time", lambda: 0.0)
    monkeypatch.setattr(clock, "reports_waits", lambda: True)
    tree, times = ProcessTree(""), {"wall": 0.0, "queued": 0.0}
    tree.our_wait = lambda: times["queued"]
    watch = clock.Stopwatch(clock.CpuMeter(tree, lambda: times["wall"]), allowance=0.050)

    def after(ms, *, early=False, queued=False, answered=False):
        times["wall"] += ms / 1000 * early
        pause = watch.next_look()
        times["wall"] += pause + ms / 1000 * (not early)
        times["queued"] += ms / 1000 * queued
        watch.look(answered=answered)

    watch.after = after
    return watch


@pytest.mark.parametrize("early", [True, False], ids=["between looks", "in a pause"])
@pytest.mark.parametrize("ms", [5, 60, 90, 3_600_000])
def test_a_stop_of_the_referee_costs_nothing_and_the_clock_then_runs_on(watch, ms, early):
    watch.after(ms, early=early)
    for _ in range(4):
        watch.after(0)
    assert (watch.used, watch.expired) == (pytest.approx(0.041), False)
    watch.after(0)
    watch.after(0)
    assert watch.expired


@pytest.mark.parametrize("answered", [True, False])
def test_our_wait_for_a_core_is_charged_only_if_the_bot_is_then_still_silent(watch, answered):
    watch.after(80, queued=True)
    assert not watch.expired
    watch.after(0, answered=answered)
    assert watch.used == pytest.approx(0.011 if answered else 0.091, abs=1e-5)


def test_silence_after_a_late_look_is_charged_at_once(watch):
    watch.after(80, queued=True)
    watch.still_silent()
    assert (watch.used, watch.expired) == (pytest.approx(0.091), True)


@pytest.mark.parametrize(
    ("runs", "waits", "credit"),
    [
        ([5], [40], 40),
        ([5, 0], [40, 20], 55),
        ([10, 10], [10, 10], 0),
        ([1] * 30, [15] * 30, 0),
        ([1] * 30, [100] * 30, 71),
    ],
    ids=["alone", "in turn", "behind each other", "a crowd", "a crowd on a busy machine"],
)
def test_only_a_wait_behind_the_work_of_others_is_excused(runs, waits, credit):
    assert excused(dict(enumerate(runs)), dict(enumerate(waits))) == credit


async def test_a_timeout_names_a_drained_bank_and_gives_the_figures(autojump_clock):
    async with seated(takes(278.5, 200), bank_ms=200) as (player, _):
        await player.start(HELLO)
        await player.choose(turn(1))
        fault = await player.choose(turn(2))
    assert ("drained the bank" in fault.cause, "flush" in fault.cause) == (True, False)
    assert "0 ms of CPU time and 12" in fault.cause
    assert "raised with --move-ms" in fault.cause
    assert fault.cause.endswith("with 100 ms for the move and 20 ms in the bank.")
    assert "CPU" not in fault.in_brief  # which, like the detail, is exported


async def test_a_hang_is_not_put_down_to_a_small_dip_into_the_bank(autojump_clock):
    async with seated(takes(110, 9000)) as (player, _):
        await player.start(HELLO)
        await player.choose(turn(1))
        assert "sat idle" in (await player.choose(turn(2))).cause
