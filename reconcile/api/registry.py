"""The Python API. Each base class has the methods of one job, which import their work on use to keep start-up short."""

from .browsing import Browsing
from .checking import Checking
from .comparing import Comparing
from .corpora import Corpora
from .managing import Managing
from .proposing import Proposing
from .publishing import Publishing
from .reading import Reading
from .serving import Serving
from .signing_in import SigningIn
from .solving import Solving
from .tokens import Tokens
from .upkeep import Upkeep


class Registry(
    Publishing,
    Comparing,
    Reading,
    Managing,
    Corpora,
    Checking,
    Solving,
    Proposing,
    Upkeep,
    Browsing,
    Tokens,
    SigningIn,
    Serving,
):
    """One user's view of one store, with a method for each command.

    `files` is a folder, a ZIP or a `{relative path: bytes}` mapping. A method returns the Struct whose JSON is the
    command's `--json` document, and raises TfpCasError where the command would fail.
    """
