"""Where the workflow gets crossproof from, since it is not on PyPI."""

import json
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

from crossproof.base.errors import UsageError
from crossproof.github.repository import in_repository

EXAMPLE = "git+https://github.com/OWNER/crossproof@COMMIT"
REMEDY = (
    f"crossproof is not on PyPI. Give a git URL, as in {EXAMPLE}, "
    "or the path of its folder or wheel in this repository."
)
_ARCHIVES = (".whl", ".tar.gz", ".zip")


def pip_argument(written: str, folder: Path, place: str) -> str:
    """What pip is given at the repository's root. A path is relative to `folder`."""
    if "://" in written:
        return _url(written, place)
    path = folder / written
    is_archive = path.name.endswith(_ARCHIVES)
    if not (path if is_archive else path / "pyproject.toml").is_file():
        raise UsageError(f"{place}: '{written}' is neither a URL nor a copy of crossproof.", REMEDY)
    # Without the ./, pip would look the name up on PyPI.
    return f"./{in_repository(path, folder, place)}".removesuffix("/.")


def _url(written: str, place: str) -> str:
    try:
        parts = urlsplit(written)
    except ValueError as error:
        raise UsageError(f"{place}: the URL is malformed: {error}.", REMEDY) from error
    scheme = parts.scheme.removeprefix("git+")
    if scheme not in ("https", "ssh") or not parts.hostname or len(written.split()) > 1:
        raise UsageError(f"{place}: the URL must be https or ssh, with no spaces.", REMEDY)
    if parts.password or (parts.username and scheme == "https"):
        raise UsageError(
            f"{place}: the URL holds a credential, which would be committed.",
            "Remove it, and sign git in with a step under ci.setup.",
        )
    as_it_is = parts.scheme.startswith("git+") or parts.path.endswith(_ARCHIVES)
    return written if as_it_is else f"git+{written}"


def own_source() -> str | None:
    """The git URL and commit that this crossproof was installed from, if it was."""
    origin = json.loads(distribution("crossproof").read_text("direct_url.json") or "{}")
    url, vcs = origin.get("url", ""), origin.get("vcs_info", {})
    if vcs.get("vcs") != "git" or not url.startswith(("https://", "ssh://")):
        return None
    inner = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"git+{url}@{vcs['commit_id']}{inner}"
