"""Has this interpreter import a checkout's code where an editable install names the user's.

Where Gantry asks for it, this also has unittest name every test.
"""

from __future__ import annotations


def _redirect() -> None:
    import importlib.machinery
    import importlib.util
    import json
    import os
    import sys

    here = os.path.dirname(__file__)
    with open(os.path.join(here, "moves.json"), encoding="utf-8") as file:
        moves = json.load(file)

    def is_under(path: str, folder: str) -> bool:
        return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)

    # The interpreter and its packages may lie in the user's checkout, and are not the project's code.
    prefixes = [os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)]

    def moved(path: str) -> str:
        if not os.path.isabs(path):
            return path
        real = os.path.realpath(path)
        for source, target in moves:
            if is_under(real, source):
                is_installed = "site-packages" in real.split(os.sep) or any(
                    is_under(real, prefix) and is_under(prefix, source) for prefix in prefixes
                )
                return path if is_installed or source == target else target + real[len(source) :]
        return path

    class Redirected:
        """Stands in for the import hook of an editable install."""

        def __init__(self, finder: importlib.abc.MetaPathFinder) -> None:
            self.finder = finder

        def __getattr__(self, name: str) -> object:
            return getattr(self.finder, name)

        def find_spec(
            self, name: str, path: list[str] | None = None, target: object = None
        ) -> importlib.machinery.ModuleSpec | None:
            spec = self.finder.find_spec(name, path, target)
            if spec is None or not spec.origin or moved(spec.origin) == spec.origin:
                return spec
            origin = moved(spec.origin)
            return importlib.util.spec_from_file_location(name, origin) if os.path.exists(origin) else None

    sys.path[:] = [moved(path) for path in sys.path]
    for index, finder in enumerate(sys.meta_path):
        if "editable" in getattr(finder, "__module__", "") and hasattr(finder, "find_spec"):
            sys.meta_path[index] = Redirected(finder)
    # Setuptools finds namespace packages by these tables.
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            for package, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[package] = moved(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)

    # This file hides the interpreter's own of the same name, which must still run.
    if __name__ == "sitecustomize":
        others = [path for path in sys.path if not path.endswith(os.path.join("gantry-loan", "python"))]
        spec = importlib.machinery.PathFinder.find_spec(__name__, others)
        if spec is not None:
            spec.loader.exec_module(importlib.util.module_from_spec(spec))


def _name_tests() -> None:
    import importlib.machinery
    import os
    import sys

    if not os.environ.get("GANTRY_NAME_TESTS"):
        return

    def make_verbose(runner: object) -> None:
        plain = runner.TextTestResult.__init__

        def verbose(self: object, *arguments: object, **named: object) -> None:
            plain(self, *arguments, **named)
            # A test may itself run unittest and look at the output, so only the outermost run changes.
            if getattr(self.stream, "stream", None) is sys.__stderr__ and os.environ.pop("GANTRY_NAME_TESTS", None):
                self.showAll, self.dots = True, False

        runner.TextTestResult.__init__ = verbose

    class AfterImport:
        """Waits until something imports unittest, which takes too long to do in every interpreter."""

        def find_spec(
            self, name: str, path: list[str] | None = None, target: object = None
        ) -> importlib.machinery.ModuleSpec | None:
            spec = importlib.machinery.PathFinder.find_spec(name, path) if name == "unittest.runner" else None
            if spec is not None:
                load = spec.loader.exec_module
                spec.loader.exec_module = lambda module: (load(module), make_verbose(module))
            return spec

    sys.meta_path.insert(0, AfterImport())


_redirect()
_name_tests()
