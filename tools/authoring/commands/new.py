"""``logitbook new``: a working copy of the book."""

import argparse
from pathlib import Path

from authoring.working_copy import copy_names, write_copy
from logitbook.cli.output import conclude, drafts, tell
from logitbook.course.contents import book_root


def run(given: argparse.Namespace) -> None:
    """Write all of the copy, or none of it."""
    root = book_root()
    out = Path(given.out).expanduser()
    names = copy_names(root)
    inputs = [root / "_quarto.yml"]
    with drafts(out, names, force=given.force, inputs=inputs) as folder:
        tell(f"Copying {len(names)} files")
        write_copy(root, folder)
    conclude(f"Wrote {out}. Run `jupyter lab` there, and open chapters/.")
