"""Compile authoring packages, reconcile them with a store, and publish them.

The public names are listed in `__init__.pyi`. Each is imported when it is first used, to keep start-up short.
"""

from pathlib import Path

import lazy_loader


def _names_by_module() -> dict[str, list[str]]:
    """Read the stub's `from .MODULE import NAME as NAME` lines. `attach_stub` parses them ten times as slowly."""
    names: dict[str, list[str]] = {}
    for line in Path(__file__).with_suffix(".pyi").read_text("utf-8").splitlines():
        if line.startswith("from ."):
            _, module, _, name, _, _ = line.split()
            names.setdefault(module[1:], []).append(name)
    return names


__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_names_by_module())
