"""Small packages, as `{path: bytes}` mappings."""

import hashlib
import json

FUTURE = "2099-01-01T00:00:00Z"
SECRET = b"label-7f3a,label-91bc,label-c0de\n"


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content, indent=2)).encode()


def address(content):
    return "sha256:" + hashlib.sha256(as_bytes(content)).hexdigest()


def files_of(contents):
    """Text and documents become bytes, and a None leaves its file out."""
    return {path: as_bytes(content) for path, content in contents.items() if content is not None}


def problem(slug="sum", statement=None, files=None, **fields):
    document = {"slug": slug, "title": f"Title of {slug}", "summary": "A summary."} | fields
    statement = f"Solve {slug}.\n" if statement is None else statement
    return files_of({"problem.json": document, "statement.md": statement} | (files or {}))


def campaign(*problems, slug="maths", files=None, **fields):
    root = files_of({"campaign.json": {"slug": slug, "title": "Maths", "summary": "Sums."} | fields} | (files or {}))
    for each in problems:
        folder = json.loads(each["problem.json"])["slug"]
        root |= {f"problems/{folder}/{path}": data for path, data in each.items()}
    return root


def skill(name="careful", body="Check twice.\n"):
    return {f"skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: Work with care.\n---\n\n{body}"}


def protocol(skill_reference="./skills/careful"):
    nodes = [{"id": "read", "skills": [{"skill_version_id": skill_reference}]}]
    return {"review-protocol.json": {"protocol": "tfp.review/v0.1", "title": "Read it", "nodes": nodes}}


def stage(key="read", kind="review", **fields):
    return {"key": key, "kind": kind, "title": key.capitalize()} | fields


def contract(*stages, slots=(), **fields):
    """Each slot is a key, which makes an optional slot, or a whole slot."""
    inputs = [{"key": slot, "required": False} if isinstance(slot, str) else slot for slot in slots]
    document = {"title": "Checked", "stages": list(stages or [stage()]), "reference_inputs": inputs}
    return {"verifier-contract.json": document | fields}


def reviewed(body="Check twice.\n"):
    """A Skill, named by a protocol, named by a Contract with the slot `source`."""
    reviewing = stage(review_protocol_id="./review-protocol.json")
    return skill(body=body) | protocol() | contract(reviewing, slots=["source"])


def sealing(**fields):
    return {
        "sealed_until": FUTURE,
        "score_release": {"mode": "immediate", "release_at": None},
        "submission_limit": {"max_submissions": 5, "window_hours": 24},
    } | fields


def sealed_contract():
    """The slots `labels` and `extra` are sealed, and `source` is not."""
    slots = [{"key": key, "sealed": True, "required": False} for key in ("labels", "extra")]
    scoring = stage("score", "sandbox", implementation="./checker.py", reference_keys=["labels", "extra"])
    return contract(scoring, slots=[*slots, "source"]) | {"checker.py": "print('checked')\n"}


def salted(content):
    """Content that is long enough to seal. What is long enough already stays as it is."""
    data = as_bytes(content)
    return data if len(data) >= 32 else data + b"\n" + hashlib.sha256(data).hexdigest()[:32].encode() + b"\n"


def sealed_problem(slug="exam", labels=SECRET, policy=None, files=None, **fields):
    """Short `labels` are salted. To seal a short file as it is, give it in `files`."""
    labels = labels and salted(labels)
    files = sealed_contract() | {"reference/labels.csv": labels} | (files or {})
    return problem(slug, files=files, sealing=policy or sealing(), **fields)


def link(content=b"linked", **fields):
    stated = {"content_hash": address(content), "size_bytes": len(content), "media_type": "application/pdf"}
    return {"url": "https://example.org/paper.pdf"} | stated | fields


def write(folder, files):
    for path, data in files_of(files).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return folder
