"""A store as plain dictionaries, written from the rules and sharing no code with the real one."""

from dataclasses import dataclass, field
from typing import NamedTuple

from support.packages import address, campaign, problem, salted, sealed_problem
from support.raw_store import large

LABELS = {"small": salted("yes,no,no"), "large": large("no,yes")}


class Refused(Exception):
    """Holds the error's code."""


class Draft(NamedTuple):
    """One Problem of a package. `labels` names its sealed file, and with `leak` those bytes are its statement."""

    slug: str
    title: str
    text: str
    labels: str | None = None
    leak: str | None = None

    @property
    def statement(self):
        return LABELS[self.leak] if self.leak else large(self.text) if self.text == "large" else self.text.encode()

    @property
    def task(self):
        return self.statement, self.labels

    def files(self):
        fields = {"statement": self.statement, "title": self.title}
        return sealed_problem(self.slug, LABELS[self.labels], **fields) if self.labels else problem(self.slug, **fields)


class Package(NamedTuple):
    campaign: str
    drafts: tuple[Draft, ...]

    def files(self):
        return campaign(*(each.files() for each in self.drafts), slug=self.campaign)

    def addresses(self):
        return {address(data) for data in self.files().values()}


@dataclass
class Problem:
    owner: str
    campaign: str
    title: str
    tasks: list
    archived: bool = False


@dataclass
class Upload:
    user: str
    package: Package
    day: int
    status: str = ""
    observed: object = None


@dataclass
class Model:
    abilities: dict = field(default_factory=dict)
    campaigns: dict = field(default_factory=dict)
    problems: dict = field(default_factory=dict)
    uploads: dict = field(default_factory=dict)
    cursors: dict = field(default_factory=dict)
    # By the name of the labels: who sealed them, and whether they have been released or ever been public.
    sealers: dict = field(default_factory=dict)
    released: set = field(default_factory=set)
    public: set = field(default_factory=set)
    day: int = 0

    def manages(self, user, owner):
        return user == owner or "admin" in self.abilities[user]

    def require_author(self, user):
        if not self.abilities[user]:
            raise Refused("forbidden")

    def actions(self, user, package, *, too_late=False):
        """None if there is any conflict."""
        new_owner = self.campaigns.get(package.campaign, user)
        actions = {each.slug: self._action(user, package.campaign, each) for each in package.drafts}
        for each in package.drafts:
            if actions[each.slug] in ("create", "revise") and not self._may_seal(each, new_owner, too_late):
                return None
        return actions if self.manages(user, new_owner) and None not in actions.values() else None

    def publish(self, user, package, *, too_late=False):
        actions = self.actions(user, package, too_late=too_late)
        if actions is None:
            raise Refused("conflict")
        owner = self.campaigns.setdefault(package.campaign, user)
        for each in package.drafts:
            current = self.problems.setdefault(each.slug, Problem(owner, package.campaign, each.title, []))
            current.title = each.title
            if actions[each.slug] in ("create", "revise"):
                current.tasks.append(each.task)
                self.public.add(each.leak)
                if each.labels:
                    self.sealers[each.labels] = owner
        return actions

    def validate(self, upload):
        if upload.status != "applied":
            upload.status = "validated" if self.actions(upload.user, upload.package) else "invalid"
            upload.observed = self._observe(upload)

    def apply(self, upload):
        if upload.status == "invalid":
            raise Refused("conflict")
        if upload.status == "validated":
            if upload.observed != self._observe(upload) or not self.actions(upload.user, upload.package):
                raise Refused("stale_server_state")
            self.require_author(upload.user)
            self.publish(upload.user, upload.package)
            upload.status = "applied"

    def expired(self):
        return {name for name, each in self.uploads.items() if each.status == "invalid" and self.day - each.day >= 7}

    def _action(self, user, campaign_slug, draft):
        current = self.problems.get(draft.slug)
        if current is None:
            return "create"
        if current.campaign != campaign_slug or not self.manages(user, current.owner):
            return None
        if (current.tasks[-1], current.title) == (draft.task, draft.title):
            return "noop"
        return None if current.archived else "update" if current.tasks[-1] == draft.task else "revise"

    def _may_seal(self, draft, owner, too_late):
        if draft.leak in self.sealers.keys() - self.released:
            return False
        if draft.labels in self.sealers:
            return self.sealers[draft.labels] == owner
        return not draft.labels or not (too_late or draft.labels in self.public)

    def _observe(self, upload):
        problems = [self.problems.get(each.slug) for each in upload.package.drafts]
        states = [each and (each.title, len(each.tasks), each.archived) for each in problems]
        return set(self.abilities[upload.user]), self.campaigns.get(upload.package.campaign), states
