"""All that can be learned of a package before the store is locked."""

from collections.abc import Sequence

from msgspec import Struct

from ...cas.errors import TfpCasError
from ..checkers.conformance import Conformance, check_conformance
from ..model.findings import Finding
from ..package.compile import Compilation, Package
from ..package.file_tree import FileTree, Source, refusal
from ..package.sources import open_tree
from ..state.session import Session


class PlanOptions(Struct, frozen=True):
    """What every command that plans a publication takes."""

    # Globs: only the Problems whose slugs they match are taken. None takes them all.
    select: Sequence[str] | None = None
    # The package may replace the checker of Problems that it does not speak for.
    replace_checker: bool = False
    # Every file is read, whatever is cached.
    fresh: bool = False


DEFAULT_OPTIONS = PlanOptions()


class Prepared(Struct):
    package: Package
    conformance: Conformance

    @property
    def errors(self) -> list[Finding]:
        return self.package.errors + self.conformance.errors

    def refusal(self) -> TfpCasError | None:
        return refusal(self.errors) if self.errors else None


def prepare(
    session: Session,
    source: Source | FileTree,
    options: PlanOptions = DEFAULT_OPTIONS,
    *,
    to_store: bool = False,
    save_cache: bool = False,
) -> Prepared:
    return finish(session, begin(session, source, options, to_store=to_store, save_cache=save_cache), options)


def begin(
    session: Session, source: Source | FileTree, options: PlanOptions, *, to_store: bool, save_cache: bool
) -> Compilation:
    """The first half of `prepare`, which reads no Problem yet."""
    tree, folder = open_tree(source, to_store=to_store), session.cache_folder
    return Compilation(tree, fresh=options.fresh, cache_folder=folder, save_cache=save_cache, progress=session.progress)


def finish(session: Session, compilation: Compilation, options: PlanOptions) -> Prepared:
    return with_fixtures_checked(session, compilation.package(options.select))


def with_fixtures_checked(session: Session, package: Package) -> Prepared:
    return Prepared(package, Conformance() if package.errors else check_conformance(session, package))
