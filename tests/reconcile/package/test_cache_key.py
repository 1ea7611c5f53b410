"""A cached result must not outlive the code that made it."""

import ast
from importlib.util import find_spec, resolve_name
from pathlib import Path

from tfp_cas.reconcile.package.cache import compiler_sources


def imported_files(module, found):
    """Follows every relative import, those inside functions too."""
    spec = find_spec(module)
    if (file := Path(spec.origin).resolve()) not in found:
        found.add(file)
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                name = resolve_name("." * node.level + (node.module or ""), spec.parent)
                is_folder = find_spec(name).submodule_search_locations is not None
                inner = [f"{name}.{each.name}" for each in node.names] if is_folder else []
                for each in [name, *filter(find_spec, inner)]:
                    imported_files(each, found)
    return found


def test_the_key_covers_every_module_that_the_compiler_imports():
    imported = imported_files("tfp_cas.reconcile.package.compile", set())
    assert {"violations.py", "canonical.py", "blob.py"} <= {file.name for file in imported}
    assert imported - {file.resolve() for file in compiler_sources()} == set()
