"""A review: where a bot's points go, in figures, sentences and examples."""

from typing import Any

from referee.display.faces import faces_for
from referee.display.narration import Ink
from referee.display.pages.hands import Library, Pick
from referee.display.pages.paths import PathHider
from referee.display.pages.templating import templates
from referee.display.terminal.grid import Grid, as_csv, as_json
from referee.display.text import command, count
from referee.game.cards import suit_of
from referee.results.gate import ORGANISER, Gate
from referee.results.luck.review import (
    NEARLY_OUT,
    Cost,
    Difference,
    Kind,
    Review,
    Situation,
    big_hand,
)
from referee.store.reader import Results

_DOING: dict[Kind, str] = {
    "card": "Choosing among plain cards",
    "wild": "Timing wild cards",
    "suit": "Naming {suit}s",
    "draw": "Deciding when to draw",
    "call": 'Calling "{call}"',
}
_WHEN: dict[Situation, str] = {
    "rival_nearly_out": "when a rival is nearly out",
    "big_hand": "with a big hand",
    "empty_stock": "with an empty stock",
    "other": "at other times",
}
_CAVEATS = [
    "The examples are picked with hindsight, since the playouts know every card. Trust the shares.",
    "A review says where two bots differ. To measure how far apart they are, play a duel.",
]


def show(results: Results, review: Review, style: str) -> str:
    if style == "json":
        return as_json(_whole(results, review))
    if style == "csv":
        rows = (
            [kind, cost.times, cost.cost, cost.low, cost.high]
            for kind, cost in review.kinds.items()
        )
        return as_csv(["kind", "count", "cost", "low", "high"], rows)
    words = _Words(results, review)
    return _page(results, words) if style == "html" else _grids(results, words, style)


def decisions_csv(review: Review) -> str:
    headings = ["id", "move_number", "kind", "move", "coach", "cost", "held", "fewest", "stock"]
    rows = map(_decision, review.priced)
    return as_csv(headings, ([row[heading] for heading in headings] for row in rows))


def _decision(one: Difference) -> dict[str, Any]:
    return {
        "id": str(one.hand),
        "move_number": one.move,
        "kind": one.kind,
        "move": one.made,
        "coach": one.advised,
        "cost": one.cost,
        "held": len(one.cards),
        "fewest": min(one.rivals),
        "rivals": one.rivals,
        "stock": one.stock,
    }


class _Words:
    def __init__(self, results: Results, review: Review) -> None:
        rules = results.plan.rules
        self.review, self.whole, self.kinds = review, review.whole, review.kinds
        self._ink = Ink(False, False, faces_for(rules))
        self.caveats = _CAVEATS
        self.situations = review.situations
        self.meaning = (
            "A share is an estimate of how much of the difference between you and the coach comes "
            "from these choices. It is negative where you chose better than the coach."
        )
        self.overlap = (
            f"A rival is nearly out with {NEARLY_OUT} cards or fewer, and a big hand has "
            f"{big_hand(rules)} or more. A decision counts in each situation that it is in."
        )
        self.extent = (
            f"{review.coach} would have chosen differently in {self.whole.times:,} of "
            f"{count(review.decisions, 'decision')}, over {count(review.hands, 'hand')}."
        )

    def doing(self, kind: Kind) -> str:
        faces = self._ink.faces
        return _DOING[kind].format(suit=faces.suit_word, call=faces.call)

    def sentences(self) -> list[str]:
        if not self.whole.times:
            return [f"{self.review.bot} always chose as the coach would, which costs nothing."]
        said = [self._price(self.doing(kind), c) for kind, c in self.kinds.items() if c.times]
        return [*said, self.in_all()]

    def by_situation(self) -> list[str]:
        return [self.in_situation(one) for one, cost in self.situations.items() if cost.times]

    def in_situation(self, situation: Situation) -> str:
        return self._price(f"Your play {_WHEN[situation]}", self.situations[situation])

    def kinds_in(self, situation: Situation) -> list[str]:
        kinds = self.review.kinds_in(situation)
        return [self._price(self.doing(kind), cost) for kind, cost in kinds.items()]

    def situation_rows(self) -> list[list[str]]:
        """Each situation, and under it the kinds of decision that came up there."""
        rows = []
        for situation, whole in self.situations.items():
            if whole.times:
                rows.append([_WHEN[situation], "all", *self.cells(whole)])
                kinds = self.review.kinds_in(situation)
                rows += [["", kind, *self.cells(cost)] for kind, cost in kinds.items()]
        return rows

    def share(self, cost: Cost) -> str:
        return f"{cost.cost:+z.0%}"

    def cells(self, cost: Cost) -> list[str]:
        return [f"{cost.times:,}", self.share(cost), cost.verdict if cost.times else "-"]

    def in_all(self) -> str:
        coach = self.review.coach
        if self.whole.low is None:
            return f"In all, these hands are too few to say whether {coach} chooses better."
        return {
            "weakness": f"In all, {coach} chooses better than you.",
            "strength": f"In all, you choose better than {coach}.",
            "unclear": f"In all, it is not clear whether {coach} chooses better than you.",
        }[self.whole.verdict]

    def example(self, one: Difference) -> str:
        ink = self._ink
        follow = "" if one.suit == suit_of(one.top) else f" ({ink.suit(one.suit)} to follow)"
        *others, last = one.rivals
        rivals = f"Your rival held {count(last, 'card')}"
        if others:
            rivals = f"Your rivals held {', '.join(map(str, others))} and {last} cards"
        return (
            f"On {ink.card(one.top)}{follow}, holding {ink.hand(one.cards)}, you chose "
            f"{ink.move(one.made)} and the coach {ink.move(one.advised)}. "
            f"{rivals}, and the stock {f'had {one.stock}' if one.stock else 'was empty'}."
        )

    def _price(self, subject: str, cost: Cost) -> str:
        if cost.verdict == "unclear":
            return f"{subject} has no clear cost."
        share = f"about {abs(cost.cost):.0%} of the difference"
        return f"{subject} is a {cost.verdict}, and makes up {share}."


