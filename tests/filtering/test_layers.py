"""Personal layers."""

import pytest

from spamnb import SpamFilter
from spamnb.filtering import users
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.scoring import layer_cache
from spamnb.store.reader import Snapshot
from tests.support import mail, stores
from tests.support.mail import HAM, SPAM
from tests.support.people import BO, result
from tests.support.programs import learned, records, refusal, spamnb


def test_one_users_training_changes_nobody_elses_scores(store):
    before = stores.counts(store), result(SPAM)
    spamnb("--for", "cy", "train", mail.UNSEEN_FOLDER.parent / "sample" / "ham")
    others = result(SPAM, "--for", "cy")
    spamnb(*BO, "train", "--ham", "-", input=SPAM)
    spamnb(*BO, "train", "--spam", mail.SAMPLE_FOLDER / "ham")
    assert (stores.counts(store), result(SPAM)) == before
    assert (result(SPAM, "--for", "nobody"), result(SPAM, "--for", "cy")) == (before[1], others)
    assert result(mail.copy_of(SPAM, 1), *BO)["verdict"] != "spam"
    assert (learned(*BO), [run["id"] for run in records(*BO, "history")]) == ((1, 20), [2, 1])
    spamnb("check")
    spamnb(*BO, "undo")
    spamnb(*BO, "forget", "-", input=SPAM)
    assert result(SPAM, *BO) == before[1]


def test_a_correction_wins_and_shared_training_still_reaches_the_user(store):
    spamnb(*BO, "train", "--ham", "-", input=SPAM)
    new = mail.message("walrus marmalade tusk")
    before = result(new, *BO)["score"]
    stores.learn(store, [(mail.copy_of(raw, n), "spam") for raw in (SPAM, new) for n in range(9)] + [(SPAM, "spam")])
    assert (result(SPAM)["verdict"], result(SPAM, *BO)["verdict"]) == ("spam", "ham")
    assert result(new, *BO)["score"] > before + 3


@pytest.mark.parametrize("room", [0, 250_000])
def test_a_running_filter_follows_each_users_learning_and_removal(store, monkeypatch, room):
    monkeypatch.setattr(layer_cache, "_MOST_TERMS_OF_USERS", room)
    probe, seen = mail.copy_of(SPAM, 1), set()
    steps = [
        (*BO, "train", "--ham", mail.write("spam.eml", SPAM)),
        (*BO, "train", "--ham", mail.write("copy.eml", mail.copy_of(SPAM, 2))),
        ("train", "--spam", mail.write("shared.eml", mail.copy_of(SPAM, 3))),
        (*BO, "undo"),
        ("users", "remove", "bo"),
        (*BO, "train", "--spam", "spam.eml"),
    ]
    with SpamFilter.open(store, read_only=True, user="bo") as running:
        for step in steps:
            spamnb(*step)
            seen.add(score := running.classify(probe).score)
            assert score == running.classify(probe).score == result(probe, *BO)["score"]
    assert len(seen) == len(steps)


def test_one_users_learning_empties_nobody_elses_cache(trained, monkeypatch):
    looked_up, rows = [], Snapshot.rows
    monkeypatch.setattr(Snapshot, "rows", lambda self, tokens: looked_up.append(self.layer) or rows(self, tokens))
    with StoreHandle(trained) as handle:
        filters = _, bo, cy = [SpamFilter(handle.for_user(name)) for name in (None, "bo", "cy")]
        for each in (bo, cy):
            each.learn(SPAM, "ham")
        for each in filters:
            each.classify(HAM)
        bo.learn(mail.UNSURE, "ham")
        looked_up.clear()
        for each in filters:
            each.classify(HAM)
    assert looked_up == [1]  # the number of the first layer


def test_one_person_has_one_layer_under_any_name(store):
    awkward = "../'; DROP TABLE users; --\n%é@x"
    for name in ("Bo", awkward):
        with SpamFilter.open(store, user=name) as spam_filter:
            spam_filter.learn(SPAM, "ham")
    spamnb("users", "names", "--domain", "Example.org", "--alias", "robert=bo")
    assert {learned("--for", name) for name in ("bo", "BO+shop@example.org", "robert@example.org", awkward)} == {(1, 0)}
    assert learned("--for", "bo@other.example") == (0, 0)
    spamnb("--for", "cy", "allow", "a.example")
    assert "each has a layer" in refusal("users", "names", "--alias", "cy=bo")


def test_a_name_that_the_default_domain_lengthens_still_works(store):
    name = "b" * 320
    spamnb("users", "names", "--domain", "example.org")
    spamnb("--for", name, "train", "--ham", "-", input=HAM)
    spamnb("--for", name, "filter", "--log", input=SPAM)
    assert records("classify", "log:1")[0]["score"] == result(SPAM, "--for", name)["score"]
    spamnb("users", "names", "--alias", "robert=bo")
    spamnb("users", "remove", f"{name}@example.org")
    assert records("users") == []


@pytest.mark.parametrize("delimiter", "+-")
def test_no_extension_takes_arriving_mail_past_a_users_layer(trained, delimiter):
    spamnb("users", "names", "--delimiter", delimiter)
    spamnb("--for", "bo@example.org", "block", "sender@example.org")
    with StoreHandle(trained) as handle:
        judged, _ = users.judge_for(
            handle, mail.message(), [f"bo{delimiter}{'x' * 999}@example.org"], True, None, False
        )
    assert judged.result.rule == "blocked-sender"


@pytest.mark.parametrize("name", ["<>", "@", "< @ >", "@.", "<<>>", "b" * 321, "bo@" + "x" * 321], ids=len)
def test_a_name_that_is_empty_or_too_long_is_refused(trained, name):
    assert "a user's name" in refusal("--for", name, "train", "--ham", "-", input=HAM)
    assert records("users") == []


