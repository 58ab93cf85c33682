"""Imports point one way, wherever in a file they stand."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import logitbook

PACKAGE = Path(logitbook.__file__).parent
TOOLS = Path(__file__).parents[1] / "tools"
# A part may use itself and the parts of earlier lines, but not its neighbour.
ORDER = [
    ["limits", "progress"],
    ["errors"],
    ["io", "runner"],
    ["data"],
    ["formula"],
    ["solver"],
    ["model"],
    ["missing", "export"],
    # The front of model/: a Model can export itself, and fit can impute.
    ["model.model"],
    ["model.fit"],
    # What takes or makes a whole Model.
    ["missing.pool", "export.classifier", "export.published"],
    ["effects"],
    ["export.contributions"],
    ["export.grid"],
    ["export.points", "export.reasons"],
    ["assess"],
    ["tables"],
    ["plot"],
    ["course"],
    ["report"],
    ["cli"],
    ["__main__"],
]
LEVEL = {part: level for level, parts in enumerate(ORDER) for part in parts}


def part_of(module):
    name = module.removeprefix("logitbook.")
    return name if name in LEVEL else name.split(".")[0]


def module_name(path, package):
    parts = path.relative_to(package.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def names_used(path, package):
    """What a file imports, and each ``lb.name`` that it reaches through the package."""
    folder = module_name(path.with_name("__init__.py"), package)
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    aliases = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
            aliases |= {a.asname or a.name for a in node.names if a.name == "logitbook"}
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), folder)
            yield from (f"{module}.{alias.name}" for alias in node.names)
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in aliases:
            yield f"logitbook.{node.attr}"


def graph(package):
    """For each module, the modules of the package that it uses."""
    paths = {module_name(path, package): path for path in package.rglob("*.py")}
    public = {  # a name that loads lazily stands for the module that defines it
        f"{module_name(stub, package)}.{name.rpartition('.')[2]}": name
        for stub in package.rglob("__init__.pyi")
        for name in names_used(stub, package)
    }

    def home(name):
        name = name if name in paths else public.get(name, name)
        return name if name in paths else name.rpartition(".")[0]

    return {
        module: {home(name) for name in names_used(path, package)}
        & paths.keys() - {module, "logitbook"}
        for module, path in paths.items()
        if module != "logitbook"
    }


def against_the_order(uses):
    for module, used in uses.items():
        for other in used:
            part, its_part = part_of(module), part_of(other)
            if part != its_part and LEVEL[its_part] >= LEVEL[part]:
                yield module, other


@pytest.fixture(scope="module")
def uses():
    return graph(PACKAGE)


def test_every_part_has_its_place_and_imports_point_one_way(uses):
    assert set(map(part_of, uses)) == set(LEVEL)
    assert list(against_the_order(uses)) == []


def test_there_is_no_cycle(uses):
    TopologicalSorter(uses).prepare()


@pytest.mark.parametrize(
    ("package", "above"),
    [(PACKAGE, {"authoring", "teaching"}), (TOOLS / "teaching", {"authoring"})],
)
def test_nothing_imports_the_tools_above_it(package, above):
    files = package.rglob("*.py")
    used = {name.split(".")[0] for file in files for name in names_used(file, package)}
    assert "logitbook" in used
    assert not used & above


def test_hidden_imports_are_found(tmp_path):
    files = {
        "__init__.pyi": "from .model.fit import fit as fit",
        "model/fit.py": "def fit():\n    from ..solver.step import step",
        "solver/step.py": "def step():\n    from ..model import fit",
        "data/split.py": "import logitbook as lb\nlb.fit()",
    }
    for name, code in files.items():
        (tmp_path / "logitbook" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "logitbook" / name).write_text(code)
    found = graph(tmp_path / "logitbook")
    culprits = {"logitbook.data.split", "logitbook.solver.step"}
    assert dict(against_the_order(found)) == dict.fromkeys(
        culprits, "logitbook.model.fit"
    )
    with pytest.raises(CycleError):
        TopologicalSorter(found).prepare()


def test_importing_and_fitting_load_no_build_tools():
    code = (
        "import sys, pandas as pd, logitbook as lb\n"
        "lb.fit('y ~ 1', pd.DataFrame({'y': [0, 1]})).coefficients()\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = "authoring nbclient nbformat IPython matplotlib sklearn statsmodels"
    assert "logitbook.model.fit" in loaded and not set(heavy.split()) & set(loaded)
