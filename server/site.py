"""What belongs to a server on HTTP: its names, its signing key and its toolkit."""

from pathlib import Path
from urllib.parse import urlsplit

from mcp.server.transport_security import TransportSecuritySettings

from ..cas.blob import address_of
from ..cas.errors import usage_error
from ..reconcile.remote.addresses import checked_url
from .signing import Signer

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


class Site:
    def __init__(self, host: str, public_url: str | None, toolkit: Toolkit | None) -> None:
        self.public_url = public_url and checked_url(public_url).removesuffix("/").removesuffix("/mcp")
        self.toolkit = toolkit
        self.signer = Signer()
        names = {*_LOOPBACK_NAMES, in_url(host)}
        hosts = [each for name in names for each in (name, f"{name}:*")]
        origins = [f"http://{each}" for each in hosts]
        if self.public_url:
            public = urlsplit(self.public_url)
            hosts.append(public.netloc)
            origins.append(f"{public.scheme}://{public.netloc}")
        self.security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)


def in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