@pytest.mark.parametrize("domain", ["", "exmaple.org"])
def test_a_new_default_domain_names_the_layers_that_it_strands(trained, domain):
    spamnb(*BO, "allow", "a.example")
    for same in ("example.org", "Example.org"):
        assert not spamnb("users", "names", "--domain", same).stderr
    assert "bo@example.org" in spamnb("users", "names", "--domain", domain).stderr


def test_a_new_delimiter_names_the_layers_that_it_renames(trained):
    for user in ("mary-ann", "bo"):
        spamnb("--for", user, "allow", "a.example")
    spamnb("users", "names", "--alias", "jo-jo=bo", "--alias", "spare=jo")
    said = spamnb("users", "names", "--delimiter", "-", "--no-alias", "spare").stderr
    assert "mary-ann is now mary" in said and "jo-jo is now jo" in said and "bo is" not in said
    assert not spamnb("users", "names", "--delimiter", "+").stderr


@pytest.mark.parametrize(("removed", "left"), [("sales-eu", "sales is al"), ("Sales-US", "sales is bo")])
def test_a_new_delimiter_cannot_join_two_users_aliases(trained, removed, left):
    spamnb("users", "names", "--alias", "sales-eu=bo", "--alias", "sales-us=al")
    for restated in ([], ["--alias", "sales-us=al"]):
        assert "sales-eu and sales-us would be one alias" in refusal("users", "names", "--delimiter", "-", *restated)
    assert left in spamnb("users", "names", "--delimiter", "-", "--no-alias", removed).stdout


def test_an_alias_names_one_user(trained):
    assert "one user" in spamnb("users", "names", "--alias", "team=bo,al", status=2).stderr


def test_an_alias_can_be_removed_by_its_new_name(trained):
    spamnb("users", "names", "--alias", "sales=bo")
    done = spamnb("users", "names", "--domain", "x.org", "--no-alias", "sales@x.org")
    assert "Alias" not in done.stdout and not done.stderr


def test_removing_what_is_no_alias_gives_a_warning(trained):
    spamnb("users", "names", "--alias", "robert=bo", "--alias", "sales=bo")
    done = spamnb("users", "names", "--no-alias", "robret", "--no-alias", "Sales")
    assert done.stderr.endswith("were not removed: robret\n")
    assert "robert is bo" in done.stdout and "sales" not in done.stdout


def test_cutoffs_and_export_are_the_users_own(store):
    spamnb(*BO, "train", "--ham", "-", input=SPAM)
    spamnb(*BO, "cutoffs", "--spam", 0.97)
    assert records("cutoffs")[0]["spam_cutoff"] != records(*BO, "cutoffs")[0]["spam_cutoff"] == 0.97
    spamnb(*BO, "refit")
    spamnb("--for", "cy", "import", "-", input=spamnb(*BO, "export", "-").stdout_bytes)
    spamnb("--db", "copy.db", "import", "-", input=spamnb("export", "-").stdout_bytes)
    assert result(HAM, *BO) == result(HAM, "--for", "cy") == result(HAM, "--db", "copy.db", "--for", "cy")


def test_a_user_who_sets_one_cutoff_keeps_the_other_shared_one(trained):
    spamnb("cutoffs", "--ham", 0.4, "--spam", 0.9999)
    for option, value, expected in (("--ham", 0.2, (0.2, 0.9999)), ("--spam", 0.3, (0.3, 0.3))):
        spamnb(*BO, "cutoffs", "--auto")
        [found] = records(*BO, "cutoffs", option, value)
        assert (found["ham_cutoff"], found["spam_cutoff"]) == pytest.approx(expected)


def test_refitting_for_a_stranger_makes_no_layer(trained):
    spamnb(*BO, "refit")
    assert records("users") == []


def test_removing_a_user_leaves_no_word(trained, tmp_path):
    private = mail.message("xylophonist", "xylophonist")
    spamnb(*BO, "train", "--ham", "-", input=private)
    spamnb(*BO, "filter", "--log", input=private)
    assert [user["user"] for user in records("users")] == ["bo"]
    spamnb("users", "remove", "BO")
    assert not any(b"xylophonist" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert records("users") == []


def test_explain_starts_from_the_origins(trained):
    spamnb(*BO, "train", "--ham", "-", input=SPAM)
    [explained] = records(*BO, "explain", input=mail.copy_of(SPAM, 1))
    totals = [sum(origin[part] for origin in explained["origins"]) for part in ("pull", "shared")]
    assert totals == pytest.approx([explained["score"], result(mail.copy_of(SPAM, 1))["score"]])
    assert "strongest towards ham" in spamnb(*BO, "explain", input=SPAM).stdout


def test_a_setting_that_makes_a_layer_says_so(any_db):
    assert "bo had no layer" in spamnb("--for", "bo", "allow", "a.example").stderr
    assert not spamnb("--for", "Bo+shop", "block", "b.example").stderr
    assert "boo had no layer" in spamnb("--for", "boo", "cutoffs", "--spam", 0.99).stderr
    assert not spamnb("allow", "a.example").stderr


def test_status_says_when_a_user_has_only_the_shared_store(trained):
    assert "only the shared store" in spamnb(*BO, "status").stdout
    spamnb(*BO, "train", "--ham", "-", input=SPAM)
    assert "only the shared store" not in spamnb(*BO, "status").stdout


def test_a_layer_of_mistakes_alone_does_not_blunt_the_filter(trained):
    with SpamFilter.open(user="bo") as bo:
        bo.learn(mail.SPAM, "ham")
        bo.learn(mail.HAM, "spam")
        assert bo.cutoffs().spam_score < 6
