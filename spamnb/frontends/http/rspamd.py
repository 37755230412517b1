"""The routes by which mail servers and rspamc talk to rspamd."""

import io
from typing import Any

from flask import Blueprint, request
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge

from spamnb.filtering import users
from spamnb.frontends import categories, tagging
from spamnb.frontends.http.routes import learned
from spamnb.frontends.http.service import require_token, service
from spamnb.frontends.server import count_verdict, log, traced
from spamnb.labels import SPAM, VERDICT_HEADER
from spamnb.sources import streams
from spamnb.sources.items import Item

routes = Blueprint("rspamd", __name__)


def _message() -> bytes:
    raw, most = request.get_data(), service().policy.max_size
    if "zstd" in (request.headers.get("Compression"), request.headers.get("Content-Encoding")):
        try:
            raw = unpack(io.BytesIO(raw)).read(most + 1) if (unpack := streams.decompressor(raw)) else b""
        except Exception as error:  # its kind depends on the version of Python
            raise BadRequest("the body is not sound zstd") from error
    if len(raw) > most:
        raise RequestEntityTooLarge
    if not raw.strip():
        raise BadRequest("the message is empty")
    return raw


def _header(name: str) -> str:
    return request.headers.get(name, "").encode("latin-1", "replace").decode("utf-8", "replace")


def _recipients() -> list[str]:
    """The server has joined any repeated Rcpt with commas."""
    given = _header("Deliver-To") or _header("Rcpt")
    return [address for each in given.split(",") if (address := each.strip(" <>"))]


@routes.post("/checkv2")
def check() -> Any:
    """Judge a message, as rspamd does."""
    (handle, policy, metrics), raw = service(), _message()
    reply = {"is_skipped": False, "score": 0.0, "required_score": tagging.REQUIRED_POINTS, "action": "no action"}
    if _header("User"):  # the sender has logged in, and the milter does not judge such mail either
        return reply | {"is_skipped": True, "symbols": {}}
    with metrics.timing():
        judged, is_rejected = users.judge_for(
            handle, raw, _recipients(), policy.per_user, policy.reject_above, policy.log
        )
    count_verdict(judged, metrics)
    log.info("%s%s", "rejected " * is_rejected, traced(judged))
    if is_rejected:
        metrics.count("rejected")
    result, fields = judged.result, tagging.fields(judged.result) | categories.fields(handle, judged)
    name, points = f"SPAMNB_{result.verdict.upper()}", tagging.points(result)
    return reply | {
        "score": points,
        "action": "reject" if is_rejected else "add header" if result.verdict == SPAM else "no action",
        "symbols": {name: {"name": name, "score": points, "description": fields[VERDICT_HEADER]}},
        "message-id": judged.message.shown("message-id").strip("<>") if judged.message else "",
        "milter": {
            "remove_headers": dict.fromkeys(tagging.forgeable(spam_headers=False), 0),
            "add_headers": {name: {"value": value, "order": 0} for name, value in fields.items()},
        },
    }


@routes.post("/learn<any(ham, spam):label>")
def learn(label: str) -> Any:
    """Learn a message as a correction."""
    require_token()
    if len(named := _recipients() if service().policy.per_user else []) > 1:
        raise BadRequest("name the one user who corrects this, in Deliver-To")
    handle = service().handle_for(named[0] if named else None)
    report = learned(handle, [Item("message", _message())], label)
    for _, reason in report.refused:
        raise BadRequest(f"not learned: {reason}")
    return ({"error": f"it has been already learned as {label}"}, 208) if report.known else {"success": True}


@routes.get("/ping")
def ping() -> Any:
    """Answer pong."""
    return "pong\r\n", {"Content-Type": "text/plain"}
