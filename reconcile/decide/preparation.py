"""All that can be learned of a package before the store is locked."""

from collections.abc import Sequence

from msgspec import Struct

from ...cas.errors import TfpCasError
from ..checkers.conformance import Conformance, check_conformance
from ..model.findings import Finding
from ..package.compile import Package, compile_package
from ..package.file_tree import FileTree, Source, refusal
from ..package.sources import open_tree
from ..state.session import Session


class Prepared(Struct):
    package: Package
    conformance: Conformance

    @property
    def errors(self) -> list[Finding]:
        return self.package.errors + self.conformance.errors

    def refusal(self) -> TfpCasError | None:
        return refusal(self.errors) if self.errors else None


def prepare(
    session: Session, source: Source | FileTree, *, select: Sequence[str] | None = None, fresh: bool = False, to_store: bool = False, save_cache: bool = False
) -> Prepared:
    """`select` keeps only the Problems whose slugs its globs match. `fresh` reads every file, whatever is cached."""
    tree = open_tree(source, to_store=to_store)
    package = compile_package(tree, select=select, fresh=fresh, cache_folder=session.cache_folder, save_cache=save_cache, progress=session.progress)
    return Prepared(package, Conformance() if package.errors else check_conformance(session, package))
