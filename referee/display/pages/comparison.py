"""The top two side by side, under the report's headline."""

from collections.abc import Callable
from typing import NamedTuple

from referee.display import hands_won
from referee.results.findings import Findings
from referee.results.findings.gauntlet import GauntletFindings
from referee.results.findings.league import LeagueFindings
from referee.results.standings import Standing


class Bar(NamedTuple):
    bot: Standing
    text: str
    length: float  # from 0 to 1


def comparison(findings: Findings) -> dict[str, list[Bar]]:
    """The mean comes first, and is the one that the headline goes by."""
    measure, bots = findings.measure, findings.contenders[:2]
    if not bots or any(bot.mean is None for bot in bots):
        return {}

    def bars(values: list[float], write: Callable[[float], str]) -> list[Bar]:
        most = max(map(abs, values)) or 1
        return [Bar(bot, write(x), abs(x) / most) for bot, x in zip(bots, values, strict=True)]

    rates, scoring = [findings.rates_of(bot) for bot in bots], findings.plan.rules.scoring
    percent, points = "{:.1%}".format, "{:z.2f}".format
    adjusted = bool(findings.luck) and not isinstance(findings, LeagueFindings)
    judged = [findings.compared_standings[bot.entry] if adjusted else bot for bot in bots]
    suffix = ", without luck" * adjusted
    rows = {measure.name + suffix: bars([bot.mean or 0 for bot in judged], measure.write)}
    if isinstance(findings, GauntletFindings):
        leads = [findings.marks[bot.entry].advantage.value or 0 for bot in bots]
        shown = bars(leads, lambda lead: measure.write(lead, signed=True))
        # A long bar would make the bigger loss look like the bigger lead.
        rows["Lead over the field" + suffix] = [
            bar._replace(length=bar.length * (lead > 0))
            for bar, lead in zip(shown, leads, strict=True)
        ]
    won = bars([hands_won.at_most(bot) / bot.hands for bot in bots], percent)
    rows["Hands won"] = [bar._replace(text=hands_won.as_share(bar.bot)) for bar in won]
    if any(bot.faults for bot in bots):
        # The figures below would count the referee's wins as the bot's.
        return rows | {"Hands with a fault": bars([r.hands_with_a_fault for r in rates], percent)}
    if scoring == "penalty":
        rows["Penalty when it does not win"] = bars([one.points_a_loss for one in rates], points)
    elif scoring == "winner":
        rows["Score when it wins"] = bars([one.points_a_win for one in rates], points)
    if not measure.percent and not isinstance(findings, GauntletFindings):
        rows["Series won"] = bars([one.series_won for one in rates], percent)
    return rows
