"""The four views. None of them changes anything."""

import math

from flask import Blueprint, render_template, request

from spamnb.filtering import learning, mail, reviewing, upkeep, users
from spamnb.filtering.reviewing import overview
from spamnb.filtering.scoring import ALLOW, BLOCK, explaining
from spamnb.filtering.verdict_log import Query, VerdictLog
from spamnb.frontends import advice
from spamnb.frontends.review import charts
from spamnb.frontends.review.desk import desk
from spamnb.labels import HAM, SPAM, UNSURE

PAGE_SIZE = 50
_STRONGEST = 8
_SCORES_SHOWN = 5000  # of each class
_RUNS_SHOWN = 20

pages = Blueprint("pages", __name__)


def _page() -> int:
    return max(1, min(request.args.get("page", 1, int), 10**6))


def _users() -> list[str]:
    """Those whom the page could be turned to."""
    whole = desk().whole
    if whole.user or whole.location.is_absent:
        return []
    return sorted({*VerdictLog.of(whole).file.distinct("user"), *(each.name for each in users.all_users(whole))})


def _account_names() -> dict[str, str | None]:
    """What their owner calls the saved accounts, by what the store does."""
    return {key: profile.name for key, profile in desk().profiles().items()}


@pages.get("/")
def review() -> str:
    log, asked = VerdictLog.of(desk().handle), request.args
    shown, words = asked.get("show", ""), asked.get("words", "")[:200]
    query = Query(
        account=asked.get("account") or None,
        verdict=shown if shown in (HAM, UNSURE, SPAM) else None,
        words=words,
        is_for_review=shown != "all" and not words.strip(),
    )
    page = _page()
    if not (entries := log.entries(query, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE)) and page > 1:
        page -= 1  # the last has just been settled
        entries = log.entries(query, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE)
    return render_template(
        "review.html",
        entries=entries[:PAGE_SIZE],
        page=page,
        has_more=len(entries) > PAGE_SIZE,
        is_log_empty=not (entries or log.entries(Query(), 1)),
        is_untrained=not entries and not upkeep.status_of(desk().handle).is_trained,
        names=_account_names(),
        accounts=log.file.distinct("account", log.user),
        users=_users(),
    )


@pages.get("/why")
def why() -> str:
    if not (name := request.args.get("name")):
        return render_template("drop.html", is_untrained=not upkeep.status_of(desk().handle).is_trained)
    case = desk().case(name)
    handle = desk().whole.for_user(case.user)
    explanation = mail.explain(handle, case.mail)
    towards_spam, towards_ham = explaining.strongest(explanation, _STRONGEST)
    origins = explaining.by_origin(explanation)
    return render_template(
        "why.html",
        name=name,
        case=case,
        result=explanation.result,
        rules=explaining.RULES,
        sender_entry=users.entry_over(handle, case.address) if case.address and not handle.location.is_absent else None,
        stand_in=explaining.STAND_INS.get(explanation.stand_in or ""),
        scale=charts.Scale.around(cutoffs := upkeep.status_of(handle).cutoffs, explanation.result.score),
        cutoffs=cutoffs,
        origins=origins if explanation.pulls else [],
        is_layered=explanation.shared_pulls is not None,
        longest=max(1, *(abs(each.pull) for each in origins)),
        sides={"Towards spam": towards_spam, "Towards real mail": towards_ham},
        described=explaining.described,
    )


@pages.get("/misfiled")
def misfiled() -> str:
    handle = desk().handle
    status = upkeep.status_of(handle)
    found = learning.misfiled(handle) if status.format else []
    page = min(_page(), max(math.ceil(len(found) / PAGE_SIZE), 1))  # the last may just have been settled
    start = (page - 1) * PAGE_SIZE
    return render_template(
        "misfiled.html",
        rows=[(each, reviewing.named(handle, each.id)) for each in found[start : start + PAGE_SIZE]],
        page=page,
        has_more=len(found) > start + PAGE_SIZE,
        is_untrained=not status.is_trained,
        users=_users(),
    )


@pages.get("/overview")
def look_back() -> str:
    handle = desk().handle
    status = upkeep.status_of(handle)
    if desk().whole.user:
        status.accounts = {key: each for key, each in status.accounts.items() if key in _account_names()}
    runs = learning.history(handle, _page() * _RUNS_SHOWN + 1)[(_page() - 1) * _RUNS_SHOWN :] if status.format else []
    scores = upkeep.recent_scores(handle, _SCORES_SHOWN) if status.format else {HAM: [], SPAM: []}
    days, cutoffs = overview.by_day(VerdictLog.of(handle).tallies()), status.cutoffs
    return render_template(
        "overview.html",
        status=status,
        warnings=advice.warnings(status),
        names=_account_names(),
        days=days,
        busiest=max((day.ham + day.unsure + day.spam for day in days), default=0),
        scale=(scale := charts.Scale.around(cutoffs, 0)),
        counts={label: len(each) for label, each in scores.items()},
        histograms={label: overview.histogram(each, scale.reach) for label, each in scores.items()},
        options={
            SPAM: overview.options(status.in_force, cutoffs.spam_score, scores),
            HAM: overview.options(status.in_force, cutoffs.ham_score, scores),
        },
        senders=[each for each in (users.all_senders(handle) if status.format else ()) if each.kind in (ALLOW, BLOCK)],
        runs=runs[:_RUNS_SHOWN],
        sizes=learning.sizes(handle, runs) if runs else {},
        page=_page(),
        has_more=len(runs) > _RUNS_SHOWN,
        users=_users(),
    )
