"""What the servers share: sockets, worker processes and metrics.

A ``Protocol`` enters, and is given each ``Client`` until the server is stopped.
"""

from spamnb.frontends.server.listening import pong, tcp_listener, trouble_at, unix_listener
from spamnb.frontends.server.metrics import Metrics
from spamnb.frontends.server.supervisor import Supervisor
from spamnb.frontends.server.worker import Client, Protocol, Server, Worker, count_verdict, log, traced, warm_up

__all__ = [
    "Client",
    "Metrics",
    "Protocol",
    "Server",
    "Supervisor",
    "Worker",
    "count_verdict",
    "log",
    "pong",
    "tcp_listener",
    "traced",
    "trouble_at",
    "unix_listener",
    "warm_up",
]
