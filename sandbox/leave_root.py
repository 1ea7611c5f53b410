"""A program that root runs in order to start bubblewrap as another user, since Linux never limits root's processes.

    python leave_root.py SOURCE... -- BWRAP ARGUMENT...

That user may be unable to reach the files that the sandbox needs, such as a Python in /root. So each SOURCE is first
mounted at `staged(its position)`, where only this process and its children see it.
"""

import ctypes
import os
import sys

# Debian reserves this id and systemd leaves it unused. `nobody` would let other services read a checker's inputs.
SANDBOX_USER = 65530
_STAGE = "/dev/shm"
_EVERY_ID = "0 0 4294967295"
_CLONE_NEWNS, _CLONE_NEWUSER, _MS_BIND, _MS_REC = 0x20000, 0x10000000, 0x1000, 0x4000


def is_root() -> bool:
    """Whether this is the machine's own root. A rootless container's is an ordinary user to the kernel."""
    with open("/proc/self/uid_map") as ids:
        return os.getuid() == 0 and ids.read().split()[:2] == ["0", "0"]


def staged(position: int) -> str:
    return f"{_STAGE}/{position}"


def _call(name: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        raise OSError(f"{name}: {os.strerror(ctypes.get_errno())}")


def _enter_namespaces() -> None:
    """Root owns the new user namespace, so it can watch and limit the sandbox even where it lacks capabilities."""
    process, (wait_end, go) = os.getpid(), os.pipe()
    # Only a process that stays outside may map ids other than its own.
    if (mapper := os.fork()) == 0:
        os.close(go)
        if os.read(wait_end, 1):
            for name in ("uid_map", "gid_map"):
                with open(f"/proc/{process}/{name}", "w") as ids:
                    ids.write(_EVERY_ID)
        os._exit(0)
    _call("unshare", _CLONE_NEWUSER | _CLONE_NEWNS)
    os.write(go, b"1")
    if os.waitpid(mapper, 0)[1]:
        raise OSError("the ids could not be mapped")


def _stage(sources: list[str]) -> None:
    # They are opened first, since the stage may cover them.
    opened = [os.open(each, os.O_PATH) for each in sources]
    _call("mount", b"tmpfs", _STAGE.encode(), b"tmpfs", ctypes.c_ulong(0), b"mode=755")
    for position, descriptor in enumerate(opened):
        source, target = f"/proc/self/fd/{descriptor}", staged(position)
        (os.mkdir if os.path.isdir(source) else os.mknod)(target)
        _call("mount", source.encode(), target.encode(), None, ctypes.c_ulong(_MS_BIND | _MS_REC), None)


def _main(arguments: list[str]) -> None:
    divider = arguments.index("--")
    command = arguments[divider + 1 :]
    program = os.open(command[0], os.O_PATH)
    _enter_namespaces()
    _stage(arguments[:divider])
    os.chdir("/")
    os.setgroups([])
    os.setgid(SANDBOX_USER)
    os.setuid(SANDBOX_USER)
    os.execve(program, command, {})


if __name__ == "__main__":
    try:
        _main(sys.argv[1:])
    except OSError as error:
        sys.exit(f"Root could not change to user {SANDBOX_USER}: {error}. Run tfp-cas as an ordinary user.")
