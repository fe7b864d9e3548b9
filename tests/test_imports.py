"""No import cycle, those inside functions included. `lint-imports` checks the layers of pyproject.toml."""

import graphlib
import shutil
import subprocess
import sys
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[1]


def find_cycle(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def test_no_modules_import_each_other_in_a_circle():
    """This also sees a circle through a package's `__init__`, which the linter's contracts leave out."""
    graph = grimp.build_graph("knowledge", "pipeline", cache_dir=None)
    assert find_cycle(graph) is None
    graph.add_import(importer="knowledge.results", imported="knowledge")
    assert "knowledge.results" in find_cycle(graph)


def test_the_linter_fails_on_a_planted_cycle_and_on_an_import_against_the_layers(tmp_path, monkeypatch):
    for package in ("knowledge", "pipeline"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("weights", "*.pyc"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    planted = {
        "pipeline/runtime/machine.py": "pipeline.runtime.encoders",
        "knowledge/errors.py": "pipeline.api",
    }
    for file, module in planted.items():
        with (tmp_path / file).open("a") as source:
            source.write(f"\ndef planted():\n    import {module}\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    linter = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    result = subprocess.run(linter, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert result.returncode == 1
    assert "Layers BROKEN" in result.stdout and "No cycles BROKEN" in result.stdout
    assert "knowledge.errors -> pipeline.api" in result.stdout
