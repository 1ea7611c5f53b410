"""Ask a registry about an image, with no credentials, by the OCI distribution protocol."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self, TypeVar

import httpx2
import msgspec
from msgspec import Struct

from ...cas.blob import address_of, is_address

DOCKER_HUB = "docker.io"
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3})(:\d+)?")
_MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)
_ANSWER_MAX_BYTES = 4 << 20
_NESTED_INDEXES_MAX = 4
_WAIT_SECONDS = 30

T = TypeVar("T")


class Unpullable(Exception):
    pass


class ImageName(Struct, frozen=True):
    registry: str
    repository: str
    digest: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        """As Docker reads it: the first part is a registry only if it looks like a host."""
        path, _, digest = text.partition("@")
        first, _, rest = path.partition("/")
        registry, repository = (first, rest) if rest and re.search(r"[.:]|^localhost$", first) else (DOCKER_HUB, path)
        official = registry == DOCKER_HUB and "/" not in repository
        return cls(registry, f"library/{repository}" if official else repository, digest)

    def __str__(self) -> str:
        return f"{self.registry}/{self.repository}@{self.digest}"

    def at(self, digest: str) -> Self:
        return msgspec.structs.replace(self, digest=digest)

    @property
    def is_loopback(self) -> bool:
        return _LOOPBACK.fullmatch(self.registry) is not None

    def url(self, kind: str = "manifests") -> str:
        host = "registry-1.docker.io" if self.registry == DOCKER_HUB else self.registry
        return f"{'http' if self.is_loopback else 'https'}://{host}/v2/{self.repository}/{kind}/{self.digest}"


class _Token(Struct):
    token: str = ""
    access_token: str = ""


class _Platform(Struct):
    os: str
    architecture: str


class _Entry(Struct):
    digest: str
    platform: _Platform | None = None


class _Manifest(Struct):
    """An index has `manifests`, and a single image has a `config`."""

    manifests: list[_Entry] | None = None
    config: _Entry | None = None


_LINUX_AMD64 = _Platform("linux", "amd64")


def require_public(name: ImageName) -> None:
    with _anonymous_client(name):
        pass


def runtime_digest(name: ImageName) -> str:
    """The digest of the linux/amd64 image that `name` is, or that it lists."""
    cure = "Build it with --platform linux/amd64."
    with _anonymous_client(name) as client:
        manifest = _fetch(client, name, "manifests", _Manifest)
        for _ in range(_NESTED_INDEXES_MAX):
            if manifest.manifests is None:
                break
            # An entry need not name its platform, and an index within an index seldom does.
            fitting = (each for it in (_LINUX_AMD64, None) for each in manifest.manifests if each.platform == it)
            if (listed := next(fitting, None)) is None:
                raise Unpullable(f"It has no linux/amd64 image. {cure}")
            manifest = _fetch(client, name := name.at(listed.digest), "manifests", _Manifest)
        if manifest.config is None:
            raise Unpullable(f"It is not an image that can run. {cure}")
        # Only the image's own configuration says what it was built for.
        platform = _fetch(client, name.at(manifest.config.digest), "blobs", _Platform)
    if platform != _LINUX_AMD64:
        raise Unpullable(f"It was built for {platform.os[:20]}/{platform.architecture[:20]}. {cure}")
    return name.digest


def _fetch(client: httpx2.Client, name: ImageName, kind: str, document_type: type[T]) -> T:
    body = _body(client, name.url(kind), None) if is_address(name.digest) else b""
    if address_of(body) != name.digest:
        raise Unpullable(f"{name.registry} sent a document that does not match the digest.")
    return _decode(name, body, document_type)


@contextmanager
def _anonymous_client(name: ImageName) -> Iterator[httpx2.Client]:
    """A client that may read the image, with a token for anonymous use if the registry asks for one."""
    headers, direct = {"Accept": ", ".join(_MANIFEST_TYPES)}, name.is_loopback
    try:
        with httpx2.Client(
            headers=headers, timeout=_WAIT_SECONDS, follow_redirects=True, trust_env=not direct
        ) as client:
            answer = client.head(name.url())
            challenge = dict(re.findall(r'(\w+)="([^"]*)"', answer.headers.get("WWW-Authenticate", "")))
            if answer.status_code == 401 and re.match(
                "https?://" if direct else "https://", challenge.get("realm", "")
            ):
                query = {"service": challenge.get("service", ""), "scope": f"repository:{name.repository}:pull"}
                granted = _decode(name, _body(client, challenge["realm"], query), _Token)
                client.headers["Authorization"] = f"Bearer {granted.token or granted.access_token}"
                answer = client.head(name.url())
            answer.raise_for_status()
            yield client
    except httpx2.HTTPStatusError as error:
        status = error.response.status_code
        if status in (401, 403):
            raise Unpullable(f"{name} cannot be pulled without signing in. Make the repository public.") from None
        raise Unpullable(f"{name.registry} answered HTTP {status} for {name}. Check that it was pushed.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise Unpullable(f"{name.registry} could not be reached: {error}") from None


def _body(client: httpx2.Client, url: str, query: dict[str, str] | None) -> bytes:
    body = bytearray()
    with client.stream("GET", url, params=query) as answer:
        for chunk in answer.raise_for_status().iter_bytes():
            body += chunk
            if len(body) > _ANSWER_MAX_BYTES:
                raise Unpullable(f"{answer.url.host} sent far more than a manifest or a token.")
    return bytes(body)


def _decode(name: ImageName, body: bytes, document_type: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=document_type)
    except msgspec.DecodeError as error:
        raise Unpullable(f"{name.registry} does not answer as a registry does: {error}") from None
