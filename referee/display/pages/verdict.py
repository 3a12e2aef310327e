"""What the page opens with: who won, how surely, and why."""

from collections.abc import Callable
from typing import NamedTuple

from referee.analysis.standings import League, Standing
from referee.display.terminal.designs import Telling, Verdict
from referee.display.text import count, listed
from referee.game.faults import charged
from referee.schedule.plan import Plan

_NAMED = 4


class Bar(NamedTuple):
    bot: Standing
    text: str
    length: float  # from 0 to 1


def verdict(telling: Telling, league: League, *, final: bool = True) -> Verdict:
    """Unless `final`, more rounds are expected."""
    if not league.matches:
        return Verdict("No match has finished yet", [])
    if own := telling.verdict():
        return own
    over, (first, second, *_) = final and telling.results.complete, telling.contenders(league)
    level = [bot.bot for bot in league.standings if bot.rank == 1]
    so_far = "" if over else " so far"
    if first.mean is None:
        headline = "It is too early to say who leads"
    elif len(level) > 1:
        headline = f"{_some(level)} share first place{so_far}"
    elif first.worst_rank == 1:
        headline = f"{first.bot} {'wins' if over else 'leads so far'}"
    else:
        headline = f"{first.bot} is first{so_far}, but it could be luck"
    said = [_how_surely(league, first, second), _meeting(league, first, second), _faults(league)]
    return Verdict(headline, [text for text in said if text])


def comparison(telling: Telling, league: League) -> dict[str, list[Bar]]:
    """The rivals side by side, in the figures that make up a mean."""
    plan, bots = league.plan, telling.contenders(league)[:2]
    if any(bot.mean is None for bot in bots):
        return {}

    def bars(measure: Callable[[Standing], float], write: Callable[[float], str]) -> list[Bar]:
        most = max(abs(measure(bot)) for bot in bots) or 1
        return [Bar(bot, write(measure(bot)), abs(measure(bot)) / most) for bot in bots]

    percent, points = "{:.1%}".format, "{:z.2f}".format
    rows = {plan.measure.name: bars(lambda bot: bot.mean or 0, lambda x: plan.measure.write(x))}
    rows["Hands won"] = bars(lambda bot: bot.hands_won / bot.hands, percent)
    if plan.rules.scoring == "penalty":
        rows["Penalty when it does not win"] = bars(
            lambda bot: _earned(plan, bot) / max(1, bot.hands - bot.hands_won), points
        )
    elif plan.rules.scoring == "winner":
        rows["Score when it wins"] = bars(
            lambda bot: _earned(plan, bot) / max(1, bot.hands_won), points
        )
    if any(bot.faults for bot in bots):
        rows["Hands with a fault"] = bars(lambda bot: bot.faults / bot.hands, percent)
    elif not plan.measure.percent:
        rows["Series won"] = bars(lambda bot: bot.series["won"] / sum(bot.series.values()), percent)
    return rows


def _how_surely(league: League, first: Standing, second: Standing) -> str:
    if first.low is None or first.mean is None or second.mean is None:
        return "Too few series have been played to tell skill from luck."
    plan = league.plan
    size = abs(first.mean - second.mean)
    gap = f"{plan.measure.write(size)} {plan.measure.gap_words}"
    if _shows_as_nothing(plan, size):
        gap = "too little to show in the table"
    lead = f"It leads {second.bot} by {gap}" if second.rank > 1 else "Their means are equal"
    if first.worst_rank == 1:
        return f"{lead}, and is ahead of every bot by more than luck explains."
    others = [bot.bot for bot in league.standings[1:] if bot.best_rank == 1]
    if not others:
        return f"{lead}, but its true rank could be as low as {first.worst_rank}."
    return f"{lead}. Allowing for luck, the best could be {_some([first.bot, *others], 'or')}."


def _meeting(league: League, first: Standing, second: Standing) -> str:
    """It says nothing new when every bot is at every table."""
    plan = league.plan
    for pair in league.pairs()[:1] if len(plan.tables) > 1 else []:
        if (pair.bot, pair.other) == (first, second) and pair.low is not None:
            won = pair if pair.advantage >= 0 else pair.swapped()
            gap, span = plan.measure.write(won.advantage), plan.measure.span(won.low, won.high)
            if _shows_as_nothing(plan, won.advantage):
                return f"Head to head, the top two were level ({span})."
            doubt = "" if won.settled else ", which proves nothing on its own"
            return f"Head to head, {won.bot.bot} led {won.other.bot} by {gap} ({span}){doubt}."
    return ""


def _faults(league: League) -> str:
    plan = league.plan
    if plan.measure.percent:
        return ""
    played = [bot for bot in league.standings if bot.mean is not None]
    if not played:
        return ""
    best = max(played, key=lambda bot: plan.rules.sign * _earned(plan, bot) / bot.hands)
    if best.rank == 1 or not best.faults:
        return ""
    return f"Without the penalties for its {count(best.faults, 'fault')}, {best.bot} would lead."


def _shows_as_nothing(plan: Plan, gap: float) -> bool:
    return plan.measure.write(gap) == plan.measure.write(0)


def _earned(plan: Plan, bot: Standing) -> int:
    """Its total without fault penalties."""
    return charged(bot.total, -bot.faults, plan.rules, plan.limits.fault_penalty)


def _some(names: list[str], last: str = "and") -> str:
    if len(names) > _NAMED:
        others = f"{len(names) - _NAMED + 1:,} others"
        names = [*names[: _NAMED - 1], others if last == "and" else f"any of {others}"]
    return listed(names, last)
