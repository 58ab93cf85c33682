"""``logitbook mark``: collect and mark what a class has handed in."""

import argparse
from pathlib import Path

from logitbook.cli.output import conclude, tell
from logitbook.errors import LogitbookError
from logitbook.io.write import write_atomically
from teaching.classwork import Outcomes, mark_class, read_result
from teaching.feedback import feedback_page
from teaching.folder import FEEDBACK, SUBMITTED, SetLab, read_course
from teaching.formgrader import Graded, read_gradebook
from teaching.sheets import MARKS, TASKS, Sheets


def run(given: argparse.Namespace) -> None:
    """Write the sheets of marks, and a page of feedback for each mark."""
    course = Path(given.out).expanduser()
    set_labs = read_course(course)
    if not set_labs:
        raise LogitbookError(f"{course} is not a folder that `logitbook course` wrote.")
    students = [student for set_lab in set_labs for student in set_lab.keys]
    Sheets.read(course, students)  # refuse a spoilt sheet before the long wait
    outcomes = mark_class(course, set_labs)

    sheets = Sheets.read(course, students)  # it may have been edited meanwhile
    gradebook = read_gradebook(course, [set_lab.lab for set_lab in set_labs])
    set_labs = _under_way(set_labs, outcomes, sheets)
    if not set_labs:
        raise LogitbookError(
            "There is nothing to mark. Put each student's notebooks in "
            f"{course / SUBMITTED / 'ID'}."
        )
    rows = []
    for set_lab in set_labs:
        for student in set_lab.keys:
            entry = (student, set_lab.lab.name)
            graded = gradebook.get(entry, Graded())
            sheets.enter(student, set_lab.lab, outcomes[entry], graded)
            rows.append(sheets.marks[entry])
    sheets.write(course)
    for set_lab in set_labs:
        for student in set_lab.keys:
            _write_feedback(course, set_lab, student, sheets)

    for row in rows:
        if row["note"]:
            tell(f"{row['id']}, {row['lab']}: {row['note']}")
    marked = sum(bool(row["score"]) for row in rows)
    conclude(
        f"Marked {marked} of {len(rows)}. The marks are in {course / MARKS}, and each "
        f"student's page is in {course / FEEDBACK}.\nTo change a score or add a "
        f"comment, edit that file or {course / TASKS}, and mark again."
    )


def _under_way(
    set_labs: list[SetLab], outcomes: Outcomes, sheets: Sheets
) -> list[SetLab]:
    """Leave out the labs for which nobody has handed in anything."""
    names = {lab for _, lab in sheets.marks}
    for (_, lab), outcome in outcomes.items():
        if outcome.is_attempted:
            names.add(lab)
    return [set_lab for set_lab in set_labs if set_lab.lab.name in names]


def _write_feedback(
    course: Path, set_lab: SetLab, student: str, sheets: Sheets
) -> None:
    lab = set_lab.lab
    mark = sheets.marks[student, lab.name]
    path = course / FEEDBACK / student / lab.name / f"{lab.name}.html"
    if not mark["score"] and not path.exists():
        return
    tasks = sheets.task_rows(student, lab)
    result = read_result(course, student, lab.name)
    page = feedback_page(lab, set_lab.seed(student), mark, tasks, result)
    content = page.encode(errors="replace")  # a notebook can hold half an emoji
    if not path.is_file() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