def _grids(results: Results, words: _Words, style: str) -> str:
    review, examples = words.review, []
    rows = [[kind, *words.cells(c)] for kind, c in [*words.kinds.items(), ("all", words.whole)]]
    headings, split = ["kind", "times", "share", "verdict"], words.situation_rows()
    title = f"Review of {review.bot}, with {review.coach} as coach"
    for kind, cost in words.kinds.items():
        lines = []
        for one in cost.examples:
            lines.append(f"Hand {one.hand}, move {one.move}. {words.example(one)}")
            where = one.hand, "--as", review.bot, "--move", one.move
            lines.append(f"  {command('replay', results.path, *where)}")
        examples += [Grid([], [], set(), words.doing(kind), lines)] if lines else []
    grids = [
        Grid(headings, rows, {0, 3}, title, [words.extent, words.meaning]),
        Grid(
            ["situation", *headings],
            split,
            {0, 1, 4},
            "By situation",
            [words.overlap] if split else [],
        ),
        *examples,
        Grid([], [], set(), "", words.caveats if split else []),
        Grid([], [], set(), "", words.by_situation()),
        Grid([], [], set(), "", words.sentences()),
    ]
    return "\n".join(grid.render(style) for grid in grids if grid.rows or grid.notes)


def _page(results: Results, words: _Words) -> str:
    hide = PathHider(results)
    library = Library(results, Gate(results, ORGANISER).with_kept_deals(), hide)
    for kind, cost in words.kinds.items():
        picks = [
            # The viewer stops just before the move, where the choice is still to be made.
            Pick(d.hand, f"move {d.move}", words.example(d), move=d.move - 1, seat=d.seat)
            for d in cost.examples
        ]
        library.add_examples(words.doing(kind), picks)
    template = templates(results, hide).get_template("review.html")
    return template.render(words=words, library=library, rules=results.plan.rules)


def _whole(results: Results, review: Review) -> dict[str, Any]:
    def figures(cost: Cost) -> dict[str, Any]:
        return {"cost": cost.cost, "low": cost.low, "high": cost.high, "verdict": cost.verdict}

    def part(cost: Cost) -> dict[str, Any]:
        return {"count": cost.times, **figures(cost), "examples": [*map(_decision, cost.examples)]}

    def by_kind(costs: dict[Kind, Cost]) -> list[dict[str, Any]]:
        return [{"kind": kind, **part(cost)} for kind, cost in costs.items()]

    return {
        "bot": review.bot,
        "coach": review.coach,
        "hands": review.hands,
        "decisions": review.decisions,
        "differing": review.whole.times,
        "unit": "share",
        **figures(review.whole),
        "kinds": by_kind(review.kinds),
        "situations": [
            {"situation": situation, **part(cost), "kinds": by_kind(review.kinds_in(situation))}
            for situation, cost in review.situations.items()
        ],
    }
