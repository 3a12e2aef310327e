"""The rules in force, in plain sentences produced from the options."""

import json
from collections.abc import Iterable
from itertools import groupby

from referee.display.faces import Faces, faces_for
from referee.display.terminal.grid import Grid
from referee.display.text import count, listed, paragraph
from referee.game.cards import DRAW_FOUR, JOKER, RANKS
from referee.game.presets import DEFAULT, PRESETS, preset_options, sizes
from referee.game.rules import OPTIONS, Rules
from referee.host.limits import Limits

_WILD_STARTER = {
    "bury": "A wild starter goes back into the stock at a random place, and the next is turned up.",
    "plain": "A wild starter stays, and its printed suit is to be followed.",
    "dealer_names": "A wild starter stays, and the dealer names the suit to follow.",
}
_BY_CHOICE = {
    "never": "A player who can play may not draw.",
    "first": "A player who can play may draw one card instead, as the first move of the turn.",
    "any": "A player who can play may draw instead.",
}
_EMPTY_STOCK = {
    "pass": "Discards are never reused: with the stock empty, a player who cannot play passes.",
    "reshuffle": "Whenever the stock is empty, the discards under the top card are shuffled into "
    "a new one. If there are none, a player who cannot play passes.",
    "end": "Taking the last card of the stock, for any reason, ends the hand with no winner.",
}
_SCORING = {
    "penalty": "Each player scores their own penalty, and the lowest total is best.",
    "winner": "The winner of a hand scores the others' penalties; with no winner nobody scores. "
    "The highest total is best.",
    "margin": "Each player scores the highest penalty at the table less their own, whether or not "
    "anyone won. The highest total is best.",
    "wins": "The winner of a hand scores 1, and the highest total is best.",
}
_STAKES = {
    "penalty": "What you are left with is your penalty, and the lowest total wins.",
    "winner": "The winner scores what the others are left with, and the highest total wins.",
    "margin": "The less you are left with, the more you score, and the highest total wins.",
    "wins": "Each hand that you win scores 1, and the highest total wins.",
}


def presets() -> str:
    rows = [[name, sizes(preset), preset.summary] for name, preset in PRESETS.items()]
    note = f"The default is {DEFAULT}. For one in full: referee rules PRESET"
    return Grid(["preset", "players", "in short"], rows, {0, 1, 2}, notes=[note]).render("text")


def in_brief(rules: Rules) -> str:
    """The preset, the table, and each option that differs from the preset's."""
    usual = vars(Rules(DEFAULT, 2)) | preset_options(rules.preset, rules.players)
    changed = [
        f"{name} = {json.dumps(getattr(rules, name))}"
        for name in OPTIONS
        if getattr(rules, name) != usual[name] and name not in ("hands", "target")
    ]
    length = f"to {rules.target:,} points" if rules.target else f"of {count(rules.hands, 'hand')}"
    return ", ".join([f"{rules.preset} for {rules.players}", f"series {length}", *changed])


def page(rules: Rules, limits: Limits) -> str:
    faces = faces_for(rules)
    game = faces.game if faces.coloured else f"{faces.game}: {rules.preset}"
    parts = [f"{game}, for {rules.players} players"]
    for heading, sentences in sections(rules, limits).items():
        parts.append(f"{heading}\n{paragraph(sentences, '  ')}")
    return "\n\n".join(parts) + "\n"


def aim(rules: Rules) -> str:
    """All that a newcomer must know before their first hand."""
    out = "Be the first to play all your cards"
    if rules.countdown:
        out = "Each time that you play all your cards, your count goes down. Be the first to 0"
    return f"{out}. {_STAKES[rules.scoring]}"


def sections(rules: Rules, limits: Limits) -> dict[str, str]:
    faces = faces_for(rules)
    parts = {
        "The deal": _deal(rules, faces),
        "Playing": _playing(rules, faces),
        "Drawing": _drawing(rules),
        "Special cards": _special(rules, faces),
        "The last card": _last_card(rules, faces),
        "The end of a hand": _ending(rules),
        "Scoring": _scoring(rules),
        "Limits for bots": _limits(limits),
    }
    return {heading: " ".join(sentences) for heading, sentences in parts.items() if sentences}


