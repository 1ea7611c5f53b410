"""Each kind of ref, with the type of its values."""

from ...cas.store import Store
from ..model.records import Ability, Alias, CampaignState, Evaluation, MechanismState, ProblemState, Upload


class Tables:
    def __init__(self, store: Store) -> None:
        # By slug. A Problem's scope is its Campaign's slug.
        self.problems = store.refs("problem", ProblemState)
        self.campaigns = store.refs("campaign", CampaignState)
        # By id.
        self.mechanisms = store.refs("mechanism", MechanismState)
        self.aliases = store.refs("alias", Alias)
        self.evaluations = store.refs("evaluation", Evaluation)
        self.uploads = store.refs("upload", Upload)
        # From "<Contract id>/<user>" to the Implementation that the user last published for each stage.
        self.implementations = store.refs("implementations", dict[str, str])
        # From an address to the id of the evaluation that seals it.
        self.sealed = store.refs("sealed", str)
        self.users = store.refs("user", list[Ability])
        # From "<user>/<name>" to key-sorted JSON text, which can hold any integer.
        self.cursors = store.refs("cursor", str)
