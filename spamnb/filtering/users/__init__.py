"""The people whom a store serves: their layers, their names, and the senders that they allow or block.

Names and addresses enter, and lists of them leave. ``judge_for`` gives one verdict for a message's recipients.
"""

from spamnb.filtering.users.layers import User, all_users, has_layer, remove_user
from spamnb.filtering.users.names import configure, renamed_by, stranded_by, unknown_aliases
from spamnb.filtering.users.recipients import judge_for
from spamnb.filtering.users.senders import Sender, all_senders, entry_over, learn_sent, remove_senders, set_senders

__all__ = [
    "Sender",
    "User",
    "all_senders",
    "all_users",
    "configure",
    "entry_over",
    "has_layer",
    "judge_for",
    "learn_sent",
    "remove_senders",
    "remove_user",
    "renamed_by",
    "set_senders",
    "stranded_by",
    "unknown_aliases",
]
