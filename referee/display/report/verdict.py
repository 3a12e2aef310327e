"""What the page opens with: who won, how surely, and why."""

from collections.abc import Callable
from typing import NamedTuple

from referee.display import figures
from referee.display.duel import sentence
from referee.display.text import count, listed
from referee.results.duel import Judge
from referee.results.reader import Results
from referee.results.standings import League, Standing
from referee.tournament.plan import Plan

_NAMED = 4


class Verdict(NamedTuple):
    headline: str
    sentences: list[str]


class Bar(NamedTuple):
    bot: Standing
    text: str
    length: float  # from 0 to 1


def verdict(results: Results, league: League) -> Verdict:
    if not league.matches:
        return Verdict("No match has finished yet", [])
    if results.plan.duel:
        return _duel(results)
    first, second = rivals(league)
    level = [bot.bot for bot in league.standings if bot.rank == 1]
    so_far = "" if results.complete else " so far"
    if len(level) > 1:
        headline = f"{_some(level)} share first place{so_far}"
    elif first.worst_rank == 1:
        headline = f"{first.bot} {'wins' if results.complete else 'leads so far'}"
    else:
        headline = f"{first.bot} is first{so_far}, but it could be luck"
    said = [_how_surely(league, first, second), _meeting(league, first, second), _faults(league)]
    return Verdict(headline, [text for text in said if text])


def rivals(league: League) -> list[Standing]:
    """The two bots that the run is about."""
    return (league.bots if league.plan.duel else league.standings)[:2]


def comparison(league: League) -> dict[str, list[Bar]]:
    """The rivals side by side, in the figures that make up a mean."""
    plan, bots = league.plan, rivals(league)
    if not all(bot.hands for bot in bots):
        return {}

    def bars(measure: Callable[[Standing], float], write: Callable[[float], str]) -> list[Bar]:
        most = max(abs(measure(bot)) for bot in bots) or 1
        return [Bar(bot, write(measure(bot)), abs(measure(bot)) / most) for bot in bots]

    percent, points = "{:.1%}".format, "{:z.2f}".format
    rows = {mean_name(plan): bars(lambda bot: bot.mean or 0, lambda x: figures.mean(plan, x))}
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
    elif plan.ranked_by == "score":
        rows["Series won"] = bars(lambda bot: bot.series["won"] / sum(bot.series.values()), percent)
    return rows


def mean_name(plan: Plan) -> str:
    if plan.ranked_by == "series":
        return "Share of series"
    return {"penalty": "Penalty a hand", "wins": "Wins a hand"}.get(
        plan.rules.scoring, "Score a hand"
    )


def _duel(results: Results) -> Verdict:
    judge = Judge.of(results.plan, results.summaries())
    first, second = results.names[:2]
    headlines = {
        "equal": f"{first} and {second} are equal",
        "undecided": f"No verdict{'' if results.complete else ' yet'} on {first} and {second}",
    }
    headline = headlines.get(judge.verdict, f"{first} is {judge.verdict} than {second}")
    return Verdict(headline, [sentence(judge, results.complete)])


def _how_surely(league: League, first: Standing, second: Standing) -> str:
    if first.low is None or first.mean is None or second.mean is None:
        return "Too few series have been played to tell skill from luck."
    plan = league.plan
    gap = f"{figures.mean(plan, abs(first.mean - second.mean))} {figures.measure(plan)}"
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
            gap, span = figures.mean(plan, won.advantage), figures.span(plan, won.low, won.high)
            doubt = "" if won.settled else ", which proves nothing on its own"
            return f"Head to head, {won.bot.bot} led {won.other.bot} by {gap} ({span}){doubt}."
    return ""


def _faults(league: League) -> str:
    plan = league.plan
    if plan.ranked_by == "series":
        return ""
    played = [bot for bot in league.standings if bot.hands]
    best = max(played, key=lambda bot: plan.rules.sign * _earned(plan, bot) / bot.hands)
    if best.rank == 1:
        return ""
    return f"Without the penalties for its {count(best.faults, 'fault')}, {best.bot} would lead."


def _earned(plan: Plan, bot: Standing) -> int:
    """Its total without fault penalties."""
    return bot.total + plan.rules.sign * plan.limits.fault_penalty * bot.faults


def _some(names: list[str], last: str = "and") -> str:
    if len(names) > _NAMED:
        others = f"{len(names) - _NAMED + 1:,} others"
        names = [*names[: _NAMED - 1], others if last == "and" else f"any of {others}"]
    return listed(names, last)
