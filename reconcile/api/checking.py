"""The methods of `Registry` that test, run and build checkers."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from .opening import Opening

if TYPE_CHECKING:
    from ..checkers.submission import Artifacts
    from ..package.file_tree import Source
    from ..verify.building import BuildReport
    from ..verify.pending import PendingReport
    from ..verify.status import ImageStatusReport
    from ..verify.testing import FixturesReport
    from ..verify.verifying import VerifyReport


class Checking(Opening):
    """Checkers."""

    def test(self, files: Source) -> FixturesReport:
        """Run every conformance fixture, and record the results. A failed one is reported, not raised."""
        from ..verify.testing import run_fixtures

        return self._run(run_fixtures, files)

    def verify(
        self,
        files: Source,
        artifacts: Artifacts,
        *,
        summary: str | None = None,
        problem: str | None = None,
        include_sealed: bool = False,
    ) -> VerifyReport:
        """Check an answer against a package, or a published "SLUG[@N]". A wrong one is reported, not raised."""
        from ..verify.verifying import verify

        return self._run(verify, files, artifacts, summary, problem, include_sealed)

    def verifier_status(self, image: str) -> ImageStatusReport:
        """The state of an image, named by reference or digest, or of the script runtime."""
        from ..verify.status import image_status

        return self._run(image_status, image)

    def verifier_build(
        self,
        folder: str | os.PathLike[str],
        *,
        repository: str | None = None,
        tag: str | None = None,
        builder: str | None = None,
        contract: str | os.PathLike[str] | None = None,
        stage: str | None = None,
        limits: Mapping[str, float] | None = None,
        dry_run: bool = False,
    ) -> BuildReport:
        """Build and push a checker image, and write its digest into the Contract. Docker's progress goes to stderr."""
        from ..verify.building import BuildOptions, build

        options = BuildOptions(
            repository, tag, builder, Path(contract) if contract else None, stage, limits or {}, dry_run
        )
        return self._run(build, Path(folder), options)

    def allow_authors_checkers(self) -> None:
        """For a server: let managers try scripts and images on recorded answers, with `rejudge` and `diff`."""
        self.session.runs_checkers = True

    def run_pending_checkers(self, *, retry: bool = False) -> PendingReport:
        """Fetch queued images and run queued fixtures. `retry` repeats failed fetches, crashes and limits."""
        from ..verify.pending import run_pending

        return self._run(run_pending, retry)
