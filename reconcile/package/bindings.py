"""Bind the files in `reference/` to a Contract's slots."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..model.findings import Finding, quoted, suggestion
from ..model.task import Benchmark, Binding
from .contract_document import ContractFile
from .contract_rules import selected_keys, unknown_result_kinds
from .documents import KEY_MAX_LENGTH, KEY_PATTERN, LinkFile
from .file_tree import FILE, FOLDER, TooLarge
from .fixtures import LINK_SUFFIX
from .implementations import BUILTINS
from .limits import BINDINGS_MAX
from .media_types import media_type_of
from .reader import Reader

# A binding, and the file that makes it. The binding is None if the file could not be read.
Bound = tuple[str, Binding | None]

# One part of a host name, in any script.
_HOST_LABEL = r"([a-z0-9_-]|[^\x00-\x7f])+"


class Slots:
    """What a Contract asks of a Problem's reference files and benchmark. With no Contract, no file is allowed."""

    def __init__(self, contract: ContractFile | None) -> None:
        self._contract = contract
        self.by_key = {slot.key: slot for slot in contract.reference_inputs} if contract else {}
        self.sealed_keys = {key for key, slot in self.by_key.items() if slot.sealed}
        self._required = [key for key, slot in self.by_key.items() if slot.required]

    def faults(self, folder: str, bound: dict[str, Bound], has_sealing: bool) -> Iterator[Finding]:
        for file, binding in bound.values():
            if binding and (message := self._misfit(binding)):
                yield Finding(file, "", "binding_error", message)
        for key in self._required:
            if key not in bound:
                message = f"The Contract requires the slot {key!r}. Add reference/{key}.<extension>."
                yield Finding(f"{folder}reference/{key}", "", "binding_error", message)
        if has_sealing == self.sealed_keys.isdisjoint(bound):
            message = (
                "No reference file binds a sealed slot, so nothing would be sealed. Seal the slot, or remove sealing."
                if has_sealing
                else "A reference file binds a sealed slot. Add sealing, with its dates and its submission limit."
            )
            yield Finding(f"{folder}problem.json", "/sealing", "rule_violation", message)

    def benchmark_faults(self, folder: str, benchmark: Benchmark) -> Iterator[Finding]:
        contract, file = self._contract, f"{folder}problem.json"
        # With a score object, an unknown result_kind is already an error of the Contract.
        if contract and contract.score is None and (kinds := unknown_result_kinds(contract)):
            kind = quoted(next(iter(kinds.values())))
            message = (
                f"A benchmark ranks scores, but the Contract's result_kind is {kind}. Write score or verdict there."
            )
            yield Finding(file, "/benchmark", "rule_violation", message)
        # A score object is free-form, so `Minimise` and `min` count too.
        direction = str((contract.score or {}).get("direction")) if contract else ""
        if {direction[:3].lower(), benchmark.direction[:3]} == {"max", "min"}:
            message = (
                f"The benchmark says {benchmark.direction}, but its Contract's score says {quoted(direction)}, so the "
                "worst answer would rank first. Make the two agree."
            )
            yield Finding(file, "/benchmark/direction", "rule_violation", message)

    def link_warning(self, key: str) -> str | None:
        contract = self._contract
        stages = [stage for stage in contract.stages if stage.kind == "sandbox"] if contract else []
        if not contract or not stages:
            return None
        readers = {
            stage.implementation
            for stage in stages
            if (builtin := BUILTINS.get(stage.implementation or "")) and builtin.slot == key
            if key in selected_keys(contract, stage)
        }
        who = f"{min(map(str, readers))} reads this slot, so bind" if readers else "If a checker reads it, bind"
        return f"A sandbox stage never mounts a linked slot. {who} the file itself."

    def _misfit(self, binding: Binding) -> str | None:
        slot = self.by_key.get(binding.key)
        if self._contract is None:
            return "A reference file fills a Contract's slot, and there is no Contract. Add one, or remove the file."
        if slot is None:
            return f"The Contract has no slot {binding.key!r}. {suggestion(binding.key, self.by_key)}"
        if slot.media_types and binding.media_type not in slot.media_types:
            allowed = ", ".join(slot.media_types)
            return f"This is {binding.media_type}, and the slot takes {allowed}. Change the file's type, or the slot."
        if slot.max_bytes is not None and binding.size_bytes > slot.max_bytes:
            return (
                f"This has {binding.size_bytes:,} bytes, past the slot's max_bytes of {slot.max_bytes:,}. Raise that."
            )
        if slot.sealed and binding.url:
            return "A link is public, so it cannot fill a sealed slot. Bind the file itself."
        return None


