"""Turn a typed function into an MCP tool, as `command` turns one into a command."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar

import msgspec
from mcp import types
from msgspec import Struct

from ..reconcile import KeptPackages, Registry, TfpCasError
from .site import Site

Effect = Literal["reads", "adds", "changes"]
Function = TypeVar("Function", bound=Callable[..., Any])


class Call(Struct):
    """Over stdio there is no `site`. Over HTTP, `base_url` is the server as this caller reached it."""

    registry: Registry
    kept: KeptPackages
    site: Site | None = None
    base_url: str = ""


class Tool:
    def __init__(self, function: Callable[..., Any], effect: Effect, compiles: bool) -> None:
        self.name, self.compiles, self._function = function.__name__, compiles, function
        fields = [
            (each.name, each.annotation, msgspec.NODEFAULT if each.default is each.empty else each.default)
            for each in list(inspect.signature(function).parameters.values())[1:]
        ]
        self._arguments = msgspec.defstruct(self.name, fields, forbid_unknown_fields=True)
        definitions = msgspec.json.schema(self._arguments)["$defs"]
        schema = definitions.pop(self.name)
        self.listing = types.Tool(
            name=self.name,
            description=inspect.getdoc(function),
            input_schema=schema | {"$defs": definitions} if definitions else schema,
            annotations=types.ToolAnnotations(
                read_only_hint=effect == "reads", destructive_hint=effect == "changes", open_world_hint=False
            ),
        )

    def run(self, call: Call, arguments: Mapping[str, Any]) -> Any:
        try:
            checked = msgspec.convert(arguments, self._arguments)
        except msgspec.ValidationError as error:
            takes = ", ".join(self._arguments.__struct_fields__) or "no arguments"
            raise TfpCasError("usage", f"{str(error)[:300]}. {self.name} takes {takes}.") from None
        return self._function(call, **msgspec.structs.asdict(checked))


class Tools(list[Tool]):
    def add(self, effect: Effect, *, compiles: bool = False) -> Callable[[Function], Function]:
        """The function takes a Call and then its own arguments. Its docstring is what an agent is told."""

        def register(function: Function) -> Function:
            self.append(Tool(function, effect, compiles))
            return function

        return register
