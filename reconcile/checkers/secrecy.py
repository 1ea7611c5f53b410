"""A checker can write whatever it reads, so nothing that it wrote is shown if it read sealed bytes."""

from collections.abc import Sequence

from ..package.compiled import CompiledProblem
from ..state.seals import under_seal
from ..state.session import Session
from .inputs import Run


def saw_sealed(session: Session, problems: Sequence[CompiledProblem], runs: Sequence[Run]) -> list[bool]:
    """By content, so that a sealed file given as an answer or a fixture counts too."""
    sealed = {blob.address for problem in problems for blob in problem.sealed.values()}
    if session.has_store:
        sealed.update(under_seal(session, {each.blob.address for run in runs for each in run.inputs}))
    return [any(each.blob.address in sealed for each in run.inputs) for run in runs]
