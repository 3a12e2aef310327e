"""The options that drive the engine. A `Rules` that exists can be played."""

from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any

from referee.game.cards import DRAW_FOUR, JOKER, JOKERS, RANKS, full_deck, rank_of

WILD_VALUE = 50
ROLES = ("wild", "skip", "reverse", "draw_two")
CHOICES = {
    "wild_starter": ("bury", "plain", "dealer_names"),
    "voluntary_draw": ("never", "first", "any"),
    "empty_stock": ("pass", "reshuffle", "end"),
    "scoring": ("penalty", "winner", "margin", "wins"),
}
RANGES = {
    "hand_size": (1, 100),
    "decks": (1, 8),
    "draw_limit": (0, 1000),
    "last_card_draw": (0, 100),
    "jokers": (0, 4),
    "draw_four_jokers": (0, 4),
    "hands": (1, 100_000),
    "target": (0, 1_000_000_000),
    "max_moves": (1, 100_000),
}
MAX_VALUE = 10_000
MAX_SEATS = 8


class RulesError(ValueError):
    """Rules that cannot be played. The message names the options at fault."""


class UnknownName(RulesError):
    def __init__(self, what: str, given: str, known: list[str]) -> None:
        super().__init__(f"unknown {what} {given!r}; choose from {', '.join(known)}")
        self.what, self.given, self.known = what, given, known


def plain(value: Any) -> Any:
    """A numpy scalar as Python's own type, which a message can carry. The rest is unchanged."""
    return value.item() if getattr(value, "shape", None) == () else value


