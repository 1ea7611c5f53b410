"""The tools that manage users and their storage. None makes a token or an invitation, which an agent could keep."""

from ..reconcile import Ability, Report
from .arguments import Name
from .tool import Call, Tools

tools = Tools()


@tools.add("reads")
def list_users(call: Call) -> Report:
    """Users, their abilities and their quotas. Anyone but an administrator sees only themselves."""
    return call.registry.users()


@tools.add("changes")
def grant_ability(call: Call, user: Name, ability: Ability) -> Report:
    """For administrators: give a user an ability. Do this only when the administrator asks for it."""
    return call.registry.grant(user, ability)


@tools.add("changes")
def revoke_ability(call: Call, user: Name, ability: Ability) -> Report:
    """For administrators: take an ability away. The user's tokens lose it at once."""
    return call.registry.revoke(user, ability)


@tools.add("changes")
def set_user_quota(call: Call, user: Name, size: int | Name) -> Report:
    """For administrators: set how many bytes a user may store, as a number, like "500MB", "unlimited" or "default"."""
    return call.registry.set_quota(user, size)


@tools.add("reads")
def list_authoring_uploads(call: Call) -> Report:
    """Your saved uploads, newest first. Those that are not published count against your quota."""
    return call.registry.uploads()


@tools.add("changes")
def remove_authoring_upload(call: Call, upload_id: Name) -> Report:
    """Remove an upload that has not been published, so that it no longer counts against your quota."""
    return call.registry.remove_uploads(upload_id)
