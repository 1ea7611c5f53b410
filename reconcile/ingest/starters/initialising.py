"""`init`: choose what to write."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from ....cas.errors import usage_error
from ...package.scaffold import InitReport, plain_campaign, plain_problem, slug_for, write_package
from ..sources.options import ReadOptions, Sources, checked_options
from .checked import checker_problem, sealed_benchmark


def init(
    folder: Path,
    now: datetime,
    *,
    campaign: bool,
    checker: bool,
    benchmark: bool,
    source: Sources | None,
    seal: Sequence[str],
    public: Sequence[str],
    reading: ReadOptions,
) -> InitReport:
    if (campaign or source is not None) + checker + benchmark > 1:
        raise usage_error("Choose one of --campaign, --checker, --sealed-benchmark and --from.")
    if source is not None:
        from ..sources.corpus import Corpus
        from .from_corpus import campaign_from

        with Corpus(source, reading, twice=False) as corpus:
            return campaign_from(corpus, folder, _names(seal), _names(public), now)
    if seal or public or checked_options(reading):
        raise usage_error("--seal, --public and the options for reading a file need a corpus. Name one with --from.")
    slug = slug_for(folder)
    if benchmark:
        return write_package(folder, sealed_benchmark(slug, now))
    return write_package(folder, (checker_problem if checker else plain_campaign if campaign else plain_problem)(slug))


def _names(fields: Sequence[str]) -> Sequence[str]:
    return [fields] if isinstance(fields, str) else fields
