"""Whether our settings work beside a site's own, and leave those working.

``before`` is the configuration as it was found, ``sites`` is that without ours, and ``after`` is the result.
"""

import re
from collections.abc import Iterator

from spamnb.errors import InputError
from spamnb.frontends.setup.dovecot.doveconf import DELIVERY, PROTOCOLS, Configuration, output_of
from spamnb.frontends.setup.dovecot.plan import Plan
from spamnb.frontends.setup.templates import quoted

EXTENSIONS = ("vnd.dovecot.filter", "vnd.dovecot.pipe", "special-use")
_PLUGIN = {"lda": "sieve", "lmtp": "sieve", "imap": "imap_sieve"}
# What each protocol needs, by the setting that gives it.
_AT_DELIVERY = {
    "sieve_before": ["classify.sieve"],
    "sieve_after": ["file.sieve"],
    "sieve_plugins": ["sieve_extprograms"],
    "sieve_global_extensions": ["vnd.dovecot.filter"],
}
_IN_IMAP = {
    "imapsieve_mailbox*": ["learn-spam.sieve", "learn-ham.sieve", "note-copy.sieve"],
    "sieve_plugins": ["sieve_extprograms", "sieve_imapsieve"],
    "sieve_global_extensions": ["vnd.dovecot.pipe", "special-use"],
}
_NEEDS = {"lda": _AT_DELIVERY, "lmtp": _AT_DELIVERY, "imap": _IN_IMAP}


def require_room(sites: Configuration, our_last_rule: int | None) -> None:
    """Raise InputError if our settings would break the site's, or mix with them."""
    for protocol in PROTOCOLS:
        for name in sites.listed("sieve_extensions", protocol) - sites.listed("sieve_extensions"):
            if name in EXTENSIONS:
                raise InputError(
                    f"this would break scripts that use {name}; "
                    f"move it from 'protocol {protocol}' to the top level's sieve_extensions"
                )
    # Dovecot reads no rule past a gap in their numbers, unless the gap is the one that our own two have just left.
    free = sites.first_free_rule()
    for number in sorted(sites.rule_numbers()):
        if number >= free and our_last_rule != free + 1:
            raise InputError(
                f"imapsieve_mailbox{free}_name is not set, so rule {number} is unused; remove or renumber it"
            )
        if number in (free, free + 1):
            raise InputError(f"your imapsieve rule {number} has the number of one of spamnb's; renumber it")


def require_working(plan: Plan, before: Configuration, sites: Configuration, after: Configuration) -> None:
    """Raise InputError if something overrides our settings, or if they change what the site's do."""
    if not any("spamnb/" in value for value in after.settings[""].values()):
        raise InputError(f"dovecot.conf does not read {plan.settings_file}")
    remedy = f"a file that is read before {plan.settings_file}"
    for protocol in PROTOCOLS:
        # Our blocks fix mail_plugins as it stands when they are read. Without zlib, say, stored mail is unreadable.
        changed = sites.listed("mail_plugins", protocol) ^ after.listed("mail_plugins", protocol)
        for name in sorted(changed - set(_PLUGIN.values())):
            raise InputError(
                f"a later file sets mail_plugins, so any install of spamnb turns {name} on or off for {protocol}; "
                f"move that setting to {remedy}"
            )
    for protocol, needs in _NEEDS.items():
        for name, words in needs.items():
            for word in words:
                if not _has(after, protocol, name, word):
                    raise InputError(f"{protocol} would lack {word}. Set {name} only at the top level, in {remedy}")
    _require_reached(plan, after)
    in_use = before.sites_scripts() | sites.sites_scripts()
    for name, _ in sorted(after.sites_scripts() - in_use):
        raise InputError(f"{name} is unused, since a lower number is not set, and would now run; remove or renumber it")


def _has(after: Configuration, protocol: str, name: str, word: str) -> bool:
    if word.endswith(".sieve"):
        own = (value for key, value in after.settings[protocol].items() if not key.startswith("protocol "))
        return any(value.endswith(f"spamnb/{word}") for value in own)
    return word in after.listed(name, protocol) | after.listed("sieve_extensions", protocol)


