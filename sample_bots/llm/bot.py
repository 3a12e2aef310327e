"""Asks a language model for each move, at the OpenAI-compatible endpoint in OPENAI_BASE_URL."""

import json
import os
import random
import re
import sys
import time
from contextlib import closing, suppress
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPConnection, HTTPException, HTTPSConnection, IncompleteRead
from ssl import SSLEOFError
from typing import Any
from urllib.parse import SplitResult, urlsplit

from referee.bot import View, run

ATTEMPTS = 6
BUSY = {408, 409, 429, *range(500, 600)}
DROPPED = (ConnectionError, TimeoutError, IncompleteRead, SSLEOFError)
# Waiting does not mend a 429 that says the account has run out of money.
UNPAID = re.compile(r"insufficient_quota|credit_balance_exhausted")
# Any other reason for stopping is taken as a proper end, since each server has its own words.
UNFINISHED = {"length", "max_tokens", "model_length", "content_filter", "error", "abort"}

BASICS = """You are playing Crazy Eights. A card is its rank and then its suit (C, D, H or S), and \
the rank T is ten. Play a card of the suit to follow, or of the top card's rank, or a wild card. \
Whoever plays a wild card names the suit to follow, and then only that suit or a wild card fits: \
the move 8C:H would play a wild 8C and name hearts."""
SCORING = {
    "penalty": "Each seat scores its penalty, and the lowest total wins.",
    "winner": "The winner of a hand scores the others' penalties, and the highest total wins.",
    "margin": "Each seat scores the highest penalty less its own, and the highest total wins.",
    "wins": "The winner of a hand scores 1, and the highest total wins.",
}
DRAWING = {
    "never": "You may draw only when you cannot play.",
    "first": "When you could play, you may still draw as the first move of your turn.",
    "any": "You may draw even when you could play.",
}
EMPTY_STOCK = {
    "pass": "Once the stock is empty, a seat that cannot play passes.",
    "reshuffle": "When the stock is empty, the discards are shuffled into a new one.",
    "end": "Taking the last card of the stock ends the hand with no winner.",
}
# Each is said only while its option is on, with the option's value in place of {}.
OPTIONS = {
    "wild": "Cards of rank {} are wild.",
    "jokers": "Cards of rank W are wild jokers.",
    "draw_four_jokers": "Cards of rank F are wild and make the next seat owe four cards. "
    "You may play one only if you hold no card of the suit to follow, jokers aside.",
    "skip": "Rank {} makes the next seat lose its turn.",
    "reverse": "Rank {} reverses the direction of play.",
    "reverse_skips": "With two players, a reversal also makes the other seat lose its turn.",
    "draw_two": "Rank {} makes the next seat owe two cards. Drawing what it owes ends its turn.",
    "stack_draws": "A seat that owes for that rank may play another, and pass on two cards more.",
    "draw_limit": "The most cards that you may draw in a turn, unless you owe more, is {}.",
    "play_drawn_only": "After drawing, you may play only the card just drawn.",
    "last_card_draw": 'A move that ends in ! calls "last card". A seat that plays down to one '
    "card without calling must take {} more.",
    "target": "The series ends when a total reaches {}.",
}
COUNTDOWN = """Each seat has a count, and the rank of that number is wild for it (1 is the ace). \
A card played as wild has no other effect. A seat that empties its hand lowers its count by one \
and takes that many cards. The first to reach 0 wins the hand, and a seat's penalty is its count."""


class Failed(ValueError):
    """There is no usable answer, which is a fault. The message is safe to log."""


class Busy(Failed):
    """Asking again may mend it."""

    def __init__(self, problem: str, asked_wait: float | None = None) -> None:
        super().__init__(problem)
        self.asked_wait = asked_wait


def choose(view: View) -> str:
    """Returns one of `view.legal`. Edit the question to change how the model plays."""
    question = f"{view.describe()}\n\nAnswer with one of these moves alone: {', '.join(view.legal)}"
    reply = ask(view, rules_in_words(view), question)
    named = moves_in(reply, view.legal)
    if len(set(named)) > 1:  # a model that reasons aloud ends with its answer
        log(f"The reply names several moves, so I play the last, {named[-1]}: {quoted(reply)}")
    if not named:  # a move of our own choosing would be credited to the model
        raise Failed(f"The reply names no legal move: {quoted(reply)}")
    return named[-1]


def rules_in_words(view: View) -> str:
    rules = dict(view.rules)
    if rules["countdown"]:
        rules["wild"], goal = "", COUNTDOWN
    else:
        costs = ", ".join(f"{rank} costs {cost}" for rank, cost in rules["card_values"].items())
        goal = f"Empty your hand to win it. Your penalty is the cards you are left with: {costs}."
    rules["stack_draws"] &= bool(rules["draw_two"])
    rules["reverse_skips"] &= bool(rules["reverse"])
    rules["play_drawn_only"] &= rules["play_after_draw"]
    said = [BASICS, goal, SCORING[rules["scoring"]], DRAWING[rules["voluntary_draw"]]]
    said += [] if rules["play_after_draw"] else ["Drawing ends your turn."]
    said += [text.format(rules[name]) for name, text in OPTIONS.items() if rules[name]]
    return "\n".join([*said, EMPTY_STOCK[rules["empty_stock"]]])


def moves_in(reply: str, legal: list[str]) -> list[str]:
    named = []
    moves = {move.upper(): move for move in legal}
    words = re.findall(r"\w+(?::[CDHScdhs]\b)?!?", reply)
    for word in words:
        if word in ("as", "As", "ah", "Ah") and len(words) > 1:  # English, and not an ace
            continue
        word = word.upper().replace("10", "T")
        if move := moves.get(word) or moves.get(word.rstrip("!")):
            named.append(move)
    return named


