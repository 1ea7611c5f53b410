"""Compile authoring packages, reconcile them with a store, and publish them."""

from ..cas.errors import TfpCasError
from .manage.cursors import CursorMove
from .registry import Registry

__all__ = ["CursorMove", "Registry", "TfpCasError"]
