"""`draft --adopt`: publish a folder under the ids and revision numbers that a hosted draft gave it."""

from ...cas.errors import TfpCasError
from ...cas.refs import Swap
from ..decide.comparison import Comparison
from ..decide.preparation import DEFAULT_OPTIONS, PlanOptions
from ..model.findings import Finding, counted
from ..model.records import Alias
from ..package.file_tree import Source
from ..publish.drafting import checked_package, require_expected_state
from ..publish.publication import HostedIds, HostedProblem, publish
from ..publish.receipt import DraftReport, draft_report
from ..state.session import Session
from .hosted_mechanisms import HostedMechanisms
from .hosted_receipt import ReceiptSource, read_receipt, receipt_name, unfit_receipt
from .receipt_checks import disagreements


def adopt(
    session: Session, files: Source, source: ReceiptSource, expect: str | None, options: PlanOptions = DEFAULT_OPTIONS
) -> DraftReport:
    receipt = read_receipt(source)
    package = checked_package(session, files, expect, options)
    if faults := disagreements(receipt, package):
        raise unfit_receipt(source, "rule_violation", faults)
    problems = {
        each.slug: HostedProblem(each.problem_id, each.problem_revision_id, each.revision_number)
        for each in receipt.problems
    }
    session.caller().require_author()
    with session.transaction("adopt", creating=True) as operation:
        comparison = Comparison(session, package, options.replace_checker)
        require_expected_state(comparison, operation, expect)
        _require_new(comparison, receipt.hosted_campaign_id)
        mechanisms = HostedMechanisms(session, receipt, package)
        if mechanisms.faults:
            raise unfit_receipt(source, "rule_violation", mechanisms.faults)
        published = publish(comparison, operation, HostedIds(receipt.hosted_campaign_id, problems))
        # The hosted revisions pin these ids.
        aliases = [
            Swap(name, None, Alias(target, session.user, used=True)) for name, target in mechanisms.aliases.items()
        ]
        session.tables.aliases.swap(operation, aliases)
    for field, ids in mechanisms.unmatched.items():
        message = f"The receipt does not say what {ids[0]} stands for. Before you pin it, run `tfp-cas alias ID PATH`."
        published.notes.append(Finding(receipt_name(source), f"/{field}", "unmatched_id", message))
    return draft_report(published)


def _require_new(comparison: Comparison, campaign_id: str | None) -> None:
    cure = "Adopt into a new store, with --store."
    if held := [step.problem.slug for step in comparison.steps if step.current]:
        others = f" and {counted(len(held) - 1, 'other Problem')} of the folder" if held[1:] else ""
        raise TfpCasError("conflict", f"The store already has {held[0]}{others}, so nothing is adopted. {cure}")
    campaign = comparison.campaign_state
    if campaign and comparison.caller.manages(campaign.owner) and campaign_id not in (None, campaign.id):
        slug = comparison.campaign_slug
        message = f"The store's Campaign {slug} is {campaign.id}, and the receipt's is {campaign_id}."
        raise TfpCasError("conflict", f"{message} {cure}")
