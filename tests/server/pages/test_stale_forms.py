"""What cannot be undone is refused once the page that showed its effect is out of date, and keeps what was typed."""

from support.packages import SECRET, contract, problem, sealed_problem, stage
from support.serving import zip_of
from support.visiting import words


def package(files, name="package.zip"):
    return {"package": (name, zip_of(files))}


def revision(registry, slug):
    return registry.show(slug).revision.revision_number


def test_publishing(registry, visitor):
    registry.draft(problem("raced", "One.\n"))
    owner = visitor("local")
    page = owner.submit("/inbox", "upload", files=package(problem("raced", "Two.\n"))).url
    form = owner.form(page, "publish")
    registry.draft(problem("raced", "Three.\n"))
    assert "Three" in owner.submit(page, form, 409).text
    owner.submit(page, form | {"diff_id": ""}, 400)
    assert revision(registry, "raced") == 2
    assert "Published." in words(owner.submit(page, "publish")) and revision(registry, "raced") == 3


def test_replacing_other_problems_checker_takes_a_second_look(registry, visitor):
    def checked(slug, code):
        return problem(slug, files=contract(stage("run", "sandbox", implementation="./c.py")) | {"c.py": code})

    registry.draft(checked("judged", "pass\n"))
    owner = visitor("local")
    page = owner.submit("/inbox", "upload", files=package(checked("other", "print()\n")))
    assert 'value="publish"' not in page.text and f"{page.url.path}?replace_checker=1" in page.text
    owner.submit(f"{page.url}?replace_checker=1", "publish")
    assert "Checker replaced" in words(owner.page("/problems/judged/history"))


def test_a_bad_upload_says_why(visitor):
    author = visitor("ada", "author")
    refused = author.submit("/inbox", "upload", 422, files=package(problem(title="")))
    assert "problem.json /title" in words(refused)
    assert "Choose a .zip" in words(author.submit("/inbox", "upload", 400, files=package(problem(), "a.tar")))
    garbled = author.submit("/inbox", "upload", 422, files={"package": ("../../a.zip", b"not a zip")})
    assert "tfp-cas-" not in words(garbled)


def test_an_upload_counts_towards_the_quota(registry, visitor):
    author = visitor("frugal", "author")
    registry.set_quota("frugal", 100)
    author.submit("/inbox", "upload", 429, files=package(problem("too-much", "Many words. " * 500)))


def test_reverting(registry, visitor):
    for statement in ("One.\n", "Two.\n"):
        registry.draft(problem("undone", statement))
    owner, page = visitor("local"), "/problems/undone@1/revert"
    form = owner.form(page, "revert")
    registry.draft(problem("undone", "Three.\n"))
    assert 'value="My note"' in owner.submit(page, form, 409, note="My note").text
    operation = owner.submit(page, "revert").url.path
    assert registry.show("undone").revision.statement_md == "One.\n"
    owner.submit(f"{operation}/revert", "revert")
    assert registry.show("undone").revision.statement_md == "Three.\n"


def test_releasing(registry, visitor):
    registry.draft(sealed_problem("exam", SECRET))
    owner, page = visitor("local"), "/problems/exam/release"
    form = owner.form(page, "release")
    registry.draft(sealed_problem("resit", SECRET))
    refused = owner.submit(page, form, 409, reason="It is over.")
    assert "It is over.</textarea>" in refused.text and "resit@1" in refused.text
    assert registry.show("exam").revision.sealing.unsealed_at is None


def test_submitting(registry, visitor, listed):
    asked = {"required_artifacts": [{"role": "proof", "media_types": ["text/plain"]}]}
    files = contract(submission_requirements=asked)
    page, solver = listed(problem("asked", files=files)) + "/submit", visitor("solver")
    form, proof = solver.form(page, "submit"), {"artifact:proof": ("proof.txt", b"Plain.")}
    refused = solver.submit(page, form, 422, files={"artifact:proof": ("proof.pdf", b"%PDF")}, summary="Line\r\ntwo")
    assert "<code>proof.pdf</code>" in refused.text and "Line\ntwo</textarea>" in refused.text
    registry.draft(problem("asked", "Harder.\n", files))
    assert "revised while you were answering" in words(solver.submit(page, form, 409, files=proof))
    assert registry.submissions("asked").submissions == []
    recorded = solver.submit(page, "submit", files=proof).url
    assert solver.page(f"{recorded}/files/proof").content == b"Plain."


def test_a_review_decides_only_the_stage_that_was_shown(user, visitor, listed):
    listed(problem("twice", files=contract(stage("first"), stage("second"))))
    name = user("solver").submit("twice", summary="So.").submission.id
    reviewer, page = visitor("judge", "reviewer"), f"/submissions/{name}"
    form = reviewer.form(page, "review")
    user("other", "reviewer").review(name, "verified", "Fine.")
    assert "Too short.</textarea>" in reviewer.submit(page, form, 409, result="refuted", reason="Too short.").text


def test_a_proposal_is_shown_before_it_is_published(registry, user, visitor):
    bo = visitor("bo")
    page = bo.submit("/inbox", "propose", files=package(problem("idea", "One.\n"))).url
    form = bo.form(page, "send_proposal")
    bo.page("/problems/idea", 404)
    user("bo").propose(problem("idea", "Two.\n"), prepare=False)
    bo.submit(page, form, 409)
    bo.submit(page, form | {"expect": "pending"}, 409)
    bo.submit(page, "send_proposal")
    assert registry.show("idea").revision.statement_md == "Two.\n"


def test_accepting(registry, user, visitor, listed):
    listed(problem("shared", "One.\n"))
    page = f"/inbox/proposals/{user('bo').propose(problem('shared', 'Two.')).proposal.id}"
    owner = visitor("local")
    form = owner.form(page, "accept")
    assert 'value="accept"' not in visitor("bo").page(page).text
    registry.draft(problem("shared", "Three.\n"))
    assert "cannot be accepted" in words(owner.submit(page, form, 409)) and revision(registry, "shared") == 2
