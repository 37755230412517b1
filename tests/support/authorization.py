"""An authorization server on loopback, which acts out Google's and Microsoft's and answers Dovecot's questions."""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support import dovecot

CLIENT_ID, CLIENT_SECRET = "the-app", "the-apps-secret"
PASSDB = """passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {folder}/oauth2.conf
}}"""


class Authority(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.lifetime = f"http://127.0.0.1:{self.server_address[1]}", 3600
        self.codes, self.refresh_tokens, self.access_tokens, self.polls = {}, set(), {}, 0
        self.issued = []

    def issue(self):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        self.access_tokens[access] = time.time() + self.lifetime
        self.refresh_tokens.add(refresh)
        self.issued += [access, refresh]
        return {"access_token": access, "refresh_token": refresh, "expires_in": self.lifetime, "token_type": "Bearer"}

    def token(self, form, needs_secret):
        if form.get("client_id") != CLIENT_ID or form.get("client_secret") != (CLIENT_SECRET if needs_secret else None):
            return {"error": "invalid_client"}
        if form["grant_type"] == "authorization_code":
            challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
            is_good = self.codes.pop(form["code"], None) == (challenge.decode(), form["redirect_uri"])
        elif form["grant_type"] == "refresh_token":  # each works only once
            is_good = form["refresh_token"] in self.refresh_tokens
            self.refresh_tokens.discard(form["refresh_token"])
        else:
            self.polls += 1
            if self.polls < 3:
                return {"error": "authorization_pending"}
            is_good = form["device_code"] == "the-device"
        return self.issue() if is_good else {"error": "invalid_grant"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        query, server = dict(parse_qsl(urlsplit(self.path).query)), self.server
        if "access_token" in query:
            is_live = server.access_tokens.get(query["access_token"], 0) > time.time()
            return self.answer({"email": dovecot.USER} if is_live else {"error": "invalid_token"})
        assert query["code_challenge_method"] == "S256" and query["scope"].startswith("https://")
        server.codes[code := secrets.token_hex()] = query["code_challenge"], query["redirect_uri"]
        self.send_response(302)
        self.send_header("Location", f"{query['redirect_uri']}/?{urlencode({'code': code, 'state': query['state']})}")
        return self.end_headers()

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path.endswith("devicecode"):
            offer = {"device_code": "the-device", "user_code": "WXYZ", "verification_uri": self.server.url}
            return self.answer(offer | {"interval": 0.01})
        return self.answer(self.server.token(form, needs_secret=self.path == "/token"))

    def answer(self, fields):
        body = json.dumps(fields).encode()
        self.send_response(400 if "error" in fields else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def running():
    with Authority() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
