"""`diff --remote`, as a process, gives each format as a diff beside the server's store does."""

import os
from pathlib import Path

import pytest

from support.packages import campaign, problem, reviewed, write
from support.running import run
from support.serving import serving
from tfp_cas.reconcile import Registry


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("served") / "store") as started:
        token = started.client("ada", "author").token
        with Registry.open(started.store, user="ada") as registry:
            registry.draft(campaign(problem("a"), problem("b"), files=reviewed()))
        yield started, os.environ | {"TFP_CAS_TOKEN": token}


@pytest.mark.parametrize("options", [(), ("--markdown", "--exclude", "skills/*")])
def test_it_says_what_a_local_diff_says(server, tmp_path, store, options):
    served, signed_in = server
    write(tmp_path / "m", campaign(problem("a", "Other.\n"), problem("b"), files=reviewed("Check thrice.\n")))
    command = ("diff", "m", "--exit-code", *options)
    remote = run(*command, "--remote", served.url, "--html", "page.html", env=signed_in, code=3).out
    local = run(*command, "--store", served.store, "--as", "ada", code=3).out
    local = local.replace(f"--store {served.store} --as ada", f"--remote {served.url}")
    assert remote == local.replace(str(served.store), served.url) and "--expect dif_" in remote
    assert "Other." in remote and "problems/a/statement.md" in Path("page.html").read_text()
    assert ("Check thrice." in remote) == (not options)
    assert not store.exists()
