"""What a bot may say and what it is told when it errs, with no process and no real time."""

import msgpack
import pytest
import trio

from referee.game.faults import Fault
from referee.host.limits import Limits
from referee.host.player import EXIT_SECONDS, Player
from referee.host.process import CannotRun
from referee.protocol import ENCODERS, MAX_LINE
from tests.scripted import BYE, HELLO, KILLED, first_answer, plays, reply, seated, turn

line = ENCODERS["msgpack"]
REPLY = reply(turn())


def writes(output, *, greets=True):
    """A script that answers one message with these bytes, and then idles."""

    async def script(bot):
        if greets:
            await bot.greet()
        await bot.hear()
        await bot.write(output)
        await trio.sleep_forever()

    return script


@pytest.mark.parametrize("wire", ENCODERS)
async def test_a_bot_hears_hello_its_turns_and_bye_and_then_exits(wire, autojump_clock):
    async with seated(plays(), wire) as (player, started):
        assert await player.start(HELLO) is None
        assert [await player.choose(turn(number)) for number in (1, 2)] == ["5D", "5D"]
        assert await player.leave(BYE)
    [bot] = started
    assert (bot.heard, bot.status) == ([HELLO, turn(1), turn(2), BYE], 0)
    assert (player.decisions, player.running, player.log.contents()) == (2, False, b"")


async def test_a_program_that_cannot_be_run_is_a_fault_with_the_reason(nursery):
    async def connect():
        raise CannotRun("there is no ./bot")

    player = Player(connect, "msgpack", Limits(), nursery)
    assert await player.start(HELLO) == Fault("start", "there is no ./bot")
    assert not await player.leave(BYE)


@pytest.mark.parametrize(
    ("output", "kind", "explanation"),
    [
        (line(REPLY), "protocol", "did not answer hello with ready"),
        (b"x" * (MAX_LINE + 1), "protocol", "over 1 MiB"),
        (b"", "start", "no ready within 500 ms. It sat idle"),
        (b'{"type": "ready"}\n', "start", 'Set wire = "json"'),
        (line({b"type": b"ready"}), "protocol", "packed a string as bin"),
        (line({"type": b"ready"}), "protocol", "packed a string as bin"),
    ],
    ids=["a move", "an endless line", "nothing", "the other wire", "bin keys", "a bin value"],
)
async def test_hello_must_be_answered_with_ready(output, kind, explanation, autojump_clock):
    fault = await first_answer(writes(output, greets=False), start_ms=500)
    assert (fault.kind, fault.asked) == (kind, '{"type": "hello"}')
    assert explanation in fault.in_brief


@pytest.mark.parametrize(
    ("message", "kind", "detail"),
    [
        ({"id": 1, "move": "5d"}, "illegal", "'5d' is not a legal move"),
        ({"id": 1, "move": ["draw"]}, "illegal", "['draw'] is not a legal move"),
        ({"id": 1, "move": None}, "illegal", "None is not a legal move"),
        ({"id": True, "move": "5D"}, "protocol", "replied with the wrong id"),
        ({"id": 2, "move": "5D"}, "protocol", "replied with the wrong id"),
        ({"move": "5D"}, "protocol", "replied with the wrong id"),
        ({b"id": 1, b"move": b"5D"}, "protocol", "packed a string as bin"),
        ({"id": 1, "move": b"5D"}, "protocol", "packed a string as bin"),
        ({"id": 1}, "protocol", "replied with no move"),
        ({"type": "ready"}, "protocol", "answered an earlier message"),
    ],
    ids=str,
)
async def test_a_wrong_reply_stops_the_bot_and_is_quoted(message, kind, detail, autojump_clock):
    async with seated(writes(line(message))) as (player, started):
        await player.start(HELLO)
        fault = await player.choose(turn())
        assert (player.running, started[0].status, player.decisions) == (False, KILLED, 0)
    assert (fault.kind, fault.detail, fault.got) == (kind, detail, repr(message))
    assert (fault.asked, fault.legal) == ('{"type": "turn", "id": 1}', ["5D", "draw"])


async def test_a_reply_sent_twice_is_a_fault_at_the_next_turn(autojump_clock):
    async with seated(writes(line(REPLY) * 2)) as (player, _):
        await player.start(HELLO)
        assert await player.choose(turn(1)) == "5D"
        assert "twice" in (await player.choose(turn(2))).cause


async def test_a_reply_may_come_a_byte_at_a_time_and_hold_other_keys(autojump_clock):
    async def trickle(bot):
        await bot.greet()
        for byte in line(reply(await bot.hear()) | {"mood": "fine"}):
            await bot.write(bytes([byte]))
            await bot.sleep(1)

    assert await first_answer(trickle) == "5D"


async def test_junk_lines_go_to_the_log_and_blank_ones_nowhere(autojump_clock):
    junk = b"thinking\n\xff\xfe\n" + line({"debug": 1})
    async with seated(writes(b"\n \n" + junk + line(REPLY))) as (player, _):
        await player.start(HELLO)
        assert await player.choose(turn()) == "5D"
    assert player.log.contents() == junk


