"""One file from one web server, over a bad network."""

import ipaddress
import random
import select
import socket
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from crossproof.base.errors import EnvironmentFailure, UsageError
from crossproof.store.downloads import download_https
from crossproof.store.transfer.receive import Download
from tests.store.web import Server, Web, sha256

DATA = random.Random(0).randbytes(400_000)

pytestmark = pytest.mark.usefixtures("machine")


@pytest.fixture
def waits():
    return []


@pytest.fixture
def get(web, waits, tmp_path):
    url = web.publish("data", DATA)["from"]
    folder = tmp_path / "downloads"
    folder.mkdir()

    def get(url=url, bearer=None, **fields):
        wanted = Download(pause=lambda seconds: seconds and waits.append(seconds), **fields)
        try:
            download_https(url, folder / "file", wanted, bearer)
        except EnvironmentFailure:
            assert not list(folder.iterdir())
            raise
        return (folder / "file").read_bytes()

    return get


@pytest.fixture
def secure(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=loopback")
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
        .add_extension(address, critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, file = serialization.Encoding.PEM, tmp_path / "server.pem"
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    file.write_bytes(certificate.public_bytes(pem) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(file)
    with Web(tls) as server:
        server.certificate, server.tls = str(file), tls
        yield server


def test_a_cut_download_resumes_for_as_long_as_it_gains(web, get):
    web.faults, web.headers = ["cut"] * 5, {"ETag": '"one"'}
    assert get(sha256=sha256(DATA)) == DATA
    ranges = [headers["Range"] for _, headers in web.requests]
    assert ranges[:3] == [None, "bytes=200000-", "bytes=300000-"]
    assert web.requests[-1][1]["If-Range"] == '"one"'


def test_a_server_that_cannot_resume_starts_again(web, get):
    web.faults, web.resumes = ["cut"], False
    assert get() == DATA


def test_a_download_that_is_always_cut_at_one_place_gives_up(web, get):
    web.faults, web.resumes = ["cut"] * 10, False
    with pytest.raises(EnvironmentFailure, match=r"the connection was cut \(4 tries\)"):
        get()


def test_a_busy_server_is_tried_again_with_backoff(web, get, waits):
    web.faults = [503, 429, 502]
    assert get() == DATA
    assert waits == [0.5, 1, 2]


def test_a_missing_file_is_not_tried_again(web, get):
    with pytest.raises(EnvironmentFailure, match="answered 404"):
        get(f"{web.url}/other")
    assert len(web.requests) == 1


def test_a_stalled_server_times_out(web, get, monkeypatch):
    monkeypatch.setenv("CROSSPROOF_NETWORK_TIMEOUT", "0.2")
    web.faults = ["stall"] * 4
    with pytest.raises(EnvironmentFailure, match=r"silent for 0\.2 s"):
        get()
    monkeypatch.setenv("CROSSPROOF_NETWORK_TIMEOUT", "soon")
    with pytest.raises(UsageError, match="number of seconds"):
        get()


def test_the_bytes_are_not_decoded(web, get):
    web.headers = {"Content-Encoding": "gzip"}
    assert get() == DATA


def test_a_file_over_the_limit_is_refused(get):
    with pytest.raises(EnvironmentFailure, match="larger than the limit of 1 KiB"):
        get(limit=1024)


def test_a_file_that_the_disk_has_no_room_for_is_refused(web, get):
    web.headers = {"Content-Length": 1 << 60}
    with pytest.raises(EnvironmentFailure, match="Free some disk space"):
        get()


def test_an_error_shows_no_password_or_signature(get, dead_address):
    with pytest.raises(EnvironmentFailure, match="no connection could be made") as caught:
        get(f"http://me:hunter2@{dead_address}/tools.tgz?X-Amz-Signature=hunter3")
    assert f"http://{dead_address}/tools.tgz:" in str(caught.value)
    assert "hunter" not in str(caught.value)
    assert caught.value.__suppress_context__


def test_a_bearer_beats_netrc_and_stays_with_its_host(web, get, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with Web() as other:
        web.redirects["/data"] = other.publish("blob", DATA)["from"]
        assert get(bearer="secret") == DATA
    assert web.requests[0][1]["Authorization"] == "Bearer secret"
    assert "secret" not in str(other.requests[0][1])


def test_a_proxy_is_used(web, get, dead_address, monkeypatch):
    monkeypatch.setenv("http_proxy", web.url)
    web.files[f"http://{dead_address}/data"] = b"by proxy"
    assert get(f"http://{dead_address}/data") == b"by proxy"


def test_the_machines_own_authorities_are_trusted(get, secure, monkeypatch):
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", secure.certificate)
    assert get(secure.publish("data", DATA)["from"]) == DATA


class Tunnel(Server):
    """A proxy that leads to one server, whichever it is asked for."""

    def __init__(self, server, tls):
        self._port = int(server.url.rpartition(":")[2])
        super().__init__(tls)

    def answer(self, request):
        with socket.create_connection(("127.0.0.1", self._port)) as upstream:
            request.reply(200)
            peers = {upstream: request.connection, request.connection: upstream}
            while data := (ready := select.select(list(peers), [], [])[0][0]).recv(1 << 16):
                peers[ready].sendall(data)


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_the_same_authorities_count_through_a_proxy(get, secure, monkeypatch, scheme, variable):
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    url = secure.publish("data", DATA)["from"]
    with Tunnel(secure, secure.tls if scheme == "https" else None) as proxy:
        monkeypatch.setenv("https_proxy", proxy.url)
        with pytest.raises(EnvironmentFailure, match=r"no trusted TLS|the proxy could not"):
            get(url)
        monkeypatch.setenv(variable, secure.certificate)
        assert get(url) == DATA
    assert proxy.requests


def test_tls_is_verified_and_never_dropped(web, get, secure, monkeypatch):
    url = secure.publish("data", DATA)["from"]
    secure.redirects["/plain"] = f"{web.url}/data"
    with pytest.raises(EnvironmentFailure, match="REQUESTS_CA_BUNDLE"):
        get(url)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", secure.certificate)
    with pytest.raises(EnvironmentFailure, match="redirects to an address with no TLS"):
        get(f"{secure.url}/plain")
    assert get(url) == DATA
