"""``logitbook quiz``: a quiz or an exam in many versions, or the solutions manual."""

import argparse
from pathlib import Path

from logitbook.cli.output import conclude, drafts
from logitbook.errors import LimitError, LogitbookError, check_count
from logitbook.progress import progress
from teaching.quiz import exchange, html, word
from teaching.quiz.paper import Exam, Item, known_chapters, papers

MOST_VERSIONS = 500
MINUTES_FOR_A_QUESTION = 3
MANUAL = "answers/exercises.html"

Files = dict[str, str | bytes]


def run(given: argparse.Namespace) -> None:
    """Write all that was asked for, or none of it."""
    files: Files = {}
    advice = []
    manual_only = given.solutions and given.seed is None and given.format is None
    if not manual_only:
        files, next_step = _quiz(given)
        advice.append(next_step)
    if given.solutions:
        files[MANUAL] = _manual(known_chapters(given.chapters))
        advice.append(f"The worked solutions are in {MANUAL}.")
    out = Path(given.out).expanduser()
    with drafts(out, list(map(Path, files)), force=given.force, inputs=[]) as folder:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            (folder / name).write_bytes(data)
    conclude(" ".join([f"Wrote {out}.", *advice]))


def _quiz(given: argparse.Namespace) -> tuple[Files, str]:
    """Give the quiz's files, and what to do with them."""
    _check_request(given)
    versions = papers(given.seed, given.chapters, given.length, given.versions)
    with progress(len(versions), "versions") as bar:
        for items in versions:
            _ = [item.picture for item in items]  # drawing is what takes the time
            bar.update()
    title = " ".join(given.title.split())
    if given.format == "moodle":
        advice = "Import quiz.xml into the question bank, as Moodle XML."
        return {"quiz.xml": exchange.moodle(title, versions)}, advice
    if given.format == "qti":
        advice = "Import quiz.zip as a QTI 2.1 package."
        return {"quiz.zip": exchange.qti(title, versions)}, advice
    minutes = given.minutes or MINUTES_FOR_A_QUESTION * len(versions[0])
    writer = word if given.format == "docx" else html
    files: Files = {"answers/key.csv": _key(versions)}
    for number, items in enumerate(versions, 1):
        exam = Exam(f"{title}, version {number}", items, minutes, given.paper)
        files[f"papers/version-{number}.{given.format}"] = writer.paper(exam)
        files[f"answers/version-{number}.{given.format}"] = writer.answers(exam)
    return files, f"Hand out papers, which allow {minutes} minutes, and keep answers."


def _check_request(given: argparse.Namespace) -> None:
    if given.seed is None or given.format is None:
        raise LogitbookError(
            "A quiz needs --seed and --format. For the manual, give --solutions alone."
        )
    check_count("--seed", given.seed, 0)
    if check_count("--versions", given.versions, 1) > MOST_VERSIONS:
        raise LimitError(f"--versions can be at most {MOST_VERSIONS}.")
    if given.length is not None:
        check_count("--length", given.length, 1)
    if given.minutes is not None:
        check_count("--minutes", given.minutes, 1)
    if not given.title.strip() or not "".join(given.title.split()).isprintable():
        raise LogitbookError("--title must be some words, with no control character.")


def _key(versions: list[list[Item]]) -> str:
    questions = range(1, len(versions[0]) + 1)
    lines = ["version," + ",".join(map(str, questions))]
    for number, items in enumerate(versions, 1):
        lines.append(f"{number}," + ",".join(item.answer.letter for item in items))
    return "\n".join(lines) + "\n"


def _manual(chapters: list[int]) -> str:
    try:
        from teaching.quiz.solutions import manual
    except ModuleNotFoundError as error:
        raise LogitbookError(
            f"--solutions needs the [book] extra ({error.name} is missing). Install "
            'logitbook again with that after its name, as in pip install ".[book]".'
        ) from None
    return manual(chapters)
