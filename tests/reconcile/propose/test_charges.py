"""A proposal's files count once against the quota, whichever steps it goes through."""

from support.packages import problem


def test_a_saved_proposal_needs_no_room_for_a_second_copy(registry, user):
    registry.set_quota("bo", 15_000)
    bo = user("bo")
    for statement in ("First try. " * 900, "Second try. " * 900):
        name = bo.propose(problem("mine", statement), prepare=False).proposal.id
    assert bo.prepare_proposal(name).proposal.status == "prepared"
