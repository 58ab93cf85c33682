"""Set labs for a class, with other data for each student.

A variant depends on the course's seed, the lab and the student's id, and not on who
else is in the class. Once a student has one, it is never replaced.
"""

import re
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from logitbook.course.answers import Answer
from logitbook.errors import DataError, LogitbookError, listing, warn
from logitbook.io.lists import read_list
from logitbook.progress import progress
from teaching.folder import (
    HANDOUTS,
    Row,
    answers_path,
    as_csv,
    read_keys,
    source_path,
)
from teaching.keys import Key, candidate_seeds, draw_variant, forms_only, make_variant
from teaching.lab import SEED, Lab, read_lab, read_notebook
from teaching.processes import on_every_core

# An id names a folder, and stands in a spreadsheet.
SAFE_ID = re.compile(r"\w([\w.@-]{0,98}\w)?")


@dataclass
class Release:
    """What is still to be written of one lab."""

    lab: Lab
    keys: dict[str, Row]  # of the students who have the lab already
    students: list[str]  # who lack a key or a handout
    has_source: bool

    @property
    def handouts(self) -> list[Path]:
        """The files to give out."""
        return [HANDOUTS / s / name for s in self.students for name in self.lab.files]

    @property
    def records(self) -> list[Path]:
        """The files that the instructor keeps."""
        paths = [] if self.has_source else [source_path(self.lab.name)]
        if not set(self.students) <= set(self.keys):
            paths.append(answers_path(self.lab.name))
        return paths


def read_roster(path: Path) -> list[str]:
    """Read the students' ids, exactly as they are written."""
    ids = read_list(path, ["id"])["id"]
    if ids.empty:
        raise DataError(f"{path} lists no student. Put their ids under the heading.")
    for row, student in ids.items():
        if not student:
            raise DataError(f"Row {row} of {path} has no id. Give one, or delete it.")
        if not SAFE_ID.fullmatch(student):
            raise DataError(
                f"Row {row} of {path} has the id {student!r}. An id names a folder: "
                "use letters and digits, with only . @ - or _ between them."
            )
    repeated = ids[ids.str.casefold().duplicated(keep=False)]
    if len(repeated):
        raise DataError(f"{path} has an id more than once: {listing(repeated)}.")
    return ids.tolist()


def plan_release(course: Path, lab: Lab, students: list[str], seed: int) -> Release:
    """See what the course has of a lab already, and refuse what would contradict it."""
    has_source = (course / source_path(lab.name)).is_file()
    if has_source:
        as_set = read_lab(course / source_path(lab.name))
        if _texts(as_set) != _texts(lab):
            warn(
                f"Lab {lab.name} has changed since it was set. The class keeps the "
                f"version in {course / source_path(lab.name)}."
            )
        lab = as_set
    if "seed" not in {cell.id for cell in lab.cells}:
        raise LogitbookError(
            f"Lab {lab.name} would be the same for everyone. Begin it with a cell that "
            "holds only `seed = 1`, and draw its data from that seed."
        )
    for other in course.glob(str(source_path("*"))):
        if other.stem != lab.name and read_lab(other).number == lab.number:
            raise LogitbookError(
                f"{other} is lab {lab.number} of this course already. Give the tasks "
                f"of {lab.name} another number."
            )
    has_keys = (course / answers_path(lab.name)).is_file()
    keys = read_keys(course, lab.name) if has_keys else {}
    given = {student: int(row["seed"]) for student, row in keys.items()}
    _check_seed(lab, given or _seeds_in_handouts(course, lab), seed)
    _check_capitals(students, [folder.name for folder in course.glob(f"{HANDOUTS}/*")])
    waiting = [
        student
        for student in students
        if student not in keys
        or not all((course / HANDOUTS / student / name).exists() for name in lab.files)
    ]
    return Release(lab, keys, waiting, has_source)


def write_releases(folder: Path, releases: list[Release], seed: int) -> None:
    """Write each lab's source, its table of answers, and the handouts."""
    jobs = [
        (release.lab, student, release.keys.get(student), seed)
        for release in releases
        for student in release.students
    ]
    variants = on_every_core(_variant_for, jobs)
    with closing(variants), progress(len(jobs), "handouts") as bar:
        for release in releases:
            lab = release.lab
            keys = dict(release.keys)
            for student in release.students:
                keys[student], key = next(variants)
                handout = lab.handout(int(keys[student]["seed"]), marked=True)
                lab.write(folder / HANDOUTS / student, handout, forms_only(key))
                bar.update()
            if source_path(lab.name) in release.records:
                source = lab.notebook(marked=True)
                lab.write(folder / source_path(lab.name).parent, source)
            if answers_path(lab.name) in release.records:
                (folder / answers_path(lab.name)).write_bytes(as_csv([*keys.values()]))


def _variant_for(lab: Lab, student: str, row: Row | None, seed: int) -> tuple[Row, Key]:
    """Give a student's row of answers, which stays if they have one, and their key."""
    if row:
        return row, make_variant(lab, int(row["seed"]), strict=False).key
    variant = draw_variant(lab, _generator(lab, student, seed))
    row = {"id": student, "seed": str(variant.seed), **right_answers(variant.key)}
    return row, variant.key


def right_answers(key: Key) -> Row:
    """Spell out a key's answers, as the instructor's table has them."""
    return {
        f"{task} {name}": str(Answer.decode(entry["right"]).values)
        for task, entries in key.items()
        for name, entry in entries.items()
    }


def _generator(lab: Lab, student: str, seed: int) -> np.random.Generator:
    # The zero ends the id, so that no two students and seeds run together.
    return np.random.default_rng([lab.number, *student.encode(), 0, seed])


def _check_seed(lab: Lab, given: dict[str, int], seed: int) -> None:
    """Refuse a seed that cannot have drawn the variants that students have."""
    if given and not any(
        theirs in candidate_seeds(_generator(lab, student, seed))
        for student, theirs in given.items()
    ):
        raise LogitbookError(
            f"Lab {lab.name} was set with another seed than {seed}, and its keys are "
            "never replaced. Give that seed, or write a new course elsewhere."
        )


def _seeds_in_handouts(course: Path, lab: Lab) -> dict[str, int]:
    seeds = {}
    for path in course.glob(f"{HANDOUTS}/*/{lab.files[0]}"):
        for cell in read_notebook(path).cells:
            for seed in SEED.findall(cell.source):
                seeds[path.parent.name] = int(seed)
    return seeds


def _check_capitals(students: list[str], enrolled: list[str]) -> None:
    spellings = {student.casefold(): student for student in enrolled}
    for student in students:
        earlier = spellings.get(student.casefold(), student)
        if earlier != student:
            raise DataError(
                f"The roster has {student!r}, and the course has {earlier!r}. Spell "
                "the id as the course does."
            )


def _texts(lab: Lab) -> list[str]:
    return [cell.source for cell in lab.cells]
