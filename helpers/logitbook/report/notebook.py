"""Make a report's notebook from a template, and run it."""

import ast
import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from pprint import pformat

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from logitbook.progress import progress
from logitbook.report.folder import OUT
from logitbook.runner import run_notebook

FORMAT_VERSION = 3
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
# Left alone, OpenBLAS's threads spin for 2^28 cycles after each matrix product.
IDLE_THREADS_SLEEP = {"OPENBLAS_THREAD_TIMEOUT": "12"}
STAGE = re.compile(r"## (\d)\. (.*)")


def from_template(**settings: object) -> NotebookNode:
    """Make a cell of each block. ``SETTING_name`` becomes that setting's literal."""

    def literal(match: re.Match[str]) -> str:
        value = settings.get(match[1])
        return pformat(value, sort_dicts=False) if type(value) is dict else repr(value)

    template = "explain.md" if settings.get("exposure") else "predict.md"
    text = Path(__file__).with_name(template).read_text("utf-8")
    cells = []
    for number, block in enumerate(re.split(r"(?ms)^```python\n(.*?)^```$", text)):
        if number % 2:
            cells.append(
                new_code_cell(re.sub(r"SETTING_(\w+)", literal, block.strip()))
            )
        elif block.strip():
            cells.append(new_markdown_cell(block.strip()))
    for number, cell in enumerate(cells):
        cell.id = f"report-{number}"
    stamp = {"format": "report", "format_version": FORMAT_VERSION}
    return new_notebook(
        cells=cells, metadata={"kernelspec": KERNEL, "logitbook": stamp}
    )


def digest(notebook: NotebookNode) -> str:
    """Fingerprint the cells, so that an edit can be noticed."""
    sources = "\0".join(cell.source for cell in notebook.cells)
    return hashlib.sha256(sources.encode()).hexdigest()[:16]


def repoint(notebook: NotebookNode, change: Callable[[str], str]) -> None:
    """Change the ``file`` setting, if it is still a plain path."""
    for cell in notebook.cells:
        setting = re.search(
            r"""(?m)^file = (r?(['"])(?:\\.|(?!\2).)*\2) *(#.*)?$""", cell.source
        )
        if cell.cell_type == "code" and setting:
            path = repr(change(ast.literal_eval(setting[1])))
            start, end = setting.span(1)
            cell.source = cell.source[:start] + path + cell.source[end:]
            return


def execute(
    notebook: NotebookNode, folder: Path, out: Path, on_stage: Callable[[str], None]
) -> None:
    """Run every cell in ``folder``, with the page going to ``out``."""
    headings = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    stages = sum(bool(STAGE.match(cell.source)) for cell in headings)

    def announce(cell: NotebookNode) -> None:
        if cell.cell_type == "markdown" and (stage := STAGE.match(cell.source)):
            on_stage(f"[{stage[1]}/{stages}] {stage[2]}")
        bar.update()

    variables = {**IDLE_THREADS_SLEEP, **os.environ, OUT: str(out)}
    with progress(len(notebook.cells), "cells") as bar:
        error = run_notebook(
            notebook, folder, variables=variables, before_cell=announce
        )
    if error:
        raise error


def headline(notebook: NotebookNode) -> str:
    """Return the summary's verdict."""
    outputs = (out for cell in notebook.cells for out in cell.get("outputs", []))
    headlines = (out.get("metadata", {}).get("headline") for out in outputs)
    return next(filter(None, headlines), "")
