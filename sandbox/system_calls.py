"""A seccomp filter that refuses the ways of holding memory that `resources` cannot measure."""

import ctypes
import errno
import mmap
import socket
from functools import cache
from tempfile import TemporaryFile

from ..cas.errors import TfpCasError

# From seccomp.h.
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000
_NOT_EQUAL, _MASKED_EQUAL = 1, 7
# From Linux's headers.
_CLONE_FILES, _CLONE_THREAD, _PR_SET_DUMPABLE = 0x400, 0x10000, 4
_F_OFD_SETLK, _F_OFD_SETLKW, _F_SETPIPE_SZ = 37, 38, 1031

# These fail as on a kernel that lacks them, so that libraries turn to files and ordinary calls.
_ABSENT = (
    # Memory that belongs to no process and to no folder.
    *("memfd_create", "memfd_secret", "shmget", "msgget", "semget", "mq_open", "add_key", "request_key", "keyctl"),
    # Queues and tables in the kernel.
    *("io_uring_setup", "io_setup", "bpf", "perf_event_open", "userfaultfd", "landlock_create_ruleset"),
    *("inotify_init", "inotify_init1", "fanotify_init"),
    # A pipe can keep pages that their owner has freed.
    *("vmsplice", "splice", "sendfile"),
    # A thread could get open files that its process does not list. A filter cannot read the flags of clone3.
    *("unshare", "close_range", "clone3"),
)


class _Condition(ctypes.Structure):
    """libseccomp's `scmp_arg_cmp`: a test of one argument of a system call."""

    _fields_ = [("argument", ctypes.c_uint), ("test", ctypes.c_int), ("a", ctypes.c_uint64), ("b", ctypes.c_uint64)]


def _has(argument: int, value: int, mask: int = 0xFFFFFFFF) -> _Condition:
    """The kernel reads only the low half of an `int` argument, so the default mask leaves out the rest."""
    return _Condition(argument, _MASKED_EQUAL, mask, value)


def _rules() -> list[tuple[str, int, list[_Condition]]]:
    """Each call with the error number that it gets if all the conditions hold. 0 does nothing and reports success."""
    shared, not_unix = mmap.MAP_SHARED | mmap.MAP_ANONYMOUS, _Condition(0, _NOT_EQUAL, socket.AF_UNIX, 0)
    return [
        *((name, errno.ENOSYS, []) for name in _ABSENT),
        ("mmap", errno.EPERM, [_has(3, shared, shared)]),
        ("clone", errno.EPERM, [_has(0, _CLONE_THREAD, _CLONE_THREAD | _CLONE_FILES)]),
        # Pipes and sockets are counted at their usual size, so they must keep it.
        ("socket", errno.EAFNOSUPPORT, [not_unix]),
        ("socketpair", errno.EAFNOSUPPORT, [not_unix]),
        ("setsockopt", 0, [_has(1, socket.SOL_SOCKET), _has(2, socket.SO_SNDBUF)]),
        ("fcntl", errno.EPERM, [_has(1, _F_SETPIPE_SZ)]),
        # Unlike the usual locks, these can outlive every descriptor that would list them.
        *(("fcntl", errno.EINVAL, [_has(1, command)]) for command in (_F_OFD_SETLK, _F_OFD_SETLKW)),
        # This would hide a process's entries in /proc.
        ("prctl", 0, [_has(0, _PR_SET_DUMPABLE)]),
    ]


@cache
def system_call_filter() -> bytes:
    """The filter, compiled for bubblewrap's --seccomp. A program for another architecture is killed."""
    try:
        library = ctypes.CDLL("libseccomp.so.2")
    except OSError:
        raise _no_filter("it is not installed") from None
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(_ALLOW))
    try:
        for name, error, conditions in _rules():
            number = library.seccomp_syscall_resolve_name(name.encode())
            array = (_Condition * len(conditions))(*conditions)
            if library.seccomp_rule_add_array(context, _FAIL_WITH | error, number, len(array), array):
                raise _no_filter(f"it cannot filter {name}")
        with TemporaryFile() as compiled:
            if library.seccomp_export_bpf(context, compiled.fileno()):
                raise _no_filter("it could not write the filter")
            compiled.seek(0)
            return compiled.read()
    finally:
        library.seccomp_release(context)


def _no_filter(cause: str) -> TfpCasError:
    cure = "Install version 2.5.2 or later (`apt-get install libseccomp2`)."
    return TfpCasError("io_error", f"The sandbox needs libseccomp to limit a checker's memory, and {cause}. {cure}")
