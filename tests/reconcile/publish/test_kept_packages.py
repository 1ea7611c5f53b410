import pytest

from support.packages import problem, reviewed
from support.serving import numbered, zip_of
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.package.compile import compile_package
from tfp_cas.reconcile.publish import kept_packages
from tfp_cas.reconcile.publish.kept_packages import KeptPackages

FILES = problem(files=reviewed() | {"reference/source.txt": "A source.\n" * 1000})


def test_each_call_of_a_server_has_a_connection_of_its_own(registry, store):
    registry.receive_archive("aup_1", zip_of(FILES))
    kept = KeptPackages()
    with Registry(store) as validating:
        plan_hash = validating.validate("aup_1", kept=kept).plan_hash
    with Registry(store) as publishing:
        assert publishing.apply("aup_1", plan_hash, kept=kept).counts["create"] == 1
    assert registry.fsck().ok


@pytest.mark.parametrize(("room", "times"), [(1 << 20, 1), (100, 3)])
def test_a_shard_is_compiled_once_if_there_is_room_to_keep_it(registry, monkeypatch, room, times):
    monkeypatch.setattr(kept_packages, "_MOST_BYTES", room)
    compiled = []
    monkeypatch.setattr(kept_packages, "compile_package", lambda tree: compiled.append(tree) or compile_package(tree))
    files, kept, names = numbered(2), KeptPackages(), ["aup_0", "aup_1"]
    for name, other in zip(names, ("0001", "0000"), strict=True):
        registry.receive_archive(name, zip_of({path: data for path, data in files.items() if other not in path}))
    for name, terms in zip(names, registry.approve_uploads(names, kept=kept).terms, strict=True):
        registry.apply(name, registry.validate(name, kept=kept, terms=terms).plan_hash, kept=kept, terms=terms)
    assert (len(registry.ls().problems), len(compiled)) == (2, 2 * times)
