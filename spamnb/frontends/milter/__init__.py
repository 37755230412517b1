"""The milter, for Postfix and Sendmail."""

from spamnb.frontends.milter.answering import Milter, Policy

__all__ = ["Milter", "Policy"]
