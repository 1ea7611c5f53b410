from support.raw_store import released_store, sql
from tfp_cas.reconcile import Registry


def test_a_damaged_scope_moves_no_problem_into_or_out_of_a_campaign(tmp_path):
    old = released_store(tmp_path / "released")
    with Registry(old) as registry:
        members = [each.slug for each in registry.ls(campaign="maths").problems]
    sql(old, f"UPDATE refs SET scope = 'other' WHERE kind = 'problem' AND name = '{members[0]}'")
    sql(old, "UPDATE refs SET scope = 'maths' WHERE kind = 'problem' AND scope IS NULL")
    with Registry(old) as registry:
        assert [each.slug for each in registry.ls(campaign="maths").problems] == members
