"""Lay out one package: a Campaign's root, and each Problem's folder."""

from collections.abc import Mapping
from functools import lru_cache

from ...cas.refs import Ref
from ..model.records import ProblemState, Revision
from ..model.task import Task
from ..package.fixtures import LINK_SUFFIX
from ..state.implementations import InForce
from .destination import Files, Link, Stored
from .documents import link_json, problem_json
from .mechanism_files import MechanismFiles
from .sharing import Shared

_LAYOUTS_REMEMBERED = 16


def content_files(task: Task, revision: Revision) -> Files:
    """A revision's statement and reference files."""
    files: Files = {"statement.md": Stored(task.statement)}
    for binding in task.bindings:
        if binding.url:
            files[f"reference/{binding.key}{LINK_SUFFIX}"] = Link(link_json(binding), binding.content_hash)
        else:
            files[f"reference/{binding.filename}"] = Stored(binding.content_hash, binding.key in revision.sealed_keys)
    return files


class PackageLayout:
    """Says which files a package's root and each of its Problems get. A lone Problem has nothing `shared`."""

    def __init__(self, mechanisms: MechanismFiles, owner: str, shared: Shared, checkers: Mapping[str, InForce]) -> None:
        """`checkers` gives the Implementations of each Contract that the package's Problems use."""
        self._mechanisms, self._catalogue = mechanisms, mechanisms.catalogue
        self._owner, self._shared, self._checkers = owner, shared, checkers
        self._root_skills = mechanisms.skill_folders(shared.skills)
        self._own_files = lru_cache(_LAYOUTS_REMEMBERED)(self._lay_out_own)

    def root(self) -> Files:
        return self._folder(self._root_skills, self._shared.contract, {})

    def problem(self, ref: Ref[ProblemState], task: Task, *, names_campaign: bool) -> Files:
        skills, contract = self._catalogue.held(task.skills), task.verifier_contract
        pinned_skills = [each for each in task.skills if each not in skills]
        pinned_contract = None if contract and self._catalogue.find(contract) else contract
        self._mechanisms.pinned.update(filter(None, (*pinned_skills, pinned_contract)))
        extra = {
            "campaign": ref.value.campaign if names_campaign else None,
            "verifier_contract": pinned_contract,
            "skills": pinned_skills,
        }
        files = {"problem.json": problem_json(ref, task, extra), **content_files(task, ref.value.revision)}
        own_skills = () if skills == self._shared.skills else skills
        own_contract = None if contract in (pinned_contract, self._shared.contract) else contract
        return files | self._own_files(own_skills, own_contract)

    def _lay_out_own(self, skills: tuple[str, ...], contract: str | None) -> Files:
        # A Problem's Skill hides a root Skill of the same name, even from its protocol.
        from_root = {
            each: self._root_skills[each]
            for each in self._catalogue.review_skills(contract)
            if each in self._root_skills and each not in skills
        }
        return self._folder(self._mechanisms.skill_folders(skills, taken=from_root.values()), contract, from_root)

    def _folder(self, skills: dict[str, str], contract: str | None, from_root: dict[str, str]) -> Files:
        files = self._mechanisms.skills(skills)
        if contract:
            files |= self._mechanisms.contract(
                contract, self._owner, self._checkers[contract], from_root | skills, files
            )
        return files
