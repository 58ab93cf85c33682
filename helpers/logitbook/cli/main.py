"""Read the command line, run a command, and turn any failure into one line."""

import argparse
import signal
import sys
import warnings
from importlib import import_module
from importlib.util import find_spec
from types import FrameType
from typing import NoReturn

from logitbook import __version__
from logitbook.cli.flags import add_reading_flags, add_report_flags
from logitbook.errors import LogitbookError, LogitbookWarning, in_flags
from logitbook.progress import line, progress

# The package that holds each command.
HOMES = {
    "report": "logitbook.cli",
    "score": "logitbook.cli",
    "refresh": "authoring.commands",
    "new": "authoring.commands",
    "course": "teaching.commands",
    "mark": "teaching.commands",
    "quiz": "teaching.commands",
}
# What each command imports beyond the base install.
TOOLS = {
    "report": ["nbclient", "nbformat", "ipykernel"],
    "score": [],
    "refresh": ["nbclient", "nbformat", "ipykernel", "yaml"],
    "new": ["nbformat", "yaml", "griffe", "markdown_it"],
    "course": ["nbformat"],
    "mark": ["nbformat", "IPython"],
    "quiz": [],
}
REPORT = """\
Ask how well a file's outcome can be predicted or, with --exposure, how one column
is linked with it. DIR gets report.html (one page), analysis.ipynb (the analysis, to
edit and run again), model.json and, with --exposure, draft.docx (methods and
results). It gets no copy of FILE: the notebook reads the original.

examples:
  logitbook report wells.csv --formula "switch ~ arsenic + distance" --out wells
  logitbook report nhefs.csv --formula "death ~ qsmk + age" --exposure qsmk --out quit
  logitbook report wells/analysis.ipynb --out wells-2
"""
SCORE = """\
Write a probability for each row of FILE, in order, with the model's version and the
row's number as a spreadsheet shows it (2, if the names are in row 1). A row that cannot
be scored gets an empty probability, and its reason in the note column.

example:
  logitbook score wells/model.json new.csv --keep household --out scores.csv
"""
NEW = """\
Write a copy of the book's chapters, labs and data, to work in or to teach from.

example:
  logitbook new my-course
"""
REFRESH = """\
Run a chapter that you have changed, and bring its sentences up to date. Each computed
number takes its new value, and each claim that no longer holds is flagged where it
stands. Your own cells and words stay. Save the notebook first, and reload it after.

example:
  logitbook refresh chapters/04-glm-fit.ipynb
"""
COURSE = """\
Write a course in which each student has their own data and answers. Give each student
their folder in DIR/handouts. The rest of DIR holds the answers. Repeat the command to
add labs or students: a key is never replaced.

example:
  logitbook course autumn --roster class.csv --seed 5821 --labs 4 7
"""
MARK = """\
Mark the notebooks in DIR/submitted/ID, whatever their names, and write DIR/marks.csv
and DIR/feedback. Scores and comments that you type in marks.csv or tasks.csv are kept.
This runs the students' code with your permissions.

example:
  logitbook mark autumn
"""
QUIZ = """\
Draw a quiz or an exam from the bank of questions. Every version has the same questions
with other numbers. Papers to print come with answer sheets.

examples:
  logitbook quiz --seed 5821 --format docx --chapters 4 5 6 --versions 3 --out midterm
  logitbook quiz --solutions --out manual
"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def parser() -> Parser:
    """Describe the commands."""
    top = Parser(prog="logitbook", description="Logistic regression on your own data.")
    top.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = top.add_subparsers(dest="command", required=True)
    report, score, new, refresh, course, mark, quiz = (
        commands.add_parser(
            name,
            help=purpose,
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        for name, purpose, description in [
            ("report", "analyse a file, and write a report and a model", REPORT),
            ("score", "give a probability for each row of a file", SCORE),
            ("new", "write a working copy of the book", NEW),
            ("refresh", "run a chapter, and update the numbers in its prose", REFRESH),
            ("course", "set labs for marks, with other data for each student", COURSE),
            ("mark", "mark the labs that a class has handed in", MARK),
            ("quiz", "draw a quiz or an exam, with fresh numbers", QUIZ),
        ]
    )
    table = (
        "a table: text (csv, tsv, txt, tab, dat, data; also .gz), Excel (xlsx, xls), "
        "Parquet, R (rda, RData, rds), Stata (dta), SPSS (sav) or SAS (sas7bdat, xpt)"
    )
    add = report.add_argument
    add("file", metavar="FILE", help=f"{table}; or a report's analysis.ipynb")
    add("--out", required=True, metavar="DIR", help="the folder to write")
    add_report_flags(report)

    add = score.add_argument
    add("model", metavar="MODEL", help="a model.json")
    add("file", metavar="FILE", help=table)
    add("--out", required=True, metavar="CSV", help="the file to write")
    add(
        "--keep",
        action="append",
        default=[],
        metavar="COLUMN",
        help="copy this column, such as an id; repeat for more",
    )
    add(
        "--extrapolate",
        action="store_true",
        help="score values that lie far from those that the model was fitted on",
    )

    new.add_argument("out", metavar="DIR", help="the folder to write")
    refresh.add_argument("notebook", metavar="NOTEBOOK", help="an .ipynb file")

    add = course.add_argument
    add("out", metavar="DIR", help="the folder to write, or a course to add to")
    add("--roster", required=True, metavar="FILE", help="a table with a column `id`")
    add("--seed", required=True, type=int, metavar="N", help="fixes everyone's data")
    add("--labs", nargs="+", type=int, metavar="N", help="default: all")
    add("--source", metavar="FOLDER", help="your own labs, in place of the book's")

    mark.add_argument("out", metavar="DIR", help="a folder from `logitbook course`")

    add = quiz.add_argument
    add("--seed", type=int, metavar="N", help="keep it to yourself")
    add("--format", choices=["moodle", "qti", "html", "docx"])
    add("--out", required=True, metavar="DIR", help="the folder to write")
    add("--chapters", nargs="+", type=int, metavar="N", help="default: all")
    add("--length", type=int, metavar="N", help="questions; default: up to 10")
    add("--versions", type=int, default=1, metavar="N", help="default: 1")
    add("--title", default="Logistic regression", help="default: %(default)s")
    add("--minutes", type=int, metavar="N", help="time allowed; default: 3 a question")
    add("--paper", choices=["a4", "letter"], default="a4", help="for docx; default: a4")
    add("--solutions", action="store_true", help="write the manual of worked solutions")
    for command in (report, score, new, course, quiz):
        purpose = "replace files of the same names; nothing else is touched"
        command.add_argument("--force", action="store_true", help=purpose)
    add_reading_flags(report)
    add_reading_flags(score)
    return top


def main(arguments: list[str] | None = None) -> int:
    """Return 0 on success, 1 on failure and 130 when interrupted."""
    given = parser().parse_args(arguments)
    # Being told to stop cleans up as Ctrl-C does.
    stops = [s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP")]
    before = {
        stop: signal.signal(stop, _interrupt)
        for stop in stops
        if signal.getsignal(stop) == signal.SIG_DFL
    }
    before[signal.SIGINT] = signal.signal(signal.SIGINT, signal.default_int_handler)
    status = 1
    try:
        _run(given)
        return 0
    except KeyboardInterrupt:
        status = 130
        cause = "Interrupted."
    except LogitbookError as error:
        cause = " ".join([in_flags(error), *getattr(error, "__notes__", [])])
    except OSError as error:
        cause = (
            f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
        )
    except MemoryError:
        cause = "There is not enough memory. Use fewer rows or terms."
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
    print(f"logitbook {given.command}: {' '.join(cause.splitlines())}", file=sys.stderr)
    return status


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Do what Ctrl-C would do now, which differs while a notebook runs."""
    handler = signal.getsignal(signal.SIGINT)
    if callable(handler):
        handler(number, frame)


def _note(message: Warning | str, *_: object, **__: object) -> None:
    text = in_flags(message) if isinstance(message, LogitbookWarning) else message
    line.wipe()
    print(f"Note: {text}", file=sys.stderr)


def _run(given: argparse.Namespace) -> None:
    absent = [tool for tool in TOOLS[given.command] if not find_spec(tool)]
    if absent:
        extra = "[teach]" if given.command in ("course", "mark") else "[book]"
        raise LogitbookError(
            f"This command needs the {extra} extra ({absent[0]} is missing). Install "
            f'logitbook again with that after its name, as in pip install ".{extra}".'
        )
    with warnings.catch_warnings(), progress(None, given.command):
        warnings.simplefilter("always", LogitbookWarning)
        warnings.showwarning = _note
        import_module(f"{HOMES[given.command]}.{given.command}").run(given)
