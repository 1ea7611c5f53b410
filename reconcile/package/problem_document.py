"""Find a Problem's required files, and hold `problem.json` to the rules beyond its schema."""

from .contract import CONTRACT_FILE
from .documents import ProblemFile
from .file_tree import FILE, PROBLEM_FILES, Listing, usual_folder
from .reader import Reader
from .root import Root, check_slug
from .sealing_policy import normalise_sealing


def has_required(reader: Reader, folder: str, listing: Listing, name: str) -> bool:
    if (kind := listing.get(name)) is not None:
        return kind is FILE or reader.expect(folder + name, kind, FILE)
    # Explorer hides extensions, so `statement.md.txt` is easily made.
    lookalike = min((other for other in listing if other.lower().startswith(name.partition(".")[0])), default=None)
    cure = f"Rename {lookalike} to it." if lookalike else "Add it, or run `tfp-cas init`."
    if not folder and not lookalike and listing.keys().isdisjoint(PROBLEM_FILES):
        cure = "Name the folder that holds problem.json or campaign.json, or start one with `tfp-cas init`."
    reader.error(folder + name, "", "missing_file", f"A Problem package needs a {name}. {cure}")
    return False


def read_document(reader: Reader, root: Root, folder: str) -> ProblemFile | None:
    file = f"{folder}problem.json"
    document = reader.convert(file, reader.json_object(file), ProblemFile)
    if document is None:
        return None
    check_slug(reader, file, document.slug)
    if folder and folder != usual_folder(document.slug):
        reader.note(file, "/slug", "folder_name", f"The folder is not named after its slug, {document.slug!r}.")
    if root.campaign:
        if document.campaign not in (None, root.campaign.slug):
            message = (
                f"The folder belongs to the Campaign {root.campaign.slug!r}. Remove this field, or move the folder."
            )
            reader.error(file, "/campaign", "rule_violation", message)
        document.campaign = root.campaign.slug
    if (document.structure == "BENCHMARK") != (document.benchmark is not None):
        message = (
            "Only a BENCHMARK has a benchmark block. Remove it, or set structure to BENCHMARK."
            if document.benchmark
            else "A BENCHMARK needs a benchmark block, with metric_name and direction. Add one."
        )
        reader.error(file, "/benchmark", "rule_violation", message)
    if document.verifier_contract and CONTRACT_FILE in reader.list(folder):
        message = f"A Problem pins a Contract or authors one, never both. Remove this field, or {CONTRACT_FILE}."
        reader.error(file, "/verifier_contract", "rule_violation", message)
    if document.sealing:
        normalise_sealing(reader, file, document.sealing)
    return document
