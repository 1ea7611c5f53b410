"""Look up the published ids that a package pins, which lint cannot."""

import msgspec
from msgspec.structs import replace

from ..model.findings import Finding
from ..model.task import Task, decode_task, encode_task, fingerprint_of
from ..package.bindings import Bound, Slots
from ..package.compile import Package
from ..package.compiled import CompiledProblem
from ..package.contract_document import ContractFile
from ..package.plan import PlannedProblem
from ..package.problem_list import ProblemList
from ..state.session import Session


class Pins:
    def __init__(self, session: Session, package: Package) -> None:
        self._session, self._package = session, package
        self._slots: dict[str | None, Slots | None] = {}
        pins = package.pins
        ids = {pin.id for pin in pins}
        self.aliases = session.tables.aliases.get_many(ids)
        # An alias of content that the store lacks stands for itself.
        self._aliases = {name: ref.value.target or name for name, ref in self.aliases.items()}
        self._stored = session.tables.mechanisms.get_many({self._aliases.get(each, each) for each in ids})
        known = self._aliases.keys() | self._stored.keys() | package.mechanisms.keys()
        cure = "Publish it first, or map a hosted id with `tfp-cas alias`."
        self.errors = [
            Finding(pin.file, pin.path, "not_found", f"The store has no {pin.id}. {cure}")
            for pin in pins
            if pin.id not in known
        ]

    def resolve(self) -> ProblemList:
        """The package's Problems, with aliases followed and pinned Contracts' slots checked."""
        problems, seals_by_pin = self._package.problems.copy(), False
        for index in problems.special_indexes:
            if (problem := problems[index]).pins:
                problem = problems[index] = self._resolve(problem)
                seals_by_pin |= bool(problem.sealed and problem.pins_contract)
        if seals_by_pin:
            self.errors += self._package.sealed_copies((each for each in problems.special if each.sealed), problems)
        return problems

    def _resolve(self, problem: CompiledProblem) -> CompiledProblem:
        task = decode_task(problem.task)
        if any(pin.id in self._aliases for pin in problem.pins):
            task.skills = sorted({self._aliases.get(each, each) for each in task.skills})
            task.verifier_contract = self._aliases.get(task.verifier_contract or "", task.verifier_contract)
            encoded = encode_task(task)
            problem = replace(problem, task=encoded, fingerprint=fingerprint_of(encoded))
        if not problem.pins_contract:
            return problem
        if task.verifier_contract not in self._slots:
            self._slots[task.verifier_contract] = self._read_slots(task.verifier_contract)
        slots = self._slots[task.verifier_contract]
        if slots is None:
            # With no Contract to say which is which, every stored file stays sealed.
            if task.sealing and not problem.sealed:
                message = "No reference file is stored, so nothing would be sealed. Add it, or remove sealing."
                self.errors.append(Finding(problem.file, "/sealing", "rule_violation", message))
            return problem
        self.errors += slots.faults(problem.folder, _bound(problem, task), task.sealing is not None)
        if task.benchmark:
            self.errors += slots.benchmark_faults(problem.folder, task.benchmark)
        return problem.sealing_only(slots.sealed_keys)

    def _read_slots(self, contract_id: str | None) -> Slots | None:
        if authored := self._package.mechanisms.get(contract_id or ""):
            document = authored.document.data or b""
        elif stored := self._stored.get(contract_id or ""):
            document = self._session.store.objects.read(stored.value.content_hash)
        else:
            return None
        return Slots(msgspec.json.decode(document, type=ContractFile))


def _bound(problem: CompiledProblem, task: Task) -> dict[str, Bound]:
    planned = msgspec.json.decode(problem.plan, type=PlannedProblem).reference_inputs
    return {binding.key: (entry.file, binding) for entry, binding in zip(planned, task.bindings, strict=True)}
