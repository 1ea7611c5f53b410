"""Make ready what authors' checkers run in, and run them there."""

import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from msgspec import DecodeError, Struct

from ...cas.errors import TfpCasError
from ...sandbox.bubblewrap import SandboxCommand, find_bubblewrap, run_in_bubblewrap
from ...sandbox.commands import image_guest, script_guest
from ...sandbox.engine import PLATFORM, find_engine, run_in_engine
from ...sandbox.images.programs import ProgramFailed, output_of
from ..state.session import Session
from .checker import Checker
from .inputs import Copies, Run
from .run_result import RunResult, fault


class Provision(Struct):
    """An image as it stands on this machine. It has a `guest` unless an engine runs it, or there is a `failure`."""

    runtime_digest: str | None = None
    guest: SandboxCommand | None = None
    failure: str | None = None


class Runtimes(ExitStack):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._images: dict[str, Provision] = {}

    def prepare(self, checkers: Iterable[Checker]) -> None:
        """For a caller who wants these run now. If any of them lacks a sandbox, none is run."""
        authored = [each.implementation for each in checkers if not each.is_builtin]
        images = [each.image_ref for each in authored if each.custom]
        if images and "custom_verifier" not in (caller := self._session.caller()).abilities:
            raise caller.lacks("custom_verifier", "use a custom image")
        if len(images) < len(authored):
            find_bubblewrap()
        for image in images:
            self.provision(image)

    def provision(self, image: str) -> Provision:
        if image not in self._images:
            self.require_image_sandbox()
            self._images[image] = self._fetch(image)
        return self._images[image]

    def run(self, run: Run, copies: Copies, stop: Event) -> RunResult:
        """Safe on any thread, once its image is provisioned."""
        script, implementation = run.checker.script, run.checker.implementation
        image = Provision(guest=script_guest(copies.path(script))) if script else self._images[implementation.image_ref]
        if image.failure:
            return fault(f"The image could not be provisioned. {image.failure}", certain=False)
        with TemporaryDirectory(prefix="tfp-cas-", ignore_cleanup_errors=True) as folder:
            copies.lay_out(run, inputs := Path(folder, "input"))
            if image.guest:
                return run_in_bubblewrap(image.guest, inputs, implementation.limits, stop)
            assert self._engine is not None
            return run_in_engine(self._engine, implementation.image_ref, inputs, implementation.limits, stop)

    @cached_property
    def _engine(self) -> str | None:
        return find_engine()

    def require_image_sandbox(self) -> None:
        if not self._engine and not all(map(shutil.which, ("bwrap", "skopeo", "umoci"))):
            cure = "Start Docker or Podman, or on Linux run `apt-get install bubblewrap skopeo umoci`."
            raise TfpCasError("io_error", f"A checker image runs only in a sandbox, and there is none. {cure}")

    def _fetch(self, image: str) -> Provision:
        from ...sandbox.images.distribution import ImageName, Unpullable, runtime_digest
        from ...sandbox.images.unpacking import unpack

        name = ImageName.parse(image)
        try:
            digest = runtime_digest(name)
            if self._engine:
                output_of([self._engine, "pull", f"--platform={PLATFORM}", image], slow=True)
                return Provision(digest)
            scratch = self.enter_context(TemporaryDirectory(prefix="tfp-cas-", ignore_cleanup_errors=True))
            return Provision(digest, image_guest(unpack(name.at(digest), Path(scratch), self._session.cache_folder)))
        except (Unpullable, ProgramFailed) as error:
            return Provision(failure=str(error))
        except DecodeError as error:
            return Provision(failure=f"Its entrypoint or environment cannot be used: {error}")
