"""A small OpenID Connect provider on loopback, which signs in whoever names an address."""

import json
import threading
import time
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT_ID = "churnlab"
CLIENT_SECRET = "only-the-provider-may-see-this"

_SIGN_IN_FORM = """<form method="post">
<label>Claims <input name="claims"></label><button>Authorize</button>
</form>"""


@contextmanager
def running_provider():
    """Run a provider in a thread, and yield its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.key = RSAKey.generate_key(2048, auto_kid=True)
        server.claims_by_code = {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.url
        server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    """The authorization code flow. The sign-in form takes the user's claims as JSON."""

    def do_GET(self):
        url = self.server.url
        path, query = self._address()
        if path == "/.well-known/openid-configuration":
            metadata = {
                "issuer": url,
                "authorization_endpoint": f"{url}/authorize",
                "token_endpoint": f"{url}/token",
                "jwks_uri": f"{url}/keys",
                "end_session_endpoint": f"{url}/end",
            }
            self._reply(json.dumps(metadata))
        elif path == "/keys":
            self._reply(json.dumps({"keys": [self.server.key.as_dict(private=False)]}))
        elif path == "/authorize":
            self._reply(_SIGN_IN_FORM, "text/html")
        elif path == "/end":
            self._redirect(query["post_logout_redirect_uri"])
        else:
            self.send_error(404)

    def do_POST(self):
        path, query = self._address()
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if path == "/authorize":
            self._issue_code(query, json.loads(form["claims"]))
        else:
            self._issue_token(form["code"])

    def _issue_code(self, query, claims):
        code = f"code-{query['state']}"
        self.server.claims_by_code[code] = {**claims, "nonce": query["nonce"]}
        answer = urlencode({"code": code, "state": query["state"]})
        self._redirect(f"{query['redirect_uri']}?{answer}")

    def _issue_token(self, code):
        credentials = b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {credentials}":
            self.send_error(401)
            return
        now = int(time.time())
        claims = self.server.claims_by_code.pop(code)
        claims.update(iss=self.server.url, sub="someone", aud=CLIENT_ID, iat=now, exp=now + 600)
        key = self.server.key
        id_token = jwt.encode({"alg": "RS256", "kid": key.kid}, claims, key)
        self._reply(json.dumps({"id_token": id_token, "access_token": "a", "token_type": "Bearer"}))

    def _address(self):
        parts = urlsplit(self.path)
        return parts.path, dict(parse_qsl(parts.query))

    def _reply(self, text, content_type="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())

    def _redirect(self, url):
        self.send_response(302)
        self.send_header("Location", url)
        self.end_headers()
