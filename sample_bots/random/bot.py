"""Makes a random play, and draws only when it must."""

from referee.bot import View, run


def choose(view: View) -> str:
    # Drawing at random as well would leave most hands with no winner.
    moves = view.plays or view.legal
    return view.random.choice([move for move in moves if move + "!" not in moves])


if __name__ == "__main__":
    run(choose, reuse=True)
