"""Our own routes, under /v1. Each docstring is also the route's summary in the schema."""

from collections.abc import Sequence
from typing import Any

from flask import Blueprint, request
from marshmallow import ValidationError
from werkzeug.exceptions import BadRequest, UnsupportedMediaType

from spamnb import labels
from spamnb.batching import batches
from spamnb.filtering import learning, mail, verdict_log
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.upkeep import health
from spamnb.frontends import categories, records
from spamnb.frontends.http import schemas
from spamnb.frontends.http.service import require_token, service
from spamnb.frontends.server import count_verdict
from spamnb.message.texts import text_as_message
from spamnb.sources.items import Item

MAIL, JSON = "message/rfc822", "application/json"
MOST_TEXTS = 1000
_JUDGED_AT_ONCE = 64

routes = Blueprint("v1", __name__, url_prefix="/v1")


def _handle() -> StoreHandle:
    for name in request.args.keys() - {"user", "label"}:  # a misspelt user must not mean the shared store
        raise BadRequest(f"{name!r:.40} is no parameter of this route")
    return service().handle_for(request.args.get("user"))


def _items() -> list[Item]:
    if request.mimetype == MAIL:
        if not request.get_data().strip():
            raise BadRequest("the message is empty")
        return [Item("message", request.get_data())]
    if request.mimetype != JSON:
        raise UnsupportedMediaType(f"the Content-Type must be {JSON} or {MAIL}")
    try:
        body = request.get_json()
    except (BadRequest, RecursionError) as error:
        raise BadRequest("the body is not JSON in UTF-8") from error
    if len(bodies := body if isinstance(body, list) else [body]) > MOST_TEXTS:
        raise BadRequest(f"a list may hold at most {MOST_TEXTS:,} texts")
    try:
        texts = schemas.Text(many=True).load(bodies)
    except ValidationError as error:
        raise BadRequest("send an object with the string 'text', and perhaps the object 'fields'") from error
    return [Item("text", text_as_message(each["text"], _as_strings(each.get("named") or {}))) for each in texts]


def _as_strings(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: str(value).lower() if isinstance(value, int | float) else value for name, value in fields.items()}


def _like_the_request(answers: Sequence[Any]) -> Any:
    return list(answers) if request.mimetype == JSON and isinstance(request.get_json(), list) else answers[0]


@routes.post("/classify")
def classify() -> Any:
    """Say whether a message, a text or each of a list of texts is spam."""
    (_, policy, metrics), handle, answers = service(), _handle(), []
    for items in batches(_items(), _JUDGED_AT_ONCE):
        with metrics.timing():
            verdicts = handle.scorer.judge([item.data for item in items], handle.user)
        for item, judged in zip(items, verdicts, strict=True):
            count_verdict(judged, metrics)
            if policy.log:
                verdict_log.record(handle, judged)
            answers.append(records.result_as_json(item.source, judged.result))
    return _like_the_request(answers)


@routes.post("/sort")
def sort() -> Any:
    """Say which of the sorter's categories each belongs in."""
    handle, items = _handle(), _items()
    with service().metrics.timing():
        results = categories.sorter_of(handle.location.address).classify_many(
            (item.data for item in items), handle.user
        )
    return _like_the_request(
        [{"source": item.source, **result._asdict()} for item, result in zip(items, results, strict=True)]
    )


@routes.post("/explain")
def explain() -> Any:
    """Give the verdict with each token's share of its score."""
    require_token()
    handle = _handle()
    explained = ((item.source, handle.scorer.explain(item.data, handle.user)) for item in _items())
    return _like_the_request([records.explanation_as_json(*each) for each in explained])


@routes.post("/learn")
def learn() -> Any:
    """Learn these as corrections."""
    require_token()
    if (label := request.args.get("label")) not in labels.LABELS:
        raise BadRequest("add ?label=spam or ?label=ham")
    report = learned(_handle(), _items(), str(label))
    new = report.ham + report.spam + report.relearned
    return {"learned": new, "moved": report.moved, "known": report.known, "refused": len(report.refused)}


def learned(handle: StoreHandle, items: list[Item], label: str) -> learning.Report:
    report = learning.train(handle, (item._replace(label=label) for item in items), f"{label} by HTTP", corrects=True)
    if report.run:
        service().metrics.count("learned", label)
    return report


@routes.post("/forget")
def forget() -> Any:
    """Take these out of the store. A text needs the fields that it was learned with."""
    require_token()
    handle, items = _handle(), _items()
    if forgotten := learning.forget(handle, items):
        handle.release()  # which erases their words from the files
        service().metrics.count("learned", "forget")
    digests = {digest for item in items for digest in mail.digests_of(item)}
    return {"forgotten": forgotten, "still_held_by": [] if handle.user else learning.holders(handle, digests)}


@routes.get("/health")
def check() -> Any:
    """Say whether the filter is working, as 'spamnb status --check' does."""
    found = list(health.findings(service().handle))
    if service().metrics.lately.is_failing:
        found.append((health.CRITICAL, "messages have lately been failing"))
    worst, detail = health.summary(found)
    return {"status": health.NAMES[worst].lower(), "detail": detail}, 503 if worst == health.CRITICAL else 200
