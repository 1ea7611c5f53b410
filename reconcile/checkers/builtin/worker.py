"""The process that builtins run in. It ends itself at a deadline, so it cannot outlive a parent that was killed."""

import faulthandler
import gc
import signal
import sys
from collections.abc import Callable

import msgspec

from ...model.run_result import RunResult, fault, limit_reached
from .messages import Check, Match


def _json_schema(schema: bytes, document: bytes) -> RunResult:
    from .json_schema import check_document

    return check_document(schema, document)


def _sat(instance: bytes, assignment: bytes) -> RunResult:
    from .sat import check_assignment

    return check_assignment(instance, assignment)


_CHECKS: dict[str, Callable[[bytes, bytes], RunResult]] = {
    "tfp-builtin/json-schema-check:1": _json_schema,
    "tfp-builtin/sat-assignment-check:1": _sat,
}


def _answer(request: Check | Match, memory_mb: int) -> RunResult:
    try:
        if isinstance(request, Check):
            return _CHECKS[request.builtin](request.reference.read(), request.artifact.read())
        from .json_schema import check_evidence

        return check_evidence(request.schema.encode(), request.evidence)
    except MemoryError:
        return limit_reached(f"{memory_mb} MB of memory")
    except RecursionError:
        return limit_reached("nesting")
    except Exception as error:
        # A schema can be malformed in ways that its meta-schema allows, such as an $id that is no URL.
        return fault("The builtin could not make sense of its inputs.", repr(error)[:200])


def _serve(memory_mb: int) -> None:
    # Python's own handler would wait for a pattern to finish.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A large document is millions of objects and no cycles.
    gc.set_threshold(200_000)
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if hard == resource.RLIM_INFINITY or hard > memory_mb << 20:
            resource.setrlimit(resource.RLIMIT_DATA, (memory_mb << 20, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    decoder: msgspec.json.Decoder[Check | Match] = msgspec.json.Decoder(Check | Match)
    for line in sys.stdin.buffer:
        request = decoder.decode(line)
        # This watchdog is a thread in C, so it fires even while a pattern holds the interpreter's lock.
        faulthandler.dump_traceback_later(request.seconds, exit=True)
        result = _answer(request, memory_mb)
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.buffer.write(msgspec.json.encode(result) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
