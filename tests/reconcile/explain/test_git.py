import shutil

import pytest
from msgspec.structs import replace

from support.git import commit, git
from support.history import changed_lines, maths
from support.packages import campaign, contract, files_of, problem, sealed_problem, skill, write
from support.running import refused, run


@pytest.fixture
def repository(tmp_path):
    return tmp_path / "repository"


@pytest.fixture
def folder(repository):
    return repository / "sets/maths"


def actions(report):
    assert report.ok, report.error
    return {each.slug: each.action for each in report.reconciliation.problems if each.action != "noop"}


def test_each_form_of_range_compares_what_git_would(storeless, repository, folder, tmp_path):
    commit(repository, maths())
    git(repository, "checkout", "-qb", "edit")
    commit(repository, maths(fields={"a": {"statement": "Edited.\n"}}))
    git(repository, "checkout", "-q", "main")
    commit(repository, maths(fields={"b": {"title": "Moved on"}}))
    write(folder, {"problems/c/statement.md": "Uncommitted.\n"})
    assert actions(storeless.diff_git(folder, "main...edit")) == {"a": "revise"}
    assert actions(storeless.diff_git(folder, "..edit")) == {"a": "revise", "b": "update"}
    assert actions(storeless.diff_git(folder, "HEAD~")) == {"b": "update", "c": "revise"}
    git(tmp_path, "clone", "-q", "--bare", repository, "bare")
    bare = storeless.diff_git(tmp_path / "bare/sets/maths", "main...edit")
    assert changed_lines(bare.causes) == [("-", "Solve a."), ("+", "Edited.")]
    assert git(repository, "status", "--short") == "M sets/maths/problems/c/statement.md"


def test_it_gives_the_diff_of_the_two_folders(storeless, repository, folder):
    def state(body, end):
        large = {"reference/source.txt": "line\n" * 60_000 + end, "skills/own/SKILL.md": None}
        return maths(body, f"print({end!r})\n", fields={"a": {"files": large}}) | {"skills/careful/注 意.md": end}

    states = state("One.\n", "first"), state("Two.\n", "second")
    for each in states:
        commit(repository, each)
    found, expected = storeless.diff_git(folder, "HEAD~..HEAD"), storeless.diff_packages(*states)
    assert (found.causes, found.checker_causes) == (expected.causes, expected.checker_causes)
    assert (found.plan_hash, len(found.causes)) == (expected.plan_hash, 3)


def test_a_campaign_may_be_new_or_gone_or_at_the_top(storeless, repository, folder):
    for files in ({}, maths(), {}):
        commit(repository, files)
    assert actions(storeless.diff_git(folder, "HEAD~2..HEAD~")) == dict.fromkeys("abc", "create")
    assert storeless.diff_git(folder, "HEAD~").absent == ["a", "b", "c"]
    write(repository, maths())
    assert actions(storeless.diff_git(repository, "HEAD")) == dict.fromkeys("abc", "create")
    with refused("not_found"):
        storeless.diff_git(repository / "typo", "HEAD")


@pytest.mark.parametrize("form", [[], ["--markdown"]])
def test_deleted_folders_never_read_as_no_changes(repository, folder, form):
    commit(repository, maths(slugs=[f"p{n}" for n in range(101)]))
    commit(repository, maths(slugs=["p0"]))
    text = run("diff", folder, "--git", "HEAD~..HEAD", *form).out
    assert "No changes" not in text
    assert all(words in text for words in ("100 Problems", "stays published", "tfp-cas archive -"))


def test_line_ends_that_only_the_checkout_has_are_no_change(storeless, repository, folder):
    write(repository, {".gitattributes": "*.txt text eol=crlf\n"})
    commit(repository, maths(fields={"a": {"files": {"reference/source.txt": "one\r\ntwo\r\n"}}}))
    assert actions(storeless.diff_git(folder, "HEAD")) == {}


