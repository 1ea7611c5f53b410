"""Which of Registry's methods a server offers. Their arguments and results are read from their annotations."""

import inspect
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import reduce
from importlib import import_module
from operator import or_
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
# These compile or check files that the server has already, so they take their turns as the calls that send files do.
COMPILING = frozenset(
    (
        "validate",
        "apply",
        "revert",
        "review",
        "rejudge",
        "propose_upload",
        "prepare_proposal",
        "diff_proposal",
        "accept",
    )
)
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
# Where to find the types in those methods' annotations that are not public names of `tfp_cas.reconcile`.
_PRIVATE_TYPES = {
    "Changes": "..mirror.messages",
    "CloneState": "..model.clone_records",
    "IngestAnswer": "..ingest.remote_messages",
    "IngestCall": "..ingest.remote_messages",
    "Moment": "..history.moments",
}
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
        """The text is from Registry's own source, and is read as `typing.get_type_hints` would read it."""
        return eval(annotation, self._function.__globals__, _Types()) if isinstance(annotation, str) else annotation


def _as_sent(hint: Any) -> Any:
    """In JSON any iterable is a list, and a time is text. msgspec takes no union of two kinds of text."""
    if get_origin(hint) is Iterable:
        return GenericAlias(list, get_args(hint))
    if get_origin(hint) not in (Union, UnionType):
        return hint
    members = [each for each in get_args(hint) if each is not datetime or str not in get_args(hint)]
    return reduce(or_, map(_as_sent, members))


class _Types(dict[str, Any]):
    """The types that Registry's annotations name. To start quickly, it imports them only for a type checker."""

    def __missing__(self, name: str) -> Any:
        try:
            return getattr(import_module(_PRIVATE_TYPES.get(name, ".."), __package__), name)
        except AttributeError:
            raise KeyError(name) from None
