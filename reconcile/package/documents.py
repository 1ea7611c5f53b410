"""The files that describe a Problem, a Campaign and a link. Their published schemas come from these Structs."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ..model.task import Benchmark, Sealing, Structure
from .limits import EXACT_INTEGER_MAX

# Unlike `$`, this never matches before a final newline.
END = r"(?![\s\S])"
ID_TAIL = f"_[0-9a-z]{{10,32}}{END}"
KEY_PATTERN = f"^[a-z0-9]+(_[a-z0-9]+)*{END}"
KEY_MAX_LENGTH = 40

Slug = Annotated[
    str,
    Meta(
        pattern=f"^[A-Za-z0-9]+(-[A-Za-z0-9]+)*{END}",
        max_length=200,
        description="Use ASCII letters and digits, with single hyphens between them.",
    ),
]
Key = Annotated[
    str,
    Meta(
        pattern=KEY_PATTERN,
        max_length=KEY_MAX_LENGTH,
        description="Use a-z and digits, with single underscores between them.",
    ),
]
Words = Annotated[str, Meta(pattern=r"\S", description="Write some text.")]
Address = Annotated[
    str, Meta(pattern=f"^sha256:[0-9a-f]{{64}}{END}", description="Use sha256: and 64 lower-case hex digits.")
]
MediaType = Annotated[
    str,
    Meta(
        pattern=f"^[a-z0-9][a-z0-9!#$&^_.+-]*/[a-z0-9][a-z0-9!#$&^_.+-]*{END}",
        max_length=120,
        description="Use a lower-case type/subtype with no parameters, such as application/json.",
    ),
]
Size = Annotated[int, Meta(ge=0, le=EXACT_INTEGER_MAX)]
SkillId = Annotated[str, Meta(pattern=f"^skv{ID_TAIL}", description="Use a published SkillVersion's skv_ id.")]
ContractId = Annotated[str, Meta(pattern=f"^vct{ID_TAIL}", description="Use a published Contract's vct_ id.")]


class ProblemFile(Struct, forbid_unknown_fields=True):
    """problem.json"""

    slug: Slug
    title: Words
    summary: Words
    structure: Structure = "SOLVE"
    priority_weight: Annotated[float, Meta(ge=0, le=1)] = 0.5
    campaign: Slug | None = None
    verifier_contract: ContractId | None = None
    skills: list[SkillId] = []
    benchmark: Benchmark | None = None
    sealing: Sealing | None = None
    revision_note: Annotated[str, Meta(max_length=5000, description="Why this revision replaces the last.")] | None = (
        None
    )


class CampaignFile(Struct, forbid_unknown_fields=True):
    """campaign.json"""

    slug: Slug
    title: Words
    summary: Words
    description_md: str = ""
    status: Literal["draft", "active"] = "draft"


class LinkFile(Struct, forbid_unknown_fields=True):
    """reference/<key>.link.json"""

    url: Annotated[
        str,
        Meta(pattern=rf"^https://[^\s/?#]\S*{END}", max_length=2048, description="Use an https:// URL with no spaces."),
    ]
    content_hash: Address
    size_bytes: Size
    media_type: MediaType
    filename: Annotated[str, Meta(min_length=1, max_length=255)] | None = None