def test_a_pointer_is_read_through_gits_filter(storeless, repository, folder):
    for text in ("first", "second"):
        pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{text}\nsize 9\n"
        commit(repository, maths(fields={"a": {"files": {"reference/source.txt": pointer}}}))
    assert "Git LFS pointer" in storeless.diff_git(folder, "HEAD~..HEAD").error.message
    write(repository, {".git/info/attributes": "*.txt filter=lfs\n"})
    git(repository, "config", "filter.lfs.smudge", "sed -n s/^oid.sha256://p")
    assert changed_lines(storeless.diff_git(folder, "HEAD~..HEAD").causes) == [("-", "first"), ("+", "second")]


def test_sealed_bytes_and_symlinks_are_not_read_out(storeless, repository, folder):
    commit(repository, campaign(sealed_problem()))
    commit(repository, campaign(sealed_problem(labels=b"other-labels")))
    report = storeless.diff_git(folder, "HEAD~..HEAD")
    assert ([each.delta.kind for each in report.causes], "label-" in repr(report)) == (["sealed"], False)
    (statement := folder / "problems/exam/statement.md").unlink()
    statement.symlink_to("reference/labels.csv")
    git(repository, "commit", "-qam", "Link")
    assert [each.code for each in storeless.diff_git(folder, "HEAD~..HEAD").errors] == ["unsafe_path"]


@pytest.mark.parametrize("commits", ["nope", "main..nope", "nope...main", "--output=x", "main:sets"])
def test_an_unknown_commit_is_named(storeless, repository, folder, commits):
    commit(repository, maths())
    with refused("not_found") as caught:
        storeless.diff_git(folder, commits)
    assert ("nope" if "nope" in commits else commits) in caught.value.message


def test_what_cannot_be_compared_is_refused(storeless, repository, folder, tmp_path, monkeypatch):
    commit(repository, maths())
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    for place, commits in ((folder, ""), (folder / "problems/a", "HEAD"), (write(tmp_path / "x", problem()), "HEAD")):
        with refused("usage"):
            storeless.diff_git(place, commits)


def test_absent_lists_the_open_problems_that_a_package_leaves_out(registry, user):
    registry.draft(maths(slugs="abcd"))
    registry.archive("d")
    assert registry.diff(maths(slugs="a"), absent=True, only=["revise"]).absent == ["b", "c"]
    assert registry.diff(maths(slugs="ab"), absent=True, select=["[ac]"]).absent == ["c"]
    assert user("bo", "author").diff(maths(slugs="a"), absent=True).absent == []


@pytest.mark.parametrize("commits", ["HEAD", "HEAD~..HEAD"])
@pytest.mark.parametrize(
    "edit",
    [
        {},
        {"problems/a/reference/source.txt": "New, and not yet known to git."},
        {"skills/careful/notes.md": "New at the root."},
        {"skills/careful/notes.md": "New at the root.", "problems/b/statement.md": "Edited too."},
        {"campaign.json": {"slug": "renamed", "title": "Maths", "summary": "Sums."}},
        contract(slots=["source"], title="Another"),
        {"checker.py": "print('another')\n"},
        {"problems/b/problem.json": {"slug": "renamed", "title": "B", "summary": "B."}},
        {"problems/c/problem.json": None, "problems/c/statement.md": None},
        {f"problems/new/{path}": data for path, data in problem("new").items()},
    ],
)
def test_skipping_unchanged_folders_changes_no_report(storeless, repository, folder, edit, commits):
    before = maths(slugs="abcd", fields={"d": {"files": skill("own")}})
    after = files_of(before | edit)
    commit(repository, before)
    git(repository, "config", "diff.relative", "true")
    if commits == "HEAD":
        shutil.rmtree(folder)
        write(folder, after)
    else:
        commit(repository, after)
    found, expected = (
        storeless.diff_git(folder, commits),
        storeless.diff_packages(before, after),
    )
    # A conflict's message names the two sides.
    assert replace(found, comparison=None, error=None) == replace(expected, comparison=None, error=None)
    assert storeless.diff_git(folder, commits, problem="a").problem.slug == "a"
