"""What an author's tools print: the checklist, what tuning found, and test vectors."""

from __future__ import annotations

import json
import secrets
import sys
from itertools import chain
from typing import TYPE_CHECKING

from referee.display.terminal.faults import evidence_lines
from referee.display.terminal.grid import Grid
from referee.display.text import command, count, paragraph, plain
from referee.results.vectors.lines import covering, further
from referee.results.vectors.situations import allowed

if TYPE_CHECKING:
    from referee.display.narration import Ink
    from referee.game.rules import Rules
    from referee.tools.check.checklist import Checklist
    from referee.tools.tune.tuner import Tuned

_INDENT = " " * 10


def in_full(checklist: Checklist, ink: Ink) -> str:
    marks = {True: ink.green("ok  "), False: ink.red("FAIL"), None: ink.dim("skip")}
    lines = [ink.bold(plain(checklist.bot))]
    for number, item in enumerate(checklist.items, 1):
        said = paragraph(item.title + (f" ({item.note})" if item.note else ""), _INDENT).lstrip()
        mark = ink.bold("WARN") if item.warning else marks[item.passed]
        lines.append(f"{number:>3}. {mark} {said}")
        if item.warning:
            lines.append(paragraph(plain(item.warning), _INDENT))
        if item.fault:
            lines.append(paragraph(plain(item.fault.detail), _INDENT))
            lines += evidence_lines(item.fault, _INDENT)
    failed, checks = len(checklist.failures), count(len(checklist.items), "check")
    warned = f", with {count(len(checklist.warnings), 'warning')}" * bool(checklist.warnings)
    lines.append(
        (f"{failed} of {checks} failed" if failed else f"All {checks} passed") + f"{warned}."
    )
    return "\n".join(lines) + "\n"


def a_line_each(checklists: list[Checklist]) -> str:
    rows = []
    for checklist in checklists:
        failures, said = checklist.failures, ""
        if failures and (fault := failures[0].fault):
            more = f" (and {len(failures) - 1} more)" if len(failures) > 1 else ""
            said = f"{failures[0].title}: {fault.in_brief if fault.stderr else fault.detail}{more}"
        elif checklist.warnings:
            said = (
                f"{checklist.warnings[0].title}: {checklist.warnings[0].warning.partition('. ')[0]}"
            )
        result = "FAIL" if failures else "WARN" if checklist.warnings else "ok"
        rows.append([checklist.bot, result, said])
    passed = sum(not checklist.failures for checklist in checklists)
    note = f"{passed} of {len(checklists)} passed."
    if any(checklist.failures or checklist.warnings for checklist in checklists):
        note += " Check one on its own to see what to change."
    return Grid(["bot", "result", "first failure"], rows, {0, 1, 2}, notes=[note]).render("text")


def tuned_as_json(tuned: Tuned) -> str:
    gain, low, high = tuned.gain
    fields = {"params": tuned.start | tuned.params, "reference": tuned.reference}
    return json.dumps(
        fields | {"gain": gain, "low": low, "high": high, "hands": tuned.hands}, indent=2
    )


def tuned_as_text(tuned: Tuned) -> str:
    rows = [("parameter", "start" if tuned.overridden else "default", "found")]
    rows += [(plain(name), str(tuned.start[name]), str(x)) for name, x in tuned.params.items()]
    first, second, third = (max(map(len, column)) for column in zip(*rows, strict=True))
    table = "\n".join(f"{a:<{first}}  {b:>{second}}  {c:>{third}}" for a, b, c in rows)
    reference = command(tuned.reference).removeprefix("referee ")
    return f"{table}\n\n{paragraph(_worth(tuned))}\n\nTo play with what was found:\n  {reference}"


def _worth(tuned: Tuned) -> str:
    gain, measure = tuned.gain, tuned.measure
    effort = f"{count(tuned.generations, 'generation')} and {count(tuned.hands, 'hand')}"
    if gain.value is None:
        return f"This is the best so far, after {effort}. It has not been checked on unseen deals."
    figure = f"{measure.write(gain.value, signed=True)} {measure.gap_words}"
    figure += f" ({measure.span(gain.low, gain.high)})"
    keep = "Keep the values that it started from" if tuned.overridden else "Keep the defaults"
    verdict = {
        1: f"Tuning gained {figure}.",
        0: f"Tuning gained no more than chance could explain: {figure}. {keep}, or "
        "try more --hands.",
        -1: f"Tuning gained nothing, and what it found is worse: {figure}. {keep}.",
    }[gain.sign]
    faults = f" What it found made {count(tuned.faults, 'fault')} there." if tuned.faults else ""
    return (
        f"{verdict} That is over {count(tuned.checked, 'hand')} each, on deals that the search "
        f"never saw.{faults} It took {effort} in all."
    )


def print_vectors(rules: Rules, hands: int, seed: str | None) -> None:
    """And says which situations they leave out."""
    seed = secrets.token_hex(8) if seed is None else seed
    first, missing = covering(rules, seed), allowed(rules)
    for _, vector in zip(range(hands), chain(first, further(rules, seed)), strict=False):
        print(json.dumps(vector.line, separators=(",", ":")))
        missing = [name for name in missing if name not in vector.reached]
    found = {name for vector in first for name in vector.reached}
    if later := [name for name in missing if name in found]:
        _warn(f"these hands do not reach {', '.join(later)}. With this seed, {len(first)} would.")
    if never := [name for name in missing if name not in found]:
        _warn(f"no hand was found with {', '.join(never)}. These rules may not allow that.")


def _warn(words: str) -> None:
    print(f"referee: warning: {words}", file=sys.stderr)
