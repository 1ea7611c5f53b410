"""Stand-ins for Docker and for a registry's front, and a real registry, all on this machine."""

import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from .machine import program

_RECORDER = """\
import json, pathlib, sys, time
here, arguments = pathlib.Path(sys.argv[0]), sys.argv[1:]
with here.with_suffix(".calls").open("a") as calls:
    print(json.dumps({"arguments": arguments, "stdin": sys.stdin.read()}), file=calls)
replies = json.loads(here.with_suffix(".replies").read_text())
reply = next((each for start, each in replies.items() if " ".join(arguments).startswith(start)), {})
if "metadata" in reply:
    pathlib.Path(arguments[arguments.index("--metadata-file") + 1]).write_text(json.dumps(reply["metadata"]))
if "result" in reply:
    output = next(each for each in arguments if each.endswith(":/output")).removeprefix("--volume=")
    pathlib.Path(output.removesuffix(":/output"), "result.json").write_text(json.dumps(reply["result"]))
time.sleep(reply.get("sleep", 0))
print(reply.get("stdout", ""), end="")
print(reply.get("stderr", ""), end="", file=sys.stderr)
sys.exit(reply.get("status", 0))
"""


def only_programs(monkeypatch, folder, *names):
    """Leave just these on the PATH, so that no test reaches the machine's own container engine."""
    folder.mkdir()
    for name in names:
        (folder / name).symlink_to(program(name, {"bwrap": "bubblewrap"}.get(name)))
    monkeypatch.setenv("PATH", str(folder))
    return folder


class Recorder:
    """A program that records its calls. Its replies are keyed by how the arguments start."""

    def __init__(self, folder, name, replies):
        self._file = folder / name
        self._file.write_text(f"#!{sys.executable} -S\n{_RECORDER}")
        self._file.chmod(0o755)
        self._file.with_suffix(".replies").write_text(json.dumps(replies))
        self._file.with_suffix(".calls").write_text("")

    @property
    def calls(self):
        return [json.loads(line) for line in self._file.with_suffix(".calls").read_text().splitlines()]

    @property
    def commands(self):
        return [" ".join(call["arguments"]) for call in self.calls]


@contextmanager
def serving(answer):
    """`answer(request)` gives a status, headers and a body. Gives the server's host and port."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self)
            self.send_response(status)
            for name, value in (headers | {"Content-Length": str(len(body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def real_registry(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    storage = {"filesystem": {"rootdirectory": str(folder / "registry")}}
    settings = {"version": "0.1", "storage": storage, "http": {"addr": f"127.0.0.1:{port}"}}
    (folder / "registry.yml").write_text(json.dumps(settings))
    command = [program("docker-registry"), "serve", folder / "registry.yml"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("listening on" in line for line in server.stderr), "the registry did not start"
            threading.Thread(target=server.stderr.read, daemon=True).start()
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()
            server.wait()


def push_shell_image(folder, repository, shell_script):
    """Build an image of busybox and a script, and give its reference by digest."""
    root, image = folder / "root", f"{folder / 'layout'}:built"
    (root / "usr/bin").mkdir(parents=True)
    (root / "bin").symlink_to("/usr/bin")
    with open(program("busybox", "busybox-static"), "rb") as busybox:
        (root / "usr/bin/sh").write_bytes(busybox.read())
    (root / "usr/bin/sh").chmod(0o755)
    (root / "check.sh").write_text(shell_script)
    umoci, skopeo = program("umoci"), program("skopeo")
    settings = ["--config.entrypoint=/bin/sh", "--config.cmd=/check.sh", "--config.env=GREETING=from the image"]
    for command in (
        [umoci, "init", "--layout", folder / "layout"],
        [umoci, "new", "--image", image],
        [umoci, "insert", "--rootless", "--image", image, root, "/"],
        [umoci, "config", "--image", image, *settings],
        [
            skopeo,
            "copy",
            "--dest-tls-verify=false",
            "--digestfile",
            folder / "digest",
            f"oci:{image}",
            f"docker://{repository}",
        ],
    ):
        subprocess.run(command, check=True, capture_output=True, timeout=120)
    return f"{repository}@{(folder / 'digest').read_text().strip()}"
