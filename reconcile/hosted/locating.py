"""Compile the mechanism that a path names, with those that it needs."""

from pathlib import Path
from unicodedata import normalize

from ...cas.errors import TfpCasError
from ..model.records import MechanismKind
from ..package.compile import Package, compile_package
from ..package.contract import CONTRACT_FILE
from ..package.enclosing_campaign import campaign_above
from ..package.file_tree import refusal
from ..package.folder_tree import FolderTree
from ..package.inheritance import PROTOCOL_FILE, Mechanisms, compile_mechanisms
from ..package.mechanism import Mechanism
from ..package.reader import Reader
from ..package.root import CAMPAIGN_FILE, Root
from ..package.skills import compile_skill

_FILES: dict[MechanismKind, str] = {
    "skill": "SKILL.md",
    "review_protocol": PROTOCOL_FILE,
    "verifier_contract": CONTRACT_FILE,
}


def locate(path: Path, kind: MechanismKind) -> tuple[Mechanism, Package]:
    """The mechanism, and a package with no Problems that holds it and what it needs."""
    file = _file_of(path, kind)
    source = file.parent if kind == "skill" else file
    home = source.parents[1] if kind == "skill" and source.parent.name == "skills" else source.parent
    home = campaign_above(home) or home
    tree, relative = FolderTree(home), normalize("NFC", source.relative_to(home).as_posix())
    authored = _compile(tree, relative, kind)
    mechanism = next((each for each in authored if each.kind == kind and each.source == relative), None)
    if mechanism is None:
        raise TfpCasError("not_found", f"{path} is no part of the package in {home}. Move it out, or into its place.")
    part, by_id = Mechanisms(), {each.id: each for each in authored}
    part.own = [
        mechanism,
        *(each for each in authored if each.kind == "verifier_implementation" and each.uses[0] == mechanism.id),
    ]
    # The list grows as it is read, to take in a Contract's protocol and then that protocol's Skills.
    for each in part.own:
        part.own += [by_id.pop(name) for name in each.uses if name in by_id]
    return mechanism, Package(tree, Root(False, None, part, [], [], []), [])


def _file_of(path: Path, kind: MechanismKind) -> Path:
    name = _FILES[kind]
    if not path.exists():
        raise TfpCasError("not_found", f"There is no {path}. Name a {name}, or the folder that holds it.")
    found = [path / name if path.is_dir() else path]
    if kind == "skill" and not found[0].is_file():
        found = sorted(path.glob(f"skills/*/{name}"))
    if len(found) != 1 or found[0].name != name or not found[0].is_file():
        raise TfpCasError("usage", f"That id needs one {name}, and {path} is not one. Name that file, or its folder.")
    return found[0].parent.resolve() / name


def _compile(tree: FolderTree, relative: str, kind: MechanismKind) -> list[Mechanism]:
    reader = Reader(tree)
    is_package = not reader.list("").keys().isdisjoint((CAMPAIGN_FILE, "problem.json"))
    if is_package and (kind != "skill" or relative.split("/")[-2:-1] == ["skills"]):
        # Only the whole package shows whether one of the mechanism's files holds bytes that are to be sealed.
        package = compile_package(tree)
        errors = package.errors
        authored = [*package.root.mechanisms.own, *(each for one in package.problems for each in one.mechanisms)]
    elif kind == "skill":
        reader.kind_of("", relative)
        errors, authored = reader.errors, list(filter(None, [compile_skill(reader, relative)]))
    else:
        errors, authored = reader.errors, compile_mechanisms(reader, "", Mechanisms()).own
    if errors:
        raise refusal(errors)
    return authored
