"""Puts the page together. Whatever the templates print passes through `plain` and is escaped."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from itertools import zip_longest
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from msgspec.structs import asdict

from referee import __version__
from referee.analysis import faults
from referee.analysis.profiles import profiles
from referee.analysis.standings import League
from referee.display import rules
from referee.display.designs import telling_of
from referee.display.faults import evidence, replay_command
from referee.display.league import notes, rank_range
from referee.display.narration import SUIT_NAMES
from referee.display.report import charts, names, pairs, verdict
from referee.display.report.hands import Library
from referee.display.report.paths import PathHider
from referee.display.text import command, count, plain, plain_lines
from referee.errors import BadInput
from referee.game.cards import RANKS
from referee.store.files import check_unused
from referee.store.reader import Results
from referee.store.records import HandId

_STYLES = ["page.css", "charts.css", "narrow.css", "viewer.css"]
_SCRIPTS = ["elements.js", "tables.js", "opponents.js", "history.js"]
_SCRIPTS += ["felt.js", "address.js", "viewer.js"]
_FAULTS_A_BOT = 3
_FAULTS_EXPLAINED = 60


def write(results: Results, out: Path, asked: list[HandId]) -> None:
    check_unused(out)
    page = render(results, asked).encode()
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        file = out.open("xb")
    except OSError as error:
        raise BadInput(f"{out}: cannot be created: {error.strerror}") from None
    try:
        with file:
            file.write(page)
    except BaseException:
        out.unlink()
        raise


def render(results: Results, asked: list[HandId]) -> str:
    plan, telling = results.plan, telling_of(results)
    league = League.of(results)
    axis = charts.Axis(league)
    records = faults.by_bot(results, _FAULTS_A_BOT)
    at_fault = [records[bot.bot] for bot in league.standings if bot.bot in records]
    # Every bot's first fault comes before any bot's second.
    rounds = zip_longest(*(record.examples for record in at_fault))
    explained = [one for examples in rounds for one in examples if one][:_FAULTS_EXPLAINED]
    met = pairs.both_ways(league)
    heat = pairs.heat_map(league, met, axis)
    style, script = _joined(_STYLES), _joined(_SCRIPTS)
    template = _environment(results).get_template("page.html")
    return template.render(
        results=results,
        plan=plan,
        file=Path(results.path.name),
        league=league,
        verdict=verdict.verdict(telling, league),
        comparison=verdict.comparison(telling, league),
        mean_name=plan.measure.name,
        sign=plan.measure.sign,
        caveat=telling.caveat,
        design=asdict(plan.design),
        notes=notes(telling, league),
        axis=axis,
        heat=heat,
        opponents=pairs.opponents(league, met, axis, heat.bots),
        course=charts.course(results, league, axis),
        profiles=profiles(plan, results.summaries()),
        records=records,
        explained=explained,
        library=Library(telling, league, explained, list(dict.fromkeys(asked))),
        sections=rules.sections(plan.rules, plan.limits),
        limits=asdict(plan.limits),
        version=__version__,
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
    )


def _environment(results: Results) -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else plain(value),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {
        "count": count,
        "commas": "{:,}".format,
        "evidence": evidence,
        "hide_paths": PathHider(results),
        "lines": lambda text: Markup.escape(plain_lines(text)),
        "mean": results.plan.measure.write,
        "plain": plain,
        "rank_range": rank_range,
        "time": _time,
    }
    environment.globals |= {
        "cards": {"ranks": RANKS, "suits": SUIT_NAMES},
        "command": command,
        "cuts": names.cuts(map(plain, results.names.values())),
        "replay_command": replay_command,
    }
    return environment


def _time(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 0}f} ms"


def _joined(names: list[str]) -> Markup:
    folder = files(__package__) / "assets"
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
