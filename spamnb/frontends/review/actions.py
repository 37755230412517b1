"""What the buttons do. Each is a POST, and leads back to a view with a notice of what happened."""

import os
import tempfile
from collections import Counter

from flask import Blueprint, redirect, request, url_for
from werkzeug.wrappers import Response

from spamnb.errors import InputError
from spamnb.filtering import learning, reviewing, upkeep, users
from spamnb.filtering.reviewing import Decision
from spamnb.filtering.scoring import ALLOW, BLOCK
from spamnb.frontends.review.desk import DROPPED, Notice, desk
from spamnb.labels import HAM, SPAM

_VIEWS = ("pages.review", "pages.why", "pages.misfiled", "pages.look_back")
_KEPT = ("show", "words", "account", "page", "name")

actions = Blueprint("actions", __name__)


@actions.before_request
def _take_turn() -> None:
    desk().one_at_a_time.acquire()


@actions.teardown_request
def _end_turn(_: BaseException | None) -> None:
    desk().one_at_a_time.release()


def _back(notice: Notice) -> Response:
    """The address is built anew, so that a form can lead nowhere but to a view."""
    view = request.args.get("view")
    kept = {name: request.args[name] for name in _KEPT if request.args.get(name)}
    done = desk().notices.add(notice)
    return redirect(url_for(view if view in _VIEWS else _VIEWS[0], **kept, done=done), 303)  # type: ignore[arg-type]


def _messages(count: int) -> str:
    return f"{count:,} message{'s' * (count != 1)}"


@actions.post("/decide")
def decide() -> Response:
    """The button's value is a label, which a row's own button follows with the name of its message."""
    label, _, own = request.form.get("say", "").partition(" ")
    if not (names := [own] if own else request.form.getlist("selected")):
        return _back(Notice("No message was selected."))
    cases = [desk().case(name) for name in dict.fromkeys(names)]
    decision = reviewing.decide(desk().whole, cases, label, desk().account)
    can_be_undone = decision.runs or decision.refused or decision.moves.moved
    return _back(Notice(_outcome(decision), tuple(decision.moves.troubles), decision if can_be_undone else None))


def _outcome(decision: Decision) -> str:
    what, where = ("spam", "Junk") if decision.label == SPAM else ("not spam", "the inbox")
    count, moves = len(decision.cases), decision.moves
    verb = "Marked" if decision.refused else "Learned" if decision.runs else "Already knew"
    learned = f"{verb} {_messages(count)} as {what}"
    if moves.troubles:
        return f"{learned}. What could not be moved to {where} stays in the list, so that you can try again."
    moved = f", and moved {'it' if count == 1 else f'{len(moves.moved):,}'} to {where}" * bool(moves.moved)
    exceptions = {
        **Counter(f"not learned ({reason})" for _, reason in decision.refused),
        f"already in {where}": moves.in_place,
        "no longer in the inbox or Junk, and so not moved": moves.missing,
        "not from a saved IMAP account, and so not moved": count - len(moves.moved) - moves.in_place - moves.missing,
    }
    reasons = (
        f"{'It' if count == 1 else f'{number:,}'} {'was' if number == 1 else 'were'} {reason}."
        for reason, number in exceptions.items()
        if number > 0
    )
    return " ".join([f"{learned}{moved}.", *reasons])


@actions.post("/undo")
def undo() -> Response:
    """Takes the number of a notice, or of a run. A run that this page made also has its mail moved back."""
    notices, handle = desk().notices.values, desk().handle
    number = request.form.get("notice")
    if number is None:
        run = request.form.get("run", 0, int)
        made_here = (
            key for key, each in notices.items() if each.decision and each.decision.runs == [(handle.user, run)]
        )
        if (number := next(made_here, None)) is None:
            undone = learning.undo(handle, run)
            return _back(Notice(f"Undid run {run}, which taught {_messages(undone.forgotten + undone.restored)}."))
    if not (number in notices and (decision := notices[number].decision)):
        raise InputError("that is undone already, or too long ago; the history is in the overview")
    taught = "Took back what that taught" if decision.runs else "That had taught nothing new"
    moves = reviewing.take_back(desk().whole, decision, desk().account)
    notices[number] = notices[number]._replace(decision=None)
    if moves.troubles:
        return _back(Notice("That is not undone yet, so try again.", tuple(moves.troubles), decision))
    moved = _messages(len(moves.moved)) if moves.moved else "no mail"
    return _back(Notice(f"{taught}, and moved {moved} back."))


@actions.post("/sender")
def sender() -> Response:
    """Allows or blocks the sender of the message under review."""
    case, kind = desk().case(request.args.get("name", "")), request.form.get("kind")
    if kind not in (ALLOW, BLOCK) or not case.address:
        raise InputError("this message has no one sender to allow or block")
    users.set_senders(desk().whole.for_user(case.user), [case.address], kind)
    return _back(Notice(f"New mail from {case.address} is {kind}ed. You can remove the entry in the overview."))


@actions.post("/sender/add")
def add_sender() -> Response:
    if (kind := request.form.get("kind")) not in (ALLOW, BLOCK):
        raise InputError("say whether to allow or to block")
    [entry] = users.set_senders(desk().handle, [request.form.get("entry", "")], kind)
    return _back(Notice(f"New mail from {entry} is {kind}ed."))


@actions.post("/sender/remove")
def remove_sender() -> Response:
    users.remove_senders(desk().handle, [entry := request.form.get("entry", "")])
    return _back(Notice(f"Removed {entry}."))


@actions.post("/cutoffs")
def cutoffs() -> Response:
    """With no probability, the cutoffs are fitted again."""
    ham, spam = (request.form.get(label, None, float) for label in (HAM, SPAM))
    is_reset = ham is None and spam is None
    upkeep.set_cutoffs(desk().handle, ham, spam, reset=is_reset)
    if not is_reset:
        return _back(Notice("The cutoff is set, and stays there."))
    if (now := upkeep.cutoffs(desk().handle)).is_ham_fitted and now.is_spam_fitted:
        return _back(Notice("The cutoffs follow your mail again."))
    return _back(Notice("You have no cutoff of your own now, but one that is set for everyone still holds."))


@actions.post("/file")
def file() -> Response:
    if not (upload := request.files.get("message")) or len(request.files.getlist("message")) > 1:
        raise InputError("choose one file at a time")
    with tempfile.TemporaryDirectory(prefix="spamnb-review-") as folder:
        upload.save(path := os.path.join(folder, "message"))
        case = reviewing.in_file(desk().handle, path, str(upload.filename)[:200])
    return redirect(url_for("pages.why", name=DROPPED + desk().files.add(case)), 303)
