"""Offer slugs when the shell completes a command."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import typer

from ..reconcile import LOCAL_USER, TfpCasError
from .invocation import Invocation

if TYPE_CHECKING:
    from ..reconcile import Registry


def complete_slug(ctx: typer.Context, incomplete: str) -> list[str]:
    """Problems' slugs, or Campaigns' if the command has the flag --campaign."""
    return _offered(ctx, lambda registry: registry.slugs(incomplete, campaign=ctx.params.get("campaign") is True))


def complete_campaign(ctx: typer.Context, incomplete: str) -> list[str]:
    return _offered(ctx, lambda registry: registry.slugs(incomplete, campaign=True))


def _offered(ctx: typer.Context, find: Callable[["Registry"], list[str]]) -> list[str]:
    store = ctx.params.get("store") or os.environ.get("TFP_CAS_STORE")
    user = ctx.params.get("as_user") or os.environ.get("TFP_CAS_USER") or LOCAL_USER
    try:
        with Invocation(False, store, user, None) as invocation:
            return find(invocation.registry())
    except TfpCasError:
        # An error here would be written into the line that is being typed.
        return []
