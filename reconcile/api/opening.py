"""The methods of `Registry` that open a store, or connect to a server."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from datetime import datetime
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeVar

from ...cas.database import io_error
from ...cas.errors import TfpCasError
from ...cas.location import DatabaseAddress, location_of
from ..model.clock import parse_time
from ..model.reports import Report
from ..state.caller import LOCAL_USER
from ..state.session import Session

if TYPE_CHECKING:
    from ..model.progress import Progress
    from ..model.records import Ability
    from .remote_registry import RemoteRegistry

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Opening:
    """Opening and closing."""

    def __init__(
        self,
        store: str | os.PathLike[str] | DatabaseAddress | None,
        *,
        user: str = LOCAL_USER,
        now: datetime | str | None = None,
        progress: Progress | None = None,
        token_abilities: Collection[Ability] | None = None,
    ) -> None:
        """Touches nothing yet: a missing store is made by the first publication. None stands for an empty store."""
        self.session = Session(
            None if store is None else location_of(store), user, _moment(now), token_abilities, progress
        )

    @classmethod
    def open(
        cls,
        store: str | os.PathLike[str],
        *,
        user: str = LOCAL_USER,
        now: datetime | str | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Open the store in a folder or at a `postgresql://` address, making it if need be. Use one in each thread."""
        registry = cls(store, user=user, now=now, progress=progress)
        registry.session.create_store()
        _ = registry.session.store
        return registry

    @classmethod
    def connect(
        cls,
        url: str,
        *,
        token: str | None = None,
        progress: Progress | None = None,
        on_retry: Callable[[str], None] | None = None,
        on_change: Callable[[], None] | None = None,
    ) -> RemoteRegistry:
        """Use the store that a server offers, through the same methods. `token` is TFP_CAS_TOKEN, or a saved login.

        `on_retry` is given a sentence whenever a call has failed and will be made again. `on_change` is called before
        anything is sent that would change the store, and may raise to stop that.
        """
        from .remote_registry import RemoteRegistry

        return RemoteRegistry(cls, url, token=token, progress=progress, on_retry=on_retry, on_change=on_change)

    def as_user(self, user: str, token_abilities: Collection[Ability] | None = None) -> Self:
        """Make another Registry on the same store and date, with its own connection, that acts as `user`."""
        other = type(self)(self.session.location, user=user, now=self.now, token_abilities=token_abilities)
        other.session.is_served |= self.session.is_served
        other.session.runs_checkers = self.session.runs_checkers
        return other

    @property
    def user(self) -> str:
        """The name of the user that this Registry acts as."""
        return self.session.user

    @property
    def now(self) -> datetime | None:
        """The simulated time, or None for the real clock."""
        return self.session.now

    @property
    def store_name(self) -> str | None:
        """The store as reports name it, or None if it does not exist yet."""
        return self.session.store_name

    @property
    def created_store(self) -> bool:
        """Whether this Registry made the store."""
        return self.session.created_store

    def close(self) -> None:
        """Let go of the store. A `with` block does this."""
        self.session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(
        self,
        action: Callable[Concatenate[Session, Arguments], Result],
        /,
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        try:
            result = action(self.session, *arguments, **options)
        except OSError as error:
            raise io_error(error, self.session.location) from error
        if isinstance(result, Report):
            result.store = self.session.store_name
        return result


def _moment(now: datetime | str | None) -> datetime | None:
    if now is None:
        return None
    text = now if isinstance(now, str) else now.isoformat()
    try:
        # A bare date is how people type one.
        return parse_time(f"{text}T00:00:00Z" if len(text) == len("2030-06-01") else text)
    except ValueError as error:
        raise TfpCasError("usage", str(error)) from None
