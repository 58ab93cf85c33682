"""Setting labs: each student's variant, and what a later command may change."""

import json
import shutil
import subprocess
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell

from logitbook.course.answers import WrongAnswer, check_answer
from teaching import processes

KEYS = "keys/01-study-design.csv"


def test_a_variant_depends_on_the_seed_and_the_id_alone(course):
    drawn = []
    for ids, seed in [(["ada", "bo"], 1), (["cy", "ada"], 1), (["ada"], 2)]:
        shutil.rmtree(course.folder, ignore_errors=True)
        assert course.set(*ids, seed=seed) == 0
        drawn.append({row["id"]: row for row in course.rows(KEYS)})
    assert drawn[0]["ada"] == drawn[1]["ada"]
    assert drawn[0]["bo"]["seed"] != drawn[0]["ada"]["seed"] != drawn[2]["ada"]["seed"]
    course.folder = course.root / "old"  # the first release drew the same
    assert course.rows(KEYS)[0]["seed"] == drawn[0]["ada"]["seed"]


def test_sharing_the_work_among_cores_changes_no_file(course, monkeypatch):
    written = []
    monkeypatch.setattr(processes, "workers", lambda: 2)
    for fewest_shared in (99, 1):
        monkeypatch.setattr(processes, "FEWEST_SHARED", fewest_shared)
        shutil.rmtree(course.folder, ignore_errors=True)
        assert course.set("ada", "bo", "cy") == 0
        files = (path for path in course.folder.rglob("*") if path.is_file())
        written.append({path: path.read_bytes() for path in files})
    assert written[0] == written[1]
    assert len(written[0]) > 6


def test_workers_end_when_the_command_is_killed():
    script = (
        "import os, time; from teaching import processes;"
        "processes.workers = lambda: 2; processes.PRELOADED.clear();"
        "results = processes.on_every_core(time.sleep, [(0.1,)] * 100);"
        "next(results); print('started', flush=True); os._exit(1)"
    )
    # The pipe stays open for as long as any worker lives.
    done = subprocess.run(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, timeout=60
    )
    assert done.stdout == "started\n"


def test_a_handout_checks_the_form_of_an_answer_and_no_more(
    course, capsys, monkeypatch
):
    course.set("ada")
    handout = course.folder / "handouts/ada"
    monkeypatch.chdir(handout)
    key = json.loads((handout / "keys/lab-1.json").read_text())
    assert {field for t in key.values() for e in t.values() for field in e} == {"form"}
    assert "SOLUTION" not in (handout / f"{course.lab}.ipynb").read_text("utf-8")
    with pytest.raises(WrongAnswer, match="asks for 2 numbers"):
        check_answer("1.1", event_rate=0.9, rates=0.1)

    # The check finds its key after os.chdir, where the notebook's kernel started.
    shell = InteractiveShell.__new__(InteractiveShell)
    shell.starting_dir = str(handout)
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    monkeypatch.chdir(course.root)
    check_answer("1.1", event_rate=0.9, rates=[0.1, 0.2])
    assert "Task 1.1 is answered." in capsys.readouterr().out


def test_a_late_student_gets_the_lab_as_it_was_set(course, capsys):
    course.set("ada", "007")
    course.edit(KEYS, {"id": "007"}, id="7", remark="Excel took the zeros")
    before = course.files("handouts", "source")
    rows = course.rows(KEYS)
    source = course.source / f"{course.lab}.ipynb"
    source.write_text(
        source.read_text("utf-8").replace("frac=0.8", "frac=0.9"), "utf-8"
    )

    assert course.set("007", "cy") == 0  # and ada has left the roster
    assert "has changed since it was set" in capsys.readouterr().err
    assert before.items() < course.files("handouts", "source").items()
    assert course.rows(KEYS)[:2] == [rows[0], rows[1] | {"id": "007"}]
    assert course.rows(KEYS)[2]["id"] == "cy"
    assert "frac=0.8" in json.dumps(course.worked("cy", 0))


@pytest.mark.parametrize("lost", [None, KEYS, "source", "handouts/ada"])
def test_a_mistyped_seed_replaces_nothing_and_the_right_one_mends(course, capsys, lost):
    course.set("ada", "bo")
    whole = course.files(".")
    if lost:
        shutil.move(course.folder / lost, course.root / "lost")
    before = course.files(".")
    assert course.set("ada", "bo", seed=11, flags=["--force"]) == 1
    assert "set with another seed than 11" in capsys.readouterr().err
    assert course.files(".") == before
    assert course.set("ada", "bo", flags=["--force"]) == 0
    assert course.files(".") == whole


def test_labs_can_be_added_but_not_a_second_spelling_of_an_id(course, capsys):
    course.set("ada")
    before = course.files(".")
    assert course.set("Ada") == 1 and "course has 'ada'" in capsys.readouterr().err
    assert course.set("ada", flags=["--source=", "--labs=2"]) == 0  # the book's
    assert before.items() < course.files(".").items()
    assert len([*course.folder.glob("handouts/ada/*.ipynb")]) == 2


@pytest.mark.parametrize(
    "ids, flags, complaint",
    [
        (["ada", "Ada"], [], "more than once"),
        (["ada", ""], [], "Row 3"),
        (["../ada"], [], "names a folder"),
        (["=1+1"], [], "names a folder"),
        (["ada"], ["--labs", "99"], "no lab 99"),
        (["ada"], ["--source", "nowhere"], "has no notebooks"),
    ],
)
def test_bad_input_writes_nothing(course, capsys, ids, flags, complaint):
    assert course.set(*ids, flags=flags) == 1
    assert complaint in capsys.readouterr().err and not course.folder.exists()
