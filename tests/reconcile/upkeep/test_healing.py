"""A damaged object never stands in the way of the package that would heal it."""

import shutil

import pytest

from support.history import checked
from support.packages import address, campaign, problem, salted, sealed_problem, skill
from support.raw_store import addresses, damage
from tfp_cas.reconcile import Registry


def version(n):
    """Each differs from the others in its statement, its Skill, its checker and its sealed file."""
    plain = problem("a", f"Stays.\nVersion {n}.\n", skill(body=f"Check {n} times.\n") | checked(f"print({n})\n"))
    return campaign(plain, sealed_problem(labels=salted(f"labels {n}\n")))


@pytest.mark.parametrize("command", ["draft", "upload"])
@pytest.mark.parametrize("n", [1, 2], ids=["earlier", "current"])
def test_each_file_heals_whoever_changed_the_problem_last(user, store, tmp_path, command, n):
    user("ada", "author").draft(version(1))
    user("root", "admin").draft(version(2))
    held = addresses(store) & set(map(address, version(n).values()))
    assert len(held) >= 5
    for each in sorted(held):
        damage(copy := shutil.copytree(store, tmp_path / each[-16:]), each)
        with Registry(copy) as operator, operator.as_user("ada") as ada:
            assert [error.address for error in operator.fsck().errors] == [each]
            getattr(ada, command)(version(n))
            assert operator.fsck().errors == []
