"""Where a token or a package may be sent."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from ...cas.errors import usage_error
from ..model.findings import quoted


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def checked_url(url: str) -> str:
    """An https:// URL, or a plain one that stays on this machine."""
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        sound = False
    if not sound:
        raise usage_error(f"{quoted(url)} is not a server's URL. Write it like http://127.0.0.1:8750/mcp.")
    if "@" in parts.netloc:
        raise usage_error("A server's URL holds no name or password. Put the token in TFP_CAS_TOKEN.")
    if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        raise usage_error(
            f"Plain HTTP to {parts.hostname} would show the token and the package to others. Use https://."
        )
    return url


def mcp_url(url: str) -> str:
    """A server's URL as people type it, checked. With no path, it is the usual one."""
    parts = urlsplit(checked_url(url.strip()))
    return parts._replace(path=parts.path.rstrip("/") or "/mcp").geturl()


def is_server_url(place: str) -> bool:
    """Whether this names a server, and not a store's folder or database."""
    return place.strip().lower().startswith(("http://", "https://"))
