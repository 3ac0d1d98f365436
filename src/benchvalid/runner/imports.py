"""Finding the user's own modules that a Python file imports, without running any of them."""

import ast
import importlib.util
import sys
import sysconfig
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

Modules = dict[str, Path]
"""Each module's file, by the name under which it is imported."""

_NOT_THE_USERS = [Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1]]
_FOLDERS_OF_INSTALLED = {"site-packages", "dist-packages"}
_IMPORTERS = ("import_module", "__import__")


def is_local(file: Path) -> bool:
    """Whether it is source that the user may edit. An editable install is, and other installed packages are not."""
    if file.suffix != ".py" or not _FOLDERS_OF_INSTALLED.isdisjoint(file.parts):
        return False
    return not any(file.is_relative_to(folder) for folder in _NOT_THE_USERS) and file.is_file()


def with_their_imports(modules: Modules, search: Sequence[str]) -> Modules:
    """These modules, and the local ones that they import at any depth, within functions too."""
    found, unread = dict(modules), list(modules)
    while unread:
        name = unread.pop()
        package = name if found[name].stem == "__init__" else name.rpartition(".")[0]
        for imported in _names_imported(found[name].read_bytes(), package):
            for each, file in located(imported, search).items():
                if each not in found and is_local(file):
                    found[each] = file
                    unread.append(each)
    return found


def located(name: str, search: Sequence[str]) -> Modules:
    """The files that importing this name would run: those of its packages, and then its own."""
    files, parts = {}, name.split(".")
    for depth, part in enumerate(parts, 1):
        spec = PathFinder.find_spec(part, search) or (_found_otherwise(part) if depth == 1 else None)
        if spec is None:
            break
        if spec.has_location and spec.origin:
            files[".".join(parts[:depth])] = Path(spec.origin).resolve()
        search = list(spec.submodule_search_locations or [])
    return files


def _found_otherwise(name: str) -> ModuleSpec | None:
    """An editable install may bring its own finder. For a name without dots, this imports nothing."""
    if name == "__main__" or name in sys.stdlib_module_names:
        return None
    with suppress(ImportError, ValueError):
        return importlib.util.find_spec(name)
    return None


@lru_cache(maxsize=1024)
def _names_imported(source: bytes, package: str) -> tuple[str, ...]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return ()  # Loading it will say what is wrong.
    names = []
    for name in (name for node in ast.walk(tree) for name in _names_in(node)):
        with suppress(ImportError):
            names.append(importlib.util.resolve_name(name, package))
    return tuple(dict.fromkeys(names))


def _names_in(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            # What follows `import` may be a module too.
            start = "." * level + (f"{module}." if module else "")
            yield from (start + alias.name for alias in names)
        case ast.Call(func=ast.Name(id=called) | ast.Attribute(attr=called), args=[ast.Constant(value=str(name)), *_]):
            if called in _IMPORTERS:
                yield name
