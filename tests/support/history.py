"""A Campaign with a Skill and a script checker, in the states that the history tests publish."""

from support.packages import campaign, contract, problem, skill, stage


def checked(script="print(1)\n"):
    return contract(stage("score", "sandbox", implementation="./checker.py"), slots=["source"]) | {"checker.py": script}


def maths(body="Check twice.\n", script="print(1)\n", slugs="abc", fields=None, **root):
    """`fields` gives, by slug, the arguments of a Problem that differs."""
    problems = (problem(slug, **(fields or {}).get(slug, {})) for slug in slugs)
    return campaign(*problems, files=skill(body=body) | checked(script), **root)


def last_operation(registry):
    return registry.log(limit=1).operations[0].id


def changed_lines(causes):
    return [(line.op, line.text) for cause in causes for line in cause.delta.lines if line.op != " "]
