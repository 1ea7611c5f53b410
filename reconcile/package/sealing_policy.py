"""Check the `sealing` block of a problem.json. Rules that depend on today's date or the store are in decide/."""

from datetime import datetime

from ..model.clock import format_time, parse_time
from ..model.task import Sealing
from .reader import Reader


def normalise_sealing(reader: Reader, file: str, sealing: Sealing) -> None:
    """Check the policy, and rewrite its times in UTC."""

    def refuse(field: str, message: str, code: str = "rule_violation") -> None:
        reader.error(file, f"/sealing/{field}", code, message)

    def moment(owner: object, field: str) -> datetime | None:
        name = field.rpartition("/")[2]
        if (text := getattr(owner, name)) is None:
            return None
        try:
            parsed = parse_time(text)
        except ValueError as error:
            refuse(field, str(error), "schema_violation")
            return None
        setattr(owner, name, format_time(parsed))
        return parsed

    release = sealing.score_release
    until, closes = moment(sealing, "sealed_until"), moment(sealing, "submission_closes_at")
    scores = moment(release, "score_release/release_at")
    if sealing.entries == "independent" and sealing.submission_closes_at is None:
        refuse("submission_closes_at", "Independent entries need a closing date. Add submission_closes_at.")
    if release.mode == "immediate" and release.release_at is not None:
        refuse("score_release/release_at", "Immediate scores have no release time. Write null, or use final_only.")
    if release.mode == "final_only" and release.release_at is None:
        refuse("score_release/release_at", "final_only scores need a release time. Add it.")
    if until and closes and closes > until:
        refuse(
            "submission_closes_at", "Submissions would close after the seal ends. Move this to sealed_until or before."
        )
    if until and scores and scores > until:
        refuse(
            "score_release/release_at", "Scores would come after the seal ends. Move this to sealed_until or before."
        )
    if closes and scores and scores < closes:
        refuse(
            "score_release/release_at",
            "Scores would come while submissions are open. Move this to their close or later.",
        )
