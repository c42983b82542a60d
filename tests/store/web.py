"""A web server on loopback that misbehaves on request, and archives for it to serve."""

import contextlib
import hashlib
import io
import tarfile
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SCRIPT = "#!/bin/sh\necho tool\n"


@dataclass(frozen=True)
class Link:
    target: str
    hard: bool = False


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def tarball(files, compression="gz"):
    """`files` maps a name to text, bytes, a Link, or a TarInfo. Scripts are executable."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as tar:
        for name, content in files.items():
            member = content if isinstance(content, tarfile.TarInfo) else tarfile.TarInfo()
            member.name, data = name, b""
            if isinstance(content, Link):
                member.type, member.linkname = tarfile.SYMTYPE, content.target
            elif member is not content:
                data = content.encode() if isinstance(content, str) else content
                member.size, member.mode = len(data), 0o755 if data[:2] == b"#!" else 0o644
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


class Server:
    """Calls `answer(request)` for every request, and keeps each one's path and headers."""

    def __init__(self, tls=None):
        self.requests = []
        self.closed = threading.Event()
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.requests.append((self.path, self.headers))
                with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                    server.answer(self)

            do_POST = do_CONNECT = do_GET

            def reply(self, status, body=b"", headers=(), cut_at=None):
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **dict(headers)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body[:cut_at])

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, request):
        raise NotImplementedError

    def close(self):
        self.closed.set()
        self._http.shutdown()
        self._http.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Web(Server):
    """Serves `files`. Each request first uses up one of `faults`: a status, "cut" or "stall"."""

    def __init__(self, tls=None):
        self.files, self.faults, self.headers, self.redirects = {}, [], {}, {}
        self.resumes = True
        super().__init__(tls)

    def publish(self, name, content):
        self.files[f"/{name}"] = content
        return {"from": f"{self.url}/{name}", "sha256": sha256(content)}

    def answer(self, request):
        path = request.path.partition("?")[0]
        fault = self.faults.pop(0) if self.faults else None
        if path in self.redirects:
            return request.reply(302, headers={"Location": self.redirects[path]})
        if isinstance(fault, int) or path not in self.files:
            return request.reply(fault or 404)
        body, status, headers = self.files[path], 200, dict(self.headers)
        if self.resumes and (wanted := request.headers["Range"]):
            start = int(wanted.removeprefix("bytes=").rstrip("-"))
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            body, status = body[start:], 206
        cut_at = {"cut": len(body) // 2, "stall": 0}.get(fault)
        request.reply(status, body, headers, cut_at)
        return self.closed.wait() if fault == "stall" else None
