"""A build's limit is on its own time."""

from referee.host.build import run_build
from referee.host.event_loop import run_async
from referee.host.launch import Program
from referee.host.limits import Limits
from referee.host.process_tree import new_tree


def test_a_build_is_not_charged_for_its_wait_for_a_core(tmp_path, monkeypatch):
    def build(seconds):
        program = Program(("{python}", "-c", f"import time; time.sleep({seconds})"), tmp_path)
        return run_async(run_build, program, Limits(build_ms=200), None)

    assert "took more than 200 ms" in build(600).detail
    monkeypatch.setattr(type(new_tree("")), "waiting", lambda _: 1.0)
    monkeypatch.setattr("referee.host.build._PATIENCE", 3000)
    assert build(0.3) is None
