"""What `--luck` adds to a table."""

from referee.analysis.luck.adjusted import Luck
from referee.analysis.standings import League
from referee.display.terminal.grid import Grid
from referee.display.text import listed
from referee.game.rules import Rules

_MAKE_ROOM = {"total", "hands\nwon", "series\nW-D-L"}


def beside(usual: Grid, league: League, luck: Luck) -> Grid:
    """The league table, with luck after each real mean and its interval."""
    write, at = league.measure.write, usual.headings.index("faults")
    kept = [n for n, heading in enumerate(usual.headings[:at]) if heading not in _MAKE_ROOM]
    rows = []
    for row, bot in zip(usual.rows, league.standings, strict=True):
        lucky, mean, _, high = luck.of(bot)
        radius = None if high is None or mean is None else high - mean
        added = [write(lucky, signed=True), write(mean), write(radius)]
        rows.append([*(row[n] for n in kept), *added, row[at]])
    headings = [*(usual.headings[n] for n in kept), "luck", "without\nluck", "95%\n±", "faults"]
    return Grid(headings, rows, usual.words, usual.title)


def notes(league: League) -> list[str]:
    words = league.measure.gap_words
    return [
        f"Luck is in {words}, and positive when lucky. Real scores decide the ranks.",
        *ignoring(league.plan.rules, "luck is less sharp than it could be, but not biased"),
    ]


def ignoring(rules: Rules, effect: str) -> list[str]:
    from referee.analysis.luck.positions import ignored

    names = ignored(rules)
    return [f"The playouts ignore {listed(names)}, so {effect}."] if names else []


def story(league: League, luck: Luck) -> str:
    """Who was lucky, and whether it mattered at the top."""
    measure = league.measure
    by_luck = [(one, bot.bot) for bot in league.standings if (one := luck.of(bot).luck) is not None]
    if len(by_luck) < 2:
        return ""
    (least, worst), (most, best) = min(by_luck), max(by_luck)
    if measure.write(least) == measure.write(most):
        return "The cards favoured nobody."
    leader, first = luck.league.standings[0], league.standings[0]
    if league.by_entry[leader.entry].rank == 1:
        top = f"Without luck, {leader.bot} is still first."
    else:
        top = f"Without luck, {leader.bot} would be ahead of {first.bot}"
        top += "." if (leader.entry, first.entry) in luck.league.apart else ", though not surely."
    gained, lost = (measure.write(one, signed=True) for one in (most, least))
    return (
        f"The cards were kindest to {best} ({gained} {measure.gap_words}) "
        f"and least kind to {worst} ({lost}). {top}"
    )
