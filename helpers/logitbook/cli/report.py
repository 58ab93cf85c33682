"""``logitbook report``: run a report's notebook, and keep what it makes."""

import argparse
import os
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from logitbook.cli.flags import ASKING, by_column, reading_options
from logitbook.cli.output import conclude, drafts, tell
from logitbook.errors import DataError, LogitbookError, Option, check_count
from logitbook.report import notebook, upgrade
from logitbook.report.advice import for_command
from logitbook.report.folder import DRAFT, MODEL, NOTEBOOK, PAGE, spare_name


def run(given: argparse.Namespace) -> None:
    """Write the page, the notebook and the model. The rows stay where they are."""
    file = Path(given.file).expanduser()
    out = Path(given.out).expanduser()
    if not file.is_file():
        raise DataError(f"There is no file {given.file!r}. Check its name and folder.")
    file = file.parent.resolve() / file.name
    again = file.suffix.lower() == ".ipynb"
    if again:
        flags = [name for name in ASKING if getattr(given, name) is not None]
        flags += reading_options(given)
        if flags:
            raise DataError(
                "A notebook has its own settings. Edit them there, and leave out ",
                Option(flags[0]),
                ".",
            )
        analysis, notes = upgrade.read(file)
    else:
        analysis = notebook.from_template(file=str(file), **_settings(given))
        notes = []
    explains = any("report.effect(" in cell.source for cell in analysis.cells)
    results = [PAGE, NOTEBOOK, MODEL, *([DRAFT] if explains else [])]
    edited = {
        spare_name(out, name): out / name for name in results if _is_edited(out / name)
    }
    with drafts(out, [*results, *edited], force=given.force, inputs=[file]) as folder:
        # A reader's own cells find their files from the notebook's folder.
        try:
            notebook.execute(analysis, file.parent if again else folder, folder, tell)
        except LogitbookError as error:
            error.args = (for_command(error),)
            raise
        if not all((folder / name).exists() for name in results if name != NOTEBOOK):
            raise DataError("The notebook wrote no page. End it with report.save.")
        notes += upgrade.failures(analysis) if notes else []
        notebook.repoint(
            analysis,
            lambda path: _route(out.resolve(), file.parent / Path(path).expanduser()),
        )
        if not again:
            analysis.metadata.logitbook.digest = notebook.digest(analysis)
        nbformat.write(analysis, folder / NOTEBOOK)
        for spare, original in edited.items():
            (folder / spare).write_bytes(original.read_bytes())
            notes.append(f"Your edited {original.name} is kept as {spare}.")
    if not explains and (out / DRAFT).is_file() and given.force:
        notes.append(_retire_draft(out))
    for note in notes:
        tell(f"Note: {note}")
    conclude(notebook.headline(analysis))
    conclude(f"Open {(out / PAGE).as_posix()}")


def _retire_draft(out: Path) -> str:
    """Keep an earlier report's draft from passing for this one's."""
    if not _is_edited(out / DRAFT):
        (out / DRAFT).unlink()
        return f"{DRAFT} described the report that this one replaced, and is deleted."
    spare = spare_name(out, DRAFT)
    (out / DRAFT).rename(out / spare)
    return f"Your edited {DRAFT}, of the earlier report, is kept as {spare}."


def _settings(given: argparse.Namespace) -> dict[str, Any]:
    if given.formula is None:
        raise DataError("Give ", Option("formula"), ", such as 'y ~ a + b'.")
    settings = {name: getattr(given, name) for name in ASKING}
    for name, usual in {"seed": 123, "min_count": 5}.items():
        value = usual if settings[name] is None else settings[name]
        settings[name] = check_count(Option(name).as_flag(), value, 0)
    if given.exposure is None:
        for name in ("survey_weights", "strata", "matched"):
            if settings[name] is not None:
                raise DataError(
                    Option(name),
                    " needs ",
                    Option("exposure"),
                    ": such a report estimates an effect, and scores no predictions.",
                )
    return settings | {
        "reading": reading_options(given),
        "leave_out": by_column(given.leave_out),
        "set_aside": given.set_aside or [],
        "labels": _labels(given.labels) if given.labels else {},
    }


def _labels(path: str) -> dict[Any, str]:
    """Read a table of ``column``, ``label`` and, for a level's label, ``level``."""
    from logitbook.io.lists import read_list  # only a report with labels needs pandas

    rows = read_list(path, ["column", "label"], ["level"])
    return {
        (name, level) if level else name: label
        for name, label, level in rows.itertuples(index=False)
        if name and label
    }


def _is_edited(path: Path) -> bool:
    """Tell whether replacing a file could lose someone's work."""
    if not path.is_file() or path.name not in (NOTEBOOK.name, DRAFT.name):
        return False
    if path.name == DRAFT.name:
        from logitbook.report.page import is_edited

        return is_edited(path)
    try:
        earlier: NotebookNode = nbformat.read(path, 4)
        return bool(earlier.metadata.logitbook.digest != notebook.digest(earlier))
    except Exception:  # whatever it is, it is not ours to lose
        return True


def _route(folder: Path, file: Path) -> str:
    """Give the path from the folder to the file."""
    if folder.drive != file.drive:  # there is none, so the notebook will ask
        return file.name
    return Path(os.path.relpath(file, folder)).as_posix()
