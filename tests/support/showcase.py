"""A small store with something on every page: mathematics, right-to-left text, a leaderboard, a seal, a proposal."""

from dataclasses import dataclass
from pathlib import Path

from support.machine import REPOSITORY
from support.packages import campaign, contract, files_of, problem, reviewed, sealed_problem, stage
from tfp_cas.reconcile import Registry

TOUR = r"""# The task

Visit each of the $n = 48$ stops in `stops.csv` once, and come back to the first. A tour $\pi$ has the length

$$
L(\pi) = \sum_{i=1}^{n} \sqrt{(x_{\pi(i)} - x_{\pi(i+1)})^2 + (y_{\pi(i)} - y_{\pi(i+1)})^2}
$$

where $\pi(n+1) = \pi(1)$. **Shorter is better.** Submit the stops in order, as JSON:

```json
{"tour": [1, 7, 31, 12, 40]}
```
"""
ARABIC = """# مجموع الأعداد

احسب مجموع الأعداد من 1 إلى $n$، ثم اكتب الناتج في الملف `answer.txt`.

- اشرح طريقتك بإيجاز.
- لا تستعمل الآلة الحاسبة.

| العدد | المجموع |
|---|---|
| 10 | 55 |

> الصيغة هي $\\frac{n(n+1)}{2}$.
"""
PROOF = r"""Show that this holds for every $n \ge 1$, where the prize is $5 or $6:

$$\begin{aligned} f(n) &= \begin{cases} n/2 & n \text{ even} \\ 3n+1 & \text{otherwise} \end{cases} \\ &\le 3n+1 \end{aligned}$$

| Case | Bound |
|:--|--:|
| even | $n/2$ |
| odd | $3n+1$ |

![A square](reference/square.svg)
"""  # noqa: E501
SQUARE = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90"><path d="M9 9h72v72H9z" fill="#69c"/></svg>'
SCORES = [
    ("nearest-stop", 412.8, "Always go to the nearest stop."),
    ("two-opt", 366.1, "Uncross pairs of edges until none cross."),
    ("insertion", 381.4, "Insert the farthest stop first."),
    ("annealing", 349.7, "Simulated annealing over 2-opt moves."),
    ("branch-and-cut", 335.2, "An integer program, with subtour cuts."),
    ("annealing", 338.9, "The same, cooled ten times more slowly."),
]


def tour(statement=TOUR, **fields):
    stops = "stop,x,y\n" + "".join(f"{n},{n * 37 % 101},{n * n % 89}\n" for n in range(1, 49))
    terms = contract(
        stage("length", "external", title="The tour's length"),
        slots=[{"key": "stops", "description": "Where each stop is."}],
        title="Length of a closed tour",
        result_kind="score",
        score={"metric_name": "length", "direction": "minimize"},
        submission_requirements={"accepts_text_only": True},
    )
    return problem(
        "shortest-tour",
        statement,
        terms | {"reference/stops.csv": stops},
        title="The shortest tour of 48 stops",
        summary="Find a closed route through every stop that is as short as you can make it.",
        structure="BENCHMARK",
        benchmark={"metric_name": "length", "direction": "minimize", "unit": "km", "baseline": 430},
        **fields,
    )


def proof(statement=PROOF):
    files = reviewed() | {"reference/source.svg": SQUARE}
    statement = statement.replace("square.svg", "source.svg")
    return problem("one-step", statement, files, title="A bound on one step", summary="A short proof, for a reviewer.")


def puzzles(*problems):
    arabic = problem("sum-in-arabic", ARABIC, title="مجموع الأعداد الأولى", summary="مسألة قصيرة في الحساب.")
    fields = {"title": "Winter puzzles", "summary": "Small problems in routing, proof and arithmetic."}
    return campaign(*problems, arabic, slug="winter", description_md="Each is **open** to anyone.", **fields)


def example(name):
    folder = REPOSITORY / "examples" / name
    return files_of({str(each.relative_to(folder)): each.read_bytes() for each in folder.rglob("*") if each.is_file()})


@dataclass
class Showcase:
    store: Path | str
    # The address of one page of each kind.
    pages: dict[str, str]


def showcase(store):
    """All of its work is `local`'s."""

    def on(day, user="local"):
        return Registry.open(store, user=user, now=f"2026-03-{day:02d}T{8 + day % 9:02d}:{day * 7 % 60:02d}:00Z")

    with on(1) as owner:
        owner.grant("local", "reviewer")
        owner.draft(puzzles(tour(TOUR.replace("once", "twice")), proof()))
        owner.draft(puzzles(tour(revision_note="Each stop is visited once."), proof()))
        owner.visibility("winter", "listed", campaign=True)
        checkers = owner.draft(example("sealed-benchmark")).verifier_implementation_ids
        owner.draft(example("json-extraction"))
        owner.draft(campaign(sealed_problem(title="The final exam"), slug="exams", title="Spring exams"))
        upload = owner.upload(puzzles(tour(TOUR.replace("Shorter", "A shorter tour")), problem("new-one"))).upload_id
        owner.issue_token("annealing", expires="30d")
    for number, (user, score, summary) in enumerate(SCORES):
        with on(2 + number * 3, user) as solver, on(2 + number * 3) as owner:
            scored = solver.submit("shortest-tour", summary=summary).submission.id
            owner.review(scored, "verified", "Measured.", score=score)
    with on(20, "two-opt") as solver:
        waiting = solver.submit("one-step", summary="Both cases give at most $3n+1$.").submission.id
        proposal = solver.propose(puzzles(proof(PROOF.replace("Show", "Prove"))), select=["one-step"]).proposal.id
        revision = solver.show("one-step").revision
    return Showcase(
        store,
        {
            "explore": "/",
            "filtered": "/?q=stop",
            "campaign": "/campaigns/winter",
            "campaign-activity": "/campaigns/winter/activity",
            "campaign-manage": "/campaigns/winter/manage",
            "problem": "/problems/shortest-tour",
            "mathematics": "/problems/one-step",
            "right-to-left": "/problems/sum-in-arabic",
            "sealed": "/problems/kettle-review-sentiment",
            "problem-manage": "/problems/kettle-review-sentiment/manage",
            "submit": "/problems/kettle-review-sentiment/submit",
            "release": "/problems/kettle-review-sentiment/release",
            "campaign-release": "/campaigns/exams/release",
            "history": "/problems/shortest-tour/history",
            "blame": "/problems/shortest-tour/blame",
            "compare": "/problems/shortest-tour/compare?from=1&to=2",
            "revert": "/problems/shortest-tour@1/revert",
            "leaderboard": "/problems/shortest-tour/leaderboard",
            "submissions": "/problems/shortest-tour/submissions",
            "review": f"/submissions/{waiting}",
            "skill": f"/mechanisms/{_skill(store)}",
            "contract": f"/mechanisms/{revision.verifier_contract_id}",
            "checker": f"/mechanisms/{checkers[0]}",
            "manage": "/manage",
            "inbox": "/inbox",
            "upload": f"/inbox/uploads/{upload}",
            "proposal": f"/inbox/proposals/{proposal}",
            "activity": "/activity",
            "operation": "/activity/3",
            "operation-revert": "/activity/3/revert",
            "users": "/users",
            "user": "/users/annealing/access",
        },
    )


def _skill(store):
    with Registry.open(store) as registry:
        return registry.show("one-step").revision.skill_refs[0].skill_version_id
