"""What judging recorded answers again changes. `rejudge` and `diff --rejudge` both report it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from .findings import counted
from .run_result import summary_of
from .solving_records import SubmissionResult

_DEEDS = {
    "refuted": "refutes {}",
    "verified": "verifies {}",
    "inconclusive": "is inconclusive on {}",
    "error": "gives an error on {}",
    "unchecked": "leaves {} unchecked",
    None: "sends {} to review",
    "rescored": "changes the score of {}",
}


class Verdict(Struct):
    """`result` is null while the answer waits for a person."""

    result: SubmissionResult | None
    score: float | None

    def __str__(self) -> str:
        return summary_of(self.result or "awaiting review", self.score)


class ChangedResult(Struct):
    submission_id: str
    slug: str
    user: str
    before: Verdict
    after: Verdict

    def __str__(self) -> str:
        return f"{self.slug}  {self.submission_id}  {self.user}: {self.before} -> {self.after}"


class RecordHolder(Struct):
    user: str
    score: float | None
    submission_id: str

    def __str__(self) -> str:
        return self.user if self.score is None else f"{self.user} ({self.score:.12g})"


class RejudgeEffect(Struct):
    """How many of one Problem's `answers` were judged again, and who holds its record before and after.

    With `new_standings`, the package changes the Contract, the inputs or the benchmark. The recorded answers then stay
    with their own revisions, and this shows how they would fare if they were submitted again.
    """

    slug: str
    answers: int
    record_before: RecordHolder | None
    record_after: RecordHolder | None
    new_standings: bool = False


def effect_sentences(effects: Sequence[RejudgeEffect], changed: Sequence[ChangedResult]) -> Iterator[str]:
    """One line for each Problem, those with a changed result first."""
    deeds: dict[str, Counter[str]] = {effect.slug: Counter() for effect in effects}
    for each in changed:
        deeds[each.slug][_DEEDS["rescored" if each.before.result == each.after.result else each.after.result]] += 1
    for effect in sorted(effects, key=lambda effect: not deeds[effect.slug]):
        answers = counted(effect.answers, "answer")
        done = [deed.format(f"{count:,} of {answers}") for deed, count in deeds[effect.slug].most_common()]
        line = f"{effect.slug}: judging again {', '.join(done) or f'changes none of {answers}'}{_record(effect)}."
        if effect.new_standings:
            line += " The new revision starts empty standings, so that holds only if they are submitted again."
        yield line
    if not effects:
        yield "No recorded answer would be judged differently."


def _record(effect: RejudgeEffect) -> str:
    before, after = effect.record_before, effect.record_after
    if before == after:
        return ""
    if before is None:
        return f", and {after} takes the record"
    if after is None:
        return f", and {before} loses the record, which nobody then holds"
    return f", and the record {'goes' if before.user == after.user else 'passes'} from {before} to {after}"
