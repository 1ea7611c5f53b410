"""`init --from`: a Campaign whose template ingests a corpus as it stands."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from ....cas.errors import TfpCasError, usage_error
from ...model.findings import quoted, suggestion
from ...package.documents import KEY_MAX_LENGTH
from ...package.file_schemas import pretty_json
from ...package.scaffold import InitReport, document, require_unused, slug_for, title_for, write_package
from ..position import Place
from ..salt import make_key
from ..sources.corpus import Corpus
from .checked import same_text_contract, sealing_policy
from .survey import FILE_PATH, Field, Survey

# A longer answer is prose, which no solver would match letter for letter.
_SHORT_ANSWER_LENGTH = 64
_CAMPAIGN_SLUG_MAX_LENGTH = 90
# Names that mean something else in a template.
_TAKEN = frozenset(
    "record line file self loop true false none True False None and or not in is if else".split()  # noqa: SIM905
)


def campaign_from(corpus: Corpus, folder: Path, seal: Sequence[str], show: Sequence[str], now: datetime) -> InitReport:
    """A field that may be an answer is left out, unless `seal` or `show` names it. Neither of those can be undone."""
    if both := [name for name in seal if name in show]:
        raise usage_error(f"--seal and --public both name {quoted(both[0])}. Choose one.")
    require_unused(folder, "template")
    corpus.require_exists()
    corpus.require_outside(folder)
    corpus.expected_fields = {*seal, *show}
    survey = Survey(entry for _, entry in corpus.entries(Place()))
    if not any(each.filled for each in survey.fields.values()):
        fault = survey.first_fault
        cause = f" {corpus.where(fault.line, 0)}: {fault.fault}" if fault else ""
        raise TfpCasError("invalid_package", f"{corpus.names[0]} has no record that can be read.{cause}")
    chosen = {name: _chosen_field(survey, name) for name in (*seal, *show)}
    sealed = [each for name, each in chosen.items() if name in seal]
    answers = [name for name, each in survey.fields.items() if each.may_be_answer and name not in chosen]
    hidden = {*seal, *answers}
    identity = survey.id_field(hidden)
    usable = [each for each in survey.fields.values() if each.is_writable and each.name not in hidden]
    # A file's path may name its label, so it is published only as the slug.
    public = [each for each in usable if each.filled and each is not identity and each.name != FILE_PATH]
    if not public and not identity:
        cure = "Name those that solvers should see with --public FIELD." if answers else "Seal fewer fields."
        raise usage_error(f"No public field is left to make a statement or a slug from. {cure}")
    writer = _Writer(survey, slug_for(folder, _CAMPAIGN_SLUG_MAX_LENGTH), public, sealed)
    slug_from = f"{writer.value(identity)} | slug" if identity else writer.hash_of_public_fields()
    report = write_package(folder, writer.files(slug_from, now))
    if sealed:
        report.files += make_key(folder)
    shown = [each.name for each in survey.fields.values() if each in public or each is identity]
    report.slug_from, report.public_fields, report.sealed_fields = slug_from, shown, [each.name for each in sealed]
    report.unused_fields = [name for name in survey.fields if name not in shown and name not in seal]
    report.possible_answers = answers
    return report


def _chosen_field(survey: Survey, name: str) -> Field:
    if (field := survey.fields.get(name)) is None:
        raise usage_error(f"The records have no field {quoted(name)}. {suggestion(name, survey.fields)}")
    if not (field.filled and field.is_writable):
        raise usage_error(f"The field {quoted(name)} holds nothing that can be written to a file.")
    return field


class _Writer:
    def __init__(self, survey: Survey, slug: str, public: list[Field], sealed: list[Field]) -> None:
        self._survey, self._slug, self._public, self._sealed = survey, slug, public, sealed
        # The fields that go in reference files, by their slots' keys.
        self._stored: dict[str, Field] = {}
        for field in (*(each for each in public if each.extensions), *sealed):
            key = re.sub("[^a-z0-9]+", "_", field.name.lower())[: KEY_MAX_LENGTH - 4].strip("_") or "field"
            self._stored[f"{key}_{len(self._stored) + 1}" if key in self._stored else key] = field

    def value(self, field: Field) -> str:
        """The expression for a field."""
        is_plain = re.fullmatch("[A-Za-z][A-Za-z0-9_]*", field.name) and field.name not in _TAKEN
        name = field.name if is_plain or self._survey.is_of_files else f"record[{_literal(field.name)}]"
        return name + field.bytes_at

    def hash_of_public_fields(self) -> str:
        """Never of a sealed field, which anyone could then find by hashing guesses."""
        parts = [self.value(each) if self._is_always_there(each) else self._or_empty(each) for each in self._public]
        return f'[{", ".join(parts)}] | map("hash") | join | hash' if parts[1:] else f"{parts[0]} | hash"

    def files(self, slug_from: str, now: datetime) -> dict[str, str]:
        problem: dict[str, Any] = {"slug": "<slug>", "title": "<title>", "summary": f"A task from {self._slug}."}
        if self._sealed:
            problem["sealing"] = sealing_policy(now)
        text = pretty_json(problem).replace('"<slug>"', f'{{{{ "{self._slug}-" ~ name }}}}')
        text = text.replace('"<title>"', f'{{{{ "{title_for(self._slug)} " ~ name }}}}')
        files = {
            "campaign.json": document("campaign", self._slug),
            "template/problem.json.j2": f"{{% set name = {slug_from} -%}}\n{text}",
            "template/statement.md.j2": self._statement(),
        }
        for key, field in self._stored.items():
            written = f"{{{{ {self.value(field)} }}}}\n"
            if field.extensions:
                extension = min(field.extensions) if len(field.extensions) == 1 else "bin"
                if not self._is_always_there(field) and field not in self._sealed:
                    written = f"{{{{ {self._or_empty(field)} }}}}"
                files[f"template/reference/{key}.{extension}.j2"] = written
            else:
                files[f"template/reference/{key}.txt.j2"] = written + "{{ salt() }}\n"
        return files | self._contract()

    def _statement(self) -> str:
        sections = []
        for field in (each for each in self._public if not each.extensions):
            title = title_for(re.sub(r"[{}]", " ", field.name))
            heading = "" if self._survey.is_of_files else f"## {title}\n\n"
            section = f"{heading}{{{{ {self.value(field)} }}}}\n\n"
            if not self._is_always_there(field):
                section = f'{{% if {self._or_empty(field)} != "" -%}}\n{section}{{% endif -%}}\n'
            sections.append(section)
        for key, field in self._stored.items():
            is_sealed = field in self._sealed
            sections.append(f"Give the value of `{key}`, which is sealed.\n\n" if is_sealed else f"See `{key}`.\n\n")
        if self._is_checked:
            sections.append("Submit it alone in a text file, in the role `answer`.\n")
        return ("".join(sections) or "Say what a solver must do.").rstrip("\n") + "\n"

    def _contract(self) -> dict[str, str]:
        slots: list[dict[str, Any]] = [
            {"key": key, "sealed": True} if field in self._sealed else {"key": key}
            for key, field in self._stored.items()
        ]
        if self._is_checked:
            return same_text_contract(self._slug, slots)
        if not slots:
            return {}
        seen = [each["key"] for each in slots if "sealed" not in each]
        contract = {
            "title": f"Answers to {self._slug}",
            "reference_inputs": slots,
            "stages": [{"key": "review", "kind": "review", "title": "Review the answer", "reference_keys": seen}],
            "submission_requirements": {"accepts_text_only": True},
        }
        return {"verifier-contract.json": pretty_json(contract)}

    @property
    def _is_checked(self) -> bool:
        """Whether there is one sealed answer, short enough for a script to compare."""
        answer = self._sealed[0] if len(self._sealed) == 1 else None
        return answer is not None and answer.is_scalar and 0 < answer.longest <= _SHORT_ANSWER_LENGTH

    def _is_always_there(self, field: Field) -> bool:
        return field.filled == self._survey.records or self._survey.is_of_files

    def _or_empty(self, field: Field) -> str:
        """An absent field and a null become the empty text that a CSV file has in their place."""
        return f'({self.value(field)} if record.get({_literal(field.name)}) is not none else "")'


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
