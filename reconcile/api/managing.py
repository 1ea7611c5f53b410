"""The methods of `Registry` that change what no package sets: archiving, visibility, seals and abilities."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .opening import Opening

if TYPE_CHECKING:
    from ..manage.archiving import ArchiveReport
    from ..manage.lifecycle import LifecycleReport, VisibilitySetting
    from ..manage.unsealing import UnsealReport
    from ..manage.users import UserReport, UsersReport
    from ..manage.yanking import YankReport
    from ..model.records import Ability


class Managing(Opening):
    """Managing work and users."""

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

    def yank(self, mechanism_id: str, reason: str | None = None, *, undo: bool = False) -> YankReport:
        """Stop a mechanism from being used anew, with a public reason. `undo` allows it again."""
        from ..manage.yanking import yank

        return self._run(yank, mechanism_id, reason, undo=undo)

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

    def set_quota(self, name: str, size: int | str) -> UserReport:
        """Set how many bytes a user may store: a number, a size such as `500MB`, `unlimited` or `default`."""
        from ..manage.quota_editing import set_quota

        return self._run(set_quota, name, size)
