"""The Python API."""

from .api.checking import CheckerMethods
from .api.diffing import DiffMethods
from .api.drafting import DraftMethods
from .api.generating import GeneratorMethods
from .api.managing import ManagingMethods
from .api.packages import PackageMethods
from .api.reading import ReadingMethods
from .api.serving import ServingMethods
from .api.simulating import SimulationMethods
from .api.upkeep import UpkeepMethods
from .api.uploading import UploadMethods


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
