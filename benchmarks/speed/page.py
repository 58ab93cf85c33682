"""Write the tables into docs/performance.md, with the machine that timed them."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from growth import HEADER
from peers import r_versions
from timing import MET, Row

PAGE = Path(__file__).resolve().parents[2] / "docs" / "performance.md"
END = "\n<!-- end -->"
LIBRARIES = "numpy scipy pandas pyarrow statsmodels scikit-learn glum firthmodels"


def _setting() -> str:
    cpu = Path("/proc/cpuinfo")
    named = cpu.exists() and re.search(r"model name\s*: (.*)", cpu.read_text())
    used = [f"{name} {version(name)}" for name in LIBRARIES.split()]
    return (
        f"Measured on {named[1] if named else platform.machine()}, {os.cpu_count()} "
        f"cores, {platform.system()}, with Python {platform.python_version()}, "
        f"{', '.join(used + sorted(r_versions))}."
    )


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _replace(section: str, *parts: str) -> None:
    start = f"<!-- {section} -->\n"
    before, rest = PAGE.read_text(encoding="utf-8").split(start)
    after = rest.partition(END)[2]
    page = before + start + "\n\n".join(parts) + END + after
    PAGE.write_text(page, encoding="utf-8")


def write(rows: list[Row], grown: list[list[str]]) -> None:
    met = sum(row.verdict == MET for row in rows)
    count = f"{met} of the {len(rows)} targets are met."
    header = [name.capitalize() for name in Row._fields]
    _replace("results", count, _table(header, rows), _setting())
    _replace("growth", _table(HEADER, grown))
