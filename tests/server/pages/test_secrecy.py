"""Private work, sealed bytes and withheld scores are on no page and in no twin."""

import pytest

from support.packages import FUTURE, SECRET, campaign, problem, sealed_problem
from support.showcase import example
from support.visiting import Elements, words

TABS = ("", "/history", "/blame", "/compare", "/submissions", "/leaderboard")


def everything(visitor):
    """The text of every page, twin and file that links lead to."""
    found, waiting = {}, ["/"]
    while waiting:
        if (address := waiting.pop()) in found or address.startswith("/static/"):
            continue
        response = visitor.get(address)
        assert response.status_code < 500, address
        found[address] = response.text
        if "html" in response.headers["content-type"]:
            waiting += [link for _, each in Elements(response.text).tags if (link := each.get("href", ""))[:1] == "/"]
    return "\n".join(found.values())


@pytest.mark.parametrize(("name", "setting"), [(None, "private"), (None, "unlisted"), ("stranger", "private")])
def test_hidden_work_answers_as_if_it_did_not_exist(registry, visitor, name, setting):
    slug, outsider = f"hidden-{name}-{setting}".lower(), visitor(name)
    addresses = [f"/problems/{slug}{tab}{twin}" for tab in TABS for twin in ("", ".json")]
    addresses += [f"/campaigns/{slug}", f"/campaigns/{slug}.json", f"/problems/{slug}@1/inputs/source"]
    before = [outsider.page(each, 404).text for each in addresses]
    registry.draft(campaign(problem(slug), slug=slug))
    registry.visibility(slug, setting, campaign=True)
    assert [outsider.page(each, 404).text for each in addresses] == before
    assert slug not in outsider.page("/index.json?q=hidden&status=any").text


def test_unlisted_work_opens_by_its_link_once_signed_in(registry, visitor):
    registry.draft(problem("by-link"))
    registry.visibility("by-link", "unlisted")
    stranger = visitor("stranger")
    stranger.page("/problems/by-link")
    assert "by-link" not in stranger.page("/").text


def test_no_link_leads_to_what_is_hidden(server, registry, visitor, listed):
    listed(sealed_problem("exam"))
    registry.draft(campaign(problem("shown"), problem("held-back"), slug="partly"))
    registry.visibility("held-back", "private")
    registry.visibility("partly", "listed", campaign=True)
    registry.draft(problem("unshared"))
    for name in (None, "stranger"):
        seen = everything(visitor(name))
        assert "Solve exam" in seen and "Solve shown" in seen
        for secret in (SECRET.decode().strip(), "held-back", "unshared", str(server.store), "2 Problems"):
            assert secret not in seen


def test_a_sealed_input_is_refused_even_to_its_owner_until_it_is_released(visitor, listed):
    labels = b"only the checker may read this line\n"
    page, owner, guest = listed(sealed_problem("final", labels)), visitor("local"), visitor()
    for each in (owner, guest):
        assert labels not in each.page(f"{page}/inputs/labels", 403).content + each.page(page).content
    owner.submit(f"{page}/release", "release", reason="The contest is over.")
    assert guest.page(f"{page}/inputs/labels").content == labels
    assert "The contest is over." in words(guest.page(page))


def test_a_withheld_score_is_on_no_page(registry, user, visitor, listed, sandbox, tmp_path):
    files = example("sealed-benchmark")
    files["problem.json"] = files["problem.json"].replace(b"immediate", b"final_only")
    files["problem.json"] = files["problem.json"].replace(b"null", f'"{FUTURE}"'.encode())
    page = listed(files)
    answer = files["answers/right.csv"].replace(b"r1,positive", b"r1,negative")
    (path := tmp_path / "answer.csv").write_bytes(answer)
    name = user("solver").submit("kettle-review-sentiment", {"predictions": path}).submission.id
    score = f"{registry.submission(name).submission.score:.12g}"
    assert score in words(visitor("local").page(f"{page}/submissions"))
    solver = visitor("solver")
    assert "withheld" in words(solver.page(f"/submissions/{name}"))
    assert score not in everything(solver) and score not in everything(visitor())


def test_only_administrators_see_users(visitor):
    stranger = visitor("stranger")
    assert "/users" not in stranger.page("/").text
    for address in ("/users", "/users.json", "/users/local/access"):
        stranger.page(address, 403)
    token = stranger.form("/inbox", "propose")["token"]
    stranger.submit("/inbox", {"do": "grant", "token": token}, 403, name="stranger", ability="admin")
