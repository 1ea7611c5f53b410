"""Fill a contest: `submit URL TOKEN COUNT` times each answer over MCP, and `fill STORE COUNT` only records."""

import http.client
import json
import random
import sys
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

SLUG, USERS, BATCH = "contest", 1000, 5000


def submit(url: str, token: str, count: str) -> None:
    connection, seconds = http.client.HTTPConnection(urlsplit(url).netloc), []
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json", "Accept": "application/json"}
    for number in range(int(count)):
        arguments = {"slug": SLUG, "artifacts": [{"role": "document", "filename": "a.json", "text": str(number)}]}
        call = {"method": "tools/call", "params": {"name": "create_submission", "arguments": arguments}}
        started = time.perf_counter()
        connection.request("POST", "/mcp", json.dumps({"jsonrpc": "2.0", "id": number, **call}), headers)
        result = json.load(connection.getresponse())["result"]
        seconds.append(time.perf_counter() - started)
        assert json.loads(result["content"][0]["text"])["submission"]["result"] == "verified", result
    print(json.dumps(seconds))


def fill(store: str, count: str) -> None:
    """Through the Submissions' own writer, with made-up scores, since running a checker for each would take hours."""
    from tfp_cas.reconcile import Registry
    from tfp_cas.reconcile.model.clock import format_time
    from tfp_cas.reconcile.model.solving_records import JudgingRun, StageRecord, SubmissionRecord
    from tfp_cas.reconcile.solve.revisions import Revisions
    from tfp_cas.reconcile.solve.storing import Change, new_id, save

    generator, began = random.Random(0), datetime(2026, 1, 1, tzinfo=UTC)
    with Registry(store) as registry:
        session, attempt = registry.session, registry.attempt(SLUG).attempt_id
        counts, revision = session.tables.submission_counts, Revisions(session).all_of(SLUG)[1]

        def made_up(number: int) -> Change:
            user, at = f"user-{generator.randrange(USERS)}", format_time(began + timedelta(seconds=number))
            run = JudgingRun([StageRecord("verified", generator.random())], "verified")
            record = SubmissionRecord(user, SLUG, 1, attempt, number, at, {}, [run], f"Try {number}.")
            return Change(new_id("sub"), None, record, revision)

        while (done := counts.value(SLUG) or 0) < int(count):
            with session.transaction("submit") as operation:
                numbers = range(done, min(done + BATCH, int(count)))
                save(session, operation, list(map(made_up, numbers)))
                counts.set(operation, SLUG, counts.get(SLUG), numbers.stop)


if __name__ == "__main__":
    if sys.argv[1] == "submit":
        submit(*sys.argv[2:])
    else:
        fill(*sys.argv[2:])
