"""Lay mechanisms out as files that compile to the same ids."""

from collections.abc import Iterable, Mapping

import msgspec

from ...cas.errors import damaged
from ..model.findings import Finding
from ..package.contract import CONTRACT_FILE
from ..package.contract_document import ContractFile, Limits
from ..package.implementations import Implementation, Program
from ..package.inheritance import PROTOCOL_FILE
from ..state.implementations import InForce
from .catalogue import Catalogue
from .destination import Files, Stored
from .documents import contract_json, protocol_json
from .folder_names import is_device_name

# One more file in these would change a Skill, a binding or the list of Problems.
_READ_WHOLE = ("skills/", "reference/", "problems/")
_NAMED = 3


class MechanismFiles:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        # The ids that the files name and do not author.
        self.pinned: set[str] = set()
        self.notes: dict[str, Finding] = {}

    def skill_folders(self, skills: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
        """A folder name for each Skill: its own name, unless another has that."""
        folders, used = {}, set(taken)
        for skill in skills:
            name = self.catalogue[skill].title
            folders[skill] = f"{name}_{skill[4:]}" if name in used or is_device_name(name) else name
            used.add(name)
        return folders

    def skills(self, folders: Mapping[str, str]) -> Files:
        return {
            f"skills/{folder}/{path}": Stored(address)
            for skill, folder in folders.items()
            for path, address in self.catalogue[skill].files.items()
        }

    def protocol(self, protocol: str, skill_folders: Mapping[str, str]) -> Files:
        self.pinned.update(each for each in self.catalogue[protocol].uses if each not in skill_folders)
        return {PROTOCOL_FILE: protocol_json(self.catalogue.document(protocol), skill_folders)}

    def contract(
        self, contract: str, owner: str, in_force: InForce, skill_folders: Mapping[str, str], beside: Files
    ) -> Files:
        """A Contract's file, protocol, fixtures and scripts. `beside` is what the folder already holds."""
        state, protocol = self.catalogue[contract], self.catalogue.protocol_of(contract)
        self.pinned.update(each for each in state.uses if each != protocol)
        files: Files = {f"fixtures/{name}": Stored(address) for name, address in state.files.items()}
        if protocol:
            files |= self.protocol(protocol, skill_folders)
        canonical = self.catalogue.document(contract)
        checkers: dict[str, tuple[str, Limits]] = {}
        for each in self._implementations(contract, canonical, owner, in_force):
            name = each.image_ref
            if each.program:
                path = self._script_path(each.program, beside | files)
                files[path], name = Stored(each.program.content_hash), f"./{path}"
            checkers[each.stage_key] = name, each.limits
        return files | {CONTRACT_FILE: contract_json(canonical, protocol, checkers)}

    def _implementations(self, contract: str, canonical: bytes, owner: str, in_force: InForce) -> list[Implementation]:
        user, stages = in_force.user, in_force.stages
        for each in msgspec.json.decode(canonical, type=ContractFile).stages:
            if each.kind == "sandbox" and each.key not in stages:
                raise damaged(f"The record of the Implementations of {contract}")
        if not stages:
            return []
        found = [msgspec.json.decode(self.catalogue.document(each), type=Implementation) for each in stages.values()]
        if user != owner:
            custom = " Drafting a custom image needs custom_verifier." if any(each.custom for each in found) else ""
            message = f"{owner} only pinned {contract}, so its checkers are those that it took from {user}.{custom}"
            self._note("borrowed_implementation", message)
        for stage, chosen in stages.items():
            if others := [each for each in self.catalogue.implementations(contract).get(stage, ()) if each != chosen]:
                names = ", ".join(others[:_NAMED]) + (f" and {len(others) - _NAMED:,} more" if others[_NAMED:] else "")
                message = (
                    f"The stage {stage} of {contract} has had several checkers, and a revision records none. "
                    f"The export has {chosen}, which is in force for these Problems. Left out: {names}."
                )
                self._note("other_implementation", message)
        return found

    def _script_path(self, script: Program, beside: Files) -> str:
        there = beside.get(script.file)
        if there == Stored(script.content_hash) or (there is None and not script.file.startswith(_READ_WHOLE)):
            return script.file
        moved = f"checkers/{script.content_hash[-16:]}.py"
        message = (
            f"The checker {script.file} would add a file to a Skill or a binding there, so it is written as {moved}. "
            "That revises no Problem, but `diff` shows it as a replaced checker."
        )
        self._note("moved_script", message)
        return moved

    def _note(self, code: str, message: str) -> None:
        self.notes[message] = Finding(CONTRACT_FILE, "/stages", code, message)
