"""``logitbook refresh``: bring a changed chapter's sentences up to date."""

import argparse
import os
from contextlib import closing
from pathlib import Path

from nbformat.sign import NotebookNotary

from authoring.document import read
from authoring.refresh import flagged, refresh_own_copy
from logitbook.cli.output import conclude, tell

FOLDERS = ("chapters", "appendices")


def run(given: argparse.Namespace) -> None:
    """Rewrite the notebook, and say what moved and what was flagged."""
    path = _locate(Path(given.notebook).expanduser())
    loans = os.environ.get("LOGITBOOK_LOANS")
    tell(f"Running {path}")
    done = refresh_own_copy(path, loans=Path(loans).expanduser() if loans else None)
    # JupyterLab draws stored charts only if it trusts them, and we made all of these.
    notary = NotebookNotary()
    Path(notary.data_dir).mkdir(parents=True, exist_ok=True)
    with closing(notary.store):
        notary.sign(read(path).notebook)
    # A reader never sees the marks, so is shown the sentences and not their code.
    failed_solutions = [
        p for p in done.problems if p.message.startswith("the solution")
    ]
    notes = [*failed_solutions, *flagged(done.document)]
    if notes:
        conclude(done.document.describe(notes))
    conclude(f"Wrote {path}. If it is open, choose File > Reload Notebook from Disk.")
    if not (done.numbers or done.doubts):
        return
    changed = sum(number.typed != number.right for number in done.numbers)
    false = sum(doubt.is_false for doubt in done.doubts)
    conclude(
        f"Numbers changed: {changed} of {len(done.numbers)}. "
        f"Claims no longer true: {false}. "
        f"Could not be checked: {len(done.doubts) - false}.\n"
        "Captions and unmarked sentences are as they were."
    )


def _locate(path: Path) -> Path:
    """JupyterLab opens a terminal in the book's root, where a bare name must work."""
    if path.exists() or path.parent != Path():
        return path
    candidates = [Path(folder, path) for folder in FOLDERS]
    return next(filter(Path.exists, candidates), path)
