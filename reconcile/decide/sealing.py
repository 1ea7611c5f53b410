"""The sealing rules that need the store or the date: evaluations, their dates, and what has ever been public."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from hashlib import sha256
from itertools import chain

from ...cas.blob import PREFIX, Blob
from ...cas.pages import in_pages
from ..model.records import Evaluation
from ..model.sealed_sizes import SEALED_MIN_BYTES
from ..model.task import decode_task
from ..package.compiled import CompiledProblem
from ..package.mechanism import Mechanism
from ..state.access import Access
from ..state.seals import evaluations_of, under_seal
from ..state.session import Session
from ..state.tags import link_tag
from .decision import Decision, conflict
from .step import PAGE_PROBLEMS, Step

EXPOSED = "sealed_bytes_exposed"
SALT_CURE = (
    "Add a salt to it: a line of 32 random hex digits, such as `openssl rand -hex 16` prints, which the checker skips."
)


def evaluation_id(evaluation: Evaluation) -> str:
    return "sev_" + sha256(" ".join([evaluation.owner, *evaluation.hashes]).encode()).hexdigest()[:32]


class Evaluations:
    """Finds the evaluation of each Problem that seals files. Those that the store lacks gather in `new`."""

    def __init__(self, session: Session, problems: Iterable[CompiledProblem]) -> None:
        self._session, self._clock = session, session.clock()
        addresses = {blob.address for problem in problems for blob in problem.sealed.values()}
        self._by_address = evaluations_of(session, addresses)
        self._public = _ever_public(session, addresses - self._by_address.keys())
        self._submitted = session.tables.submitted.get_many(addresses - self._by_address.keys()) if addresses else {}
        self.new: dict[str, Evaluation] = {}

    def join(self, problem: CompiledProblem, owner: str) -> str | Decision:
        """The id of the Problem's evaluation, or the conflict that keeps it from having one."""
        policy = decode_task(problem.task).sealing
        assert policy is not None
        wanted = Evaluation(owner, sorted({blob.address for blob in problem.sealed.values()}), policy)
        existing = next((self._by_address[each] for each in wanted.hashes if each in self._by_address), None)
        is_same = existing is not None and (existing.owner, existing.hashes) == (owner, wanted.hashes)
        # This comes first, so that the answer for a tiny file never tells what someone else has sealed.
        refusal = None if is_same else _too_small(problem)
        refusal = refusal or (_mismatch(wanted, existing) if existing else self._cannot_begin(problem, wanted))
        if refusal:
            return refusal
        if existing is None:
            self.new[evaluation_id(wanted)] = wanted
            self._by_address.update(dict.fromkeys(wanted.hashes, wanted))
        return evaluation_id(wanted)

    def _cannot_begin(self, problem: CompiledProblem, wanted: Evaluation) -> Decision | None:
        for blob in problem.sealed.values():
            if blob.address in self._public:
                return self._was_public(blob)
            if blob.address in self._submitted:
                reason = f"the bytes of {blob.location} were submitted as an answer, so they cannot be sealed"
                return conflict(reason, "Seal data that no solver has held.", code="sealed_bytes_were_submitted")
        dates = {
            "sealed_until": wanted.policy.sealed_until,
            "submission_closes_at": wanted.policy.submission_closes_at,
            "score_release.release_at": wanted.policy.score_release.release_at,
        }
        for name, date in dates.items():
            if date and not self._clock.is_future(date):
                reason = f"sealing's {name}, {date}, is not in the future"
                return conflict(reason, f"Set it after {self._clock.stamp}.", code="sealing_date_passed")
        return None

    def _was_public(self, blob: Blob) -> Decision:
        reason = f"the bytes of {blob.location} have been public, so they cannot be sealed"
        resolution = "Seal data that has never been published."
        if place := self._open_places.get(blob.address):
            reason += f": {place}"
            resolution += " If nobody else has seen them, add a line of 32 random hex digits to make a new file."
        return conflict(reason, resolution, code="sealed_bytes_were_public")

    @cached_property
    def _open_places(self) -> dict[str, str]:
        """Where each of the public addresses was published, as far as the caller may see. It reads every revision."""
        places = {}
        for mechanism in self._session.tables.mechanisms.scan():
            for path, address in mechanism.value.files.items():
                if address in self._public:
                    places[address] = f"{mechanism.name} holds them as {path}"
        # A Problem's revisions come newest first, so its first use of the bytes is the one that stays.
        for ref in Access(self._session).revisions(listing=True):
            revision = ref.value.revision
            task = decode_task(revision.task)
            if task.statement in self._public:
                places[task.statement] = f"{ref.name}@{revision.number} has them as its statement"
            for each in task.bindings:
                if each.content_hash in self._public and each.key not in revision.sealed_keys:
                    places[each.content_hash] = f"{ref.name}@{revision.number} bound them to the open slot {each.key}"
        return places