def read_bindings(reader: Reader, folder: str, slots: Slots | None) -> dict[str, Bound]:
    """The bindings in `reference/`, in key order."""
    folder = f"{folder}reference/"
    names: dict[str, str] = {}
    listing = reader.list(folder)
    # A dot comes before every letter of a key, so this is the order of the keys too.
    for name in sorted(listing):
        key = name.partition(".")[0]
        if listing[name] is FOLDER:
            if any(reader.walk(f"{folder}{name}/")):
                message = "A slot takes one file, not a folder. Move its files up, or pack them into one."
                reader.error(folder + name, "", "binding_error", message)
        elif not _is_key(key):
            rule = f"up to {KEY_MAX_LENGTH} of a-z and digits, with single underscores between them"
            reader.error(folder + name, "", "binding_error", f"{quoted(key)} cannot be a slot's key. Use {rule}.")
        elif key in names:
            reader.error(folder + name, "", "binding_error", f"{names[key]} binds the slot {key!r} too. Keep one.")
        else:
            names[key] = name
    if len(names) > BINDINGS_MAX:
        message = f"There are {len(names):,} bindings, past the limit of {BINDINGS_MAX}. Merge some."
        reader.error(folder[:-1], "", "binding_error", message)
        return {key: (folder + name, None) for key, name in names.items()}
    bound: dict[str, Bound] = {}
    for key, name in names.items():
        file = folder + name
        bound[key] = (file, _bind(reader, file, key, name, slots) if reader.expect(file, listing[name], FILE) else None)
    return bound


@lru_cache(maxsize=256)
def _is_key(text: str) -> bool:
    return len(text) <= KEY_MAX_LENGTH and re.match(KEY_PATTERN, text) is not None


def _bind(reader: Reader, file: str, key: str, name: str, slots: Slots | None) -> Binding | None:
    if name.lower().endswith(LINK_SUFFIX):
        link = reader.convert(file, reader.json_object(file), LinkFile)
        if link is None:
            return None
        if not _has_host(link.url):
            message = f"{quoted(link.url)} has no valid host and port. Write a whole address, as a browser takes it."
            reader.error(file, "/url", "schema_violation", message)
        if slots and (warning := slots.link_warning(key)):
            reader.note(file, "", "linked_slot", warning)
        return Binding(
            key=key,
            content_hash=link.content_hash,
            size_bytes=link.size_bytes,
            media_type=link.media_type,
            filename=link.filename,
            url=link.url,
        )
    slot = slots.by_key.get(key) if slots else None
    try:
        blob = reader.blob(file, slot.max_bytes if slot else None)
        if blob is None:
            return None
        address, size = blob.address, blob.size
    except TooLarge as oversized:
        # Left unread: its size alone gets it refused.
        address, size = "", oversized.size
    return Binding(key=key, content_hash=address, size_bytes=size, media_type=media_type_of(name), filename=name)


def _has_host(url: str) -> bool:
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(url)
        host, _ = parts.hostname or "", parts.port
    except ValueError:
        return False
    # Only an IPv6 address holds a colon, and urlsplit has checked it.
    return ":" in host or all(map(re.compile(_HOST_LABEL).fullmatch, host.removesuffix(".").split(".")))
