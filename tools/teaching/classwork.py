"""Mark what a class has handed in, and keep each result so that it is run once."""

import hashlib
import json
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path
from threading import Event

from logitbook.errors import listing, warn
from logitbook.io.write import write_atomically
from logitbook.progress import progress
from teaching.collect import HandedIn, collect
from teaching.folder import MARKED, SUBMITTED, SetLab, answers_path, cell_seconds
from teaching.marking import (
    MarkingFailed,
    Result,
    add_earlier_answers,
    key_apart,
    mark_notebook,
)
from teaching.processes import workers

NOTHING = "Nothing handed in."


@dataclass
class Outcome:
    """One student's standing in one lab."""

    scores: dict[str, int] | None = None  # by task; None if nothing could be marked
    notes: list[str] = field(default_factory=list)  # for the instructor
    is_attempted: bool = False  # some file is known to be meant for this lab


Outcomes = dict[tuple[str, str], Outcome]  # by student and lab


def mark_class(course: Path, set_labs: list[SetLab]) -> Outcomes:
    """Mark whatever is new. Return an outcome for each student in each of the labs."""
    students = list(dict.fromkeys(s for set_lab in set_labs for s in set_lab.keys))
    seconds = cell_seconds(course)
    misplaced = _misplaced(course, set_labs, students)
    stop = Event()

    def mark(student: str) -> Outcomes:
        return _mark_student(course, set_labs, student, seconds, stop)

    outcomes: Outcomes = {}
    # A thread only waits for a notebook's process, so each can keep a core busy.
    pool = ThreadPoolExecutor(workers())
    try:
        with progress(len(students), "students") as bar:
            for theirs in pool.map(mark, students):
                outcomes |= theirs
                bar.update()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
    for student_and_lab, notes in misplaced.items():
        outcomes[student_and_lab].notes += notes
        outcomes[student_and_lab].is_attempted = True
    return outcomes


def read_result(course: Path, student: str, lab: str) -> Result | None:
    """Return the marked notebook that counts, if there is one."""
    record = _read_record(_record_path(course, student, lab))
    return Result(**record["result"]) if record else None


def _misplaced(
    course: Path, set_labs: list[SetLab], students: list[str]
) -> dict[tuple[str, str], list[str]]:
    """Warn of whatever is in no student's folder, and tell by its seed whose it is."""
    notes = defaultdict(list)
    for place in sorted((course / SUBMITTED).glob("[!.]*")):
        if place.name in students and place.is_dir():
            continue
        warn(f"{place} is not a folder named by a student's id, and was not marked.")
        for file in collect(place, [set_lab.lab for set_lab in set_labs]):
            for set_lab in set_labs:
                for student in _owners(set_lab, file.seeds):
                    notes[student, set_lab.lab.name].append(
                        f"{SUBMITTED / place.name} has a notebook with their seed. To "
                        f"mark it, move it into {SUBMITTED / student}."
                    )
    return notes


def _owners(set_lab: SetLab, seeds: set[int]) -> list[str]:
    return [student for student in set_lab.keys if set_lab.seed(student) in seeds]


def _mark_student(
    course: Path, set_labs: list[SetLab], student: str, seconds: float, stop: Event
) -> Outcomes:
    theirs = [set_lab for set_lab in set_labs if student in set_lab.keys]
    folder = course / SUBMITTED / student
    files = collect(folder, [s.lab for s in theirs]) if folder.is_dir() else []
    unplaced = [file.problem for file in files if not file.lab]
    for problem in unplaced:
        warn(f"In {folder}, {problem}")

    outcomes = {}
    for set_lab in theirs:
        name = set_lab.lab.name
        notebooks = [file for file in files if file.lab == name and file.cells]
        outcome = Outcome()
        if notebooks:
            try:
                outcome = _mark_lab(course, set_lab, student, notebooks, seconds, stop)
            except MarkingFailed as error:
                outcome.notes = [f"Not marked, through no fault of theirs. {error}"]
        outcome.notes += [f.problem for f in files if f.lab == name and f.problem]
        if not notebooks:  # then any file may have been meant for this lab
            outcome.notes += unplaced
        outcome.is_attempted = any(file.lab == name for file in files)
        outcomes[student, name] = outcome
    return outcomes


def _mark_lab(
    course: Path,
    set_lab: SetLab,
    student: str,
    notebooks: list[HandedIn],
    seconds: float,
    stop: Event,
) -> Outcome:
    """Mark a student's notebooks for one lab, unless they have been marked already."""
    lab = set_lab.lab
    seed = set_lab.seed(student)
    inputs = [set_lab.keys[student], seconds, [c.source for c in lab.cells], notebooks]
    fingerprint = hashlib.sha256(ascii(inputs).encode()).hexdigest()
    path = _record_path(course, student, lab.name)
    record = _read_record(path)
    if record.get("fingerprint") != fingerprint:
        result, notes, is_settled = _best(set_lab, student, notebooks, seconds, stop)
        record = {
            "fingerprint": fingerprint if is_settled else None,
            "result": asdict(result),
            "notes": notes,
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps(record))

    result = Result(**record["result"])
    notes = [*result.troubles, *record["notes"]]
    classmates = [s for s in _owners(set_lab, set(result.seeds)) if s != student]
    if classmates:
        notes.append(f"It has the seed that was given to {listing(classmates)}.")
    elif result.seeds and seed not in result.seeds:
        notes.append(f"It lacks the student's own seed, {seed}.")
    return Outcome(result.scores(lab), notes)


def _best(
    set_lab: SetLab,
    student: str,
    notebooks: list[HandedIn],
    seconds: float,
    stop: Event,
) -> tuple[Result, list[str], bool]:
    """Return the result that counts, any notes, and whether it is settled.

    Of several notebooks the best counts, since copying a file changes its date.
    """
    lab = set_lab.lab
    seed = set_lab.seed(student)
    key = key_apart(lab, seed, stop)
    changed = add_earlier_answers(key, set_lab.keys[student])
    results = [mark_notebook(one, lab, seed, key, seconds, stop) for one in notebooks]
    totals = [sum(result.scores(lab).values()) for result in results]
    notes = []
    if len(results) > 1:
        earned = [f"{r.file} earns {n}" for r, n in zip(results, totals, strict=True)]
        notes.append(
            f"Handed in more than once, and the best counts: {listing(earned)}."
        )
    if changed:
        notes.append(
            f"In {listing(changed)}, the solutions no longer give the answers in "
            f"{answers_path(lab.name)}. Both were accepted: empty a cell of "
            "that file to refuse its answer."
        )
    is_settled = all(result.is_settled for result in results)
    return results[totals.index(max(totals))], notes, is_settled


def _record_path(course: Path, student: str, lab: str) -> Path:
    return course / MARKED / lab / f"{student}.json"


def _read_record(path: Path) -> dict:
    """Return a stored result. One that is lost or damaged is simply made again."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
