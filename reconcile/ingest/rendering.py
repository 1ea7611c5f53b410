"""One `.j2` file of a template: parsed once, and rendered for each record."""

import re
from traceback import walk_tb
from typing import Any

from jinja2 import nodes

from .environment import SALT, RecordEnvironment, WholeFile, adapt
from .values import RenderError


def names_for(fields: dict[str, Any], number: int, file: dict[str, Any] | None) -> dict[str, Any]:
    """All that a template sees of the record with this number."""
    names = {**fields, "record": fields, "line": number, SALT: None}
    if file:
        names["file"] = file
    if "self" in fields:
        names["_self"] = fields["self"]
    return names


class FileTemplate:
    def __init__(self, text: str, *, is_json: bool) -> None:
        """Raises Jinja's TemplateSyntaxError."""
        environment = RecordEnvironment(is_json=is_json)
        tree = environment.parse(text)
        self._fixed_text = _fixed_text(tree)
        self.names = _names_in(tree)
        self.uses_salt = "salt" in adapt(tree)
        self._template = environment.from_string(tree)
        self._context = self._template.new_context({}, shared=True)

    def outline(self, stand_in: str) -> bytes | None:
        """The file with `stand_in` for each `{{ }}`. None if an `if` or a loop lets records change more than those."""
        if self._fixed_text is None:
            return None
        return "".join(stand_in if each is None else each for each in self._fixed_text).encode()

    def render(self, names: dict[str, Any]) -> bytes:
        # `Template.render` makes a context for each call, which costs more than a short file's rendering.
        context = self._context
        context.parent, context.vars = names, {}
        try:
            return "".join(self._template.root_render_func(context)).encode()
        except WholeFile as whole:
            return whole.data
        except UnicodeEncodeError:
            raise RenderError("A value holds half of a surrogate pair. Write the whole character.") from None
        except Exception as error:
            raise self._located(error) from None

    def _located(self, error: Exception) -> RenderError:
        lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == "<template>"]
        where = f"line {self._template.get_corresponding_lineno(lines[-1])}: " if lines else ""
        if isinstance(error, RenderError):
            return RenderError(where + error.reason, where + error.unquoted)
        kind, text = type(error).__name__, str(error)
        missing = re.fullmatch(r"'(\w+)' is undefined|'dict object' has no attribute '(\w+)'", text)
        if missing and (name := missing[1] or missing[2]) in self.names:
            return RenderError(f"{where}The record has no field {name!r}.")
        return RenderError(f"{where}{kind}: {text[:200]}", f"{where}{kind}.")


def _names_in(tree: nodes.Template) -> set[str]:
    """Every name that could be a field's, as `a`, `b` and `c d` are in `a.b["c d"]`."""
    names = {each.name for each in tree.find_all(nodes.Name)} | {each.attr for each in tree.find_all(nodes.Getattr)}
    return names | {each.value for each in tree.find_all(nodes.Const) if isinstance(each.value, str)}


def _fixed_text(tree: nodes.Template) -> list[str | None] | None:
    """The pieces of a template that writes the same text for every record, with None for each expression."""
    if not all(isinstance(each, nodes.Output | nodes.Assign) for each in tree.body):
        return None
    pieces = (piece for each in tree.body if isinstance(each, nodes.Output) for piece in each.nodes)
    return [piece.data if isinstance(piece, nodes.TemplateData) else None for piece in pieces]
