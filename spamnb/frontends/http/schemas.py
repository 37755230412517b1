"""The bodies of requests and replies, from which the OpenAPI document is made."""

from typing import Any

from marshmallow import Schema, fields, pre_load, validate

from spamnb.labels import HAM, SPAM, UNSURE


class Text(Schema):
    text = fields.String(required=True)
    named = fields.Dict(
        fields.String(), data_key="fields", allow_none=True, metadata={"description": "Such as author."}
    )

    @pre_load
    def _take_empty_list(self, data: Any, **_: Any) -> Any:
        """PHP writes an empty map as a list."""
        return data | {"fields": None} if isinstance(data, dict) and data.get("fields") == [] else data


class Verdict(Schema):
    source = fields.String(required=True)
    verdict = fields.String(required=True, validate=validate.OneOf([HAM, UNSURE, SPAM]))
    probability = fields.Float(required=True)
    score = fields.Float(required=True)
    rule = fields.String()


class Explanation(Verdict):
    tokens = fields.List(fields.Dict(), required=True)
    unseen = fields.Integer(required=True)
    origins = fields.List(fields.Dict(), required=True)
    stand_in = fields.String(allow_none=True)


class Sorting(Schema):
    source = fields.String(required=True)
    category = fields.String(required=True, allow_none=True)
    probability = fields.Float(required=True)
    is_sure = fields.Boolean(required=True)


class Learned(Schema):
    learned = fields.Integer(required=True)
    moved = fields.Integer(required=True)
    known = fields.Integer(required=True)
    refused = fields.Integer(required=True)


class Forgotten(Schema):
    forgotten = fields.Integer(required=True)
    still_held_by = fields.List(fields.String(), required=True)


class Health(Schema):
    status = fields.String(required=True, validate=validate.OneOf(["ok", "warning", "critical"]))
    detail = fields.String(required=True)


class Error(Schema):
    error = fields.String(required=True)
