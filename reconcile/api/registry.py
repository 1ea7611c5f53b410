"""The Python API."""

from .checking import CheckerMethods
from .diffing import DiffMethods
from .drafting import DraftMethods
from .generating import GeneratorMethods
from .managing import ManagingMethods
from .packages import PackageMethods
from .reading import ReadingMethods
from .serving import ServingMethods
from .simulating import SimulationMethods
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
):
    """One user's view of one store, with a method for each command.

    `files` is a folder, a ZIP or a `{relative path: bytes}` mapping. A method returns the Struct whose JSON is the
    command's `--json` document, and raises TfpCasError where the command would fail.
    """
