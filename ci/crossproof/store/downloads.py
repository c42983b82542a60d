"""Downloads for the rest of crossproof. Each one resumes, retries and honours `--offline`.

The file appears whole and verified, or not at all. A failure is an EnvironmentFailure with no
token, key or signed URL in it. The libraries behind these are slow to import, so that is put off.
"""

from pathlib import Path

from crossproof.store.access import require_network
from crossproof.store.transfer.addresses import without_secrets
from crossproof.store.transfer.receive import Download

_ANYTHING = Download()


def download_https(
    url: str, file: Path, wanted: Download = _ANYTHING, bearer: str | None = None
) -> None:
    """`bearer` wins over `.netrc`, and is dropped on a redirect to another host."""
    require_network(without_secrets(url))
    from crossproof.store.transfer import https

    https.download(url, file, wanted, bearer)


def download_s3(location: str, file: Path, wanted: Download = _ANYTHING) -> None:
    """Get `s3://BUCKET/KEY` or `store:KEY`, as the identity that the environment gives."""
    from crossproof.store.transfer import s3

    s3.Connection().download(location, file, wanted)
