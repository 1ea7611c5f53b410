"""Compile `review-protocol.json`."""

from unicodedata import normalize

from ...cas.blob import blob_of
from ..model.canonical import canonical_json
from ..model.findings import pointer, quoted, suggestion
from .contract_document import LOCAL_SKILLS, ProtocolFile
from .mechanism import Mechanism, pin
from .reader import Reader
from .skills import Skills


def compile_protocol(reader: Reader, file: str, skills: Skills) -> Mechanism | None:
    document = reader.json_object(file)
    protocol = reader.convert(file, document, ProtocolFile)
    if document is None or protocol is None:
        return None
    uses, pins, skill_folders, sound = set(), [], set(), True
    for node_number, node in enumerate(document["nodes"]):
        for number, entry in enumerate(node.get("skills", ())):
            reference = entry["skill_version_id"]
            path = pointer("nodes", node_number, "skills", number, "skill_version_id")
            name = normalize("NFC", reference.removeprefix(LOCAL_SKILLS).removesuffix("/"))
            if not reference.startswith(LOCAL_SKILLS):
                pins.append(pin(reader, reference, file, path))
            elif skill := skills.get(name):
                entry["skill_version_id"] = skill.id
                skill_folders.add(skill.source)
            else:
                sound = False
                if name not in skills:
                    cure = suggestion(name, skills) if skills else "Add it under skills/."
                    reader.error(file, path, "not_found", f"There is no Skill {quoted(name)}. {cure}")
            uses.add(entry["skill_version_id"])
    if not sound:
        return None
    blob = blob_of(canonical_json(document))
    plan = {"file": file, "title": protocol.title, "content_hash": blob.address, "skill_dirs": sorted(skill_folders)}
    return Mechanism("review_protocol", blob, file, protocol.title, plan, uses=sorted(uses), pins=pins)
