"""What tuning found, and whether it is worth having."""

import json

from referee.display.text import command, count, paragraph, plain
from referee.tools.tune.tuner import Tuned


def as_json(tuned: Tuned) -> str:
    gain, low, high = tuned.gain
    fields = {"params": tuned.start | tuned.params, "reference": tuned.reference}
    return json.dumps(
        fields | {"gain": gain, "low": low, "high": high, "hands": tuned.hands}, indent=2
    )


def as_text(tuned: Tuned) -> str:
    rows = [("parameter", "start" if tuned.overridden else "default", "found")]
    rows += [(plain(name), str(tuned.start[name]), str(x)) for name, x in tuned.params.items()]
    first, second, third = (max(map(len, column)) for column in zip(*rows, strict=True))
    table = "\n".join(f"{a:<{first}}  {b:>{second}}  {c:>{third}}" for a, b, c in rows)
    reference = command(tuned.reference).removeprefix("referee ")
    return f"{table}\n\n{paragraph(_verdict(tuned))}\n\nTo play with what was found:\n  {reference}"


def _verdict(tuned: Tuned) -> str:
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
