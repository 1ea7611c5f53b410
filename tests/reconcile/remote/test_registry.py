from inspect import signature

import pytest

from support.packages import problem
from support.running import refused
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.api.remote_registry import RemoteRegistry


@pytest.mark.parametrize("method", ["diff", "draft", "publish"])
def test_a_method_takes_what_the_local_one_takes(method):
    def defaults(kind):
        return {name: each.default for name, each in signature(getattr(kind, method)).parameters.items()}

    assert defaults(RemoteRegistry) == defaults(Registry)


def test_a_closed_connection_says_so(ada):
    with Registry.connect(ada.url) as team:
        assert team.diff(problem()).store == ada.url
    team.close()
    with refused("usage"):
        team.diff(problem())
