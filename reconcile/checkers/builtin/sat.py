"""sat-assignment-check:1"""

from typing import Any

from ...model.run_result import RunResult, fault
from .dimacs import BadDimacs, Instance, NoAssignment, read_assignment

_MOST_CLAUSES = 20
_MOST_LITERALS = 50


def check_assignment(instance: bytes, assignment: bytes) -> RunResult:
    """A variable may be left out, provided that every clause has a literal that is made true."""
    literals: dict[int, int] = {}
    flaw: BadDimacs | None = None
    try:
        literals = read_assignment(assignment)
    except BadDimacs as error:
        flaw = error
    unsatisfied: list[dict[str, Any]] = []
    count, true = 0, literals.keys()
    # The instance is read to its end whatever the answer, so that a broken one refutes nobody.
    try:
        formula = Instance(instance)
        for number, (line, clause) in enumerate(formula.clauses(), 1):
            if true.isdisjoint(clause):
                count += 1
                if count <= _MOST_CLAUSES:
                    unsatisfied.append({"clause": number, "line": line, "literals": clause[:_MOST_LITERALS]})
    except BadDimacs as error:
        return fault("The instance is not valid DIMACS CNF.", f"line {error.line}: {error.message}")
    if unknown := next((each for each in literals if abs(each) > formula.variables), None):
        flaw = BadDimacs(literals[unknown], f"Variable {abs(unknown)} is past the instance's {formula.variables}.")
    valid = not (flaw or count)
    evidence = {"valid": valid, "variables": formula.variables, "clauses": formula.clause_count}
    if flaw:
        place = {"line": flaw.line, "message": flaw.message}
        return RunResult("inconclusive" if isinstance(flaw, NoAssignment) else "refuted", evidence=evidence | place)
    found = {"unsatisfied_count": count, "unsatisfied": unsatisfied}
    return RunResult("verified" if valid else "refuted", evidence=evidence | found)
