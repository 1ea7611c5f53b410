"""Run scripts and images in a sandbox, after fetching the images."""

import shutil
import time
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from msgspec import DecodeError, Struct

from ...cas.errors import TfpCasError
from ...sandbox.bubblewrap import SandboxCommand, find_bubblewrap, run_in_bubblewrap
from ...sandbox.commands import image_command, script_command
from ...sandbox.engine import PLATFORM, find_engine, run_in_engine
from ...sandbox.images.programs import ProgramFailed, output_of
from ...sandbox.limits import SandboxLimits
from ..model.run_result import RunResult, not_run
from ..state.session import Session
from .checker import Checker
from .inputs import Copies, Run
from .result_file import result_of

_NOT_FETCHED = "The image could not be fetched."


class LocalImage(Struct):
    """An image as it stands on this machine. It has a `command` unless an engine runs it, or there is a `failure`."""

    runtime_digest: str | None = None
    command: SandboxCommand | None = None
    failure: str | None = None


# By image, when a server last failed to fetch it, and why. Its runner asks every second, and must spare the registry.
_failures: dict[str, tuple[float, LocalImage]] = {}
_RETRY_SECONDS = 60


class Runtimes(ExitStack):
    """The sandboxes and images that one command uses. Closing it deletes the unpacked images."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._images: dict[str, LocalImage] = {}

    def prepare(self, checkers: Iterable[Checker]) -> None:
        """Fetch the checkers' images. Raises, before any checker has run, if one of them has no sandbox here."""
        authored = [each for each in checkers if not each.is_builtin]
        images = [each for each in authored if each.implementation.custom]
        # Bringing an image needs the ability. Running one that has been published does not.
        if (
            any(not each.publishers for each in images)
            and "custom_verifier" not in (caller := self._session.caller()).abilities
        ):
            raise caller.lacks("custom_verifier", "use a custom image")
        if len(images) < len(authored):
            find_bubblewrap()
        for each in images:
            self.provision(each.implementation.image_ref)

    def provision(self, image: str) -> LocalImage:
        if image not in self._images:
            self.require_image_sandbox()
            when, found = _failures.get(image, (0, None))
            if not (found and self._session.runs_checkers and time.monotonic() < when + _RETRY_SECONDS):
                found = self._fetch(image)
                if found.failure:
                    _failures[image] = time.monotonic(), found
            self._images[image] = found
        return self._images[image]

    def fetch_failure(self) -> str | None:
        """Why one of the images that were asked for is missing, if any is."""
        return next((f"{_NOT_FETCHED} {each.failure}" for each in self._images.values() if each.failure), None)

    def run(self, run: Run, copies: Copies, stop: Event) -> RunResult:
        """Safe on any thread, once its image is provisioned."""
        script, implementation = run.checker.script, run.checker.implementation
        image_ref, asked = implementation.image_ref, implementation.limits
        image = LocalImage(command=script_command(copies.path(script))) if script else self._images[image_ref]
        if image.failure:
            return not_run(f"{_NOT_FETCHED} {image.failure}")
        limits = SandboxLimits(asked.memory_mb, asked.vcpu, asked.timeout_seconds)
        with TemporaryDirectory(prefix="tfp-cas-", ignore_cleanup_errors=True) as folder:
            copies.lay_out(run, inputs := Path(folder, "input"))
            if image.command:
                return result_of(run_in_bubblewrap(image.command, inputs, limits, stop), limits)
            assert self._engine is not None
            return result_of(run_in_engine(self._engine, image_ref, inputs, limits, stop), limits)

    @cached_property
    def _engine(self) -> str | None:
        return find_engine()

    def require_image_sandbox(self) -> None:
        if not self._engine and not all(map(shutil.which, ("bwrap", "skopeo", "umoci"))):
            cure = "Start Docker or Podman, or on Linux run `apt-get install bubblewrap skopeo umoci`."
            raise TfpCasError("io_error", f"A checker image runs only in a sandbox, and there is none. {cure}")

    def _fetch(self, image: str) -> LocalImage:
        from ...sandbox.images.distribution import ImageName, Unpullable, runtime_digest
        from ...sandbox.images.unpacking import unpack

        name = ImageName.parse(image)
        try:
            digest = runtime_digest(name)
            if self._engine:
                output_of([self._engine, "pull", f"--platform={PLATFORM}", image], slow=True)
                return LocalImage(digest)
            scratch = self.enter_context(TemporaryDirectory(prefix="tfp-cas-", ignore_cleanup_errors=True))
            return LocalImage(digest, image_command(unpack(name.at(digest), Path(scratch), self._session.cache_folder)))
        except (Unpullable, ProgramFailed) as error:
            return LocalImage(failure=str(error))
        except DecodeError as error:
            return LocalImage(failure=f"Its entrypoint or environment cannot be used: {error}")
