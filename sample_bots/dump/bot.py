"""Plays its costliest card first."""

from referee.bot import View, run


def choose(view: View) -> str:
    # Of equal moves `max` takes the first, which is the one that calls "last card".
    return max(view.plays, key=view.value, default=view.legal[0])


if __name__ == "__main__":
    run(choose, reuse=True)
