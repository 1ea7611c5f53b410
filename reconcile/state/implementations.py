"""Which checkers stand behind a Contract. Its hash leaves them out, so no revision says."""

from ...cas.errors import damaged
from .session import Session


def implementations_for(session: Session, contract_id: str, owner: str) -> tuple[str, dict[str, str]]:
    """Whose Implementations serve `owner`, and their ids by stage. One who only pins a Contract borrows them."""
    table, contract = session.tables.implementations, session.tables.mechanisms.value(contract_id)
    for user in (owner, contract.created_by) if contract else ():
        if stages := table.value(f"{contract_id}/{user}"):
            return user, stages
    # An administrator's Contract is recorded under the owner of the Campaign that it went into.
    first = next(table.scan(after=f"{contract_id}/"), None)
    if first is None or not first.name.startswith(f"{contract_id}/"):
        raise damaged(f"The record of the Implementations of {contract_id}")
    return first.name.partition("/")[2], first.value
