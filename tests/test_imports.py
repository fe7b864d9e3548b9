"""Imports run one way, those inside functions included."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
# A module may import from its own layer and from those after it.
LAYERS = [
    ("cli",),
    ("pipeline.api", "pipeline.apps", "pipeline.evaluation", "pipeline.training"),
    ("pipeline.loading",),
    ("pipeline.chatbot",),
    ("pipeline.stages",),
    ("pipeline.runtime",),
    ("pipeline.models",),
    ("pipeline.conversation", "pipeline.settings", "torch", "transformers"),
    ("knowledge",),
]


def layer_of(module):
    places = (
        place for place, names in enumerate(LAYERS) for name in names if f"{module}.".startswith(f"{name}.")
    )
    return next(places, None)


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_no_module_imports_from_a_layer_above_it():
    paths = {ROOT / "cli.py", *ROOT.glob("knowledge/**/*.py"), *ROOT.glob("pipeline/**/*.py")}
    for path in paths - {ROOT / "pipeline" / "__init__.py"}:  # it only names the API
        own = layer_of(".".join(path.relative_to(ROOT).with_suffix("").parts))
        assert own is not None, f"{path} is in no layer"
        for name in imports_of(path):
            other = layer_of(name)
            is_allowed = not name.startswith("pipeline") if other is None else other >= own
            assert is_allowed, f"{path} imports {name}"
