"""export, alias and where-used, through the command."""

import subprocess
import sys

from support.machine import REPOSITORY, shared
from support.packages import SECRET, address, campaign, problem, reviewed, sealed_problem, write
from support.running import run


def test_gsm8k_survives_adoption_and_export_in_batches(tmp_path):
    generator = [sys.executable, REPOSITORY / "examples/qa_campaign.py", shared("data/gsm8k/test.jsonl"), "gsm8k"]
    subprocess.run(generator, check=True, capture_output=True)
    write(tmp_path, {"receipt.json": run("draft", "gsm8k", "--store", "hosted", "--json").raw})
    run("draft", "gsm8k", "--adopt", "receipt.json")
    since, sizes = "0", []
    while since:
        batch = f"batch-{len(sizes)}"
        report = run("export", batch, "--since", since, "--limit", 700, "--json").json
        sizes.append(run("draft", batch, "--store", "copy", "--json").json["counts"]["create"])
        since = report["next"]
    assert sizes == [700, 619]
    run("diff", "gsm8k", "--store", "copy", "--exit-code")


def test_sealed_bytes_reach_no_output(registry):
    registry.draft(sealed_problem())
    results = [
        run("export", "out", "--json", code=1),
        run("export", "out", "--include-sealed"),
        run("where-used", address(SECRET)),
    ]
    assert results[0].json["error"]["code"] == "forbidden"
    assert "1 sealed file" in results[1].out
    assert "exam@1  current  reference/labels" in results[2].out
    assert not any("label-7f3a" in each.out + each.err for each in results)


def test_where_used_streams_one_whole_document(registry, tmp_path):
    registry.draft(campaign(problem("a"), problem("b"), files=reviewed()))
    target = run("alias", "vct_hosted00001", write(tmp_path / "m", reviewed()), "--json").json["target"]
    report = run("where-used", "vct_hosted00001", "--json").json
    assert [(each["slug"], each["via"]) for each in report["revisions"]] == [("a", [target]), ("b", [target])]
    assert report["revisions_total"] == 2
    assert run("where-used", "vct_absent00001", "--json", code=1).json["error"]["code"] == "not_found"
