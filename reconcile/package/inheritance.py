"""The mechanisms in force in a folder: its own, and the Campaign root's for each kind that it lacks."""

from functools import cached_property

from .bindings import Slots
from .contract import CONTRACT_FILE, CompiledContract, compile_contract, with_protocol
from .file_tree import FILE
from .mechanism import Mechanism
from .protocol import compile_protocol
from .reader import Reader
from .skills import Skills, compile_skills

PROTOCOL_FILE = "review-protocol.json"
MECHANISM_NAMES = frozenset(("skills", PROTOCOL_FILE, CONTRACT_FILE))


class Mechanisms:
    """Derived values are cached, since thousands of Problems may share one of these."""

    def __init__(self) -> None:
        self.skills: Skills = {}
        self.protocol: Mechanism | None = None
        self.has_protocol = False
        self.contract: CompiledContract | None = None
        # Those that exist because of this folder's files.
        self.own: list[Mechanism] = []

    @cached_property
    def skill_ids(self) -> list[str]:
        return sorted({skill.id for skill in self.skills.values() if skill})

    @cached_property
    def skill_hashes(self) -> list[str]:
        return sorted({skill.document.address for skill in self.skills.values() if skill})

    @cached_property
    def slots(self) -> Slots | None:
        """None if the Contract is too broken to tell."""
        if self.contract is None:
            return Slots(None)
        return Slots(self.contract.terms) if self.contract.terms else None

    @cached_property
    def contract_id(self) -> str | None:
        return self.contract.mechanism.id if self.contract and self.contract.mechanism else None

    @cached_property
    def contract_hash(self) -> str | None:
        return self.contract.mechanism.document.address if self.contract and self.contract.mechanism else None

    @cached_property
    def implementation_hashes(self) -> list[str]:
        return [each.document.address for each in self.contract.implementations] if self.contract else []

    @cached_property
    def protocol_hash(self) -> str | None:
        protocol = (self.contract and self.contract.protocol) or self.protocol
        return protocol.document.address if protocol else None

    @cached_property
    def without_contract(self) -> "Mechanisms":
        """For a Problem that pins its Contract."""
        rest = Mechanisms()
        rest.skills, rest.protocol, rest.has_protocol = self.skills, self.protocol, self.has_protocol
        return rest


def compile_mechanisms(reader: Reader, folder: str, root: Mechanisms, *, pins_contract: bool = False) -> Mechanisms:
    listing, found = reader.list(folder), Mechanisms()
    skills = compile_skills(reader, folder)
    found.skills, found.protocol, found.contract = skills or root.skills, root.protocol, root.contract
    found.has_protocol = root.has_protocol or PROTOCOL_FILE in listing
    own = list(skills.values())
    if PROTOCOL_FILE in listing:
        file = folder + PROTOCOL_FILE
        readable = reader.expect(file, listing[PROTOCOL_FILE], FILE)
        found.protocol = compile_protocol(reader, file, root.skills | skills) if readable else None
        own.append(found.protocol)
    if CONTRACT_FILE in listing:
        found.contract = CompiledContract(None)
        if reader.expect(folder + CONTRACT_FILE, listing[CONTRACT_FILE], FILE):
            found.contract = compile_contract(reader, folder, found.protocol, found.has_protocol)
        own += [found.contract.mechanism, *found.contract.implementations]
    elif PROTOCOL_FILE in listing and not pins_contract and (shared := root.contract) and shared.protocol:
        # A Contract holds its protocol's id, so the inherited one with this Problem's protocol is another Contract.
        assert shared.checked is not None
        found.contract = with_protocol(shared.checked, found.protocol)
        own += [found.contract.mechanism, *found.contract.implementations]
    found.own = [mechanism for mechanism in own if mechanism]
    return found
