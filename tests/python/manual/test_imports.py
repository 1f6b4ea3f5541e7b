"""The packages keep the layers that pyproject.toml lists, and our own programs import only what exists."""

import ast
import graphlib
import json
import pkgutil
from pathlib import Path

import grimp
import pytest
from importlinter.cli import lint_imports

ROOT = Path(__file__).parents[3]
PROGRAMS = sorted(
    path
    for folder in ("benchmarks", "examples", "notebooks")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".py", ".ipynb")
)


def test_each_layer_imports_only_those_below_it():
    assert lint_imports(config_filename=str(ROOT / "pyproject.toml"), no_cache=True) == 0


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count, and so do those made only for the type checker."""
    graph = grimp.build_graph("tilewright", "npu", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "tilewright.riallto.xrt_style" in imports["tilewright.apprunner"]  # which a function imports
    graphlib.TopologicalSorter(imports).prepare()


def python_of(path):
    if path.suffix == ".py":
        return path.read_text()
    cells = ["".join(c["source"]) for c in json.loads(path.read_text())["cells"] if c["cell_type"] == "code"]
    return "\n".join(cell for cell in cells if not cell.startswith("%%"))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: str(path.relative_to(ROOT)))
def test_a_program_imports_only_what_exists(path):
    for node in ast.walk(ast.parse(python_of(path))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (prefix + alias.name for alias in node.names):
                if name.partition(".")[0] in ("tilewright", "npu"):
                    pkgutil.resolve_name(name)
