"""How a module of views declares its pages and its forms' actions.

A form is posted to the address of the page that holds it, and names its action in the field `do`. So a refusal can
draw that page again under its own address, whichever page it was.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from starlette.responses import Response

from .visit import Page, Redirect, Visit

View = Callable[..., Page | Redirect | Response]
Action = Callable[[Visit], Page | Redirect]
V = TypeVar("V", bound=View)
A = TypeVar("A", bound=Action)

SIGN_IN_PATH = "/sign-in"


@dataclass
class PageRoute:
    """The view is given the Visit, and the path's parameters by name."""

    path: str
    view: View
    # Whether a visitor who has not signed in may open it, on a server that is public.
    for_guests: bool
    has_twin: bool


@dataclass
class Section:
    routes: list[PageRoute] = field(default_factory=list)
    actions: dict[str, Action] = field(default_factory=dict)

    def page(self, path: str, *, for_guests: bool = False, has_twin: bool = True) -> Callable[[V], V]:
        def declare(view: V) -> V:
            self.routes.append(PageRoute(path, view, for_guests, has_twin))
            return view

        return declare

    def action(self, action: A) -> A:
        self.actions[action.__name__] = action
        return action
