"""A real server on a free loopback port, and a plain way to call it."""

import http.client
import io
import json
import os
import subprocess
import zipfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urlsplit

from support.packages import address, campaign, problem
from support.running import TFP_CAS
from tfp_cas.reconcile import Registry

MCP_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def numbered(count, slug="maths", files=None):
    return campaign(*(problem(f"{slug}-{number:04d}") for number in range(count)), slug=slug, files=files)


def zip_of(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in files.items():
            archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def with_token(token):
    return os.environ | {"TFP_CAS_TOKEN": token}


def request(method, url, body=None, headers=None):
    """The status and the body."""
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
        connection.request(method, f"{parts.path}?{parts.query}".rstrip("?"), body, headers or {})
        response = connection.getresponse()
        return response.status, response.read()


@dataclass
class Client:
    url: str
    token: str

    def post(self, method, params=None, headers=None):
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}})
        return request(
            "POST", self.url, body, MCP_HEADERS | {"Authorization": f"Bearer {self.token}"} | (headers or {})
        )

    def call(self, tool, error=None, **arguments):
        """The tool's document. `error` is the code that it must be refused with."""
        status, body = self.post("tools/call", {"name": tool, "arguments": arguments})
        assert status == 200, body
        result = json.loads(body)["result"]
        document = json.loads(result["content"][0]["text"])
        assert (document["error"]["code"] if result["isError"] else None) == error, document
        return document

    def ticket(self, archive):
        return self.call("request_authoring_upload", size_bytes=len(archive), content_hash=address(archive))

    def upload(self, files):
        ticket = self.ticket(archive := zip_of(files))
        assert request("PUT", ticket["upload_url"], archive)[0] == 200
        return ticket["upload_id"]

    def validate(self, files):
        return self.call("validate_authoring_upload", upload_id=self.upload(files))

    def publish(self, validated, **arguments):
        named = {name: validated[name] for name in ("upload_id", "plan_hash")}
        return self.call("publish_authoring_upload", **named, **arguments)


@dataclass
class Server:
    process: subprocess.Popen
    store: Path | str
    url: str
    log: Path

    @property
    def port(self):
        return urlsplit(self.url).port

    @property
    def base(self):
        return self.url.removesuffix("/mcp")

    def client(self, name, *abilities):
        with Registry.open(self.store) as registry:
            for ability in abilities:
                registry.grant(name, ability)
            return Client(self.url, registry.issue_token(name).token)


@contextmanager
def serving(store, *options, port=0, program=TFP_CAS, env=None):
    """Checks at the end that the server stopped cleanly, and logged no traceback."""
    command = [*program, "serve", "--json", "--store", store, "--port", port, *options]
    with NamedTemporaryFile("a+") as log:
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=log, env=env) as process:
            try:
                yield Server(process, store, json.loads(process.stdout.readline())["url"], Path(log.name))
            finally:
                was_running = process.poll() is None
                process.terminate()
        log.seek(0)
        assert "Traceback" not in (logged := log.read()), logged
        assert process.returncode == 0 or not was_running, logged
