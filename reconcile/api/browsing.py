"""The methods of `Registry` that the web pages read from."""

from __future__ import annotations

from typing import IO, TYPE_CHECKING

from .opening import Opening

if TYPE_CHECKING:
    from ..history.activity import ActivityPage
    from ..history.exploring import CampaignReport, CampaignsPage, PageFilters, ProblemsPage, ViewerReport
    from ..history.materials import MaterialsReport
    from ..history.mechanisms import MechanismReport
    from ..propose.inbox import InboxReport


class Browsing(Opening):
    """Paged listings, as the web pages use them."""

    def viewer(self) -> ViewerReport:
        """Who is looking, and with which abilities."""
        from ..history.exploring import viewer

        return self._run(viewer)

    def campaigns_page(self, filters: PageFilters, *, after: str = "") -> CampaignsPage:
        """One page of the Campaigns that the user may list. `after` is the `next` of the page before."""
        from ..history.exploring import campaigns_page

        return self._run(campaigns_page, filters, after)

    def problems_page(self, filters: PageFilters, *, campaign: str | None = None, after: str = "") -> ProblemsPage:
        """One page of Problems. It reads only so much, however large the store is, and says where to go on."""
        from ..history.exploring import problems_page

        return self._run(problems_page, campaign, filters, after)

    def activity_page(self, *, campaign: str | None = None, before: int | None = None) -> ActivityPage:
        """One page of the operation log, newest first. `before` is the `next` of the page before."""
        from ..history.activity import activity_page

        return self._run(activity_page, campaign, before)

    def inbox(self, *, uploads: str = "", proposals: str = "", closed: str = "", reviews: str = "") -> InboxReport:
        """One page of each list in the Inbox. Each argument is the `next` of that list's page before."""
        from ..propose.inbox import inbox

        return self._run(inbox, uploads, proposals, closed, reviews)

    def show_campaign(self, slug: str) -> CampaignReport:
        """A Campaign and its description."""
        from ..history.exploring import show_campaign

        return self._run(show_campaign, slug)

    def materials(self, name: str) -> MaterialsReport:
        """The Skills, Contract and checkers of `SLUG` or `SLUG@N`, and which of its inputs are under seal."""
        from ..history.materials import materials

        return self._run(materials, name)

    def open_input(self, name: str, key: str) -> IO[bytes]:
        """A reference input of `SLUG` or `SLUG@N`, as a binary file. One that is under seal is refused."""
        from ..history.materials import open_input

        return self._run(open_input, name, key)

    def show_mechanism(self, mechanism_id: str) -> MechanismReport:
        """A Skill, protocol, Contract or checker, with its files and its fixtures' results."""
        from ..history.mechanisms import show_mechanism

        return self._run(show_mechanism, mechanism_id)

    def open_mechanism_file(self, mechanism_id: str, path: str) -> IO[bytes]:
        """One of a mechanism's files, as a binary file."""
        from ..history.mechanisms import open_mechanism_file

        return self._run(open_mechanism_file, mechanism_id, path)

    def users_of_mechanism(self, mechanism_id: str, *, campaign: str | None = None, after: str = "") -> ProblemsPage:
        """One page of the Problems that use a mechanism now."""
        from ..history.mechanisms import users_of_mechanism

        return self._run(users_of_mechanism, mechanism_id, campaign, after)