def a_card(rank: str, faces: Faces) -> str:
    name = faces.ranks[rank]
    return f"{'An' if name in ('ace', 'eight') else 'A'} {name}"


def _plural(rank: str, faces: Faces) -> str:
    return "sixes" if rank == "6" else f"{faces.ranks[rank]}s"


def _all(ranks: Iterable[str], faces: Faces) -> str:
    return listed(_plural(rank, faces) for rank in ranks)


def _cards(rules: Rules, faces: Faces) -> list[str]:
    jokers = {JOKER: rules.jokers, DRAW_FOUR: rules.draw_four_jokers}
    added = listed([count(jokers[rank], faces.ranks[rank]) for rank in rules.joker_ranks] or [""])
    some = "" if len(rules.ranks) == len(RANKS) else _all(rules.ranks, faces)
    if faces.coloured:
        kinds = some or "numbers from 0 to 9, skips, reverses and draw twos"
        said = [
            f"The game uses {len(rules.deck)} cards. Each colour ({listed(faces.suits.values())}) "
            f"has {kinds}, {rules.decks} of each."
        ]
    else:
        only = f", only {some}" if some else ""
        said = [f"The game uses {count(rules.decks, 'deck')}{only}: {len(rules.deck)} cards."]
    if rules.single_ranks:
        single = _all(rules.single_ranks, faces).capitalize()
        said.append(f"{single} have only one card of each {faces.suit_word}.")
    return said + [f"The cards include {added}."] * bool(added)


def _deal(rules: Rules, faces: Faces) -> list[str]:
    said = [
        *_cards(rules, faces),
        f"Each player is dealt {rules.hand_size}. The next card is turned up as the starter, and "
        "the rest are the stock.",
    ]
    buried = [rank for rank in faces.ranks if rank in rules.buried_ranks]
    if set(buried) - {rules.first_wild} or (buried and rules.wild_starter != "bury"):
        said.append(
            f"{_all(buried, faces).capitalize()} cannot be the starter: they go back into the "
            "stock, and the next card is turned up."
        )
    elif buried:
        said.append(_WILD_STARTER["bury"])
    if rules.first_wild and rules.first_wild not in buried:
        said.append(_WILD_STARTER[rules.wild_starter])
    return [*said, "The player after the dealer moves first. The deal moves on each hand."]


def _playing(rules: Rules, faces: Faces) -> list[str]:
    suit, rank = faces.suit_word, "number or symbol" if faces.coloured else "rank"
    said = [f"A card may be played if it has the {suit} to follow or the {rank} of the top card."]
    if rules.countdown:
        said.append(
            f"Each player has a count, at first {rules.hand_size}, and the rank of that number "
            "is wild for them alone (1 is the ace)."
        )
    elif rules.wild:
        said.append(f"{_plural(rules.wild, faces).capitalize()} are wild.")
    elif not rules.joker_ranks:
        return [*said, "No card is wild."]
    if rules.joker_ranks:
        jokers = _all(rules.joker_ranks, faces).capitalize()
        said.append(f"{jokers} are {'the wild cards' if faces.coloured else 'wild for everyone'}.")
    return [
        *said,
        f"A wild card may be played on anything, and its player names a {suit}, even when going "
        f"out. The next card must be of that {suit}, or wild.",
    ]


def _drawing(rules: Rules) -> list[str]:
    if not rules.draw_limit:
        said = ["A player who cannot play draws until they can."]
    elif not rules.play_after_draw:
        said = ["A player who cannot play draws one card, which ends the turn."]
    else:
        most = "one card" if rules.draw_limit == 1 else f"up to {rules.draw_limit} cards"
        said = [f"A player who cannot play draws {most}, and then plays if able, or passes."]
    said.append(_BY_CHOICE[rules.voluntary_draw])
    if rules.play_drawn_only and rules.play_after_draw:
        said.append("After a draw, only the card just drawn may be played.")
    if rules.draw_limit and rules.play_after_draw and rules.voluntary_draw != "never":
        drawn = count(rules.draw_limit, "card")
        said.append(f"Having drawn {drawn} in a turn, a player may pass even if able to play.")
    return [*said, _EMPTY_STOCK[rules.empty_stock]]