def _too_small(problem: CompiledProblem) -> Decision | None:
    for blob in problem.sealed.values():
        if blob.size < SEALED_MIN_BYTES:
            reason = f"{blob.location} is under {SEALED_MIN_BYTES} bytes, so anyone could guess it from its public hash"
            return conflict(reason, SALT_CURE, code="sealed_file_guessable")
    return None


def _mismatch(wanted: Evaluation, existing: Evaluation) -> Decision | None:
    if wanted.owner != existing.owner:
        reason = "its sealed bytes belong to an evaluation owned by another User"
        return conflict(reason, "Seal data of your own.", code="evaluation_foreign_owner")
    if wanted.hashes != existing.hashes:
        reason = "its sealed files partly overlap another sealed dataset"
        resolution = "Seal exactly the same files as that evaluation, or none of them."
        return conflict(reason, resolution, code="evaluation_overlap")
    if wanted.policy != existing.policy:
        reason = "its sealed dataset already has another policy, and a policy cannot change"
        return conflict(reason, "Put back the first sealing block, or seal new data.", code="evaluation_policy_fixed")
    return None


def _ever_public(session: Session, addresses: set[str]) -> set[str]:
    """Those of `addresses` that were ever published unsealed, or stated as a link's hash."""
    if not addresses:
        return set()
    problems = session.tables.problems
    public = {address for address, stored in session.store.objects.find(addresses).items() if stored.public}
    for tag in problems.possible_tags([link_tag(address) for address in addresses]):
        bindings = (each for ref in problems.tagged(tag) for each in decode_task(ref.value.revision.task).bindings)
        if any(binding.url and binding.content_hash == PREFIX + tag for binding in bindings):
            public.add(PREFIX + tag)
    return public


def leaks(
    session: Session, problems: Iterable[CompiledProblem], mechanisms: Iterable[Mechanism]
) -> dict[str, Decision]:
    """A conflict for each Problem's slug and each mechanism's id that would make sealed bytes public."""
    if session.tables.sealed.is_empty():
        return {}
    places = chain(
        ((each.id, blob.address, blob.location or each.source) for each in mechanisms for blob in each.blobs),
        ((problem.slug, *place) for problem in problems for place in _public_places(problem)),
    )
    found = {}
    for page in in_pages(places, PAGE_PROBLEMS):
        sealed = under_seal(session, {address for _, address, _ in page})
        for name, address, place in page:
            if address in sealed:
                found[name] = exposed(f"{place} would publish bytes that are still sealed")
    return found


def exposed(reason: str) -> Decision:
    resolution = "Remove the file, wait for the release, or have the owner run `tfp-cas unseal`."
    return conflict(reason, resolution, code=EXPOSED)


def _public_places(problem: CompiledProblem) -> Iterator[tuple[str, str]]:
    # The statement as saved counts too: dropping its CRLFs would not hide what it says.
    for blob in (problem.statement, *problem.references, *problem.sources):
        yield blob.address, blob.location
    for address in problem.links:
        yield address, f"a link in {problem.folder}reference"


def sealing_steps(steps: Iterable[Step]) -> list[Step]:
    """Those that seal files, and are no conflict."""
    return [step for step in steps if not step.is_plain and step.decision.action != "conflict" and step.problem.sealed]
