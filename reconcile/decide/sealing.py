"""The sealing rules that need the store: evaluations, dates and the history of public hashes."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256

from ...cas.blob import PREFIX
from ..model.records import Evaluation
from ..model.task import decode_task
from ..package.compiled import CompiledProblem
from ..package.mechanism import Mechanism
from ..state.seals import evaluations_of, under_seal
from ..state.session import Session
from ..state.tags import link_tag
from .decision import Decision, conflict


def evaluation_id(evaluation: Evaluation) -> str:
    return "sev_" + sha256(" ".join([evaluation.owner, *evaluation.hashes]).encode()).hexdigest()[:32]


class Evaluations:
    """The evaluations that a batch's Problems join, or would begin."""

    def __init__(self, session: Session, problems: Sequence[CompiledProblem]) -> None:
        self._session, self._clock = session, session.clock()
        addresses = {blob.address for problem in problems for blob in problem.sealed.values()}
        self._by_address = evaluations_of(session, addresses)
        self._public = _ever_public(session, addresses - self._by_address.keys())
        self.new: dict[str, Evaluation] = {}

    def join(self, problem: CompiledProblem, owner: str) -> str | Decision:
        """The id of the Problem's evaluation, or the conflict that keeps it from having one."""
        policy = decode_task(problem.task).sealing
        assert policy is not None
        wanted = Evaluation(owner, sorted({blob.address for blob in problem.sealed.values()}), policy)
        existing = next((self._by_address[each] for each in wanted.hashes if each in self._by_address), None)
        if refusal := _misfit(wanted, existing) if existing else self._unfit_to_begin(problem, wanted):
            return refusal
        if existing is None:
            self.new[evaluation_id(wanted)] = wanted
            self._by_address.update(dict.fromkeys(wanted.hashes, wanted))
        return evaluation_id(wanted)

    def _unfit_to_begin(self, problem: CompiledProblem, wanted: Evaluation) -> Decision | None:
        for blob in problem.sealed.values():
            if blob.address in self._public:
                reason = f"the bytes of {blob.location} have been public, so they cannot be sealed"
                return conflict(reason, "Seal data that has never been published.")
        dates = {
            "sealed_until": wanted.policy.sealed_until,
            "submission_closes_at": wanted.policy.submission_closes_at,
            "score_release.release_at": wanted.policy.score_release.release_at,
        }
        for name, date in dates.items():
            if date and not self._clock.is_future(date):
                return conflict(f"sealing's {name}, {date}, is not in the future", f"Set it after {self._clock.stamp}.")
        return None


def _misfit(wanted: Evaluation, existing: Evaluation) -> Decision | None:
    if wanted.owner != existing.owner:
        return Decision("conflict", "its sealed bytes belong to an evaluation owned by another User")
    if wanted.hashes != existing.hashes:
        reason = "its sealed files partly overlap another sealed dataset"
        return conflict(reason, "Seal exactly the same files as that evaluation, or none of them.")
    if wanted.policy != existing.policy:
        reason = "its sealed dataset already has another policy, and a policy cannot change"
        return conflict(reason, "Put back the first sealing block, or seal new data.")
    return None


def _ever_public(session: Session, addresses: set[str]) -> set[str]:
    """Stored in the open, or stated by a link."""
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
    session: Session, problems: Sequence[CompiledProblem], mechanisms: Iterable[Mechanism]
) -> dict[str, Decision]:
    """A conflict for each Problem's slug and each mechanism's id that would make sealed bytes public."""
    if session.tables.sealed.is_empty():
        return {}
    exposed = [(each.id, blob.address, blob.location or each.source) for each in mechanisms for blob in each.blobs]
    exposed += [(problem.slug, *place) for problem in problems for place in _public_places(problem)]
    sealed = under_seal(session, {address for _, address, _ in exposed})
    resolution = "Remove the file, wait for the release, or have the owner run `tfp-cas unseal`."
    return {
        name: conflict(f"{place} would publish bytes that are still sealed", resolution)
        for name, address, place in exposed
        if address in sealed
    }


def _public_places(problem: CompiledProblem) -> Iterator[tuple[str, str]]:
    # The statement as saved counts too: dropping its CRLFs would not hide what it says.
    for blob in (problem.statement, *problem.references, *problem.sources):
        yield blob.address, blob.location
    for address in problem.links:
        yield address, f"a link in {problem.folder}reference"
