"""The application: its routes, its errors and its schema."""

from functools import cache
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from flask import Flask
from marshmallow import Schema
from werkzeug.exceptions import HTTPException

from spamnb import __version__, labels
from spamnb.errors import InputError, SpamnbError, describe, printable, where_raised
from spamnb.frontends.http import routes, rspamd, schemas
from spamnb.frontends.http.service import Service, admit
from spamnb.frontends.server import log

_USER = {"name": "user", "in": "query", "schema": {"type": "string"}, "description": "Needs --per-user."}
_LABEL = {"name": "label", "in": "query", "required": True, "schema": {"type": "string", "enum": list(labels.LABELS)}}


def create(service: Service) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.extensions["spamnb"] = service
    app.before_request(admit)
    app.register_blueprint(routes.routes)
    app.register_blueprint(rspamd.routes)
    app.add_url_rule("/openapi.json", view_func=cache(openapi))

    @app.errorhandler(Exception)
    def refuse(error: Exception) -> Any:
        if isinstance(error, HTTPException):
            headers = [each for each in error.get_headers() if each[0] == "Allow"]
            return {"error": printable(error.description or error.name)}, error.code, headers
        if isinstance(error, InputError):
            return {"error": describe(error)}, 400
        service.metrics.count("errors")
        is_ours = isinstance(error, SpamnbError)
        log.error("%s", describe(error) if is_ours else f"failed: {where_raised(error)}")
        return ({"error": describe(error)}, 503) if is_ours else ({"error": "spamnb failed; its log says where"}, 500)

    return app


def openapi() -> dict[str, Any]:
    """Return the schema of the routes under /v1. Those of rspamd are as its own manual has them."""
    spec = APISpec("spamnb", __version__, "3.1.0", [MarshmallowPlugin()])
    spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    body = {routes.JSON: {"schema": _one_or_many(schemas.Text)}, routes.MAIL: {"schema": {"type": "string"}}}
    for view, answer, needs_token in (
        (routes.classify, _one_or_many(schemas.Verdict), False),
        (routes.sort, _one_or_many(schemas.Sorting), False),
        (routes.explain, _one_or_many(schemas.Explanation), True),
        (routes.learn, schemas.Learned, True),
        (routes.forget, schemas.Forgotten, True),
    ):
        operation: dict[str, Any] = {
            "summary": view.__doc__,
            "parameters": [_USER, _LABEL] if view is routes.learn else [_USER],
            "requestBody": {"required": True, "content": body},
            "responses": {"200": _reply("Done", answer), "default": _reply("Why not", schemas.Error)},
            "security": [{"token": []}, *([] if needs_token else [{}])],
        }
        spec.path(f"/v1/{view.__name__}", operations={"post": operation})
    replies = {"200": _reply("It works", schemas.Health), "503": _reply("It does not", schemas.Health)}
    spec.path("/v1/health", operations={"get": {"summary": routes.check.__doc__, "responses": replies}})
    return spec.to_dict()


def _one_or_many(schema: type[Schema]) -> dict[str, Any]:
    return {"oneOf": [schema, {"type": "array", "items": schema, "maxItems": routes.MOST_TEXTS}]}


def _reply(description: str, schema: object) -> dict[str, Any]:
    return {"description": description, "content": {routes.JSON: {"schema": schema}}}
