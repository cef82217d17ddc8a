"""Imports run one way."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "gam_recognition"
LAYERS = [
    *("base", "geometry", "model", "matching", "scoring", "parts", "grasping", "pipeline"),
    *("teaching", "io", "drawing", "evaluation", "synthetic", "api", "nodes", "studio", "cli"),
]
GENERATED = {"_core", "msg", "srv", "action"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_each_layer_imports_only_those_before_it():
    assert {path.name for path in PACKAGE.glob("*.py")} == {"__init__.py", "__main__.py"}
    for path in PACKAGE.glob("*/**/*.py"):
        layer = path.relative_to(PACKAGE).parts[0]
        allowed = {*LAYERS[: LAYERS.index(layer) + 1], *GENERATED}
        for name in imports(path):
            package, _, rest = name.partition(".")
            assert package != "gam_recognition" or rest.split(".")[0] in allowed, (path, name)
            assert package != "rclpy" or layer == "nodes", path