@dataclass(frozen=True)
class Rules:
    """Every option, resolved for one table size. The defaults are `classic`."""

    preset: str
    players: int
    hand_size: int = 5
    decks: int = 1
    wild_starter: str = "bury"
    draw_limit: int = 0
    play_after_draw: bool = True
    voluntary_draw: str = "first"
    empty_stock: str = "pass"
    last_card_draw: int = 0
    scoring: str = "penalty"
    hands: int = 10
    target: int = 0
    max_moves: int = 1000
    wild: str = "8"
    skip: str = ""
    reverse: str = ""
    draw_two: str = ""
    stack_draws: bool = False
    ranks: str = RANKS
    values: dict[str, int] = field(default_factory=dict)
    countdown: bool = False
    jokers: int = 0
    draw_four_jokers: int = 0
    single_ranks: str = ""
    play_drawn_only: bool = False
    reverse_skips: bool = False
    bury_specials: bool = False

    def __post_init__(self) -> None:
        self._check_each_option()
        self._check_roles()
        self._check_combination()

    @cached_property
    def deck(self) -> list[str]:
        return full_deck(vars(self))

    @cached_property
    def first_wild(self) -> str:
        """The rank that is wild for every seat when a hand starts."""
        return RANKS[self.hand_size - 1] if self.countdown else self.wild

    @cached_property
    def joker_ranks(self) -> str:
        return JOKER * bool(self.jokers) + DRAW_FOUR * bool(self.draw_four_jokers)

    @cached_property
    def buried_ranks(self) -> set[str]:
        """Those that may not be the starter."""
        roles = (
            {self.first_wild, self.skip, self.reverse, self.draw_two} if self.bury_specials else ()
        )
        wild = self.first_wild if self.wild_starter == "bury" else ""
        return {*self.joker_ranks, wild, *roles} - {""}

    @cached_property
    def card_values(self) -> dict[str, int]:
        """What each rank costs when it is left in a hand."""
        usual = {
            rank: WILD_VALUE if rank == self.wild else min(RANKS.index(rank) + 1, 10)
            for rank in self.ranks
        } | dict.fromkeys(self.joker_ranks, WILD_VALUE)
        return {rank: self.values.get(rank, value) for rank, value in usual.items()}

    @property
    def sign(self) -> int:
        """Multiply a score by this, and more is better."""
        return -1 if self.scoring == "penalty" else 1

    @property
    def situations(self) -> set[str]:
        """The kinds of move and event that can come up, which `check` puts before a bot."""
        possible = {
            "play": True,
            "draw": True,
            "pass": self.empty_stock == "pass" or (self.draw_limit and self.play_after_draw),
            "choice after a draw": self.play_after_draw,
            "wild card": self.first_wild or self.joker_ranks,
            "buried starter": self.buried_ranks,
            "naming the first suit": self.wild_starter == "dealer_names"
            and {self.first_wild} - {"", *self.buried_ranks},
            "reshuffle": self.empty_stock == "reshuffle",
            "call": self.last_card_draw,
            "draw for last_card": self.last_card_draw,
            "draw for owed": self.draw_two or self.draw_four_jokers,
            "draw for countdown": self.countdown and self.hand_size > 1,
            "skip": self.skip or (self.reverse and self.reverse_skips and self.players == 2),
            "reversal": self.reverse,
            "won": True,
        }
        return {name for name, happens in possible.items() if happens}

    def as_sent(self) -> dict[str, Any]:
        """The `rules` map of a `hello`."""
        options = {name: value for name, value in asdict(self).items() if name != "players"}
        return options | {"card_values": self.card_values}

    def _check_each_option(self) -> None:
        if not 2 <= self.players <= MAX_SEATS:
            raise RulesError(f"a table has from 2 to {MAX_SEATS} seats, not {self.players}")
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise UnknownName(name, getattr(self, name), list(choices))
        for name, (least, most) in RANGES.items():
            if not least <= getattr(self, name) <= most:
                raise RulesError(f"{name} must be from {least} to {most:,}")
        ranks = set(self.ranks)
        if not ranks or not ranks <= set(RANKS) or len(ranks) < len(self.ranks):
            raise RulesError(f"ranks must be some of {RANKS}, each once")
        single = set(self.single_ranks)
        if not single <= ranks or len(single) < len(self.single_ranks):
            raise RulesError(f'single_ranks must be some of ranks = "{self.ranks}", each once')
        for rank, value in self.values.items():
            if rank not in {*RANKS, *JOKERS}:
                raise RulesError(f"values: {rank!r} is not one of the ranks {RANKS}, or W or F")
            if type(value) is not int or not 0 <= value <= MAX_VALUE:
                raise RulesError(f"values: {rank} must be a whole number from 0 to {MAX_VALUE:,}")

    def _check_roles(self) -> None:
        taken: dict[str, str] = {}
        for role in ROLES:
            rank = getattr(self, role)
            # In Countdown each seat's count takes the place of `wild`.
            if not rank or (role == "wild" and self.countdown):
                continue
            if rank not in set(self.ranks):
                raise RulesError(f'{role} = "{rank}" is not one of ranks = "{self.ranks}"')
            if rank in taken:
                raise RulesError(f'{taken[rank]} and {role} are both "{rank}": one rank, one role')
            taken[rank] = role

    def _check_combination(self) -> None:
        if not self.play_after_draw and self.draw_limit != 1:
            raise RulesError(
                f"play_after_draw = false needs draw_limit = 1, not {self.draw_limit}: "
                "the first draw ends the turn"
            )
        if self.countdown and self.empty_stock != "reshuffle":
            raise RulesError('countdown = true needs empty_stock = "reshuffle"')
        if self.countdown and self.hand_size > len(RANKS):
            raise RulesError(f"countdown = true needs a hand_size of {len(RANKS)} at most")
        unfit = {self.first_wild, *self.buried_ranks}
        needed = self.players * self.hand_size + sum(rank_of(c) in unfit for c in self.deck)
        adding = ("jokers", "draw_four_jokers", "single_ranks", "bury_specials")
        also = "".join(f", with {name}" for name in adding if getattr(self, name))
        if len(self.deck) <= needed:
            raise RulesError(
                f"hand_size = {self.hand_size} for {self.players} players needs more than {needed} "
                f'cards, but decks = {self.decks} and ranks = "{self.ranks}" make {len(self.deck)}'
                + also
            )
        if self.hands * sum(self.card_values[card[0]] for card in self.deck) >= 2**31:
            raise RulesError("hands and values are so large that a total might not fit in 31 bits")


OPTIONS = [option.name for option in fields(Rules) if option.name not in ("preset", "players")]
