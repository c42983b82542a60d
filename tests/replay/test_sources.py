import gzip
import io
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import boto3
import pytest
from botocore.config import Config

from crossproof.replay.gdb_address import free_port
from tests.replay.github_server import SIGNATURE, Server, zipped
from tests.support import install

GOOD = ("--case", "*/good/*")


def targets_that_passed(run):
    assert run.status == 0, run.text
    return sorted(result["target"] for result in run.results)


def test_an_output_folder(replay, original):
    assert targets_that_passed(replay(original.out, *GOOD)) == ["hifi4", "thumbv6m"]


def test_a_folder_of_downloads(replay, bundles):
    Path("got/crossproof-bundle-hifi4").mkdir(parents=True)
    shutil.copy(bundles["hifi4"], "got/crossproof-bundle-hifi4")
    Path("got/results.zip").write_bytes(zipped({"results.json": "{}"}))
    both = {path.name: path.read_bytes() for path in bundles.values()}
    Path("got/both.zip").write_bytes(zipped(both))
    assert targets_that_passed(replay("got", *GOOD)) == ["hifi4", "thumbv6m"]


def test_a_name_in_a_zip_is_never_a_path(replay, bundles, tmp_path):
    Path("a.zip").write_bytes(zipped({f"{tmp_path}/out.tar.gz": bundles["hifi4"].read_bytes()}))
    assert targets_that_passed(replay("a.zip", *GOOD)) == ["hifi4"]
    assert not (tmp_path / "out.tar.gz").exists()


def test_a_bundle_that_a_browser_has_opened(replay, bundles):
    Path("hifi4.tar").write_bytes(gzip.decompress(bundles["hifi4"].read_bytes()))
    assert targets_that_passed(replay("hifi4.tar", *GOOD)) == ["hifi4"]
    with tarfile.open("hifi4.tar") as archive:
        archive.extractall("hifi4")
    assert targets_that_passed(replay("hifi4", *GOOD)) == ["hifi4"]
    file = next(Path("hifi4/files").iterdir())
    file.symlink_to(file.rename("moved").resolve())
    assert "which no bundle has" in replay("hifi4").stderr


def test_a_url_and_its_secret(replay, bundles):
    content = bundles["hifi4"].read_bytes()
    with Server(lambda path, _: (200, {}, content if "whole" in path else b"")).running() as server:
        run = replay(f"{server.url}/whole?{SIGNATURE}")
        damaged = replay(f"{server.url}/empty?{SIGNATURE}")
    assert "1 mismatch" in run.stdout
    assert (damaged.status, "/empty" in damaged.stderr) == (2, True)
    assert SIGNATURE not in run.text + damaged.text


def test_a_config_beside_the_bundle_is_not_read(replay, bundles):
    shutil.copy(bundles["hifi4"], ".")
    Path("crossproof.yaml").write_text("this: [is not even YAML")
    assert targets_that_passed(replay(".", *GOOD)) == ["hifi4"]
    assert replay(".", "--config", "crossproof.yaml").status == 2


def test_shards_cover_a_bundle_and_may_be_empty(replay, bundles, original):
    ids = []
    for shard in ("1/2", "2/2"):
        ids += [result["id"] for result in replay(bundles["hifi4"], "--shard", shard).results]
    assert sorted(ids) == sorted(result["id"] for result in original.select(target="hifi4"))
    assert replay(bundles["hifi4"], "--shard", "9/9").status == 1
    empty = replay(bundles["hifi4"], "--shard", "9/9", "--allow-empty")
    assert (empty.status, empty.results) == (0, [])
    assert replay(bundles["hifi4"], "--allow-empty").status == 1


def with_long_name(_):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("x" * (4 << 20)))
    return buffer.getvalue()


def flipped(content, index):
    changed = bytearray(content)
    changed[index] ^= 1
    return bytes(changed)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda whole: whole[:-3], "not a whole bundle"),
        (lambda whole: flipped(whole, -6), "CRC check failed"),
        (lambda whole: flipped(whole, len(whole) // 2), "download"),
        (lambda whole: b"<html>Sign in</html>", "not a whole bundle"),
        (lambda whole: zipped({"a.tar.gz": whole})[:-30], "not a whole zip"),
        (lambda whole: zipped({"a.tar.gz": whole[:999]}), "a.tar.gz in download"),
        (lambda whole: zipped({"results.json": "{}"}), "holds no bundle"),
        (with_long_name, "over 1 MiB"),
    ],
)
def test_a_damaged_download_is_refused_by_name(replay, bundles, change, words):
    assert replay(bundles["hifi4"], *GOOD).status == 0
    Path("download").write_bytes(change(bundles["hifi4"].read_bytes()))
    run = replay("download")
    assert (run.status, words in run.stderr) == (2, True), run.text
    assert not (run.out / "results.json").exists()


@pytest.mark.parametrize("source", ["nothing.tar.gz", "", "file:///bundle", "https://[", "."])
def test_what_is_no_source_says_what_is(replay, source):
    run = replay(source)
    assert (run.status, "Give a TARGET.tar.gz" in run.stderr) == (2, True), run.text


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    """A real S3 server, MinIO, with a bucket called `bundles`."""
    endpoint = f"127.0.0.1:{free_port(None)}"
    settings = {"MINIO_ROOT_USER": "tester", "MINIO_ROOT_PASSWORD": "not-a-secret"}
    settings |= dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{endpoint}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", settings["MINIO_ROOT_USER"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", settings["MINIO_ROOT_PASSWORD"])
    with monkeypatch.context() as fetching:
        fetching.setenv("PATH", os.defpath)
        argv = [install("minio").paths["server"], "server", "--quiet", f"--address={endpoint}"]
    with subprocess.Popen([*argv, tmp_path / "s3"], env=settings | {"HOME": tmp_path}) as server:
        try:
            patient = Config(retries={"mode": "standard", "max_attempts": 20})
            s3 = boto3.resource(
                "s3", "us-east-1", endpoint_url=f"http://{endpoint}", config=patient
            )
            yield s3.create_bucket(Bucket="bundles")
        finally:
            server.kill()


def test_an_s3_url(replay, bundles, bucket):
    bucket.upload_file(str(bundles["hifi4"]), "nightly/hifi4.tar.gz")
    assert targets_that_passed(replay("s3://bundles/nightly/hifi4.tar.gz", *GOOD)) == ["hifi4"]
    missing = replay("s3://bundles/nightly/vision.tar.gz")
    assert (missing.status, "nightly/vision.tar.gz" in missing.stderr) == (3, True)
