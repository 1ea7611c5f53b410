import json
import signal
import subprocess
import time
from functools import partial

import pytest

from support.checking import answer_file, with_fixtures
from support.containers import Recorder, only_programs, push_shell_image, real_registry, serving
from support.contests import answer
from support.packages import address, write
from support.running import TFP_CAS, refused, run
from tfp_cas.sandbox.images.distribution import ImageName, Unpullable, runtime_digest

COMPARE = """
read -r wanted < "$(echo /input/reference/data/*)"
read -r given < "$(echo /input/artifacts/answer/*)"
[ "$wanted" = "$given" ] && result=verified || result=refuted
[ -e "$given" ] && seen=true || seen=false
true 2>/dev/null > /usr/new && writes=true || writes=false
printf '{"result": "%s", "evidence": {"greeting": "%s", "seen": %s, "writes": %s}}' \\
    $result "$GREETING" $seen $writes > /output/result.json
"""
CASES = [("4\n", "4\n", "verified"), ("4\n", "5\n", "refuted")]


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    with real_registry(folder) as host:
        yield push_shell_image(folder, f"{host}/ada/compare", COMPARE)


@pytest.fixture
def no_engine(image, monkeypatch, tmp_path):
    return only_programs(monkeypatch, tmp_path / "programs", "bwrap", "skopeo", "umoci")


def test_an_image_is_pulled_and_run_under_bubblewrap(image, no_engine, tmp_path):
    write(tmp_path / "package", with_fixtures(image, CASES, files={"reference/data.txt": "4\n"}))
    assert "2 fixtures passed" in run("test", "package").out
    answer = answer_file(tmp_path, f"{tmp_path}/answer.txt\n")
    [stage] = run("verify", "package", "--artifact", f"answer={answer}", "--json", code=1).json["stages"]
    assert stage["result"] == "refuted"
    assert stage["evidence"] == {"greeting": "from the image", "seen": False, "writes": False}


def test_layers_are_cached_and_a_damaged_cache_is_replaced(image, no_engine, registry, store):
    package = with_fixtures(image, CASES)
    assert registry.test(package).ok
    layer = max((store / "cache").glob("image-*/blobs/sha256/*"), key=lambda file: file.stat().st_size)
    layer.write_bytes(layer.read_bytes()[:1000])
    assert registry.test(package).ok
    (no_engine / "skopeo").unlink()
    skopeo = Recorder(no_engine, "skopeo", {})
    assert (registry.test(package).ok, skopeo.calls) == (True, [])


def test_an_image_is_registered_at_validation_and_fetched_only_when_asked(image, no_engine, registry, store):
    digest, report = image.partition("@")[2], registry.upload(with_fixtures(image, CASES))
    assert [(each.image_digest, each.state) for each in report.images] == [(digest, "registered")]
    assert registry.verifier_status(digest).state == "registered"
    assert list(store.glob("cache/image-*")) == []
    registry.run_pending_checkers()
    status = registry.verifier_status(image)
    assert (status.state, status.runtime_digest, status.implementations[0].conformance) == (
        "available",
        digest,
        "passed",
    )
    assert [each.passed for each in registry.validate(report.upload_id).conformance] == [True, True]


def test_a_missing_image_still_publishes_and_fails_to_provision(image, no_engine, registry):
    missing = f"{image.partition('@')[0]}@sha256:{'0' * 64}"
    package = with_fixtures(missing, CASES)
    assert registry.draft(package).ok
    registry.run_pending_checkers()
    status = registry.verifier_status(missing)
    assert (status.state, status.implementations[0].conformance) == ("provisioning_failed", "pending")
    assert "HTTP 404" in status.state_reason
    assert [each.actual for each in registry.test(package).conformance] == ["error", "error"]
    registry.upload(package)
    assert registry.verifier_status(missing).state == "registered"


def test_an_answer_waits_for_an_image_that_cannot_be_fetched(no_engine, registry):
    asked = []
    with serving(lambda request: asked.append(request.path) or (503, {}, b"")) as host:
        registry.draft(with_fixtures(f"{host}/ada/down@{address('any')}", [], files={"reference/data.txt": "4\n"}))
        sent = registry.submit("sum", answer(4, role="answer"))
        assert (sent.submission.status, "HTTP 503" in sent.waiting) == ("queued", True)
        registry.prepare_to_serve()
        registry.allow_authors_checkers()
        assert (registry.run_queued_submissions().submission_ids, len(asked)) == ([], 1)


def test_the_state_is_provisioning_during_the_fetch(no_engine, registry, store):
    states = []

    def answer(_):
        with type(registry)(store) as onlooker:
            states.append(onlooker.verifier_status(address("any")).state)
        return 404, {}, b""

    with serving(answer) as host:
        registry.draft(with_fixtures(f"{host}/ada/slow@{address('any')}", CASES))
        assert states == []
        registry.run_pending_checkers()
    assert states == ["provisioning"]


