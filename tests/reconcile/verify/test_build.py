import json

import pytest

from support.containers import Recorder, serving
from support.packages import address, contract, problem, stage, write
from support.running import refused, run

DIGEST = address("a manifest")
TOKEN = "made-up-token"
LOCAL = """\
NAME/NODE     DRIVER/ENDPOINT   STATUS    BUILDKIT   PLATFORMS
default*      docker
 \\_ default    \\_ default       running   v0.8.2     linux/amd64
"""
CLOUD = LOCAL + "cloud-ada-big   cloud\n \\_ linux-amd64   \\_ cloud://ada/big_linux-amd64   running\n"


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    for name in ("DOCKER_ACCESS_TOKEN", "DOCKER_ACCOUNT", "CLOUD_BUILDER_NAME", "DOCKER_REPOSITORY"):
        monkeypatch.delenv(name, raising=False)
    files = contract(stage("check", "sandbox"), stage()) | {"checker/Dockerfile": "FROM scratch\n"}
    return write(tmp_path / "package", problem(files=files))


@pytest.fixture(autouse=True)
def docker(no_programs):
    def install(builders=LOCAL, version="v0.37.0", **replies):
        usual = {
            "buildx ls": {"stdout": builders},
            "buildx version": {"stdout": f"github.com/docker/buildx {version} 0123abc\n"},
            "buildx build": {"metadata": {"containerimage.digest": DIGEST}, "stdout": "building\n"},
        }
        return Recorder(no_programs, "docker", usual | {name.replace("_", " "): each for name, each in replies.items()})

    return install


@pytest.fixture
def hub():
    """A registry that hands out anonymous tokens, which open only the repository ada/open."""

    def answer(request):
        if request.path.startswith("/token?"):
            return 200, {}, json.dumps({"token": "open" if "ada%2Fopen%3Apull" in request.path else "none"}).encode()
        wanted = ("HEAD", f"/v2/ada/open/manifests/{DIGEST}", "Bearer open")
        if (request.command, request.path, request.headers["Authorization"]) == wanted:
            return 200, {}, b""
        return 401, {"WWW-Authenticate": f'Bearer realm="http://{host}/token",service="made-up"'}, b""

    with serving(answer) as host:
        yield host


@pytest.fixture
def credentials(monkeypatch):
    for name, value in {"DOCKER_ACCESS_TOKEN": TOKEN, "DOCKER_ACCOUNT": "ada", "CLOUD_BUILDER_NAME": "small"}.items():
        monkeypatch.setenv(name, value)


def terms_of(package):
    return (package / "verifier-contract.json").read_text()


def test_it_builds_pushes_and_pins(docker, hub, package):
    recorder, before = docker(), json.loads(terms_of(package))
    options = "--repository", f"{hub}/ada/open", "--limits", "memory_mb=512,vcpu=0.5", "--now", "2031-02-03T04:05:06Z"
    report = run("verifier", "build", "package/checker", *options, "--json").json
    assert (report["image_ref"], report["digest"]) == (f"{hub}/ada/open@{DIGEST}", DIGEST)
    assert (report["tag"], report["builder"], report["stage_key"]) == ("checker-20310203040506", "default", "check")
    assert recorder.commands[-1].startswith(
        f"buildx build --builder default --platform linux/amd64 --push --tag {hub}/ada/open:{report['tag']} --metadata"
    )
    before["stages"][0] |= {"implementation": report["image_ref"], "limits": {"memory_mb": 512, "vcpu": 0.5}}
    assert terms_of(package) == json.dumps(before, indent=2) + "\n"
    run("lint", "package")


def test_outside_a_package_it_only_prints_the_reference(docker, hub, tmp_path, monkeypatch):
    docker()
    monkeypatch.setenv("DOCKER_REPOSITORY", f"{hub}/ada/open")
    write(tmp_path, {"My Checker/Dockerfile": "FROM scratch\n"})
    assert run("verifier", "build", "My Checker").out == f"{hub}/ada/open@{DIGEST}\n"


@pytest.mark.usefixtures("credentials")
def test_a_listed_cloud_builder_comes_first(docker, hub, storeless, package):
    recorder = docker(CLOUD)
    assert storeless.verifier_build(package / "checker", repository=f"{hub}/ada/open").builder == "cloud-ada-big"
    assert [each.split(" --platform")[0] for each in recorder.commands] == [
        "buildx ls",
        "buildx build --builder cloud-ada-big",
    ]


