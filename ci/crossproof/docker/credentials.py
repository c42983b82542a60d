"""The names under which people keep credentials, and where a folder has them."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

_NAME = re.compile(
    r"\.(aws|azure|docker|gnupg|kube|secrets?|ssh)"
    r"|\.(dockercfg|envrc|git-credentials|netrc|npmrc|pgpass|pypirc|s3cfg|vault-token)"
    r"|\.env([._-].*)?|.+\.env|id_(dsa|ecdsa|ed25519|rsa)(_sk)?"
)
# A remote's address may hold a token, and a submodule has its own.
_PATH = re.compile(r".*/(\.git/(modules/.+/)?config|\.cargo/credentials(\.toml)?)", re.DOTALL)


def is_credential_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def credentials_under(top: Path, passed_over: Collection[Path]) -> Iterator[Path]:
    """At any depth. The folders in `passed_over` are not searched, and no link is followed."""
    skipped = set(map(str, passed_over))
    for parent, folders, files in os.walk(top):
        found = {
            name
            for name in (*folders, *files)
            if _NAME.fullmatch(name) or _PATH.fullmatch(f"{parent}/{name}")
        }
        yield from (Path(parent, name) for name in found)
        folders[:] = [
            name for name in folders if name not in found and f"{parent}/{name}" not in skipped
        ]
