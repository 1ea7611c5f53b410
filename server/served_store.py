"""The store behind a server, and what its requests share."""

from collections.abc import Callable, Collection
from typing import TypeVar

from ..reconcile import LOCAL_USER, Ability, Grant, KeptPackages, Registry, TfpCasError
from .turns import Turns

T = TypeVar("T")


class ServedStore:
    def __init__(self, registry: Registry) -> None:
        """Makes the store if it is missing, and refuses now one that cannot be opened."""
        self.name = registry.prepare_to_serve()
        self.kept = KeptPackages()
        self.turns = Turns()
        self._registry = registry

    def open(self, user: str = LOCAL_USER, token_abilities: Collection[Ability] | None = None) -> Registry:
        """For one call, on one thread."""
        return self._registry.as_user(user, token_abilities)

    def open_as(self, grant: Grant) -> Registry:
        """For one call by a signed-in user, within the scope of their token or session."""
        return self._registry.signed_in(grant)

    def ask(self, question: Callable[[Registry], T]) -> T:
        """Use the store as the server itself, for what comes before anyone has signed in."""
        with self.open() as registry:
            return question(registry)

    def without_path(self, error: TfpCasError) -> TfpCasError:
        """Where the server keeps its files is not a remote caller's business."""
        return TfpCasError(error.code, error.message.replace(self.name, "<the server's store>"), **error.details)
