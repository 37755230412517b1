"""Loopback ports for servers that must be told their port before they start."""

import socket
import weakref


def reserve(server):
    """A free port, which Linux hands to no other socket for as long as the object ``server`` lives.

    A port that is let go until the server starts, or while it is down, may go to a test that runs beside this one.
    """
    holder = socket.socket()
    # With this, and as long as the holder does not listen, the server can bind the port too.
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    weakref.finalize(server, holder.close)
    return holder.getsockname()[1]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
