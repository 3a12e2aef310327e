"""Format 3 had rounds, which were revised in place, and left the staff's decisions to the inbox.

Each round becomes one event. The round of a freeze becomes three: its opening, the freeze, and
whatever settling added to it afterwards. The same rows always give the same events, so a reader
that outlives the migration stays where it stood.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

from referee.store.connection import Damaged
from referee.store.migrations.inbox import OldSite
from referee.store.migrations.old_bots import OldBots
from referee.store.migrations.old_matches import OldMatches
from referee.store.migrations.old_settings import origin_of, settings_of
from referee.store.migrations.rows import STILL, Json, Rows
from referee.store.schema import as_json

_Table = list[tuple[object, ...]]


@dataclass(frozen=True)
class _Event:
    round: int
    at: str
    finished: int
    plan: Json  # with its lists
    complete: bool


def step(old: Rows, site: OldSite, bots: OldBots) -> dict[str, _Table]:
    return _Conversion(old, site, bots).rows()


class _Conversion:
    def __init__(self, old: Rows, site: OldSite, bots: OldBots) -> None:
        self._old, self._site, self._bots = old, site, bots
        self._rounds = sorted(old["rounds"], key=lambda one: one["number"])
        lists = {one["id"]: one["lists"] for one in old["lists"]}
        self._plans = {one["number"]: one["plan"] | lists[one["lists"]] for one in self._rounds}
        if [plan["round"] for plan in self._plans.values()] != [*range(1, len(self._rounds) + 1)]:
            raise Damaged("its schedule makes no sense")
        self._cutoff = site.freeze["cutoff"] if site.freeze else None
        if self._cutoff and self._cutoff["round"] not in self._plans:
            raise Damaged(f"it is frozen in round {self._cutoff['round']}, which it does not have")
        self._ids = {one["name"]: one["id"] for one in old["entries"]}
        self._next_id = max(self._ids.values(), default=-1) + 1
        self._matches = OldMatches(old, self._plans, self._cutoff)

    def rows(self) -> dict[str, _Table]:
        events, settings = self._events_and_settings()
        states = self._entry_states()
        written = {one["name"]: as_json(one["files"]) for one in self._old["written"]}
        return self._matches.rows() | {
            "events": events,
            "settings": settings,
            "rounds": self._round_rows(),
            "entries": [(entry, name, written.get(name)) for name, entry in self._ids.items()],
            "entry_states": states,
            "versions": self._bots.rows(),
        }

    @cached_property
    def _events(self) -> list[_Event]:
        """An event's number is its place here, from 1."""
        events, cutoff = [], self._cutoff
        for one in self._rounds:
            number = one["number"]
            finished = self._matches.finished_before[number]
            if cutoff and number <= cutoff["round"]:
                finished = min(finished, cutoff["last"])
            event = _Event(number, one["started"], finished, self._plans[number], one["complete"])
            if cutoff and self._site.freeze and number == cutoff["round"]:
                complete = number not in [unfinished[0] for unfinished in cutoff["unfinished"]]
                then = replace(event, plan=cutoff["settings"], complete=complete)
                freezing = {"at": self._site.freeze["at"], "finished": cutoff["last"]}
                events += [then, replace(then, **freezing), replace(event, **freezing)]
            else:
                events.append(event)
        return events

    def _events_and_settings(self) -> tuple[_Table, _Table]:
        events: _Table = []
        texts: list[str] = []
        for number, event in enumerate(self._events, 1):
            text = as_json(settings_of(event.plan, self._plans[1]["seed"], self._bots))
            if texts[-1:] != [text]:
                texts.append(text)
            state = as_json(self._state_at(number, event))
            events.append((number, event.at, event.finished, event.round, len(texts), state, None))
        return events, list(enumerate(texts, 1))

    def _state_at(self, number: int, event: _Event) -> Json:
        plan, site = event.plan, self._site
        settling = plan.get("settling")
        deciding = not event.complete and bool(settling or plan["design"]["type"] == "duel")
        state = {
            "since": plan["since"],
            "deciding": deciding,
            "hosted": site.exists or self._bots.has_uploads,
        }
        if settling:
            first = self._matches.first_to_settle.get(event.round)
            state["settling"] = settling | {"round": event.round, "first_match": first}
        if self._cutoff and number > (opened := self._matches.opened(self._cutoff["round"])):
            state["freeze"] = opened + 1
        last = number == len(self._events)
        if site.final and plan["since"] > (site.final.get("after") or inf):
            played = (settling and not deciding) or (last and site.final["state"] == "done")
            state["final"] = {"places": site.final["places"], "played": bool(played)}
        return state | {"deadline": site.deadline} if last else state

    def _round_rows(self) -> _Table:
        ranks = {one["round"]: one["ranks"] for one in self._old["previous_ranks"]}
        rows: _Table = []
        for one in self._rounds:
            number, plan = one["number"], one["plan"]
            recap = {"ranks": ranks.get(number, {}), "last_results": plan.get("last_results", [])}
            opening = self._matches.opened(number), one["referee"], one["started"]
            rows.append((number, *opening, plan["seed"], one["matches"], as_json(recap)))
        return rows

    def _entry_states(self) -> _Table:
        """Only the names that an event may have changed are looked at, for a long league's sake."""
        names = {entry: name for name, entry in self._ids.items()}
        # By round, who left and then who came, in which version.
        moves = defaultdict[int, list[tuple[str, int | None]]](list)
        for one in self._old["lineups"]:
            moves[one["last_round"] + 1].insert(0, (names[one["entry"]], None))
            moves[one["first_round"]].append((names[one["entry"]], one["version"]))
        left_in = {name: n for n in sorted(moves) for name, version in moves[n] if not version}
        rows: _Table = []
        lineup: dict[str, int] = {}
        last_played: dict[str, int] = {}
        held: dict[str, tuple[int, Json]] = {}  # since which event, and in which state
        noted: dict[str, Json] = {}
        for number, event in enumerate(self._events, 1):
            moved = moves.pop(event.round, [])
            for name, version in moved:
                lineup.pop(name, None)
                if version:
                    lineup[name] = last_played[name] = version
            was, noted = noted, self._notes(event.plan, lineup, names)
            if number == len(self._events):
                self._add_decisions(noted, lineup)
            for name in dict.fromkeys([*noted, *was, *dict(moved)]):
                state = dict(noted.get(name, {}))
                if name in self._site.statuses and left_in.get(name, inf) <= event.round:
                    state["status"] = self._site.statuses[name]
                # An entry that is out keeps its version, with which it can be reinstated.
                if version := (last_played if "status" in state else lineup).get(name):
                    state |= self._version_state(name, version, event.plan)
                since, before = held.get(name, (0, None))
                if state != before:
                    if since:
                        rows.append((number, self._id_of(name), since, as_json(before)))
                    held[name] = number, state
        return rows + [(STILL, self._id_of(n), at, as_json(one)) for n, (at, one) in held.items()]

    def _notes(self, plan: Json, lineup: dict[str, int], names: dict[int, str]) -> dict[str, Json]:
        """What a round's lists say of each name."""
        noted = defaultdict[str, Json](dict)
        for one in (*plan["excluded"], *plan.get("turned_away", ())):
            self._id_of(one["bot"])  # now, so that they are listed in the same order
            digest = one.get("source", "")  # which was kept only if the check had been slow
            refusal = {"bot": "", "reason": one["reason"], "output": one["output"]}
            noted[one["bot"]]["refusal"] = refusal | {"digest": digest, "slow": bool(digest)}
        provisional = plan.get("provisional")
        for name in lineup if provisional is None else [names[entry] for entry in provisional]:
            noted[name]["provisional"] = True
        for name in plan["changed"]:
            noted[name]["changed"] = True
        for name in sorted({*plan.get("dropped", ())} - lineup.keys()):
            noted[name]["status"] = "withdrawn"
        return noted

    def _add_decisions(self, noted: dict[str, Json], lineup: dict[str, int]) -> None:
        """An entry that is out but still seated needs a new round, which `catching_up` opens."""
        for name, until in self._site.extensions.items():
            noted[name]["extension"] = until
        for name, status in self._site.statuses.items():
            if name not in lineup:
                noted[name]["status"] = status

    def _version_state(self, name: str, number: int, plan: Json) -> Json:
        version = self._bots.versions[self._ids[name], number]
        origin = "upload" if version.is_upload else origin_of(name, version.stored_bot, plan)
        return {"version": number, "origin": origin, "upload": version.upload}

    def _id_of(self, name: str) -> int:
        """Only those that had played had one."""
        if name not in self._ids:
            self._ids[name] = self._next_id
            self._next_id += 1
        return int(self._ids[name])
