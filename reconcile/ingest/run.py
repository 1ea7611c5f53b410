"""What the parts of one pass over a corpus share."""

from typing import TYPE_CHECKING

from msgspec import Struct

from .destination import Destination
from .effect import Effect
from .options import IngestOptions
from .position import Position
from .report import IngestReport
from .sources.corpus import Corpus
from .template import CampaignTemplate

if TYPE_CHECKING:
    from .batch_diffs import BatchDiffs


class Run(Struct):
    template: CampaignTemplate
    corpus: Corpus
    options: IngestOptions
    destination: Destination
    start: Position
    report: IngestReport
    # In a dry run, and under --expect.
    effect: Effect | None = None
    # In a dry run whose diff someone will read.
    diffs: "BatchDiffs | None" = None
