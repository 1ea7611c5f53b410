import copy
import random
import resource
import stat
import struct
import warnings
import zipfile
import zlib
from io import BytesIO
from pathlib import Path
from unicodedata import normalize

import pytest

from support.packages import SECRET, address, campaign, problem, reviewed, sealed_problem, write
from support.running import refused, run
from tfp_cas.reconcile import TfpCasError
from tfp_cas.reconcile.package.archive import unpack

FILES = campaign(problem("one"), problem("two"), files=reviewed() | {"skills/careful/café.md": "Noir.\n"})
MEBIBYTE = bytes(1 << 20)


class Unflagged(zipfile.ZipInfo):
    """An entry whose name is written in some encoding, with no flag to say so."""

    __slots__ = ["encoding"]

    def _encodeFilenameFlags(self):
        return self.filename.encode(self.encoding), self.flag_bits & ~0x800


class UnflaggedTop(zipfile.ZipInfo):
    def _encodeFilenameFlags(self):
        top, _, rest = self.filename.partition("/")
        return f"{top}/".encode("cp866") + rest.encode(), self.flag_bits & ~0x800


def unflagged(name, encoding):
    entry = Unflagged(name)
    entry.encoding = encoding
    return entry


def zipped(entries, change=lambda archive: None, method=zipfile.ZIP_DEFLATED):
    """`change` may make the directory lie before it is written."""
    stream = BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(stream, "w", method) as archive:
        for name, data in entries:
            archive.writestr(name, data)
        change(archive)
    return stream.getvalue()


def saved(archive):
    Path("package.zip").write_bytes(archive)
    return "package.zip"


def by_finder():
    entries = [("My Maths/", b""), ("My Maths/.DS_Store", b"\0"), ("__MACOSX/", b"")]
    for name, data in FILES.items():
        entries += [(unflagged(normalize("NFD", f"My Maths/{name}"), "utf-8"), data)]
        entries += [(f"__MACOSX/My Maths/._{name}", b"\0\5\26\7")]
    return entries


LAYOUTS = {
    "flat": list(FILES.items()),
    "Finder": by_finder(),
    "a top folder in a code page": [(UnflaggedTop(f"задачи/{name}"), data) for name, data in FILES.items()],
    "tar": [("./", b""), ("./.tfp/upload.json", b"{}"), *((f"./{name}", data) for name, data in FILES.items())],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_zip_has_its_folders_plan_hash_and_applies_once_it_is_gone(registry, tmp_path, layout):
    report = registry.upload(saved(zipped(LAYOUTS[layout])))
    assert report.plan_hash == registry.upload(write(tmp_path / "folder", FILES)).plan_hash
    assert report.notes == []
    Path("package.zip").unlink()
    assert registry.gc().removed == []
    assert registry.apply(report.upload_id, report.plan_hash).counts["create"] == 2
    assert registry.draft(FILES).counts["noop"] == 2


@pytest.mark.parametrize("name", ["skills/careful/отчёт.md", "skills/careful/отчёт/a.md", "reference/source.отчёт"])
def test_a_name_in_a_code_page_is_refused_where_it_would_be_published(storeless, name):
    entries = list(problem(files=reviewed()).items())
    (error,) = storeless.lint(saved(zipped([*entries, (unflagged(name, "cp866"), b"1")]))).errors
    assert error.code == "unsafe_path" and "UTF-8" in error.message
    assert storeless.lint(saved(zipped([*entries, (unflagged("заметки.txt", "cp866"), b"1")]))).ok


def test_an_archive_is_not_kept_and_its_sealed_file_is_held_back(registry):
    archive = zipped(sealed_problem().items(), method=zipfile.ZIP_STORED)
    assert SECRET in archive
    assert registry.upload(saved(archive)).valid
    with refused("not_found"):
        registry.cat(address(archive))
    with refused("forbidden"):
        registry.cat(address(SECRET))


def symlink():
    entry = zipfile.ZipInfo("reference/source.txt")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    "name, cause",
    [
        ("/absolute.txt", "outside"),
        ("../up.txt", "outside"),
        ("skills/../../up.txt", "outside"),
        ("C:/drive.txt", "outside"),
        ("reference\\source.txt", "backslash"),
        (symlink(), "symlink"),
        ("statement.md", "two entries"),
        ("./statement.md", "two entries"),
        ("statement.md/inside", "Two entries"),
    ],
)
def test_an_unsafe_entry_is_refused_and_nothing_is_saved(registry, name, cause):
    report = registry.upload(saved(zipped([*problem().items(), (name, b"other")])))
    assert [each.code for each in report.errors] == ["unsafe_path"]
    assert cause in report.errors[0].message
    assert (report.upload_id, registry.status().objects) == (None, 0)


