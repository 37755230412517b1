"""The HTTP API, as a running server."""

import http.client
import json
import re
from contextlib import ExitStack

import pytest
import requests

from tests.support import mail, servers, stores
from tests.support.mail import HAM, SPAM
from tests.support.programs import SCRIPTS, learned, records, refusal, required, run

TOKEN = {"Authorization": "Bearer s3cret"}
MAIL = {"Content-Type": "message/rfc822"}


@pytest.fixture
def start(open_folder, monkeypatch):
    with ExitStack() as stack:

        def address(*options, token="s3cret"):
            monkeypatch.setenv("SPAMNB_HTTP_TOKEN", token)
            server = stack.enter_context(servers.serving(open_folder, "--port", 0, *options, command="http"))
            return "http://127.0.0.1:" + re.search(r"port (\d+)", server.log.read_text())[1]

        yield address


def test_classifies_as_the_command_does_and_learns_with_the_token(trained, start):
    url, text = start("--log", "--per-user") + "/v1/", {"text": "URGENT: call now", "fields": {"author": "Ann"}}
    assert requests.post(url + "classify", SPAM, headers=MAIL).json() == records("classify", input=SPAM)[0] | {
        "source": "message"
    }
    [expected] = records("explain", "--text", text["text"], "--field", "author=Ann")
    assert requests.post(url + "explain", json=text, headers=TOKEN).json() == expected
    assert [each["score"] for each in requests.post(url + "classify", json=[text] * 2).json()] == [
        expected["score"]
    ] * 2
    assert records("log")[0]["from"] == "Ann"
    assert requests.post(url + "learn?label=spam", json=text).status_code == 401
    assert requests.post(url + "learn?label=spam&user=bo", json=[text], headers=TOKEN).json()["learned"] == 1
    assert (learned(), learned("--for", "bo")) == ((20, 20), (0, 1))
    assert requests.post(url + "forget", json=text, headers=TOKEN).json()["still_held_by"] == ["bo"]
    assert requests.post(url + "forget?user=bo", json=text, headers=TOKEN).json()["forgotten"] == 1
    requests.post(url.replace("v1/", "learnspam"), SPAM, headers=TOKEN | {"Rcpt": "<ann>"})
    assert (learned(), learned("--for", "ann")) == ((20, 20), (0, 1))
    assert requests.post(url + "classify", json=[{"text": "a", "fields": each} for each in ([], {"n": 3})]).ok
    assert requests.get(url + "health").json()["status"] == "ok"


def test_refusals_have_a_reason_in_json(trained, start):
    url = start("--max-size", 2000, token="")
    for status, path, options in [
        (403, "learn?label=ham", {"json": {"text": "a"}, "headers": {"Password": ""}}),
        (403, "classify", {"json": {"text": "a"}, "headers": {"Origin": "http://evil.example"}}),
        (403, "classify", {"json": {"text": "a"}, "headers": {"Host": "evil.example"}}),
        (400, "classify", {"json": {"txet": "a"}}),
        (400, "classify", {"data": "{", "headers": {"Content-Type": "application/json"}}),
        (400, "classify?user=bo", {"json": {"text": "a"}}),
        (400, "classify?usr=bo", {"json": {"text": "a"}}),
        (415, "classify", {"data": {"text": "a"}}),
        (404, "other", {}),
    ]:
        reply = requests.post(f"{url}/v1/{path}", **options)
        assert (reply.status_code, list(reply.json())) == (status, ["error"])
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    connection.request("POST", "/v1/classify", headers={"Content-Length": "2001"})  # and no body follows
    with connection.getresponse() as reply:
        assert (reply.status, list(json.load(reply))) == (413, ["error"])
    trained.unlink()
    assert requests.post(f"{url}/v1/classify", json={"text": "a"}).status_code == 503
    assert requests.get(f"{url}/v1/health").status_code == 503


def test_another_address_needs_a_token(trained):
    assert "needs a token" in refusal("http", "--port", 0, "--host", "192.0.2.1")


def test_rspamc_checks_and_learns(trained, start):
    address = start().removeprefix("http://")

    def rspamc(*arguments, input=SPAM, status=0):
        return run(required("rspamc"), "-h", address, *arguments, input=input, status=status).stdout.decode()

    assert "Action: add header" in rspamc("symbols") and "SPAMNB_SPAM" in rspamc("-z", "symbols")
    assert "Action: no action" in rspamc("symbols", input=HAM)
    assert "success" not in rspamc("learn_spam", status=None)
    assert "success = true" in rspamc("-P", "s3cret", "learn_spam") and learned() == (20, 21)
    assert "already learned" in rspamc("-P", "s3cret", "learn_spam", status=None)
    assert requests.get(f"http://{address}/ping").text == "pong\r\n"


def test_it_rejects_only_when_told_to(db, start):
    stores.learn(db, mail.generated(600))
    url, [(spam, _)] = start("--reject-above", 0.9) + "/checkv2", mail.generated(1, seed=7, overlap=0, spam_share=1)
    assert [requests.post(url, spam, headers=each).json()["action"] for each in ({}, {"User": "bo"})] == [
        "reject",
        "no action",
    ]


def test_it_keeps_to_its_own_schema(trained, start):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = "run", start() + "/openapi.json", "-H", "Authorization: Bearer s3cret", "--checks", checks
    done = run(SCRIPTS / "schemathesis", *command, "--seed", 1, "-n", 10, "--phases", "fuzzing", status=None)
    assert done.returncode == 0, done.stdout.decode()
