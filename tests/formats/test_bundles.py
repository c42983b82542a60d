import contextlib
import gzip
import hashlib
import io
import json
import random
import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossproof.base import locations
from crossproof.base.errors import UsageError
from crossproof.formats.bundle.archive import BundleFiles, unpack_bundle, write_bundle
from tests.support import REPOSITORY, c_model, crossproof, in_process, write_project

FILES = {
    "k.c": "#include <assert.h>\nvoid kernel(const int *x, int *y) { assert(x); *y = *x; }",
    "broken.c": "void kernel(const int *x, int *y) { *y = nothing; }",
}
MODELS = [
    c_model("k.c", reference={"source": "same.c"}),
    c_model("k.c", name="again"),
    c_model("broken.c"),
]


def package(folder, out):
    config = {"targets": ["hifi4", "host"], "models": MODELS}
    write_project(folder, config, FILES | {"same.c": FILES["k.c"]})
    return crossproof(folder, "package", "--out", out, "--no-cache")


@pytest.fixture(scope="module")
def packaged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundles")
    run = package(folder / "project", folder / "out")
    shutil.rmtree(folder / "project")
    return run


@pytest.fixture(scope="module")
def members(packaged):
    with tarfile.open(packaged.out / "bundles/hifi4.tar.gz") as bundle:
        return {member.name: bundle.extractfile(member).read() for member in bundle}


def write_members(path, members):
    with tarfile.open(path, "w:gz", compresslevel=1) as bundle:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o600
            bundle.addfile(member, io.BytesIO(content))


def replay_members(folder, members):
    write_members(folder / "changed.tar.gz", members)
    return in_process(folder, "replay", "changed.tar.gz")


def with_manifest(members, change):
    manifest = json.loads(members["manifest.json"])
    change(manifest)
    text = json.dumps(manifest).encode()
    checksum = hashlib.sha256(text).hexdigest().encode()
    return members | {"manifest.json": text, "manifest.sha256": checksum}


def test_a_build_error_travels_in_the_bundle_with_its_log(packaged, members, tmp_path):
    assert packaged.status == 1
    run = replay_members(tmp_path, members)
    assert (run.statuses(name="k"), run.statuses(name="broken")) == ({"pass"}, {"build-error"})
    assert "*y = nothing" in run.log(run.one(name="broken", inputs="ones"))


def test_each_file_is_stored_once(members):
    # Two images, and three input sets, which are also the expected outputs of both models.
    assert len([name for name in members if name.startswith("files/")]) == 5


def test_a_bundle_is_the_same_from_any_folder(packaged, tmp_path):
    again = package(tmp_path / "some other, é", "build/here")
    for name in ("bundles/hifi4.tar.gz", "bundles/host.tar.gz"):
        assert (again.out / name).read_bytes() == (packaged.out / name).read_bytes()


def test_a_bundle_holds_no_path_of_this_machine(packaged, members):
    for folder in (REPOSITORY, packaged.out.parent, locations.home()):
        assert not [name for name, content in members.items() if bytes(folder) + b"/" in content]


def test_native_code_needs_consent(packaged, tmp_path):
    bundle = packaged.out / "bundles/host.tar.gz"
    refused = crossproof(tmp_path, "replay", bundle)
    assert (refused.status, "--allow-native" in refused.stderr) == (2, True)
    assert crossproof(tmp_path, "replay", bundle, "--print-command").status == 2
    assert crossproof(tmp_path, "replay", bundle, "--allow-native").statuses(name="k") == {"pass"}


def with_a_library_outside(manifest):
    image = manifest["cases"][0]["work"]["image"]
    image["libraries"] = {"../libm.so": image["file"]}


def last(members):
    return list(members)[-1]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda m: m | {last(m): m[last(m)] + b"x"}, "is damaged"),
        (lambda m: dict(list(m.items())[:-1]), "lacks files/"),
        (lambda m: m | {"../outside": b""}, "which no bundle has"),
        (lambda m: m | {"manifest.json": m["manifest.json"] + b" "}, "does not match its checksum"),
        (lambda m: with_manifest(m, lambda j: j.update(format=3)), "Upgrade crossproof"),
        (lambda m: with_manifest(m, lambda j: j["emulator"].update(recipe="x")), "--config"),
        (
            lambda m: with_manifest(m, lambda j: j["emulator"]["parameters"].update(cpu="a,b=c")),
            "must be a plain name",
        ),
        (lambda m: with_manifest(m, lambda j: j["emulator"].update(command="true")), "command"),
        (lambda m: m | {"./manifest.json": m["manifest.json"]}, "which no bundle has"),
        (lambda m: with_manifest(m, with_a_library_outside), "libraries"),
        (lambda m: with_manifest(m, lambda j: j["cases"][0]["work"].update(timeout=1e30)), "limit"),
    ],
)
def test_a_changed_bundle_is_refused(members, tmp_path, change, words):
    run = replay_members(tmp_path, change(members))
    assert (run.status, words in run.stderr) == (2, True), run.text


def content_of(archive):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "given").write_bytes(archive)
        bundle = unpack_bundle(folder / "given", folder / "files")
        return bundle.manifest, {file.name: file.read_bytes() for file in bundle.folder.iterdir()}


@pytest.mark.parametrize("form", [bytes, gzip.decompress], ids=["gzip", "tar"])
def test_damage_anywhere_is_refused_or_changes_nothing(packaged, form):
    whole = form((packaged.out / "bundles/hifi4.tar.gz").read_bytes())
    content = content_of(whole)
    damages = [
        lambda rest: bytes([rest[0] ^ 0x10]) + rest[1:],
        lambda rest: bytes(512) + rest[512:],
        lambda rest: rest[1:],
        lambda rest: b"",
    ]
    # All through it, and closely among the first headers and at the end.
    places = [*range(0, len(whole), len(whole) // 50), *range(600), *range(-20, 0)]
    chance = random.Random(1)
    for place in [*places[:50], *chance.sample(places[50:], 50)]:
        damaged = whole[:place] + chance.choice(damages)(whole[place:])
        with contextlib.suppress(UsageError):
            assert content_of(damaged) == content, place


@settings(max_examples=10)
@given(st.text(), st.binary(max_size=1500))
def test_any_text_and_any_bytes_come_back(packaged, text, data):
    with tempfile.TemporaryDirectory() as name:
        folder, files = Path(name), BundleFiles()
        manifest = unpack_bundle(packaged.out / "bundles/hifi4.tar.gz", folder / "old").manifest
        (folder / "old/new").write_bytes(data)
        changes = {"reference": text, "model": files.add(folder / "old/new")}
        first, *rest = manifest.cases
        first = first.model_copy(update={"work": first.work.model_copy(update=changes)})
        manifest = manifest.model_copy(update={"cases": (first, *rest)})
        contents = {files.add(file): file.read_bytes() for file in (folder / "old").iterdir()}
        write_bundle(folder / "new", manifest, files)
        assert content_of((folder / "new").read_bytes()) == (manifest, contents)
