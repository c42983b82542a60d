"""Runs act beside a MinIO and an issuer, which must start inside act's network namespace.

Arguments: a folder that keeps the bucket between runs, the end of the subject, and act's command.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.store.licensed.bucket import cache_policy, running_minio
from tests.store.licensed.issuer import Issuer


def run(kept, subject, command):
    with (
        tempfile.TemporaryDirectory() as folder,
        Issuer(f"repo:acme/chip:{subject}") as issuer,
        running_minio(Path(folder), issuer, cache_policy("acme/chip")) as bucket,
    ):
        for file in kept.rglob("*.pack"):
            bucket.owner.upload_file(str(file), "tools", str(file.relative_to(kept)))
        variables = [f"--var={name}={value}" for name, value in bucket.variables.items() if value]
        done = subprocess.run([*command, *variables], env=os.environ | issuer.job_variables)
        for each in bucket.owner.list_objects_v2(Bucket="tools").get("Contents", ()):
            (kept / each["Key"]).parent.mkdir(parents=True, exist_ok=True)
            bucket.owner.download_file("tools", each["Key"], str(kept / each["Key"]))
    return done.returncode


if __name__ == "__main__":
    sys.exit(run(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]))
