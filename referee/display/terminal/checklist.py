"""What `check` found."""

from referee.display.narration import Ink
from referee.display.terminal.faults import evidence_lines
from referee.display.terminal.grid import Grid
from referee.display.text import count, paragraph, plain
from referee.tools.check.checklist import Checklist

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
