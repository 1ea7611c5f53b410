from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .base import RegistryBase

if TYPE_CHECKING:
    from ..manage.archiving import ArchiveReport
    from ..manage.lifecycle import LifecycleReport, VisibilitySetting
    from ..manage.unsealing import UnsealReport
    from ..manage.users import UserReport, UsersReport
    from ..model.records import Ability


class ManagingMethods(RegistryBase):
    def archive(self, slug: str | Iterable[str], *, campaign: bool = False) -> ArchiveReport:
        """Archive a Problem, or a Campaign with its open Problems. Several slugs are archived all or none."""
        from ..manage.archiving import set_archived

        return self._run(set_archived, slug, archived=True, campaign=campaign)

    def restore(self, slug: str | Iterable[str], *, campaign: bool = False) -> ArchiveReport:
        """Reopen a Problem, or restore a Campaign without its Problems. Several slugs are restored all or none."""
        from ..manage.archiving import set_archived

        return self._run(set_archived, slug, archived=False, campaign=campaign)

    def visibility(self, slug: str, setting: VisibilitySetting, *, campaign: bool = False) -> LifecycleReport:
        """Set who sees a Problem or a Campaign."""
        from ..manage.lifecycle import set_visibility

        return self._run(set_visibility, slug, setting, campaign=campaign)

    def unseal(
        self, slug: str, *, campaign: bool = False, confirm: str | None = None, reason: str | None = None
    ) -> UnsealReport:
        """Give the scope of an early release or, with its hash and a reason, make that release.

        With `campaign`, the scope is every sealed dataset that any revision of its Problems has.
        """
        from ..manage.unsealing import unseal

        return self._run(unseal, slug, confirm, reason, campaign=campaign)

    def grant(self, name: str, ability: Ability) -> UserReport:
        """Give a user an ability."""
        from ..manage.users import set_ability

        return self._run(set_ability, name, ability, held=True)

    def revoke(self, name: str, ability: Ability) -> UserReport:
        """Take an ability away."""
        from ..manage.users import set_ability

        return self._run(set_ability, name, ability, held=False)

    def users(self) -> UsersReport:
        """List the users who were ever granted an ability. Only `local` and administrators see anyone else."""
        from ..manage.users import list_users

        return self._run(list_users)
