"""Read a published Contract. This is apart from `checker` so that a leaderboard need not import the compiler."""

import msgspec

from ...cas.errors import TfpCasError
from ..package.contract_document import ContractFile
from ..state.session import Session


def stored_contract(session: Session, contract_id: str) -> ContractFile:
    if (stored := session.tables.mechanisms.value(contract_id)) is None:
        cure = f"Run `tfp-cas alias {contract_id} PATH` with the Contract's files."
        raise TfpCasError("not_found", f"The store lacks the content of {contract_id}. {cure}")
    return msgspec.json.decode(session.store.objects.read(stored.content_hash), type=ContractFile)
