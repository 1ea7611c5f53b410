"""Grant and revoke abilities."""

from typing import get_args

from msgspec import Struct

from ...cas.errors import TfpCasError
from ..model.findings import quoted, suggestion
from ..model.records import Ability
from ..model.reports import Report
from ..state.access import Access
from ..state.caller import LOCAL_USER, checked_user_name, user_id
from ..state.quotas import quota_of, used_bytes
from ..state.session import Session


class User(Struct):
    """A `quota_bytes` of null is no limit."""

    name: str
    id: str
    abilities: list[Ability]
    quota_bytes: int | None
    used_bytes: int


class UserReport(Report):
    """`changed` is false if the user already had that ability or quota, or already lacked it."""

    user: User
    changed: bool = True


class UsersReport(Report):
    users: list[User]


def set_ability(session: Session, name: str, ability: Ability, *, held: bool) -> UserReport:
    checked_user_name(name)
    if ability not in get_args(Ability):
        raise TfpCasError("usage", f"There is no ability {quoted(ability)}. {suggestion(ability, get_args(Ability))}")
    require_operator(session)
    # In a new store only `local` has an ability to lose. For anyone else, the wrong store has been named.
    creating = held or name == LOCAL_USER
    with session.transaction("user grant" if held else "user revoke", creating=creating) as operation:
        require_operator(session)
        before = set(session.abilities_of(name))
        after = before | {ability} if held else before - {ability}
        if after != before:
            operation.details.update(name=name, ability=ability)
            session.tables.users.set(operation, name, session.tables.users.get(name), sorted(after))
    return UserReport(described_user(session, name), after != before)


def list_users(session: Session) -> UsersReport:
    """Anyone but the operator and administrators sees only themselves."""
    names = {session.user}
    if Access(session).sees_whole_store:
        tables = session.tables
        names = {LOCAL_USER, *(ref.name for table in (tables.users, tables.quotas) for ref in table.scan())}
        names.update(ref.value.user for ref in tables.tokens.scan())
        names.update(ref.value.user for ref in tables.sign_ins.scan())
        names.update(ref.name.partition("/")[0] for ref in tables.charges.scan())
    return UsersReport([described_user(session, name) for name in sorted(names)])


def described_user(session: Session, name: str) -> User:
    return User(name, user_id(name), session.abilities_of(name), quota_of(session, name), used_bytes(session, name))


def require_operator(session: Session) -> None:
    Access(session).require_whole_store("manage users")
