"""Compile authoring packages, reconcile them with a store, and publish them."""

from ..cas.errors import TfpCasError
from .api.registry import Registry
from .state.cursors import CursorMove

__all__ = ["CursorMove", "Registry", "TfpCasError"]
