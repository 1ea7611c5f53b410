"""Use each command once, on a new store in the current folder, and print each one's seconds as JSON.

tour.py cli|api|mcp PACKAGE RECORDS TEMPLATE
"""

import asyncio
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import msgspec
from mcp import Client, StdioServerParameters

from tfp_cas.reconcile import Registry

way, package, records, template = sys.argv[1:]
TFP_CAS, SLUG = str(Path(sys.executable).with_name("tfp-cas")), "p-0000000"
results: dict[str, Any] = {}

# A name, the command's arguments, the same through the API, and the same as an MCP tool if there is one.
Step = tuple[str, list[str], Callable[[Registry], object], tuple[str, dict[str, object]] | None]


def warm_the_page_cache() -> None:
    subprocess.run([TFP_CAS, "lint", package], capture_output=True, check=True)


def commit() -> None:
    """To a repository outside the package, which other benchmarks read."""
    git = ["git", "--git-dir=commits", f"--work-tree={package}", "-c", "user.name=Bench", "-c", "user.email=b@invalid"]
    for arguments in (["add", "--all"], ["-c", "gc.auto=0", "commit", "--quiet", "--message=Edit"]):
        subprocess.run([*git, *arguments], check=True)


def history() -> Iterator[Step]:
    """After the root edit has been published, which revised every Problem."""
    yield "log, the latest operation", ["log", "--limit", "1"], lambda r: r.log(limit=1), ("get_history", {"limit": 1})
    edit = results["log, the latest operation"]["operations"][0]["id"]
    yield "log --operation", ["log", "--operation", str(edit)], lambda r: r.log(operation=edit), None
    yield "blame", ["blame", SLUG], lambda r: r.blame(SLUG), None
    for name in ("search, the first", "search"):
        yield name, ["search", SLUG], lambda r: r.search(SLUG), None
    yield "show --at", ["show", SLUG, "--at", "1"], lambda r: r.show(SLUG, at=1), None
    yield "ls --at", ["ls", "--at", "1"], lambda r: r.ls(at=1), None
    shutil.rmtree("exported", ignore_errors=True)
    yield "export --at", ["export", "exported", "--at", "1"], lambda r: r.export("exported", at=1), None
    yield "diff --absent", ["diff", package, "--absent"], lambda r: r.diff(package, absent=True), None
    both = "HEAD~1..HEAD"
    yield "diff --git, root edit", ["diff", "commits", "--git", both], lambda r: r.diff_git("commits", both), None
    yield "revert --operation", ["revert", "--operation", str(edit)], lambda r: r.revert(operation=edit), None
    yield "revert, one Problem", ["revert", f"{SLUG}@2"], lambda r: r.revert(f"{SLUG}@2"), None


def steps() -> Iterator[Step]:
    at = {"path": package}
    warm_the_page_cache()
    yield "lint", ["lint", package], lambda r: r.lint(package), ("lint_package", at)
    yield "draft, all new", ["draft", package], lambda r: r.draft(package), ("draft_package", at)
    yield "diff, uncached", ["diff", package], lambda r: r.diff(package), ("diff_package", at)
    yield "diff, cached", ["diff", package], lambda r: r.diff(package), ("diff_package", at)
    yield "draft, all noops", ["draft", package], lambda r: r.draft(package), ("draft_package", at)
    yield "show", ["show", SLUG], lambda r: r.show(SLUG), ("get_problem", {"slug": SLUG})
    address = results["show"]["statement_hash"]
    yield "cat", ["cat", address], lambda r: r.cat(address), None
    yield "log", ["log", SLUG], lambda r: r.log(SLUG), ("get_history", {"slug": SLUG})
    yield "ls, a page", ["ls", "--limit", "100"], lambda r: r.ls(limit=100), ("list_problems", {})
    yield "ls", ["ls"], lambda r: r.ls(), None
    yield "status", ["status"], lambda r: r.status(), None
    yield "where-used", ["where-used", address], lambda r: r.where_used(address), None
    yield "export", ["export", "exported"], lambda r: r.export("exported"), None
    yield "fork", ["fork", "forked"], lambda r: r.fork("forked"), None
    yield "fsck", ["fsck"], lambda r: r.fsck(), None

    skill = Path(package, "skills/work/SKILL.md")
    shutil.rmtree("commits", ignore_errors=True)
    subprocess.run(["git", "init", "--quiet", "--bare", "commits"], check=True)
    commit()
    skill.write_text(f"{skill.read_text()}Edited at {time.time()}.\n")
    commit()
    warm_the_page_cache()
    yield "diff, root edit", ["diff", package], lambda r: r.diff(package), ("diff_package", at)
    yield "upload, root edit", ["upload", package], lambda r: r.upload(package), ("upload_package", at)
    upload, plan = (results["upload, root edit"][key] for key in ("upload_id", "plan_hash"))
    tool = ("validate_authoring_upload", {"upload_id": upload, "include_plan": False})
    yield "validate", ["validate", upload], lambda r: r.validate(upload), tool
    tool = ("publish_authoring_upload", {"upload_id": upload, "plan_hash": plan})
    yield "apply, root edit", ["apply", upload, "--plan-hash", plan], lambda r: r.apply(upload, plan), tool
    yield from history()
    yield "gc", ["gc"], lambda r: r.gc(), None
    tool = ("set_work_visibility", {"slug": SLUG, "visibility": "private"})
    yield "visibility", ["visibility", SLUG, "private"], lambda r: r.visibility(SLUG, "private"), tool
    tool = ("set_cursor", {"name": "c", "expected": None, "to": 1})
    yield "cursor set", ["cursor", "set", "c", "1"], lambda r: r.set_cursor("c", 1), tool
    archive = ["archive", "corpus", "--campaign"]
    yield "archive", archive, lambda r: r.archive("corpus", campaign=True), ("archive_campaign", {"slug": "corpus"})
    yield "ingest", ["ingest", records, "--campaign", template], lambda r: r.ingest(records, template), None


async def tour(stack: AsyncExitStack) -> dict[str, float]:
    registry, seconds = stack.enter_context(Registry.open("store")), {}
    if way == "mcp":
        server = StdioServerParameters(command=TFP_CAS, args=["serve", "--stdio", "--store", "store"])
        client = await stack.enter_async_context(Client(server))
    for name, arguments, method, tool in steps():
        started = time.perf_counter()
        if way == "cli":
            result = subprocess.run(
                [TFP_CAS, *arguments, "--store", "store", "--json"], capture_output=True, check=True
            ).stdout
        elif way == "api":
            result = method(registry)
        elif tool:
            answer = await client.call_tool(*tool)
            assert not answer.is_error, answer.content[0].text[:500]
            result = answer.content[0].text
        else:
            continue
        seconds[name] = time.perf_counter() - started
        if name in ("show", "upload, root edit", "log, the latest operation"):
            results[name] = json.loads(msgspec.json.encode(result) if way == "api" else result)
        del result
    return seconds


async def main() -> None:
    async with AsyncExitStack() as stack:
        print(json.dumps(await tour(stack)))


asyncio.run(main())
