"""SpamAssassin's spamd protocol, for spamc and Exim."""

from spamnb.frontends.spamd.answering import Policy, Spamd

__all__ = ["Policy", "Spamd"]
