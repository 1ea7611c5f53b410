"""The Contract and the review protocol as authors write them. Stored Contracts are read with these Structs too."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from .documents import END, ID_TAIL, Key, MediaType, Size, Words
from .limits import EXACT_INTEGER_MAX

LOCAL_PROTOCOL = "./review-protocol.json"
LOCAL_SKILLS = "./skills/"

RESULT_KINDS = ("verdict", "score")

ResultKind = Annotated[
    str,
    Meta(
        pattern=rf"^\S+{END}",
        max_length=100,
        examples=list(RESULT_KINDS),
        description="Use score or verdict. The word verdict is tfp-cas's guess at the hosted service's.",
    ),
]
Name = Annotated[str, Meta(pattern=rf"^\S+{END}", max_length=100, description="Use a name with no spaces.")]
# A role becomes a folder's name in the sandbox.
Role = Annotated[
    str,
    Meta(pattern=f"^[A-Za-z0-9][A-Za-z0-9_-]*{END}", max_length=100, description="Use letters, digits, '_' and '-'."),
]
ProtocolReference = Annotated[
    str,
    Meta(
        pattern=rf"^(\./review-protocol\.json{END}|rpt{ID_TAIL})",
        description=f"Use {LOCAL_PROTOCOL}, or a published protocol's rpt_ id.",
    ),
]
SkillReference = Annotated[
    str,
    Meta(
        pattern=rf"^(\./skills/[^/]+/?{END}|skv{ID_TAIL})",
        description="Use ./skills/<name>, or a published SkillVersion's skv_ id.",
    ),
]
SelectedSlots = Annotated[
    list[Key],
    Meta(description="The slots that the stage sees; all by default. This field's name is tfp-cas's guess."),
]


class Slot(Struct):
    """A reference input that each Problem binds to a file or a link."""

    key: Key
    required: bool = True
    media_types: list[MediaType] = []
    max_bytes: Size | None = None
    description: str = ""
    sealed: bool = False


class RequiredArtifact(Struct):
    role: Role
    description: str = ""
    media_types: list[MediaType] = []
    max_bytes: Size | None = None


class SubmissionRequirements(Struct):
    required_artifacts: list[RequiredArtifact] = []
    accepts_text_only: bool = False
    answer_format_md: str | None = None


class Limits(Struct, forbid_unknown_fields=True):
    """What a checker may use. They belong to the Implementation, so changing them revises no Problem."""

    memory_mb: Annotated[int, Meta(ge=1, le=EXACT_INTEGER_MAX)] = 1024
    vcpu: Annotated[float, Meta(gt=0)] = 1
    timeout_seconds: Annotated[float, Meta(gt=0)] = 60


class Stage(Struct):
    key: Name
    kind: Literal["sandbox", "review", "external"]
    title: Words
    description_md: str = ""
    # Defaults to the Contract's.
    result_kind: ResultKind | None = None
    reference_keys: SelectedSlots | None = None
    evidence_schema: dict[str, Any] | None = None
    review_protocol_id: ProtocolReference | None = None
    rule_owner: Any = None
    acceptance: Any = None
    external_system: Any = None
    implementation: Annotated[str, Meta(description="A builtin, ./checker.py, or an image by digest.")] | None = None
    limits: Limits | None = None


class FixtureFile(Struct):
    """`tfp-cas lint --fix` fills in the hash and the size."""

    filename: Annotated[str, Meta(min_length=1, max_length=255)]
    content_hash: str | None = None
    size_bytes: Annotated[int, Meta(le=EXACT_INTEGER_MAX)] | None = None


class FixtureArtifact(FixtureFile, kw_only=True):
    role: Role


class FixtureInputs(Struct):
    reference: dict[str, FixtureFile] = {}
    artifacts: list[FixtureArtifact] = []
    summary_text: str | None = None


class Fixture(Struct):
    key: Name
    stage_key: Name
    expected_result: Literal["verified", "refuted", "inconclusive"]
    description: str = ""
    inputs: FixtureInputs = field(default_factory=FixtureInputs)
    expected_score: float | None = None


class ContractFile(Struct):
    """verifier-contract.json"""

    title: Words
    stages: Annotated[list[Stage], Meta(min_length=1)]
    description_md: str = ""
    result_kind: ResultKind = "verdict"
    score: dict[str, Any] | None = None
    reference_inputs: list[Slot] = []
    submission_requirements: SubmissionRequirements = field(default_factory=SubmissionRequirements)
    conformance_fixtures: list[Fixture] = []


class NodeSkill(Struct):
    skill_version_id: SkillReference


class Node(Struct):
    skills: list[NodeSkill] = []


class ProtocolFile(Struct):
    """review-protocol.json"""

    protocol: Literal["tfp.review/v0.1"]
    title: Words
    nodes: list[Node]
