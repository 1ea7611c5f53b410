"""Registered clients. A client's id is its own signed record, so that strangers who register store nothing."""

from urllib.parse import urlsplit

from mcp.server.auth.provider import RegistrationError
from mcp.shared.auth import OAuthClientInformationFull
from msgspec import Struct
from pydantic import AnyUrl

from ...reconcile import SCOPES, is_loopback
from ..signing import Signer

_ID_MAX_CHARACTERS = 2000
_NAME_MAX_CHARACTERS = 80
_GRANT_TYPES = ["authorization_code", "refresh_token"]


class ClientRecord(Struct, array_like=True):
    # Random, so that a second client that describes itself in the same way gets another id and secret.
    nonce: str
    name: str
    has_secret: bool
    redirect_uris: list[str]


class Client(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str]:
        """A word that this server does not know is left out, as an ability that the user lacks will be."""
        requested = (requested_scope or "").split() or SCOPES
        return [each for each in SCOPES if each in requested]

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """A program on the user's machine listens on whichever port is free (RFC 8252, section 7.3)."""
        local = [_without_port(each) for each in self.redirect_uris or () if is_local(str(each))]
        if redirect_uri and _without_port(redirect_uri) in local:
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


def register(signer: Signer, client: OAuthClientInformationFull) -> None:
    """Gives `client` the id, the secret and the settings that the registration is answered with."""
    uris = [str(each) for each in client.redirect_uris or ()]
    for uri in uris:
        if "#" in uri or "@" in urlsplit(uri).netloc or not (uri.startswith("https://") or is_local(uri)):
            cure = "Use https://, or http:// on localhost, with no name, password or fragment."
            raise RegistrationError("invalid_redirect_uri", f"A redirect URI is not safe to send a code to. {cure}")
    # The consent page and `user tokens` show the name.
    name = "".join(filter(str.isprintable, client.client_name or "")).strip()[:_NAME_MAX_CHARACTERS]
    has_secret = client.token_endpoint_auth_method != "none"
    record = ClientRecord(client.client_id, name or "An unnamed client", has_secret, uris)
    client.client_id = signer.pack(record)
    if len(client.client_id) > _ID_MAX_CHARACTERS:
        raise RegistrationError("invalid_client_metadata", "The redirect URIs are too long. Register fewer.")
    client.client_name, client.scope, client.grant_types = record.name, " ".join(SCOPES), _GRANT_TYPES
    client.client_secret, client.response_types = _secret(signer, record), ["code"]


def find_client(signer: Signer, client_id: str, *, uses_basic: bool) -> Client | None:
    """A client that has a secret may send it in either way, since HTTP Basic must always work (RFC 6749, 2.3.1)."""
    if (record := signer.unpack(client_id, ClientRecord)) is None:
        return None
    with_secret = "client_secret_basic" if uses_basic else "client_secret_post"
    return Client(
        client_id=client_id,
        client_name=record.name,
        client_secret=_secret(signer, record),
        token_endpoint_auth_method=with_secret if record.has_secret else "none",
        redirect_uris=[AnyUrl(each) for each in record.redirect_uris],
        grant_types=_GRANT_TYPES,
    )


def is_local(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "http" and is_loopback(parts.hostname or "")


def _secret(signer: Signer, record: ClientRecord) -> str | None:
    return signer.signature("client secret", record.nonce) if record.has_secret else None


def _without_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return uri.scheme, uri.username, uri.password, uri.host, uri.path, uri.query, uri.fragment
