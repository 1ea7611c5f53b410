"""Have a server diff and publish an archive at the limit of 256 MiB: send_archive.py URL SHAPE SCALE."""

import json
import math
import os
import sys
import zipfile
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from tfp_cas.reconcile.remote.connection import Connection

MIB = 1 << 20
STAGE = {"key": "read", "kind": "review", "title": "Read"}


def text(number: int, size: int) -> str:
    """It is different for each number, and zips to a small part of its size."""
    return (f"source {number} " + os.urandom(4000).hex() * (size // 8000 + 1))[:size]


def contract(**fields: object) -> str:
    return json.dumps({"title": "Read", "stages": [STAGE], "reference_inputs": [{"key": "source"}], **fields})


def files(shape: str, scale: float) -> Iterator[tuple[str, str]]:
    yield "campaign.json", json.dumps({"slug": "full", "title": "Full", "summary": "At the limits."})
    yield "verifier-contract.json", contract()
    for n in range(math.ceil(scale * (1660 if shape == "problems" else 31))):
        large = text(n, 150_000 if shape == "problems" else 8 * MIB)
        own = {"statement.md": "Use source.", "reference/source.txt": str(n)} | {
            "statements": {"statement.md": large},
            "problems": {"statement.md": large},
            "references": {"reference/source.txt": large},
            "skills": {"skills/work/SKILL.md": f"---\nname: work\ndescription: Work.\n---\n{large[:-99]}"},
            "contracts": {"verifier-contract.json": contract(stages=[STAGE | {"description_md": large[:-9999]}])},
        }[shape]
        own["problem.json"] = json.dumps({"slug": f"p-{n}", "title": "A title", "summary": "A summary."})
        yield from ((f"problems/p-{n}/{path}", content) for path, content in own.items())


url, shape, scale = sys.argv[1:]
with zipfile.ZipFile(archive := BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
    for path, content in files(shape, float(scale)):
        zipped.writestr(path, content)
server = Connection(url, os.environ["TFP_CAS_TOKEN"], print)
upload = server.upload(archive.getvalue())
server.call("diff_authoring_upload", dict[str, Any], upload_id=upload)
validated = server.call("validate_authoring_upload", dict[str, Any], upload_id=upload, include_plan=False)
assert validated["valid"], validated["errors"][:1]
server.call("publish_authoring_upload", dict[str, Any], upload_id=upload, plan_hash=validated["plan_hash"])
server.close()
