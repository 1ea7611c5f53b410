"""Check that the Outcomes, from which standings are worked out, say what their Submissions' runs do."""

from ...cas.audit import Audit
from ...cas.pages import in_pages
from ..model.solving_records import OUTCOMES_PER_PAGE, outcome_of
from ..state.session import Session

_READ_TOGETHER = 500


def check_outcomes(session: Session, audit: Audit) -> None:
    """Only when all else is sound, since a record that cannot be read has a fault of its own."""
    if audit.faults:
        return
    tables = session.tables
    for names in in_pages((ref.name for ref in tables.submissions.scan()), _READ_TOGETHER):
        # In one state of the store, since answers may be judged meanwhile.
        with session.store.reading():
            found = {name: ref.value for name, ref in tables.submissions.get_many(names).items()}
            pages = tables.outcomes.get_many({each.outcome_page for each in found.values()})
        for name, each in found.items():
            rows = pages[each.outcome_page].value if each.outcome_page in pages else []
            if rows[each.number % OUTCOMES_PER_PAGE :][:1] != [outcome_of(name, each)]:
                audit.add("bad_record", f"problem {each.slug}", f"Its standings disagree with the runs of {name}.")