def zeros(mebibytes, **claims):
    """An entry of so many zeros, made without deflating them all."""
    deflater = zlib.compressobj(wbits=-15)
    block = deflater.compress(MEBIBYTE) + deflater.flush(zlib.Z_FULL_FLUSH)
    checksum = 0
    for _ in range(mebibytes):
        checksum = zlib.crc32(MEBIBYTE, checksum)

    def change(archive):
        truth = {"compress_type": zipfile.ZIP_DEFLATED, "file_size": mebibytes << 20, "CRC": checksum}
        for field, value in (truth | claims).items():
            setattr(archive.filelist[0], field, value)

    entries = [("notes.bin", block * mebibytes + deflater.flush()), *problem().items()]
    return zipped(entries, change, zipfile.ZIP_STORED)


def overlap(archive):
    for number in range(100):
        archive.filelist.append(twin := copy.copy(archive.filelist[0]))
        twin.filename = str(number)


BOMBS = {
    "large": (lambda: zeros(1024), "256 MiB"),
    "understated": (lambda: zeros(1024, file_size=10), "not a sound ZIP"),
    "understated to the limit": (lambda: zeros(1024, file_size=255 << 20), "not a sound ZIP"),
    "understated with a true checksum": (lambda: zeros(1, file_size=10, CRC=zlib.crc32(bytes(11))), "not the size"),
    "overstated": (lambda: zeros(1, file_size=2 << 20), "not the size"),
    "overlapping": (lambda: zipped([("first", random.Random(0).randbytes(9000))], overlap), "overlap"),
    "many files": (lambda: zipped((str(number), b"") for number in range(5001)), "5,000 files"),
    "a huge directory": (lambda: zipped((f".{number:01000}", b"") for number in range(5000)), "5,000 files"),
    "a deep path": (lambda: zipped([("a/" * 30_000 + "b", b"")]), "1,024 bytes"),
    "many folders": (lambda: zipped((f"{number}/{'a/' * 500}b", b"") for number in range(3000)), "20,000 folders"),
    "too long": (lambda: MEBIBYTE * 64 + b"!", "64 MiB"),
    "bzip2": (lambda: zipped(problem().items(), method=zipfile.ZIP_BZIP2), "stored and deflated"),
    "encrypted": (lambda: zeros(1, flag_bits=1), "no password"),
    "empty": (lambda: b"", "not a sound ZIP"),
}


def within_512_megabytes():
    resource.setrlimit(resource.RLIMIT_AS, (512_000_000, 512_000_000))


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused_in_bounded_memory(store, name):
    make, cause = BOMBS[name]
    report = run("upload", saved(make()), "--json", code=1, preexec_fn=within_512_megabytes).json
    assert [each["code"] for each in report["errors"]] == ["rule_violation"]
    assert cause in report["errors"][0]["message"]
    assert not store.exists()


def test_an_archive_just_inside_the_limit_fits_in_that_memory():
    assert run("upload", saved(zeros(255)), "--json", preexec_fn=within_512_megabytes).json["valid"]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_mangled_archive_is_refused_or_gives_no_wrong_bytes(method):
    sound, generator, refusals = zipped(problem().items(), method=method), random.Random(0), 0
    for _ in range(3000):
        mangled = bytearray(sound)
        for _ in range(generator.randint(1, 3)):
            mangled[generator.randrange(len(sound))] = generator.choice([0, 255, generator.randrange(256)])
        try:
            assert set(unpack(bytes(mangled)).files.values()) <= set(problem().values())
        except TfpCasError as error:
            assert error.code == "invalid_package"
            refusals += 1
    assert refusals > 1000


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_entries_past_what_is_held_stay_zipped_and_publish_the_same(registry, tmp_path, monkeypatch, method):
    monkeypatch.setattr("tfp_cas.reconcile.package.archive._HELD_MAX_BYTES", 0)
    large = {"skills/careful/cafe\u0301.bin": bytes(range(256)) * 2000}
    files = campaign(problem(statement="One\r\ntwo\r\n"), sealed_problem(), files=reviewed() | large)
    with zipfile.ZipFile(path := tmp_path / "large.zip", "w", method) as archive:
        for name, data in files.items():
            archive.writestr(f"folder/{name}", data)
    assert not any(unpack(path.read_bytes()).files.values())
    assert registry.draft(path).plan_hash == registry.lint(files).plan_hash
    assert not registry.diff(files).reconciliation.has_changes
    assert registry.fsck().ok


def with_unicode_path(written, real, checked=None):
    entry = unflagged(written, "cp866")
    field = struct.pack("<BI", 1, zlib.crc32((checked or written).encode("cp866"))) + real.encode()
    entry.extra = struct.pack("<HHB", 0x5455, 1, 0) + struct.pack("<HH", 0x7075, len(field)) + field
    stream = BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(entry, b"1")
    return stream.getvalue()


def test_a_unicode_path_field_names_its_entry_unless_it_is_out_of_date():
    assert list(unpack(with_unicode_path("отчёт.txt", "отчёт.txt")).files) == ["отчёт.txt"]
    assert list(unpack(with_unicode_path("new.txt", "отчёт.txt", checked="отчёт.txt")).files) == ["new.txt"]
    with refused("invalid_package") as caught:
        unpack(with_unicode_path("inside.txt", "../outside.txt"))
    assert caught.value.errors[0].code == "unsafe_path"
