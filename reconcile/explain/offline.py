"""What a diff on a clone cannot see."""

from ..model.findings import Finding
from ..state.session import Session


def offline_notes(session: Session) -> list[Finding]:
    if (origin := session.origin) is None:
        return []
    hidden = "" if origin.state.sees_whole_store else "other users' private or unlisted slugs, files and seals, "
    message = (
        f"This clone cannot see {hidden}submitted answers, or changes since its last pull. "
        "Publish with --expect: the source checks all of that, and refuses another effect."
    )
    return [Finding(origin.source, "", "offline", message)]
