"""The line that shows a long call at work."""

import inspect
import io
import sys
import time

import pytest

import logitbook as lb
from logitbook import progress
from logitbook.errors import warn

# These do a little arithmetic, or read a small file, whatever they are given.
INSTANT = {
    "check_answer",
    "correct_prior",
    "cost_threshold",
    "data_path",
    "from_coefficients",
    "group_size",
    "load",
    "load_model",
    "power",
    "sample_size",
}


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def watch(monkeypatch):
    def watch(stream, patience=0):
        monkeypatch.setattr(sys, "stderr", stream)
        monkeypatch.setattr(progress, "PATIENCE", patience)
        monkeypatch.setattr(progress, "REDRAW", 0.005)
        monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
        return stream

    return watch


def wait_for(text, stream):
    for _ in range(6000):
        if text in stream.getvalue():
            return
        time.sleep(0.005)
    pytest.fail(f"{text!r} was never shown")


def last_line(stream):
    return stream.getvalue().rstrip("\r").rsplit("\r", 1)[-1].strip()


def test_one_long_step_is_shown_while_it_runs_and_then_wiped(watch):
    terminal = watch(Terminal())

    @progress.shows_progress
    def slow():
        wait_for("slow: working for 00:0", terminal)
        return 7

    assert slow() == 7
    assert last_line(terminal) == ""


def test_only_the_outermost_loop_has_a_bar(watch):
    terminal = watch(Terminal())
    with (
        progress.progress(None, "validate"),
        progress.progress(8, "resamples") as bar,
        progress.progress(50, "penalties"),
    ):
        bar.update(2)
        wait_for("2/8", terminal)
    assert "resamples:  25%" in terminal.getvalue()
    assert "penalties" not in terminal.getvalue()
    assert "\n" not in terminal.getvalue()


def test_an_error_wipes_the_line_and_leaves_no_task(watch):
    terminal = watch(Terminal())
    with pytest.raises(KeyboardInterrupt), progress.progress(3, "folds"):
        wait_for("0/3", terminal)
        raise KeyboardInterrupt
    assert last_line(terminal) == ""
    assert progress.line.tasks == []


def test_a_warning_starts_on_a_clean_line(watch):
    terminal = watch(Terminal(), patience=60)
    with progress.progress(None, "fit"):
        progress.line.draw()
        assert last_line(terminal).startswith("fit")
        with pytest.warns(lb.LogitbookWarning):
            warn("Some rows were left out.")
        assert last_line(terminal) == ""


def test_a_quick_call_shows_nothing(watch):
    terminal = watch(Terminal(), patience=60)
    lb.fit("switch ~ arsenic", lb.load("wells"))
    assert terminal.getvalue() == ""


def test_a_log_file_gets_nothing(watch):
    log = watch(io.StringIO())
    with progress.progress(3, "resamples"):
        progress.line.draw()
    assert log.getvalue() == ""


def test_every_helper_that_can_be_slow_shows_progress():
    helpers = {name: getattr(lb, name) for name in lb.__all__}
    bare = {
        name
        for name, helper in helpers.items()
        if inspect.isfunction(helper) and not hasattr(helper, "__wrapped__")
    }
    assert bare == INSTANT
