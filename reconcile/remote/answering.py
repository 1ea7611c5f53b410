"""A server's side of a remote call: check the arguments, run the Registry's method, and write its result as frames."""

from collections.abc import Callable, Generator, Iterator
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import msgspec

from ...cas.blob import CHUNK_BYTES
from ...cas.errors import TfpCasError, usage_error
from ..model.findings import quoted
from ..model.reports import Report
from ..state.session import Session
from .frames import BYTES, END, FILE, VALUE, frame, read_frames
from .methods import ARTIFACTS, CLIENTS_FOLDER, COMPILING, OFFERED, PARTS, Method, with_folder_named

_ARGUMENTS_MAX_BYTES = 1 << 20
_FILES_MAX_BYTES = 96 << 20
_PARTS_MAX_BYTES = 2 << 30
_ITEMS_MIN_BYTES = 256 << 10


def offered_method(registry_type: type, name: str) -> Method:
    if name not in OFFERED or not hasattr(registry_type, name):
        raise usage_error(f"This server offers no method {quoted(name)}. Use the version of tfp-cas that it runs.")
    return _method(getattr(registry_type, name))[0]


def admit(session: Session, registry_type: type, name: str) -> tuple[int, bool]:
    """The most bytes that this caller may send for this method, and whether it compiles or checks files."""
    method = offered_method(registry_type, name)
    if PARTS in method.signature.parameters:
        session.caller().require_author()
        return _PARTS_MAX_BYTES, True
    if method.takes_files:
        return _FILES_MAX_BYTES, True
    return _ARGUMENTS_MAX_BYTES, name in COMPILING


def answer(registry: object, name: str, body: IO[bytes]) -> Generator[bytes]:
    """The frames of the result. A refusal is raised, perhaps after some of them."""
    method = offered_method(type(registry), name)
    parts = (payload for _, payload in read_frames(body))
    try:
        given = msgspec.structs.asdict(_method(getattr(type(registry), name))[1].decode(next(parts, b"")))
    except (msgspec.DecodeError, RecursionError) as error:
        raise usage_error(f"The arguments of {name} cannot be used: {str(error)[:300]}.") from None
    arguments = {key: value for key, value in given.items() if value is not msgspec.UNSET}
    if ARTIFACTS in arguments:
        arguments[ARTIFACTS] = {role: _one_of(*each) for role, each in arguments[ARTIFACTS].items()}
    with TemporaryFile() if PARTS in method.signature.parameters else nullcontext() as file:
        if file:
            file.writelines(parts)
            arguments[PARTS] = file
        elif next(parts, None) is not None:
            raise usage_error(f"{name} takes nothing after its arguments.")
        if method.folder and method.folder in arguments:
            yield from _with_folder(getattr(registry, name), arguments, method.folder)
        else:
            yield from _result(getattr(registry, name)(**arguments))
    yield frame(END)


@cache
def _method(function: Callable[..., Any]) -> tuple[Method, msgspec.json.Decoder[Any]]:
    method = Method(function)
    return method, msgspec.json.Decoder(method.arguments_type())


def _one_of(content: object, sent_before: object) -> object:
    if (content is None) == (sent_before is None):
        raise usage_error("Give each artifact either its bytes or its id.")
    return content or sent_before


def _with_folder(method: Callable[..., Any], arguments: dict[str, Any], argument: str) -> Iterator[bytes]:
    """The method writes to a folder of the server's choosing, whose files go to the client before the report."""
    with TemporaryDirectory(prefix="tfp-cas-") as scratch:
        folder = Path(scratch, "files")
        try:
            report = method(**arguments | {argument: folder})
        except TfpCasError as error:
            raise TfpCasError(error.code, error.message.replace(f"{folder}/", ""), **error.details) from None
        for path in sorted(each for each in folder.rglob("*") if each.is_file()):
            yield frame(FILE, msgspec.json.encode([path.relative_to(folder).as_posix(), path.stat().st_mode & 0o777]))
            yield from _result(path.open("rb"))
    yield from _result(with_folder_named(report, str(folder), CLIENTS_FOLDER))


def _result(result: Any) -> Iterator[bytes]:
    if hasattr(result, "read"):
        with result:
            while chunk := result.read(CHUNK_BYTES):
                yield frame(BYTES, chunk)
    elif isinstance(result, Iterator):
        encoder, lines = msgspec.json.Encoder(), bytearray()
        for item in result:
            encoder.encode_into(item, lines, -1)
            lines += b"\n"
            if len(lines) >= _ITEMS_MIN_BYTES:
                yield frame(VALUE, bytes(lines))
                lines.clear()
        yield frame(VALUE, bytes(lines))
    else:
        if isinstance(result, Report):
            # Where the server keeps its files is not the caller's business.
            result.store = None
        yield frame(VALUE, msgspec.json.encode(result))
