"""Which of Registry's methods a server offers. Their arguments and results are read from their annotations."""

import ast
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache, reduce
from importlib import import_module
from operator import or_
from threading import Lock
from types import GenericAlias, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import msgspec

from ..model.answers import ArtifactBytes, ArtifactId

# A server answers no method but these. One that is given a path must have it under a name in `_SENT_AS`.
READING = frozenset(
    (
        *("show", "ls", "iter_problems", "slugs", "search", "log", "blame", "iter_operations", "status"),
        *("open_object", "where_used", "export", "diff", "diff_revisions", "uploads", "users", "identity"),
        *("cursor", "get_cursor", "cursors", "verifier_status", "verify", "iter_changes", "open_needed"),
        *("submission", "submissions", "awaiting_review", "leaderboard", "open_artifact"),
        *("proposals", "proposal", "diff_proposal"),
    )
)
CHANGING = frozenset(
    (
        *("draft", "upload", "validate", "apply", "remove_uploads", "revert", "ingest_rendered"),
        *("archive", "restore", "visibility", "unseal", "set_cursor", "remove_cursor"),
        *("grant", "revoke", "set_quota"),
        *("attempt", "submit", "withdraw", "nominate", "review", "rejudge"),
        *("propose", "propose_upload", "prepare_proposal", "accept", "decline", "withdraw_proposal", "yank"),
    )
)
OFFERED = READING | CHANGING
# These need no store, so a client runs them by itself.
STORELESS = frozenset(("init", "lint", "test", "diff_packages", "diff_git", "verifier_build"))

PACKAGE, ARTIFACTS, FOLDERS = "files", "artifacts", ("folder", "save_to")
# The argument that takes a file of any size, which follows the others.
PARTS = "parts"
# A client reads the files that these name and sends their bytes. For a folder to write, it says that it wants one.
_SENT_AS: dict[str, Any] = {
    PACKAGE: dict[str, bytes],
    ARTIFACTS: dict[str, tuple[ArtifactBytes | None, ArtifactId | None]],
    **dict.fromkeys(FOLDERS, bool),
}
_PACKAGE_SENT_AS: dict[str, Any] = {
    # A client's `draft` goes in shards. Only a page with no file, which moves a cursor, comes this way.
    "draft": Annotated[dict[str, bytes], msgspec.Meta(max_length=0)],
    # A served store takes this for "SLUG[@N]", and never for a folder.
    "verify": str,
}
# These belong to one process: its caches, its callbacks, and the shards that a server's own tools handle.
NOT_SENT = frozenset(("kept", "terms", "on_shard", "lazy_plan", "fresh"))
# What a report calls the folder that was written, until the client gives it the user's name for it.
CLIENTS_FOLDER = "\0folder"


def with_folder_named(report: Any, old: str, new: str) -> Any:
    fields = (field for field, value in msgspec.structs.asdict(report).items() if value == old)
    return msgspec.structs.replace(report, **dict.fromkeys(fields, new))


class Method:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.name, self._function = function.__name__, function
        self.signature = inspect.signature(function)
        # The argument that names a folder for the method to write, if it has one.
        self.folder = next((each for each in FOLDERS if each in self.signature.parameters), None)
        self.takes_files = not self.signature.parameters.keys().isdisjoint((PACKAGE, ARTIFACTS, PARTS))

    @property
    def result_type(self) -> Any:
        return self._resolved(self.signature.return_annotation)

    def arguments_type(self) -> Any:
        """A Struct of the arguments as they are sent. No type that holds a path can be decoded."""
        fields = []
        for name, each in list(self.signature.parameters.items())[1:]:
            if name not in (*NOT_SENT, PARTS):
                sent_as = (name == PACKAGE and _PACKAGE_SENT_AS.get(self.name)) or _SENT_AS.get(name)
                default = msgspec.NODEFAULT if each.default is each.empty else msgspec.UNSET
                fields.append((name, sent_as or _as_sent(self._resolved(each.annotation)), default))
        return msgspec.defstruct(self.name, fields, kw_only=True, forbid_unknown_fields=True)

    def _resolved(self, annotation: Any) -> Any:
        if not isinstance(annotation, str):
            return annotation
        with _PARSING:
            imports = _imports_of(self._function.__module__)
        return eval(annotation, self._function.__globals__, imports)


def _as_sent(hint: Any) -> Any:
    """In JSON any iterable is a list, and a time is text. msgspec takes no union of two kinds of text."""
    if get_origin(hint) is Iterable:
        return GenericAlias(list, get_args(hint))
    if get_origin(hint) not in (Union, UnionType):
        return hint
    members = [each for each in get_args(hint) if each is not datetime or str not in get_args(hint)]
    return reduce(or_, map(_as_sent, members))


class _Imports(Mapping[str, Any]):
    """The names that a module imports only for its annotations, each imported when it is asked for."""

    def __init__(self, module: str) -> None:
        self._package = sys.modules[module].__package__
        statements = ast.walk(ast.parse(inspect.getsource(sys.modules[module])))
        self._places = {
            each.asname or each.name: ("." * statement.level + (statement.module or ""), each.name)
            for statement in statements
            if isinstance(statement, ast.ImportFrom)
            for each in statement.names
        }

    def __getitem__(self, name: str) -> Any:
        module, attribute = self._places[name]
        return getattr(import_module(module, self._package), attribute)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


_imports_of = cache(_Imports)
# In Python 3.11, `ast.parse` can raise SystemError when two threads are in it at once.
_PARSING = Lock()
