"""Where the well-known providers keep their IMAP servers, and what they want in place of a password."""

from typing import NamedTuple

from spamnb.message.authentication import PROVIDERS

_APP_PASSWORD = "{} needs an app password, made in your account's security settings, and not your own password."
_SWITCH = "{} needs IMAP access to be switched on in the settings of its web mail."


class Provider(NamedTuple):
    host: str
    domains: str
    note: str = ""
    server: str = ""
    """The name under which it writes Authentication-Results."""
    issuer: str | None = None
    """Which of ``oauth.ISSUERS`` signs its users in."""
    takes_passwords: bool = True


_PROVIDERS = (
    Provider("imap.gmail.com", "gmail.com googlemail.com", _APP_PASSWORD.format("Gmail"), PROVIDERS["gmail"], "google"),
    Provider(
        "outlook.office365.com",
        "outlook.com hotmail.com hotmail.co.uk hotmail.de hotmail.fr live.com live.co.uk msn.com outlook.de outlook.fr",
        _SWITCH.format("Outlook.com"),
        PROVIDERS["outlook"],
        "microsoft",
        takes_passwords=False,
    ),
    Provider(
        "imap.mail.yahoo.com",
        "yahoo.com yahoo.co.uk yahoo.de yahoo.fr yahoo.ca ymail.com rocketmail.com",
        _APP_PASSWORD.format("Yahoo"),
        PROVIDERS["yahoo"],
    ),
    Provider("imap.aol.com", "aol.com", _APP_PASSWORD.format("AOL")),
    Provider("imap.mail.me.com", "icloud.com me.com mac.com", _APP_PASSWORD.format("iCloud"), PROVIDERS["icloud"]),
    Provider("imap.fastmail.com", "fastmail.com fastmail.fm", _APP_PASSWORD.format("Fastmail"), PROVIDERS["fastmail"]),
    Provider("imap.gmx.net", "gmx.de gmx.net gmx.at gmx.ch", _SWITCH.format("GMX")),
    Provider("imap.gmx.com", "gmx.com gmx.co.uk gmx.fr", _SWITCH.format("GMX")),
    Provider("imap.web.de", "web.de", _SWITCH.format("WEB.DE")),
    Provider("imap.zoho.com", "zoho.com zohomail.com", _SWITCH.format("Zoho")),
    Provider("imap.yandex.com", "yandex.com yandex.ru", _APP_PASSWORD.format("Yandex")),
    Provider("imap.mail.ru", "mail.ru", _APP_PASSWORD.format("Mail.ru")),
    Provider("imap.mailbox.org", "mailbox.org"),
    Provider("posteo.de", "posteo.de posteo.net"),
)


def of_address(address: str) -> Provider | None:
    domain = address.rpartition("@")[2].lower()
    return next((provider for provider in _PROVIDERS if domain in provider.domains.split()), None)


def of_host(host: str) -> Provider | None:
    return next((provider for provider in _PROVIDERS if provider.host == host.lower().rstrip(".")), None)


def of_issuer(issuer: str) -> Provider:
    return next(provider for provider in _PROVIDERS if provider.issuer == issuer)