def ask(view: View, rules: str, question: str) -> str:
    if not view.params["model"]:
        raise Failed("Set the parameter model to the model's name at that endpoint.")
    messages = [{"role": "system", "content": rules}, {"role": "user", "content": question}]
    request = {"model": view.params["model"], "messages": messages}
    for attempt in range(ATTEMPTS - 1):
        try:
            return call(request)
        except Busy as busy:
            # At least as long as the server asks, or else twice as long each time. The random
            # part keeps matches that were refused together from coming back together.
            least = 2**attempt if busy.asked_wait is None else busy.asked_wait
            wait = least * random.uniform(1, 1.25)
            if wait * 1000 > view.time_left_ms + view.bank_left_ms:
                advice = f"There is no time to wait {wait:.1f} s, so raise --move-ms."
                raise Failed(f"{busy}. {advice}") from None
            log(f"{busy}. Trying again in {wait:.1f} s.")
            time.sleep(wait)
    return call(request)


def call(request: dict[str, Any]) -> str:
    started = time.monotonic()
    status, headers, text = post(request)
    if status == 200:
        status = status_inside(text)
    if status == 200:
        return content_of(text, time.monotonic() - started)
    problem = f"The endpoint answered {status}: {quoted(text)}"
    if status in BUSY and not UNPAID.search(text):
        raise Busy(problem, asked_wait(headers))
    raise Failed(problem)


def status_inside(text: str) -> int:
    """A gateway that has already sent 200 can only give the real status in the body."""
    with suppress(ValueError, LookupError, TypeError):
        return int(json.loads(text)["error"]["code"])
    return 200


def asked_wait(headers: Message) -> float | None:
    """In seconds. A date is compared with the server's own clock, which may differ from ours."""
    for name, unit in (("Retry-After-Ms", 0.001), ("Retry-After", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    then, now = (moment(headers.get(name, "")) for name in ("Retry-After", "Date"))
    return None if then is None else max(0, then - (now or time.time()))


def moment(date: str) -> int | None:
    with suppress(ValueError, OverflowError):
        if parts := parsedate_tz(date):
            return mktime_tz(parts)
    return None


def post(request: dict[str, Any]) -> tuple[int, Message, str]:
    """Unlike urllib, http.client follows no redirect and no proxy variable to another host."""
    url, key = endpoint()
    path = f"{url.path.rstrip('/')}/chat/completions?{url.query}".removesuffix("?")
    headers = {"Content-Type": "application/json"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
    try:
        with closing(connect(url.netloc, timeout=600)) as connection:
            connection.request("POST", path, json.dumps(request), headers)
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
            return response.status, response.headers, text
    except (OSError, HTTPException, ValueError) as error:
        problem = f"The call to OPENAI_BASE_URL failed: {quoted(str(error))}"
        # Where nothing listens, the address is probably wrong, and waiting would only hide that.
        dropped = isinstance(error, DROPPED) and not isinstance(error, ConnectionRefusedError)
        raise (Busy if dropped else Failed)(problem) from None


def content_of(text: str, seconds: float) -> str:
    try:
        answer = json.loads(text)
        choice = answer["choices"][0]
        content, refusal = text_of(choice["message"]), choice["message"].get("refusal")
        usage = answer.get("usage") or {}
        sent, got = (usage.get(kind, "?") for kind in ("prompt_tokens", "completion_tokens"))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Failed(f"The endpoint's answer is no chat completion: {quoted(text)}") from None
    log(without_key(f"Call: {seconds * 1000:.0f} ms, {sent} tokens in, {got} tokens out."))
    if error := answer.get("error") or choice.get("error"):
        raise Failed(f"The endpoint sent an error: {quoted(str(error))}")
    if refusal:
        raise Failed(f"The model refused: {quoted(str(refusal))}")
    if (ending := str(choice.get("finish_reason")).lower()) in UNFINISHED:
        raise Failed(f"The reply was cut off ({ending}): {quoted(content)}")
    # Some servers leave a model's thoughts in its reply. A move that it only weighed is no answer.
    return content.rpartition("</think>")[2].partition("<think>")[0]


def text_of(message: dict[str, Any]) -> str:
    """It may come in parts, of which some are thoughts or refusals."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")


def endpoint() -> tuple[SplitResult, str]:
    """The address and the key. No message repeats either, in case the two were mixed up."""
    address, key = os.environ.get("OPENAI_BASE_URL", "").strip(), api_key()
    if not address:
        raise Failed(
            "Set OPENAI_BASE_URL to a chat endpoint, such as http://localhost:8080/v1, "
            "and play without the sandbox."
        )
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d+)?(/\S*)?", address, re.I):
        raise Failed("OPENAI_BASE_URL must be an address such as http://localhost:8080/v1.")
    if not re.fullmatch(r"[!-~]*", key):
        raise Failed("OPENAI_API_KEY has a space, a line break or an unusual character inside it.")
    return urlsplit(address), key


def api_key() -> str:
    return os.environ.get("OPENAI_API_KEY", "").strip()


def without_key(text: str) -> str:
    """Hides each word that holds a part of the key, since an echo may be cut short or escaped."""
    key = api_key()
    parts = [key[start : start + 6] for start in range(max(1, len(key) - 5))] if key else []
    return " ".join("[key]" if any(p in word for p in parts) else word for word in text.split())


def quoted(text: str) -> str:
    return repr(without_key(text)[:300])


def log(line: str) -> None:
    print(line, file=sys.stderr)


def choose_or_exit(view: View) -> str:
    try:
        return choose(view)
    except Failed as reason:
        sys.exit(str(reason))


if __name__ == "__main__":
    try:
        endpoint()
    except Failed as reason:
        sys.exit(str(reason))
    run(choose_or_exit, reuse=True)
