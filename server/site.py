"""What belongs to a server on HTTP: its names, its signing key and its toolkit."""

from pathlib import Path
from urllib.parse import urlsplit

from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request

from ..reconcile import address_of, checked_url, usage_error
from .signing import Signer

RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource"
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


class Toolkit:
    """Read once, so that its hash stays true and no request reads a file."""

    def __init__(self, wheel: Path) -> None:
        name, _, rest = wheel.name.partition("-")
        if name != "tfp_cas" or wheel.suffix != ".whl":
            raise usage_error(f"{wheel} is not named like a tfp-cas wheel. Build one with `pip wheel --no-deps .`")
        self.filename, self.version = wheel.name, rest.partition("-")[0]
        self.content = wheel.read_bytes()
        self.content_hash = address_of(self.content)


def checked_public_url(url: str) -> str:
    """The address that a server's paths follow. It may be typed with the /mcp that clients use."""
    parts = urlsplit(checked_url(url))
    if parts.query or parts.fragment:
        raise usage_error("A public URL has no `?` or `#`. Write it like https://problems.example.org.")
    # As browsers and clients write it, since Host, Origin and OAuth's issuer are compared letter by letter.
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}{parts.path.rstrip('/').removesuffix('/mcp')}"


class Site:
    def __init__(self, host: str, public_url: str | None, toolkit: Toolkit | None, signing_key: bytes) -> None:
        self.public_url, self.toolkit, self.signer = public_url, toolkit, Signer(signing_key)
        names = {*_LOOPBACK_NAMES, in_url(host)}
        hosts = [each for name in names for each in (name, f"{name}:*")]
        origins = [f"http://{each}" for each in hosts]
        if self.public_url:
            public = urlsplit(self.public_url)
            hosts.append(public.netloc)
            origins.append(f"{public.scheme}://{public.netloc}")
        self.security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)

    def base_url(self, request: Request) -> str:
        """The server as this caller reached it. The guard has checked the Host."""
        return self.public_url or f"http://{request.headers['host']}"


def in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
