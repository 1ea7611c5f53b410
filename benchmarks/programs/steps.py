"""Each command as a step of a tour. What happens between two steps prepares the next, and is not timed."""

import json
import secrets
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from page_cache import warmed

from tfp_cas.reconcile import Registry

SLUG = "p-0000000"
TEMPLATE = str(Path(__file__).resolve().parents[2] / "examples/ingest-questions")


@dataclass
class Step:
    """One command: its arguments, the same in Python, and the same as an MCP tool and a page, where there is one."""

    name: str
    arguments: list[str]
    call: Callable[[], object]
    tool: tuple[str, dict[str, object]] | None = None
    page: str | None = None


def publishing(r: Registry, package: str) -> Iterator[Step]:
    at = {"path": package}
    yield Step("init", ["init", "started"], lambda: r.init("started"))
    yield Step("lint", ["lint", package], lambda: r.lint(package), ("lint_package", at))
    yield Step("draft, all new", ["draft", package], lambda: r.draft(package), ("draft_package", at))
    for name in ("diff, uncached", "diff, cached"):
        yield Step(name, ["diff", package], lambda: r.diff(package), ("diff_package", at))
    yield Step("draft, all noops", ["draft", package], lambda: r.draft(package), ("draft_package", at))
    yield Step("test", ["test", package], lambda: r.test(package))


def reading(r: Registry) -> Iterator[Step]:
    one, page = {"slug": SLUG}, f"/problems/{SLUG}"
    yield Step("show", ["show", SLUG], lambda: r.show(SLUG), ("get_problem", one), page)
    address = r.show(SLUG).statement_hash
    yield Step("cat", ["cat", address], lambda: r.cat(address))
    yield Step("log", ["log", SLUG], lambda: r.log(SLUG), ("get_history", one), f"{page}/history")
    yield Step("ls, a page", ["ls", "--limit", "100"], lambda: r.ls(limit=100), ("list_problems", {}), "/")
    yield Step("ls", ["ls"], r.ls)
    yield Step("status", ["status"], r.status)
    yield Step("where-used", ["where-used", address], lambda: r.where_used(address))
    for name in ("search, the first", "search"):
        tool = ("search_problems", {"text": SLUG})
        yield Step(name, ["search", SLUG], lambda: r.search(SLUG), tool, f"/?q={SLUG}" * (name == "search"))
    yield Step("export", ["export", "exported"], lambda: r.export("exported"))
    yield Step("fork", ["fork", "forked"], lambda: r.fork("forked"))
    yield Step("fsck", ["fsck"], r.fsck)


def revising(r: Registry, package: str, store: str) -> Iterator[Step]:
    """An edit to the root Skill revises every Problem."""
    yield Step("clone", ["clone", store, "cloned"], lambda: r.clone("cloned"))
    skill, at = warmed(Path(package)) / "skills/work/SKILL.md", {"path": package}
    skill.write_text(f"{skill.read_text()}More.\n")
    yield Step("diff, root edit", ["diff", package], lambda: r.diff(package), ("diff_package", at))
    yield Step("upload, root edit", ["upload", package], lambda: r.upload(package), ("upload_package", at))
    yield Step("uploads", ["uploads"], r.uploads, ("list_authoring_uploads", {}), "/inbox")
    [saved] = r.uploads().uploads
    upload, plan = saved.upload_id, saved.plan_hash
    tool = ("validate_authoring_upload", {"upload_id": upload, "include_plan": False})
    yield Step("validate", ["validate", upload], lambda: r.validate(upload), tool, f"/inbox/uploads/{upload}")
    tool = ("publish_authoring_upload", {"upload_id": upload, "plan_hash": plan})
    yield Step("apply, root edit", ["apply", upload, "--plan-hash", plan], lambda: r.apply(upload, plan), tool)

    def pull() -> None:
        with Registry.open("cloned") as clone:
            clone.pull()

    yield Step("pull, root edit", ["pull", "--store", "cloned"], pull)


