"""Places where a command could mislead."""

from referee.display.figures import interval_column
from referee.display.terminal.authoring import tuned_as_text
from referee.game.presets import resolve
from referee.results.gauntlet import Estimate
from referee.schedule.measures import ShareOfSeries, measure_for
from referee.tools.tune.tuner import Tuned


def test_a_repeated_rules_gets_a_notice_and_the_last_is_used(referee):
    done = referee("play", "--rules=uno", "--rules=classic", "--seed=1", input="quit\n")
    assert "only the last is used: classic" in done.stderr
    assert "classic" in done.stdout


def test_a_person_who_deals_deals_to_themselves(referee):
    said = referee("play", "--seed=1", input="1\nh\n" * 200).stdout
    assert ("You dealt yourself " in said, "keeper dealt you " in said) == (True, True)


def test_check_shows_the_events_of_the_failing_turn(referee):
    referee.write("bad.py", "from referee.bot import run\nrun(lambda view: 'resign')")
    assert '"events":' in referee("check", "bad.py", "--rules=classic", status=1).stdout


def test_tune_does_not_call_overrides_defaults():
    gain, measure = Estimate(0, -1, 1), measure_for(resolve())
    tuned = Tuned({"x": 1}, {"x": 2}, True, "bot@x=1", measure, 100, 1, gain)
    assert "default" not in tuned_as_text(tuned)
    assert "default" in tuned_as_text(tuned._replace(overridden=False))


def test_a_share_whose_interval_is_cut_off_is_given_a_range():
    shares, even = ShareOfSeries(resolve()), Estimate(0.5, 0.25, 0.75)
    assert interval_column(shares, [even]) == ("95%\n±", ["25.0%"])
    cut = interval_column(shares, [Estimate(1, 0, 1), even, Estimate()])
    assert cut == ("95%\nrange", ["0 to 100%", "25 to 75%", "-"])
