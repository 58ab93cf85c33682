"""Build the students' labs and their keys from ``labs/source``, or check one lab."""

import argparse
import re
from collections import Counter
from pathlib import Path

from logitbook.course.answers import Answer
from logitbook.course.contents import LAB_SOURCES, STUDENT_LABS
from logitbook.errors import LogitbookError, listing
from logitbook.progress import progress
from teaching.keys import Key, UnsoundLab, make_key
from teaching.lab import SOLUTION, Lab, read_lab, read_labs

BLANK = re.compile(r"^(\w+) = \.\.\.$", re.MULTILINE)
VARIANTS = 20


def write_student_labs(labs: list[Lab], out: Path) -> None:
    """Write each lab into ``out`` without its solutions, and with a fresh key."""
    with progress(len(labs), "labs") as bar:
        for lab in labs:
            lab.write(out, lab.handout(), make_key(lab))
            bar.update()


def check_form(lab: Lab, key: Key) -> None:
    """Refuse a lab that breaks a rule of ``labs/README.md``."""
    answers = [name for task in key.values() for name in task]
    code = [cell.source for cell in lab.cells if cell.cell_type == "code"]
    given = [SOLUTION.sub("", text) for text in code if SOLUTION.search(text)]
    entries = [entry for task in key.values() for entry in task.values()]
    rules = {
        "its name and its tasks begin with its chapter's number": (
            {task.partition(".")[0].zfill(2) for task in key} == {lab.name[:2]}
        ),
        "its first code cell is `seed = N`": code[0].startswith("seed = "),
        "it has four to six tasks": 4 <= len(key) <= 6,
        "each answer is blank, as `name = ...`, in the order of its check": (
            BLANK.findall("\n".join(given)) == answers
        ),
        "an answer's cell holds only blanks and the solution": not any(
            BLANK.sub("", text).strip() for text in given
        ),
        "each answer has a mistake": all(entry["mistakes"] for entry in entries),
    }
    if broken := [rule for rule, kept in rules.items() if not kept]:
        raise LogitbookError(f"In lab {lab.name}, see that {'; and '.join(broken)}.")
    # What students are given must run before they have answered anything.
    variables: dict[str, object] = {}
    for cell in lab.handout().cells:
        if cell.cell_type == "code" and not cell.id.startswith("task"):
            exec(cell.source, variables)


def check_variants(lab: Lab, count: int) -> str:
    """Try ``count`` seeds, and say how many would be drawn again, and why."""
    keys, reasons = [], Counter[str]()
    with progress(count, "variants") as bar:
        for seed in range(1000, 1000 + count):
            try:
                keys.append(make_key(lab, seed))
            except UnsoundLab as error:
                reasons[str(error)] += 1
            bar.update()
    lines = [f"{lab.name}: {len(keys)} of {count} variants are sound."]
    lines += [f"  {times} × {reason}" for reason, times in reasons.most_common()]
    if len(keys) < max(2, count / 3):
        raise LogitbookError("\n".join([*lines, "At least a third must be."]))
    if same := [t for t in lab.points if all(passes(keys[0], k, t) for k in keys)]:
        raise LogitbookError(
            f"Every student would have the same answers to task {listing(same)}. "
            "Make one of them depend on the seed."
        )
    return "\n".join(lines)


def passes(copied: Key, own: Key, task: str) -> bool:
    """Say whether one variant's answers to a task would be right in another."""
    return all(
        Answer.decode(entry["right"]).distance(Answer.decode(copied[task][n]["right"]))
        <= entry["tolerance"]
        for n, entry in own[task].items()
    )


def main() -> None:
    """Run ``python -m authoring.labs``."""
    parser = argparse.ArgumentParser(
        prog="python -m authoring.labs",
        description=f"Check the labs named. With none, write {STUDENT_LABS}.",
    )
    parser.add_argument("labs", nargs="*", type=Path, metavar="NOTEBOOK")
    parser.add_argument("--variants", type=int, default=VARIANTS, metavar="N")
    given = parser.parse_args()
    try:
        for lab in map(read_lab, given.labs):
            check_form(lab, make_key(lab))
            print(check_variants(lab, given.variants), flush=True)
        if not given.labs:
            write_student_labs(read_labs(LAB_SOURCES), STUDENT_LABS)
            print(f"Wrote {STUDENT_LABS}.")
    except (LogitbookError, OSError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
