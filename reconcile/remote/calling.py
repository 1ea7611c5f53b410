"""A client's side of a remote call: send a method's arguments, with the files that they name, and read its result."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, get_args, get_origin

import msgspec

from ...cas.blob import CHUNK_BYTES
from ...cas.errors import TfpCasError, usage_error
from ...cas.staging import staged_folder
from ..model.answers import ArtifactBytes, ArtifactId
from ..model.findings import quoted
from ..model.paths import typed_path
from ..state.session import Session
from .frames import BYTES, END, FILE, VALUE, Frame, Garbled, frame
from .methods import ARTIFACTS, CLIENTS_FOLDER, NOT_SENT, PACKAGE, PARTS, Method, with_folder_named

_IN_MEMORY_BYTES = 8 << 20

Post = Callable[[IO[bytes]], Iterator[Frame]]


def call(post: Post, session: Session, method: Method, arguments: dict[str, Any]) -> Any:
    """`session` has no store, and is for compiling a package."""
    defaults = {name: each.default for name, each in method.signature.parameters.items()}
    sent = {name: value for name, value in arguments.items() if name not in NOT_SENT and value is not defaults[name]}
    if arguments.get("terms"):
        raise usage_error("A connection takes no shard's terms. Use `draft`, which sends the shards itself.")
    parts, folder = sent.pop(PARTS, None), sent.get(method.folder or "")
    if PACKAGE in sent and method.name != "verify":
        sent[PACKAGE] = _package_files(session, sent[PACKAGE], None if sent.get("absent") else sent.get("select"))
    if ARTIFACTS in sent:
        sent[ARTIFACTS] = {role: _artifact(role, each) for role, each in sent[ARTIFACTS].items()}
    if folder is None:
        return _result(_answer(post, sent, parts), method.result_type)
    with staged_folder(typed_path(folder)) as staging:
        frames = _answer(post, sent | {method.folder or "": True}, parts)
        report = _result(_save_files(frames, staging), method.result_type)
    return with_folder_named(report, CLIENTS_FOLDER, os.fspath(folder).encode(errors="backslashreplace").decode())


def _answer(post: Post, arguments: dict[str, Any], parts: IO[bytes] | None) -> Iterator[Frame]:
    try:
        # msgspec would write a NaN as null.
        text = json.dumps(msgspec.to_builtins(arguments, enc_hook=list), allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise usage_error(f"A server takes only arguments that JSON can hold: {error}.") from None
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as body:
        body.write(frame(VALUE, text.encode()))
        while parts and (chunk := parts.read(CHUNK_BYTES)):
            body.write(frame(BYTES, chunk))
        body.write(frame(END))
        yield from post(body)


def _package_files(session: Session, source: Any, select: Any) -> dict[str, bytes]:
    """Only the files that would be published leave this machine."""
    from ..publish.drafting import checked_package, is_empty_page

    if is_empty_page(source):
        return {}
    from ..decide.preparation import PlanOptions
    from ..package.limits import ARCHIVE_MAX_BYTES, mebibytes
    from ..shards.zipping import bytes_of

    package = checked_package(session, source, None, PlanOptions(select))
    if sum(blob.size for blob in package.files.values()) > ARCHIVE_MAX_BYTES:
        cure = "Use `draft --remote`, which sends shards, or take a part with --select."
        raise usage_error(f"This command sends at most {mebibytes(ARCHIVE_MAX_BYTES)} of files to a server. {cure}")
    return {path: bytes_of(package.tree, blob) for path, blob in package.files.items()}


def _artifact(role: str, source: Any) -> tuple[ArtifactBytes | None, ArtifactId | None]:
    if isinstance(source, ArtifactId):
        return None, source
    if isinstance(source, ArtifactBytes):
        return source, None
    from ..checkers.submission import read_artifact
    from ..package.limits import ARCHIVE_MAX_BYTES, mebibytes

    file = read_artifact(role, source)
    if file.blob.size > ARCHIVE_MAX_BYTES:
        raise usage_error(f"{quoted(file.filename)} is past the {mebibytes(ARCHIVE_MAX_BYTES)} that a server takes.")
    return ArtifactBytes(file.filename, Path(source).read_bytes()), None


def _result(frames: Iterator[Frame], result_type: Any) -> Any:
    origin = get_origin(result_type)
    if origin is Iterator:
        # A refusal is raised by the call, as it is on a store, and not by the first item.
        first = list(islice(frames, 1))
        return _items(chain(first, frames), msgspec.json.Decoder(*get_args(result_type)))
    if origin is IO:
        with ExitStack() as on_failure:
            stream = on_failure.enter_context(SpooledTemporaryFile(_IN_MEMORY_BYTES))
            stream.writelines(payload for _, payload in frames)
            stream.seek(0)
            on_failure.pop_all()
        return stream
    with _readable():
        return msgspec.json.decode(b"".join(payload for _, payload in frames), type=result_type)


def _items(frames: Iterator[Frame], decoder: msgspec.json.Decoder[Any]) -> Iterator[Any]:
    for _, payload in frames:
        with _readable():
            items = decoder.decode_lines(payload)
        yield from items


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, RecursionError) as error:
        cure = "Install the version of tfp-cas that it runs."
        raise TfpCasError("io_error", f"The server's answer cannot be read ({str(error)[:200]}). {cure}") from None


def _save_files(frames: Iterator[Frame], folder: Path) -> Iterator[Frame]:
    """Write the files among the frames, and pass on the rest."""
    from ..package.file_tree import is_relative_path

    with ExitStack() as opened:
        file: IO[bytes] | None = None
        for kind, payload in frames:
            if kind == FILE:
                opened.close()
                with _readable():
                    path, mode = msgspec.json.decode(payload, type=tuple[str, int])
                if not is_relative_path(path) or path.startswith("."):
                    raise Garbled("names a file outside its folder")
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                # Only two things carry over: that a file is a script, and that it is sealed.
                mode = (0o777 if mode & 0o100 else 0o666) & (0o777 if mode & 0o044 else 0o700)
                file = opened.enter_context(
                    open(os.open(folder / path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb")
                )
            elif kind == BYTES and file:
                file.write(payload)
            else:
                yield kind, payload
