"""The application: its parts put together, and what all its pages share."""

import time
from collections.abc import Mapping
from typing import Any

from flask import Flask, Response, render_template, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from spamnb.errors import InputError, SpamnbError, describe, printable
from spamnb.filtering.handle import StoreHandle
from spamnb.frontends.imap.login import Login
from spamnb.frontends.imap.saved import Profile
from spamnb.frontends.review import actions, guard, views
from spamnb.frontends.review.desk import Desk, desk

MOST_UPLOAD_BYTES = 64 * 2**20


def create(handle: StoreHandle, token: str, logins: Mapping[Profile, Login] | None = None) -> guard.Guard:
    """Return the page as a WSGI application, below the path ``/TOKEN``. ``logins`` hold typed passwords."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = MOST_UPLOAD_BYTES
    app.extensions["desk"] = Desk(handle, logins or {})
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "finalize": _as_text}
    app.jinja_env.filters.update(moment=_moment, percent=_percent, thousands="{:,}".format)
    app.register_blueprint(views.pages)
    app.register_blueprint(actions.actions)
    app.url_defaults(_keep_user)
    app.context_processor(_frame)
    app.after_request(_with_headers)
    for kind in (SpamnbError, OSError, HTTPException):
        app.register_error_handler(kind, _refusal)
    return guard.Guard(app, token)


def _as_text(value: object) -> object:
    """Jinja escapes markup. This spells out what else can mislead, such as a mark that reverses direction."""
    return printable(value) if type(value) is str else value


def _moment(seconds: float) -> str:
    return time.strftime("%d %b %H:%M" if time.time() - seconds < 300 * 86400 else "%d %b %Y", time.localtime(seconds))


def _percent(probability: float) -> str:
    """Never rounds up to certainty.

    >>> [_percent(each) for each in (0.0001, 0.426, 0.9934, 1.0)]
    ['<1%', '43%', '99.3%', '>99.9%']
    """
    if probability < 0.01:
        return "<1%"
    return ">99.9%" if probability > 0.999 else f"{probability:.{int(probability > 0.95)}%}"


def _keep_user(endpoint: str, values: dict[str, Any]) -> None:
    if endpoint != "static":
        values.setdefault("user", desk().chosen_user)


def _frame() -> dict[str, object]:
    notice = desk().notices.values.get(request.args.get("done", ""))
    return {"notice": notice, "user": desk().whole.user or desk().chosen_user}


def _with_headers(response: Response) -> Response:
    response.headers.update(guard.HEADERS)
    return response


def _refusal(error: Exception) -> tuple[str, int]:
    if isinstance(error, RequestEntityTooLarge):
        text, status = f"that is more than the limit of {MOST_UPLOAD_BYTES >> 20} MiB", 413
    elif isinstance(error, HTTPException):
        text, status = error.name, error.code or 500
    else:
        text, status = describe(error), 400 if isinstance(error, InputError) else 503
    return render_template("refusal.html", text=text), status
