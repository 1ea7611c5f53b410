"""Campaigns whose Problems bear on one another, and what must be equal however they are published."""

from hypothesis import strategies as st

from tfp_cas.reconcile import TfpCasError
from tfp_cas.reconcile.state.implementations import implementations_of

from .packages import campaign, contract, problem, sealed_problem, stage

# Shard by shard, d seems to repeat y, and e seems to repeat nothing.
BEFORE = campaign(problem("y", "was"), problem("z", "old"))
AFTER = campaign(problem("d", "was"), problem("e", "now"), problem("y", "is"), problem("z", "now"))


@st.composite
def campaigns(draw):
    """Few slugs, statements, Contracts and scripts, so that duplicates and shared checkers are common."""
    checkers = [
        contract(stage("check", "sandbox", implementation="./checker.py"), title=title)
        | {"checker.py": draw(st.sampled_from(["print(1)\n", "print(2)\n"]))}
        for title in ("One", "Two")
    ]
    problems = []
    for slug in sorted(draw(st.sets(st.sampled_from("abcde"), min_size=1))):
        statement = draw(st.sampled_from(["was", "now"]))
        if draw(st.integers(0, 7)) == 7:
            problems.append(sealed_problem(slug, statement=statement))
        else:
            problems.append(problem(slug, statement, draw(st.sampled_from([checkers[0], {}, checkers[1]]))))
    return campaign(*problems, files=draw(st.sampled_from([{}, checkers[0]])))


def effect_of(call):
    """What a diff or a draft says of a package: its error's code, or what it does."""
    try:
        report = call()
    except TfpCasError as error:
        return error.code
    if not report.ok:
        return report.error.code
    said = getattr(report, "reconciliation", report)
    actions = [(each.slug, each.action) for each in said.problems]
    return actions, said.campaign.action, said.warnings, said.checker_changes, said.new_evaluations


def state_of(registry):
    """Each Problem's revision, and the Implementations that judge it."""
    session = registry.session
    return {
        ref.name: (ref.value.revision.id, implementations_of(session, ref)) for ref in session.tables.problems.scan()
    }
