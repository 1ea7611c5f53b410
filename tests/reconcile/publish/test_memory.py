import gc

from support.packages import campaign, problem, reviewed, sealed_problem
from tfp_cas.reconcile.package.compile import Package
from tfp_cas.reconcile.package.file_tree import FileTree


def test_a_published_batch_is_freed_without_the_cycle_collector(registry):
    files = campaign(problem(files={"notes/a.txt": "x"}), sealed_problem(), files=reviewed())
    gc.collect()
    gc.disable()
    try:
        before = {id(each) for each in gc.get_objects() if issubclass(type(each), Package | FileTree)}
        registry.draft(files)
        assert {id(each) for each in gc.get_objects() if issubclass(type(each), Package | FileTree)} <= before
    finally:
        gc.enable()