def _special(rules: Rules, faces: Faces) -> list[str]:
    said = []
    if rules.skip:
        said.append(f"{a_card(rules.skip, faces)} makes the next player lose their turn.")
    if rules.reverse:
        two = ", though with two players the other is still next" if rules.players == 2 else ""
        if two and rules.reverse_skips:
            two = ", and with two players it also makes the other lose their turn"
        said.append(f"{a_card(rules.reverse, faces)} turns the direction of play round{two}.")
    if rules.draw_two:
        card = a_card(rules.draw_two, faces)
        said.append(f"{card} makes the next player take two cards as their turn.")
        if rules.stack_draws:
            said.append(
                f"They may instead play another {faces.ranks[rules.draw_two]}, and nothing else, "
                "which passes the debt on plus two."
            )
    if rules.draw_four_jokers:
        said.append(
            f"{a_card(DRAW_FOUR, faces)} makes the next player take four cards as their turn, "
            f"which cannot be passed on. Its player must hold no card of the {faces.suit_word} to "
            f"follow, {_plural(JOKER, faces)} aside, so there is no challenge."
        )
    if said:
        starter = "" if rules.bury_specials else "as the starter, or "
        said.append(f"A special card has no effect {starter}as the card that wins.")
        if rules.countdown:
            said.append("A card played as wild has no other effect, and cannot answer a debt.")
    return said


def _last_card(rules: Rules, faces: Faces) -> list[str]:
    if not rules.last_card_draw:
        return []
    return [
        f'A player should call "{faces.call}" with the play that leaves them one card.',
        f"One who does not takes {count(rules.last_card_draw, 'card')} when their next turn comes, "
        "and then takes the turn as usual.",
    ]


def _ending(rules: Rules) -> list[str]:
    won = "The first player with no cards left wins the hand."
    if rules.countdown:
        won = (
            "A player with no cards left lowers their count by one and takes that many from the "
            "stock, and play goes on. The first to reach 0 wins the hand."
        )
    return [
        won,
        "It has no winner if every player in a row passes without taking or owing a card, or if "
        f"it is still going after {count(rules.max_moves, 'move')}.",
    ]


def card_values(rules: Rules) -> str:
    """What the cards cost whoever is left with them, the dearest first."""
    values, faces = rules.card_values, faces_for(rules)
    plain = [rank for rank in values if _is_its_number(rank, values[rank], faces)]
    others = sorted((rank for rank in values if rank not in plain), key=lambda r: -values[r])
    prices = [
        f"{_all(ranks, faces)} {value}" for value, ranks in groupby(others, key=values.__getitem__)
    ]
    prices += [f"{'other ' if others else ''}cards their number"] * bool(plain)
    return "; ".join(prices)


def _scoring(rules: Rules) -> list[str]:
    penalty = "A player's penalty is their count."
    if not rules.countdown:
        penalty = f"A player's penalty is the value of the cards they hold: {card_values(rules)}."
    length = f"A series is {count(rules.hands, 'hand')}."
    if rules.target:
        most = count(rules.hands, "hand")
        length = f"A series ends when a total reaches {rules.target:,}, or after {most}."
    draw = "The best total wins it, and players who share it draw."
    return [penalty, _SCORING[rules.scoring], length, draw]


def _is_its_number(rank: str, value: int, faces: Faces) -> bool:
    return str(value) == (faces.mark(rank) if faces.coloured else rank)


def _limits(limits: Limits) -> list[str]:
    return [
        f"A bot has {limits.start_ms:,} ms to start, {limits.move_ms:,} ms a move, a bank of "
        f"{limits.bank_ms:,} ms a match, and {limits.memory_mb:,} MB of memory.",
        f"A fault costs {count(limits.fault_penalty, 'point')} and the series, and the referee "
        f"finishes the hand. After {count(limits.faults_per_match, 'fault')} the bot sits out the "
        "match, and is charged the same for each hand.",
    ]
