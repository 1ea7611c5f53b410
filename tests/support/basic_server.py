"""A server with only the specification's three upload tools and their result shapes.

It is the MCP SDK's default server, so it answers with server-sent events and demands its session id back.
"""

import json
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.responses import Response

from tfp_cas.reconcile import Registry, TfpCasError

ID_LISTS = ("skill_version_ids", "verifier_contract_ids", "verifier_implementation_ids", "review_protocol_ids")


@dataclass
class BasicServer:
    store: Path
    url: str = ""
    archives: list[bytes] = field(default_factory=list)
    publications: int = 0
    # Run before each publication.
    interference: list = field(default_factory=list)
    # How many of the next calls that name a session are told that it has ended.
    lost_sessions: int = 0


def only(document, *keys):
    return {key: document[key] for key in keys if key in document}


def own_id(name):
    """The hosted service's hashes and ids are not ours."""
    return name[:4] + name[4:][::-1]


def tools_of(served):
    server, saved = MCPServer("basic", log_level="CRITICAL"), {}

    @server.tool()
    def request_authoring_upload(size_bytes: int, content_hash: str) -> str:
        upload_id = f"aup_{len(saved)}"
        saved[upload_id] = None
        url = served.url.replace("/mcp", f"/put/{upload_id}")
        return json.dumps({"upload_id": upload_id, "upload_url": url, "expires_at": "", "max_bytes": 64 << 20})

    @server.custom_route("/put/{upload_id}", ["PUT"])
    async def put(request):
        served.archives.append(await request.body())
        (served.store.parent / f"{request.path_params['upload_id']}.zip").write_bytes(served.archives[-1])
        return Response()

    @server.tool()
    def validate_authoring_upload(upload_id: str) -> str:
        with Registry.open(served.store) as registry:
            found = msgspec.to_builtins(registry.upload(served.store.parent / f"{upload_id}.zip"))
        saved[upload_id] = found["upload_id"]
        result = only(found, "valid", "errors", "notes", "plan", "images")
        result["plan_hash"] = found["plan_hash"] and own_id(found["plan_hash"])
        keys = ("stage_key", "image_ref", "fixture", "expected", "actual", "passed")
        result["conformance"] = [only(each, *keys) for each in found["conformance"]]
        if whole := found["reconciliation"]:
            keys = ("slug", "action", "problem_id", "current_revision_id", "next_revision_number", "reason")
            result["reconciliation"] = {
                "campaign": whole["campaign"] and only(whole["campaign"], "slug", "action", "campaign_id"),
                "problems": [only(each, *keys) for each in whole["problems"]],
                "counts": whole["counts"],
                "warnings": [only(each, "code", "slug", "of") for each in whole["warnings"]],
            }
        return json.dumps(result)

    @server.tool()
    def publish_authoring_upload(upload_id: str, plan_hash: str) -> str:
        if served.interference:
            served.interference.pop()()
        try:
            with Registry.open(served.store) as registry:
                done = msgspec.to_builtins(registry.apply(saved[upload_id], own_id(plan_hash)))
        except TfpCasError as error:
            raise ToolError(f"{error.code}: validate again") from None
        served.publications += 1
        keys = ("slug", "problem_id", "problem_revision_id", "revision_number", "visibility", "listed_in_explore")
        result = {"problems": [only(each, *keys) for each in reversed(done["problems"])], "counts": done["counts"]}
        result |= {key: [own_id(name) for name in done[key]] for key in ID_LISTS}
        if done["campaign"]:
            result["campaign_id"] = done["campaign_id"]
            result["campaign"] = only(done["campaign"], "visibility", "listed_in_explore")
        return json.dumps(result)

    return server


@contextmanager
def basic_server(store):
    served = BasicServer(store)
    tools = tools_of(served).streamable_http_app()

    async def application(scope, receive, send):
        if scope.get("method") == "POST" and b"mcp-session-id" in dict(scope["headers"]) and served.lost_sessions:
            served.lost_sessions -= 1
            return await Response(status_code=404)(scope, receive, send)
        return await tools(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listening:
        served.url = f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"
        server = uvicorn.Server(uvicorn.Config(application, log_config=None, ws="none", timeout_graceful_shutdown=2))
        thread = threading.Thread(target=server.run, args=([listening],))
        thread.start()
        try:
            yield served
        finally:
            server.should_exit = True
            thread.join(30)
