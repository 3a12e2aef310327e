"""Works out the luck of matches: of those that are stored, on all cores, or of one just played."""

from referee.league.context import Context
from referee.league.match import MatchJob
from referee.results.luck.adjusted import Luck, require_scores, with_luck
from referee.results.luck.cache import ByPlace, key_of, open_cache
from referee.results.luck.weighing import Dealt, dealt_in, luck_of_match
from referee.schedule.measures import luck_in
from referee.store.connection import Damaged
from referee.store.reader import Results
from referee.store.records import PlayedMatch


def luck_of(results: Results, context: Context) -> Luck:
    """Luck that was stored with a match stands, since a verdict rests on it."""
    require_scores(results.plan.rules)
    summaries = {one.match.id: one for one in results.summaries()}
    unweighed = [one for one in summaries.values() if not luck_in(one.series)]
    with open_cache() as cache, context.pool() as pool:
        keys = [key_of(dealt_in(results, one.match)) for one in unweighed]
        known = {key: kept for key in keys if (kept := cache.get(key))}
        lacking = {key: one for key, one in zip(keys, unweighed, strict=True) if key not in known}
        context.watcher.stage("Measuring luck", len(lacking))
        work = ((key, dealt_in(results, one.match)) for key, one in lacking.items())
        for key, luck in pool.map(_weigh, work):
            if isinstance(luck, Damaged):
                raise Damaged(f"match {lacking[key].match.id}: {luck}")
            cache.put(key, known.setdefault(key, luck))
            context.watcher.advance()
    for key, one in zip(keys, unweighed, strict=True):
        summaries[one.match.id] = with_luck(one, known[key])
    return Luck(results, list(summaries.values()))


def weighed(job: MatchJob, played: PlayedMatch) -> PlayedMatch:
    if luck_in(played.summary.series):
        return played
    luck = luck_of_match(Dealt(job.rules, job.limits, job.deals, played.hands))
    return played._replace(summary=with_luck(played.summary, luck))


def _weigh(job: tuple[bytes, Dealt]) -> tuple[bytes, ByPlace | Damaged]:
    try:
        return job[0], luck_of_match(job[1])
    except Damaged as error:
        return job[0], error
