"""Words for the command that a diff offers, so that it reaches the same store as the same user."""

import os

from ...reconcile import LOCAL_USER, DatabaseAddress, location_of
from ..invocation import Invocation


def same_store_options(cli: Invocation) -> list[str]:
    store = cli.named_store
    if store and not cli.remote and isinstance(location := location_of(store), DatabaseAddress):
        # It is shown without its password, so one that is in the environment is best left there.
        store = None if store == os.environ.get("TFP_CAS_STORE") else str(location)
    local = {"--store": store, "--as": None if cli.user == LOCAL_USER else cli.user, "--now": cli.now}
    options = {"--remote": cli.remote} if cli.remote else local
    return [word for option, value in options.items() if value for word in (option, value)]