def history(r: Registry, package: str, repository: str) -> Iterator[Step]:
    """The latest operation, and the repository's latest commit, is that edit."""
    tool = ("get_history", {"limit": 1})
    yield Step("log, the latest operation", ["log", "--limit", "1"], lambda: r.log(limit=1), tool, "/activity")
    edit, page = r.log(limit=1).operations[0].id, f"/problems/{SLUG}"
    arguments, tool = ["log", "--operation", str(edit)], ("get_operation", {"operation": edit})
    yield Step("log --operation", arguments, lambda: r.log(operation=edit), tool, f"/activity/{edit}")
    yield Step("blame", ["blame", SLUG], lambda: r.blame(SLUG), ("blame_problem", {"slug": SLUG}), f"{page}/blame")
    both = (f"{SLUG}@1", f"{SLUG}@2")
    yield Step("diff of two revisions", ["diff", *both], lambda: r.diff_revisions(*both), page=f"{page}/compare")
    then = edit - 1
    at, tool = ["--at", str(then)], ("get_problem", {"slug": SLUG, "at": str(then)})
    yield Step("show --at", ["show", SLUG, *at], lambda: r.show(SLUG, at=then), tool)
    yield Step("ls --at", ["ls", *at], lambda: r.ls(at=then))
    yield Step("export --at", ["export", "as-it-was", *at], lambda: r.export("as-it-was", at=then))
    warmed(Path(package))
    yield Step("diff --absent", ["diff", package, "--absent"], lambda: r.diff(package, absent=True))
    last = "HEAD~1..HEAD"
    warmed(Path(repository))
    yield Step("diff --git, root edit", ["diff", repository, "--git", last], lambda: r.diff_git(repository, last))
    arguments, tool = ["revert", "--operation", str(edit)], ("preview_revert", {"operation": edit})
    preview = partial(r.revert, operation=edit, dry_run=True)
    yield Step("revert --dry-run", [*arguments, "--dry-run"], preview, tool, f"/activity/{edit}/revert")
    yield Step("revert --operation", arguments, lambda: r.revert(operation=edit))
    yield Step("revert, one Problem", ["revert", both[1]], lambda: r.revert(both[1]))


