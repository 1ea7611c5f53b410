"""Every page and every action."""

from ..routing import Action, PageRoute
from . import activity, explore, history, inbox, manage, mechanism, problem, proposals, sign_in, solving, users

_SECTIONS = [
    each.section
    for each in (activity, explore, history, inbox, manage, mechanism, problem, proposals, sign_in, solving, users)
]

ROUTES: list[PageRoute] = [route for section in _SECTIONS for route in section.routes]
ACTIONS: dict[str, Action] = {name: action for section in _SECTIONS for name, action in section.actions.items()}
