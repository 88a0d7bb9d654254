"""Prints the imports that Python's own parser finds in a folder, one `file:line name` a line.

`from a import b` is printed as `a:b`, and a call whose argument is no literal as `computed`.
A file that this Python cannot parse is printed as `file broken`.
"""

import ast
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

LOADERS = {"import_module", "__import__", "importorskip"}


def sites(node: ast.AST) -> Iterator[tuple[int, str]]:
    if isinstance(node, ast.Import):
        yield from ((alias.lineno, alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = "." * node.level + (node.module or "")
        for alias in node.names:
            yield node.lineno, module if alias.name == "*" else f"{module}:{alias.name}"
    elif isinstance(node, ast.Call) and node.args:
        function = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        if function in LOADERS:
            name = node.args[0]
            is_literal = isinstance(name, ast.Constant) and isinstance(name.value, str)
            yield name.lineno, name.value if is_literal else "computed"


def main(folder: str) -> None:
    warnings.simplefilter("ignore")
    for path in sorted(Path(folder).rglob("*.py")):
        try:
            tree = ast.parse(path.read_bytes())
        except (SyntaxError, ValueError):
            print(path, "broken")
            continue
        for node in ast.walk(tree):
            for line, name in sites(node):
                print(f"{path}:{line} {name}")


main(sys.argv[1])
