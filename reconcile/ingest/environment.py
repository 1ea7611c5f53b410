"""Jinja's sandbox, set up so that nothing of Python's or Jinja's can be taken for a record's field."""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any

from jinja2 import StrictUndefined, nodes, pass_context
from jinja2.filters import make_attrgetter
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment, safe_range
from jinja2.utils import Namespace

from .field_use import PUBLIC
from .values import RenderError, as_json, as_text, hash_of, not_null, slug_of, to_json

# Where a template's names hold the Problem's salt. No template can spell this as a name.
SALT = "<salt>"

# Jinja's filters that call str() on whatever they are given.
_TEXT_FILTERS = (
    *("capitalize", "center", "e", "escape", "forceescape", "format", "lower", "replace", "safe", "string"),
    *("striptags", "title", "trim", "upper", "urlize", "wordcount"),
)
# Others that would make something of a null.
_LENIENT_FILTERS = ("float", "int", "pprint", "urlencode")
# Those that give an iterator, which is always true, has no length, and can be read only once.
_LAZY_FILTERS = ("batch", "items", "map", "reject", "rejectattr", "reverse", "select", "selectattr", "slice", "unique")
_FUNCTIONS = ("dict", "namespace", "range", "salt")
_RECORD_VALUES = (dict, list, str, int, float, bytes)


class WholeFile(Exception):
    """Ends the rendering of a file that is one expression, whose value is these bytes."""

    def __init__(self, data: bytes) -> None:
        self.data = data


class RecordEnvironment(ImmutableSandboxedEnvironment):
    def __init__(self, *, is_json: bool) -> None:
        finalize = as_json if is_json else as_text
        super().__init__(undefined=StrictUndefined, keep_trailing_newline=True, finalize=finalize)
        filters: dict[str, Any] = self.filters
        filters.update(slug=slug_of, hash=hash_of, tojson=to_json, join=self._join)
        filters[PUBLIC] = lambda value: value
        filters.update(_text=as_text, _not_null=not_null, _method=self._method, _whole_file=_whole_file)
        filters.update(_to_format=_to_format)
        filters.update({name: _converting(filters[name], as_text) for name in _TEXT_FILTERS})
        filters.update({name: _converting(filters[name], not_null) for name in _LENIENT_FILTERS})
        filters.update({name: _listing(filters[name]) for name in _LAZY_FILTERS})
        # The same record must always give the same Problem.
        del filters["random"]
        self.call_dict, self.call_namespace, self.call_range, self.call_salt = dict, Namespace, safe_range, _salt

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, _RECORD_VALUES) and not attribute.startswith("__"):
            return self.getitem(obj, attribute)
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, _RECORD_VALUES) and isinstance(argument, str):
            return (
                obj[argument] if isinstance(obj, dict) and argument in obj else self.undefined(obj=obj, name=argument)
            )
        return super().getitem(obj, argument)

    def _method(self, obj: Any, name: str) -> Any:
        return super().getattr(obj, name)

    def _join(self, values: Iterable[Any], d: str = "", attribute: str | int | None = None) -> str:
        return d.join(map(as_text, values if attribute is None else map(make_attrgetter(self, attribute), values)))


def adapt(tree: nodes.Template) -> set[str]:
    """Rewrite a parsed template for `RecordEnvironment`. Returns the names of the functions that it calls."""
    called = _separate_calls_from_fields(tree)
    _guard_conversions(tree)
    if len(tree.body) == 1 and isinstance(output := tree.body[0], nodes.Output):
        filled = [n for n, each in enumerate(output.nodes) if not _is_blank(each)]
        if len(filled) == 1 and not isinstance(output.nodes[filled[0]], nodes.TemplateData):
            output.nodes[filled[0]] = _through("_whole_file", output.nodes[filled[0]])
    tree.set_environment(tree.environment)  # type: ignore[arg-type]
    return called


def _separate_calls_from_fields(tree: nodes.Template) -> set[str]:
    """`range(3)` and `record.items()` are a function and a method. `range` and `record.items` are only ever fields."""
    own = {each.name for each in tree.find_all(nodes.Name) if each.ctx != "load"}
    own |= {each.name for each in tree.find_all(nodes.Macro)}
    called = set()
    for call in list(tree.find_all(nodes.Call)):
        callee = call.node
        if isinstance(callee, nodes.Name) and callee.name in _FUNCTIONS and callee.name not in own:
            called.add(callee.name)
            call.node = nodes.EnvironmentAttribute(f"call_{callee.name}", lineno=callee.lineno)
        elif isinstance(callee, nodes.Getattr):
            if callee.attr == "format":
                call.args = [_through("_not_null", each) for each in call.args]
                for keyword in call.kwargs:
                    keyword.value = _through("_not_null", keyword.value)
            call.node = _through("_method", callee.node, nodes.Const(callee.attr))
    if "self" not in own and tree.find(nodes.Block) is None:
        for name in tree.find_all(nodes.Name):
            # Jinja would take it for the template itself.
            name.name = "_self" if name.name == "self" else name.name
    return called


def _guard_conversions(tree: nodes.Template) -> None:
    """In `~` and `%`, Python would turn a null into "None" and an object into its repr."""
    for node in list(tree.find_all((nodes.Concat, nodes.Mod))):
        if isinstance(node, nodes.Concat):
            node.nodes = [_through("_text", each) for each in node.nodes]
        elif isinstance(node, nodes.Mod):
            node.right = _through("_to_format", node.right)


def _through(name: str, operand: nodes.Expr, *arguments: nodes.Expr) -> nodes.Expr:
    return nodes.Filter(operand, name, list(arguments), [], None, None, lineno=operand.lineno)


def _is_blank(node: nodes.Expr) -> bool:
    return isinstance(node, nodes.TemplateData) and node.data.isspace()


class _WithoutNulls(dict[str, Any]):
    def __getitem__(self, key: str) -> Any:
        return not_null(super().__getitem__(key))


def _to_format(value: Any) -> Any:
    """The right side of `%`. An object may have nulls, so long as the text names none of them."""
    return _WithoutNulls(value) if isinstance(value, dict) else not_null(value)


def _whole_file(value: Any) -> Any:
    if type(value) is bytes:
        raise WholeFile(value)
    return value


@pass_context
def _salt(context: Context) -> str:
    if not (salt := context.get(SALT)):
        raise RenderError("salt() is made from the slug, so problem.json cannot use it. Use it in the sealed file.")
    return str(salt)


def _converting(jinja_filter: Callable[..., Any], convert: Callable[[Any], Any]) -> Callable[..., Any]:
    # Some filters take Jinja's context before the value.
    at = int(hasattr(jinja_filter, "jinja_pass_arg"))

    @wraps(jinja_filter)
    def checked(*arguments: Any, **options: Any) -> Any:
        not_null(tuple(options.values()))
        return jinja_filter(*arguments[:at], convert(arguments[at]), *not_null(arguments[at + 1 :]), **options)

    return checked


def _listing(jinja_filter: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(jinja_filter)
    def listed(*arguments: Any, **options: Any) -> Any:
        result = jinja_filter(*arguments, **options)
        return list(result) if isinstance(result, Iterator) else result

    return listed
