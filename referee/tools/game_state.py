"""A game as a browser is told of it, put together from the updates of whoever plays it."""

from typing import Any, Literal

from referee.errors import BadInput
from referee.protocol import answers

Update = dict[str, Any]  # plain JSON, with the keys of `GameState.step` but the id

_ENDINGS = {
    "left": "You left the table.",
    "idle": "The game ended because nobody had moved for a while.",
    "failed": "The game could not go on.",
}


class GameState:
    """It holds only what the person may know. It does no I/O, and has no lock."""

    def __init__(self, game_id: str) -> None:
        self._present: Update = {"id": game_id, "names": [], "own": [], "totals": []}
        self._present |= dict.fromkeys(("hello", "turn", "hand", "ending"))
        self._past, self._news = _nothing(), _nothing()

    @property
    def over(self) -> bool:
        return self._present["ending"] is not None

    @property
    def waiting(self) -> bool:
        """Whether the bots are starting or moving."""
        return not self.over and self._present["turn"] is None

    def add(self, update: Update) -> None:
        if self.over:  # the person left while the bots were moving
            return
        for key, value in update.items():
            if key in self._news:
                self._past[key] = self._past[key] + value
                self._news[key] = self._news[key] + value
            else:
                self._present[key] = value

    def accept(self, reply: object) -> str:
        """Gives the move to pass on. A reply that is refused changes nothing."""
        turn = self._present["turn"]
        if self.over:
            raise BadInput("This game is over.")
        if not (isinstance(reply, dict) and "id" in reply and "move" in reply):
            raise BadInput('A reply needs the "id" of the turn and a "move".')
        if turn is None or not answers(reply, turn):
            raise BadInput("That is not the turn that is waiting for your move.")
        if (move := reply["move"]) not in turn["legal"]:
            raise BadInput(f"That move is not allowed now. These are: {', '.join(turn['legal'])}.")
        self._present["turn"], self._news = None, _nothing()
        return str(move)

    def end(self, kind: Literal["left", "idle", "failed"], text: str = "") -> None:
        """Cuts it short, unless it is over. The cards of the hand in play are never shown."""
        if self._present["turn"]:  # whose news has been told
            self._news = _nothing()
        ending = {"kind": kind, "text": text or _ENDINGS[kind], "winners": []}
        self.add({"turn": None, "hand": None, "ending": ending})

    def whole(self) -> Update:
        return self._present | self._past

    def step(self) -> Update:
        """The same, but with only the events, hands, log and faults since the last reply."""
        return self._present | self._news


def _nothing() -> Update:
    return {"events": [], "hands": [], "log": "", "faults": []}
