"""A seeded generator whose whole state is one number. Its arithmetic wraps round at 64 bits."""

from referee.arrays.compiling import inlined
from referee.arrays.state import Game


@inlined
def seeded(seed: int) -> int:
    """A state, such that seeds which are close give unrelated numbers."""
    state = (seed + 1) * 0x2545F4914F6CDD1D
    state = (state ^ state >> 29 & 0x7_FFFF_FFFF) * 0x369DEA0F31A53F85
    return state ^ state >> 32 & 0xFFFF_FFFF


@inlined
def advanced(state: int) -> int:
    """The next state. Only its upper half is random enough to use."""
    return state * 6364136223846793005 + 1442695040888963407


@inlined
def below(game: Game, limit: int) -> int:
    state: int = advanced(game.random)
    game.random = state
    return (state >> 33 & 0x7FFF_FFFF) * limit >> 31
