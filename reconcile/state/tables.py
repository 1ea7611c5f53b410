"""One store's refs, with an attribute for each kind. `kinds.py` says how each is named and what it holds."""

from ...cas.store import Store
from . import kinds


class Tables:
    def __init__(self, store: Store) -> None:
        self.problems = kinds.PROBLEM.refs(store)
        self.campaigns = kinds.CAMPAIGN.refs(store)
        self.mechanisms = kinds.MECHANISM.refs(store)
        self.aliases = kinds.ALIAS.refs(store)
        self.evaluations = kinds.EVALUATION.refs(store)
        self.uploads = kinds.UPLOAD.refs(store)
        self.implementations = kinds.IMPLEMENTATIONS.refs(store)
        self.sealed = kinds.SEALED.refs(store)
        self.users = kinds.USER.refs(store)
        self.tokens = kinds.TOKEN.refs(store)
        self.sign_ins = kinds.SIGN_IN.refs(store)
        self.authorizations = kinds.AUTHORIZATION.refs(store)
        self.servers = kinds.SERVER.refs(store)
        self.quotas = kinds.QUOTA.refs(store)
        self.charges = kinds.CHARGE.refs(store)
        self.cursors = kinds.CURSOR.refs(store)
        self.seen = kinds.SEEN.refs(store)
        self.rejects = kinds.REJECT.refs(store)
        self.images = kinds.IMAGE.refs(store)
        self.conformance = kinds.CONFORMANCE.refs(store)
        self.fixture_runs = kinds.FIXTURE_RUN.refs(store)
        self.attempts = kinds.ATTEMPT.refs(store)
        self.submissions = kinds.SUBMISSION.refs(store)
        self.artifacts = kinds.ARTIFACT.refs(store)
        self.submission_counts = kinds.SUBMISSION_COUNT.refs(store)
        self.outcomes = kinds.OUTCOMES.refs(store)
        self.entrants = kinds.ENTRANT.refs(store)
        self.submitted = kinds.SUBMITTED.refs(store)
        self.queued = kinds.QUEUED.refs(store)
        self.awaiting = kinds.AWAITING.refs(store)
        self.proposals = kinds.PROPOSAL.refs(store)
        self.yanks = kinds.YANK.refs(store)
