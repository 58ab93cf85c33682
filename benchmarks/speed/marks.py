"""Mark a class, beside ``nbgrader autograde`` on the same notebooks."""

import os
import sqlite3
import subprocess
import sys
import sysconfig
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import nbformat
import pandas as pd
import psutil
from inputs import scaled
from timing import DIFFERENT, Row, spell, verdict

from teaching.folder import read_course
from teaching.keys import make_key
from teaching.lab import Lab

TARGET = 2
CONSTANT = 1.1  # times the memory, at most, for ten times the students
TOTALS = """
SELECT student_id, sum(auto_score) FROM grade
JOIN submitted_notebook ON submitted_notebook.id = grade.notebook_id
JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id
GROUP BY student_id
"""


def timed(folder: Path, *arguments: str) -> tuple[float, float]:
    """Run a module once. Give its seconds, and the most MB that its processes held."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    start = perf_counter()
    process = psutil.Popen(
        [sys.executable, "-m", *arguments],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    most = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):  # one has just ended
            family = [process, *process.children(recursive=True)]
            most = max(most, sum(one.memory_info().rss for one in family))
        sleep(0.1)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed in {folder}")
    return perf_counter() - start, most / 1e6


def hand_in(folder: Path, count: int) -> Lab:
    """Fill the folders "ours" and "theirs" with the same class's notebooks."""
    students = [f"s{number}" for number in range(count)]
    ours = folder / "ours"
    theirs = folder / "theirs"
    (folder / "class.csv").write_text("\n".join(["id", *students]))
    options = ["--roster=class.csv", "--seed=1", "--labs=4"]
    timed(folder, "logitbook", "course", "ours", *options)
    [set_lab] = read_course(ours)
    lab = set_lab.lab
    # nbgrader has one key for a class, so there everyone has the same data.
    lab.write(theirs / "source" / lab.name, lab.notebook(), make_key(lab))
    for place, student in enumerate(students):
        solve = lab.notebook if place % 10 else lab.handout  # a tenth do nothing
        notebook = solve(set_lab.seed(student))
        nbformat.write(notebook, ours / "submitted" / student / lab.files[0])
        lab.write(theirs / "submitted" / student / lab.name, solve())
    return lab


def marking():
    students = scaled(100, least=20)
    with TemporaryDirectory() as name:
        ours = Path(name, "ours")
        theirs = Path(name, "theirs")
        lab = hand_in(Path(name), students)
        timed(theirs, "nbgrader", "generate_assignment", lab.name)
        seconds, memory = timed(ours, "logitbook", "mark", ".")
        peer, _ = timed(theirs, "nbgrader", "autograde", lab.name)
        marks = pd.read_csv(ours / "marks.csv", index_col="id")["score"].to_dict()
        with closing(sqlite3.connect(theirs / "gradebook.db")) as gradebook:
            agreed = marks == dict(gradebook.execute(TOTALS))
    work = "`logitbook mark`, with feedback"
    label = f"{students} students, lab 4"
    yield Row(
        work,
        label,
        spell(seconds),
        f"{peer / seconds:.3g}× as fast: nbgrader autograde {spell(peer)}",
        f"{TARGET}× as fast",
        verdict(peer >= TARGET * seconds) if agreed else DIFFERENT,
    )

    with TemporaryDirectory() as name:
        hand_in(Path(name), students // 10)
        _, few_memory = timed(Path(name, "ours"), "logitbook", "mark", ".")
    yield Row(
        work,
        label,
        f"{memory:.0f} MB",
        f"{memory / few_memory:.2f}× a tenth, {few_memory:.0f} MB",
        f"At most {CONSTANT}×",
        verdict(memory <= CONSTANT * few_memory),
    )


CASES = [marking]
