from typing import Annotated

import typer

from ...reconcile.manage.users import User, UserReport, UsersReport
from ...reconcile.state.records import Ability
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import say

app = new_app()

Name = Annotated[str, typer.Argument(metavar="NAME")]
NamedAbility = Annotated[Ability, typer.Argument()]


def _render_user(user: User) -> None:
    say(f"{user.name}: {', '.join(user.abilities) or 'contributor'}")


def _render_change(report: UserReport) -> None:
    _render_user(report.user)


def _render_all(report: UsersReport) -> None:
    for user in report.users:
        _render_user(user)


@command(app, _render_change)
def grant(cli: Invocation, name: Name, ability: NamedAbility) -> UserReport:
    """Give a user an ability."""
    return cli.registry().grant(name, ability)


@command(app, _render_change)
def revoke(cli: Invocation, name: Name, ability: NamedAbility) -> UserReport:
    """Take an ability away."""
    return cli.registry().revoke(name, ability)


@command(app, _render_all)
def ls(cli: Invocation) -> UsersReport:
    """List users and their abilities."""
    return cli.registry().users()