def solving(r: Registry, contest: str, store: str, size: int) -> Iterator[Step]:
    """`rejudge` meets one real answer for each 250 Problems, and the rest as many Submissions as there are Problems."""
    slug, answer, given = "contest", {"document": "answer.json"}, ["--artifact", "document=answer.json"]
    Path("answer.json").write_text("7")
    r.draft(contest)
    yield Step("verify", ["verify", slug, *given], lambda: r.verify(slug, answer))
    for number in range(max(1, size // 250)):
        Path("answer.json").write_text(str(number))
        r.submit(slug, answer)
    yield Step("rejudge", ["rejudge", slug], lambda: r.rejudge(slug))
    subprocess.run([sys.executable, Path(__file__).with_name("solve.py"), "fill", store, str(size)], check=True)
    one, page = {"slug": slug}, f"/problems/{slug}"
    tool = ("start_attempt", {**one, "folder": str(Path("desk").absolute())})
    yield Step("attempt", ["attempt", slug, "desk"], lambda: r.attempt(slug, "desk"), tool)
    tool = ("create_submission", {**one, "artifacts": [{"role": "document", "filename": "a.json", "text": "7"}]})
    yield Step("submit", ["submit", slug, *given], lambda: r.submit(slug, answer), tool, f"{page}/submit")
    newest, tool = partial(r.submissions, slug, limit=50), ("list_submissions", one)
    yield Step("submissions, a page", ["submissions", slug, "--limit", "50"], newest, tool, f"{page}/submissions")
    tool = ("get_leaderboard", one)
    yield Step("leaderboard", ["leaderboard", slug], lambda: r.leaderboard(slug), tool, f"{page}/leaderboard")
    mine = r.submissions(slug, user="local", limit=1).submissions[0].id
    yield Step(
        "withdraw", ["withdraw", mine], lambda: r.withdraw(mine), ("withdraw_submission", {"submission_id": mine})
    )


def judging(r: Registry) -> Iterator[Step]:
    """One sealed Problem with independent entries, which a person reviews."""
    slug, stage = "judged", {"key": "read", "kind": "review", "title": "Read", "reference_keys": []}
    sealing = {
        "sealed_until": "2099-01-01T00:00:00Z",
        "submission_closes_at": "2098-01-01T00:00:00Z",
        "score_release": {"mode": "immediate"},
        "submission_limit": {"max_submissions": 5, "window_hours": 24},
        "entries": "independent",
    }
    contract = {"title": "Read", "stages": [stage], "reference_inputs": [{"key": "source", "sealed": True}]}
    r.draft(
        {
            "problem.json": json.dumps({"slug": slug, "title": "Judged", "summary": "Sealed.", "sealing": sealing}),
            "statement.md": "Guess source.",
            "reference/source.txt": f"labels\n{secrets.token_hex(16)}\n",
            "verifier-contract.json": json.dumps(contract),
        }
    )
    r.visibility(slug, "listed")
    r.grant("local", "reviewer")
    with r.as_user("solver") as solver:
        theirs = solver.submit(slug, summary="A guess.").submission.id
    mine = r.submit(slug, summary="Another guess.").submission.id
    yield Step(
        "nominate", ["nominate", mine], lambda: r.nominate(mine), ("nominate_submission", {"submission_id": mine})
    )
    arguments = ["review", theirs, "--result", "refuted", "--reason", "No."]
    tool = ("submit_review", {"submission_id": theirs, "result": "refuted", "reason": "No."})
    yield Step("review", arguments, lambda: r.review(theirs, "refuted", "No."), tool, f"/submissions/{theirs}")
    scope = r.unseal(slug).scope_hash
    arguments = ["unseal", slug, "--confirm", scope, "--reason", "Over."]
    yield Step("unseal", arguments, lambda: r.unseal(slug, confirm=scope, reason="Over."))


def proposing(r: Registry, contest: str) -> Iterator[Step]:
    statement = Path(shutil.copytree(contest, "proposed"), "statement.md")
    r.visibility("contest", "listed")

    def proposed_by(user: str) -> str:
        statement.write_text(f"Name a number, says {user}.")
        with r.as_user(user) as contributor:
            return contributor.propose("proposed").proposal.id

    good, bad = proposed_by("first"), proposed_by("second")
    statement.write_text("Name any number.")
    with r.as_user("third") as third:
        yield Step("propose", ["propose", "proposed", "--as", "third"], lambda: third.propose("proposed"))
    yield Step("proposals", ["proposals"], r.proposals, ("list_proposals", {}), f"/inbox/proposals/{good}")
    tool = ("decide_proposal", {"proposal_id": bad, "decision": "decline", "reason": "No."})
    yield Step("decline", ["decline", bad, "--reason", "No."], lambda: r.decline(bad, "No."), tool)
    tool = ("decide_proposal", {"proposal_id": good, "decision": "accept"})
    yield Step("accept", ["accept", good], lambda: r.accept(good), tool)


def managing(r: Registry, size: int) -> Iterator[Step]:
    yield Step("gc", ["gc"], r.gc)
    tool = ("set_work_visibility", {"slug": SLUG, "visibility": "private"})
    yield Step("visibility", ["visibility", SLUG, "private"], lambda: r.visibility(SLUG, "private"), tool, "/manage")
    tool = ("set_cursor", {"name": "c", "expected": None, "to": 1})
    yield Step("cursor set", ["cursor", "set", "c", "1"], lambda: r.set_cursor("c", 1), tool)
    tool = ("grant_ability", {"user": "first", "ability": "author"})
    yield Step("user grant", ["user", "grant", "first", "author"], lambda: r.grant("first", "author"), tool, "/users")
    hosted = "skv_01j9x4n5w3t6"
    yield Step("alias", ["alias", hosted, "--opaque"], lambda: r.alias(hosted, opaque=True))
    image = "tfp-runtime/python:1"
    tool = ("get_sandbox_image_status", {"image": image})
    yield Step("verifier status", ["verifier", "status", image], lambda: r.verifier_status(image), tool)
    used = r.show(SLUG).revision.verifier_contract_id
    yield Step("yank", ["yank", used, "--reason", "Old."], lambda: r.yank(used, "Old."), page=f"/mechanisms/{used}")
    whole, tool = ["corpus", "--campaign"], ("archive_campaign", {"slug": "corpus"})
    yield Step("archive", ["archive", *whole], lambda: r.archive("corpus", campaign=True), tool, "/campaigns/corpus")
    yield Step("restore", ["restore", *whole], lambda: r.restore("corpus", campaign=True))
    records = (json.dumps({"question": f"What is {n} and {n}?", "answer": str(2 * n)}) for n in range(size))
    Path("records.jsonl").write_text("\n".join(records) + "\n")
    yield Step(
        "ingest", ["ingest", "records.jsonl", "--campaign", TEMPLATE], lambda: r.ingest("records.jsonl", TEMPLATE)
    )
