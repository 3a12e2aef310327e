"""What an update would do."""

from referee.display.terminal.grid import Grid, as_csv, as_json
from referee.display.text import count
from referee.league.outlook import Preview


def show(preview: Preview, style: str) -> str:
    news, number, tables, hands, to_a_target, settling = preview
    fields = {"round": number, "tables": tables, "hands": hands}
    if style == "json":
        return as_json(fields | {"news": news})
    if style == "csv":
        return as_csv(list(fields), [fields.values()])
    said = "There would be nothing to play."
    if number:
        most = "at most " if to_a_target else ""
        said = f"Round {number} would play {count(tables, 'table')}, {most}{count(hands, 'hand')}"
        said += f", and then settle within {settling.max_hands:,} more" if settling else ""
        said += ". Nothing was built, so a new version could still be rejected."
    return Grid([], [], set(), notes=[*news, said]).render(style)
