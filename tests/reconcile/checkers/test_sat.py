import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfp_cas.reconcile.checkers.builtin.sat import check_assignment

INSTANCE = b"c two clauses\np cnf 3 2\n1 -2 0\n2 3 0\n"


@pytest.mark.parametrize(
    "instance",
    [
        INSTANCE,
        b"c as SATLIB has it\nc\np cnf 3  2 \n 1 -2 0\n2 3 0\n%\n0\n\n",
        b"p cnf 3 2\n1\nc in the middle\n-2\n0 2\t3 0\n",
        b"p cnf 3 2\n1 -2 0\n2 3",
        b"\xef\xbb\xbf" + INSTANCE.replace(b"\n", b"\r\n"),
        b"c caf\xe9\n" + INSTANCE.replace(b"\n", b"\r"),
    ],
)
def test_instances_as_they_are_written(instance):
    assert check_assignment(instance, b"1 2").result == "verified"
    assert check_assignment(instance, b"1 -2 -3").evidence["unsatisfied_count"] == 1


@pytest.mark.parametrize(
    ("assignment", "result"),
    [
        (b"c solved\ns SATISFIABLE\nv 1 2\nv -3 0\n", "verified"),
        (b"SAT\n1 2 -3 0\n", "verified"),
        (b"1\n2\n", "verified"),
        (b"\xef\xbb\xbfv 1 +2 0\r\n", "verified"),
        (b"1", "refuted"),
        (b"", "refuted"),
        (b"s SATISFIABLE\n", "refuted"),
        (b"1 -1 2 3", "refuted"),
        (b"v 1 2 0\nv -2 0", "refuted"),
        (b"1 2 4", "refuted"),
        (b"1, 2", "refuted"),
        (b"1 0_2", "refuted"),
        (b"1 2-3", "refuted"),
        (b"1 2 " + b"9" * 5000, "refuted"),
        (b"s UNSATISFIABLE\n", "inconclusive"),
        (b"s UNKNOWN\n", "inconclusive"),
    ],
)
def test_assignments(assignment, result):
    outcome = check_assignment(INSTANCE, assignment)
    assert (outcome.result, outcome.evidence["valid"]) == (result, result == "verified")


def test_evidence_names_the_clause_or_the_line():
    assert check_assignment(INSTANCE, b"1 -2 -3").evidence["unsatisfied"] == [
        {"clause": 2, "line": 4, "literals": [2, 3]}
    ]
    evidence = check_assignment(INSTANCE, b"v 1\nv -1\n").evidence
    assert (evidence["line"], evidence["message"]) == (2, "Variable 1 is made both true and false.")


def test_an_empty_clause_cannot_be_satisfied():
    assert check_assignment(b"p cnf 1 2\n1 0\n0\n", b"1").result == "refuted"


@pytest.mark.parametrize(
    ("instance", "cause"),
    [
        (b"", "line 1: Expected the header"),
        (b"1 2 0\n", "line 1: Expected the header"),
        (b"p cnf 3 2\n1 -2 0\n", "counts 2 clauses, and the file has 1"),
        (b"p cnf 1 1\n1 2 0\n", "line 2: Variable 2 is past"),
        (b"p cnf 2 1\n1 x 0\n", "line 2: Expected a literal"),
        (INSTANCE.decode().encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_broken_instance_is_an_error_whatever_the_answer(instance, cause):
    for assignment in (b"1", b"1 -1"):
        outcome = check_assignment(instance, assignment)
        assert outcome.result == "error"
        assert cause in outcome.detail


@given(
    st.lists(st.lists(st.integers(-5, 5).filter(bool), max_size=4), max_size=6),
    st.lists(st.booleans(), min_size=5, max_size=5),
    st.sampled_from([" ", "\n", " \r\n\t"]),
)
def test_it_agrees_with_evaluating_the_formula(clauses, values, gap):
    instance = f"p cnf 5 {len(clauses)}\n" + gap.join(str(each) for clause in clauses for each in (*clause, 0))
    assignment = " ".join(str(number if value else -number) for number, value in enumerate(values, 1))
    false = sum(not any(values[abs(each) - 1] == (each > 0) for each in clause) for clause in clauses)
    outcome = check_assignment(instance.encode(), assignment.encode())
    assert (outcome.result == "verified", outcome.evidence["unsatisfied_count"]) == (false == 0, false)
