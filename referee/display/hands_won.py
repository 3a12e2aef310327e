"""The hands that a bot won by itself. Its stored count includes those won for it after a fault."""

from referee.results.standings import Standing

CAVEAT = (
    "The referee finishes a hand for a bot that has a fault, and such a win is not the bot's own. "
    "So ≤ marks the most hands that the bot can have won by itself."
)


def at_most(bot: Standing) -> int:
    return min(bot.hands_won, max(0, bot.hands - bot.faults))


def is_bound(bot: Standing) -> bool:
    return bool(bot.faults and at_most(bot))


def as_count(bot: Standing) -> str:
    return "≤" * is_bound(bot) + str(at_most(bot))


def as_share(bot: Standing) -> str:
    return "≤" * is_bound(bot) + f"{at_most(bot) / bot.hands:.1%}" if bot.hands else "-"
