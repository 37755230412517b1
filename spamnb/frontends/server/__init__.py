"""What the servers share: sockets, worker processes and metrics.

A ``Protocol`` enters, and is given each ``Client`` until the server is stopped.
"""

from spamnb.frontends.server.listening import answers, tcp_listener, unix_listener
from spamnb.frontends.server.metrics import Metrics
from spamnb.frontends.server.supervisor import Supervisor
from spamnb.frontends.server.worker import Client, Protocol, Server, count_verdict, log, traced, warm_up

__all__ = [
    "Client",
    "Metrics",
    "Protocol",
    "Server",
    "Supervisor",
    "answers",
    "count_verdict",
    "log",
    "tcp_listener",
    "traced",
    "unix_listener",
    "warm_up",
]
