"""Write the generated parts of the manual: `python3 dev.py python docs/write_references.py`."""

import inspect
import re
from pathlib import Path

from typer import _click

from tfp_cas.cli.catalogue import all_commands, load_command
from tfp_cas.reconcile import Registry
from tfp_cas.reconcile.api.opening import Opening

DOCS = Path(__file__).parent
MARKER = "<!-- The rest is written by write_references.py. -->\n"


def commands() -> str:
    shared = {parameter.name for parameter in load_command("status").params}
    sections = []
    for name, command in all_commands():
        own = [parameter for parameter in command.params if parameter.name not in shared]
        arguments = [_argument(each) for each in own if each.param_type_name == "argument"]
        lines = [f"### {' '.join([name, *arguments])}", "", " ".join((command.help or "").split()), ""]
        records = (each.get_help_record(_click.Context(command)) for each in own if each.param_type_name == "option")
        if options := [f"| `{flag}` | {text} |" for flag, text in (map(_cell, each) for each in records if each)]:
            lines += ["| option | meaning |", "|---|---|", *options, ""]
        sections.append("\n".join(lines))
    return "\n".join(sections)


def methods() -> str:
    """One table for each of Registry's base classes, under the title that is its docstring."""
    sections = []
    for part in (Opening, *Registry.__bases__):
        title = (part.__doc__ or "").removesuffix(".")
        rows = [_method_row(name) for name in vars(part) if not name.startswith("_")]
        sections.append("\n".join([f"### {title}", "", "| method | does |", "|---|---|", *rows, ""]))
    return "\n".join(sections)


def _method_row(name: str) -> str:
    method, call = getattr(Registry, name), name
    if callable(method):
        parameters = (each for each in inspect.signature(method).parameters.values() if each.name != "self")
        call += str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))
    return f"| `{call}` | {_cell(inspect.getdoc(method) or '')} |"


def pages() -> dict[Path, str]:
    generated = {DOCS / "cli.md": commands(), DOCS / "python.md": methods()}
    return {page: f"{page.read_text().partition(MARKER)[0]}{MARKER}\n{text}" for page, text in generated.items()}


def _argument(parameter: _click.Parameter) -> str:
    name = (parameter.metavar or parameter.name or "").upper().replace("SHA256", "sha256")
    return name if parameter.required or name.startswith("[") else f"[{name}]"


def _cell(text: str) -> str:
    return re.sub(r"\s+", " ", text).replace("|", "\\|")


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content)
