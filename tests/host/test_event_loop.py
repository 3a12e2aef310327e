import pytest

from referee.errors import CannotContinue
from referee.host.event_loop import run_async


def raised_by(*errors):
    async def main():
        raise BaseExceptionGroup("outer", [BaseExceptionGroup("inner", [one]) for one in errors])

    with pytest.raises((Exception, KeyboardInterrupt, BaseExceptionGroup)) as caught:
        run_async(main)
    return caught.value


def leaves(group):
    return [inner.exceptions[0] for inner in group.exceptions]


def test_a_lone_error_comes_out_as_itself_with_its_cause():
    error, cause = CannotContinue("no room"), OSError()
    error.__cause__ = cause
    assert raised_by(error) is error
    assert error.__cause__ is cause


@pytest.mark.parametrize("place", range(3))
def test_a_ctrl_c_comes_out_wherever_it_is_and_keeps_the_errors_beside_it(place):
    errors, interrupt = [ValueError("one"), OSError("two")], KeyboardInterrupt()
    errors.insert(place, interrupt)
    assert raised_by(*errors) is interrupt
    assert interrupt.__notes__ == ["Also: one", "Also: two"]
    assert leaves(interrupt.__cause__) == errors


def test_errors_of_one_kind_come_out_as_the_first_which_names_the_others():
    errors = [CannotContinue(text) for text in ("no room", "no room", "no files")]
    assert raised_by(*errors) is errors[0]
    assert errors[0].__notes__ == ["Also: no files"]
    assert leaves(errors[0].__cause__) == errors


def test_a_bug_is_not_hidden_behind_an_error_of_another_kind():
    errors = [CannotContinue("no room"), ZeroDivisionError()]
    assert leaves(raised_by(*errors)) == errors
