"""Write the schemas from the Structs: `python -m tfp_cas.schemas.generate`."""

import inspect
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_type_hints

import msgspec

from ..cli.catalogue import all_commands
from ..reconcile.checkers.result_file import ResultFile
from ..reconcile.decide.reconciliation import Reconciliation
from ..reconcile.hosted.hosted_receipt import HostedReceipt
from ..reconcile.model.findings import Finding
from ..reconcile.model.reports import Report
from ..reconcile.package.file_schemas import FILE_TYPES, file_schema, pretty_json, schema_of

FOLDER = Path(__file__).parent
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


class FailureDocument(Report):
    """What any command writes when it stops before it has its own report."""

    errors: list[Finding] = []
    reconciliation: Reconciliation | None = None


def schemas() -> dict[str, str]:
    """Each file's text, by its name."""
    documents = {name: file_schema(name) for name in FILE_TYPES} | {
        "checker-result": schema_of(ResultFile),
        "receipt": schema_of(HostedReceipt),
        **_output_schemas(),
    }
    return {f"{name}.schema.json": pretty_json(document) for name, document in documents.items()}


def _output_schemas() -> dict[str, Any]:
    """Each command's schema refers to one file of definitions, since most reports have parts in common."""
    reports = {name.replace(" ", "-"): _report_type(command.callback) for name, command in all_commands()}
    reports["failure"] = FailureDocument
    references, definitions = msgspec.json.schema_components(reports.values())
    documents: dict[str, Any] = {"definitions": {**_DIALECT, "$defs": definitions}}
    for name, reference in zip(reports, references, strict=True):
        documents[f"{name}.output"] = {**_DIALECT, "$ref": f"definitions.schema.json{reference['$ref']}"}
    return documents


def _report_type(callback: Any) -> Any:
    returned = get_type_hints(inspect.unwrap(callback))["return"]
    [report] = [each for each in get_args(returned) or [returned] if each is not NoneType]
    return report


if __name__ == "__main__":
    for stale in FOLDER.glob("*.schema.json"):
        stale.unlink()
    for file, text in schemas().items():
        (FOLDER / file).write_bytes(text.encode())
