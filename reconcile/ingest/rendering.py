"""Jinja's sandbox, set up so that a record's values are never written as Python would print them."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import wraps
from traceback import walk_tb
from typing import Any, NoReturn

from jinja2 import StrictUndefined, Undefined, nodes
from jinja2.filters import make_attrgetter
from jinja2.sandbox import ImmutableSandboxedEnvironment, safe_range
from jinja2.utils import Namespace

from ..model.findings import quoted

# Jinja's filters that call str() on whatever they are given, and others that would make something of a null.
_TEXT_FILTERS = (
    *("capitalize", "center", "e", "escape", "forceescape", "format", "lower", "replace", "safe", "string"),
    *("striptags", "title", "trim", "upper", "urlize", "wordcount"),
)
_LENIENT_FILTERS = ("float", "int", "pprint", "urlencode")
_NOT_IN_A_SLUG = re.compile("[^A-Za-z0-9]+")


class RenderError(Exception):
    """`discreet` says the same as `reason`, as far as it can without quoting the record."""

    def __init__(self, reason: str, discreet: str | None = None) -> None:
        self.reason, self.discreet = reason, discreet or reason


class _Json(str):
    """What `tojson` gives, which a .json.j2 file must not quote again."""


def _not_json(value: Any) -> NoReturn:
    if isinstance(value, Undefined):
        str(value)  # Raises, with the name that is missing.
    raise RenderError(f"A {type(value).__name__} is not a JSON value. Check that the record has the field.")


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_not_json).encode


def _as_json(value: Any) -> str:
    return str(value) if type(value) in (int, _Json) else _encode(value)


def _present(value: Any) -> Any:
    if value is None or (type(value) is tuple and None in value):
        raise RenderError('A null cannot be written as text. Give it a stand-in, as in {{ field or "" }}.')
    return value


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else _as_json(_present(value))


def _slug(value: Any) -> str:
    text = _as_text(value)
    if not text.isascii():
        text = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    if slug := _NOT_IN_A_SLUG.sub("-", text).strip("-"):
        return slug
    reason = "The slug filter found no ASCII letter or digit in {}."
    raise RenderError(reason.format(quoted(value)), reason.format("its value"))


def _tojson(value: Any, indent: int | None = None) -> _Json:
    return _Json(json.dumps(value, ensure_ascii=False, allow_nan=False, default=_not_json, indent=indent))


def _strict(jinja_filter: Callable[..., Any], convert: Callable[[Any], Any]) -> Callable[..., Any]:
    # Some filters take Jinja's context before the value.
    at = int(hasattr(jinja_filter, "jinja_pass_arg"))

    @wraps(jinja_filter)
    def checked(*arguments: Any, **options: Any) -> Any:
        return jinja_filter(*arguments[:at], convert(arguments[at]), *_present(arguments[at + 1 :]), **options)

    return checked


class _Sandbox(ImmutableSandboxedEnvironment):
    def __init__(self, *, is_json: bool) -> None:
        finalize = _as_json if is_json else _as_text
        super().__init__(undefined=StrictUndefined, keep_trailing_newline=True, finalize=finalize)
        self.filters.update(slug=_slug, tojson=_tojson, join=self._join, _text=_as_text, _present=_present)
        self.filters.update({name: _strict(self.filters[name], _as_text) for name in _TEXT_FILTERS})
        self.filters.update({name: _strict(self.filters[name], _present) for name in _LENIENT_FILTERS})
        # The same record must always give the same Problem.
        del self.filters["random"]

    def getattr(self, obj: Any, attribute: str) -> Any:
        return obj[attribute] if type(obj) is dict and attribute in obj else super().getattr(obj, attribute)

    def _join(self, values: Iterable[Any], d: str = "", attribute: str | int | None = None) -> str:
        return d.join(map(_as_text, values if attribute is None else map(make_attrgetter(self, attribute), values)))


def _guard_conversions(tree: nodes.Template) -> None:
    """In `~`, `%` and `.format()`, Python would turn a null into "None" and an object into its repr."""

    def through(name: str, operand: nodes.Expr) -> nodes.Expr:
        return nodes.Filter(operand, name, [], [], None, None, lineno=operand.lineno, environment=tree.environment)

    for node in list(tree.find_all((nodes.Concat, nodes.Mod, nodes.Call))):
        if isinstance(node, nodes.Concat):
            node.nodes = [through("_text", each) for each in node.nodes]
        elif isinstance(node, nodes.Mod):
            node.right = through("_present", node.right)
        elif isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr) and node.node.attr == "format":
            node.args = [through("_present", each) for each in node.args]


def names_for(record: dict[str, Any], number: int) -> dict[str, Any]:
    """All that a template sees."""
    return {"range": safe_range, "dict": dict, "namespace": Namespace, **record, "record": record, "line": number}


class FileTemplate:
    def __init__(self, text: str, *, is_json: bool) -> None:
        """Raises Jinja's TemplateSyntaxError."""
        sandbox = _Sandbox(is_json=is_json)
        tree = sandbox.parse(text)
        _guard_conversions(tree)
        self._template = sandbox.from_string(tree)
        # They come with each record's names instead: Jinja would go through them again for every file.
        self._template.globals = {}
        self._words = set(re.findall(r"\w+", text))

    def render(self, names: dict[str, Any]) -> bytes:
        template = self._template
        try:
            # `Template.render` does the same at twice the cost.
            return "".join(template.root_render_func(template.new_context(names, shared=True))).encode()
        except UnicodeEncodeError:
            raise RenderError("A value holds half of a surrogate pair. Write the whole character.") from None
        except Exception as error:
            raise self._located(error) from None

    def _located(self, error: Exception) -> RenderError:
        lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == "<template>"]
        where = f"line {self._template.get_corresponding_lineno(lines[-1])}: " if lines else ""
        if isinstance(error, RenderError):
            return RenderError(where + error.reason, where + error.discreet)
        kind, text = type(error).__name__, str(error)
        missing = re.fullmatch(r"'(\w+)' is undefined|'dict object' has no attribute '(\w+)'", text)
        if missing and (name := missing[1] or missing[2]) in self._words:
            return RenderError(f"{where}The record has no field {name!r}.")
        return RenderError(f"{where}{kind}: {text[:200]}", f"{where}{kind}.")
