"""Reads and writes objects in S3, or in any server that speaks its protocol."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from boto3.s3.transfer import ProgressCallbackInvoker
from botocore import exceptions
from botocore.parsers import ResponseParserError
from s3transfer.manager import TransferManager
from urllib3.exceptions import HTTPError

from crossproof.base.errors import EnvironmentFailure
from crossproof.store import access
from crossproof.store.transfer.https import PASSING_STATUSES
from crossproof.store.transfer.receive import CHUNK_BYTES, Body, Download, receive, timeout_seconds
from crossproof.store.transfer.retry import NETWORK_REMEDY, Interrupted, retrying
from crossproof.store.transfer.sign_in import SignIn, said

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_ANYTHING = Download()
_GET = "s3:GetObject"
_REFUSED = (400, 401, 403)
_NOT_FOUND, _CHANGED = 404, 412
_SETTINGS_REMEDY = (
    "Check AWS_ENDPOINT_URL, AWS_REGION and the AWS profile. Its sign-in may be over."
)
_CUT = (exceptions.HTTPClientError, exceptions.IncompleteReadError, HTTPError)


class Listed(NamedTuple):
    """An object, as a listing of its folder gives it."""

    location: str
    name: str
    size: int
    written_at: float
    """In seconds since 1970."""


class Connection:
    """One sign-in for many objects. Safe to share between threads."""

    def __init__(self, manual: str = "`crossproof docs licensed`") -> None:
        """`manual` is the page that has the policy for these objects."""
        self.manual = manual
        self._lock = threading.Lock()
        self._sign_in: SignIn | None = None
        self._client: S3Client | None = None

    def download(self, location: str, file: Path, wanted: Download = _ANYTHING) -> None:
        remote = _Remote(self, location, wanted)
        receive(str(remote.object), remote.open, file, wanted)

    def upload(self, file: Path, location: str, wanted: Download = _ANYTHING) -> None:
        _Remote(self, location, wanted).write(file)

    def list(self, folder: str) -> Sequence[Listed]:
        """Up to a thousand of the objects that are directly in `folder`."""
        return _Remote(self, folder, _ANYTHING).children()

    def sign_in(self, identity: access.Identity, wanted: Download) -> SignIn:
        with self._lock:
            self._sign_in = self._sign_in or SignIn(identity, wanted.pause)
            return self._sign_in

    def reader(self, sign_in: SignIn) -> "S3Client":
        """It tries once. Its callers do the retrying, so that they can resume."""
        with self._lock:
            self._client = self._client or sign_in.client(tries=1)
            return self._client

    def sign_out(self) -> None:
        self._client = None


class _Remote:
    def __init__(self, connection: Connection, location: str, wanted: Download) -> None:
        self.object = access.s3_object(location)
        access.require_network(str(self.object))
        if (identity := access.identity()) is None:
            raise EnvironmentFailure(
                f"{self.object}: {access.obstacle(location)}.", access.IDENTITY_REMEDY
            )
        self._connection, self._location, self._wanted = connection, location, wanted
        self._sign_in = connection.sign_in(identity, wanted)
        self._was_accepted = False
        self._version = ""

    def children(self) -> list[Listed]:
        prefix = f"{self.object.key}/"

        def list_once() -> Any:
            with self._explained("s3:ListBucket"):
                return self._connection.reader(self._sign_in).list_objects_v2(
                    Bucket=self.object.bucket, Prefix=prefix, Delimiter="/"
                )

        # Only the shared cache lists, and a job can do without that.
        page = retrying(str(self.object), list_once, self._wanted.pause, tries=2)
        found = {each["Key"].removeprefix(prefix): each for each in page.get("Contents", ())}
        return [
            Listed(f"{self._location}/{name}", name, each["Size"], each["LastModified"].timestamp())
            for name, each in found.items()
        ]

    @contextmanager
    def open(self, offset: int) -> Iterator[Body]:
        request: dict[str, Any] = {"Bucket": self.object.bucket, "Key": self.object.key}
        if offset and self._version:
            request |= {"Range": f"bytes={offset}-", "IfMatch": self._version}
        with self._explained(_GET):
            response = self._connection.reader(self._sign_in).get_object(**request)
            self._was_accepted, self._version = True, response.get("ETag", "")
            start = offset if response.get("ContentRange") else 0
            length = response.get("ContentLength")
            try:
                size = None if length is None else start + length
                yield Body(start, size, response["Body"].iter_chunks(CHUNK_BYTES))
            finally:
                response["Body"].close()

    def write(self, file: Path) -> None:
        task = self._wanted.progress.task(self._wanted.label, file.stat().st_size, "bytes")
        try:
            with (
                self._explained("s3:PutObject"),
                task as advance,
                file.open("rb") as stream,
                # boto3's own would, on some EC2 machines, switch to a client with other settings.
                TransferManager(self._sign_in.client(tries=4)) as manager,
            ):
                bucket, key = self.object.bucket, self.object.key
                progress = [ProgressCallbackInvoker(advance)]
                manager.upload(stream, bucket, key, subscribers=progress).result()
        except Interrupted as interruption:
            raise EnvironmentFailure(f"{self.object}: {interruption}.", NETWORK_REMEDY) from None

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except exceptions.ClientError as error:
            raise self._answer(error, action) from None
        except exceptions.SSLError:
            raise EnvironmentFailure(
                f"{self.object}: no trusted TLS connection could be made.",
                "If the server or a proxy uses a private CA, name its file in AWS_CA_BUNDLE.",
            ) from None
        except (exceptions.ReadTimeoutError, exceptions.ConnectTimeoutError):
            raise Interrupted(f"the server was silent for {timeout_seconds():g} s") from None
        except exceptions.ConnectionError as error:
            raise Interrupted(self._sign_in.censored(str(error))) from None
        except _CUT:
            raise Interrupted("the connection was cut") from None
        except ResponseParserError:
            problem = f"{self.object}: the server's answer is not that of S3 or STS."
            raise EnvironmentFailure(problem, _SETTINGS_REMEDY) from None
        except (exceptions.BotoCoreError, ValueError) as error:
            raise self._sign_in.refusal(f"{self.object}: {error}.", _SETTINGS_REMEDY) from None

    def _answer(self, error: exceptions.ClientError, action: str) -> Exception:
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        if status in PASSING_STATUSES:
            return Interrupted(f"the server answered {status}")
        if status == _CHANGED:
            self._version = ""
            return Interrupted("the object was replaced during the download")
        if status in _REFUSED and self._was_accepted:
            # Servers differ in what they call a credential that has run out.
            self._connection.sign_out()
            self._was_accepted = False
            return Interrupted("the credential ran out")
        if status == _NOT_FOUND:
            return EnvironmentFailure(
                self._sign_in.censored(f"{self.object}: {said(error)}."),
                f"Check the key, and the bucket and prefix in {access.STORE}.",
            )
        absent = " Without s3:ListBucket, AWS also refuses a key that does not exist."
        return self._sign_in.refusal(
            f"The private store refused {action} on {self.object}: {said(error)}.",
            f"Check that this identity's policy allows {action} on that key, that any condition "
            f"on the subject matches, and AWS_REGION.{absent if action == _GET else ''} "
            f"See {self._connection.manual}.",
        )
