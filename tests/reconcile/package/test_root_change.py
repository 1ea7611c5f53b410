"""A Problem that is brought up to date with a new root is the one that compiling it again would give."""

import json

import pytest

from support.packages import campaign, problem, skill
from tfp_cas.reconcile.package.compile import compile_package
from tfp_cas.reconcile.package.file_tree import MappingTree
from tfp_cas.reconcile.package.root_change import RootChange

LOOKS_LIKE_FIELDS = '"skills":[],"verifier_contract":null,"review_protocol":null \\"skills":[]'


def compiled(root):
    problems = [problem(slug, files={"statement.md": LOOKS_LIKE_FIELDS}, title=LOOKS_LIKE_FIELDS) for slug in "ab"]
    package = compile_package(MappingTree(campaign(*problems, files=root)))
    assert not package.errors
    return package


def contract(title):
    return {
        "verifier-contract.json": json.dumps({"title": title, "stages": [{"key": "k", "kind": "review", "title": "t"}]})
    }


@pytest.mark.parametrize(
    ("before", "after"),
    [({}, skill()), (skill(), {}), (contract("One"), contract("Two") | skill()), (skill(), skill())],
)
def test_only_the_inherited_fields_change(before, after):
    old, new = compiled(before), compiled(after)
    change = RootChange(new.root.mechanisms)
    assert [change.applied_to(each) for each in old.problems] == list(new.problems)
