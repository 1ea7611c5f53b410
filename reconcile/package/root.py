"""Compile what a Campaign folder's Problems share, and find their folders."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from ...cas.blob import Blob
from ..model.findings import Finding
from .documents import CampaignFile
from .file_tree import FILE, FOLDER, FileTree
from .inheritance import Mechanisms, compile_mechanisms
from .plan import PlannedCampaign
from .reader import Reader
from .unused_files import note_unused_file, note_unused_files

CAMPAIGN_FILE = "campaign.json"
# Nothing is compiled from this file, but the hosted service expects every shard to carry it.
IMPLEMENTATION_FILE = "verifier-implementation.json"
RESERVED_PREFIX = "pv-"


class Root(Struct):
    """A lone Problem package has an empty root."""

    is_campaign: bool
    campaign: PlannedCampaign | None
    mechanisms: Mechanisms
    files: list[Blob]
    errors: list[Finding]
    notes: list[Finding]

    @property
    def terms(self) -> bytes:
        """All of the root that a Problem which only inherits is checked against."""
        contract, slug = self.mechanisms.contract, self.campaign and self.campaign.slug
        return msgspec.json.encode((self.is_campaign, slug, contract is None, contract and contract.terms))


def compile_root(tree: FileTree) -> Root:
    reader = Reader(tree)
    listing = reader.list("")
    is_campaign = CAMPAIGN_FILE in listing or ("problems" in listing and "problem.json" not in listing)
    campaign, mechanisms = None, Mechanisms()
    if is_campaign:
        if "problem.json" in listing:
            message = "A folder is a Campaign or a Problem, not both. Move the Problem under problems/."
            reader.error("problem.json", "", "rule_violation", message)
        campaign = _read_campaign(reader)
        mechanisms = compile_mechanisms(reader, "", mechanisms)
        if listing.get(IMPLEMENTATION_FILE) is FILE:
            reader.whole(IMPLEMENTATION_FILE)
        reader.finish()
        return Root(True, campaign, mechanisms, list(reader.files.values()), reader.errors, reader.notes)
    return Root(False, None, mechanisms, [], [], [])


def problem_folders(reader: Reader, root: Root) -> list[str]:
    if not root.is_campaign:
        return [""]
    if not reader.expect("problems", reader.list("").get("problems"), FOLDER):
        return []
    listing, folders = reader.list("problems/", keep=False), []
    for name in sorted(listing):
        kind = listing[name]
        if kind is FILE:
            note_unused_file(reader, f"problems/{name}")
        elif kind is FOLDER or reader.expect(f"problems/{name}", kind, FOLDER):
            folders.append(f"problems/{name}/")
    return folders


def note_unused_root_files(reader: Reader, root: Root, borrowed: Iterable[str] = ()) -> None:
    used = {blob.location for blob in root.files if not blob.location.startswith("problems/")}.union(borrowed)
    note_unused_files(reader, "", used - {IMPLEMENTATION_FILE}, skip=("problems",))


def check_slug(reader: Reader, file: str, slug: str) -> None:
    if slug.startswith(RESERVED_PREFIX):
        reader.error(
            file, "/slug", "rule_violation", f"Slugs that start with {RESERVED_PREFIX} are reserved. Change it."
        )


def _read_campaign(reader: Reader) -> PlannedCampaign | None:
    kind = reader.list("").get(CAMPAIGN_FILE)
    if kind is None:
        message = "A folder with problems/ needs a campaign.json, with a slug, a title and a summary. Add it."
        reader.error(CAMPAIGN_FILE, "", "missing_file", message)
    document = reader.json_object(CAMPAIGN_FILE) if reader.expect(CAMPAIGN_FILE, kind, FILE) else None
    campaign = reader.convert(CAMPAIGN_FILE, document, CampaignFile)
    if document is None or campaign is None:
        return None
    check_slug(reader, CAMPAIGN_FILE, campaign.slug)
    explicit = sorted(document.keys() - {"slug", "status"})
    return PlannedCampaign(
        campaign.slug, campaign.title, campaign.summary, campaign.description_md, campaign.status, explicit
    )