def _require_reached(plan: Plan, after: Configuration) -> None:
    """2.3 stops at the first number that is not set."""
    ours = plan.settings_file.read_text("utf-8")
    for name, start in re.findall(r"((sieve_before|sieve_after)\d+) =", ours):
        for protocol in DELIVERY:
            if name not in after.numbered(start, protocol):
                raise InputError(f"{protocol} would not reach {name}, since its block empties a lower number")
    for name in re.findall(r"(imapsieve_mailbox\d+_\w+) =", ours):
        if not after.get(name, "imap"):
            raise InputError(f"a later file or a protocol's block empties {name}; remove that line")


def compile_scripts(plan: Plan, after: Configuration) -> None:
    """Raise InputError for a missing extension. The mail user could not save compiled scripts, so we do."""

    def compile_as(protocol: str, name: str = "") -> None:
        # sievec reads only the top level, so it must be given a protocol's own lists. IMAP has imapsieve in any case.
        lists = {"sieve_global_extensions": after.get("sieve_global_extensions", protocol) + " +imapsieve"}
        lists |= {"sieve_extensions": after.get("sieve_extensions", protocol)} if protocol else {}
        options = [f"-oplugin/{key}={value}" for key, value in lists.items()] if after.version == "2.3" else []
        try:
            output_of("sievec", "-c", after.file, *options, str(plan.folder / name))
        except InputError as error:
            raise InputError(f"{error}; add what is missing to sieve_extensions for {protocol or 'all'}") from None

    for protocol, needs in _NEEDS.items():
        if after.version == "2.3" and after.get("sieve_extensions", protocol):
            for script in (word for words in needs.values() for word in words if word.endswith(".sieve")):
                compile_as(protocol, script)
    compile_as("")


def newly_sieved(before: Configuration, after: Configuration) -> list[str]:
    """Return the protocols of delivery that now run Sieve scripts, and did not."""
    return [
        each for each in DELIVERY if "sieve" in after.listed("mail_plugins", each) - before.listed("mail_plugins", each)
    ]


def warnings(plan: Plan, before: Configuration, after: Configuration) -> Iterator[str]:
    for protocol, plugin in _PLUGIN.items():
        if plugin not in after.listed("mail_plugins", protocol):
            yield f"a later file sets mail_plugins for {protocol}. Add {plugin} there, or spamnb is left out of it."
    for name, protocol in sorted(after.sites_scripts()):
        if protocol in newly_sieved(before, after):
            yield f"this turns on Sieve for {protocol}, so your {name} script now runs there."
    yield from _junk_warning(plan.junk, after.of_inbox_namespace())


def _junk_warning(junk: str, namespace: dict[str, str]) -> Iterator[str]:
    """Dovecot's own settings name a mailbox without the prefix of its namespace."""
    prefix = namespace.get("prefix", "")
    uses = (re.fullmatch(r"mailbox (.*)/special_use", key) for key, value in namespace.items() if "Junk" in value)
    marked = [use[1] for use in uses if use]
    if marked and junk.removeprefix(prefix) not in marked:
        trouble, name = "moves into the folder that Dovecot marks as Junk will teach nothing", marked[0]
    elif not junk.startswith(prefix):
        trouble, name = f"folder names start with {prefix} here, so spam cannot be filed in {junk}", junk
    else:
        return
    yield f"{trouble}. Print this script with --junk {quoted(prefix + name)}, and run it again."


def warnings_on_removal(before: Configuration, sites: Configuration, our_last_rule: int | None) -> Iterator[str]:
    for name in sorted({name for name, _ in before.sites_scripts() - sites.sites_scripts()}):
        yield f"Dovecot now ignores {name}. Give it a lower number if it should still run."
    for number in (our_last_rule, our_last_rule + 1) if our_last_rule else ():
        if sites.has_rule(number) and not sites.has_rule(number - 1):
            yield f"Dovecot now ignores imapsieve_mailbox{number} and later rules. Close the gap in their numbers."
