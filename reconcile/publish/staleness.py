"""What a validation observed, and whether it still holds."""

from collections.abc import Iterator

from msgspec import Struct

from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..decide.comparison import Comparison
from ..decide.observation import RunStart, digest_of, observed_checkers
from ..decide.step import Step
from ..model.records import Ability, CampaignState, ProblemState

_NAMED_AT_MOST = 5


class Observed(Struct):
    """Values are compared, not versions, so a change that has been undone is no change."""

    abilities: list[Ability]
    campaign: str | None
    # For each slug: a digest of its state, its action, and the fingerprint that its pins led to.
    problems: dict[str, tuple[str | None, str, str]]
    # The checkers that it would replace, or take by pinning their Contract.
    checkers: dict[str, str] = {}


def observe(comparison: Comparison) -> Observed:
    return _observed(comparison, {step.slug: _observed_step(step) for step in comparison.steps})


def _observed(comparison: Comparison, problems: dict[str, tuple[str | None, str, str]]) -> Observed:
    checkers = observed_checkers(comparison, comparison.steps, RunStart(comparison.session))
    return Observed(sorted(comparison.caller.abilities), _digest(comparison.campaign), problems, checkers)


def _observed_step(step: Step) -> tuple[str | None, str, str]:
    return _digest(step.current), step.decision.action, step.problem.fingerprint


def require_fresh(observed: Observed, comparison: Comparison) -> None:
    causes = list(_causes(observed, comparison))
    if not causes and (refusal := comparison.refusal()):
        causes = [f"a check that passed now fails ({refusal.message.removesuffix('.')})"]
    if causes:
        more = f"; and {len(causes) - _NAMED_AT_MOST:,} more" if causes[_NAMED_AT_MOST:] else ""
        message = f"Since this upload was validated, {'; '.join(causes[:_NAMED_AT_MOST])}{more}. Validate it again."
        raise TfpCasError("stale_server_state", message)


def _causes(observed: Observed, comparison: Comparison) -> Iterator[str]:
    now, session = _observed(comparison, {}), comparison.session

    def changed(name: str, ref: Ref[ProblemState] | Ref[CampaignState] | None) -> str:
        # Who holds a slug is not the business of someone who may not see it.
        if ref is None or not comparison.caller.sees(ref.value.owner):
            return f"{name} was changed by another User"
        operation = session.store.operations.get(ref.operation)
        return f"{name} was changed by {operation.user} at {operation.at} ({operation.command})"

    if now.abilities != observed.abilities:
        yield f"{session.user}'s abilities changed"
    if now.campaign != observed.campaign:
        yield changed(f"the Campaign {comparison.campaign_slug}", comparison.campaign)
    for step in comparison.steps:
        slug = step.slug
        (state, action, fingerprint), was = _observed_step(step), observed.problems[slug]
        if state != was[0]:
            yield changed(slug, step.current)
        elif fingerprint != was[2] or action not in (was[1], "conflict"):
            yield f"an alias that {slug} pins was changed"
    for key, digest in now.checkers.items():
        if digest != observed.checkers.get(key):
            yield f"the checker of the Contract {key.split()[-1]}, or the set of Problems that it judges, changed"


def _digest(ref: Ref[ProblemState] | Ref[CampaignState] | None) -> str | None:
    return digest_of(ref.value) if ref else None