@pytest.mark.parametrize(
    ("output", "advice"),
    [
        (b"", "probably not flushed"),
        (line(REPLY).strip(), "not ended with a newline"),
        (b"thinking...", "began a line on stdout and never ended it"),
        (b"thinking..." + line(REPLY), "print to stderr"),
        (ENCODERS["json"](REPLY), 'Set wire = "json"'),
        (msgpack.packb(REPLY), "raw msgpack"),
        (line([1, "5D"]), "a list, not a map"),
        (line({"Id": 1, "Move": "5D"}), "none of the string keys"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_silence_is_explained_by_what_came_instead(output, advice, autojump_clock):
    fault = await first_answer(writes(output), bank_ms=0)
    assert (fault.kind, bool(fault.got)) == ("timeout", bool(output))
    assert advice in fault.cause


async def test_junk_from_an_earlier_turn_is_not_blamed_for_silence(autojump_clock):
    async with seated(writes(b"thinking\n" + line(REPLY)), bank_ms=0) as (player, _):
        await player.start(HELLO)
        await player.choose(turn(1))
        assert "not flushed" in (await player.choose(turn(2))).cause


async def test_an_endless_line_in_a_turn_is_a_fault(autojump_clock):
    fault = await first_answer(writes(b"x" * (MAX_LINE + 1)))
    assert (fault.kind, fault.got) == ("protocol", "x" * 200 + "…")


@pytest.mark.parametrize(
    ("status", "ending", "advice"),
    [
        (3, "exited with status 3", "The end of its stderr"),
        (-11, "was killed by SIGSEGV", "The end of its stderr"),
        (0, "exited with status 0", "keep reading messages"),
    ],
)
@pytest.mark.parametrize("greets", [False, True])
async def test_a_crash_comes_at_once_with_its_last_words(
    greets, status, ending, advice, autojump_clock
):
    async def crash(bot):
        if greets:
            await bot.greet()
        await bot.hear()
        await bot.errors.send_all(b"last words\n")
        bot.exit(status)

    fault = await first_answer(crash)
    told = ("crash", ending) if greets else ("start", f"{ending} before it was ready")
    assert (fault.kind, fault.detail, fault.exit, fault.stderr) == (*told, ending, "last words")
    assert advice in fault.cause
    assert trio.current_time() == 0


@pytest.mark.parametrize("pipe", ["input", "output"])
async def test_a_bot_that_closes_a_pipe_and_lives_on_has_crashed(pipe, autojump_clock):
    async def close(bot):
        await bot.greet()
        getattr(bot, pipe).close()
        await trio.sleep_forever()

    async with seated(close) as (player, _):
        await player.start(HELLO)
        await trio.sleep(1)
        fault = await player.choose(turn())
    assert (fault.kind, fault.detail, fault.exit) == ("crash", "closed its pipes", "")


async def test_a_restart_is_a_new_process_whose_fault_shows_only_its_own_stderr(autojump_clock):
    words = [b"first\n", b"second\n"]

    async def complain(bot):
        await bot.errors.send_all(words.pop(0))

    async with seated(complain) as (player, started):
        faults = [await player.start(HELLO) for _ in range(2)]
    assert ([fault.stderr for fault in faults], len(started)) == (["first", "second"], 2)
    assert player.log.contents() == b"first\nsecond\n"


@pytest.mark.parametrize(("megabytes", "fits"), [(100, True), (101, False)])
async def test_too_much_memory_between_turns_is_charged_at_the_next(
    megabytes, fits, autojump_clock
):
    async with seated(plays(), memory_mb=100) as (player, started):
        await player.start(HELLO)
        started[0].tree.megabytes = megabytes
        player.inspect()
        assert started[0].status == (None if fits else KILLED)
        answer = await player.choose(turn())
        assert (answer == "5D") if fits else (answer.kind == "memory")
        await player.aclose()
        assert await player.start(HELLO) is None


async def test_too_much_memory_at_the_greeting_is_a_fault(autojump_clock):
    async def hoard(bot):
        bot.tree.megabytes = 101
        await plays()(bot)

    assert (await first_answer(hoard, memory_mb=100)).detail == "held more than 100 MB of memory"


@pytest.mark.parametrize(("share", "in_time"), [(0.9, True), (1.1, False)])
async def test_after_bye_a_bot_has_a_moment_to_save_its_work(share, in_time, autojump_clock):
    async def save(bot):
        await plays()(bot)
        await trio.sleep(share * EXIT_SECONDS)
        await bot.write(b"saved\n")

    async with seated(save) as (player, started):
        await player.start(HELLO)
        assert await player.leave(BYE) == in_time
        assert started[0].status == (0 if in_time else KILLED)
    assert player.log.contents() == b"saved\n" * in_time


@pytest.mark.parametrize("hang_up", [True, False])
async def test_a_bot_that_ignores_bye_exits_only_if_its_input_ends(hang_up, autojump_clock):
    async def read_on(bot):
        await bot.greet()
        while True:
            await bot.hear()

    async with seated(read_on) as (player, started):
        await player.start(HELLO)
        assert await player.leave(BYE, hang_up=hang_up) == hang_up
    assert started[0].heard == [HELLO, BYE]


@pytest.mark.parametrize("wire", ENCODERS)
async def test_a_stdout_that_opens_with_a_byte_order_mark_plays(wire, autojump_clock):
    async def script(bot):
        await bot.write(b"\xef\xbb\xbf")
        await plays()(bot)

    assert await first_answer(script, wire) == "5D"


@pytest.mark.parametrize("wire", ENCODERS)
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(("mark", "end"), [("\ufeff", "\r\n"), ("", "\n")])
async def test_a_stdout_in_utf_16_is_named(wire, encoding, mark, end, autojump_clock):
    ready = mark + ENCODERS[wire]({"type": "ready"}).decode().strip() + end
    fault = await first_answer(writes(ready.encode(encoding), greets=False), wire, start_ms=50)
    assert "in UTF-16" in fault.in_brief


@pytest.mark.parametrize(("programs", "told"), [({"sh", "java"}, True), ({"python"}, False)])
async def test_java_is_told_to_limit_its_heap(programs, told, autojump_clock):
    async def hoard(bot):
        bot.tree.megabytes, bot.tree.programs = 200, lambda: programs
        await plays()(bot)

    assert ("-Xmx64m" in (await first_answer(hoard, memory_mb=128)).cause) == told
