"""The Python API."""

from .browsing import PageMethods
from .checking import CheckerMethods
from .diffing import DiffMethods
from .drafting import DraftMethods
from .generating import GeneratorMethods
from .managing import ManagingMethods
from .mirroring import MirrorMethods
from .packages import PackageMethods
from .proposing import ProposalMethods
from .reading import ReadingMethods
from .reverting import HistoryMethods
from .serving import ServingMethods
from .signing_in import SignInMethods
from .simulating import SimulationMethods
from .solving import SolvingMethods
from .upkeep import UpkeepMethods
from .uploading import UploadMethods


class Registry(
    PackageMethods,
    DiffMethods,
    DraftMethods,
    UploadMethods,
    ReadingMethods,
    ManagingMethods,
    GeneratorMethods,
    SimulationMethods,
    UpkeepMethods,
    CheckerMethods,
    ServingMethods,
    PageMethods,
    SignInMethods,
    MirrorMethods,
    HistoryMethods,
    ProposalMethods,
    SolvingMethods,
):
    """One user's view of one store, with a method for each command.

    `files` is a folder, a ZIP or a `{relative path: bytes}` mapping. A method returns the Struct whose JSON is the
    command's `--json` document, and raises TfpCasError where the command would fail.
    """
