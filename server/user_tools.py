"""The tools with which administrators manage users. None makes a token or an invitation, which an agent could keep."""

from ..reconcile.model.records import Ability
from ..reconcile.model.reports import Report
from .arguments import Name
from .tool import Call, Tools

tools = Tools()


@tools.add("reads")
def list_users(call: Call) -> Report:
    """Users and their abilities. Anyone but an administrator sees only themselves."""
    return call.registry.users()


@tools.add("changes")
def grant_ability(call: Call, user: Name, ability: Ability) -> Report:
    """For administrators: give a user an ability. Do this only when the administrator asks for it."""
    return call.registry.grant(user, ability)


@tools.add("changes")
def revoke_ability(call: Call, user: Name, ability: Ability) -> Report:
    """For administrators: take an ability away. The user's tokens lose it at once."""
    return call.registry.revoke(user, ability)
