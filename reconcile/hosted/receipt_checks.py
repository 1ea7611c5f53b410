"""All that a receipt lets us check about a folder. It holds no content, so the rest is the author's word."""

from collections import Counter
from collections.abc import Iterator

from msgspec import UNSET

from ..decide.decision import ACTIONS
from ..model.findings import pointer
from ..package.compile import Package
from .hosted_receipt import HostedReceipt, ReceiptCampaign

# A JSON pointer into the receipt, and a message.
Fault = tuple[str, str]

SAME_FOLDER = "Adopt the folder exactly as it was drafted."
_UNEDITED = "Use the receipt as it was written."


def disagreements(receipt: HostedReceipt, package: Package) -> list[Fault]:
    faults = [*_campaign_faults(receipt, package), *_slug_faults(receipt, package), *_contradictions(receipt)]
    if not faults and receipt.store is not UNSET and receipt.plan_hash not in (None, package.plan_hash):
        faults.append(("/plan_hash", f"The folder's plan hash is {package.plan_hash}, not this. {SAME_FOLDER}"))
    return faults


def _campaign_faults(receipt: HostedReceipt, package: Package) -> Iterator[Fault]:
    ours = package.campaign.slug if package.campaign else package.problems[0].campaign
    theirs = receipt.campaign
    if theirs is None and package.campaign:
        yield "/campaign", f"The receipt names no Campaign, and the folder is the Campaign {ours}. {SAME_FOLDER}"
    elif isinstance(theirs, ReceiptCampaign):
        if theirs.slug not in (None, ours):
            names = f"The receipt is for the Campaign {theirs.slug}, and the folder names {ours or 'none'}."
            yield "/campaign", f"{names} {SAME_FOLDER}"
        if receipt.campaign_id not in (None, receipt.hosted_campaign_id):
            yield "/campaign_id", f"The receipt gives the Campaign two ids. {_UNEDITED}"


def _slug_faults(receipt: HostedReceipt, package: Package) -> Iterator[Fault]:
    ours, theirs = {each.slug for each in package.problems}, {each.slug for each in receipt.problems}
    cure = "It skipped shards, so get a whole one with `tfp draft --verify`." if receipt.skipped_shards else SAME_FOLDER
    for slug in sorted(ours - theirs):
        yield "/problems", f"The folder has the Problem {slug!r}, and the receipt does not. {cure}"
    for slug in sorted(theirs - ours):
        yield "/problems", f"The receipt has the Problem {slug!r}, and the folder does not. {SAME_FOLDER}"
    if ours == theirs and receipt.problems_total not in (None, len(ours)):
        totals = f"The drafted folder had {receipt.problems_total:,} Problems, and this one has {len(ours):,}."
        yield "/problems_total", f"{totals} {cure}"


def _contradictions(receipt: HostedReceipt) -> Iterator[Fault]:
    seen: set[str] = set()
    for number, entry in enumerate(receipt.problems):
        for field in ("slug", "problem_id", "problem_revision_id"):
            if (value := getattr(entry, field)) in seen:
                yield pointer("problems", number, field), f"{value!r} is there twice. {_UNEDITED}"
            seen.add(value)
        if entry.action == ("revise" if entry.revision_number == 1 else "create"):
            message = f"A {entry.action} cannot give revision {entry.revision_number}. {_UNEDITED}"
            yield pointer("problems", number, "revision_number"), message
    listed: Counter[str | None] = Counter(entry.action for entry in receipt.problems)
    if not receipt.skipped_shards and None not in listed:
        for action in ACTIONS:
            if (stated := receipt.counts.get(action, listed[action])) != listed[action]:
                yield f"/counts/{action}", f"The receipt counts {stated:,} and lists {listed[action]:,}. {_UNEDITED}"
