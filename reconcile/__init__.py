"""Compile authoring packages, reconcile them with a store, and publish them.

The public names are listed in `__init__.pyi`. Each is imported when it is first used, to keep start-up short.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