@pytest.mark.usefixtures("credentials")
def test_then_one_is_made_and_the_token_goes_only_to_stdin(docker, hub):
    recorder = docker()
    result = run("verifier", "build", "package/checker", "--repository", f"{hub}/ada/open", "--json")
    assert result.json["builder"] == "cloud-ada-small"
    assert recorder.commands[2:4] == [
        "login --password-stdin --username ada",
        "buildx create --driver cloud --use ada/small",
    ]
    assert [call["stdin"] for call in recorder.calls] == ["", "", TOKEN, "", ""]
    assert TOKEN not in result.out + result.err + "".join(recorder.commands)
    docker(login={"status": 1, "stderr": f"bad password {TOKEN}"})
    result = run("verifier", "build", "package/checker", "--repository", f"{hub}/ada/open", code=6)
    assert "bad password ***" in result.err


@pytest.mark.usefixtures("credentials")
def test_a_dry_run_prints_the_commands_and_changes_nothing(docker, package):
    recorder, before = docker(CLOUD), terms_of(package)
    lines = run("verifier", "build", "package/checker", "--builder", "bob/huge", "--tag", "v1", "--dry-run").out.split(
        "\n"
    )
    assert lines[1] == "docker buildx create --driver cloud --use bob/huge"
    assert "cloud-bob-huge --platform linux/amd64 --push --tag tokensforprogress/tfp-verifiers:v1 " in lines[2]
    assert (recorder.commands, terms_of(package)) == (["buildx ls", "buildx version"], before)


@pytest.mark.parametrize(
    ("replies", "options", "code", "cause"),
    [
        ({"info": {"status": 1}}, {}, "io_error", "DOCKER_ACCESS_TOKEN, DOCKER_ACCOUNT and CLOUD_BUILDER_NAME"),
        ({"buildx_ls": {"status": 1, "stderr": "no buildx"}}, {}, "io_error", "no buildx"),
        ({"version": "v0.36.9"}, {"builder": "ada/big"}, "io_error", "Buildx 0.37 or later"),
        ({"buildx_build": {"status": 1}}, {}, "check_failed", "failed with status 1"),
        ({"buildx_build": {"metadata": {}}}, {}, "io_error", "containerimage.digest"),
        ({}, {}, "check_failed", "Make the repository public"),
    ],
)
def test_a_failure_leaves_the_contract_alone(docker, hub, storeless, package, replies, options, code, cause):
    docker(**replies)
    before = terms_of(package)
    with refused(code) as caught:
        storeless.verifier_build(package / "checker", repository=f"{hub}/ada/private", **options)
    assert cause in caught.value.message
    assert terms_of(package) == before


@pytest.mark.parametrize(
    ("files", "options", "code"),
    [
        (contract(stage("a", "sandbox"), stage("b", "sandbox")), {}, "usage"),
        (contract(), {}, "not_found"),
        ({"verifier-contract.json": "{"}, {}, "invalid_package"),
        ({}, {"stage": "read"}, "not_found"),
        ({}, {"contract": "missing.json"}, "not_found"),
        ({}, {"limits": {"memory": 5}}, "usage"),
        ({}, {"limits": {"vcpu": 0}}, "usage"),
        ({}, {"tag": "--load"}, "usage"),
        ({}, {"repository": "Ada/Checker:v1"}, "usage"),
        ({}, {"builder": "--help"}, "usage"),
    ],
)
def test_bad_input_is_refused_before_docker_is_called(docker, hub, storeless, package, files, options, code):
    recorder = docker()
    write(package, files)
    with refused(code):
        storeless.verifier_build(package / "checker", **{"repository": f"{hub}/ada/open"} | options)
    assert recorder.calls == []


def test_it_needs_a_dockerfile_and_docker():
    assert "no Dockerfile" in run("verifier", "build", "package", "--dry-run", code=1).err
    assert "There is no builder" in run("verifier", "build", "package/checker", "--dry-run", code=6).err
    assert "sets no limits" in run("verifier", "build", "package/checker", "--limits", "vcpu", "--dry-run", code=2).err
