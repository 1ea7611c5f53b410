"""A checker can write whatever it reads, so nothing that it wrote is shown if it read sealed bytes."""

from collections.abc import Iterable, Sequence, Set

from ..package.compiled import CompiledProblem
from ..state.seals import under_seal
from ..state.session import Session
from .inputs import Run


def sealed_addresses(problems: Iterable[CompiledProblem]) -> set[str]:
    return {blob.address for problem in problems for blob in problem.sealed.values()}


def saw_sealed(session: Session, sealed: Set[str], runs: Sequence[Run]) -> list[bool]:
    """For each run, whether it read a file whose address is in `sealed`, or that the store seals.

    Content decides, so a sealed file that was given as an answer or a fixture counts too.
    """
    if session.has_store:
        sealed = {*sealed, *under_seal(session, {each.blob.address for run in runs for each in run.inputs})}
    return [any(each.blob.address in sealed for each in run.inputs) for run in runs]
