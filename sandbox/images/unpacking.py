"""Fetch an image with skopeo and unpack it with umoci, on a machine with no container engine."""

import shutil
from contextlib import suppress
from pathlib import Path

from ...cas.blob import PREFIX
from .distribution import ImageName
from .programs import ProgramFailed, output_of


def unpack(name: ImageName, scratch: Path, cache: Path | None) -> Path:
    """An OCI runtime bundle in `scratch`.

    The cache keeps the layers and not the files, since umoci checks a layer's hash and nothing would check a file's.
    """
    kept = cache / f"image-{name.digest.removeprefix(PREFIX)}" if cache else None
    if kept and kept.is_dir():
        with suppress(ProgramFailed):
            return _bundle(kept, scratch / "cached")
        shutil.rmtree(kept, ignore_errors=True)
    layout = scratch / "layout"
    options = ["--quiet", "--src-no-creds", f"--src-tls-verify={str(not name.is_loopback).lower()}"]
    output_of(["skopeo", "copy", *options, f"docker://{name}", f"oci:{layout}:checker"], slow=True)
    bundle = _bundle(layout, scratch / "bundle")
    if kept:
        # A read-only or full store only makes the next run slower.
        with suppress(OSError):
            kept.parent.mkdir(exist_ok=True)
            shutil.copytree(layout, kept)
    return bundle


def _bundle(layout: Path, target: Path) -> Path:
    output_of(["umoci", "unpack", "--rootless", "--image", f"{layout}:checker", str(target)], slow=True)
    return target