def test_custom_verifier_is_required(image, no_engine, user):
    ada, package = user("ada", "author"), with_fixtures(image, CASES)
    with refused("forbidden"):
        ada.test(package)
    assert (ada.upload(package).valid, ada.upload(package).images) == (False, [])
    with refused("not_found"):
        ada.verifier_status(image)


def test_with_no_way_to_run_an_image_it_says_what_to_install(image, no_programs, storeless):
    with refused("io_error") as caught:
        storeless.test(with_fixtures(image, CASES))
    assert "apt-get install bubblewrap skopeo umoci" in caught.value.message


@pytest.mark.parametrize("name", ["docker", "podman"])
def test_an_engine_is_preferred_and_is_told_to_isolate(image, no_engine, storeless, name):
    Recorder(no_engine, "docker", {"info": {"status": 1}})
    engine = Recorder(no_engine, name, {"run": {"result": {"result": "verified"}}})
    assert storeless.test(with_fixtures(image, CASES[:1], stage_fields={"limits": {"memory_mb": 99}})).ok
    assert engine.commands[:2] == ["info", f"pull --platform=linux/amd64 {image}"]
    *options, inputs, _, named = engine.calls[2]["arguments"]
    assert {"--network=none", "--read-only", "--cap-drop=ALL", "--memory=99m", "--pids-limit=64"} <= set(options)
    assert (inputs.endswith(":/input:ro"), named) == (True, image)


@pytest.mark.parametrize(
    ("reply", "result"),
    [({"sleep": 60}, "inconclusive"), ({"status": 137}, "inconclusive"), ({"status": 125}, "error")],
)
def test_how_a_container_ends(image, no_engine, storeless, reply, result):
    docker = Recorder(no_engine, "docker", {"run": reply})
    report = storeless.test(with_fixtures(image, CASES[:1], stage_fields={"limits": {"timeout_seconds": 3}}))
    assert report.conformance[0].actual == result
    assert docker.commands[-1].startswith("rm --force tfp-cas-") == ("sleep" in reply)


def test_only_a_linux_amd64_image_is_taken():
    documents = {}

    def kept(**document):
        body = json.dumps(document).encode()
        documents[address(body)] = body
        return address(body)

    def index(**images):
        listed = [{"digest": each, "platform": {"os": "linux", "architecture": name}} for name, each in images.items()]
        return kept(manifests=listed)

    amd64, arm64 = (kept(config={"digest": kept(os="linux", architecture=each)}) for each in ("amd64", "arm64"))
    documents[address("another")] = documents[amd64]
    with serving(lambda request: (200, {}, documents[request.path.rpartition("/")[2]])) as host:
        name = ImageName.parse(f"{host}/ada/checker")
        assert runtime_digest(name.at(amd64)) == runtime_digest(name.at(index(arm64=arm64, amd64=amd64))) == amd64
        nested = kept(manifests=[{"digest": index(arm64=arm64, amd64=amd64)}])
        assert runtime_digest(name.at(nested)) == amd64
        for digest, complaint in [
            (arm64, "built for linux/arm64"),
            (index(amd64=arm64), "built for linux/arm64"),
            (index(arm64=arm64), "no linux/amd64"),
            (kept(), "not an image"),
            (address("another"), "does not match the digest"),
        ]:
            with pytest.raises(Unpullable, match=complaint):
                runtime_digest(name.at(digest))


def test_docker_runs_where_there_are_no_unix_users(image, no_engine, storeless, monkeypatch):
    docker = Recorder(no_engine, "docker", {"run": {"result": {"result": "verified"}}})
    for name in ("getuid", "getgid"):
        monkeypatch.delattr(f"os.{name}")
    assert storeless.test(with_fixtures(image, CASES[:1])).ok
    assert "--user=65534:65534" in docker.calls[2]["arguments"]


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("ada/checker", "https://registry-1.docker.io/v2/ada/checker"),
        ("docker.io/python", "https://registry-1.docker.io/v2/library/python"),
        ("registry.example.org:8443/a/b/c", "https://registry.example.org:8443/v2/a/b/c"),
        ("localhost:5000/checker", "http://localhost:5000/v2/checker"),
        ("127.0.0.1.example.org/checker", "https://127.0.0.1.example.org/v2/checker"),
    ],
)
def test_where_a_name_leads(name, url):
    assert ImageName.parse(f"{name}@sha256:0").url() == f"{url}/manifests/sha256:0"


def test_an_interrupt_removes_the_container(image, no_engine, tmp_path):
    docker = Recorder(no_engine, "docker", {"run": {"sleep": 60}})
    write(tmp_path / "package", with_fixtures(image, CASES[:1]))
    heed_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*TFP_CAS, "test", "package"], stderr=subprocess.DEVNULL, preexec_fn=heed_interrupts) as cli:
        while cli.poll() is None and len(docker.calls) < 3:
            time.sleep(0.05)
        cli.send_signal(signal.SIGINT)
    assert cli.returncode == 130
    assert docker.commands[-1].startswith("rm --force tfp-cas-")
