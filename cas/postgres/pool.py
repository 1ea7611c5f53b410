"""Connections that wait to be used again. A server opens its store for each call, and connecting costs more than most.

They wait only while this process has the same store open elsewhere, so the last `close` lets go of the database.
"""

import os
import threading
from collections import Counter, defaultdict

from psycopg.pq import TransactionStatus

from ..location import DatabaseAddress
from .connecting import Connection, connect

_MOST_WAITING = 16

_one_thread = threading.Lock()
# By process too, since a forked one must not speak on its parent's connections.
_waiting: dict[tuple[int, str], list[Connection]] = defaultdict(list)
_in_use: Counter[tuple[int, str]] = Counter()


def take(address: DatabaseAddress) -> Connection:
    """One that has waited may have been cut off meanwhile."""
    key = os.getpid(), address.secret_url
    with _one_thread:
        waited = _waiting[key].pop() if _waiting[key] else None
    connection = waited or connect(address)
    with _one_thread:
        _in_use[key] += 1
    return connection


def give_back(address: DatabaseAddress, connection: Connection, *, is_reusable: bool) -> None:
    key = os.getpid(), address.secret_url
    with _one_thread:
        _in_use[key] -= 1
        waiting = _waiting[key]
        if is_reusable and connection.info.transaction_status == TransactionStatus.IDLE:
            waiting.append(connection)
        else:
            connection.close()
        while len(waiting) > (_MOST_WAITING if _in_use[key] > 0 else 0):
            waiting.pop(0).close()
