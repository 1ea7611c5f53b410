"""Check a Campaign's `template/` with no record and no store."""

from ..model.findings import Finding
from ..package.file_tree import FileTree
from ..package.reader import Reader
from ..package.root import compile_root
from ..package.strict_json import BadJson, parse_json
from .public_answers import public_answers
from .rendering import FileTemplate
from .secrecy import slots_in_force
from .template_files import PROBLEM_FILE, SUFFIX, TemplateFiles


def template_errors(tree: FileTree) -> list[Finding]:
    """What `lint` reports of `template/`."""
    reader = Reader(tree)
    files = TemplateFiles(reader)
    if not files.rendered and all(error.code == "missing_file" for error in reader.errors):
        return []  # A folder of that name with no Jinja in it is none of ours.
    if (document := files.rendered.get(PROBLEM_FILE)) and (fault := _never_json(document)):
        reader.error(PROBLEM_FILE + SUFFIX, "", "invalid_json", fault)
    return reader.errors or public_answers(files, slots_in_force(None, compile_root(tree), files))


def _never_json(template: FileTemplate) -> str | None:
    """Why the file is not JSON, whether its expressions give numbers or text."""
    fault = None
    for stand_in in ('""', "1"):
        try:
            parse_json(template.outline(stand_in) or b"{}")
        except BadJson as error:
            fault = fault or error.message
        else:
            return None
    return fault
