"""What the tests of proposals and yanks have in common."""

import pytest

from support.packages import contract, stage
from tfp_cas.reconcile import TfpCasError


def refusal(action, *arguments, **options):
    with pytest.raises(TfpCasError) as caught:
        action(*arguments, **options)
    return caught.value


def scripted(code="print('one')\n", **fields):
    return contract(stage("check", "sandbox", implementation="./checker.py"), **fields) | {"checker.py": code}
