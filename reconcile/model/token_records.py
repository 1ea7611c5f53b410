"""The records of tokens, sign-ins and the server's key. They are part of the store format, and no copy holds them."""

from typing import Literal

from msgspec import Struct

from .records import Ability


class Grant(Struct, omit_defaults=True):
    """Whom a token signs in, and the most that it lets them do."""

    user: str
    abilities: list[Ability]
    created_at: str
    # By the real clock, as every expiry here is.
    expires_at: str | None = None
    read_only: bool = False
    # False for a scope without `author`, which then stops an administrator's token too.
    may_publish: bool = True


class SignIn(Struct):
    """An invitation that has not been used, or the browser session that one began."""

    kind: Literal["invitation", "session"]
    user: str
    created_at: str
    expires_at: str


class AuthorizationRequest(Struct):
    """What an OAuth client asked a user to allow. `resource` is the URL of the server that it wants to call."""

    client_id: str
    client_name: str
    resource: str
    scope: list[str]
    redirect_uri: str
    code_challenge: str


class Rotation(Struct):
    """The last exchange of a refresh token, kept so that a client that lost the answer can ask again."""

    spent_digest: str
    salt: str
    retry_until: str


class Authorization(Struct, omit_defaults=True):
    """A user's consent to one OAuth client, with the hashes of the tokens that now stand for it."""

    grant: Grant
    request: AuthorizationRequest
    code_digest: str
    # None until the code has been exchanged.
    refresh_digest: str | None = None
    # By each access token's hash.
    access: dict[str, Grant] = {}
    rotation: Rotation | None = None


class ServerRecord(Struct):
    """What the servers of one store share: the key that signs their URLs, and the address of the last to start."""

    signing_key: str
    url: str
