"""A review: where a bot's points go, in figures, sentences and examples."""

from typing import Any

from referee.analysis.gate import ORGANISER, Gate
from referee.analysis.luck.review import Cost, Difference, Kind, Review
from referee.display.faces import faces_for
from referee.display.narration import Ink
from referee.display.pages.hands import Library, Pick
from referee.display.pages.paths import PathHider
from referee.display.pages.templating import templates
from referee.display.terminal.grid import Grid, as_csv, as_json
from referee.display.text import command, count
from referee.game.cards import suit_of
from referee.schedule.measures import Score
from referee.store.reader import Results

_DOING: dict[Kind, str] = {
    "card": "Choosing among plain cards",
    "wild": "Timing wild cards",
    "suit": "Naming {suit}s",
    "draw": "Deciding when to draw",
    "call": 'Calling "{call}"',
}
_CAVEATS = [
    "One decision's figure has hindsight in it, since the playouts know every card. "
    "Trust the totals.",
    "The intervals cover chance only, and not the error of the playouts.",
]


def show(results: Results, review: Review, style: str) -> str:
    if style == "json":
        return as_json(_whole(results, review))
    if style == "csv":
        rows = ([kind, *cost[:-1]] for kind, cost in review.kinds.items())
        return as_csv(["kind", "count", "cost", "low", "high"], rows)
    words = _Words(results, review)
    return _page(results, words) if style == "html" else _grids(results, words, style)


class _Words:
    def __init__(self, results: Results, review: Review) -> None:
        rules = results.plan.rules
        self.review, self.whole, self.kinds = review, review.whole, review.kinds
        self.measure, self._ink = Score(rules), Ink(False, False, faces_for(rules))
        self.caveats = _CAVEATS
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

    def in_all(self) -> str:
        return self._price(f"In all, playing unlike {self.review.coach}", self.whole)

    def example(self, one: Difference) -> str:
        ink = self._ink
        follow = "" if one.suit == suit_of(one.top) else f" ({ink.suit(one.suit)} to follow)"
        return (
            f"On {ink.card(one.top)}{follow}, holding {ink.hand(one.cards)}, you chose "
            f"{ink.move(one.made)} and the coach {ink.move(one.advised)} "
            f"({self.measure.write(one.cost, signed=True)})."
        )

    def _price(self, subject: str, cost: Cost) -> str:
        write, unit = self.measure.write, self.measure.gap_words
        if cost.low is None or cost.high is None:
            return f"{subject} seems to cost you {write(cost.cost)} {unit}, from one series."
        if cost.high < 0:
            span = f"{write(-cost.high)} to {write(-cost.low)}"
            return f"{subject} gains you {write(-cost.cost)} {unit} ({span})."
        span = f"{write(cost.low)} to {write(cost.high)}"
        if cost.low > 0:
            return f"{subject} costs you {write(cost.cost)} {unit} ({span})."
        return f"{subject} has no clear cost ({span} {unit})."


def _grids(results: Results, words: _Words, style: str) -> str:
    review, measure, examples = words.review, words.measure, []
    rows = [
        [kind, f"{cost.times:,}", measure.write(cost.cost, signed=True), measure.span(*cost[2:4])]
        for kind, cost in [*words.kinds.items(), ("all", words.whole)]
    ]
    title = f"Review of {review.bot}, with {review.coach} as coach"
    meaning = f"A cost is in {measure.gap_words} of lead, and positive when the coach is better."
    for kind, cost in words.kinds.items():
        lines = []
        for one in cost.examples:
            lines.append(f"Hand {one.hand}, move {one.move}. {words.example(one)}")
            where = one.hand, "--as", review.bot, "--move", one.move
            lines.append(f"  {command('replay', results.path, *where)}")
        examples += [Grid([], [], set(), words.doing(kind), lines)] if lines else []
    grids = [
        Grid(["kind", "times", "cost", "95% interval"], rows, {0}, title, [words.extent, meaning]),
        *examples,
        Grid([], [], set(), "", words.caveats if examples else []),
        Grid([], [], set(), "", words.sentences()),
    ]
    return "\n".join(grid.render(style) for grid in grids if grid.rows or grid.notes)


def _page(results: Results, words: _Words) -> str:
    hide = PathHider(results)
    library = Library(results, Gate(results, ORGANISER), hide)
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
        return {"cost": cost.cost, "low": cost.low, "high": cost.high}

    def example(one: Difference) -> dict[str, Any]:
        where = {"id": str(one.hand), "move_number": one.move}
        return where | {"move": one.made, "coach": one.advised, "cost": one.cost}

    return {
        "bot": review.bot,
        "coach": review.coach,
        "hands": review.hands,
        "decisions": review.decisions,
        "differing": review.whole.times,
        **figures(review.whole),
        "kinds": [
            {"kind": kind, "count": cost.times, **figures(cost)}
            | {"examples": [*map(example, cost.examples)]}
            for kind, cost in review.kinds.items()
        ],
        "ignored": [],  # kept for programs that read it
    }
