"""Commands to interrupt. Each sets up a folder, and says what to run there and how many commits that takes."""

from dataclasses import dataclass

from support.packages import address, campaign, problem, reviewed, sealed_problem, write
from support.raw_store import file_of, large, real_clock_moved, released_store
from tfp_cas.reconcile import Registry

NOW = "2030-01-01T00:00:00Z"


@dataclass
class Scenario:
    command: list
    # The store that it writes, within the folder.
    target: str = "store"
    commits: int = 1

    def arguments(self, folder):
        return [*self.command, "--store", folder / "store", "--now", NOW, "--json"]


def first_edition():
    return campaign(problem("kept"), problem("edited"), problem("renamed"), files=reviewed())


def second_edition():
    return campaign(
        problem("kept"),
        problem("edited", "A new statement.\n", {"reference/source.txt": large("source")}),
        problem("renamed", title="A new title"),
        sealed_problem(labels=large("labels")),
        files=reviewed(),
    )


def _published(folder, files):
    registry = Registry.open(folder / "store")
    registry.draft(files)
    return registry


def first_draft(folder):
    return Scenario(["draft", write(folder / "package", second_edition())])


def draft(folder):
    _published(folder, first_edition()).close()
    cursor = ["--cursor", "pages", "--from", "null", "--to", "1"]
    return Scenario(["draft", write(folder / "package", second_edition()), *cursor])


def apply(folder):
    with _published(folder, first_edition()) as registry:
        saved = registry.upload(second_edition())
    return Scenario(["apply", saved.upload_id, "--plan-hash", saved.plan_hash])


def ingest(folder):
    template = {
        "template/problem.json.j2": '{"slug": {{ name }}, "title": {{ name }}, "summary": "A summary."}',
        "template/statement.md.j2": "Solve {{ name }}.\n",
    }
    write(folder / "package", campaign(files=template | reviewed()))
    write(folder, {"records.jsonl": "".join(f'{{"name": "record-{number}"}}\n' for number in range(4))})
    return Scenario(["ingest", folder / "records.jsonl", "--campaign", folder / "package", "--batch", 2], commits=2)


def gc(folder):
    with _published(folder, second_edition()) as registry:
        registry.upload(problem("waiting", files={"notes.txt": "Not published."}))
        with real_clock_moved(days=-8):
            files = reviewed() | {"reference/source.txt": large("expired")}
            assert not registry.upload(problem("kept", "Long. " * 9000, files, structure="DISCOVERY")).valid
    orphan = file_of(folder / "store", address(large("orphan")))
    write(folder / "store", {"tmp/.tmp-0": "half", orphan: large("orphan")})
    return Scenario(["gc"])


def fork(folder):
    _published(folder, second_edition()).close()
    return Scenario(["fork", folder / "new" / "copy"], target="new/copy")


def migration(folder):
    released_store(folder)
    return Scenario(["draft", write(folder / "package", problem("later"))])


def _listed(folder):
    """A store with a listed Campaign, and a contributor's edit to one of its Problems."""
    with _published(folder, first_edition()) as registry:
        registry.visibility("maths", "listed", campaign=True)
    edited = problem("edited", "A new statement.\n", {"reference/source.txt": large("source")})
    return write(folder / "package", campaign(edited, files=reviewed()))


def propose(folder):
    return Scenario(["propose", _listed(folder), "--as", "bo"])


def accept(folder):
    package = _listed(folder)
    with Registry(folder / "store", user="bo") as contributor:
        return Scenario(["accept", contributor.propose(package).proposal.id])


SCENARIOS = [first_draft, draft, apply, ingest, gc, fork, migration, propose, accept]
