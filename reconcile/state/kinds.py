"""Every kind of ref, declared once. gc, fsck, fork, clone and migrations learn what they know of a kind from here."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, Literal, TypeVar

import msgspec
from msgspec import Struct

from ...cas.objects import Objects
from ...cas.records import Derived, Records
from ...cas.refs import Refs
from ...cas.store import Store
from ...cas.trees import read_tree
from ..model.checker_records import ConformanceRecord, FixtureRun, ImageRecord
from ..model.clone_records import Origin
from ..model.ingest_records import Reject, Seen
from ..model.proposal_records import Proposal, Yank
from ..model.records import Ability, Alias, CampaignState, Evaluation, MechanismState, ProblemState, Upload
from ..model.solving_records import Attempt, Entrant, Lease, Outcome, SubmissionRecord, UploadedArtifact
from ..model.task import decode_task
from ..model.token_records import Authorization, Grant, ServerRecord, SignIn
from .tags import problem_tags

T = TypeVar("T")


class Needs(Struct, gc=False):
    """What must be in the store for one record to be whole."""

    # Addresses of objects that the record publishes in the open, and of objects that it only holds.
    public: Sequence[str] = ()
    private: Sequence[str] = ()
    # Addresses of trees, each needed with every object that it lists.
    trees: Sequence[str] = ()
    # Other refs, by kind and name.
    refs: Sequence[tuple[str, str]] = ()

    def addresses(self, objects: Objects) -> Iterator[str]:
        """Every object that is needed. Trees are read last, and one that is damaged or missing raises an error."""
        yield from (*self.public, *self.private, *self.trees)
        for tree in self.trees:
            yield from (entry.content_hash for entry in read_tree(objects.read(tree)))


def needs_nothing(record: object) -> Needs:
    return Needs()


class Kind(Struct, Generic[T], frozen=True):
    """One kind of ref, and the type of its records."""

    name: str
    record: type[T]
    needs: Callable[[T], Needs] = needs_nothing
    # If false, only a ref's current record keeps its objects from gc, and its earlier records do not.
    keeps_history: bool = True
    # If false, a fork holds no byte of these refs.
    is_forked: bool = True
    # The scope and the tags that writers give a record, so that a repair can give them again.
    # `tags` also gets the ref's record before this one.
    scope: Callable[[T], str | None] | None = None
    tags: Callable[[T, T | None], Sequence[str]] | None = None

    # When a clone gets such a ref: if its user may list it, if something that it holds needs it, or, for a ref that
    # is named by a mechanism's id, if it holds that mechanism. state/cloning.py gives the answers.
    cloned: Literal["never", "if_listed", "if_needed", "with_mechanism"] = "never"

    def refs(self, store: Store) -> Refs[T]:
        return store.refs(self.name, self.record, self.scope)


KINDS: dict[str, Kind[Any]] = {}


class KnownRecords(Records):
    """Tells a store that is migrating or repairing itself what the records of these kinds mean."""

    def derive(self, kind: str, value: bytes, earlier: bytes | None) -> Derived | None:
        if (known := KINDS.get(kind)) is None:
            return None
        try:
            record = msgspec.json.decode(value, type=known.record)
            tags = known.tags(record, _decoded(earlier, known)) if known.tags else ()
            return Derived(known.scope(record) if known.scope else None, tags, known.needs(record).public)
        except msgspec.DecodeError:
            return None


def _decoded(value: bytes | None, kind: Kind[T]) -> T | None:
    try:
        return msgspec.json.decode(value, type=kind.record) if value else None
    except (msgspec.DecodeError, UnicodeDecodeError):
        # The earlier version is damaged, which must not cost this one its scope and tags.
        return None


def _declare(kind: Kind[T]) -> Kind[T]:
    KINDS[kind.name] = kind
    return kind


def _problem_needs(state: ProblemState) -> Needs:
    revision, task = state.revision, decode_task(state.revision.task)
    # A link's bytes are not the store's to hold.
    held = [each for each in task.bindings if each.url is None]
    refs = [("mechanism", name) for name in (*task.skills, task.verifier_contract) if name]
    if state.campaign:
        refs.append(("campaign", state.campaign))
    if revision.sealed_keys:
        refs.append(("evaluation", revision.evaluation_id or ""))
    return Needs(
        public=[task.statement, *[each.content_hash for each in held if each.key not in revision.sealed_keys]],
        private=[each.content_hash for each in held if each.key in revision.sealed_keys],
        refs=refs,
    )


def _mechanism_needs(state: MechanismState) -> Needs:
    return Needs(public=[state.content_hash, *state.files.values()], refs=[("mechanism", name) for name in state.uses])


def _alias_needs(alias: Alias) -> Needs:
    return Needs(refs=[("mechanism", alias.target)] if alias.target else [])


def _evaluation_needs(evaluation: Evaluation) -> Needs:
    return Needs(refs=[("sealed", address) for address in evaluation.hashes])


def _proposal_needs(proposal: Proposal) -> Needs:
    return Needs(private=[proposal.errors] if proposal.errors else [], trees=[proposal.tree] if proposal.tree else [])


def _upload_needs(upload: Upload) -> Needs:
    private = [each for each in (upload.archive, upload.inventory, upload.observed, upload.receipt) if each]
    return Needs(private=private, trees=[upload.tree] if upload.tree else [])


def _attempt_needs(attempt: Attempt) -> Needs:
    return Needs(refs=[("problem", attempt.slug)])


def _submission_needs(submission: SubmissionRecord) -> Needs:
    private = [each.content_hash for each in submission.artifacts.values()]
    refs = [("attempt", submission.attempt_id), ("submission_count", submission.slug)]
    return Needs(private=private, refs=refs + [("submitted", address) for address in private])


def _outcomes_need(outcomes: list[Outcome]) -> Needs:
    return Needs(refs=[("submission", each.submission_id) for each in outcomes])


def _artifact_needs(uploaded: UploadedArtifact) -> Needs:
    return Needs(private=[uploaded.artifact.content_hash])


# By slug.
PROBLEM = _declare(
    Kind(
        "problem", ProblemState, _problem_needs, scope=lambda each: each.campaign, tags=problem_tags, cloned="if_listed"
    )
)
CAMPAIGN = _declare(Kind("campaign", CampaignState, cloned="if_listed"))
# By id.
MECHANISM = _declare(Kind("mechanism", MechanismState, _mechanism_needs, cloned="if_needed"))
ALIAS = _declare(Kind("alias", Alias, _alias_needs, cloned="if_listed"))
EVALUATION = _declare(Kind("evaluation", Evaluation, _evaluation_needs, cloned="if_needed"))
UPLOAD = _declare(Kind("upload", Upload, _upload_needs, keeps_history=False))
# From "<Contract id>/<user>" to the Implementation that the user last published for each stage.
IMPLEMENTATIONS = _declare(Kind("implementations", dict[str, str], cloned="if_needed"))
# From an address to the id of the evaluation that seals it.
SEALED = _declare(Kind("sealed", str, lambda name: Needs(refs=[("evaluation", name)]), cloned="if_needed"))
# By the user's name.
USER = _declare(Kind("user", list[Ability], cloned="if_needed"))
# By the token's sha256 in hex. A token that opens one store must not open its copies.
TOKEN = _declare(Kind("token", Grant, is_forked=False))
# By the sha256 of the secret in an invitation's link or a browser's cookie.
SIGN_IN = _declare(Kind("sign_in", SignIn, is_forked=False))
# By the sha256 of the part that an OAuth code and its refresh tokens share.
AUTHORIZATION = _declare(Kind("authorization", Authorization, is_forked=False))
# There is one, named "server".
SERVER = _declare(Kind("server", ServerRecord, is_forked=False))
# From a user's name to the most bytes that they may store, or -1 for no limit.
QUOTA = _declare(Kind("quota", int))
# From "<user>/<what they store>" to the bytes that count against their quota.
CHARGE = _declare(Kind("charge", int))
# From "<user>/<name>" to key-sorted JSON text, which can hold any integer.
CURSOR = _declare(Kind("cursor", str))
# By the number of the ingest's first operation, "/", and then a slug or a count.
SEEN = _declare(Kind("seen", Seen))
REJECT = _declare(Kind("reject", Reject))
# By the image's digest.
IMAGE = _declare(Kind("image", ImageRecord, cloned="if_needed"))
# By Implementation id.
CONFORMANCE = _declare(
    Kind("conformance", ConformanceRecord, scope=lambda each: each.image_digest, cloned="with_mechanism")
)
# From "<Implementation id>/<user>" to that user's latest `test` of it.
FIXTURE_RUN = _declare(Kind("fixture_run", FixtureRun, cloned="if_needed"))
# By id.
ATTEMPT = _declare(Kind("attempt", Attempt, _attempt_needs))
SUBMISSION = _declare(Kind("submission", SubmissionRecord, _submission_needs))
ARTIFACT = _declare(Kind("artifact", UploadedArtifact, _artifact_needs, keeps_history=False))
# From a slug to how many Submissions that Problem has.
SUBMISSION_COUNT = _declare(Kind("submission_count", int))
# By "<slug>/<page number>", in the order of the Submissions' numbers.
OUTCOMES = _declare(Kind("outcomes", list[Outcome], _outcomes_need))
# By "<evaluation id>/<user>".
ENTRANT = _declare(Kind("entrant", Entrant))
# From an address to the id of the first Submission that held those bytes.
SUBMITTED = _declare(Kind("submitted", str))
# By Submission id: those that wait for a checker, and, with their slugs, those that wait for a person.
QUEUED = _declare(Kind("queued", Lease))
AWAITING = _declare(Kind("awaiting", str))
# By id, and listed under the proposer's name.
PROPOSAL = _declare(Kind("proposal", Proposal, _proposal_needs, keeps_history=False, scope=lambda each: each.proposer))
# By the mechanism's id, while it is yanked.
YANK = _declare(Kind("yank", Yank, cloned="with_mechanism"))
# Only a clone has this. There is one, named "origin".
ORIGIN = _declare(Kind("origin", Origin, is_forked=False))
# By address: a sealed file that this store's source did not give it, so that its absence is no damage.
WITHHELD = _declare(Kind("withheld", bool))
