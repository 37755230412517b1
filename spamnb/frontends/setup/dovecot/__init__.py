"""Setting Dovecot up.

The script that ``spamnb setup dovecot`` prints gives a ``Plan`` to ``__main__``. ``installing`` writes the files of
recipes/dovecot, and ``checks`` reads the result back through ``doveconf``.
"""

from spamnb.frontends.setup.dovecot.plan import Plan

__all__ = ["Plan"]
