"""``logitbook course``: labs for marks, with other data for each student."""

import argparse
from pathlib import Path

from logitbook.cli.output import conclude, drafts
from logitbook.course.contents import LAB_SOURCES, book_root, lab_sources
from logitbook.errors import LogitbookError
from teaching.folder import HANDOUTS, SETTINGS_FILE, SUBMITTED, new_settings
from teaching.lab import choose, read_labs
from teaching.release import Release, plan_release, read_roster, write_releases


def run(given: argparse.Namespace) -> None:
    """Write a course, or add labs or students to one."""
    course = Path(given.out).expanduser()
    roster = Path(given.roster).expanduser()
    if given.seed < 0:
        raise LogitbookError("Give --seed as a whole number, 0 or more.")
    students = read_roster(roster)
    if not given.source and not lab_sources(book_root()):
        raise LogitbookError(
            "This is the students' copy of logitbook, which has no solutions. Install "
            "it from the book's repository, or give --source."
        )
    source = Path(given.source or book_root() / LAB_SOURCES).expanduser()
    labs = choose(read_labs(source), given.labs)
    settings = new_settings(course)
    releases = [plan_release(course, lab, students, given.seed) for lab in labs]
    if not given.force:
        _refuse_to_replace(course, releases)

    names = [name for r in releases for name in [*r.handouts, *r.records]]
    if not (course / SETTINGS_FILE).exists():
        names.append(SETTINGS_FILE)
    inputs = [roster, *(source / lab.files[0] for lab in labs)]
    with drafts(course, names, force=True, inputs=inputs) as folder:
        write_releases(folder, releases, given.seed)
        if SETTINGS_FILE in names:
            (folder / SETTINGS_FILE).write_text(settings, "utf-8")
    for student in students:
        (course / SUBMITTED / student).mkdir(parents=True, exist_ok=True)

    count = sum(len(release.students) for release in releases)
    if not count:
        conclude(
            f"Everyone on the roster has these labs already, in {course / HANDOUTS}."
        )
        return
    conclude(
        f"Wrote {count} handout{'s' * (count > 1)}. Give each student their own folder "
        f"in {course / HANDOUTS}, and nothing else.\nPut their work in "
        f"{course / SUBMITTED / 'ID'}, and then run `logitbook mark` on the course."
    )


def _refuse_to_replace(course: Path, releases: list[Release]) -> None:
    for release in releases:
        for name in release.handouts:
            if (course / name).exists():
                raise LogitbookError(
                    f"{course / name} exists. Write elsewhere, or give --force to "
                    "replace it."
                )
