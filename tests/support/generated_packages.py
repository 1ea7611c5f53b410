"""Hypothesis strategies for whole valid packages, with every way of holding, inheriting and pinning a mechanism."""

from hypothesis import strategies as st

from .packages import address, campaign, contract, link, problem, salted, sealing, skill, stage

# A store must have these as opaque aliases before it can take a generated package.
HOSTED_SKILL, HOSTED_PROTOCOL, HOSTED_CONTRACT = HOSTED = ("skv_hosted00001", "rpt_hosted00001", "vct_hosted00001")
IMAGE = "docker.io/example/checker@sha256:" + "ab" * 32

words = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=6).map(lambda text: f"w{text}")
values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.sampled_from([0.1, 1e-7, 1e21, 2.0]) | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=3,
)
unknown_fields = st.dictionaries(words, values, max_size=1)
slugs = st.sampled_from(["a", "A", "b", "ab", "aB", "Ab", "con", "c-1"])


def optional(**strategies):
    return st.fixed_dictionaries({}, optional=strategies)


@st.composite
def skills(draw):
    """Few names and bodies, so that Skills often share a name, or are the very same."""
    files = {}
    for folder in draw(st.sets(st.sampled_from(["one", "two", "three"]), max_size=2).map(sorted)):
        [manifest] = skill(draw(st.sampled_from(["one", "two"])), draw(st.sampled_from(["A\n", "B\r\n"]))).values()
        files[f"skills/{folder}/SKILL.md"] = manifest
        if draw(st.booleans()):
            files[f"skills/{folder}/notes/caf\u00e9.bin"] = b"\0\xff"
    return files


@st.composite
def protocols(draw, skill_files):
    references = [*sorted({"./" + "/".join(path.split("/")[:2]) for path in skill_files}), HOSTED_SKILL]
    named = [{"skill_version_id": each} for each in draw(st.lists(st.sampled_from(references), max_size=3))]
    nodes = [{"id": "read", "skills": named}, *draw(st.sampled_from([[], [{"skills": []}], [{}]]))]
    return {
        "review-protocol.json": {"protocol": "tfp.review/v0.1", "title": "R", "nodes": nodes} | draw(unknown_fields)
    }


@st.composite
def contracts(draw, has_protocol):
    """Each has the optional slots `source`, `paper` and `labels`. The second result says whether `labels` is sealed."""
    is_sealed, files, fields = draw(st.booleans()), {}, draw(unknown_fields)
    seen = st.sampled_from([[], ["source"], *([] if is_sealed else [None, ["source", "paper", "labels"]])])
    protocol_ids = st.sampled_from([None, HOSTED_PROTOCOL, *["./review-protocol.json"] * (3 * has_protocol)])
    stages = [
        stage(f"read{n}", review_protocol_id=draw(protocol_ids), reference_keys=draw(seen), **draw(unknown_fields))
        for n in range(draw(st.integers(1, 2)))
    ]
    if checker := draw(st.sampled_from([None, "./checker.py", "./checkers/deep.py", "./fixtures/run.py", IMAGE])):
        extra = draw(optional(limits=optional(memory_mb=st.just(64), vcpu=st.just(0.5)), acceptance=values))
        stages.append(stage("run", "sandbox", implementation=checker, reference_keys=["labels"], **extra))
        if checker != IMAGE:
            files[checker[2:]] = draw(st.sampled_from(["print(1)\n", "print(2)\r\n"]))
        if filename := draw(st.sampled_from([None, "good.txt", "cases/good.txt"])):
            data = files[f"fixtures/{filename}"] = b"fixture " + draw(st.binary(max_size=2))
            entry = {"filename": filename, "content_hash": address(data), "size_bytes": len(data)}
            inputs = {"reference": {"labels": entry | draw(unknown_fields)}, "artifacts": [entry | {"role": "answer"}]}
            fixture = {"key": "good", "stage_key": "run", "expected_result": "verified", "inputs": inputs}
            fields["conformance_fixtures"] = [fixture]
            fields["submission_requirements"] = {"required_artifacts": [{"role": "answer"}]}
    if draw(st.booleans()):
        fields |= {"result_kind": "score", "score": draw(unknown_fields)}
        stages[0] |= draw(optional(result_kind=st.just("verdict")))
    slots = ["source", "paper", {"key": "labels", "required": False, "sealed": is_sealed}]
    return contract(*stages, slots=slots, **fields) | files, is_sealed


@st.composite
def mechanisms(draw, root=None):
    """One folder's files, and whether its Contract seals `labels`: None if it has no Contract."""
    root = root or {}
    files = draw(skills())
    if draw(st.booleans()):
        files |= draw(protocols([path for path in root | files if path.startswith("skills/")]))
    if draw(st.booleans()):
        return files, None
    own, is_sealed = draw(contracts("review-protocol.json" in root | files))
    return files | own, is_sealed


@st.composite
def problems(draw, slug, root=None, root_seals=None):
    files, seals = draw(mechanisms(root)) if root is None or draw(st.booleans()) else ({}, None)
    fields = draw(
        optional(title=words, priority_weight=st.floats(0, 1), revision_note=words, skills=st.just([HOSTED_SKILL]))
    )
    if draw(st.booleans()):
        benchmark = draw(optional(unit=words, baseline=st.floats(-1e9, 1e9)))
        fields |= {"structure": "BENCHMARK", "benchmark": {"metric_name": "m", "direction": "minimize"} | benchmark}
    if seals is None and draw(st.integers(0, 4)) == 4:
        fields["verifier_contract"], seals = HOSTED_CONTRACT, False
    seals = root_seals if seals is None else seals
    if seals is not None:
        if name := draw(st.sampled_from([None, "source", "source.TXT", "source.tar.gz"])):
            files[f"reference/{name}"] = b"source " + draw(st.binary(max_size=3))
        if draw(st.booleans()):
            files["reference/paper.link.json"] = link(**draw(optional(filename=words)))
    if seals and draw(st.booleans()):
        files["reference/labels.csv"] = salted(f"labels of {slug}")
        closing = optional(submission_closes_at=st.just("2098-01-01T02:00:00+02:00"))
        fields["sealing"] = sealing(**draw(closing))
    return problem(slug, draw(st.sampled_from(["", "\ufeff"])) + draw(words) + "\r\n", files, **fields)


@st.composite
def campaigns(draw):
    root, seals = draw(mechanisms())
    members = [draw(problems(slug, root, seals)) for slug in draw(st.lists(slugs, min_size=1, max_size=4, unique=True))]
    return campaign(*members, files=root, **draw(optional(description_md=words)))


packages = campaigns() | problems("lone")
