"""An OIDC issuer that signs real JWTs, and hands them out as GitHub Actions does."""

import json
import time
from urllib.parse import parse_qs, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.store.web import Server

AUDIENCE = "crossproof-tests"
SUBJECT = "repo:example/firmware:ref:refs/heads/main"
BEARER = "the-runners-own-bearer"


def new_key():
    return rsa.generate_private_key(65537, 2048)


class Issuer(Server):
    def __init__(self, subject=SUBJECT):
        self._key, self._subject = new_key(), subject
        self.issued, self.faults = [], []
        super().__init__()

    def token(self, key=None, **claims):
        usual = {"iss": self.url, "sub": self._subject, "aud": AUDIENCE}
        usual |= {"exp": int(time.time()) + 600, "jti": str(len(self.issued))}
        self.issued.append(jwt.encode(usual | claims, key or self._key, "RS256", {"kid": "one"}))
        return self.issued[-1]

    @property
    def job_variables(self):
        return {
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{self.url}/token?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": BEARER,
        }

    def answer(self, request):
        url = urlsplit(request.path)
        if url.path == "/keys":
            public = jwt.algorithms.RSAAlgorithm.to_jwk(self._key.public_key(), as_dict=True)
            body = {"keys": [public | {"kid": "one", "alg": "RS256", "use": "sig"}]}
        elif url.path != "/token":
            body = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        elif self.faults:
            return request.reply(self.faults.pop(0))
        elif request.headers["Authorization"] != f"Bearer {BEARER}":
            return request.reply(401)
        else:
            body = {"value": self.token(aud=parse_qs(url.query)["audience"][0])}
        return request.reply(200, json.dumps(body).encode(), {"Content-Type": "application/json"})
