"""Words for the command that a diff offers, so that it reaches the same store as the same user."""

from ...reconcile.state.caller import LOCAL_USER
from ..invocation import Invocation


def same_store_options(cli: Invocation) -> list[str]:
    local = {"--store": cli.named_store, "--as": None if cli.user == LOCAL_USER else cli.user, "--now": cli.now}
    options = {"--remote": cli.remote} if cli.remote else local
    return [word for option, value in options.items() if value for word in (option, value)]
