"""What a package's conformance fixtures show."""

from msgspec import Struct

from ..findings import Finding
from ..package.compile import Package
from ..state.session import Session


class FixtureResult(Struct):
    stage_key: str
    image_ref: str
    fixture: str
    expected: str
    actual: str
    passed: bool | None


class ImageState(Struct):
    image_ref: str
    image_digest: str
    state: str


class Conformance(Struct):
    results: list[FixtureResult] = []
    images: list[ImageState] = []
    errors: list[Finding] = []


def check_conformance(session: Session, package: Package) -> Conformance:
    """No fixture is run yet, so none is reported."""
    return Conformance()
